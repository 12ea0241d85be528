package debugger

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/inspect"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

// TraceKind is the kind of the events that tracepoints add.
const TraceKind trace.Kind = "trace"

// MaxTraceLines bounds those of one tracepoint.
const MaxTraceLines = 200_000

// TraceLine is one time that a tracepoint's line ran.
type TraceLine struct {
	trace.Event
	count uint64
}

// Trace adds a tracepoint, and evaluates its expressions at every time in the run that its line starts. condition may be nil.
func (d *Debugger) Trace(at *Location, condition *value.Expression, expressions []*value.Expression) (*Point, error) {
	if err := at.check(append(slices.Clip(expressions), condition)...); err != nil {
		return nil, err
	}
	point := &Point{Kind: Tracepoint, What: at.Name, Condition: condition, location: at}
	other := d.view.aside()
	defer other.Close()
	search, done := other.follow(func(probe.Identity) probe.Mask { return at.mask }, func(p *inspect.Process, hit *probe.Hit) bool {
		if !at.has(p.Table, hit.Site) || point.test(p, hit) == "" {
			return false
		}
		frame := p.FrameAt(hit, 0)
		words := []string{fmt.Sprintf("%s:%d goroutine %d", path.Base(frame.File), frame.Line, frame.Goroutine.ID)}
		for _, e := range expressions {
			words = append(words, e.Source+" = "+frame.Scope().Evaluate(e).Describe(value.Brief))
		}
		event := trace.Event{At: plan.Duration(hit.At), Node: p.Node, Kind: TraceKind, Text: strings.Join(words, "; ")}
		point.lines = append(point.lines, TraceLine{event, other.Now().Count})
		return len(point.lines) > MaxTraceLines
	})
	defer done()
	if err := other.Scan(search, d.Line.Whole); err != nil {
		return nil, err
	} else if len(point.lines) > MaxTraceLines {
		return nil, fmt.Errorf("%s runs more than %d times; add a condition with if", at.Name, MaxTraceLines)
	}
	return d.add(point), nil
}

// Runs returns how many lines a tracepoint has.
func (p *Point) Runs() int { return len(p.lines) }

// traceLines returns those of all tracepoints, in order of time. A process runs ahead of the others, so that is not quite
// the order of their probes.
func (d *Debugger) traceLines() (lines []TraceLine) {
	for _, p := range d.Points {
		lines = append(lines, p.lines...)
	}
	slices.SortStableFunc(lines, func(a, b TraceLine) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.count, b.count)) })
	return lines
}

// Events gives the run's trace to visit, with the lines of the tracepoints merged in. Each comes with its label for goto.
func (d *Debugger) Events(visit func(label string, e trace.Event)) error {
	lines, shown, events := d.traceLines(), 0, 0
	upTo := func(at plan.Duration) {
		for ; shown < len(lines) && lines[shown].At <= at; shown++ {
			visit(fmt.Sprint("t", shown+1), lines[shown].Event)
		}
	}
	err := d.Line.Replay(func(e trace.Event) {
		upTo(e.At)
		events++
		visit(fmt.Sprint(events), e)
	})
	if len(lines) > 0 {
		upTo(lines[len(lines)-1].At)
	}
	return err
}

// GotoTraceLine goes to a line of a tracepoint. They count from 1, over all tracepoints.
func (d *Debugger) GotoTraceLine(number int) error {
	lines := d.traceLines()
	if number < 1 || number > len(lines) {
		return fmt.Errorf("there is no t%d: the tracepoints have %d lines", number, len(lines))
	}
	return d.GotoProbe(lines[number-1].count)
}
