package engine_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
)

func TestDumpsCountEveryGoroutine(t *testing.T) {
	for command, want := range map[string][]string{
		"crowd 50000":   {"[50004 goroutines in all]", "goroutine 1 [sleep", "[50000 goroutines have this stack]", "[3 goroutines have this stack]"},
		"deadlock 2000": {"[2001 goroutines in all]", "goroutine 1 [select (no cases)]", "[2000 goroutines have this stack]"},
		"variety 1500":  {"[1501 goroutines in all]", "goroutine 1 [sleep"},
	} {
		r := newScene(t, "trust "+command).run(1)
		rest := r.Stack
		for _, text := range want {
			var found bool
			if _, rest, found = strings.Cut(rest, text); !found {
				t.Fatalf("%s: %q is missing or out of order in %s", command, text, describe(r))
			}
		}
		if !regexp.MustCompile(`(created by .*\n\t.*|have this stack\])\n$`).MatchString(r.Stack) {
			t.Errorf("%s: the dump ends in the middle of a goroutine: %q", command, r.Stack[len(r.Stack)-200:])
		}
	}
}

func TestInspectGroupsOnlyACrowd(t *testing.T) {
	for count, titles := range map[int]int{100: 104, 20_000: 3} {
		w := engine.New(newScene(t, "trust crowd "+strconv.Itoa(count)).setup(1))
		defer w.Close()
		if _, err := w.RunUntil(10 * plan.Second); err != nil {
			t.Fatal(err)
		}
		in, err := w.Inspect()
		if err != nil {
			t.Fatal(err)
		}
		if m := in.Machines[0]; m.GoroutinesCut || strings.Count("\n"+m.Goroutines, "\ngoroutine ") != titles {
			t.Errorf("want %d goroutines printed, got %.2000s", titles, m.Goroutines)
		}
	}
}

func TestOutOfMemorySaysWhatFilledIt(t *testing.T) {
	for command, want := range map[string]string{
		"hoard-heap":  `^heap: [56]\d\.\d MiB\nstacks: \d+ KiB, of 1 goroutine\n`,
		"hoard-stack": `^heap: 1?\d\.\d MiB\nstacks: [45]\d\.\d MiB, of \d{5} goroutines\nlargest group with one stack: [45]\d\.\d MiB, of \d{5} goroutines at .*trust/main.go:\d+$`,
	} {
		s := newScene(t, "trust "+command)
		s.Limits.Memory = 64 * plan.MiB
		if r := s.run(1); r.Class != engine.Panic || !regexp.MustCompile(want).MatchString(r.Explanation) {
			t.Errorf("%s: %q in %s", command, r.Explanation, describe(r))
		}
	}
}
