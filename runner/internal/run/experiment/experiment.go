// Package experiment runs one test's world many times in one process: several runs at once, forked from snapshots where
// their schedules start alike. Shrink, cause, explore, pin and verify are built on it.
//
// An answer never depends on the number of cores or on which snapshots are kept. Experiments are numbered, their
// results are used in that order, and a snapshot that has been dropped is made again by replaying its schedule.
package experiment

import (
	"context"
	"errors"
	"math"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/run/golden"
)

// Runner runs one world under different schedules. Set its fields before the first run.
type Runner struct {
	// Setup has the plan, guests and data. Each run's schedule adds the seed, faults and overrides.
	Setup engine.Setup
	// Jobs is how many runs go on at once.
	Jobs int
	// Memory bounds the runner's heap, which snapshots fill.
	Memory plan.Size
	// FromStart replays every run from time 0, to show what forking saves.
	FromStart bool
	// Budget is how many runs Each and First may count, or 0 for any number.
	Budget int
	// Progress, if set, is told of each run.
	Progress *Progress
	// Goldens, if set, fail a run whose outputs differ from them.
	Goldens *golden.Files

	runs      int
	snapshots snapshotCache
}

// ErrBudget says that the Budget has been spent.
var ErrBudget = errors.New("the budget is spent")

// Stopped reports whether err only means that the budget ran out or the user interrupted. What a search has found so
// far is then still valid.
func Stopped(err error) bool {
	return errors.Is(err, ErrBudget) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// Runs returns how many runs have counted toward the Budget.
func (r *Runner) Runs() int { return r.runs }

// Start returns a World at time 0 that follows s, or draws its faults if s.Faults is nil.
func (r *Runner) Start(s *schedule.Schedule, sink func(trace.Event)) *engine.World {
	return engine.New(r.setup(s, sink))
}

// Watch is Start for a sink that is also told of requests.
func (r *Runner) Watch(s *schedule.Schedule, sink func(trace.Event)) *engine.World {
	setup := r.setup(s, sink)
	setup.Requests = true
	return engine.New(setup)
}

func (r *Runner) setup(s *schedule.Schedule, sink func(trace.Event)) engine.Setup {
	setup := r.Setup
	setup.Seed, setup.Schedule, setup.Overrides, setup.Trace = s.Seed, s.Faults, s.Overrides, sink
	return setup
}

// Run runs s from the start.
func (r *Runner) Run(ctx context.Context, s *schedule.Schedule) (*engine.Result, error) {
	return r.Finish(ctx, r.Start(s, nil))
}

// Finish runs a World to its end, and closes it.
func (r *Runner) Finish(ctx context.Context, w *engine.World) (*engine.Result, error) {
	defer w.Close()
	result, err := Advance(ctx, w, math.MaxInt64, nil)
	if err != nil || r.Goldens == nil {
		return result, err
	}
	judged := *result // A snapshot of a run that has ended shares its Result.
	r.Goldens.Judge(&judged)
	return &judged, nil
}

// Advance is World.RunWhile under the watchdog, and gives up if ctx ends. proceed may be nil. Tools must run worlds
// only through it, or the watchdog misses them.
func Advance(ctx context.Context, w *engine.World, limit plan.Duration, proceed func() bool) (*engine.Result, error) {
	end := watch(ctx, w)
	result, err := w.RunWhile(limit, func() bool { return ctx.Err() == nil && (proceed == nil || proceed()) })
	end() // Not deferred, so that the parent can name the run in which the engine panicked.
	if result == nil && err == nil {
		err = ctx.Err()
	}
	return result, err
}
