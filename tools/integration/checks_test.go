//go:build integration

package integration

import (
	"path/filepath"
	"strings"
	"testing"
)

// testChecks follows a run of every test in e2e/ that is meant to pass.
func testChecks(t *testing.T) {
	log := func(g target) string { return e2e.read(t, "bazel-testlogs/"+g.path()+"/test.log") }
	for g, want := range map[target][]string{
		"raft:linearizable_test": {"operations: ", "partition ", "pause ", "crash ", "properties: 1 of 1 met"},
		"txn:snapshot_test":      {"operations: "},
		"txn:serializable_test":  {"operations: "},
		"antithesis:waived_test": {"properties: 2 of 3 met", "(waived)"},
		"golden:seedfall_test":   {"short_read "},
	} {
		if wantText(t, log(g), append(want, "PASS  ")...); strings.Contains(log(g), "WARNING") {
			t.Errorf("%s proves less than it should:\n%s", g, log(g))
		}
	}

	const neverRan = `never ran: always "a large transfer conserves money", at antithesis/main.go:30`
	failing := map[target][]string{
		"raft:local_reads_test":     {"not linearizable: no order explains get"},
		"lease:thin_margin_test":    {"after its lease had ended", "all clocks and timers drift"},
		"txn:write_skew_test":       {"not serializable: G2", "1 distinct failure"},
		"antithesis:overdraft_test": {"violated: no account is overdrawn, at antithesis/main.go:28", neverRan},
		"antithesis:unreached_test": {"10 seeds passed", neverRan},
		"golden:slow_window_test":   {"-map[apple:2 pear:1]", "+map[apple:3 pear:1]", "bazel run //golden:slow_window_test.update"},
	}
	var labels []string
	for g := range failing {
		labels = append(labels, g.label())
	}
	e2e.test(t, testFailed, labels...)
	for g, want := range failing {
		wantText(t, log(g), append(want, "FAIL  ")...)
	}

	// The history that a failure leaves gets the same verdict on its own.
	histories := must(filepath.Glob(e2e.path("bazel-testlogs/txn/write_skew_test/test.outputs/*/history.jsonl")))
	if len(histories) == 0 {
		t.Fatal("the failure left no history")
	}
	args := []string{"run", "@seedfall", "--", "check", "--model", "list-append", "--consistency", "serializable", histories[0]}
	wantText(t, e2e.bazel(t, 1, args...).stdout, "G2")

	testUpdate(t)
}

// testUpdate points the launcher at an empty workspace, so that the checkout stays as it is.
func testUpdate(t *testing.T) {
	const update target = "golden:seedfall_test.update"
	e2e.bazel(t, success, "build", update.label())
	scratch := module(t.TempDir())
	for _, did := range []string{"wrote", "unchanged"} {
		out := run(t, string(e2e), success, "env", "BUILD_WORKSPACE_DIRECTORY="+string(scratch), e2e.path("bazel-bin/"+update.path()))
		for _, name := range []string{"golden/testdata/log.golden", "golden/testdata/replies.golden"} {
			if wantText(t, out.stdout, did+" "+name); scratch.read(t, name) != e2e.read(t, name) {
				t.Errorf("%s became:\n%s", name, scratch.read(t, name))
			}
		}
	}
}
