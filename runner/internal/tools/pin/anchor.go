package pin

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
	"github.com/seedfall/seedfall/runner/internal/tools/shrink"
)

const (
	// trialsPerAnchor is how many variations judge one way of anchoring a fault.
	trialsPerAnchor = 12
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
	choices, err := findAnchorings(ctx, runner, small)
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
	m := maker{runner, small, pin}
	for i, options := range choices {
		runner.Progress.Say("anchoring fault %d of %d", i+1, len(choices))
		if err := m.choose(ctx, i, options); err != nil {
			return nil, err
		}
		pin.Faults[i].Strike.Note = describe(&pin.Faults[i], i == 0)
	}
	return pin, m.calibrate(ctx)
}

type maker struct {
	runner *experiment.Runner
	failed *engine.Result
	pin    *schedule.Pin
}

// playVariations plays some variations, and counts those in which every fault struck, and those that failed alike.
func (m *maker) playVariations(ctx context.Context, from, to int) (struck, failed int, err error) {
	whole, alike := make([]bool, to-from), make([]bool, to-from)
	_, err = m.runner.Each(ctx, to-from, func(ctx context.Context, i int) error {
		t, err := play(ctx, m.runner, m.pin, from+i)
		if err == nil && !t.strayed {
			whole[i], alike[i] = t.struck == len(m.pin.Faults), failure.Same(t.result, m.failed)
		}
		return err
	})
	count := func(list []bool) int { return len(slices.DeleteFunc(list, func(yes bool) bool { return !yes })) }
	return count(whole), count(alike), err
}

// choose gives fault i the anchoring under which most variations fail. One with a disk landmark counts double: it names
// the code that the fault is aimed at, so the pin goes stale when that code goes.
func (m *maker) choose(ctx context.Context, i int, options []anchoring) error {
	best, bestScore := options[0], -1
	for _, w := range options {
		weight := 1
		if w.onDisk {
			weight = 2
		}
		if len(options) == 1 || bestScore >= weight*trialsPerAnchor {
			continue
		}
		m.pin.Faults[i] = w.Anchored
		_, failed, err := m.playVariations(ctx, 0, trialsPerAnchor)
		if err != nil {
			return err
		}
		if weight*failed > bestScore {
			best, bestScore = w, weight*failed
		}
	}
	m.pin.Faults[i] = best.Anchored
	return nil
}

// calibrate sets how many variations the pin needs, by playing them. It returns ErrFragile if too few fail.
func (m *maker) calibrate(ctx context.Context) error {
	m.runner.Progress.Say("counting the variations that fail")
	pin := m.pin
	for want := leastTries; pin.Tries < want; {
		struck, failed, err := m.playVariations(ctx, pin.Tries, want)
		if err != nil {
			return err
		}
		pin.Tries, pin.Struck, pin.Failed = want, pin.Struck+struck, pin.Failed+failed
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
	return nil
}

// anchoring is one choice of landmarks for a fault, with the fault's time or operation counted from the last of them.
type anchoring struct {
	schedule.Anchored
	// onDisk is whether its last landmark is a disk event, and exact whether it repeats the timing of the original run.
	onDisk, exact bool
}

// seenEvent is an event that could serve as a landmark, or the fault from which landmarks are counted.
type seenEvent struct {
	at          plan.Duration
	node, event string
	what        trace.Type
	// operations counts the operations so far of the kind that the next fault strikes.
	operations uint64
}

// findAnchorings replays a run, and returns the possible anchorings of each fault. It leaves out reseeds, since a pin
// varies the seed itself.
func findAnchorings(ctx context.Context, runner *experiment.Runner, r *engine.Result) (choices [][]anchoring, err error) {
	faults := slices.DeleteFunc(slices.Clone(r.Faults), func(f plan.Fault) bool { return f.Kind == plan.Reseed })
	var w *engine.World
	since, recorded := []seenEvent{{}}, 0
	w = runner.Start(schedule.Of(r, schedule.Digests{}), func(e trace.Event) {
		if len(choices) == len(faults) {
			return
		}
		if e.Kind == trace.Fault && len(w.Faults()) > recorded {
			if recorded++; r.Faults[recorded-1].Kind == plan.Reseed {
				return
			}
			choices, since = append(choices, anchoringsOf(faults[len(choices)], since)), nil
		}
		if s := (seenEvent{e.At, e.Node, landmarkOf(&e.Fields), e.Type, 0}); len(choices) < len(faults) && (s.event != "" || since == nil) {
			if next := faults[len(choices)]; next.Op != 0 {
				s.operations = w.Operations(next.Node, next.Kind)
			}
			since = append(since, s)
		}
	})
	_, err = runner.Finish(ctx, w)
	return choices, err
}

func isSync(s *seenEvent) bool { return s.what == trace.TypeFsync || s.what == trace.TypeFdatasync }

// isStructural reports whether an event changes a file's name or length. Such events make good landmarks: unlike
// writes, their number does not depend on the size of a buffer.
func isStructural(s *seenEvent) bool {
	return s.what.Kind() == trace.Disk && !isSync(s) && s.what != trace.TypeWrite && s.what != trace.TypeStore
}

// anchoringsOf lists the anchorings of a fault, the most robust first. since has the events from the previous fault, or
// from time 0.
func anchoringsOf(f plan.Fault, since []seenEvent) (options []anchoring) {
	last := func(match func(*seenEvent) bool) int {
		for i := len(since) - 1; i > 0; i-- {
			if (f.Node == "" || since[i].node == f.Node) && match(&since[i]) {
				return i
			}
		}
		return 0
	}
	of := func(kind trace.Kind) int { return last(func(s *seenEvent) bool { return s.what.Kind() == kind }) }
	structural, sync, disk := last(isStructural), last(isSync), of(trace.Disk)
	// Each chain holds indexes into since.
	chains := [][]int{{structural}, {sync}, {structural, max(sync, structural)}, {max(structural, sync), disk}, {disk}}
	// Prefer the latest landmark, which leaves the least to timing.
	slices.SortStableFunc(chains, func(a, b []int) int { return b[len(b)-1] - a[len(a)-1] })
	chains = append(chains, []int{of(trace.Net)}, []int{of(trace.Process)}, nil)

	for _, chain := range chains {
		chain = slices.Compact(slices.DeleteFunc(chain, func(i int) bool { return i == 0 }))
		after, from := []schedule.Landmark{}, 0
		for _, to := range chain {
			l := schedule.Landmark{Node: since[to].node, Event: since[to].event}
			for _, s := range since[from+1 : to+1] {
				if s.node == l.Node && s.event == l.Event {
					l.Count++
				}
			}
			after, from = append(after, l), to
		}
		list := relativeFaults(f, &since[from], from > 0)
		for i, strike := range list {
			w := anchoring{schedule.Anchored{After: after, Strike: strike}, since[from].what.Kind() == trace.Disk, i == len(list)-1}
			if !slices.ContainsFunc(options, func(other anchoring) bool { return reflect.DeepEqual(other, w) }) {
				options = append(options, w)
			}
		}
	}
	return options
}

// relativeFaults returns versions of a fault that count from an event: right after it, if it is a landmark, and last at
// the original distance from it.
func relativeFaults(f plan.Fault, from *seenEvent, landmark bool) (list []plan.Fault) {
	f.Note = ""
	timed := f
	if f.Kind == plan.CrashOnIO {
		timed.Kind, timed.Op = plan.Crash, 0
	}
	if timed.Op == 0 && landmark {
		timed.At = 1
		list = append(list, timed)
	}
	if f.Op != 0 {
		f.At, f.Op = 0, f.Op-from.operations
	} else {
		f.At -= from.at
	}
	return append(list, f)
}
