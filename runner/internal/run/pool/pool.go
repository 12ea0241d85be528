// Package pool runs seeds in child processes that keep their guests loaded. A child runs one seed at a time, so if it
// hangs or crashes, no other seed is lost.
package pool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// Role is the child.Role whose main function is Serve.
const Role = "seeds"

// DefaultWatchdog is the wall-clock time that a job may take. It allows for compiling large guests again.
const DefaultWatchdog = 15 * time.Minute

// maxIdle is how long an unused child lives. Without a limit, it would hold its memory for the hours that Bazel keeps a
// worker.
const maxIdle = 5 * time.Minute

// Job is one run.
type Job struct {
	// Dir is what the paths of Inputs are relative to.
	Dir string
	manifest.Inputs
	// Digests identify the contents of Inputs, by path. A path with no digest must not change while the pool lives.
	Digests map[string]string

	Seed uint64
	// Follow makes the run follow Schedule, even an empty one, and draw no faults.
	Follow    bool
	Schedule  []plan.Fault
	Overrides plan.Overrides
	// Check runs it twice. If the runs differ, the verdict is engine.Nondeterministic.
	Check bool
	// Coverage asks for Result.Coverage.
	Coverage bool
	// Requests asks for their events too.
	Requests bool
	// Inspect, if set, asks for Outcome.Inside.
	Inspect *Inspect
	// Watchdog overrides DefaultWatchdog.
	Watchdog time.Duration
}

// Outcome is how a job ended.
type Outcome struct {
	Verdict engine.Verdict
	// JSON is the engine.Result, as it is stored.
	JSON     []byte
	Warnings []string
	// Inside is the engine.Inspection of a job whose Inspect is set, as JSON.
	Inside []byte
}

// Result decodes the outcome.
func (o *Outcome) Result() (*engine.Result, error) {
	var result engine.Result
	return &result, json.Unmarshal(o.JSON, &result)
}

type request struct {
	Job
	Trace bool
}

// A reply is a batch of events or, last of all, an outcome or an error.
type reply struct {
	Events  []trace.Event
	Outcome *Outcome
	Error   string
	Status  status.Code
}

// worker is one child process.
type worker struct {
	process *child.Process[request, reply]
	plan    string // of its last job
	retire  *time.Timer
}

// Pool is a set of children. It is safe for concurrent use.
type Pool struct {
	slots chan struct{}
	mu    sync.Mutex
	idle  []*worker // the most recently used last
	// warned has the warnings already given. It is cleared when an idle child is closed.
	warned map[string]bool
}

// New returns a pool that runs at most size jobs at once. It starts children as they are needed.
func New(size int) *Pool { return &Pool{slots: make(chan struct{}, size), warned: map[string]bool{}} }

// Run runs a job, and gives its events to sink unless that is nil. An error is never a verdict.
func (p *Pool) Run(ctx context.Context, job Job, sink func(trace.Event)) (*Outcome, error) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if job.Watchdog == 0 {
		job.Watchdog = DefaultWatchdog
	}
	var warnings []string
	for m := p.take(job.Plan); ; m = nil {
		reused := m != nil
		if !reused {
			process, err := child.Start[request, reply](Role)
			if err != nil {
				return nil, err
			}
			m = &worker{process: process}
		}
		var last reply
		replied := false
		err := m.process.Call(ctx, request{job, sink != nil}, job.Watchdog, func(r reply) bool {
			for _, event := range r.Events {
				sink(event)
			}
			last, replied = r, true
			return r.Outcome != nil || r.Error != ""
		})
		switch {
		case err != nil && ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, child.ErrWatchdog):
			return nil, fmt.Errorf("seed %d: %w", job.Seed, child.Overdue(job.Watchdog))
		case err != nil && reused && !replied:
			// The child may have died while idle, or because of an earlier seed. Try once more with a new one.
			warnings = append(warnings, fmt.Sprintf("seed %d was run again after its simulator died: %v", job.Seed, err))
			continue
		case err != nil:
			return nil, fmt.Errorf("seed %d: the simulator died, with no verdict: %w", job.Seed, err)
		case last.Error != "":
			m.process.Close()
			if last.Status == status.BadInput {
				return nil, status.Badf("%s", last.Error)
			}
			return nil, fmt.Errorf("seed %d: %s", job.Seed, last.Error)
		}
		m.plan = job.Plan
		p.put(m)
		last.Outcome.Warnings = append(warnings, p.newWarnings(last.Outcome.Warnings)...)
		return last.Outcome, nil
	}
}

// newWarnings leaves out those that another child has given, since each child loads the same guests.
func (p *Pool) newWarnings(warnings []string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(warnings, func(warning string) bool {
		given := p.warned[warning]
		p.warned[warning] = true
		return given
	})
}

// take returns an idle child, if possible one that has the right guests, or nil.
func (p *Pool) take(plan string) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	best := 0
	for i, m := range p.idle {
		if m.plan == plan {
			best = i
		}
	}
	m := p.idle[best]
	p.idle = slices.Delete(p.idle, best, best+1)
	m.retire.Stop()
	return m
}

func (p *Pool) put(m *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, m)
	m.retire = time.AfterFunc(maxIdle, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := slices.Index(p.idle, m); i >= 0 {
			p.idle = slices.Delete(p.idle, i, i+1)
			m.process.Close()
			clear(p.warned)
		}
	})
}

// Close ends the children. No job may be running.
func (p *Pool) Close() {
	for m := p.take(""); m != nil; m = p.take("") {
		m.process.Close()
	}
}
