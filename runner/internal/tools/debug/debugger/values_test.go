package debugger_test

import (
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugger"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugtest"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func TestPrintAgreesWithTheProgram(t *testing.T) {
	d := debugtest.Build(t, "../testdata/values").Open(t, engine.Setup{Plan: debugtest.Plan(nil)})
	var printed []string
	check(d.Events(func(_ string, e trace.Event) {
		if e.Kind == trace.Log {
			printed = append(printed, e.Text)
		}
	}))
	if d.Line.Result.Verdict != engine.Pass || len(printed) < 90 {
		t.Fatalf("the program printed %d values: %+v", len(printed), d.Line.Result)
	}
	must(d.Break(must(d.Locate("main.show")), nil))
	for _, line := range printed {
		if stop := must(d.Continue(debugger.Forward, nil)); stop.Point == nil {
			t.Fatalf("there was no stop for %s", line)
		}
		source, want, _ := strings.Cut(line, " = ")
		check(d.SelectFrame(1))
		if got := must(d.Scope()).Evaluate(must(value.Parse(source))).Format(value.Full); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
	t.Logf("%d values", len(printed))
}
