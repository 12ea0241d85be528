// Package report turns results into text for people, and into JUnit XML. Whatever came from a guest is escaped by
// package text, so it cannot pass for markup or terminal codes.
package report

import (
	"fmt"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/run/story"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Run reports one run, and ends with command unless that is empty.
func Run(r *engine.Result, command string) string { return RunWithStory(r, nil, command) }

// RunWithStory is Run with what became of the values of a failure. told may be nil.
func RunWithStory(r *engine.Result, told *story.Story, command string) string {
	var fired faultCounts
	fired.add(r.Faults)
	head := fmt.Sprintf("%s  seed %d, %s of virtual time, trace hash %s\n", upperVerdict(r.Verdict), r.Seed,
		Time(r.Time), text.Line(r.TraceHash))
	body := []string{fired.String()}
	if r.Verdict == engine.Pass {
		body = append(body, unsupportedCalls(r.Unsupported), runSymptoms(r), runLeaks(r))
	} else {
		body = append(storyParagraphs(r, told), body[0], command)
	}
	return head + Paragraphs(body...)
}

// Event is a line of a trace. Width is that of the longest name of a node.
func Event(e trace.Event, width int) string {
	return fmt.Sprintf("%s  %-*s  %-7s  %s\n", microseconds(e.At), width, nodeName(e.Node), e.Kind, text.Line(e.Text))
}

// LogLine is a line of one node's log.
func LogLine(e trace.Event) string { return microseconds(e.At) + "  " + text.Line(e.Text) + "\n" }

// NodeWidth is the width that Event needs for a plan.
func NodeWidth(p *plan.Plan) int {
	width := 0
	for _, name := range p.Machines() {
		width = max(width, len(name))
	}
	return width
}
