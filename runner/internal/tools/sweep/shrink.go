package sweep

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/report/page"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
	"github.com/seedfall/seedfall/runner/internal/tools/shrink"
)

// shrinkBudget is how many runs a test spends on each failure.
const shrinkBudget = 60

// whyUnshrinkable says why a test does not try to shrink a run, or returns "".
func whyUnshrinkable(r *engine.Result) string {
	switch {
	case r.Verdict != engine.Fail && r.Verdict != engine.Timeout:
		return fmt.Sprintf("its verdict is %s, which is not a bug in the program", r.Verdict)
	case len(r.Faults) == 0:
		return "the run has no faults to leave out"
	}
	return ""
}

// shrinkFailures shrinks the first seed of each failure, saves it as seed-N/shrunk.json, and sets the failure's Shrunk.
// It returns the shrunk runs for report.html, even with an error.
func shrinkFailures(ctx context.Context, out *Outputs, m *manifest.Manifest, failures []*report.Failure, stderr io.Writer) (map[*report.Failure]*page.Run, error) {
	failures = slices.DeleteFunc(slices.Clone(failures), func(f *report.Failure) bool { return whyUnshrinkable(f.First) != "" })
	if len(failures) == 0 || ctx.Err() != nil {
		return nil, nil
	}
	request := shrinkRequest{Manifest: m, Outputs: out}
	for _, f := range failures {
		request.Failures = append(request.Failures, f.First)
	}
	if deadline, ok := ctx.Deadline(); ok {
		// The child stops by itself at the deadline, and keeps what it has. This is for one that does not.
		var cancel context.CancelFunc
		request.Deadline = deadline
		ctx, cancel = context.WithDeadlineCause(context.WithoutCancel(ctx), deadline.Add(out.rerunTime()/2),
			errors.New("the test's timeout leaves no time for it"))
		defer cancel()
	}
	input, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	var replies bytes.Buffer
	shrinker := child.Command{Role: ShrinkRole, Stdin: bytes.NewReader(input), Stdout: &replies, Stderr: stderr, Watchdog: pool.DefaultWatchdog}
	code, runErr := shrinker.Run(ctx)
	if runErr == nil {
		runErr = status.Code(code).Err()
	}
	// A child that was stopped may have shrunk some of the failures.
	runs := map[*report.Failure]*page.Run{}
	for decoder := json.NewDecoder(&replies); decoder.More(); {
		var reply shrinkReply
		if err := decoder.Decode(&reply); err != nil {
			return runs, cmp.Or(runErr, err)
		}
		switch f := failures[reply.Index]; {
		case reply.Shrunk != nil:
			f.Shrunk = reply.Shrunk
		case reply.Run != nil:
			runs[f] = reply.Run.Unpack()
		default:
			runErr = errors.New(reply.Error)
		}
	}
	return runs, runErr
}

// ShrinkRole is the child.Role whose main function is ServeShrink.
const ShrinkRole = "shrink"

type shrinkRequest struct {
	Manifest *manifest.Manifest
	Outputs  *Outputs
	Failures []*engine.Result
	Deadline time.Time
}

// A shrinkReply is about the failure at an index of the request: first for the test's log, and then for report.html,
// which takes another run. The last reply may be an error.
type shrinkReply struct {
	Index  int
	Shrunk *report.Shrunk
	Run    *page.Packed
	Error  string
}

// ServeShrink is the main function of the child that shrinks a test's failures, so that the test keeps its verdict
// even if a run hangs or crashes the simulator.
func ServeShrink() error {
	if !child.Attach() {
		return status.Badf("only a test starts this")
	}
	replies := json.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr // A stray print must not break the protocol.
	var request shrinkRequest
	err := json.NewDecoder(os.Stdin).Decode(&request)
	if err == nil {
		err = request.serve(replies)
	}
	if err != nil {
		err = replies.Encode(shrinkReply{Error: err.Error()})
	}
	child.Finished()
	return err
}

func (r *shrinkRequest) serve(replies *json.Encoder) error {
	ctx, m := context.Background(), r.Manifest
	if !r.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, r.Deadline)
		defer cancel()
	}
	runner, err := session.Open(m, os.Stderr)
	if err != nil {
		return err
	}
	digests, err := schedule.DigestsOf(&m.Inputs)
	if err != nil {
		return err
	}
	for i, failure := range r.Failures {
		if ctx.Err() != nil {
			break
		}
		before := runner.Runs()
		runner.Budget = before + shrinkBudget
		var answer shrink.Answer
		if answer.Result, answer.Shrink, err = shrink.Shrink(ctx, runner, failure, shrink.Faults); err != nil {
			return err
		}
		answer.Digests, answer.Runs = digests, runner.Runs()-before
		name := r.fileName(i)
		if err := writeShrunk(filepath.Join(r.Outputs.Dir, name), &answer); err != nil {
			return err
		}
		from := r.Outputs.source(m, name)
		shrunk := &report.Shrunk{Result: answer.Result, Stopped: answer.Shrink.Stopped != "", Command: from.Line(answer.Result, manifest.Replay)}
		if err := replies.Encode(shrinkReply{Index: i, Shrunk: shrunk}); err != nil {
			return err
		}
		if err := replies.Encode(shrinkReply{Index: i, Run: shrunkRun(ctx, runner, answer.Result, from).Pack()}); err != nil {
			return err
		}
	}
	return nil
}

// fileName names the shrunk schedule of a failure. One seed can have several data races, and each gets a file.
func (r *shrinkRequest) fileName(index int) string {
	seed, number := r.Failures[index].Seed, 1
	for _, earlier := range r.Failures[:index] {
		if earlier.Seed == seed {
			number++
		}
	}
	if number == 1 {
		return fmt.Sprintf("seed-%d/shrunk.json", seed)
	}
	return fmt.Sprintf("seed-%d/shrunk-%d.json", seed, number)
}

func writeShrunk(path string, answer *shrink.Answer) error {
	content, err := json.MarshalIndent(answer, "", "  ")
	if err != nil {
		return err
	}
	return text.WriteFile(path, append(content, '\n'))
}
