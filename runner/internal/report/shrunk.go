package report

import (
	"fmt"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Shrunk is a failure with as few faults as a test had time to find.
type Shrunk struct {
	Result *engine.Result
	// Stopped is whether the search ended early.
	Stopped bool
	// Command replays it.
	Command string
}

// title says how far the run that gave from was shrunk.
func (s *Shrunk) title(from *engine.Result) string {
	title := fmt.Sprintf("Shrunk from %s to %d", text.Count(len(from.Faults), "fault"), len(s.Result.Faults))
	if len(s.Result.Faults) == 0 {
		title = strings.TrimSuffix(title, "0") + "none"
	} else if s.Stopped {
		title += " (fewer may do)"
	}
	if headline := Headline(s.Result); headline != Headline(from) {
		return title + ", it reads: " + headline
	}
	return title + ":"
}

// paragraph reports the shrunk run of a failure, or returns "" for nil.
func (s *Shrunk) paragraph(from *engine.Result) string {
	if s == nil {
		return ""
	}
	lines := []string{s.title(from)}
	for _, line := range splitLines(Faults(s.Result.Faults)) {
		lines = append(lines, "  "+line)
	}
	return strings.Join(append(lines, splitLines(s.Command)...), "\n")
}

// passages is paragraph for a crowded screen.
func (s *Shrunk) passages(from *engine.Result) []*passage {
	if s == nil {
		return nil
	}
	faults := opening(rankShrunk, Faults(s.Result.Faults))
	faults.heading = "The faults of the shrunk run:\n"
	return []*passage{fixed(s.title(from)), faults, fixed(s.Command)}
}
