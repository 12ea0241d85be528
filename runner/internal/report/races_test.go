package report

import (
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
	"github.com/seedfall/seedfall/runner/internal/status"
)

func racy(seed uint64, messages ...string) *engine.Result {
	r := &engine.Result{Seed: seed, Verdict: engine.Fail, Class: engine.Race, Node: "a", Message: messages[0], Explanation: "report of " + messages[0]}
	for _, message := range messages {
		r.Races = append(r.Races, engine.DataRace{Node: "a", Message: message, Report: "report of " + message})
	}
	return r
}

func TestRacesAreGroupedByTheirLines(t *testing.T) {
	const one, other = "data race between a.go:1 and a.go:7", "data race between a.go:1 and a.go:9"
	both, second := racy(1, one, other), racy(2, other)
	s := &Summary{}
	s.Add(both)
	s.Add(second)
	s.Add(&engine.Result{Seed: 3, Verdict: engine.Pass})
	wantSweep(t, s, status.Failure, "FAIL  2 of 3 seeds, 2 distinct failures", "1. FAIL  2 seeds (seeds 1", "report of "+other, "2. FAIL  1 seed", "report of "+one)
	if !failure.SameMessage(both, second) || failure.Same(second, both) {
		t.Error("a run should count as the same failure if, and only if, it has the race in question")
	}
}
