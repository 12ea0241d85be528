//go:build integration && long

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
)

// lastRelease is the commit whose users must not be broken. These tests need the repository's history.
const lastRelease = "24472e2"

const apidiff = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5"

var publicPackages = []string{"configs", "engine", "engine/plan", "engine/trace", "sim"}

// released returns the tree of the last release.
func released(t *testing.T) module {
	tree, archive := module(t.TempDir()), filepath.Join(t.TempDir(), "release.tar")
	run(t, checkout, 0, "git", "archive", "--output", archive, lastRelease)
	run(t, string(tree), 0, "tar", "-xf", archive)
	return tree
}

func TestReleasedAPI(t *testing.T) {
	old, bin := released(t), t.TempDir()
	run(t, bin, 0, "env", "GOBIN="+bin, "go", "install", apidiff)
	for _, name := range publicPackages {
		path, api := "github.com/seedfall/seedfall/"+name, filepath.Join(t.TempDir(), "api")
		run(t, string(old), 0, filepath.Join(bin, "apidiff"), "-w", api, path)
		if report := run(t, checkout, 0, filepath.Join(bin, "apidiff"), "-incompatible", api, path).String(); report != "" {
			t.Errorf("package %s has changed incompatibly:\n%s", name, report)
		}
	}
}

// TestReleasedExamples has the release store one of each of its formats, and then upgrades its e2e/ to this checkout.
func TestReleasedExamples(t *testing.T) {
	const buggy target = "svc:nosync_test"
	m := module(released(t).path("e2e"))
	t.Cleanup(func() { m.bazel(t, success, "clean", "--expunge") })
	m.test(t, testFailed, buggy.label())
	outputs := "bazel-testlogs/" + buggy.path() + "/test.outputs/"
	shrunk := must(filepath.Glob(m.path(outputs + "seed-*/shrunk.json")))
	if len(shrunk) == 0 {
		t.Fatal("the release left no shrunk schedule")
	}
	m.write(t, "stored/shrunk.json", string(must(os.ReadFile(shrunk[0]))))
	m.write(t, "stored/schedule.json", string(must(os.ReadFile(filepath.Join(filepath.Dir(shrunk[0]), "schedule.json")))))
	m.write(t, "stored/result.json", m.bazel(t, 1, "run", buggy.label()+".replay", "--", "--json", "--quiet", "--schedule", "stored/schedule.json").stdout)

	m.edit(t, "MODULE.bazel", `path = "..",`, fmt.Sprintf("path = %q,", checkout))
	m.test(t, success, "--build_tests_only", "//...")
	wantText(t, m.read(t, "bazel-testlogs/"+svc.path()+"/test.log"), "PASS  200 seeds", "nosync.json")
	m.test(t, testFailed, "//raft:ack_early_test", "//txn:write_skew_test", "//antithesis:overdraft_test")
	for _, name := range []target{"raft:ack_early_test", "txn:write_skew_test", "antithesis:overdraft_test"} {
		wantText(t, m.read(t, "bazel-testlogs/"+name.path()+"/test.log"), "FAIL  ")
	}

	want := parseResult(t, m.read(t, "stored/result.json"))
	for _, name := range []string{"schedule", "shrunk", "result"} {
		replay := m.bazel(t, 1, "run", buggy.label()+".replay", "--", "--json", "--quiet", "--schedule", "stored/"+name+".json")
		if got := parseResult(t, replay.stdout); got.Verdict != engine.Fail || got.Class != want.Class || len(got.Faults) == 0 {
			t.Errorf("the release's %s now gives %s: %s, not %s", name, got.Verdict, got.Message, want.Message)
		}
	}

	// The release's pin passed above, on the fixed code. It must still catch its bug, even with no seed that does.
	m.write(t, "svc/sim.jsonnet", strings.Replace(m.read(t, "svc/sim.jsonnet"), "'-dir=/data'", "'-dir=/data', '-nosync'", 1))
	m.test(t, testFailed, upTo(1), svc.label())
	wantText(t, m.read(t, "bazel-testlogs/"+svc.path()+"/test.log"), "FAIL  pin ", "acknowledged write")
}
