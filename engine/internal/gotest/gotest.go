// Package gotest follows the output of a Go test binary that runs with -test.v=test2json, and tells how each test ended.
package gotest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Status is how a test ended.
type Status string

// The statuses.
const (
	Pass        Status = "pass"
	Fail        Status = "fail"
	Skip        Status = "skip"
	Unsupported Status = "unsupported" // it failed because the simulator does not support something that it needs
	Unfinished  Status = "unfinished"  // the run ended first
)

// Test is a test, a subtest or an example.
type Test struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Output is the end of what it printed, unless it passed.
	Output string `json:"output,omitempty"`
	// missing is the unsupported feature that its output was about, if any. worstSubtest is Fail or Unsupported if a
	// subtest ended so.
	missing      string
	worstSubtest Status
}

const (
	// maxTests bounds a Log. Later tests are not followed.
	maxTests = 20_000
	// maxNameBytes and maxOutputBytes bound a Test.
	maxNameBytes   = 512
	maxOutputBytes = 2 << 10
	// frame starts each line that package testing writes about a test.
	frame = "\x16"
)

// Log is what one machine's output has said of tests.
type Log struct {
	tests       []Test
	indexByName map[string]int
	// current is the test that output comes from, if any.
	current string
}

// Clone returns an independent copy.
func (l *Log) Clone() Log { return Log{slices.Clone(l.tests), maps.Clone(l.indexByName), l.current} }

// Tests returns the tests in the order in which they started.
func (l *Log) Tests() []Test { return l.tests }

// markup is what package testing puts around the text of an error, and before such bytes in any text.
var markup = strings.NewReplacer("\x0f", "", "\x0e", "", "\x1b\x1b", "\x1b")

// Take reads one line of output. It returns the line without markup, and whether package testing wrote it about a test,
// as it does "=== RUN". missingFeature returns the unsupported feature that a text is about, or "".
func (l *Log) Take(line string, missingFeature func(string) string) (shown string, framed bool) {
	output, statusLine, framed := strings.Cut(line, frame)
	if !framed && l.indexByName == nil {
		return line, false
	}
	output = markup.Replace(output)
	if t := l.find(l.current); t != nil && t.Status == Unfinished && output != "" {
		t.Output += output + "\n"
		if excess := len(t.Output) - maxOutputBytes; excess > 0 {
			t.Output = "..." + strings.ToValidUTF8(t.Output[excess:], "")
		}
		t.missing = cmp.Or(t.missing, missingFeature(output))
	}
	switch words := append(strings.Fields(statusLine), "", "", ""); words[0] + " " + words[1] {
	case "=== RUN":
		l.start(words[2])
	case "=== NAME":
		l.current, statusLine = words[2], ""
	case "=== CONT":
		l.current = words[2]
	case "--- PASS:":
		l.end(words[2], Pass)
	case "--- SKIP:":
		l.end(words[2], Skip)
	case "--- FAIL:":
		l.end(words[2], Fail)
	}
	return output + statusLine, framed
}

func (l *Log) find(name string) *Test {
	if i, ok := l.indexByName[name]; ok {
		return &l.tests[i]
	}
	return nil
}

func (l *Log) start(name string) {
	l.current = name
	switch t := l.find(name); {
	case t != nil && (t.Status == Pass || t.Status == Skip): // under -test.count, where a failure stands
		*t = Test{Name: t.Name, Status: Unfinished}
	case t == nil && len(l.tests) < maxTests && len(name) <= maxNameBytes:
		if l.indexByName == nil {
			l.indexByName = map[string]int{}
		}
		name = strings.Clone(name)
		l.indexByName[name] = len(l.tests)
		l.tests = append(l.tests, Test{Name: name, Status: Unfinished})
	}
}

func (l *Log) end(name string, status Status) {
	t := l.find(name)
	if t == nil || t.Status != Unfinished {
		return
	}
	if status == Fail && t.worstSubtest != Fail && (t.missing != "" || t.worstSubtest == Unsupported) {
		status = Unsupported
	}
	t.Status = status
	if status == Pass {
		t.Output = ""
	}
	if status != Fail && status != Unsupported {
		return
	}
	// A subtest's own name may have slashes, so its parent is the longest prefix that is a test.
	for i := strings.LastIndex(name, "/"); i >= 0; i = strings.LastIndex(name[:i], "/") {
		if parent := l.find(name[:i]); parent != nil && parent.worstSubtest != Fail {
			parent.worstSubtest = status
		}
	}
}

// Culprit is the test that made a run fail.
type Culprit struct {
	Test
	// Message is the last thing that it logged, on one line, and Where the file and line that did.
	Message, Where string
	// MissingFeature is set if the Status is Unsupported.
	MissingFeature string
}

var logged = regexp.MustCompile(`(?m)^ +(\S+\.go:\d+): `)

// Culprit returns the first test that failed by itself, or else the first that was unsupported, or nil.
func (l *Log) Culprit() *Culprit {
	for _, status := range []Status{Fail, Unsupported} {
		i := slices.IndexFunc(l.tests, func(t Test) bool { return t.Status == status && t.worstSubtest != status })
		if i < 0 {
			continue
		}
		c := &Culprit{Test: l.tests[i], MissingFeature: l.tests[i].missing}
		if all := logged.FindAllStringSubmatchIndex(c.Output, -1); all != nil {
			last := all[len(all)-1]
			c.Where, c.Message = c.Output[last[2]:last[3]], strings.Join(strings.Fields(c.Output[last[1]:]), " ")
		}
		return c
	}
	return nil
}
