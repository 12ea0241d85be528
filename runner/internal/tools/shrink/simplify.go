package shrink

import (
	"context"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
)

// roundBelow returns those of 1ms, 2ms, 5ms, 10ms and so on that are shorter than d, with its sign.
func roundBelow(d plan.Duration) (shorter []plan.Duration) {
	for power := plan.Millisecond; power <= plan.MaxDuration; power *= 10 {
		for _, round := range []plan.Duration{power, 2 * power, 5 * power} {
			if round < d {
				shorter = append(shorter, round)
			} else if -round > d {
				shorter = append(shorter, -round)
			}
		}
	}
	return shorter
}

// weakenings lists, for each aspect of a fault, changes that make it milder, the boldest first.
var weakenings = []func(f plan.Fault) []plan.Fault{
	func(f plan.Fault) (list []plan.Fault) {
		for _, f.For = range roundBelow(f.For) {
			list = append(list, f)
		}
		return list
	},
	func(f plan.Fault) (list []plan.Fault) {
		for _, f.By = range roundBelow(f.By) {
			list = append(list, f)
		}
		return list
	},
	func(f plan.Fault) (list []plan.Fault) {
		if f.Kind == plan.GoroutinePause || f.Kind == plan.HTTPError { // Its amount is a place in the code or a status, and no size.
			return nil
		}
		for most, amount := f.Amount, int64(2); f.Kind.Spec().Amount.Min > 0 && amount < most; amount *= 4 {
			f.Amount = amount
			list = append(list, f)
		}
		return list
	},
}

// weakenFaults makes each fault as short and as small as it can be.
func (s *shrinker) weakenFaults(ctx context.Context) error {
	for i := len(s.best.Faults) - 1; i >= 0; i-- {
		for _, aspect := range weakenings {
			if err := s.weaken(ctx, i, aspect); err != nil {
				return err
			}
		}
		if err := s.removeCuts(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

// weaken tries the boldest change to one aspect of fault i, and then bisects the rest.
func (s *shrinker) weaken(ctx context.Context, i int, aspect func(plan.Fault) []plan.Fault) error {
	n := len(s.best.Faults)
	if i >= n {
		return nil
	}
	// If a fault no longer strikes, i may be another one.
	for low, k := 0, 0; len(s.best.Faults) == n; {
		changes := aspect(s.best.Faults[i])
		if low >= len(changes) {
			break
		}
		if low > 0 {
			k = (low + len(changes)) / 2
		}
		c := s.current()
		c.Faults[i] = changes[k]
		if fails, err := s.first(ctx, "shortening faults", s.withRetries(c, i)...); err != nil {
			return err
		} else if !fails {
			low = k + 1
		}
	}
	return nil
}

// removeCuts spares a link of fault i, if it strikes several. Cuts come in pairs, one for each direction.
func (s *shrinker) removeCuts(ctx context.Context, i int) error {
	if i >= len(s.best.Faults) {
		return nil
	}
	var candidates []*candidate
	for cuts, k := s.best.Faults[i].Cuts, 0; len(cuts) > 2 && k+2 <= len(cuts); k += 2 {
		c := s.current()
		c.Faults[i].Cuts = slices.Delete(slices.Clone(cuts), k, k+2)
		candidates = append(candidates, c)
	}
	_, err := s.first(ctx, "sparing links", candidates...)
	return err
}

// moveFaultsEarlier shortens the run by cutting the idle time before each fault. It keeps a change only if the failure
// itself comes sooner.
func (s *shrinker) moveFaultsEarlier(ctx context.Context) error {
	const maxRounds = 4
	for i := 0; i < len(s.best.Faults) && len(s.best.Faults) <= few; i++ {
		for round := 0; round < maxRounds && i < len(s.best.Faults); round++ {
			since := s.runner.Setup.Plan.Faults.After
			if i > 0 {
				since = max(since, s.best.Faults[i-1].At)
			}
			gap := s.best.Faults[i].At - since
			if gap < max(10*plan.Millisecond, s.best.Time/50) {
				break
			}
			var candidates []*candidate
			for k := range 3 + s.retries {
				c := s.sooner(s.current(), i, []plan.Duration{gap - gap/8, gap / 2, gap / 4}[k%3])
				if k >= 3 {
					c = s.nearby(c, i)
				}
				c.deadline = s.best.Time - gap/8
				candidates = append(candidates, c)
			}
			if sooner, err := s.first(ctx, "bringing faults forward", candidates...); err != nil {
				return err
			} else if !sooner {
				break
			}
		}
	}
	return nil
}
