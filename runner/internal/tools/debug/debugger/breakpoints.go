package debugger

import (
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/inspect"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/timeline"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

// Kind is a kind of Point.
type Kind string

// The kinds.
const (
	Breakpoint Kind = "Breakpoint"
	Watchpoint Kind = "Watchpoint"
	Tracepoint Kind = "Tracepoint"
)

// Point is a breakpoint, a watchpoint or a tracepoint.
type Point struct {
	ID   int
	Kind Kind
	// What is where it is, or the expression that is watched.
	What string
	// Condition may be nil.
	Condition *value.Expression
	// Log, if set, makes a breakpoint a logpoint, which gives a message and does not stop.
	Log func(*value.Scope) string

	location *Location
	watch    *watch
	lines    []TraceLine
}

func (d *Debugger) add(p *Point) *Point {
	d.lastID++
	p.ID, d.Points = d.lastID, append(d.Points, p)
	return p
}

// Break adds a breakpoint, on every node. condition may be nil.
func (d *Debugger) Break(at *Location, condition *value.Expression) (*Point, error) {
	if err := at.check(condition); err != nil {
		return nil, err
	}
	return d.add(&Point{Kind: Breakpoint, What: at.Name, Condition: condition, location: at}), nil
}

// SetCondition replaces that of a breakpoint.
func (d *Debugger) SetCondition(id int, condition *value.Expression) error {
	for _, p := range d.Points {
		if p.ID == id && p.Kind == Breakpoint {
			err := p.location.check(condition)
			if err == nil {
				p.Condition = condition
			}
			return err
		}
	}
	return fmt.Errorf("there is no breakpoint %d; breakpoints lists them", id)
}

// Clear removes a Point.
func (d *Debugger) Clear(id int) error {
	before := len(d.Points)
	if d.Points = slices.DeleteFunc(d.Points, func(p *Point) bool { return p.ID == id }); len(d.Points) == before {
		return fmt.Errorf("there is no breakpoint %d; breakpoints lists them", id)
	}
	return nil
}

// runToBreakpoint returns a Stop with no Point if there is none in a span, and may then be anywhere.
func (d *Debugger) runToBreakpoint(direction Direction, span timeline.Span, log func(string)) (stop Stop, err error) {
	var points []*Point
	var mask probe.Mask
	for _, p := range d.Points {
		if p.Kind == Breakpoint && (p.Log == nil || direction == Forward) {
			points, mask = append(points, p), mask|p.location.mask
		}
	}
	if len(points) == 0 {
		return stop, nil
	}
	search, done := d.view.follow(func(probe.Identity) probe.Mask { return mask }, func(p *inspect.Process, hit *probe.Hit) (matched bool) {
		for _, point := range points {
			if !point.location.has(p.Table, hit.Site) {
				continue
			}
			if why := point.test(p, hit); why != "" && point.Log != nil {
				log(point.Log(p.FrameAt(hit, 0).Scope()))
			} else if why != "" && !matched {
				stop, matched = Stop{point, why}, true
			}
		}
		return matched
	})
	defer done()
	var found bool
	if direction == Backward {
		found, err = d.view.Backward(search, span)
	} else {
		found, err = d.view.Forward(search, span.Last)
	}
	if !found || err != nil {
		return Stop{}, err
	}
	d.arriveAtProbe()
	return stop, nil
}

// test says why a breakpoint stops at its line, or returns "". A condition that cannot be evaluated may be true.
func (b *Point) test(p *inspect.Process, hit *probe.Hit) string {
	if b.Condition != nil {
		if holds, err := p.FrameAt(hit, 0).Scope().Evaluate(b.Condition).Bool(); err != nil {
			return fmt.Sprintf("Breakpoint %d, whose condition cannot be evaluated here: %v.", b.ID, err)
		} else if !holds {
			return ""
		}
	}
	return fmt.Sprintf("Breakpoint %d.", b.ID)
}
