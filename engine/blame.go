package engine

import (
	"cmp"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/gotest"
)

// TestFilterVariable is where Bazel puts --test_filter, and where a go_test looks for it.
const TestFilterVariable = "TESTBRIDGE_TEST_ONLY"

// GoTest is how one test of a Go test binary ended.
type GoTest = gotest.Test

// The statuses of a GoTest.
const (
	GoTestPass        = gotest.Pass
	GoTestFail        = gotest.Fail
	GoTestSkip        = gotest.Skip
	GoTestUnsupported = gotest.Unsupported
	GoTestUnfinished  = gotest.Unfinished
)

// blame puts a failure down to a Go test, if one failed, or to the simulator, if that lacks what the program needed.
func (j *judge) blame(r Result) Result {
	n, tester := j.named(r.Node), j.workload()
	if j.isClient(n) {
		tester = n
	}
	r.Tests, r.TestFilter = slices.Clone(tester.Tests.Tests()), j.setup.TestFilter
	if r.Verdict != Fail {
		return r
	}

	missing := j.env.MissingFeature(r.Message)
	switch culprit := tester.Tests.Culprit(); {
	case culprit != nil && n == tester && r.Class == Exit:
		r.Class, r.Message, r.Where = Assertion, culprit.Name+": "+cmp.Or(culprit.Message, "failed"), culprit.Where
		r.Explanation, missing = culprit.Output, culprit.MissingFeature
	case n != nil && (r.Class == Exit || r.Class == Panic):
		missing = cmp.Or(n.RecentUnsupported(), missing)
	}
	if missing != "" {
		r.Verdict, r.Class, r.Message = Unsupported, "", r.Message+" (the simulator lacks "+missing+")"
	}
	return r
}
