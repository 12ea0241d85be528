package kernel

import (
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// Loop is a tight loop on a host.
type Loop struct {
	// What is the step that repeats. It is empty if the host has had no loop.
	What  string
	Turns int
	// From and Until are when it was first and last seen.
	From, Until plan.Duration
}

// CountTurn notes a turn of a tight loop. A host remembers only its latest loop.
func (h *Host) CountTurn(what string) {
	if h.Loop.What != what {
		h.Loop = Loop{What: what, From: h.Env.Now}
		h.Record(trace.Fields{Type: trace.TypeTightLoop, Details: what})
	}
	h.Loop.Turns++
	h.Loop.Until = h.Env.Now
}
