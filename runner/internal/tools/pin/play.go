// Package pin turns a failure into a regression test that outlives changes to the code.
//
// A pin's faults wait for landmarks in the trace, such as the first charge or the third rename of a file, and a pin is
// played in several variations. If its faults stop striking, or no longer do what made the run fail, it is stale: a pass would mean nothing.
package pin

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
)

// player watches a run's events, and sets off each fault of a pin when its landmarks have passed.
type player struct {
	world  *engine.World
	faults []schedule.Anchored
	// struck counts the faults that have fired. Of the next fault's landmarks, passed are complete, and the one after
	// has had seen of its events.
	struck, passed, seen int
	effects              *effectLog
}

func (p *player) onEvent(e trace.Event) {
	p.effects.add(&e)
	if p.world == nil || p.struck == len(p.faults) {
		return
	}
	after := p.faults[p.struck].After
	switch {
	case p.passed == len(after):
		if e.Kind == trace.Fault && len(p.world.Faults()) > p.struck {
			p.struck, p.passed = p.struck+1, 0
			p.arm(e.At)
		}
	case e.Node == after[p.passed].Node && landmarkOfEvent(&e) == after[p.passed].Event:
		if p.seen++; p.seen == after[p.passed].Count {
			p.passed, p.seen = p.passed+1, 0
			p.arm(e.At)
		}
	}
}

// arm schedules the next fault, if it has no landmark left to wait for.
func (p *player) arm(now plan.Duration) {
	if p.struck == len(p.faults) || p.passed < len(p.faults[p.struck].After) {
		return
	}
	f := p.faults[p.struck].Strike
	if f.At += now; f.Op != 0 {
		f.Op += p.world.Operations(f.Node, f.Kind)
	} else if p.passed > 0 {
		f.At = max(f.At, now+1) // On replay, a fault would come before a landmark of the same instant.
	}
	p.world.Add(f)
}

// playResult is how one variation went.
type playResult struct {
	result *engine.Result
	// struck counts the faults that struck, and passed the landmarks of the next that were seen.
	struck, passed int
	// strayed is whether a fault struck when the config allows none, which the program need not survive.
	strayed bool
	effects []string
}

// missing returns one of a pin's effects that the variation did not have, or "".
func (r *playResult) missing(pin *schedule.Pin) string {
	for _, effect := range pin.Effects {
		if !slices.Contains(r.effects, effect) {
			return effect
		}
	}
	return ""
}

// gotThere reports whether the variation did all that made the pinned run fail.
func (r *playResult) gotThere(pin *schedule.Pin) bool {
	return r.struck == len(pin.Faults) && !r.strayed && r.missing(pin) == ""
}

func play(ctx context.Context, runner *experiment.Runner, pin *schedule.Pin, variation int) (playResult, error) {
	seed, faults := vary(runner.Setup.Plan, pin, variation)
	p := &player{faults: faults, effects: newEffectLog()}
	p.world = runner.Watch(&schedule.Schedule{Seed: seed, Faults: []plan.Fault{}}, p.onEvent)
	p.arm(0)
	result, err := runner.Finish(ctx, p.world)
	return playResult{result, p.struck, p.passed, p.world.Strays() > 0, p.effects.names}, err
}

// vary returns one variation of a pin. Variation 0 is the pin itself. The others have another seed and other salts, and
// take turns to change the landmarks' counts, the delays, and which node plays which role.
func vary(p *plan.Plan, pin *schedule.Pin, variation int) (seed uint64, faults []schedule.Anchored) {
	if variation == 0 {
		return pin.Seed, pin.Faults
	}
	random := rand.NewPCG(pin.Seed, uint64(variation))
	below := func(n int) int { return int(random.Uint64() % uint64(n)) }
	rename := rotation(p, variation/4)
	for _, a := range pin.Faults {
		a.After = slices.Clone(a.After)
		for i := range a.After {
			l := &a.After[i]
			switch l.Node = rename(l.Node); variation % 4 {
			case 2:
				l.Count = max(1, l.Count-1+below(3))
			case 3:
				l.Count = 1 + below(l.Count+l.Count/2)
			}
		}
		f := &a.Strike
		*f = experiment.Renamed(*f, rename)
		f.Salt = uint32(random.Uint64())
		if variation%3 == 2 {
			const steps = 16
			f.At = f.At * plan.Duration(below(2*steps+1)) / steps
		}
		faults = append(faults, a)
	}
	return pin.Seed + uint64(variation), faults
}

// rotation returns a function that maps each node to one of its peers.
func rotation(p *plan.Plan, by int) func(string) string {
	return experiment.SwapPeers(p, func(peers []string) {
		k := by % len(peers)
		copy(peers, slices.Concat(peers[k:], peers[:k]))
	})
}
