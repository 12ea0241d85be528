// Package debugger is a session of debugging: where it is in a run, what is selected there, and its breakpoints.
package debugger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/inspect"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/timeline"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

// Debugger is one session. It belongs to one goroutine.
type Debugger struct {
	Plan    *plan.Plan
	Line    *timeline.Timeline
	Sources *Sources
	// Points are the breakpoints, watchpoints and tracepoints, in order of id.
	Points []*Point

	tables map[string]*symbols.Table
	view   *view
	lastID int

	// node is the selected machine, and goroutine and frame the selection within it. goroutine is 0 if there is none.
	node      string
	goroutine uint64
	frame     int
}

// Open records a run whose guests have probes. tables describes them, by the name of the binary. The Debugger is at the start.
func Open(ctx context.Context, setup engine.Setup, tables map[string]*symbols.Table, sources *Sources) (*Debugger, error) {
	line, err := timeline.Record(ctx, setup)
	if err != nil {
		return nil, err
	}
	d := &Debugger{Plan: setup.Plan, Line: line, Sources: sources, tables: tables, view: newView(line, tables), node: plan.WorkloadName}
	return d, d.GotoTime(0)
}

// Close frees the world.
func (d *Debugger) Close() { d.view.Close() }

// Now returns where the Debugger is.
func (d *Debugger) Now() timeline.Moment { return d.view.Now() }

// Generation changes whenever frames and values that were read earlier may no longer be used.
func (d *Debugger) Generation() int { return d.view.Generation() }

// Node returns the selected machine.
func (d *Debugger) Node() string { return d.node }

// Machine is a node at the present moment.
type Machine struct {
	Name, State, Binary string
}

// Machines returns them all.
func (d *Debugger) Machines() (list []Machine) {
	running := d.view.World().Processes()
	for _, name := range d.Plan.Machines() {
		m := Machine{Name: name, State: d.view.World().State(name)}
		for _, r := range slices.Backward(running) {
			if r.Node == name {
				m.Binary = r.Binary
			}
		}
		list = append(list, m)
	}
	return list
}

// Process returns the Go program of a node.
func (d *Debugger) Process(node string) (*inspect.Process, error) {
	if machines := d.Plan.Machines(); !slices.Contains(machines, node) {
		return nil, errors.New(text.Unknown("node", node, machines))
	}
	for _, r := range d.view.World().Processes() {
		if r.Node != node {
			continue
		} else if p := d.view.process(r.Process); p != nil {
			return p, nil
		}
		return nil, fmt.Errorf("%s runs %s, which is not a Go program that was built for the simulator, so the debugger cannot look inside it", node, r.Binary)
	}
	state := "is down"
	if d.Now().At == 0 {
		return nil, errors.New("nothing has started yet; set a breakpoint and continue, or goto a time")
	} else if d.view.World().State(node) == "off" {
		state = "is down, with no power,"
	}
	return nil, fmt.Errorf("%s %s at %s; goto another time, or choose another node", node, state, Time(d.Now().At))
}

// Time writes a virtual time exactly.
func Time(at plan.Duration) string { return fmt.Sprintf("%d.%09ds", at/plan.Second, at%plan.Second) }

// Goroutine returns the selected one.
func (d *Debugger) Goroutine() (inspect.Goroutine, error) { return d.find(d.node, d.goroutine) }

func (d *Debugger) find(node string, id uint64) (inspect.Goroutine, error) {
	p, err := d.Process(node)
	if err != nil {
		return inspect.Goroutine{}, err
	}
	if g, ok := p.Running(); ok && g.ID == id {
		return g, nil
	}
	all := p.Goroutines()
	if i := slices.IndexFunc(all, func(g inspect.Goroutine) bool { return g.ID == id }); i >= 0 {
		return all[i], nil
	} else if len(all) == 0 {
		return inspect.Goroutine{}, fmt.Errorf("%s has no goroutine yet", node)
	}
	return inspect.Goroutine{}, fmt.Errorf("%s has no goroutine %d; goroutines lists them", node, id)
}

// Stack returns the frames of the selected goroutine, and the index of the selected one.
func (d *Debugger) Stack() (frames []*inspect.Frame, selected int, err error) {
	g, err := d.Goroutine()
	if err != nil {
		return nil, 0, err
	}
	if frames = g.Frames(); d.frame >= len(frames) {
		return nil, 0, fmt.Errorf("goroutine %d has no frames", g.ID)
	}
	return frames, d.frame, nil
}

// Frame returns the selected one.
func (d *Debugger) Frame() (*inspect.Frame, error) {
	frames, selected, err := d.Stack()
	if err != nil {
		return nil, err
	}
	return frames[selected], nil
}

// Scope returns that of the selected frame, or with none that of the node's packages.
func (d *Debugger) Scope() (*value.Scope, error) {
	if f, err := d.Frame(); err == nil {
		return f.Scope(), nil
	}
	p, err := d.Process(d.node)
	if err != nil {
		return nil, err
	}
	return p.Scope(), nil
}

// SelectNode selects a machine, which must be running a Go program.
func (d *Debugger) SelectNode(name string) error {
	_, err := d.Process(name)
	if err == nil {
		d.arrive(name)
	}
	return err
}

// SelectGoroutine selects a goroutine, and its innermost frame outside the standard library.
func (d *Debugger) SelectGoroutine(node string, id uint64) error {
	g, err := d.find(node, id)
	if err == nil {
		d.node, d.goroutine, d.frame = node, id, inspect.FirstOwn(g.Frames())
	}
	return err
}

// SelectFrame selects a frame of the selected goroutine.
func (d *Debugger) SelectFrame(index int) error {
	frames, _, err := d.Stack()
	if err == nil && (index < 0 || index >= len(frames)) {
		return fmt.Errorf("there is no frame %d: the stack has frames 0 to %d", index, len(frames)-1)
	} else if err == nil {
		d.frame = index
	}
	return err
}

// Selection is what a command may change for its own duration.
type Selection struct {
	node      string
	goroutine uint64
	frame     int
}

// Selection returns what is selected.
func (d *Debugger) Selection() Selection { return Selection{d.node, d.goroutine, d.frame} }

// Select undoes changes to the selection that were made at this moment.
func (d *Debugger) Select(s Selection) { d.node, d.goroutine, d.frame = s.node, s.goroutine, s.frame }

// arrive selects a node and its likeliest goroutine: the one that runs, or else the first that is in the program's own code.
func (d *Debugger) arrive(node string) {
	d.node, d.goroutine, d.frame = node, 0, 0
	p, err := d.Process(node)
	if err != nil {
		return
	}
	candidates := p.Goroutines()
	if g, ok := p.Running(); ok && (d.view.Hit() != nil && d.view.Hit().Process.Identity() == p.Identity || !idle(g)) {
		candidates = []inspect.Goroutine{g}
	}
	for _, g := range candidates {
		frames := g.Frames()
		if own := slices.ContainsFunc(frames, (*inspect.Frame).Own); own || d.goroutine == 0 {
			if d.goroutine, d.frame = g.ID, inspect.FirstOwn(frames); own {
				return
			}
		}
	}
}

// idle reports whether a goroutine is one of the runtime's own.
func idle(g inspect.Goroutine) bool {
	return !slices.ContainsFunc(g.Frames(), func(f *inspect.Frame) bool { return f.Site != nil })
}

// arriveAtProbe selects the innermost frame of the goroutine that is at the probe.
func (d *Debugger) arriveAtProbe() {
	hit := d.view.Hit()
	call := d.view.process(hit.Process).CallAt(hit)
	d.node, d.goroutine, d.frame = call.Process.Node, call.Goroutine, 0
}
