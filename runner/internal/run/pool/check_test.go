package pool

import (
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/trace"
)

// A fakeRun logs a line for each letter.
type fakeRun struct {
	letters string
	result  engine.Result
}

func TestCheck(t *testing.T) {
	pass := engine.Result{Verdict: engine.Pass, TraceHash: "1"}
	for _, c := range []struct {
		runs       []fakeRun
		want, tail string
	}{
		{[]fakeRun{{"abc", pass}, {"abc", pass}}, "", ""},
		{
			[]fakeRun{{"abcdefghijXYZ", pass}, {"abcdefghijklm", pass}},
			"two runs differ at event 11: the first has [0s db log: X], and the second [0s db log: k]", "cdefghij",
		},
		{[]fakeRun{{"abc", pass}, {"ab", pass}}, "event 3: the first has [0s db log: c], and the second the end", "ab"},
		{[]fakeRun{{"", pass}, {"a", pass}}, "event 1: the first has the end, and the second [0s db log: a]", ""},
		{[]fakeRun{{"a", pass}, {"a", engine.Result{Verdict: engine.Pass, TraceHash: "2"}}}, "trace hashes 1 and 2", "a"},
		{[]fakeRun{{"a", pass}, {"a", engine.Result{Verdict: engine.Fail, TraceHash: "1"}}}, "different results (pass and fail)", "a"},
	} {
		left, shown := c.runs, ""
		got, err := check(func(sink func(trace.Event)) (*engine.Result, error) {
			run := left[0]
			left = left[1:]
			for _, letter := range run.letters {
				sink(trace.Event{Node: "db", Kind: trace.Log, Text: string(letter)})
			}
			return &run.result, nil
		}, func(e trace.Event) { shown += e.Text })
		if err != nil {
			t.Fatal(err)
		}
		tail := ""
		for _, e := range got.Tail {
			tail += e.Text
		}
		if (got.Verdict == engine.Nondeterministic) != (c.want != "") || !strings.HasSuffix(got.Message, c.want) ||
			tail != c.tail || shown != c.runs[0].letters {
			t.Errorf("%v: showed %q, and got %s: %q after %q", c.runs, shown, got.Verdict, got.Message, tail)
		}
	}
}
