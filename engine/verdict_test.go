package engine_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
)

// lineOf returns the place of the line of the probe that has a marker.
func lineOf(t *testing.T, file, marker string) string {
	source, err := os.ReadFile("testdata/probe/" + file)
	before, _, found := strings.Cut(string(source), marker)
	if err != nil || !found {
		t.Fatalf("%s has no %q: %v", file, marker, err)
	}
	return fmt.Sprintf("probe/%s:%d", file, strings.Count(before, "\n")+1)
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		command        string
		verdict        engine.Verdict
		class          engine.Class
		message, where string
	}{
		{"pass", engine.Pass, "", "", ""},
		{"sleep 59s", engine.Pass, "", "", ""},
		{"wild-pointers", engine.Pass, "", "", ""},
		{"exit 3", engine.Fail, engine.Exit, "giving up", ""},
		{"panic", engine.Fail, engine.Panic, "assignment to entry in nil map", lineOf(t, "hostile.go", "the line that panics")},
		{"deadlock", engine.Fail, engine.Deadlock, "asleep", lineOf(t, "hostile.go", "the line that deadlocks")},
		{"wild-read", engine.Fail, engine.Panic, "out of bounds memory access in main.", ""},
		{"allocate", engine.Fail, engine.Panic, "limits.memory is 64 MiB", "probe/hostile.go"},
		{"recurse", engine.Fail, engine.Panic, "limits.memory is 64 MiB", "probe/hostile.go"},
		{"spin", engine.Timeout, "", "limits.busy", "probe/hostile.go"},
		{"spin-calls", engine.Timeout, "", "limits.busy", "probe/hostile.go"},
		{"flood", engine.Timeout, "", "limits.busy", "probe/hostile.go"},
		{"sleep 61s", engine.Timeout, "", "did not end within 1m0s", "probe/main.go"},
		{"fork", engine.Unsupported, "", "programs other than those in binaries", ""},
	} {
		t.Run(c.command, func(t *testing.T) {
			s := newScene(t, "probe "+c.command)
			s.Limits.Memory, s.Limits.Busy = 64*plan.MiB, 100*plan.Millisecond
			r := s.run(1)
			if r.Verdict != c.verdict || r.Class != c.class || !strings.Contains(r.Message, c.message) ||
				!strings.Contains(r.Where, c.where) {
				t.Fatalf("at %q: %s", r.Where, describe(r))
			}
			if again := s.run(1); describe(again) != describe(r) || again.TraceHash != r.TraceHash {
				t.Fatalf("the same instance then gave %s\nafter %s", describe(again), describe(r))
			}
		})
	}
}

func TestTheMessageIsTheWholeOfTheLastLogRecord(t *testing.T) {
	const zap = "2026-01-01T00:00:00.000Z\tFATAL\tapp/main.go:11\tno leader"
	long := `{"body":"` + strings.Repeat("x", 9000) + `","message":"no leader"}`
	for _, c := range []struct{ printed, want string }{
		{"starting\nno leader", "no leader"},
		{zap + "\nmain.main\n\tapp/main.go:11\nruntime.main\n\truntime/proc.go:290", zap},
		{"retrying\nmain.try\n\tapp/main.go:5\nno leader", "no leader"},
		{"main.try\n\tapp/main.go:5", "\tapp/main.go:5"},
		{"starting\nE0101 a.go:2] \"no leader\" err=<\n\tone\n\ttwo\n > id=41", `E0101 a.go:2] "no leader" err=< one two > id=41`},
		{"starting\n{\n  \"msg\": \"no leader\"\n}", `{ "msg": "no leader" }`},
		{"starting\n" + long, long},
	} {
		s := newScene(t, "forkbugs say")
		s.Workload.Args = append(s.Workload.Args, c.printed)
		if r := s.run(1); r.Message != c.want {
			t.Errorf("after %.200q, the message is %.200q", c.printed, r.Message)
		}
	}
	if r := newScene(t, "forkbugs trail").run(1); r.Message != "the journal is corrupt" {
		t.Errorf("after a long stack, the message is %q", r.Message)
	}
}

func TestAPanicIsBlamedOnTheLineThatBeganIt(t *testing.T) {
	source, err := os.ReadFile("testdata/forkbugs/words.go")
	if err != nil {
		t.Fatal(err)
	}
	before, _, _ := strings.Cut(string(source), "The line that gives up")
	if r := newScene(t, "forkbugs relay").run(1); !strings.HasSuffix(r.Where, fmt.Sprintf("words.go:%d", strings.Count(before, "\n")+1)) {
		t.Errorf("at %q: %s", r.Where, r.Stack)
	}
}
