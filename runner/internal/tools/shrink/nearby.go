package shrink

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
)

// measureRetries counts how many nearby runs it takes to see the failure twice. A harmless change needs about as many.
func (s *shrinker) measureRetries(ctx context.Context) error {
	const most, wanted = 32, 2
	if n := len(s.best.Faults); n == 0 || n > few {
		return nil
	}
	s.runner.Progress.Say("trying nearby timings")
	tries := 0
	for seen := range wanted {
		candidates := make([]*candidate, most-tries)
		for i := range candidates {
			candidates[i] = s.nearby(s.current(), 0)
		}
		found, _, err := s.reproduce(ctx, candidates)
		if found < 0 {
			s.retries = seen * most // If nothing nearby fails, retries are a waste.
			return err
		}
		tries += found + 1
	}
	s.retries = tries - wanted
	return nil
}

// withRetries returns a candidate, and then runs nearby, in which its faults from first on have moved.
func (s *shrinker) withRetries(c *candidate, first int) []*candidate {
	candidates := []*candidate{c}
	for range s.retries {
		candidates = append(candidates, s.nearby(c, first))
	}
	return candidates
}

// nearby returns a copy of a candidate whose faults, from first on, come a little sooner or later. If that is all of
// them, it may have another seed and other nodes too.
func (s *shrinker) nearby(c *candidate, first int) *candidate {
	near := *c
	near.Faults = slices.Clone(c.Faults)
	if first >= len(c.Faults) {
		return &near
	}
	room := c.Faults[first].At / 32
	if first > 0 {
		room = min(room, c.Faults[first].At-c.Faults[first-1].At)
	}
	by := plan.Duration(s.anySize(int64(room)))
	if s.random.IntN(2) == 0 {
		by = -by
	}
	shift(&near, first, by)
	if first == 0 && s.random.IntN(2) == 0 {
		s.recast(&near)
	}
	if near.deadline == 0 {
		near.deadline = s.patience(&near, 0)
	}
	return &near
}

// recast draws which node plays which part, and may draw the seed and the faults' details too.
func (s *shrinker) recast(c *candidate) {
	rename := experiment.SwapPeers(s.runner.Setup.Plan, func(peers []string) {
		s.random.Shuffle(len(peers), func(i, j int) { peers[i], peers[j] = peers[j], peers[i] })
	})
	afresh := s.random.IntN(2) == 0
	if afresh {
		c.Seed = s.original.Seed + 1 + s.random.Uint64N(1000)
	}
	for i, f := range c.Faults {
		if c.Faults[i] = experiment.Renamed(f, rename); afresh {
			c.Faults[i].Salt = s.random.Uint32()
		}
	}
	c.moved = true
}

// shift moves a candidate's faults, from first on, later by some time. That leaves unknown which operations they strike.
func shift(c *candidate, first int, by plan.Duration) {
	for i := first; i < len(c.Faults); i++ {
		if f := &c.Faults[i]; f.Kind.Spec().Trigger != plan.AtStart {
			f.At, f.Op = max(1, f.At+by), 0
		}
	}
	slices.SortStableFunc(c.Faults, func(a, b plan.Fault) int { return cmp.Compare(a.At, b.At) })
	c.moved = true
}

// sooner moves a candidate's faults, from first on, earlier. If the failure shows only once the workload ends, and it
// is known how, it ends that much earlier too.
func (s *shrinker) sooner(c *candidate, first int, by plan.Duration) *candidate {
	shift(c, first, -by)
	if s.length >= 0 && !s.failsMidway() && by > s.calm/50 && by < s.calm {
		c.Overrides.Args = scaled(s.args(), s.length, float64(s.calm-by)/float64(s.calm))
	}
	return c
}

// failsMidway reports whether the best run fails well before the workload would end, so that the failure is likely to
// move with the faults.
func (s *shrinker) failsMidway() bool { return s.best.Time < s.calm-s.calm/10 }

// patience returns a deadline for a candidate whose faults come earlier than the best run's by some time, or 0 for none.
// Most candidates pass, and the rest of their runs would be most of the cost.
func (s *shrinker) patience(c *candidate, earlier plan.Duration) plan.Duration {
	if !s.failsMidway() || len(c.Faults) == 0 {
		return 0
	}
	due := s.best.Time - earlier
	return due + max((due-c.Faults[len(c.Faults)-1].At)/2, s.calm/20)
}

// anySize returns a number from 1 to most, or 0 if there is none. Each order of magnitude, of the ten highest, is as
// likely as the next.
func (s *shrinker) anySize(most int64) int64 {
	if most < 1 {
		return 0
	}
	high := max(1, most>>s.random.IntN(min(10, bits.Len64(uint64(most)))))
	return high - s.random.Int64N((high+1)/2)
}
