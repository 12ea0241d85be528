// Package sweep judges many seeds together: stored results, or seeds that it runs itself.
package sweep

import (
	"context"
	"io"
	"sync"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/report/summaryfile"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
)

// Options say what Run runs.
type Options struct {
	Seeds []uint64
	Jobs  int
	Check bool
	// Collector, if set, is given the results in the order of Seeds.
	Collector *summaryfile.Collector
}

// Run runs the seeds, and stops at the first that gets no verdict. Warnings go to log.
func Run(ctx context.Context, m *manifest.Manifest, options Options, log io.Writer) (*report.Summary, error) {
	summary, goldens, err := Expect(m)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	children := pool.New(options.Jobs)
	defer children.Close()
	var (
		mu sync.Mutex
		// The Collector needs results in order, and has had the first collected of them. early holds those that
		// finished before their turn.
		early     = map[int]*engine.Result{}
		collected int
	)
	experiment.Parallel(options.Jobs, len(options.Seeds), func(i int) (more bool) {
		var result *engine.Result
		outcome, err := children.Run(ctx, pool.Job{Inputs: m.Inputs, Seed: options.Seeds[i], Check: options.Check, Coverage: options.Collector != nil}, nil)
		if err == nil {
			result, err = outcome.Result()
		}
		if err != nil {
			stop(err)
			return false
		}
		goldens.Judge(result)
		mu.Lock()
		defer mu.Unlock()
		report.Warn(log, outcome.Warnings...)
		summary.Add(result)
		if options.Collector != nil {
			for early[i] = result; early[collected] != nil; collected++ {
				options.Collector.Add(early[collected])
				delete(early, collected)
			}
		}
		return true
	})
	return summary, context.Cause(ctx)
}
