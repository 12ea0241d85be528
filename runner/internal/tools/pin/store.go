package pin

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"

	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

// Job is to play the pin in the file Pin, and write its outcome to Out for ReadOutcome.
type Job struct {
	Manifest *manifest.Manifest
	Pin, Out string
	// Jobs is how many runs go on at once.
	Jobs int
}

// Run does the job in this process, which must be under a watchdog.
func (j *Job) Run(ctx context.Context, stderr io.Writer) error {
	runner, err := session.Open(j.Manifest, stderr)
	if err != nil {
		return err
	}
	runner.Jobs = j.Jobs
	p, err := schedule.ReadPin(j.Pin, runner.Setup.Plan)
	if err != nil {
		return err
	}
	outcome, err := Check(experiment.WithLabel(ctx, "pin %s", j.Pin), runner, p)
	if err != nil {
		return err
	}
	content, err := json.Marshal(outcome)
	if err != nil {
		return err
	}
	return text.WriteFile(j.Out, content)
}

// Role is the child.Role whose main function is Serve.
const Role = "pin"

// RunInChild does the job in a child process, under a watchdog.
func (j *Job) RunInChild(ctx context.Context, stderr io.Writer) error {
	input, err := json.Marshal(j)
	if err != nil {
		return err
	}
	player := child.Command{Role: Role, Stdin: bytes.NewReader(input), Stdout: stderr, Stderr: stderr, Watchdog: pool.DefaultWatchdog}
	code, err := player.Run(ctx)
	if err != nil {
		return err
	}
	return status.Code(code).Err()
}

// Serve is the main function of the child that RunInChild starts.
func Serve() error {
	if !child.Attach() {
		return status.Badf("only a test starts this")
	}
	ctx, stop := child.Interruptible(context.Background())
	defer stop()
	var j Job
	err := json.NewDecoder(os.Stdin).Decode(&j)
	if err == nil {
		err = j.Run(ctx, os.Stderr)
	}
	child.Finished()
	return err
}
