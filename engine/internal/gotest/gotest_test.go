package gotest

import (
	"fmt"
	"strings"
	"testing"
)

// read takes output in which ^ stands for the frame, and a line that says "no clone" is one that a lack explains.
func read(output string) (*Log, string) {
	var log Log
	var shown strings.Builder
	for line := range strings.SplitSeq(strings.ReplaceAll(output, "^", frame), "\n") {
		text, _ := log.Take(line, func(text string) string {
			if strings.Contains(text, "no clone") {
				return "clone"
			}
			return ""
		})
		shown.WriteString(text + "|")
	}
	return &log, shown.String()
}

func TestStatusesAndCulprit(t *testing.T) {
	for name, c := range map[string]struct{ output, tests, culprit string }{
		"not a test":       {"--- FAIL: TestA (0.00s)", "", ""},
		"no final newline": {"^=== RUN   TestA\nhello^--- PASS: TestA (0.00s)", "TestA:pass ", ""},
		"skip and hang":    {"^=== RUN   TestA\n^--- SKIP: TestA (0.00s)\n^=== RUN   TestB", "TestA:skip TestB:unfinished ", ""},
		"the subtest is blamed": {
			"^=== RUN   TestA\n^=== RUN   TestA/x/y\n    a_test.go:3: a log\n\x0f    a_test.go:4: got 1,\n        want 2\x0e\n" +
				"^--- FAIL: TestA/x/y (0.00s)\n^--- FAIL: TestA (0.00s)",
			"TestA:fail TestA/x/y:fail ", "TestA/x/y a_test.go:4 got 1, want 2 ",
		},
		"parallel tests keep their own output": {
			"^=== RUN   TestA\n^=== RUN   TestB\n^=== CONT  TestA\n    a.go:1: mine\n^=== NAME  TestB\n    b.go:2: no clone\n" +
				"^--- PASS: TestB (0.00s)\n^--- FAIL: TestA (0.00s)",
			"TestA:fail TestB:pass ", "TestA a.go:1 mine ",
		},
		"a lack reaches the parent": {
			"^=== RUN   TestA\n^=== RUN   TestA/x\n    a.go:1: no clone\n^--- FAIL: TestA/x (0.00s)\n^--- FAIL: TestA (0.00s)",
			"TestA:unsupported TestA/x:unsupported ", "TestA/x a.go:1 no clone clone",
		},
		"a bug comes before a lack": {
			"^=== RUN   TestA\n    a.go:1: no clone\n^--- FAIL: TestA (0.00s)\n^=== RUN   TestB\n^--- FAIL: TestB (0.00s)",
			"TestA:unsupported TestB:fail ", "TestB   ",
		},
		"a failure stands when the test runs again": {
			"^=== RUN   TestA\n^--- PASS: TestA (0.00s)\n^=== RUN   TestA\n^--- FAIL: TestA (0.00s)\n^=== RUN   TestA\n^--- PASS: TestA (0.00s)",
			"TestA:fail ", "TestA   ",
		},
	} {
		log, _ := read(c.output)
		tests, culprit := "", ""
		for _, test := range log.Tests() {
			tests += fmt.Sprintf("%s:%s ", test.Name, test.Status)
		}
		if c := log.Culprit(); c != nil {
			culprit = strings.Join([]string{c.Name, c.Where, c.Message, c.MissingFeature}, " ")
		}
		if tests != c.tests || culprit != c.culprit {
			t.Errorf("%s: got %q and %q, want %q and %q", name, tests, culprit, c.tests, c.culprit)
		}
	}
}

func TestFramesAreNotShown(t *testing.T) {
	if _, shown := read("^=== RUN   TestA\n^=== NAME  TestA\nhi^PASS"); shown != "=== RUN   TestA||hiPASS|" {
		t.Errorf("got %q", shown)
	}
}

func FuzzTake(f *testing.F) {
	f.Add("^=== RUN a\n^=== RUN a/b\n" + strings.Repeat("    a.go:1: no clone\n", 200) + "^--- FAIL: a/b\n^--- FAIL: a\n^")
	f.Fuzz(func(t *testing.T, output string) {
		log, _ := read(output)
		for _, test := range log.Tests() {
			if len(test.Output) > maxOutputBytes+len("...") {
				t.Errorf("%d bytes of output are kept", len(test.Output))
			}
		}
		if c := log.Culprit(); c != nil && c.Status != Fail && c.Status != Unsupported {
			t.Errorf("the culprit's status is %s", c.Status)
		}
	})
}
