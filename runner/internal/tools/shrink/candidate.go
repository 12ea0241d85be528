package shrink

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
)

// candidate is a schedule that may be simpler than the best. A fault of an operation whose Op is 0 strikes the first
// operation from its time on. The run records which that was, so the result is an ordinary schedule.
type candidate struct {
	schedule.Schedule
	// moved rejects the run if a fault lands where the config allows none.
	moved bool
	// deadline, unless it is 0, gives the run up if it has not failed before then.
	deadline plan.Duration
}

func (c *candidate) fingerprint() [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%#v", *c))
}

// current returns the best run as a candidate, to be changed.
func (s *shrinker) current() *candidate {
	return &candidate{Schedule: schedule.Schedule{Seed: s.best.Seed, Faults: append([]plan.Fault{}, s.best.Faults...), Overrides: s.best.Overrides}}
}

// first is try for a list of candidates.
func (s *shrinker) first(ctx context.Context, doing string, candidates ...*candidate) (improved bool, err error) {
	i, err := s.try(ctx, doing, candidates)
	return i >= 0, err
}

// try runs candidates in order until one reproduces the failure. It makes that one the best, and returns its index, or -1.
func (s *shrinker) try(ctx context.Context, doing string, candidates []*candidate) (int, error) {
	s.runner.Progress.Say("%s; faults left: %d", doing, len(s.best.Faults))
	for from := 0; ; {
		i, r, err := s.reproduce(ctx, candidates[from:])
		if i < 0 || err != nil {
			return -1, err
		}
		// A number may be a port or an expected value, and not a size. So a changed workload must pass without faults.
		calm := s.calm
		if !slices.Equal(r.Overrides.Args, s.best.Overrides.Args) {
			if calm, err = s.timeWithoutFaults(ctx, r.Overrides.Args); err != nil {
				return -1, err
			} else if calm == 0 {
				from += i + 1
				continue
			}
		}
		s.calm = calm
		return from + i, s.accept(r)
	}
}

func (s *shrinker) accept(r *engine.Result) error {
	if s.best = r; s.keep != nil {
		return s.keep(r)
	}
	return nil
}

// runOnce runs a candidate that has no deadline, and counts that toward the budget.
func (s *shrinker) runOnce(ctx context.Context, c *candidate) (r *engine.Result, err error) {
	_, err = s.runner.Each(ctx, 1, func(ctx context.Context, _ int) (err error) {
		r, err = s.run(ctx, c)
		return err
	})
	return r, err
}

// reproduce returns the first of some candidates that fails as the original did, and its result, or -1.
func (s *shrinker) reproduce(ctx context.Context, candidates []*candidate) (int, *engine.Result, error) {
	var fresh []int
	var fingerprints [][sha256.Size]byte
	for i, c := range candidates {
		if id := c.fingerprint(); !s.refuted[id] && !slices.Contains(fingerprints, id) {
			fresh, fingerprints = append(fresh, i), append(fingerprints, id)
		}
	}
	results := make([]*engine.Result, len(fresh))
	found, err := s.runner.First(ctx, len(fresh), func(ctx context.Context, i int) (bool, error) {
		r, err := s.run(ctx, candidates[fresh[i]])
		if r == nil || !failure.SameMessage(r, s.original) {
			return false, err
		}
		results[i] = r
		return true, nil
	})
	if err != nil {
		return -1, nil, err
	}
	for i := 0; i < len(fresh) && i != found; i++ {
		s.refuted[fingerprints[i]] = true
	}
	if found < 0 {
		return -1, nil, nil
	}
	return fresh[found], results[found], nil
}

// run returns the result of a candidate, or nil if the candidate rejects it.
func (s *shrinker) run(ctx context.Context, c *candidate) (*engine.Result, error) {
	w, err := s.fork(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, f := range c.Faults {
		if !awaitsOperation(f) {
			continue
		}
		if _, err := experiment.Advance(ctx, w, f.At, nil); err != nil {
			w.Close()
			return nil, err
		}
		f.Op = w.Operations(f.Node, f.Kind) + 1
		w.Add(f)
	}
	if c.deadline > 0 {
		if r, err := experiment.Advance(ctx, w, c.deadline, nil); r == nil || r.Time >= c.deadline {
			w.Close()
			return nil, err
		}
	}
	r, err := s.runner.Finish(ctx, w)
	if err != nil || c.moved && w.Strays() > 0 {
		return nil, err
	}
	return r, nil
}

func awaitsOperation(f plan.Fault) bool {
	return f.Op == 0 && f.Kind.Spec().Trigger == plan.OnOperation
}

// fork returns a world that follows a candidate. It forks the best run at the first fault in which they differ, to save
// running the start again.
func (s *shrinker) fork(ctx context.Context, c *candidate) (*engine.World, error) {
	known := c.Schedule
	known.Faults = slices.DeleteFunc(append([]plan.Fault{}, c.Faults...), awaitsOperation)
	if c.Seed != s.best.Seed || !reflect.DeepEqual(c.Overrides, s.best.Overrides) {
		return s.runner.Start(&known, nil), nil
	}
	alike := 0
	for alike < min(len(c.Faults), len(s.best.Faults)) && reflect.DeepEqual(c.Faults[alike], s.best.Faults[alike]) {
		alike++
	}
	at := plan.Duration(math.MaxInt64)
	for _, f := range slices.Concat(c.Faults[alike:], s.best.Faults[alike:]) {
		at = min(at, f.At)
	}
	w, err := s.runner.Fork(ctx, schedule.Of(s.best, schedule.Digests{}), min(at, s.best.Time))
	if err != nil {
		return nil, err
	}
	w.Follow(known.Faults)
	return w, nil
}
