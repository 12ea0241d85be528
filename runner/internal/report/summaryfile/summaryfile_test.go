package summaryfile

import (
	"reflect"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report"
)

// sweep surveys seeds from 1, each of which passes and enters block 0 before change has its say.
func sweep(seeds int, change func(seed int, r *engine.Result)) *Summary {
	p := plan.Default()
	p.Faults.PartitionPerSec = 1
	judged := &report.Summary{Label: "//svc:sim", Commands: manifest.Commands{Prefixes: map[manifest.Mode]string{manifest.Replay: "replay"}}}
	judged.Expect(&p, nil)
	var s Collector
	for seed := 1; seed <= seeds; seed++ {
		r := &engine.Result{Seed: uint64(seed), Verdict: engine.Pass, Coverage: engine.Coverage{"db": {1}}}
		change(seed, r)
		judged.Add(r)
		s.Add(r)
	}
	return s.Summary(judged)
}

func enter(r *engine.Result, block int) {
	set := r.Coverage["db"]
	set.Add(block)
	r.Coverage["db"] = set
}

func TestWouldMoreSeedsHelp(t *testing.T) {
	for name, c := range map[string]struct {
		seeds           int
		change          func(seed int, r *engine.Result)
		answer          Answer
		unique, lastNew int
		reason          string
	}{
		"too few":   {10, func(int, *engine.Result) {}, Yes, 0, 1, "one run in 21"},
		"saturated": {300, func(seed int, r *engine.Result) { enter(r, seed%50) }, Unlikely, 0, 49, "one run in 100"},
		"growing":   {300, func(seed int, r *engine.Result) { enter(r, seed*max(0, 1-seed%10)) }, Yes, 30, 300, "one more seed in 10."},
		"one rare failure": {1000, func(seed int, r *engine.Result) {
			if seed == 700 {
				r.Verdict = engine.Fail
			}
		}, Slowly, 1, 700, "one more seed in 1000."},
		"one rare property": {50, func(seed int, r *engine.Result) {
			r.Properties = []engine.Property{{Kind: engine.Sometimes, Message: "rare", Ran: true, Held: seed == 7}}
		}, Yes, 1, 7, "1 of 50 seeds"},
		"mostly failing": {50, func(_ int, r *engine.Result) { r.Verdict = engine.Fail }, FixFirst, 0, 1, "50 of 50 seeds"},
	} {
		u := sweep(c.seeds, c.change).Utilization
		if u.Answer != c.answer || u.Unique != c.unique || u.LastNew != c.lastNew || !strings.Contains(u.Reason, c.reason) {
			t.Errorf("%s: %s, %d unique, the last at %d: %s", name, u.Answer, u.Unique, u.LastNew, u.Reason)
		}
	}
}

func TestALongCurveIsThinned(t *testing.T) {
	curve := sweep(5000, func(seed int, r *engine.Result) { enter(r, seed) }).Utilization.Curve
	if len(curve) > curveSteps || curve[0] != (Point{1, 2, 0}) || curve[len(curve)-1] != (Point{5000, 5001, 0}) {
		t.Errorf("%d points, from %v to %v", len(curve), curve[0], curve[len(curve)-1])
	}
}

func TestTotals(t *testing.T) {
	s := sweep(4, func(seed int, r *engine.Result) {
		r.Properties = []engine.Property{
			{Kind: engine.Always, Message: "a: b", Where: "a.go:1", Ran: true, Held: seed > 1},
			{Kind: engine.Sometimes, Message: "c", Where: "c.go:1", Ran: true},
		}
		if seed <= 2 {
			r.Verdict, r.Class, r.Message = engine.Fail, engine.Assertion, "violated: a: b"
			r.Faults = []plan.Fault{{Kind: plan.Crash}, {Kind: plan.Crash}}
		}
	})
	want := &Summary{
		Version: Version, Label: "//svc:sim", Status: 1, Seeds: 4, Passed: 2,
		Failures: []Failure{{
			Verdict: engine.Fail, Class: engine.Assertion, Message: "violated: a: b", Seed: 1,
			Command: "replay --seed 1", Count: 2, Rate: 0.5, Seeds: []string{"1", "2"},
		}},
		Properties: []Property{
			{Kind: engine.Always, Message: "a: b", Where: "a.go:1", Ran: 4, Held: 3, Failed: 2},
			{Kind: engine.Sometimes, Message: "c", Where: "c.go:1", Ran: 4, Shortfall: "never held"},
		},
		Faults: []Fault{{plan.Crash, 4, 2}, {plan.Partition, 0, 0}},
		Cases:  []Case{}, Warnings: s.Warnings, Unsupported: s.Unsupported, Utilization: s.Utilization,
	}
	if !reflect.DeepEqual(s, want) || len(s.Warnings) != 1 {
		t.Errorf("got  %+v\nwant %+v", s, want)
	}
}

// BenchmarkAdd has the coverage of a large program: half of 200,000 blocks.
func BenchmarkAdd(b *testing.B) {
	r := &engine.Result{Verdict: engine.Pass, Coverage: engine.Coverage{"db": engine.BlockSet(strings.Repeat("\x55", 25_000))}}
	var s Collector
	for b.Loop() {
		s.Add(r)
	}
}
