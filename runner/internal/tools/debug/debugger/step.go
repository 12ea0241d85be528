package debugger

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/inspect"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/timeline"
)

// Stride says how far a step goes.
type Stride int

// The strides.
const (
	// Into goes to the next line that the goroutine runs.
	Into Stride = iota
	// Over goes to the next line of the selected frame, or of a caller.
	Over
	// Out goes to a caller.
	Out
)

// Step moves the selected goroutine. It does not stop at breakpoints, and stays where it is if there is nowhere to go.
func (d *Debugger) Step(stride Stride, direction Direction) error {
	frames, selected, err := d.Stack()
	if err != nil {
		return err
	}
	s := newStepper(stride, frames[selected:])
	id := s.frames[0].Process
	search := timeline.Search{Mask: only(id, s.mask()), Match: func(hit *probe.Hit) bool {
		p := d.view.process(hit.Process)
		return s.stopsAt(p.CallAt(hit), p.SiteOf(hit))
	}}
	origin, found := d.Now(), false
	if direction == Backward {
		found, err = d.view.nearestBefore(search, d.view.past(id))
	} else {
		found, err = d.view.Forward(search, d.Line.Lives[id].Last)
	}
	if found && err == nil {
		d.arriveAtProbe()
		return nil
	}
	what := map[Direction]string{Forward: "runs no later line", Backward: "has run no earlier line"}[direction]
	if stride == Out {
		what += " outside this call"
	}
	return cmp.Or(err, d.view.Seek(origin), fmt.Errorf("goroutine %d of %s %s", s.frames[0].Goroutine.ID, id.Node, what))
}

// stepper knows where a step may end, in either direction.
type stepper struct {
	stride Stride
	// frames starts with the one that is stepped in. instance is its inlined call.
	frames   []*inspect.Frame
	instance int
	// looping is set if its function has loop bodies, which count as part of it.
	looping bool
}

func newStepper(stride Stride, frames []*inspect.Frame) *stepper {
	outer := symbols.Enclosing(frames[0].Function)
	if i := slices.IndexFunc(frames, func(f *inspect.Frame) bool { return f.Function == outer }); i > 0 {
		frames = frames[i:]
	}
	f := frames[0]
	s := &stepper{stride: stride, frames: frames, looping: stride == Over && f.Goroutine.Process.Table.HasLoopBodies(f.Function)}
	if f.Site != nil {
		s.instance = f.Site.Instance(f.Level)
	}
	return s
}

func (s *stepper) mask() (mask probe.Mask) {
	if s.stride == Into || s.looping {
		return probe.Everywhere
	}
	for _, f := range s.frames {
		mask |= probe.MaskOf(f.Entry)
	}
	return mask
}

func (s *stepper) stopsAt(call inspect.Call, site *symbols.Site) bool {
	from := s.frames[0]
	switch {
	case call.Process != from.Process || call.Goroutine != from.Call.Goroutine:
		return false
	case s.stride == Into:
		return site.Starts()
	case s.looping && site.Starts() && site.Where().Function != from.Function && symbols.Enclosing(site.Where().Function) == from.Function:
		return true
	case call != from.Call:
		// Other functions share the bits of the mask.
		return call.Depth < from.Depth && slices.ContainsFunc(s.frames, func(f *inspect.Frame) bool { return f.Call == call })
	}
	level := site.Level(s.instance)
	return level < 0 || level == 0 && s.stride == Over && site.Starts()
}
