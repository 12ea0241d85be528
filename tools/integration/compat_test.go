//go:build integration

package integration

import "testing"

// testGoTest sweeps a go_test that has a race, as a whole and through a filter.
func testGoTest(t *testing.T) {
	const hasty target = "queue:hasty_test"
	wantText(t, e2e.read(t, "bazel-testlogs/queue/seedfall_test/test.log"), "PASS  20 seeds", "Go tests: 5 passed, 0 skipped")

	report := e2e.test(t, testFailed, hasty.label()).String()
	wantFailureShown(t, report, "docs/start.md#run-an-existing-go-test")
	wantText(t, e2e.read(t, "bazel-testlogs/"+hasty.path()+"/test.xml"), `name="TestHTTP"`, `name="TestEachJobIsTakenOnce/together"`)

	e2e.test(t, success, "--test_filter=TestHTTP", hasty.label()).wantSeeds(t, 0)
	wantText(t, e2e.read(t, "bazel-testlogs/"+hasty.path()+"/test.log"), "PASS  20 seeds", "Go tests: 1 passed")
}

func testDoctor(t *testing.T) {
	const noAnswer = 3
	blockers := []string{"func Sum is written in assembly", "undefined: syscall.SYS_OPEN", "imported through", "seedfall_compat"}
	wantText(t, e2e.bazel(t, buildFailed, "build", "//selftest:blocked_test").stderr, blockers...)
	wantText(t, e2e.bazel(t, noAnswer, "run", "//selftest:blocked_test.doctor").stdout, append(blockers, "os/exec is imported by")...)
}
