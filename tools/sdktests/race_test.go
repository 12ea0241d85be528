//go:build sdk && linux

package sdktests

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/guesttest"
)

// TestRaceDetector runs the tests of the SDK's own race detector. Each TestRace has a race, and no TestNoRace has.
func TestRaceDetector(t *testing.T) {
	const pkg = "runtime/race/testdata"
	out := filepath.Join(t.TempDir(), "test.wasm")
	files, _ := filepath.Glob(filepath.Join(goCommand(t, nil, "env", "GOROOT"), "src", pkg, "*_test.go")) // The pattern is valid.
	files = slices.DeleteFunc(files, func(name string) bool { return filepath.Base(name) == "cgo_test.go" })
	build := slices.Concat([]string{"test", "-c", "-trimpath", "-vet=off", "-o", out}, guesttest.RaceFlags(t), files)
	goCommand(t, []string{"GOOS=wasip1", "GOARCH=wasm"}, build...)
	// A race in an init function would count for every test.
	s := &simulated{pkg: pkg, guest: loadGuest(t, out), races: plan.Races{Suppress: []string{"command-line-arguments_test.init"}}}
	s.data = map[string][]byte{"/mop_test.go": make([]byte, 1000)} // Two tests read any file of that name.

	var racy, found, clean int
	for _, name := range s.list(t) {
		result, output := s.start(t, "-test.v", "-test.run=^"+name+"$")
		switch raced := result.Class == engine.Race; {
		case strings.HasPrefix(name, "TestNoRace"):
			if clean++; result.Verdict != engine.Pass {
				t.Errorf("%s has no race, but ends as %s: %s\n%s%s", name, result.Verdict, result.Message, result.Explanation, output)
			}
		case !strings.HasPrefix(name, "TestRace") || strings.Contains(output, "--- SKIP"):
		case raced && strings.Contains(result.Explanation, "by another goroutine"):
			t.Errorf("%s lacks the stack of its earlier access:\n%s", name, result.Explanation)
		case raced:
			racy, found = racy+1, found+1
		default:
			racy++
			t.Errorf("%s has a race, but ends as %s %s: %s", name, result.Verdict, result.Class, result.Message)
		}
	}
	t.Logf("%d of %d races were found, and %d tests have none", found, racy, clean)
	if found == 0 || clean == 0 {
		t.Error("the tests did not run")
	}
}
