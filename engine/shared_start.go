package engine

import (
	"reflect"
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// Under Plan.SharedStart a World runs alike for every seed until SetupComplete, and only then uses its own seed. That is
// its meaning whether or not the start is run again, so keeping it changes no result.

// Start keeps the start that the seeds of one Plan, Guests and Data share. It belongs to one goroutine at a time.
type Start struct{ snapshot *Snapshot }

// New is the package's New, but skips the shared start once a World has run it. A World that skips it cannot pause within it.
func (s *Start) New(setup Setup) *World {
	if setup.Trace != nil || setup.Schedule != nil || !reflect.ValueOf(setup.Overrides).IsZero() {
		return New(setup)
	}
	if s.snapshot == nil || s.snapshot.world.cluster.setup.Coverage != setup.Coverage {
		w := New(setup)
		w.start = s
		return w
	}
	w := s.snapshot.Restore(nil)
	w.cluster.seed, w.pauseAt, w.proceed = setup.Seed, 0, nil
	if w.judge.err == nil {
		w.endSharedStart()
	}
	return w
}

// endSharedStart gives the World its own seed.
func (w *World) endSharedStart() {
	if start := w.start; start != nil {
		w.start = nil
		// A copy would lack a search that is asking a guest's model, or an image's memory. Then every seed runs the start for itself.
		if w.inbox.model == nil && w.rerun == nil {
			start.snapshot = w.Snapshot()
		}
	}
	c := &w.cluster
	setup := *c.setup
	setup.Seed = c.seed
	stream := rng.New(c.seed, "shared start", strconv.FormatUint(c.env.Seed, 10))
	c.setup, c.env.Seed, c.sharing = &setup, stream.Uint64(), false
	if !c.env.Faults.Following() {
		c.env.Faults.Draw(c.plan, c.env.Seed, c.env.Now)
	}
	w.injector.injectAtStart()
	for _, n := range c.nodes {
		for _, p := range n.processes {
			p.executor.Rescale(&c.plan.Preempt)
		}
	}
	c.reseed(c.env.Seed)
	c.env.Trace.Record(c.env.Now, "", &trace.Entry{Fields: trace.Fields{Type: trace.TypeSharedStartEnd}})
	w.phases.planLateFaults()
}

// sharedSeed is the seed of the shared start.
const sharedSeed = 0

// sharingEnds is how long it outlasts the call of SetupComplete, so that a schedule's faults come between.
const sharingEnds plan.Duration = 1
