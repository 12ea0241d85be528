package pin

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
	"github.com/seedfall/seedfall/runner/internal/tools/shrink"
)

const (
	// trialsPerAnchor is how many variations judge one way of anchoring a fault.
	// The first few can rule it out.
	trialsPerAnchor, firstTrials = 12, 4
	// A pin has from leastTries to maxTries variations. There are enough that the chance of all of them missing a bug
	// that is still there is below missChance, even if an edit has halved the share that hit it.
	leastTries, maxTries = 24, 400
	missChance           = 0.01
)

// ErrFragile says that a failure cannot be pinned.
var ErrFragile = errors.New("the failure does not come back when its faults are anchored and the seed changes, so a pin of it " +
	"would pass for the wrong reason after any edit; keep its schedule, and make it likelier with the workload or the config")

// Make shrinks a run that did not pass, and anchors the faults that are left.
func Make(ctx context.Context, runner *experiment.Runner, failed *engine.Result) (*schedule.Pin, error) {
	small, _, err := shrink.Shrink(ctx, runner, failed, shrink.Faults)
	if err != nil {
		return nil, err
	}
	choices, effects, err := findAnchorings(ctx, runner, small)
	if err != nil {
		return nil, err
	}
	pin := &schedule.Pin{
		Version: schedule.PinVersion, Seed: small.Seed, Faults: []schedule.Anchored{},
		Failure: schedule.Failure{Verdict: small.Verdict, Class: small.Class, Node: small.Node, Message: small.Message},
	}
	for _, options := range choices {
		// Start with the anchorings that repeat the run exactly, and then improve them one fault at a time.
		pin.Faults = append(pin.Faults, options[slices.IndexFunc(options, func(w anchoring) bool { return w.exact })].Anchored)
	}
	m := maker{runner: runner, failed: small, pin: pin}
	for i, options := range choices {
		runner.Progress.Say("anchoring fault %d of %d", i+1, len(choices))
		if err := m.choose(ctx, i, options); err != nil {
			return nil, err
		}
	}
	if err := m.dropNeedless(ctx); err != nil {
		return nil, err
	}
	for i := range pin.Faults {
		pin.Faults[i].Strike.Note = describe(&pin.Faults[i], i == 0)
	}
	return pin, m.calibrate(ctx, effects)
}

type maker struct {
	runner *experiment.Runner
	failed *engine.Result
	pin    *schedule.Pin
}

// playVariations plays some variations. Only those that failed as the pinned run did keep their result.
func (m *maker) playVariations(ctx context.Context, from, to int) (played []playResult, failed int, err error) {
	played = make([]playResult, to-from)
	_, err = m.runner.Each(ctx, to-from, func(ctx context.Context, i int) error {
		t, err := play(ctx, m.runner, m.pin, from+i)
		if err != nil || t.strayed || !failure.Same(t.result, m.failed) {
			t.result = nil
		}
		played[i] = t
		return err
	})
	for _, t := range played {
		if t.result != nil {
			failed++
		}
	}
	return played, failed, err
}

// choose gives fault i the anchoring under which most variations fail, by its weight.
func (m *maker) choose(ctx context.Context, i int, options []anchoring) error {
	best, bestScore := options[0], -1
	for _, w := range options {
		if len(options) == 1 || bestScore >= w.weight*trialsPerAnchor {
			continue
		}
		m.pin.Faults[i] = w.Anchored
		_, failed, err := m.playVariations(ctx, 0, firstTrials)
		if err != nil {
			return err
		}
		if failed == 0 && w.weight >= onRequest && !w.exact {
			continue // There are many requests to try, and most have nothing to do with it.
		}
		_, more, err := m.playVariations(ctx, firstTrials, trialsPerAnchor)
		if err != nil {
			return err
		}
		if score := w.weight * (failed + more); score > bestScore {
			best, bestScore = w, score
		}
	}
	m.pin.Faults[i] = best.Anchored
	return nil
}

// dropNeedless leaves out each fault without which as many variations fail. Such a fault only set the timing for another,
// whose landmarks now do that, and it would be one more way for the pin to go stale.
func (m *maker) dropNeedless(ctx context.Context) error {
	if len(m.pin.Faults) < 2 {
		return nil
	}
	_, best, err := m.playVariations(ctx, 0, trialsPerAnchor)
	for i := len(m.pin.Faults) - 1; err == nil && best > trialsPerAnchor/2 && i >= 0 && len(m.pin.Faults) > 1; i-- {
		all, failed := m.pin.Faults, 0
		m.pin.Faults = slices.Delete(slices.Clone(all), i, i+1)
		if _, failed, err = m.playVariations(ctx, 0, trialsPerAnchor); failed < best {
			m.pin.Faults = all
		}
	}
	return err
}

// calibrate sets how many variations the pin needs, by playing them, and keeps those of the original run's effects that
// every failure shares. It returns ErrFragile if too few fail.
func (m *maker) calibrate(ctx context.Context, effects []string) error {
	m.runner.Progress.Say("counting the variations that fail")
	pin := m.pin
	var all []playResult
	for want := leastTries; pin.Tries < want; {
		played, failed, err := m.playVariations(ctx, pin.Tries, want)
		if err != nil {
			return err
		}
		all, pin.Tries, pin.Failed = append(all, played...), want, pin.Failed+failed
		// Do not count one failure: it may be the recorded run itself, which will not survive an edit.
		needed := math.Inf(1)
		if pin.Failed > 1 {
			needed = math.Ceil(math.Log(missChance) / math.Log1p(-float64(pin.Failed-1)/float64(pin.Tries)/2))
		}
		want = int(min(needed, float64(2*pin.Tries), maxTries))
	}
	const fewestFailures = 4
	if pin.Failed < fewestFailures {
		return ErrFragile
	}
	pin.Effects = slices.DeleteFunc(effects, func(effect string) bool {
		return slices.ContainsFunc(all, func(t playResult) bool { return t.result != nil && !slices.Contains(t.effects, effect) })
	})
	pin.Effects = slices.DeleteFunc(slices.Clone(pin.Effects), func(effect string) bool {
		request, repeated := strings.CutPrefix(effect, repeat)
		return repeated && slices.Contains(pin.Effects, repeatElsewhere+request) // That says more.
	})
	for _, t := range all {
		if t.gotThere(pin) {
			pin.Struck++
		}
	}
	return nil
}
