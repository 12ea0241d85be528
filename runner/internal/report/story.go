package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/run/story"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// maxLine bounds a line of a story. The trace has it whole.
const maxLine = 200

// storyParagraphs returns those that show how a run went wrong: the headline, the evidence, what became of its values, the
// last events and the stack. told may be nil.
func storyParagraphs(r *engine.Result, told *story.Story) []string {
	var parts []string
	for _, p := range storyPassages(r, told) {
		parts = append(parts, strings.Join(p.lines, "\n"))
	}
	return parts
}

// storyPassages is storyParagraphs, in a form that can be shortened.
func storyPassages(r *engine.Result, told *story.Story) []*passage {
	events := chooseEvents(r)
	last := &passage{lines: splitLines(timeline(events)), rank: rankEvents, excerpt: func(n int) []string {
		return splitLines(timeline(mostTelling(r, events, n)))
	}}
	if told != nil && len(events) > 0 {
		last = withTitle("The last events:", last)
		last.rank = rankNote
	}
	return []*passage{
		fixed(Headline(r)),
		opening(rankEvidence, explanation(r)),
		valuesPassage(told),
		opening(rankEvidence, tightLoops(r)+runSymptoms(r)),
		last,
		stackPassage(r),
		opening(rankNote, unsupportedCalls(r.Unsupported)),
		opening(rankEvidence, verdictNote(r)),
	}
}

// stackPassage has an excerpt that starts at the user's own code.
func stackPassage(r *engine.Result) *passage {
	p := opening(rankEvidence, trimStack(r))
	var frames []string
	for _, line := range p.lines {
		if frame, ok := strings.CutPrefix(line, "  "); ok {
			function, _, _ := strings.Cut(frame, "  ")
			if frames != nil || !engine.IsStandard(function) {
				frames = append(frames, frame)
			}
		} else if frames != nil {
			break // Another goroutine begins.
		}
	}
	if frames != nil {
		p.excerpt = func(n int) []string { return firstLines(frames, n) }
	}
	return p
}

// mostTelling keeps n of a story's events: faults, then what the failing machine printed, then the rest. The latest
// of each come first.
func mostTelling(r *engine.Result, events []trace.Event, n int) []trace.Event {
	rank := func(e trace.Event) int {
		switch {
		case e.Kind == trace.Log && r.Message != "" && strings.Contains(e.Text, r.Message):
			return 4 // The headline has said it.
		case e.Kind == trace.Fault && e.Type != trace.TypeFaultEnd, e.Kind == trace.Admin:
			return 0
		case e.Kind == trace.Log && e.Node == r.Node, e.Kind == trace.Disk:
			return 1
		case e.Kind == trace.Log:
			return 3
		}
		return 2
	}
	order := make([]int, len(events))
	for i := range order {
		order[i] = len(events) - 1 - i
	}
	slices.SortStableFunc(order, func(a, b int) int { return rank(events[a]) - rank(events[b]) })
	var kept []trace.Event
	for _, i := range slices.Sorted(slices.Values(order[:n])) {
		kept = append(kept, events[i])
	}
	return kept
}

// verdictNote says whose fault a verdict is, if not the program's.
func verdictNote(r *engine.Result) string {
	switch r.Verdict {
	case engine.Unsupported:
		return "This is a limit of the simulator, not a bug in the program."
	case engine.Nondeterministic:
		return "This is a bug in seedfall: a seed must always give the same run."
	}
	return ""
}

// explanation returns the start of a checker's evidence. The JSON result has all of it.
func explanation(r *engine.Result) string {
	const most = 60
	var b strings.Builder
	for i, line := range slices.Collect(strings.Lines(r.Explanation)) {
		if i == most {
			return b.String() + "..."
		}
		b.WriteString(text.Line(text.Clip(strings.TrimSuffix(line, "\n"), 2*maxLine)) + "\n")
	}
	return b.String()
}

// Headline is one line on how a run went wrong.
func Headline(r *engine.Result) string {
	line := clipMessage(cmp.Or(r.Message, string(r.Class), string(r.Verdict)))
	if r.Node != "" && r.Verdict != engine.Nondeterministic {
		line = r.Node + ": " + line
	}
	if r.Where != "" {
		line += ", at " + text.Clip(r.Where, maxLine)
	}
	return text.Line(line)
}

// chooseEvents picks from the end of the trace what a reader looks for first: the last faults, the disk operation that
// they interrupted, the starts, exits and failed children since, and the last log lines.
func chooseEvents(r *engine.Result) []trace.Event {
	if r.Verdict == engine.Nondeterministic {
		return r.Tail
	}
	if r.Class == engine.Linearizability || r.Class == engine.Isolation {
		return nil // The history is judged at the end, which may be long after what went wrong.
	}
	chosen := make([]bool, len(r.Tail))
	// pick chooses the last n matching events before end, and returns the index of the earliest, or -1.
	pick := func(n, end int, match func(trace.Event) bool) int {
		earliest := -1
		for i := end - 1; i >= 0 && n > 0; i-- {
			if match(r.Tail[i]) {
				chosen[i], earliest = true, i
				n--
			}
		}
		return earliest
	}
	end := len(r.Tail)
	isFault := func(e trace.Event) bool { return e.Kind == trace.Fault || e.Kind == trace.Admin }
	pick(1, end, func(e trace.Event) bool { return isFault(e) && e.Node == r.Node })
	since := plan.Duration(0)
	if first := pick(4, end, isFault); first >= 0 {
		since = r.Tail[first].At
	}
	if last := pick(1, end, func(e trace.Event) bool { return e.Kind == trace.Fault && e.Node != "" }); last >= 0 {
		pick(1, last, func(e trace.Event) bool { return e.Kind == trace.Disk && e.Node == r.Tail[last].Node })
	}
	pick(4, end, func(e trace.Event) bool { return e.Kind == trace.Process && !e.Type.IsAboutChild() && e.At >= since })
	pick(2, end, func(e trace.Event) bool { return e.IsChildFailure() && e.At >= since })

	// The stack is shown apart, and trimmed.
	inStack := map[string]bool{"": true}
	for line := range strings.Lines(r.Stack) {
		inStack[strings.TrimSpace(line)] = true
	}
	isLog := func(e trace.Event) bool { return e.Kind == trace.Log && !inStack[strings.TrimSpace(e.Text)] }
	pick(4, end, func(e trace.Event) bool { return isLog(e) && e.Node == r.Node })
	pick(2, end, func(e trace.Event) bool { return isLog(e) && e.Node != r.Node })

	var events []trace.Event
	for i, e := range r.Tail {
		if chosen[i] {
			events = append(events, e)
		}
	}
	return events
}

func timeline(events []trace.Event) string {
	stamp := func(at plan.Duration) string {
		return fmt.Sprintf("%d.%03ds", at/plan.Second, at%plan.Second/plan.Millisecond)
	}
	stampWidth, nodeWidth := 0, 0
	for _, e := range events {
		stampWidth, nodeWidth = max(stampWidth, len(stamp(e.At))), max(nodeWidth, len(nodeName(e.Node)))
	}
	var b strings.Builder
	for _, e := range events {
		line := text.Line(text.Clip(e.Text, maxLine))
		if e.Kind == trace.Log {
			line = "| " + line // What a guest prints must not pass for what the simulator did.
		}
		fmt.Fprintf(&b, "%*s  %-*s  %s\n", stampWidth, stamp(e.At), nodeWidth, nodeName(e.Node), line)
	}
	return b.String()
}

// Faults lists the last faults of a schedule, one on each line.
func Faults(faults []plan.Fault) string {
	const most = 12
	var b strings.Builder
	if earlier := len(faults) - most; earlier > 0 {
		fmt.Fprintf(&b, "%s, and then:\n", text.Count(earlier, "fault"))
		faults = faults[earlier:]
	}
	events := make([]trace.Event, len(faults))
	for i, f := range faults {
		events[i] = trace.Event{At: f.At, Node: f.Node, Kind: trace.Fault, Text: f.Note}
	}
	return b.String() + timeline(events)
}
