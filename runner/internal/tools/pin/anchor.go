package pin

import (
	"context"
	"reflect"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
)

// anchoring is one choice of landmarks for a fault, with the fault's time or operation counted from the last of them.
type anchoring struct {
	schedule.Anchored
	weight int
	// exact is whether it repeats the timing of the original run.
	exact bool
}

// The weights of anchorings. The more that a landmark says of the code which a fault is aimed at, the better the pin
// survives a change of timing, and the surer it is to go stale when that code goes.
const (
	onAnything = 1 + iota
	onDisk
	onRequest // or on a program's own event
	onStory   // the same, and it has a value of the failure
	// ofRequest is added for a fault that strikes its landmark itself, and so does the same at any pace.
	ofRequest = 3
)

// seenEvent is an event that could serve as a landmark, or the fault from which landmarks are counted.
type seenEvent struct {
	at          plan.Duration
	node, event string
	what        trace.Type
	// operations counts the operations so far of the kind that the next fault strikes.
	operations uint64
	// request is set for the start and the end of one.
	request requestKey
}

// findAnchorings replays a run, and returns the possible anchorings of each fault, and the effects that may have made it
// fail. It leaves out reseeds, since a pin varies the seed itself.
func findAnchorings(ctx context.Context, runner *experiment.Runner, r *engine.Result) (choices [][]anchoring, effects []string, err error) {
	faults := slices.DeleteFunc(slices.Clone(r.Faults), func(f plan.Fault) bool { return f.Kind == plan.Reseed })
	var w *engine.World
	// before has the events between each fault and the one before it.
	var before [][]seenEvent
	requests := newRequestLog(runner.Setup.Plan)
	since, recorded := []seenEvent{{}}, 0
	w = runner.Watch(schedule.Of(r, schedule.Digests{}), func(e trace.Event) {
		if requests.add(&e); len(before) == len(faults) {
			return
		}
		if e.Kind == trace.Fault && len(w.Faults()) > recorded {
			if recorded++; r.Faults[recorded-1].Kind == plan.Reseed {
				return
			}
			before, since = append(before, since), nil
		}
		if s := (seenEvent{e.At, e.Node, landmarkOfEvent(&e), e.Type, 0, keyOf(&e.Exchange)}); len(before) < len(faults) && (s.event != "" || since == nil) {
			if next := faults[len(before)]; next.Op != 0 {
				s.operations = w.Operations(next.Node, next.Kind)
			}
			since = append(since, s)
		}
	})
	if _, err = runner.Finish(ctx, w); err != nil {
		return nil, nil, err
	}
	requests.tell(r)
	for i, since := range before {
		choices = append(choices, append(requests.anchoringsOf(faults[i], since), anchoringsOf(faults[i], since)...))
	}
	return choices, requests.effects(), nil
}

func isSync(s *seenEvent) bool { return s.what == trace.TypeFsync || s.what == trace.TypeFdatasync }

// isStructural reports whether an event changes a file's name or length. Such events make good landmarks: unlike
// writes, their number does not depend on the size of a buffer.
func isStructural(s *seenEvent) bool {
	return s.what.Kind() == trace.Disk && !isSync(s) && s.what != trace.TypeWrite && s.what != trace.TypeStore
}

// anchoringsOf lists the anchorings of a fault to what its machine does, the most robust first. since has the events
// from the previous fault, or from time 0.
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
			after, from = append(after, lastOf(since[from+1:to+1])), to
		}
		weight := onAnything
		if since[from].what.Kind() == trace.Disk {
			weight = onDisk
		}
		list := relativeFaults(f, &since[from], from > 0)
		for i, strike := range list {
			w := anchoring{schedule.Anchored{After: after, Strike: strike}, weight, i == len(list)-1}
			if !slices.ContainsFunc(options, func(other anchoring) bool { return reflect.DeepEqual(other, w) }) {
				options = append(options, w)
			}
		}
	}
	return options
}

// lastOf returns the last of some events as a landmark that counts from the first.
func lastOf(events []seenEvent) schedule.Landmark {
	last := &events[len(events)-1]
	l := schedule.Landmark{Node: last.node, Event: last.event}
	for _, s := range events {
		if s.node == l.Node && s.event == l.Event {
			l.Count++
		}
	}
	return l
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
