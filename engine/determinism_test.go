package engine_test

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/guesttest"
)

// stormy is a world in which a little of everything happens.
func stormy(t testing.TB, strategy plan.Strategy) *scene {
	s := newScene(t, "probe count a,b 30")
	s.Preempt.Strategy = strategy
	f := &s.Faults
	f.CrashPerSec, f.KillPerSec, f.TermPerSec, f.PausePerSec, f.SlowPerSec, f.ClockJumpPerSec = 0.2, 0.1, 0.1, 0.2, 0.2, 0.5
	f.ClusterCrashPerSec, f.PartitionPerSec, f.ResetPerSec, f.CrashOnIO, f.ShortRead = 0.1, 0.2, 0.3, 0.01, 0.1
	f.ClockSkew, f.ClockDrift, f.MaxDown, f.TornWrites = plan.Second, 0.001, 1, true
	f.PauseDuration.Max, f.PartitionDuration.Max = 400*plan.Millisecond, 400*plan.Millisecond
	if strategy == plan.PreemptRandom || strategy == plan.PreemptNone {
		restless(s)
	}
	s.Finally = s.program("probe choices")
	s.Admin = []plan.Action{{At: plan.Second, Do: plan.DoRestart, Nodes: []string{"a", "b"}}}
	return s.node("a", "probe churn fsync").node("b", "probe churn fsync", func(n *plan.Node) { n.Checker = s.program("probe fsck") })
}

var strategies = []plan.Strategy{plan.PreemptNone, plan.PreemptRandom, plan.PreemptPCT, plan.PreemptCalls}

func eachStormySeed(t *testing.T, seeds uint64, test func(s *scene, seed uint64, want *engine.Result)) {
	for seed := range seeds {
		s := stormy(t, strategies[seed%4])
		want := s.run(seed)
		if want.Verdict != engine.Pass {
			t.Fatal(describe(want))
		}
		test(s, seed, want)
	}
}

func same(t *testing.T, what string, got, want *engine.Result) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("seed %d, %s: hash %s at %s, want %s at %s", want.Seed, what, got.TraceHash, got.Time, want.TraceHash, want.Time)
	}
}

func TestSeedsRepeatAndDiffer(t *testing.T) {
	var first []*engine.Result
	hashes := map[string]bool{}
	eachStormySeed(t, 100, func(_ *scene, _ uint64, r *engine.Result) { first, hashes[r.TraceHash] = append(first, r), true })
	if len(hashes) != len(first) {
		t.Errorf("%d seeds gave %d hashes", len(first), len(hashes))
	}
	var wg sync.WaitGroup
	for seed := range uint64(8) {
		s := stormy(t, strategies[seed%4])
		wg.Go(func() { same(t, "on used instances, beside other worlds", s.run(seed), first[seed]) })
	}
	wg.Wait()
}

func TestScheduleRepeatsTheRun(t *testing.T) {
	eachStormySeed(t, 20, func(s *scene, seed uint64, want *engine.Result) {
		got, _ := s.traced(seed, want.Faults)
		same(t, "following its schedule", got, want)
		if calm, _ := s.traced(seed, []plan.Fault{}); len(calm.Faults) > 0 {
			t.Errorf("an empty schedule had faults: %v", calm.Faults)
		}
	})
}

func TestStoppingChangesNothing(t *testing.T) {
	eachStormySeed(t, 8, func(s *scene, seed uint64, want *engine.Result) {
		w := engine.New(s.setup(seed))
		for at := plan.Duration(0); at < want.Time; at += 37 * plan.Microsecond {
			if _, err := w.RunUntil(at); err != nil {
				t.Fatal(err)
			}
		}
		same(t, "stopped often", s.finish(w), want)
	})
}

func TestSnapshots(t *testing.T) {
	eachStormySeed(t, 8, func(s *scene, seed uint64, want *engine.Result) {
		w := engine.New(s.setup(seed))
		var snapshots []*engine.Snapshot
		for _, at := range []plan.Duration{0, 200 * plan.Microsecond, want.Time / 3, want.Time / 2, want.Time} {
			if _, err := w.RunUntil(at); err != nil {
				t.Fatal(err)
			}
			snapshots = append(snapshots, w.Snapshot())
		}
		same(t, "after snapshots", s.finish(w), want)
		var wg sync.WaitGroup
		for _, snapshot := range append(snapshots, snapshots[2]) {
			wg.Go(func() { same(t, "restored", s.finish(snapshot.Restore(nil)), want) })
		}
		wg.Wait()
	})
}

// loadPortable loads a guest with every fast path off, through code that was precompiled.
func loadPortable(t testing.TB, dir string) *engine.Guest {
	t.Setenv("SEEDFALL_PORTABLE", "1")
	prepared, cache := guesttest.Prepare(t, dir), t.TempDir()
	if err := engine.Precompile(prepared, cache); err != nil {
		t.Fatal(err)
	}
	guest, err := engine.LoadGuest(prepared, cache)
	if err != nil || !guest.Precompiled() {
		t.Fatalf("loading precompiled code: %v", err)
	}
	t.Cleanup(func() { _ = guest.Close() })
	return guest
}

func TestFastPathsChangeNothing(t *testing.T) {
	type run struct {
		scene *scene
		want  *engine.Result
	}
	var runs []run
	eachStormySeed(t, 8, func(s *scene, _ uint64, want *engine.Result) { runs = append(runs, run{s, want}) })
	for _, command := range []string{"arithmetic", "wild-read", "wild-call", "wild-copy", "panic", "spin", "recurse", "allocate"} {
		s := newScene(t, "probe "+command)
		s.Limits.Memory, s.Limits.Busy = 64*plan.MiB, 200*plan.Millisecond
		runs = append(runs, run{s, s.run(1)})
	}
	portable := loadPortable(t, "testdata/probe")
	for _, r := range runs {
		r.scene.guests["probe"] = portable
		w := engine.New(r.scene.setup(r.want.Seed))
		if _, err := w.RunUntil(r.want.Time / 2); err != nil {
			t.Fatal(err)
		}
		snapshot := w.Snapshot()
		w.Close()
		same(t, fmt.Sprintf("%v on wazero", r.scene.Workload.Args), r.scene.finish(snapshot.Restore(nil)), r.want)
	}
}

func TestSeedDecidesChoices(t *testing.T) {
	seen := map[string]map[string]bool{"map": {}, "select": {}, "rand": {}, "nan": {}}
	for seed := range uint64(10) {
		_, events := newScene(t, "probe choices").traced(seed, nil)
		for _, e := range events {
			if what, value, _ := strings.Cut(e.Text, " "); e.Kind == trace.Log {
				seen[what][value] = true
			}
		}
	}
	if want := map[string]bool{"7ff8000000000000 7fc00000": true}; !reflect.DeepEqual(seen["nan"], want) {
		t.Errorf("NaNs are %v, want %v", seen["nan"], want)
	}
	for _, what := range []string{"map", "select", "rand"} {
		if len(seen[what]) < 8 {
			t.Errorf("10 seeds gave only these for %s: %v", what, seen[what])
		}
	}
}
