package sweep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/report/page"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// maxOutput bounds the trace of one seed, and its logs together.
const maxOutput = 16 << 20

// writeFailures writes a directory seed-N for the first seed of each failure, with its schedule, stack, trace and logs.
// It adds each complete trace to traces, and gives its failure a Story.
func writeFailures(ctx context.Context, dir string, m *manifest.Manifest, failures []*report.Failure, traces map[uint64]*page.Recorder) error {
	if len(failures) == 0 {
		return nil
	}
	p, err := manifest.ReadPlan(m.Plan)
	if err != nil {
		return err
	}
	digests, err := schedule.DigestsOf(&m.Inputs)
	if err != nil {
		return err
	}
	children := pool.New(1)
	defer children.Close()
	var errs []error
	for _, f := range failures {
		r := f.First
		dir := filepath.Join(dir, fmt.Sprintf("seed-%d", r.Seed))
		if err := os.MkdirAll(filepath.Join(dir, "logs"), 0o777); err != nil {
			return err
		}
		errs = append(errs, schedule.Of(r, digests).Write(filepath.Join(dir, "schedule.json")))
		if r.Stack != "" {
			errs = append(errs, os.WriteFile(filepath.Join(dir, "stack.txt"), []byte(text.Lines(r.Stack)), 0o666))
		}
		recorded := &page.Recorder{}
		err := writeTrace(ctx, dir, children, pool.Job{Inputs: m.Inputs, Seed: r.Seed, Requests: true}, p, r, recorded)
		if errs = append(errs, err); err == nil {
			traces[r.Seed], f.Story = recorded, recorded.Story(r)
		}
	}
	return errors.Join(errs...)
}

// writeTrace runs a seed again to write its trace and logs, since a stored result has only the end of the trace.
func writeTrace(ctx context.Context, dir string, children *pool.Pool, job pool.Job, p *plan.Plan, stored *engine.Result, recorded *page.Recorder) error {
	width := report.NodeWidth(p)
	whole := &excerpt{limit: maxOutput}
	logs := map[string]*excerpt{}
	var history []byte // The engine bounds it.
	outcome, runErr := children.Run(ctx, job, func(e trace.Event) {
		whole.add(report.Event(e, width))
		recorded.Add(e)
		if e.Kind == trace.History {
			history = append(append(history, e.Text...), '\n')
		}
		if e.Kind == trace.Log {
			if logs[e.Node] == nil {
				logs[e.Node] = newLog(p)
			}
			logs[e.Node].add(report.LogLine(e))
		}
	})
	if errors.Is(runErr, context.DeadlineExceeded) {
		runErr = fmt.Errorf("seed %d: the test's timeout leaves no time for its whole trace; replay prints it", job.Seed)
	}
	errs := []error{runErr, os.WriteFile(filepath.Join(dir, "trace.txt"), whole.bytes(), 0o666)}
	if history != nil {
		errs = append(errs, os.WriteFile(filepath.Join(dir, "history.jsonl"), history, 0o666))
	}
	for node, log := range logs {
		errs = append(errs, os.WriteFile(filepath.Join(dir, "logs", node+".log"), log.bytes(), 0o666))
	}
	if runErr == nil {
		again, err := outcome.Result()
		if err == nil && again.TraceHash != stored.TraceHash {
			err = fmt.Errorf("seed %d is nondeterministic, which is a bug in seedfall: its trace hash was %s, and is now %s",
				job.Seed, stored.TraceHash, again.TraceHash)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// excerpt keeps lines up to a limit in bytes. Beyond it, it keeps the first quarter and drops from the middle.
type excerpt struct {
	limit    int
	head     []byte
	tail     []string
	tailSize int
	dropped  int
}

// newLog gives the log of one machine its share of maxOutput.
func newLog(p *plan.Plan) *excerpt { return &excerpt{limit: maxOutput / len(p.Machines())} }

func (x *excerpt) add(line string) {
	if x.tail == nil && len(x.head)+len(line) <= x.limit/4 {
		x.head = append(x.head, line...)
		return
	}
	x.tail, x.tailSize = append(x.tail, line), x.tailSize+len(line)
	for len(x.head)+x.tailSize > x.limit {
		x.tail, x.tailSize = x.tail[1:], x.tailSize-len(x.tail[0])
		x.dropped++
	}
}

func (x *excerpt) bytes() []byte {
	out := slices.Clone(x.head)
	if x.dropped > 0 {
		out = fmt.Appendf(out, "[%s left out; replay prints them all]\n", text.Count(x.dropped, "line"))
	}
	for _, line := range x.tail {
		out = append(out, line...)
	}
	return out
}

// RemoveOutputs removes from a directory what Judge may have written there, and nothing else.
func RemoveOutputs(dir string) error {
	for _, pattern := range []string{SummaryFile, pageFile, "seed-[0-9]*", "pin-[0-9]*.json"} {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are valid.
		for _, name := range names {
			if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
