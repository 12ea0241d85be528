package trace

import "strings"

// This file remembers the line that a program logged before a stack trace, which may push it out of the tail.

// isPlace reports whether a line is the second of a stack frame's two.
func isPlace(line string) bool {
	return strings.HasPrefix(line, "\t") && (strings.Contains(line, ".go:") || strings.Contains(line, ".s:"))
}

// noteFrame is called when the last line in the ring of logs is a frame's place. The one before is its function.
func (r *Recorder) noteFrame(node string) {
	for back := uint64(3); back <= min(r.logs.count, kept); back++ {
		e := &r.logs.entries[(r.logs.count-back)%kept]
		switch line := e.Text; {
		case e.node != node || e.kind != Log || strings.TrimSpace(line) == "":
		case strings.HasPrefix(line, "goroutine ") && strings.HasSuffix(line, "]:"):
		case isPlace(line):
			return
		default:
			r.beforeStack = *e
			return
		}
	}
}

// BeforeStack returns the line that a node logged before a stack trace, if last is that trace's last line.
func (r *Recorder) BeforeStack(node, last string) (Event, bool) {
	return r.beforeStack.event(), isPlace(last) && r.beforeStack.node == node
}
