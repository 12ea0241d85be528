package page

import (
	"strconv"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
)

// Source says how to get a run again.
type Source struct {
	Commands manifest.Commands
	// Schedule is the file that the run followed, or "" if it came from a seed.
	Schedule string
}

// timedCommand is a command with a gap, in which the page puts a virtual time.
type timedCommand struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// Line returns the command that runs a mode on the run that gave r, or "" if there is none.
func (s Source) Line(r *engine.Result, mode manifest.Mode, args ...string) string {
	run := []string{"--seed", strconv.FormatUint(r.Seed, 10)}
	if s.Schedule != "" {
		run = []string{"--schedule", s.Schedule}
	}
	return s.Commands.LineFor(r, mode, append(run, args...)...)
}

func (s Source) replay(r *engine.Result) string {
	if s.Schedule == "" {
		return s.Commands.Replay(r)
	}
	return s.Line(r, manifest.Replay)
}

// debug returns nil if the front end has no debugger. The gap is where two spellings differ, since a front end may put
// words after the flags, and a user's text could contain any marker.
func (s Source) debug(r *engine.Result) *timedCommand {
	one, other := s.Line(r, manifest.Debug, "--at", "1"), s.Line(r, manifest.Debug, "--at", "2")
	for i := range len(one) {
		if one[i] != other[i] {
			return &timedCommand{Before: one[:i], After: one[i+1:]}
		}
	}
	return nil
}
