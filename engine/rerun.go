package engine

import (
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// rerun stands in for a copy of a World that has an image, whose memory cannot be copied. It has all that was done to the
// World from outside, so a new one can be taken to the same state.
type rerun struct {
	setup Setup
	// steps is only appended to, so copies share it after a Clip.
	steps []func(*World)
	// until is how far the World has run since the last of steps.
	until plan.Duration
}

// note must come before anything that changes a World's future. It does nothing for nil, as a World with no image has.
func (r *rerun) note(step func(*World)) {
	if r != nil {
		until := r.until
		r.steps = append(r.steps, func(w *World) {
			_, _ = w.RunUntil(until) // The World keeps both.
			step(w)
		})
	}
}

func (r *rerun) clone() *rerun { return &rerun{r.setup, slices.Clip(r.steps), r.until} }

// restore gives sink only the events that are still to come.
func (r *rerun) restore(sink func(trace.Event)) *World {
	setup := r.setup
	setup.Trace = nil
	w := New(setup)
	for _, step := range r.steps {
		step(w)
	}
	_, _ = w.RunUntil(r.until) // The World keeps both.
	w.cluster.env.Trace.Sink = sink
	return w
}
