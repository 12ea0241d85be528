package experiment

import (
	"context"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
)

// Fork returns a World that has followed s up to a time, and will go on following it. The faults of s must be as a
// run recorded them. The caller closes the World.
func (r *Runner) Fork(ctx context.Context, s *schedule.Schedule, at plan.Duration) (*engine.World, error) {
	p := prefixHashesOf(s)
	var w *engine.World
	from := plan.Duration(0)
	if kept := r.snapshots.nearest(p, at); kept != nil {
		w, from = kept.snapshot.Restore(nil), kept.at
		w.Follow(s.Faults)
	} else {
		w = r.Start(s, nil)
	}
	for from < at {
		// A search often asks next for a slightly earlier time. So on a long way, take a snapshot at half of the
		// remaining distance each time.
		if gap := at - from; gap > max(at/8, shortestGap) && !r.FromStart {
			from += gap / 2
		} else {
			from = at
		}
		if _, err := Advance(ctx, w, from, nil); err != nil {
			w.Close()
			return nil, err
		}
		if !r.FromStart {
			r.snapshots.add(p.key(from), w, r.Memory)
		}
	}
	return w, nil
}

// Keep saves a snapshot of a World that has followed s and paused, for Fork to find.
func (r *Runner) Keep(s *schedule.Schedule, w *engine.World) {
	if !r.FromStart {
		r.snapshots.add(prefixHashesOf(s).key(w.PausedAt()), w, r.Memory)
	}
}

// shortestGap is the virtual time below which running again is likely to be cheaper than taking a snapshot.
const shortestGap = 200 * plan.Millisecond
