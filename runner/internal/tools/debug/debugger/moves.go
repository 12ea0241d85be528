package debugger

import (
	"cmp"
	"fmt"
	"sort"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/timeline"
)

// Direction is that of a move.
type Direction bool

// The directions.
const (
	Forward  Direction = false
	Backward Direction = true
)

// GotoTime goes to just before a virtual time, and selects the node of the event that comes next.
func (d *Debugger) GotoTime(at plan.Duration) error {
	if end := d.Line.Result.Time; at > end {
		return fmt.Errorf("the run ends at %s", Time(end))
	}
	events, node := d.Line.Events, ""
	for i := sort.Search(len(events), func(i int) bool { return events[i].At >= at }); i < len(events) && events[i].At == at && node == ""; i++ {
		node = events[i].Node
	}
	return d.pause(at, node)
}

// GotoEvent goes to just before the instant of an event. They count from 1.
func (d *Debugger) GotoEvent(number int) error {
	if number < 1 || number > len(d.Line.Events) {
		return fmt.Errorf("there is no event %d: the run has events 1 to %d", number, len(d.Line.Events))
	}
	e := d.Line.Events[number-1]
	return d.pause(e.At, e.Node)
}

// pause goes to a time, and selects a node unless that is "".
func (d *Debugger) pause(at plan.Duration, node string) error {
	err := d.view.Seek(timeline.Pause(at))
	if err == nil {
		d.arrive(cmp.Or(node, d.node))
	}
	return err
}

// GotoProbe goes to a statement, by how many have run.
func (d *Debugger) GotoProbe(count uint64) error {
	err := d.view.Seek(timeline.Moment{Count: count})
	if err == nil {
		d.arriveAtProbe()
	}
	return err
}

// GotoEnd goes to the last moment at which the node at fault, or else the workload, can be looked at.
func (d *Debugger) GotoEnd() error {
	r := d.Line.Result
	node := cmp.Or(r.Node, plan.WorkloadName)
	if err := d.pause(r.Time, node); err != nil {
		return err
	}
	// A process that spins, or traps, has run on since its last system call.
	if p, err := d.Process(node); err == nil && d.Line.Lives[p.Identity].Last > d.Now().Count {
		if err := d.GotoProbe(d.Line.Lives[p.Identity].Last); err != nil {
			return err
		}
		d.arrive(d.node)
	}
	return nil
}

// GotoFailure goes to where the run fails: its first race, or else its end.
func (d *Debugger) GotoFailure() error {
	r := d.Line.Result
	if r.Verdict == engine.Pass {
		return fmt.Errorf("the run passes; goto end goes to its end")
	} else if len(r.Races) == 0 {
		return d.GotoEnd()
	}
	return d.gotoRace(r.Races[0])
}

// gotoRace goes to the statement that makes the later access.
func (d *Debugger) gotoRace(race engine.DataRace) error {
	if err := d.pause(race.At+1, race.Node); err != nil {
		return err
	}
	p, err := d.Process(race.Node)
	if err != nil {
		return d.pause(race.At, race.Node)
	}
	id := p.Identity
	found, err := d.view.Backward(timeline.Search{Mask: only(id, probe.Everywhere), Match: func(hit *probe.Hit) bool {
		return hit.Process.Identity() == id && plan.Duration(hit.At) < race.At
	}}, d.view.past(id))
	if err != nil || !found {
		return cmp.Or(err, d.pause(race.At, race.Node))
	}
	d.arrive(race.Node)
	return nil
}

// Stop says why a run stopped.
type Stop struct {
	// Point is nil at the start or the end of the run.
	Point *Point
	Why   string
}

// Continue runs to a breakpoint or a change of something that is watched, or else to the start or the end of the run.
// log is given the message of each logpoint that is passed going forward.
func (d *Debugger) Continue(direction Direction, log func(string)) (Stop, error) {
	watched, changed := d.nextChange(direction)
	span := timeline.Span{Last: d.Now().Passed()}
	if direction == Forward {
		if span.Last = d.Line.Whole.Last; watched != nil {
			span.Last = changed.after
		}
	} else if watched != nil {
		span.After = changed.before
	}
	stop, err := d.runToBreakpoint(direction, span, log)
	switch {
	case err != nil || stop.Point != nil:
		return stop, err
	case watched != nil:
		return d.gotoChange(watched, changed, direction)
	case direction == Backward:
		return Stop{Why: "The start of the run."}, d.GotoTime(0)
	}
	return Stop{Why: "The end of the run."}, d.GotoEnd()
}
