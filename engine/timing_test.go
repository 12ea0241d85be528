package engine_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

func TestAPausedGoroutineLetsAMessageInBetweenTwoStatements(t *testing.T) {
	owner := func(version string, pauses plan.Rate) *scene {
		s := newScene(t, "windows revoke")
		s.Preempt.Strategy, s.Faults.GoroutinePausePerSec = plan.PreemptRandom, pauses
		return s.node("a", "windows owner "+version)
	}
	owner("buggy", 0).passes(100)
	if struck := owner("fixed", 5).passes(100); struck[plan.GoroutinePause] < 100 {
		t.Errorf("the fixed version had only %v", struck)
	}
	s := owner("buggy", 5)
	r := s.catches(100, "work after the grant was revoked")
	// One of its pauses is enough, and says where the window is.
	where := regexp.MustCompile(`^goroutine \d+ paused for \S+ in main\.owner\.func1 \(main\.go:52\)$`)
	if !slices.ContainsFunc(r.Faults, func(f plan.Fault) bool { return where.MatchString(f.Note) }) {
		t.Errorf("no pause is just after the check: %+v", r.Faults)
	}
}

func TestSpinningForAPausedGoroutineIsNoRunaway(t *testing.T) {
	s := newScene(t, "windows wait")
	s.Limits.Busy = 100 * plan.Millisecond
	s.Faults.GoroutinePausePerSec, s.Faults.GoroutinePauseDuration = 2, plan.Range{Min: 200 * plan.Millisecond, Max: 200 * plan.Millisecond}
	s.node("a", "windows spin")
	cutShort := 0
	for seed := range uint64(50) {
		r, events := s.traced(seed, nil)
		if r.Verdict != engine.Pass {
			t.Fatal(describe(r))
		}
		began := map[int64]plan.Duration{}
		for _, e := range events {
			if e.Type == trace.TypeFault {
				began[e.Number] = e.At
			} else if e.Type == trace.TypeFaultEnd && e.At-began[e.Number] < 20*plan.Millisecond {
				cutShort++
			}
		}
	}
	if cutShort == 0 {
		t.Error("no pause ended early")
	}
}

func TestAimedFaultsHitWindowsThatRandomOnesMiss(t *testing.T) {
	for _, c := range []struct {
		program string
		target  plan.Target
	}{{"init", plan.AtBoot}, {"rotate", plan.AtFile}, {"rotate", plan.AtRare}} {
		t.Run(c.program+" "+string(c.target), func(t *testing.T) {
			world := func(version string, aim plan.Chance) *scene {
				s := newScene(t, "windows wait")
				s.Faults.KillPerSec, s.Faults.DuringBoot, s.Faults.Aim, s.Faults.AimAt = 1, true, aim, []plan.Target{c.target}
				return s.node("a", "windows "+c.program+" "+version)
			}
			world("buggy", 0).passes(100)
			world("buggy", 1).catches(100, "the settings are damaged")
			if struck := world("fixed", 1).passes(100); struck[plan.Kill] < 10 {
				t.Errorf("the fixed version had only %v", struck)
			}
		})
	}
}

// restless has every part of Timing on.
func restless(s *scene) {
	f := &s.Faults
	f.Aim, f.Burst, f.Flap, f.LongTail, f.Longest, f.Calm = 0.5, 0.3, 0.2, 0.2, 2*plan.Second, 0.5
	f.GoroutinePausePerSec, f.GoroutinePauseDuration.Max, f.DuringBoot = 10, 100*plan.Millisecond, true
}

func TestFaultsKeepOutOfTheCalmEndAndWithinMaxDown(t *testing.T) {
	for _, c := range []struct{ until, end plan.Duration }{{0, 2 * plan.Second}, {plan.Second, plan.Second}} {
		s := newScene(t, "windows wait")
		restless(s)
		f := &s.Faults
		s.Duration, f.Longest, f.Until, f.MaxDown, f.KillPerSec, f.PausePerSec, f.PartitionPerSec = 4*plan.Second, plan.Hour, c.until, 1, 2, 2, 2
		for _, name := range []string{"a", "b", "c"} {
			s.node(name, "windows rotate fixed")
		}
		for seed := range uint64(50) {
			r, events := s.traced(seed, nil)
			if r.Verdict != engine.Pass || len(r.Faults) == 0 {
				t.Fatal(describe(r))
			}
			killed, pauses := map[string]bool{}, map[int64]string{}
			for _, e := range events {
				switch {
				case e.At > c.end+plan.Millisecond && (e.Kind == trace.Fault || e.Type == trace.TypeRestart):
					t.Fatalf("seed %d: %+v is after %s", seed, e, c.end)
				case e.Type == trace.TypeKilled:
					killed[e.Node] = true
					clear(pauses)
				case e.Type == trace.TypeRestart:
					delete(killed, e.Node)
				case e.Type == trace.TypeFaultEnd && e.Fault == plan.Pause:
					clear(pauses)
				case e.Type == trace.TypeFault && e.Fault == plan.Pause:
					pauses[e.Number] = e.Node
					for _, other := range pauses {
						if other != e.Node || len(killed) > 0 {
							t.Fatalf("seed %d: %+v, while %v are killed and %v paused", seed, e, killed, pauses)
						}
					}
				}
				if len(killed) > 1 {
					t.Fatalf("seed %d: %v are down at %s", seed, killed, e.At)
				}
			}
		}
	}
}
