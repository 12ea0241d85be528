package shrink

import (
	"context"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
)

// batch is how many candidates are made at a time.
const batch = 32

// search tries random schedules with fewer faults. In a cluster, leaving out any fault shifts all that follows and
// changes who leads, so it mostly loses the failure even if the fault had no part in it. Only a success tells anything.
// So search makes bold changes, of which one success is worth many tries, and seldom tries one thing twice.
func (s *shrinker) search(ctx context.Context) error {
	// The later passes get a quarter of what is left of the budget.
	end := s.runner.Budget - (s.runner.Budget-s.runner.Runs())/4
	for misses := 0; misses < triesFor(len(s.best.Faults)); {
		n := batch
		if s.runner.Budget > 0 {
			if n = min(n, end-s.runner.Runs()); n <= 0 {
				s.cutShort = true
				break
			}
		}
		candidates := make([]*candidate, n)
		for i := range candidates {
			candidates[i] = s.propose()
		}
		if fewer, err := s.first(ctx, "searching for fewer faults", candidates...); err != nil {
			return err
		} else if fewer {
			misses = 0
		} else {
			misses += n
		}
	}
	return nil
}

// triesFor returns after how many misses in a row search gives up, with so many faults left.
func triesFor(faults int) int {
	batches := []int{0, 0, 1, 8, 10, 16}
	return batch * batches[min(faults, len(batches)-1)]
}

// propose returns a candidate with fewer faults than the best run.
func (s *shrinker) propose() *candidate {
	for {
		var c *candidate
		// The fewer faults are left, the likelier it is that the end of the schedule is right already.
		switch s.random.IntN(6 + few/len(s.best.Faults)) {
		case 0:
			c = s.withoutTail()
		case 1, 2:
			c = s.withThinTail()
		default:
			c = s.withoutHead()
		}
		if n := len(c.Faults); n > 0 && n < len(s.best.Faults) {
			return c
		}
	}
}

func (s *shrinker) upTo(most int) int { return int(s.anySize(int64(most))) }

// withoutTail leaves out the last faults. The run is unchanged until then, so this works back to the last fault that
// the failure needs.
func (s *shrinker) withoutTail() *candidate {
	c := s.current()
	c.Faults = c.Faults[:len(c.Faults)-s.upTo(len(c.Faults)-1)]
	if s.random.IntN(2) == 0 {
		c = s.nearby(c, len(c.Faults)-1)
	}
	c.deadline = s.patience(c, 0)
	return c
}

// withThinTail leaves out some of the last faults. The rest find the cluster much as they did, so this works towards a
// schedule that ends with just the faults that matter.
func (s *shrinker) withThinTail() *candidate {
	c := s.current()
	first := len(c.Faults) - s.upTo(len(c.Faults))
	c.Faults = append(c.Faults[:first], s.someOf(s.best.Faults[first:])...)
	if s.random.IntN(2) == 0 {
		return s.nearby(c, first)
	}
	c.deadline = s.patience(c, 0)
	return c
}

// withoutHead keeps only some of the last faults, and moves them to an earlier time in what is now another run.
func (s *shrinker) withoutHead() *candidate {
	c := s.current()
	if s.random.IntN(len(c.Faults)+4) >= 4 {
		c.Faults = s.someOf(c.Faults)
	}
	if len(c.Faults) == 0 {
		return c
	}
	c.Faults = c.Faults[len(c.Faults)-s.upTo(len(c.Faults)):]
	if s.random.IntN(3) == 0 { // A workload that draws its requests from the seed still makes the same ones then.
		return s.nearby(c, 0)
	}
	// The original's first fault shows a time at which faults are allowed. Some time later the cluster has settled.
	gap := max(0, c.Faults[0].At-s.original.Faults[0].At)
	by := gap - gap>>s.random.IntN(4) + plan.Duration(s.anySize(int64(gap/32)))
	s.recast(s.sooner(c, 0, by))
	c.deadline = s.patience(c, by)
	return c
}

// someOf picks faults in one of several ways, each of which is a guess at what the ones that matter have in common.
func (s *shrinker) someOf(faults []plan.Fault) []plan.Fault {
	var drop func(plan.Fault) bool
	switch example := faults[s.random.IntN(len(faults))]; s.random.IntN(5) {
	case 0:
		drop = func(f plan.Fault) bool { return f.Kind == example.Kind }
	case 1:
		kept := slices.Clone(faults)
		for range s.upTo(len(faults) / 2) {
			i := s.random.IntN(len(kept))
			kept = slices.Delete(kept, i, i+1)
		}
		return kept
	case 2:
		kept := map[plan.Kind]bool{}
		for _, f := range faults {
			kept[f.Kind] = s.random.IntN(2) == 0
		}
		drop = func(f plan.Fault) bool { return !kept[f.Kind] }
	default: // A long fault does more than a short one, and so does one that takes a node down.
		lengths := make([]plan.Duration, len(faults))
		for i, f := range faults {
			lengths[i] = f.For
		}
		slices.Sort(lengths)
		shortest := max(1, lengths[len(lengths)-s.upTo(len(lengths))])
		drop = func(f plan.Fault) bool { return f.For < shortest && f.Kind.Spec().Stops == plan.NoStop }
	}
	return slices.DeleteFunc(slices.Clone(faults), drop)
}
