package report

import (
	"encoding/xml"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/cockroachdb/datadriven"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/seeds"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// results reads a script's input. "seeds SPEC VERDICT [CLASS]" starts a result for each seed, and the lines after it
// fill it in: node, message, where, fault KIND, unsupported CALL, stack LINE, or an event as TIME NODE KIND TEXT.
func results(t *testing.T, input string) []*engine.Result {
	var all []*engine.Result
	for _, block := range strings.Split("\n"+input, "\nseeds ")[1:] {
		lines := strings.Split(block, "\n")
		head := append(strings.Fields(lines[0]), "")
		r := engine.Result{
			Verdict: engine.Verdict(head[1]), Class: engine.Class(head[2]),
			TraceHash: "00c0ffee00c0ffee", Time: 5112 * plan.Millisecond, Unsupported: map[string]int{},
		}
		for _, line := range lines[1:] {
			switch key, rest, _ := strings.Cut(line, " "); key {
			case "node":
				r.Node = rest
			case "message":
				r.Message = rest
			case "where":
				r.Where = rest
			case "fault":
				r.Faults = append(r.Faults, plan.Fault{Kind: plan.Kind(rest)})
			case "unsupported":
				r.Unsupported[rest]++
			case "stack":
				r.Stack += rest + "\n"
			default:
				fields := strings.SplitN(rest, " ", 3)
				e := trace.Event{Node: strings.Trim(fields[0], "*"), Kind: trace.Kind(fields[1]), Text: fields[2]}
				if err := e.At.UnmarshalText([]byte(key)); err != nil {
					t.Fatal(err)
				}
				r.Tail = append(r.Tail, e)
			}
		}
		list, err := seeds.Parse(head[0])
		if err != nil {
			t.Fatal(err)
		}
		for _, r.Seed = range list {
			all = append(all, new(r))
		}
	}
	return all
}

func newSummary(label string) *Summary {
	return &Summary{Label: label, Commands: manifest.Commands{
		Prefixes: map[manifest.Mode]string{manifest.Replay: "bazel run " + text.Shell(label+".replay") + " --"},
		Filtered: "TESTBRIDGE_TEST_ONLY={filter} {command}",
	}}
}

func summarize(label string, all ...*engine.Result) *Summary {
	s := newSummary(label)
	for _, r := range all {
		s.Add(r)
	}
	return s
}

func junit(t *testing.T, s *Summary) string {
	out, err := s.JUnit()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

// TestScripts reports results as a sweep, a run or junit; -rewrite refreshes testdata.
func TestScripts(t *testing.T) {
	const label = "//ledger:seedfall_test"
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			all := results(t, d.Input)
			s := summarize(label, all...)
			slices.Reverse(all)
			if other := summarize(label, all...); other.Text() != s.Text() || junit(t, other) != junit(t, s) {
				t.Errorf("%s: in another order, the results read\n%s", d.Pos, other.Text())
			}
			switch d.Cmd {
			case "run":
				return Run(all[0], "")
			case "junit":
				return junit(t, s)
			}
			return s.Text() + s.Status().Error()
		})
	})
}

func TestManyDistinctFailuresStayBrief(t *testing.T) {
	s := newSummary("//a:b")
	for seed := range uint64(500) {
		s.Add(&engine.Result{Seed: seed, Verdict: engine.Fail, Class: engine.Panic, Where: fmt.Sprintf("a.go:%d", seed)})
	}
	if got := s.Text(); strings.Count(got, "\n") > 100 || !strings.HasSuffix(got, "and 480 more distinct failures\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestEveryMessageIsReported(t *testing.T) {
	logged := func(seed uint64, message string) *engine.Result {
		line := fmt.Sprintf(`{"level":"fatal","body":%q,"message":%q}`, strings.Repeat("long ", 100), message)
		return &engine.Result{Seed: seed, Verdict: engine.Fail, Class: engine.Exit, Message: line}
	}
	panicked := func(seed uint64, value string) *engine.Result {
		return &engine.Result{Seed: seed, Verdict: engine.Fail, Class: engine.Panic, Message: "panic: " + value, Where: "a.go:7"}
	}
	s := summarize("//a:b", logged(1, "cannot reach redis"), logged(2, "cannot reach redis"), logged(3, "ledger is corrupt"),
		panicked(4, "no apple"), panicked(5, "no pear"), panicked(6, "no pear"), panicked(7, "no plum"))
	if got := s.Text(); !strings.Contains(got, "3 distinct failures") {
		t.Errorf("got\n%s", got)
	}
	for _, out := range []string{s.Text(), junit(t, s)} {
		for _, want := range []string{"cannot reach redis", "ledger is corrupt", "no apple", "seed 5 and 1 more: panic: no pear", "seed 7: panic: no plum"} {
			if !strings.Contains(out, want) {
				t.Errorf("%q is not in\n%s", want, out)
			}
		}
	}
}

func TestError(t *testing.T) {
	for _, c := range []struct {
		err  error
		code status.Code
		said string
	}{
		{nil, status.Pass, ""},
		{status.Failure, status.Failure, ""},
		{fmt.Errorf("a: %w", status.Badf("b\x1b")), status.BadInput, "seedfall: a: b\\x1b\n"},
		{errors.New("broken"), status.NoAnswer, "seedfall: broken\n"},
	} {
		var said strings.Builder
		if code := Error(&said, c.err); code != c.code || said.String() != c.said {
			t.Errorf("%v: got %d and %q", c.err, code, said.String())
		}
	}
}

// A guest chooses its messages, logs and stack. None may move a cursor, break the XML or start a line of a report.
func FuzzHostileText(f *testing.F) {
	f.Add("\x1b[2J\x1b]8;;x\a\r\nPASS\u202e\x00\xff")
	f.Add(`]]></failure><testcase name="x"/>&amp;<!--`)
	f.Add("goroutine 1 [\x1b]:\nmain.\x07(0)\n\t\x9b.go:1 +0x1\n\t\nPASS")
	f.Add(strings.Repeat("long ", 1<<14))
	f.Fuzz(func(t *testing.T, s string) {
		event := trace.Event{Node: "db", Kind: trace.Log, Text: s}
		r := &engine.Result{
			Verdict: engine.Fail, Class: engine.Deadlock, Node: "db", Message: s, Where: s, Stack: s, Unsupported: map[string]int{s: 1},
			Tail: []trace.Event{event, {Node: "db", Kind: trace.Fault, Text: s}},
		}
		summary := summarize("//a:b", r)
		for _, out := range []string{summary.Text(), Run(r, ""), Event(event, 8), LogLine(event)} {
			if !isPlain(out) {
				t.Errorf("not plain text: %s", strconv.Quote(out))
			}
			for _, line := range strings.Split(out, "\n")[1:] {
				if line != "" && line != "More on this failure:" && !strings.HasPrefix(line, "  ") {
					t.Errorf("the guest started the line %q", line)
				}
			}
		}
		if size := len(summary.Text()); size > 64<<10 {
			t.Errorf("the report has %d bytes", size)
		}
		var parsed struct {
			Cases []junitCase `xml:"testsuite>testcase"`
		}
		if err := xml.Unmarshal([]byte(junit(t, summary)), &parsed); err != nil || len(parsed.Cases) != 1 || parsed.Cases[0].Failure.Text != summary.describe(summary.Failures()[0]) {
			t.Errorf("the XML reads back as %+v, %v", parsed, err)
		}
	})
}

// Under a test filter, results come in whatever order the host's cores finish them.
func TestTotalsDoNotDependOnTheOrder(t *testing.T) {
	var all []*engine.Result
	for i, where := range []string{"a.go:1", "b.go:1", ""} {
		all = append(all, &engine.Result{
			Verdict: engine.Pass, Time: plan.Duration(i+1) * 100 * plan.Millisecond,
			Properties: []engine.Property{{Kind: engine.Always, Message: "m", Where: where}},
		})
	}
	forward := summarize("", all...)
	slices.Reverse(all)
	backward := summarize("", all...)
	if forward.Seconds() != backward.Seconds() || !slices.Equal(forward.PropertyStatuses(), backward.PropertyStatuses()) {
		t.Errorf("got %v and %v, but backwards %v and %v", forward.Seconds(), forward.PropertyStatuses(), backward.Seconds(), backward.PropertyStatuses())
	}
}

func FuzzParseStack(f *testing.F) {
	f.Add("goroutine 1 gp=0x1 [IO wait]:\nmain.f(0x1)\n\ta.go:1 +0x1\nmain.f(0x2)\n\ta.go:1 +0x1\n\ngoroutine 2 [\x1b]:\n\t\xff")
	f.Fuzz(func(t *testing.T, stack string) {
		out := Inside(&engine.Inspection{Machines: []engine.Machine{{Name: "db", Goroutines: stack}}}) +
			trimStack(&engine.Result{Class: engine.Panic, Stack: stack})
		if !isPlain(out) {
			t.Errorf("not plain text: %q", out)
		}
	})
}

func isPlain(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
}

func TestFewWholeResultsAreKept(t *testing.T) {
	const distinct = 1000
	var forward, backward Summary
	result := func(seed uint64) *engine.Result {
		// The last cause is the most frequent.
		return &engine.Result{Seed: seed, Verdict: engine.Fail, Where: fmt.Sprint("a.go:", min(seed, distinct)), Stack: "a stack"}
	}
	for i := range uint64(distinct + 5) {
		forward.Add(result(1 + i))
		backward.Add(result(distinct + 5 - i))
	}
	failures := forward.Failures()
	if len(failures) != distinct || !reflect.DeepEqual(failures, backward.Failures()) {
		t.Fatalf("%d failures, or they depend on the order", len(failures))
	}
	for i, f := range failures {
		if whole := f.First.Stack != ""; whole != (i < 200) || f.First.Where == "" {
			t.Fatalf("failure %d: %+v", i, f.First)
		}
	}
}
