package experiment

import (
	"context"
	"sync"
	"sync/atomic"
)

// Each calls experiment for 0 to n-1, and counts each call as one run. If the error is one for which Stopped is true,
// experiments 0 to done-1 have finished.
func (r *Runner) Each(ctx context.Context, n int, experiment func(ctx context.Context, i int) error) (done int, err error) {
	before := r.runs
	_, err = r.First(ctx, n, func(ctx context.Context, i int) (bool, error) { return false, experiment(ctx, i) })
	return r.runs - before, err
}

// First returns the lowest of experiments 0 to n-1 that succeeds, or -1. Later ones may run meanwhile, but do not count.
func (r *Runner) First(ctx context.Context, n int, experiment func(ctx context.Context, i int) (bool, error)) (int, error) {
	allowed := n
	if r.Budget > 0 {
		allowed = max(0, min(n, r.Budget-r.runs))
	}
	var (
		mu sync.Mutex
		// end is the lowest experiment that has succeeded or returned an error, and outcome is that error.
		end     = allowed
		outcome error
	)
	running := map[int]context.CancelFunc{}
	Parallel(r.Jobs, allowed, func(i int) (more bool) {
		mu.Lock()
		if i > end {
			mu.Unlock()
			return false
		}
		ctx, cancel := context.WithCancel(WithLabel(ctx, "run %d", r.runs+i+1))
		defer cancel()
		running[i] = cancel
		mu.Unlock()

		ok, err := false, ctx.Err()
		if err == nil {
			ok, err = experiment(ctx, i)
		}
		r.Progress.Step()

		mu.Lock()
		defer mu.Unlock()
		delete(running, i)
		if (ok || err != nil) && i < end {
			end, outcome = i, err
			for later, cancel := range running {
				if later > i {
					cancel()
				}
			}
		}
		return true
	})
	defer func() { r.Progress.settle(r.runs) }()
	switch r.runs += end; {
	case outcome != nil:
		return -1, outcome
	case end < allowed:
		r.runs++
		return end, nil
	case allowed < n:
		return -1, ErrBudget
	}
	return -1, nil
}

// Parallel calls do(0) to do(n-1), in order of starting, on at most jobs goroutines. A goroutine stops once do returns
// false.
func Parallel(jobs, n int, do func(i int) (more bool)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(max(jobs, 1), n) {
		group.Go(func() {
			for i := int(next.Add(1) - 1); i < n && do(i); i = int(next.Add(1) - 1) {
			}
		})
	}
	group.Wait()
}
