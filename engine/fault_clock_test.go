package engine_test

import (
	"fmt"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/guesttest"
)

// reading is what a node's clocks read at a true time.
type reading struct{ at, monotonic, wall plan.Duration }

func readClocks(t *testing.T, length string, schedule []plan.Fault) map[string][]reading {
	r, events := newScene(t, "trust sleep "+length).node("a", "trust clocks").node("b", "trust clocks").traced(1, schedule)
	if r.Verdict != engine.Pass {
		t.Fatal(describe(r))
	}
	readings := map[string][]reading{}
	for _, e := range events {
		var monotonic, wall int64
		if _, err := fmt.Sscan(e.Text, &monotonic, &wall); err == nil {
			readings[e.Node] = append(readings[e.Node], reading{e.At, plan.Duration(monotonic), plan.Duration(wall)})
		}
	}
	return readings
}

func near(got, want plan.Duration) bool { return max(got-want, want-got) < 200*plan.Microsecond }

func TestMonotonicDriftMovesClocksAndTimers(t *testing.T) {
	readings := readClocks(t, "5s", []plan.Fault{
		{Kind: plan.MonotonicDrift, Node: "a", Amount: 100_000_000},
		{Kind: plan.MonotonicDrift, Node: "b", Amount: -33_333_333},
	})
	for node, second := range map[string]plan.Duration{"a": 909_090_909, "b": 1_034_482_758} {
		list := readings[node]
		if len(list) < 5 {
			t.Fatal(node, list)
		}
		for i, r := range list[1:] {
			if last := list[i]; !near(r.at-last.at, second) || !near(r.monotonic-last.monotonic, plan.Second) || !near(r.wall-last.wall, plan.Second) {
				t.Errorf("%s: from %+v to %+v, want a second of its own in %s", node, last, r, second)
			}
		}
	}
}

// The guest fails if its clock steps back or a sleep ends early, while the rate changes under it.
func TestMonotonicClockNeverStepsBack(t *testing.T) {
	var schedule []plan.Fault
	for i := range int64(40) {
		at := plan.Duration(i) * 77 * plan.Microsecond
		schedule = append(schedule, plan.Fault{At: at, Kind: plan.MonotonicDrift, Node: "a", Amount: (i%2*2 - 1) * 99_999_989})
	}
	schedule = append(schedule, plan.Fault{At: 500 * plan.Millisecond, Kind: plan.MonotonicDrift, Node: "a", Amount: -100_000_000})
	if a := readClocks(t, "1.5s", schedule)["a"]; len(a) != 2 || !near(a[1].monotonic-a[0].monotonic, plan.Second) {
		t.Error(a)
	}
}

func TestMonotonicClockCountsFromBoot(t *testing.T) {
	readings := readClocks(t, "1.5s", []plan.Fault{
		{At: 500 * plan.Millisecond, Kind: plan.Kill, Node: "a", For: 700 * plan.Millisecond},
		{At: 500 * plan.Millisecond, Kind: plan.Crash, Node: "b", For: 700 * plan.Millisecond},
	})
	a, b := readings["a"], readings["b"]
	if len(a) != 2 || len(b) != 2 || near(a[0].monotonic, b[0].monotonic) {
		t.Fatalf("want two readings on each machine, from different origins, got %+v", readings)
	}
	if !near(a[1].monotonic-a[0].monotonic, a[1].at-a[0].at) {
		t.Errorf("kill -9 disturbed the clock: %+v", a)
	}
	if b[1].monotonic > 11*plan.Second || b[1].monotonic >= b[0].monotonic || !near(b[1].wall-b[0].wall, b[1].at-b[0].at) {
		t.Errorf("a power loss should start the monotonic clock anew, and only that: %+v", b)
	}
}

func TestLeaseFailsOnlyUnderMonotonicDrift(t *testing.T) {
	world := func(margin string, set func(*plan.Faults)) *scene {
		s := newScene(t, "trust pass")
		set(&s.Faults)
		s.guests["lease"] = guesttest.Load(t, "../e2e/lease")
		s.Workload.Program = plan.Program{Binary: "lease", Args: []string{"-grant"}}
		for _, name := range []string{"a", "b"} {
			s.node(name, "trust pass", func(n *plan.Node) { n.Program = plan.Program{Binary: "lease", Args: []string{"-margin=" + margin}} })
		}
		return s
	}
	wall := func(f *plan.Faults) { f.ClockSkew, f.ClockDrift, f.ClockJumpPerSec = plan.Second, 0.1, 1 }
	monotonic := func(f *plan.Faults) { f.MonotonicDrift = 0.02 }
	world("20ms", wall).passes(100)
	world("20ms", monotonic).catches(20, "after its lease")
	if struck := world("200ms", monotonic).passes(100); struck[plan.MonotonicDrift] != 200 {
		t.Errorf("struck only %v", struck)
	}
}
