package engine

import (
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// activeFaults has the faults that have struck and not yet ended.
type activeFaults struct {
	*cluster
	// list is oldest first. Each fault in it has been applied, and is undone exactly once.
	list   []activeFault
	lastID int64
	// disturbedAt is when a fault last ended, a node last started or an operator last acted.
	disturbedAt plan.Duration
	// endedAt is when a fault last ended.
	endedAt plan.Duration
}

type activeFault struct {
	plan.Fault
	id int64
}

// add returns the id of the fault, which is also the Number of its events.
func (a *activeFaults) add(f plan.Fault) int64 {
	a.lastID++
	a.list = append(a.list, activeFault{f, a.lastID})
	return a.lastID
}

// end ends the faults that match. Each has left the list by the time that it is undone.
func (a *activeFaults) end(match func(*activeFault) bool) {
	for i := 0; i < len(a.list); i++ {
		f := a.list[i]
		if !match(&f) {
			continue
		}
		a.list = slices.Delete(a.list, i, i+1)
		i--
		a.noteDisturbance()
		a.endedAt = a.env.Now
		if f.Kind != plan.GoroutinePause {
			a.env.Faults.Healed(a.env.Now, centre(&f.Fault))
		}
		a.net()
		if note := handlers[f.Kind].undo(a.cluster, a.named(f.Node), &f.Fault); note != "" {
			a.recordFault(trace.TypeFaultEnd, &f.Fault, f.id, note)
		}
	}
}

// endOn ends the faults of one kind on one node.
func (a *activeFaults) endOn(n *node, kind plan.Kind) {
	a.end(func(f *activeFault) bool { return f.Kind == kind && f.Node == n.Name })
}

func (a *activeFaults) noteDisturbance() { a.disturbedAt = a.env.Now }

// quietFor returns the time since the last disturbance, or the last fault of any kind.
func (a *activeFaults) quietFor() plan.Duration {
	return a.env.Now - max(a.disturbedAt, a.env.Faults.LastAt())
}

func (c *cluster) recordFault(event trace.Type, f *plan.Fault, id int64, note string) {
	c.env.Trace.Record(c.env.Now, f.Node, &trace.Entry{Fields: trace.Fields{Type: event, Fault: f.Kind, Number: id}, Text: note})
}
