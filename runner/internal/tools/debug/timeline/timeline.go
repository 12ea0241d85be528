// Package timeline moves through a run in both directions.
//
// It runs the world once and keeps snapshots of it. Going to a moment is then restoring the last snapshot before it, and
// running forward until so many probes have been passed.
package timeline

import (
	"context"
	"math"
	"runtime"
	"runtime/metrics"
	"sort"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
)

// Moment is a point of a run: a probe, or a pause of the whole world just before a virtual time.
type Moment struct {
	// Count is how many probes have been reached, including this one.
	Count  uint64
	Paused bool
	At     plan.Duration
}

// Passed returns how many probes are wholly in the past.
func (m Moment) Passed() uint64 {
	if m.Paused {
		return m.Count
	}
	return m.Count - 1
}

// Pause returns the Moment just before a time. Its Count is known once a Cursor is there.
func Pause(at plan.Duration) Moment { return Moment{Paused: true, At: at} }

// Span is the probes whose counts are greater than After, up to Last.
type Span struct{ After, Last uint64 }

// Event is when and where one of the run's trace happened.
type Event struct {
	At   plan.Duration
	Node string
}

// Timeline is a run that has been recorded.
type Timeline struct {
	Result *engine.Result
	// Events has the first MaxEvents.
	Events []Event
	// Whole has all the probes, and Lives those between the start and the end of each process.
	Whole Span
	Lives map[probe.Identity]Span

	ctx   context.Context
	setup engine.Setup
	// checkpoints are in order. The first is the start, and has no snapshot.
	checkpoints []checkpoint
}

type checkpoint struct {
	Moment
	snapshot *engine.Snapshot
}

// MaxEvents bounds Timeline.Events.
const MaxEvents = 1 << 22

const (
	// A checkpoint is made after so much work, which doubles whenever they get too many. A probe is one unit.
	firstInterval = 20_000
	workPerCall   = 50

	mostCheckpoints   = 256
	fewestCheckpoints = 8
	mostHeap          = 2 << 30
)

// Record runs a world whose guests have probes. ctx ends that and all later work on the Timeline.
func Record(ctx context.Context, setup engine.Setup) (*Timeline, error) {
	t := &Timeline{Lives: map[probe.Identity]Span{}, ctx: ctx, setup: setup, checkpoints: []checkpoint{{Moment: Pause(0)}}}
	setup.Trace = func(e trace.Event) {
		if len(t.Events) < MaxEvents {
			t.Events = append(t.Events, Event{e.At, e.Node})
		}
	}
	tracer := &probe.Tracer{}
	tracer.Mask = func(id probe.Identity) probe.Mask {
		life, seen := t.Lives[id]
		if life.Last = tracer.Count; !seen {
			life.After = tracer.Count
		}
		t.Lives[id] = life
		return 0
	}
	w := engine.New(setup)
	defer w.Close()
	engine.Probing{World: w}.Follow(tracer)
	for interval := uint64(firstInterval); ; {
		due, calls := tracer.Count+interval, uint64(0)
		result, err := experiment.Advance(ctx, w, math.MaxInt64, func() bool {
			calls++
			return tracer.Count+calls*workPerCall < due
		})
		if result != nil || err != nil {
			t.Result, t.Whole.Last = result, tracer.Count
			return t, err
		}
		t.checkpoints = append(t.checkpoints, checkpoint{Moment{tracer.Count, true, w.PausedAt()}, w.Snapshot()})
		if full := liveHeap() > mostHeap; len(t.checkpoints) == mostCheckpoints || full && len(t.checkpoints) > fewestCheckpoints {
			t.thin()
			if interval *= 2; full {
				runtime.GC() // The figure is that of the last collection.
			}
		}
	}
}

func liveHeap() uint64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}

// thin drops every other checkpoint.
func (t *Timeline) thin() {
	var kept []checkpoint
	for i := 0; i < len(t.checkpoints); i += 2 {
		kept = append(kept, t.checkpoints[i])
	}
	t.checkpoints = kept
}

// before returns the last checkpoint from which a Moment can be reached.
func (t *Timeline) before(m Moment) checkpoint {
	later := sort.Search(len(t.checkpoints), func(i int) bool {
		c := t.checkpoints[i]
		return m.Paused && c.At > m.At || !m.Paused && c.Count >= m.Count
	})
	return t.checkpoints[max(later-1, 0)]
}

// Replay runs the world again from its start, and gives its events to visit.
func (t *Timeline) Replay(visit func(trace.Event)) error {
	setup := t.setup
	setup.Trace = visit
	w := engine.New(setup)
	defer w.Close()
	_, err := experiment.Advance(t.ctx, w, math.MaxInt64, nil)
	return err
}
