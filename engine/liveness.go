package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
)

// liveness judges the calls of sim.Eventually. One fails once the world has been free of faults for its whole time. That
// needs no knowledge of whether more faults are to come, so it means the same under a schedule that has been cut down.
type liveness struct {
	*supervisor
	properties *properties
	// waiting has the calls whose condition has not yet come true.
	waiting map[eventually]bool
}

// eventually identifies a call of sim.Eventually.
type eventually struct {
	node  int
	epoch uint32
	id    int64
}

// maxDeadlines bounds the agenda, where a deadline stays even after its condition has come true.
const maxDeadlines = 1 << 18

// begin takes in the start of a call, whose property has been declared.
func (l *liveness) begin(n *node, r *request) error {
	if len(l.waiting) >= maxProperties {
		maps.DeleteFunc(l.waiting, func(call eventually, _ bool) bool { return l.nodes[call.node].epoch != call.epoch })
	}
	if len(l.waiting) >= maxProperties || l.agenda.tasks.Len() >= maxDeadlines {
		return fmt.Errorf("more than %d calls of Eventually wait at once, or %d are within their time", maxProperties, maxDeadlines)
	}
	put(&l.waiting, eventually{n.Index, n.epoch, r.Number}, true)
	// The property's own strings are shared by all its deadlines.
	p := l.properties.byKey[r.propertyKey()]
	kept := &request{Name: p.Message, Where: p.Where, Number: r.Number, Within: min(max(r.Within, 1), int64(plan.MaxDuration))}
	l.agenda.after(plan.Duration(kept.Within), task{kind: taskLiveness, node: n.Index, epoch: n.epoch, request: kept})
	return nil
}

// end takes in that the condition of a call has come true.
func (l *liveness) end(n *node, r *request) {
	delete(l.waiting, eventually{n.Index, n.epoch, r.Number})
}

// check fails the run, or looks again when the world may have been free of faults for long enough.
func (l *liveness) check(n *node, t task) {
	call, within := eventually{t.node, t.epoch, t.request.Number}, plan.Duration(t.request.Within)
	switch quiet := l.active.quietFor(); {
	case !l.waiting[call] || n.epoch != t.epoch:
		delete(l.waiting, call)
	case len(l.active.list) > 0 || slices.ContainsFunc(l.servers(), (*node).outOfService):
		l.active.noteDisturbance()
		l.agenda.after(max(within, plan.Millisecond), t)
	case quiet < within:
		l.agenda.after(within-quiet, t)
	default:
		l.judge.violate(n, Liveness, fmt.Sprintf("not true after %s without faults: %s", within, t.request.Name), t.request)
	}
}
