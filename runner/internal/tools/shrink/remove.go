package shrink

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
)

// few is the most faults for which it is worth working on each by itself.
const few = 16

// removeAll tries the run without faults, and notes how long it then takes.
func (s *shrinker) removeAll(ctx context.Context) error {
	if len(s.best.Faults) == 0 {
		return nil
	}
	c := s.current()
	c.Faults = c.Faults[:0]
	r, err := s.runOnce(ctx, c)
	switch {
	case err != nil:
		return err
	case failure.SameMessage(r, s.original):
		return s.accept(r)
	case r.Verdict == engine.Pass:
		s.calm = r.Time
	}
	s.refuted[c.fingerprint()] = true
	return nil
}

// removeKinds tries to leave out all faults of a kind, the most common kind first.
func (s *shrinker) removeKinds(ctx context.Context) error {
	counts := map[plan.Kind]int{}
	for _, f := range s.best.Faults {
		counts[f.Kind]++
	}
	for _, kind := range slices.SortedFunc(maps.Keys(counts), func(a, b plan.Kind) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		c := s.current()
		c.Faults = slices.DeleteFunc(c.Faults, func(f plan.Fault) bool { return f.Kind == kind })
		// removeGroups is the quicker way for a rare kind.
		if left := len(c.Faults); left == 0 || len(s.best.Faults)-left < max(2, left/8) {
			continue
		}
		if _, err := s.first(ctx, "removing kinds of fault", c); err != nil {
			return err
		}
	}
	return nil
}

// removeGroups tries to leave out runs of consecutive faults, and halves their length. It gives up once there are many
// groups: the run is then one in which any change shifts what follows, and search does better.
func (s *shrinker) removeGroups(ctx context.Context) error {
	const mostGroups = 8
	for size := (len(s.best.Faults) + 1) / 2; size > 1 && len(s.best.Faults) <= mostGroups*size; size = (size + 1) / 2 {
		if err := s.removeBy(ctx, size); err != nil {
			return err
		}
	}
	if len(s.best.Faults) > mostGroups {
		return nil
	}
	return s.removeEach(ctx)
}

// removeEach tries to leave out each fault, until none can go.
func (s *shrinker) removeEach(ctx context.Context) error {
	for s.best != s.minimal && len(s.best.Faults) > 0 && (s.depth > Removal || len(s.best.Faults) <= few) {
		before := s.best
		if err := s.removeBy(ctx, 1); err != nil {
			return err
		}
		if s.best == before {
			s.minimal = s.best
		}
	}
	return nil
}

// removeBy starts from the end, where leaving faults out disturbs the fewest others and is cheapest to try.
func (s *shrinker) removeBy(ctx context.Context, size int) error {
	for end := len(s.best.Faults); end > 0; {
		var candidates []*candidate
		for to := end; to > 0 && len(candidates) < batch; to -= size {
			c := s.current()
			c.Faults = slices.Delete(c.Faults, max(0, to-size), to)
			candidates = append(candidates, c)
		}
		found, err := s.try(ctx, "removing faults", candidates)
		if err != nil {
			return err
		}
		if found < 0 {
			found = len(candidates) - 1
		}
		end = min(end-(found+1)*size, len(s.best.Faults))
	}
	return nil
}
