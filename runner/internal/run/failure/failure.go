// Package failure decides whether two runs failed in the same way. Every command that compares failures asks it.
//
// From the loosest to the strictest, two failures may have the Same cause, the SameMessage and the SameDetails.
package failure

import (
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
)

// Key identifies the cause of a failure: two results are the same failure if their keys are equal.
type Key struct {
	verdict        engine.Verdict
	class          engine.Class
	where, message string
}

// KeyOf returns the cause of a result.
func KeyOf(r *engine.Result) Key {
	key := Key{verdict: r.Verdict, class: r.Class, where: r.Where}
	switch {
	case r.Verdict == engine.Nondeterministic:
		return Key{verdict: r.Verdict}
	case isHistoryFailure(r):
		key.where = ""
	case r.Verdict == engine.Timeout:
		key.where, _, _ = strings.Cut(r.Where, ":") // Time may run out on any line of a loop.
	case r.Class == engine.Panic && r.Where != "" && strings.HasPrefix(strings.TrimPrefix(r.Message, "checker: "), "panic: "):
		return key // A panic's value may hold any data, and its line says more.
	}
	key.message = normalizedMessage(r)
	return key
}

// Split returns a result for each distinct failure of a run. Only a run with several data races has more than one.
func Split(r *engine.Result) []*engine.Result {
	all := []*engine.Result{r}
	for _, race := range r.Races {
		if race.Message != r.Message {
			other := *r
			// The tail of the trace is from the moment of the first.
			other.Node, other.Message, other.Where, other.Explanation, other.Tail = race.Node, race.Message, race.Where, race.Report, nil
			all = append(all, &other)
		}
	}
	return all
}

// Same reports whether a run has failed for the cause of target, so that a sweep lists them as one failure.
func Same(r, target *engine.Result) bool {
	if r.Class == engine.Race && target.Class == engine.Race {
		return r.Message == target.Message || slices.ContainsFunc(r.Races, func(race engine.DataRace) bool { return race.Message == target.Message })
	}
	return r.Verdict == target.Verdict && r.Class == target.Class && KeyOf(r) == KeyOf(target)
}

// SameMessage is Same, but also tells apart the panics of one line by what they say, apart from numbers and ids.
func SameMessage(a, b *engine.Result) bool {
	return Same(a, b) && (a.Class == engine.Race || normalizedMessage(a) == normalizedMessage(b))
}

// SameDetails reports whether two results have the same node, place, message and explanation, apart from timestamps.
func SameDetails(a, b *engine.Result) bool {
	if a.Class == engine.Race { // The rest of its report is addresses and the numbers of goroutines.
		return Same(a, b) && a.Message == b.Message
	}
	return Same(a, b) && a.Node == b.Node && a.Where == b.Where &&
		withoutTimes(a.Message) == withoutTimes(b.Message) && withoutTimes(a.Explanation) == withoutTimes(b.Explanation)
}

func isHistoryFailure(r *engine.Result) bool {
	return r.Class == engine.Linearizability || r.Class == engine.Isolation
}

// normalizedMessage returns a result's message without what varies between runs that hit the same bug, such as times,
// ids and node names.
func normalizedMessage(r *engine.Result) string {
	switch {
	case r.Verdict == engine.Nondeterministic:
		return ""
	case r.Class == engine.Race: // It is the pair of lines.
		return r.Message
	case isHistoryFailure(r):
		// Keep the level and the anomaly, but not the operations that happen to show them.
		parts := strings.SplitN(r.Message, ": ", 3)
		if r.Class == engine.Linearizability {
			parts = parts[:1]
		}
		return strings.Join(parts[:min(len(parts), 2)], ": ")
	}
	m := masker{node: r.Node, allQuotes: r.Where != ""}
	line := parseLine(r.Message)
	var parts []string
	for _, f := range line.significant() {
		parts = append(parts, f.key+"="+m.mask(f.value))
	}
	return strings.Join(parts, "\n")
}
