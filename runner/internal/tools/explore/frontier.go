package explore

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
)

const (
	// maxWatched bounds the blocks of one run whose moments are found. The others get their turn in a later run.
	maxWatched  = 24
	maxMoments  = 4096
	maxTimeLeft = 8
)

// feature is something that a run can reach. It is a block of code in the binary name, or, if block is held or guided,
// a signal from the property whose message is name.
type feature struct {
	name  string
	block int
}

// The values of feature.block for signals.
const (
	held   = -1
	guided = -2
)

// moment is where a run had just reached some features.
type moment struct {
	run      *schedule.Schedule
	at       plan.Duration
	features []feature
	tries    int
	// timeLeft is the share of its run that was still to come, from 1 to maxTimeLeft.
	timeLeft uint64
}

// frontier is what has been reached, how often, and where to branch from.
type frontier struct {
	// hits counts the runs that reached a feature for themselves, and did not inherit it.
	hits map[feature]int
	// scores has the best guidance score of each property, and improvements counts how often one was beaten.
	scores               map[string]float64
	blocks, improvements int
	moments              []*moment
}

func newFrontier() frontier { return frontier{hits: map[feature]int{}, scores: map[string]float64{}} }

// learn counts the features that a run reached, and returns those for which to find a moment to branch from. One moment
// may be a dead end, so a feature gets another at its 2nd hit, its 4th and so on.
func (f *frontier) learn(t *trial) (wanted []feature) {
	reach := func(x feature) {
		if t.from != nil && t.at < t.from.at && slices.Contains(t.from.features, x) {
			return // It branched just before this feature, so reaching it is no achievement.
		}
		f.hits[x]++
		hits := uint(f.hits[x])
		if hits == 1 && x.block >= 0 {
			f.blocks++
		}
		if bits.OnesCount(hits) == 1 {
			wanted = append(wanted, x)
		}
	}
	for _, binary := range slices.Sorted(maps.Keys(t.result.Coverage)) {
		for block := range t.result.Coverage[binary].Without(t.inherited[binary]) {
			reach(feature{binary, block})
		}
	}
	wanted = f.rarest(wanted)
	for _, p := range t.result.Properties {
		// A branch from the moment at which a property held sees it hold again at once, which is no new hit.
		if p.Held && (t.from == nil || p.HeldAt > t.at) {
			reach(feature{p.Message, held})
		}
		if best, known := f.scores[p.Message]; p.Guidance != nil && (!known || p.Guidance.Score > best) {
			x := feature{p.Message, guided}
			f.scores[p.Message], f.hits[x] = p.Guidance.Score, 1
			f.improvements++
			wanted = append(wanted, x)
		}
	}
	return wanted
}

// rarest keeps at most maxWatched blocks. Neighbours tend to be reached together, so it takes them far apart.
func (f *frontier) rarest(blocks []feature) []feature {
	if len(blocks) <= maxWatched {
		return blocks
	}
	least := f.hits[slices.MinFunc(blocks, func(a, b feature) int { return cmp.Compare(f.hits[a], f.hits[b]) })]
	blocks = slices.DeleteFunc(blocks, func(x feature) bool { return f.hits[x] > least })
	var spread []feature
	for i := range min(len(blocks), maxWatched) {
		spread = append(spread, blocks[i*len(blocks)/min(len(blocks), maxWatched)])
	}
	return spread
}

// locate returns the moments at which a run reached the wanted features. Properties record their time. For blocks it
// replays the run, and pauses as each is entered.
func locate(ctx context.Context, runner *experiment.Runner, t *trial, wanted []feature) (moments []*moment, err error) {
	run := schedule.Of(t.result, schedule.Digests{})
	note := func(at plan.Duration, x feature) {
		if i := slices.IndexFunc(moments, func(m *moment) bool { return m.at == at }); i >= 0 {
			moments[i].features = append(moments[i].features, x)
		} else if at > 0 && at <= t.result.Time {
			timeLeft := min(1+uint64((t.result.Time-at)/(1+t.result.Time/maxTimeLeft)), maxTimeLeft)
			moments = append(moments, &moment{run: run, at: at, features: []feature{x}, timeLeft: timeLeft})
		}
	}
	// A signal is sent by a system call. Branching just before that call is served keeps the signal, and lets every
	// later choice vary.
	for _, p := range t.result.Properties {
		if x := (feature{p.Message, held}); p.Held && slices.Contains(wanted, x) {
			note(p.HeldAt, x)
		}
		if x := (feature{p.Message, guided}); p.Guidance != nil && slices.Contains(wanted, x) {
			note(p.Guidance.At, x)
		}
	}
	watched := slices.DeleteFunc(wanted, func(x feature) bool { return x.block < 0 })
	if len(watched) == 0 {
		return moments, nil
	}
	w, err := runner.Fork(ctx, run, t.at)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	entered := func(x feature) bool { return w.Entered(x.name, x.block) }
	var ended *engine.Result
	for kept := t.at; len(watched) > 0; {
		ended, err = experiment.Advance(ctx, w, math.MaxInt64, func() bool { return !slices.ContainsFunc(watched, entered) })
		if ended != nil || err != nil {
			break
		}
		watched = slices.DeleteFunc(watched, func(x feature) bool {
			if entered(x) {
				note(w.PausedAt(), x)
			}
			return entered(x)
		})
		// Most moments are never picked, so a few snapshots along the run pay better than one at each.
		if w.PausedAt()-kept > t.result.Time/8 {
			runner.Keep(run, w)
			kept = w.PausedAt()
		}
	}
	return moments, err
}

// staleness ranks a moment: the lower, the more promising. It grows as the moment is tried, and as its features turn
// out to be common.
func (f *frontier) staleness(m *moment) uint64 {
	const triesPerHit = 8
	hits := math.MaxInt32
	for _, x := range m.features {
		hits = min(hits, f.hits[x])
	}
	return uint64(triesPerHit*hits + m.tries)
}

// add adds moments to branch from. One that improves a property's score replaces those that had the old score.
func (f *frontier) add(moments []*moment) {
	for _, m := range moments {
		for _, x := range m.features {
			if x.block == guided {
				f.moments = slices.DeleteFunc(f.moments, func(old *moment) bool {
					old.features = slices.DeleteFunc(old.features, func(y feature) bool { return x == y })
					return len(old.features) == 0
				})
			}
		}
		f.moments = append(f.moments, m)
	}
	if len(f.moments) > maxMoments {
		slices.SortStableFunc(f.moments, func(a, b *moment) int { return cmp.Compare(f.staleness(a), f.staleness(b)) })
		f.moments = slices.Delete(f.moments, maxMoments, len(f.moments))
	}
}

// weights returns the running total of the moments' weights, for pick. Rare features tend to come at the end of a run,
// where no time is left to build on them, so an earlier moment weighs more. Weights are integers, so that every host
// picks alike.
func (f *frontier) weights() []uint64 {
	totals, total := make([]uint64, len(f.moments)), uint64(0)
	for i, m := range f.moments {
		staleness := f.staleness(m)
		total += max(1, 1<<44*m.timeLeft*m.timeLeft/staleness/staleness)
		totals[i] = total
	}
	return totals
}

func (f *frontier) pick(totals []uint64, random uint64) *moment {
	point, _ := bits.Mul64(random, totals[len(totals)-1])
	i, _ := slices.BinarySearch(totals, point+1)
	return f.moments[i]
}
