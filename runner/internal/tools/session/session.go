// Package session holds what the commands that fork runs have in common: their flags, budget, watchdog and output.
package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/run/golden"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// defaultMemory is the Memory of a Runner that Open returns.
const defaultMemory = 2 * plan.GiB

// Open loads a test's guests, plan and data, for as long as the process lives. Warnings go to log. The process
// should be the child of a Supervised command or of a child.Command, or no watchdog sees its runs.
func Open(m *manifest.Manifest, log io.Writer) (*experiment.Runner, error) {
	setup, warnings, err := pool.Load(m.Inputs)
	if err != nil {
		return nil, err
	}
	report.Warn(log, warnings...)
	goldens, err := golden.Load(m, setup.Plan)
	return &experiment.Runner{Setup: setup, Jobs: runtime.GOMAXPROCS(0), Memory: defaultMemory, Goldens: goldens}, err
}

// Session is what a Tool works with while it runs: the loaded world, the run that the user named, and the output.
type Session struct {
	*experiment.Runner
	Manifest *manifest.Manifest
	Digests  schedule.Digests
	// Given is the run that the user named, or nil. Its Faults are nil for a seed.
	Given *schedule.Schedule
	// Timed is whether the budget is a time.
	Timed bool

	json           bool
	stdout, stderr io.Writer
}

// Reason says why a search ended early, given an error for which experiment.Stopped is true.
func Reason(err error) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	return experiment.ErrBudget.Error()
}

// RunGiven runs the seed or schedule that the user named, and counts it toward the budget.
func (s *Session) RunGiven(ctx context.Context) (result *engine.Result, err error) {
	s.Progress.Say("running seed %d", s.Given.Seed)
	_, err = s.Each(ctx, 1, func(ctx context.Context, _ int) (err error) {
		result, err = s.Run(ctx, s.Given)
		return err
	})
	if changed := s.Given.Digests.Changed(s.Digests); len(changed) > 0 {
		s.Warn("the schedule was recorded before a change to %s, so its faults may strike at other points", text.List(changed, 5))
	}
	return result, err
}

// Warn prints a warning.
func (s *Session) Warn(format string, args ...any) {
	s.Progress.Clear()
	report.Warn(s.stderr, fmt.Sprintf(format, args...))
}

// Note prints a line about work in progress.
func (s *Session) Note(format string, args ...any) {
	s.Progress.Clear()
	_, _ = fmt.Fprintln(s.stderr, text.Line(fmt.Sprintf(format, args...))) // The answer repeats it.
}

// Answer prints a tool's result as text and, with --json, as an object. It returns code as an error.
func (s *Session) Answer(words string, object any, code status.Code) error {
	s.Progress.Clear()
	human := s.stdout
	if s.json {
		human = s.stderr
	}
	_, err := io.WriteString(human, words)
	if err == nil && s.json {
		encoder := text.JSONEncoder(s.stdout)
		err = encoder.Encode(object)
	}
	if err != nil {
		return err
	}
	return code.Err()
}

// FinalRun is the JSON of the run that a tool ends with. It can be read back as a schedule.
type FinalRun struct {
	*engine.Result
	Digests schedule.Digests `json:"digests"`
	Runs    int              `json:"runs"`
}

// FinalRun adds the digests and the number of runs to a result.
func (s *Session) FinalRun(r *engine.Result) FinalRun {
	bare := *r
	bare.Coverage = nil
	return FinalRun{&bare, s.Digests, s.Runs()}
}

// Save writes a run's schedule to a path that the user typed, and returns the command that replays it.
func (s *Session) Save(r *engine.Result, path string) (command string, err error) {
	if err := schedule.Of(r, s.Digests).Write(s.Manifest.UserPath(path)); err != nil {
		return "", status.Badf("saving the schedule: %w", err)
	}
	return s.Manifest.Commands.Line(manifest.Replay, "--schedule", path), nil
}
