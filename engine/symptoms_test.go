package engine_test

import (
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
)

func TestSymptoms(t *testing.T) {
	site := func(flaws string) func(*scene) {
		return func(s *scene) {
			s.Faults.TermPerSec = 0.2
			s.node(api, "service site "+flaws)
		}
	}
	for name, tc := range map[string]struct {
		build   func(*scene)
		kind    plan.Symptom
		message string
	}{
		"panic":         {site("panics"), plan.HandlerPanic, "a handler panicked: assignment to entry in nil map"},
		"panic in JSON": {site("panics json"), plan.HandlerPanic, "a handler panicked: assignment to entry in nil map"},
		"ignored":       {site("deaf"), plan.BadShutdown, "still running 5s after SIGTERM, and so killed (term_grace)"},
		"failing exit":  {site("fatal"), plan.BadShutdown, "exit 1 while shutting down"},
		"loop": {
			func(s *scene) { s.node(api, "service site").node("app", "service needs "+api+":81", exits) },
			plan.CrashLoop, "keeps failing and restarting: cannot reach api.example.com:81",
		},
		"two loops": {
			func(s *scene) { s.node("a", "service needs b:1", exits).node("b", "service needs b:1", exits) },
			plan.CrashLoop, "keeps failing and restarting: cannot reach b:1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, "service visit")
			tc.build(s)
			r := s.run(1)
			if r.Verdict != engine.Pass || len(r.Symptoms) == 0 {
				t.Fatalf("want a warning, got %s", describe(r))
			}
			for _, got := range r.Symptoms {
				if got.Kind != tc.kind || got.Message != tc.message || tc.kind != plan.CrashLoop && got.Count < 2 {
					t.Errorf("got %+v", got)
				}
			}
			s.FailOn = plan.FailOn{HandlerPanic: tc.kind != plan.HandlerPanic, BadShutdown: tc.kind != plan.BadShutdown, CrashLoop: tc.kind != plan.CrashLoop}
			if other := s.run(1); other.Verdict != engine.Pass || other.TraceHash != r.TraceHash {
				t.Errorf("the other keys give %s", describe(other))
			}
			s.FailOn = plan.FailOn{HandlerPanic: true, BadShutdown: true, CrashLoop: true}
			failed := s.catches(1, tc.message)
			if failed.Class != engine.Symptomatic || failed.Time != r.Symptoms[0].At || name == "panic" && !strings.Contains(failed.Where, "symptoms.go") {
				t.Errorf("got %s at %s", describe(failed), failed.Where)
			}
		})
	}
}

func exits(n *plan.Node) { n.ExpectedExits = []int{1} }

// Pauses and slow spells hold a shutdown up, and partitions and crashes make a node that needs another exit.
func TestFaultsExplainSymptoms(t *testing.T) {
	s := newScene(t, "service visit")
	s.FailOn = plan.FailOn{HandlerPanic: true, BadShutdown: true, CrashLoop: true}
	s.Duration *= 2
	f, long := &s.Faults, plan.Range{Min: 5 * plan.Second, Max: 20 * plan.Second}
	f.TermPerSec, f.PausePerSec, f.GoroutinePausePerSec, f.PartitionPerSec, f.CrashPerSec = 0.2, 0.05, 0.1, 0.05, 0.02
	f.PauseDuration, f.GoroutinePauseDuration, f.PartitionDuration, f.RestartDelay = long, long, long, long
	s.node(api, "service site aborts").node("app", "service needs "+api+":80", exits, func(n *plan.Node) { n.Faults = plan.DefaultFaults().NodeFaults })
	if struck := s.passes(25); struck[plan.Term] == 0 || struck[plan.Pause] == 0 {
		t.Errorf("the faults were %v", struck)
	}
}

func TestFailOnLog(t *testing.T) {
	s := newScene(t, "service visit").node(api, "service site panics json")
	s.FailOn.Log = []string{"[level]", "ERROR"}
	s.passes(1)
	s.FailOn.Log = []string{`"level":"INFO"*nil map`}
	if r := s.catches(1, "nil map"); r.Class != engine.Symptomatic || r.Node != api || r.Time > 2*plan.Second {
		t.Errorf("got %s", describe(r))
	}
}
