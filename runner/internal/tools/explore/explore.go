// Package explore searches for failures with coverage feedback, as a fuzzer does. It remembers the moments at which
// runs reached something rare, and branches new runs from them. A bug that needs several rare events in a row then
// costs the sum of their odds, and not the product.
package explore

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

const (
	// generation is how many runs are chosen at once, before the results of any are used. It is fixed, so that the
	// number of cores changes nothing.
	generation = 16
	// One run in freshEvery starts from a new seed, since a branch can never change what came before it.
	freshEvery = 4
	// A branch's first fault may come up to 2^maxHurryLog2 times sooner than it was drawn.
	maxHurryLog2 = 10
	// maxFailures bounds the distinct failures that a search collects.
	maxFailures = 100
)

// Options say how to search.
type Options struct {
	Seed uint64
	// Start are schedules to run first, such as a corpus.
	Start []*schedule.Schedule
	// KeepGoing goes on after a failure, until the budget runs out.
	KeepGoing bool
	// OnFailure is told of the first run of each cause, and OnDiscovery of each that reaches something for the first time
	// and is not one of Start. Either may be nil.
	OnFailure, OnDiscovery func(*engine.Result) error
}

// Findings are what a search has found.
type Findings struct {
	// Last is the last run that was learned from, if there was any.
	Last     *engine.Result
	Failures []*Failure
	// Unlisted counts the runs that failed for other causes, once Failures was full.
	Unlisted int
	// Blocks and Signals count what runs have reached: code, and properties that held or came closer to failing.
	Blocks, Signals int
	// Moments is how many there are to branch from, and LastDiscovery the run that last reached something new.
	Moments, LastDiscovery int
	// Stopped says why the search ended, unless it was for a failure.
	Stopped string
}

// Failure is the runs that did not pass, for one cause.
type Failure struct {
	First *engine.Result
	Runs  int

	key      failure.Key
	variants failure.Variants
}

// trial is one run: of a schedule from the start, or of a branch from a moment.
type trial struct {
	start *schedule.Schedule
	given bool

	from *moment
	at   plan.Duration
	salt uint32
	// hurry is how many times sooner the branch meets its first fault.
	hurry int64

	result *engine.Result
	// inherited is what had been covered when it branched.
	inherited engine.Coverage
}

type explorer struct {
	Options
	Findings
	frontier
	runner *experiment.Runner
	random *rand.PCG
}

// Explore searches until it finds a failure, the budget runs out or ctx ends.
func Explore(ctx context.Context, runner *experiment.Runner, o Options) (*Findings, error) {
	runner.Setup.Coverage = true
	e := &explorer{Options: o, runner: runner, random: rand.NewPCG(o.Seed, 0), frontier: newFrontier()}
	var err error
	for err == nil && (len(e.Failures) == 0 || e.KeepGoing) {
		err = e.runGeneration(ctx)
		e.Blocks, e.Signals, e.Moments = e.blocks, len(e.hits)-e.blocks, len(e.moments)
		runner.Progress.Say("%d blocks, %d moments, %d failures", e.Blocks, e.Moments, len(e.Failures))
	}
	if experiment.Stopped(err) {
		e.Stopped, err = session.Reason(err), nil
	}
	return &e.Findings, err
}

// runGeneration chooses some runs, runs them, and learns from them in order.
func (e *explorer) runGeneration(ctx context.Context) error {
	trials, before := e.choose(), e.runner.Runs()
	_, stopped := e.runner.First(ctx, len(trials), func(ctx context.Context, i int) (bool, error) {
		err := e.run(ctx, &trials[i])
		return err == nil && !e.KeepGoing && trials[i].result.Verdict != engine.Pass, err
	})
	trials = trials[:e.runner.Runs()-before]
	discovered := make([][]feature, len(trials))
	for i := range trials {
		t := &trials[i]
		known := len(e.hits) + e.improvements
		discovered[i], e.Last = e.learn(t), t.result
		if err := e.recordFailure(t.result); err != nil {
			return err
		}
		if len(e.hits)+e.improvements == known {
			continue
		}
		if e.LastDiscovery = before + i + 1; e.OnDiscovery != nil && !t.given && t.result.Verdict == engine.Pass {
			if err := e.OnDiscovery(t.result); err != nil {
				return err
			}
		}
	}
	if stopped != nil || len(e.Failures) > 0 && !e.KeepGoing {
		return stopped
	}
	found, errs := make([][]*moment, len(trials)), make([]error, len(trials))
	experiment.Parallel(e.runner.Jobs, len(trials), func(i int) bool {
		found[i], errs[i] = locate(ctx, e.runner, &trials[i], discovered[i])
		return true
	})
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	e.add(slices.Concat(found...))
	return nil
}

func (e *explorer) choose() []trial {
	trials := make([]trial, generation)
	weights := e.weights()
	for i := range trials {
		switch t := &trials[i]; {
		case len(e.Start) > 0:
			t.start, t.given, e.Start = e.Start[0], true, e.Start[1:]
		case i%freshEvery == freshEvery-1 || len(e.moments) == 0:
			// Seeds stay exact as JSON numbers, and short enough to type.
			t.start = &schedule.Schedule{Seed: e.random.Uint64() >> 24}
		default:
			t.from, t.salt = e.pick(weights, e.random.Uint64()), uint32(e.random.Uint64())
			t.from.tries++
			// A rare state is often brief, so half of the branches meet a fault while it lasts.
			if t.hurry = 1; e.random.Uint64()%2 == 0 {
				t.hurry <<= 1 + e.random.Uint64()%maxHurryLog2
			}
			// Sometimes branch just before the moment. The step that reached the feature may also have made the next
			// choice, and made it badly.
			if t.at = t.from.at; t.at > 1 && e.random.Uint64()%4 == 0 {
				t.at--
			}
		}
	}
	return trials
}

func (e *explorer) run(ctx context.Context, t *trial) (err error) {
	if t.from == nil {
		t.result, err = e.runner.Run(ctx, t.start)
		return err
	}
	w, err := e.runner.Fork(ctx, t.from.run, t.at)
	if err != nil {
		return err
	}
	t.inherited = w.Coverage()
	w.Branch(t.salt)
	w.Hurry(t.hurry)
	t.result, err = e.runner.Finish(ctx, w)
	return err
}

func (e *explorer) recordFailure(r *engine.Result) error {
	if r.Verdict == engine.Pass {
		return nil
	}
	key := failure.KeyOf(r)
	if i := slices.IndexFunc(e.Failures, func(f *Failure) bool { return f.key == key }); i >= 0 {
		e.Failures[i].Runs++
		e.Failures[i].variants.Add(r)
		return nil
	}
	if len(e.Failures) == maxFailures {
		e.Unlisted++
		return nil
	}
	if e.Failures = append(e.Failures, &Failure{First: r, Runs: 1, key: key}); e.OnFailure == nil {
		return nil
	}
	return e.OnFailure(r)
}
