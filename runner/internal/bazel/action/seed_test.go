package action

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/runner/internal/bazel/worker"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// The real engine is deterministic, so a child stands in for one that is not.
func TestMain(m *testing.M) {
	type reply struct{ Outcome *pool.Outcome }
	if child.Role() == pool.Role {
		child.Serve(func(_ struct{ Trace bool }, send func(reply)) {
			send(reply{&pool.Outcome{
				Verdict: engine.Nondeterministic,
				JSON:    []byte(`{"seed": 7, "verdict": "nondeterministic", "message": "two runs differ"}`),
			}})
		})
	}
	m.Run()
}

func TestNondeterminismIsReportedAndNeverCached(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("m.json", []byte(`{"version": 1, "label": "//a:b", "plan": "p"}`), 0o666); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	cmd := seedCommand(new(manifest.Engine))
	cmd.SetArgs(strings.Fields("--manifest m.json --seed 7 --out result --check"))
	cmd.SetOut(&log)
	cmd.SetErr(&log)
	if err := cmd.Execute(); status.Of(err) != status.NoAnswer || !strings.Contains(log.String(), "two runs differ") ||
		!strings.Contains(log.String(), "bazel run //a:b.replay -- --seed 7 --check") {
		t.Errorf("got %v after\n%s", err, log.String())
	}
	if _, err := os.Stat("result"); err == nil {
		t.Error("the result was written")
	}
}

// A worker that took a changed file for one that it has loaded would cache a wrong verdict.
func TestADigestChangesWithItsFileAndNoOther(t *testing.T) {
	wanted := &manifest.Inputs{
		Plan:   "out/plan",
		Guests: map[string]manifest.Guest{"server": {Wasm: "out/server"}},
		Data:   map[string]string{"/d": "out/tree"},
	}
	inputs := []worker.Input{
		{Path: "out/plan", Digest: "1"},
		{Path: "out/server", Digest: "2"},
		{Path: "out/tree/a/b", Digest: "3"},
		{Path: "out/treetop", Digest: "4"},
	}
	before := digests(wanted, inputs)
	for _, c := range []struct {
		i       int
		input   worker.Input
		changes string
	}{
		{0, worker.Input{Path: "out/plan", Digest: "5"}, "out/plan"},
		{1, worker.Input{Path: "out/server"}, "out/server"},
		{2, worker.Input{Path: "out/tree/a/b", Digest: "5"}, "out/tree"},
		{2, worker.Input{Path: "out/tree/a/c", Digest: "3"}, "out/tree"},
		{3, worker.Input{Path: "out/treetop", Digest: "5"}, ""},
	} {
		edited := slices.Clone(inputs)
		edited[c.i] = c.input
		for name, digest := range digests(wanted, edited) {
			if changed := digest != before[name]; changed != (name == c.changes) {
				t.Errorf("with %+v, the digest of %s changed: %v", c.input, name, changed)
			}
		}
	}
	if first, second := digests(wanted, nil), digests(wanted, nil); first["out/plan"] == second["out/plan"] {
		t.Error("a file with no digest is taken to be unchanged")
	}
}
