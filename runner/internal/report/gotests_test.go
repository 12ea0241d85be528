package report

import (
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
)

func TestGoTestsAreReportedOneByOne(t *testing.T) {
	summary := newSummary("//q:t")
	for _, seed := range []uint64{3, 1, 2} {
		r := &engine.Result{Seed: seed, Verdict: engine.Pass, TestFilter: "A|B", Tests: []engine.GoTest{
			{Name: "TestA", Status: engine.GoTestPass}, {Name: "TestB/<x>", Status: engine.GoTestPass}, {Name: "TestC", Status: engine.GoTestSkip},
		}}
		if seed > 1 {
			r.Verdict, r.Tests[1].Status, r.Tests[1].Output = engine.Fail, engine.GoTestFail, "b_test.go:1: lost\x1b"
		}
		summary.Add(r)
	}
	junit, err := summary.JUnit()
	if err != nil {
		t.Fatal(err)
	}
	for report, parts := range map[string][]string{
		summary.Text(): {
			"Go tests: 1 passed, 1 skipped, 1 did not pass", "TestB/<x>: fail in 2 of 3 seeds (seeds 2, 3)",
			"TESTBRIDGE_TEST_ONLY='A|B' bazel run //q:t.replay -- --seed 2",
		},
		string(junit): {`tests="6" failures="3"`, `name="TestB/&lt;x&gt;"`, "b_test.go:1: lost", "<skipped>"},
	} {
		for _, part := range parts {
			if !strings.Contains(report, part) {
				t.Errorf("%q is not in:\n%s", part, report)
			}
		}
	}
}
