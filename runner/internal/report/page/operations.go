package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/internal/history"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// This file pairs the events of a history, so that each row can show both the argument and the result.

// step is an invocation or a completion, with its texts clipped.
type step struct {
	stage         history.Type
	process       history.Value
	f, key, value string
	// position counts the history's events from 0. A checker names a transaction after that of its invocation.
	position int
}

func newStep(e *history.Event) *step {
	const longestName = maxText / 20
	return &step{
		stage: e.Type, process: e.Process, f: text.Clip(e.F, longestName), key: text.Clip(string(e.Key), 2*longestName),
		value: text.Clip(string(e.Value), maxText/3),
	}
}

// An operation has the indexes of its two events. Either is -1 if the timeline lacks it.
type operation struct{ call, completion int }

// pairSteps returns the operations in order of their first events.
func pairSteps(events []event) (operations []operation) {
	open := map[history.Value]int{}
	for i, e := range events {
		if e.step == nil {
			continue
		}
		switch at, ok := open[e.step.process]; {
		case e.step.stage == history.Invoke:
			open[e.step.process] = len(operations)
			operations = append(operations, operation{i, -1})
		case ok:
			operations[at].completion = i
			delete(open, e.step.process)
		default:
			operations = append(operations, operation{-1, i})
		}
	}
	return operations
}

// word gives both events of an operation their text: `STAGE [NAME] F(KEY, ARGUMENT) → RESULT  #PROCESS`.
func (o operation) word(events []event, named bool) {
	var call, completion *step
	if o.call >= 0 {
		call = events[o.call].step
	}
	if o.completion >= 0 {
		completion = events[o.completion].step
	}
	first := cmp.Or(call, completion)
	what := fmt.Sprintf("%s(%s) → %s  #%s", first.f, arguments(first), result(first, completion),
		text.Clip(strings.Trim(string(first.process), `"`), maxText/20))
	if named && call != nil {
		what = fmt.Sprintf("T%d %s", call.position, what)
	}
	for _, i := range []int{o.call, o.completion} {
		if i >= 0 {
			events[i].Text = string(events[i].step.stage) + " " + what
		}
	}
}

// Clients often record "" where a read has no argument, or a write no result.
func (s *step) isBlank() bool { return s.value == string(history.Null) || s.value == `""` }
func (s *step) reads() bool   { return s.f == "get" || s.f == "read" }
func (s *step) writes() bool  { return slices.Contains([]string{"put", "write", "append"}, s.f) }

func arguments(first *step) string {
	var list []string
	if first.key != "" {
		list = append(list, first.key)
	}
	switch {
	case first.reads() && (first.isBlank() || first.stage != history.Invoke):
	case first.stage != history.Invoke:
		list = append(list, "…") // The invocation is older than the events that are kept.
	case first.value != string(history.Null):
		list = append(list, first.value)
	}
	return strings.Join(list, ", ")
}

func result(first, completion *step) string {
	switch {
	case completion == nil || completion.stage == history.Info:
		return "unknown"
	case completion.stage == history.Fail:
		return "failed"
	case first.writes() && completion.isBlank(), !first.reads() && completion.value == string(history.Null):
		return "ok"
	}
	return completion.value
}
