package engine_test

import (
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
)

// The host's cost follows the number of turns, so that is what these tests bound.
func TestTightLoopsAreSlowedAndNamed(t *testing.T) {
	for command, want := range map[string]string{
		"redial -1":   "connect localhost:81 gives ECONNREFUSED",
		"read-closed": "read localhost:80 gives EOF",
		"poll-file":   "newfstatat /ready gives ENOENT",
	} {
		t.Run(command, func(t *testing.T) {
			s := newScene(t, "trust "+command)
			s.Limits.Retries = 3000
			r := s.run(1)
			if r.Verdict != engine.Timeout || r.Time < s.Duration || len(r.Loops) != 1 {
				t.Fatal(r.Loops, describe(r))
			}
			if l := r.Loops[0]; l.What != want || l.Node != plan.WorkloadName || l.Turns > 4000 || l.Until < 59*plan.Second {
				t.Errorf("got %+v, want at most 4000 turns of %q", l, want)
			}
		})
	}
}

func TestTightLoopsThatEndStillPass(t *testing.T) {
	for _, command := range []string{"await-server", "redial 5000"} {
		if r := newScene(t, "trust "+command).run(1); r.Verdict != engine.Pass || len(r.Loops) != 1 {
			t.Error(command, r.Loops, describe(r))
		}
	}
	// As many failures as limits.retries fit in the duration. localhost has two addresses to try.
	s := newScene(t, "trust redial 2500")
	s.Limits.Retries = 5000
	s.passes(1)

	s = newScene(t, "trust sleep 30s").node("a", "trust redial -1")
	s.Limits.Retries = 3000
	if r := s.run(1); r.Verdict != engine.Pass || len(r.Loops) != 1 || r.Loops[0].Node != "a" {
		t.Error(r.Loops, describe(r))
	}
}

func TestBusyProgramsAreNotSlowed(t *testing.T) {
	for _, command := range []string{"echo 5000", "probe-files 5000"} {
		s := newScene(t, "trust "+command)
		r := s.run(1)
		s.Limits.Retries = 0
		if free := s.run(1); r.Verdict != engine.Pass || len(r.Loops) > 0 || r.TraceHash != free.TraceHash {
			t.Error(command, r.Loops, describe(r))
		}
	}
}

func TestRestartsWithNoDelayBackOff(t *testing.T) {
	world := func(delay plan.Range) *engine.Result {
		s := newScene(t, "trust sleep 10s")
		s.Faults.RestartDelay = delay
		return s.node("a", "trust pass", func(n *plan.Node) { n.Restart = plan.RestartAlways }).run(1)
	}
	r := world(plan.Range{})
	if r.Verdict != engine.Pass || len(r.Loops) != 1 || r.Loops[0].What != "trust exits and restarts at once" || r.Loops[0].Turns > 1000 {
		t.Error(r.Loops, describe(r))
	}
	if r := world(plan.Range{Min: 50 * plan.Millisecond, Max: 60 * plan.Millisecond}); r.Verdict != engine.Pass || len(r.Loops) > 0 {
		t.Error(r.Loops, describe(r))
	}
}
