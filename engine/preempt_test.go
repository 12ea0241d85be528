package engine_test

import (
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
)

func failures(s *scene, strategy plan.Strategy, seeds uint64) (failed int) {
	s.Preempt.Strategy = strategy
	for seed := range seeds {
		switch r := s.run(seed); {
		case r.Class == engine.Exit:
			failed++
		case r.Verdict != engine.Pass:
			s.t.Fatal(describe(r))
		}
	}
	s.t.Logf("%s: %d of %d seeds fail", strategy, failed, seeds)
	return failed
}

func TestPreemptionFindsLostUpdate(t *testing.T) {
	for _, strategy := range strategies {
		if found := failures(newScene(t, "probe lost-update buggy"), strategy, 300) > 0; found != (strategy != plan.PreemptNone) {
			t.Errorf("%s: found is %v", strategy, found)
		}
		if failures(newScene(t, "probe lost-update fixed"), strategy, 300) > 0 {
			t.Errorf("%s fails the fixed version", strategy)
		}
	}
}

func TestPCTFindsDepthTwo(t *testing.T) {
	s := newScene(t, "probe early-publish")
	none, random, pct := failures(s, plan.PreemptNone, 1000), failures(s, plan.PreemptRandom, 1000), failures(s, plan.PreemptPCT, 1000)
	if none > 0 || pct < 10*max(random, 1) {
		t.Error("pct should find it ten times as often as random, and none never")
	}
}

func TestLoopsArePreemptedOnlyIfAsked(t *testing.T) {
	for _, loops := range []bool{false, true} {
		s := newScene(t, "probe loop-race")
		s.Preempt.Loops = loops
		if found := failures(s, plan.PreemptRandom, 20) > 0; found != loops {
			t.Errorf("with loops %v, found is %v", loops, found)
		}
	}
}

func TestBusyGoroutinesStarveNothing(t *testing.T) {
	for _, strategy := range strategies {
		s := newScene(t, "probe starve").node("db", "probe register never")
		if failures(s, strategy, 2) > 0 {
			t.Errorf("%s: the workload failed", strategy)
		}
	}
}

func TestTheShortestSlicesMakeProgress(t *testing.T) {
	for every := 1; every < 80; every += 3 {
		for _, strategy := range strategies[1:] {
			s := newScene(t, "probe lost-update fixed")
			s.Preempt = plan.Preempt{Strategy: strategy, Every: every, Depth: 5, Loops: true}
			s.Limits.Busy = 200 * plan.Millisecond
			s.passes(1)
		}
	}
}
