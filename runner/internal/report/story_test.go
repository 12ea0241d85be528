package report

import (
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/trace"
)

func TestAStoryShowsOnlyTheChildrenThatFailed(t *testing.T) {
	var events trace.Recorder
	record := func(f trace.Fields) { events.Record(0, "db", &trace.Entry{Fields: f}) }
	record(trace.Fields{Type: trace.TypeRestart, Name: "postgres"})
	record(trace.Fields{Type: trace.TypeChildEnd, Number: 2, Name: "postgres", Details: "killed by SIGSEGV"})
	for range 5 {
		record(trace.Fields{Type: trace.TypeFork, Number: 3, Details: "1"})
		record(trace.Fields{Type: trace.TypeExec, Number: 3, Path: "/bin/true"})
		record(trace.Fields{Type: trace.TypeChildEnd, Number: 3, Name: "true", Details: "exit 0"})
	}
	var got []string
	for _, e := range chooseEvents(&engine.Result{Node: "db", Tail: events.Tail()}) {
		got = append(got, e.Text)
	}
	if want := "restart postgres; process 2 (postgres): killed by SIGSEGV"; strings.Join(got, "; ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
