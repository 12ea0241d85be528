package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/run/story"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Request is the line of one request, at the time when it was sent. Width is that of the longest name of a node.
func Request(x *trace.Exchange, width int) string {
	line := x.Line() + ": " + x.Result()
	if x.Fault != "" {
		line += " [" + string(x.Fault) + "]"
	}
	return fmt.Sprintf("%s  %-*s -> %-*s  %s\n", microseconds(x.Start), width, nodeName(x.From), width, nodeName(x.To),
		text.Line(strings.TrimSpace(line+"  "+x.Contents())))
}

// StoryText tells what became of the values of a failure, or returns "" for nil.
func StoryText(told *story.Story) string { return strings.Join(valuesPassage(told).lines, "\n") }

// valuesPassage tells what became of the values of a failure. Its excerpt keeps the steps that tell the most.
func valuesPassage(told *story.Story) *passage {
	if told == nil {
		return fixed("")
	}
	steps := func(n int) []string {
		order := make([]int, len(told.Steps))
		for i := range order {
			order[i] = i
		}
		// Of equal ones, the first and the last say the most.
		fromEnds := func(i int) int { return min(i, len(order)-1-i) }
		slices.SortStableFunc(order, func(a, b int) int {
			return cmp.Or(cmp.Compare(told.Steps[a].Rank, told.Steps[b].Rank), cmp.Compare(fromEnds(a), fromEnds(b)))
		})
		var events []trace.Event
		for _, i := range slices.Sorted(slices.Values(order[:n])) {
			events = append(events, briefly(told.Steps[i].Event))
		}
		return splitLines(timeline(events))
	}
	return withTitle("What happened to "+text.Line(text.Clip(text.List(told.Values, 4), maxLine))+":",
		&passage{lines: steps(len(told.Steps)), rank: rankValues, excerpt: steps})
}

// briefly shortens a long statement, so that its result fits on the line.
func briefly(e trace.Event) trace.Event {
	const longest = 60
	if x := &e.Exchange; e.Kind == trace.Request {
		e.Text = strings.TrimSpace(fmt.Sprintf("%s to %s: %s  %s", text.Clip(x.Line(), longest), x.To, x.Result(), x.Contents()))
	}
	return e
}

// withTitle returns a passage whose first line is a title.
func withTitle(title string, p *passage) *passage {
	return &passage{lines: append([]string{title}, p.lines...), rank: p.rank, excerpt: func(n int) []string {
		if n == 1 {
			return nil
		}
		return append([]string{title}, p.excerpt(n-1)...)
	}}
}
