//go:build integration

package integration

import (
	"os"
	"path/filepath"
	"testing"
)

// testTools takes a failure of NoSync through the siblings. Their own tests, which need no Bazel, go deeper.
func testTools(t *testing.T) {
	const stormy target = "svc:stormy_test"
	wantText(t, e2e.read(t, "bazel-testlogs/"+svc.path()+"/test.log"), "PASS  pin svc/pins/seedfall_test/nosync.json")
	wantText(t, e2e.test(t, testFailed, stormy.label()).String(), "Shrunk from ")

	saved := filepath.Join(t.TempDir(), "shrunk.json")
	shrunk := parseResult(t, e2e.bazel(t, 1, "run", stormy.label()+".shrink", "--", "--seed", "2", "--json", "--save-schedule", saved).stdout)
	if len(shrunk.Faults) > 2 {
		t.Errorf("it shrank to %+v", shrunk.Faults)
	}
	wantText(t, e2e.bazel(t, 1, "run", stormy.label()+".replay", "--", "--quiet", "--schedule", saved).stdout, shrunk.TraceHash)
	wantText(t, e2e.bazel(t, success, "run", svc.label()+".verify", "--", "--schedule", saved, "--rate", "1/5", "--sabotage", "fsync").stdout,
		"verified", "| Pin ", "| Sabotage: fsync | pass |")
}

// testRaces takes a race that happens only in recovery through the tools. The fixed server has passed its seeds.
func testRaces(t *testing.T) {
	const fixed, racy target = "recovery:seedfall_test", "recovery:racy_test"
	const race = "data race between recovery/main.go:36 and recovery/main.go:44"
	wantText(t, e2e.read(t, "bazel-testlogs/"+fixed.path()+"/test.log"), "PASS  300 seeds")
	report := e2e.test(t, testFailed, racy.label()).String()
	wantText(t, report, "Shrunk from ")
	wantFailureShown(t, report, "docs/races.md")

	saved, pin := filepath.Join(t.TempDir(), "found.json"), filepath.Join(t.TempDir(), "pin.json")
	wantText(t, e2e.bazel(t, 1, "run", racy.label()+".explore", "--", "--save-schedule", saved).String(), race)
	e2e.bazel(t, success, "run", racy.label()+".pin", "--", "--schedule", saved, "--out", pin)
	wantText(t, string(must(os.ReadFile(pin))), `"class": "race"`, race)
	verify := []string{"--", "--schedule", saved, "--rate", "1/5", "--seeds", "1-5"}
	wantText(t, e2e.bazel(t, 1, append([]string{"run", racy.label() + ".verify"}, verify...)...).stdout, "NOT verified", race)
	wantText(t, e2e.bazel(t, success, append([]string{"run", fixed.label() + ".verify"}, verify...)...).stdout, "verified")
}
