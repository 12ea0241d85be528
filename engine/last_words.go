package engine

import (
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/trace"
)

// consoleLine is the length at which the kernel breaks a line of output.
const consoleLine = 8 << 10

// lastWords returns what a process that has exited said last, given its last line. That line may be only the end of
// what a logger wrote, and then looks the same whatever went wrong.
func lastWords(events *trace.Recorder, node, last string) string {
	tail := slices.DeleteFunc(events.Tail(), func(e trace.Event) bool {
		return e.Node != node || e.Type.IsAboutChild() || e.Kind != trace.Process && (e.Kind != trace.Log || strings.TrimSpace(e.Text) == "")
	})
	var lines []string
	var start trace.Event
	for _, e := range tail[:max(0, len(tail)-1)] { // The last event is the exit.
		if e.Kind == trace.Log {
			lines = append(lines, e.Text)
		} else {
			lines, start = nil, e
		}
	}
	if before, ok := events.BeforeStack(node, last); ok && before.At >= start.At {
		return before.Text
	}
	if len(lines) == 0 || lines[len(lines)-1] != last {
		return last
	}
	return lastRecord(lines)
}

// lastRecord returns, as one line, the log record that some lines end with.
func lastRecord(lines []string) string {
	first := len(lines) - 1
	for first > 0 && len(lines[first-1]) == consoleLine {
		first--
	}
	// Indented JSON ends with a brace, and klog ends a value of several lines with a bracket.
	if lines[first] != "}" && !strings.HasPrefix(lines[first], " >") {
		return clip(strings.Join(lines[first:], ""), 4*consoleLine)
	}
	for first--; first >= 0; first-- {
		if !strings.HasPrefix(lines[first], " ") && !strings.HasPrefix(lines[first], "\t") {
			return clip(strings.Join(strings.Fields(strings.Join(lines[first:], " ")), " "), 4*consoleLine)
		}
	}
	return lines[len(lines)-1]
}
