package engine

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file changes the future of a World that has paused, or been restored. Whatever follows is recorded in its
// schedule, so a new World that follows that schedule runs the same way.

func init() {
	handlers[plan.Reseed] = handler{apply: applyReseed}
}

// RunWhile is RunUntil, but pauses early once proceed is false. That is asked between any two system calls, and may
// read the World but not change it.
func (w *World) RunWhile(limit plan.Duration, proceed func() bool) (*Result, error) {
	w.proceed = proceed
	defer func() { w.proceed = nil }()
	return w.RunUntil(limit)
}

// PausedAt returns the time before which all has been done. It is where Follow and Branch take effect.
func (w *World) PausedAt() plan.Duration { return w.pauseAt }

// Faults returns the faults that have struck so far.
func (w *World) Faults() []plan.Fault { return w.cluster.env.Faults.Schedule() }

// Strays returns how many of them struck outside the time in which the plan allows faults, as a schedule's can.
func (w *World) Strays() int { return w.cluster.env.Faults.Strays }

// Follow replaces the faults to come with those of a schedule, less those whose time or operation has passed.
func (w *World) Follow(schedule []plan.Fault) {
	if w.rerun != nil {
		schedule = slices.Clone(schedule)
		w.rerun.note(func(w *World) { w.Follow(schedule) })
	}
	w.cluster.env.Faults.Follow(schedule, w.pauseAt)
}

// Branch gives the World another future, in which every random choice and every fault is drawn anew from salt. The
// World must have paused later than time 0, since what a World starts with is drawn when it is made.
func (w *World) Branch(salt uint32) {
	if !w.judge.over() {
		w.rerun.note(func(w *World) { w.Branch(salt) })
		w.cluster.env.Now = w.pauseAt
		w.injector.inject(plan.Fault{At: w.pauseAt, Kind: plan.Reseed, Salt: salt})
		w.cluster.env.Faults.Draw(w.cluster.plan, w.cluster.env.Seed, w.cluster.env.Now)
	}
}

// Hurry makes the next timed fault of a World that has just branched come some times sooner. The plan's rates could
// have given that too, only less often.
func (w *World) Hurry(times int64) {
	w.rerun.note(func(w *World) { w.Hurry(times) })
	w.cluster.env.Faults.Hurry(w.pauseAt, times)
}

// Add adds one fault to the schedule that the World follows. It may be called from the sink of the trace.
func (w *World) Add(f plan.Fault) {
	w.rerun.note(func(w *World) { w.Add(f) })
	w.cluster.env.Faults.Add(f)
}

// Operations returns how many of a node's operations a kind of fault could have struck so far.
func (w *World) Operations(name string, kind plan.Kind) uint64 {
	return w.cluster.env.Faults.Operations(w.cluster.named(name).Index, kind)
}

func applyReseed(s *supervisor, _ *node, f *plan.Fault) string {
	stream := rng.New(s.setup.Seed, string(plan.Reseed), strconv.FormatUint(uint64(f.Salt), 10))
	s.reseed(stream.Uint64())
	return fmt.Sprintf("every random choice is drawn anew, from salt %d", f.Salt)
}

// String names the run for a message: its seed, whether it follows a schedule, and where it has paused.
func (w *World) String() string {
	name := fmt.Sprint("seed ", w.cluster.seed)
	if w.cluster.env.Faults.Following() {
		name += " under a schedule"
	}
	if w.pauseAt > 0 {
		name += fmt.Sprintf(" from %v on", w.pauseAt)
	}
	return name
}
