package report

import (
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/status"
)

func TestLeaksAreCountedOnceForEachSeed(t *testing.T) {
	p, s := plan.Default(), &Summary{}
	s.Expect(&p, nil)
	on := func(node, where string) engine.LeakGroup {
		return engine.LeakGroup{Node: node, Where: where, Explanation: "on " + node + " at " + where + "\x1b\n"}
	}
	s.Add(&engine.Result{Seed: 7, Verdict: engine.Pass, Leaks: []engine.LeakGroup{on("a", "x.go:1"), on("b", "x.go:1"), on("a", "a.go:2")}})
	s.Add(&engine.Result{Seed: 3, Verdict: engine.Pass, Leaks: []engine.LeakGroup{on("c", "x.go:1")}, LeaksUnchecked: []string{"d"}})
	wantSweep(t, s, status.Pass, "NEVER RUN AGAIN at 2 places, such as x.go:1", "GAVE UP in 1 seed",
		`in 2 seeds, such as seed 3: on c at x.go:1\x1b`, "in 1 seed, such as seed 7: on a at a.go:2")
	if strings.Contains(s.Text(), "\x1b") {
		t.Errorf("%q", s.Text())
	}
}
