// Package traced is the machine.Executor of a native program. It decides when each thread takes its next step.
//
// Such a program has no fuel, so the code between two system calls takes a drawn time, however long it really runs. That
// code runs at the start of its time and the call is served at the end, so the seed orders both against other threads.
package traced

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/machine"
	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/internal/waits"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

const (
	// A stretch of code takes from leastStretch to mostStretch, and a thread starts on it within mostDelay of being able to.
	leastStretch, mostStretch = 500, 3 * plan.Microsecond
	mostDelay                 = 2 * plan.Microsecond
	// One step in stallOdds is put off for up to longestStall, as if the thread had lost its CPU.
	stallOdds    = 256
	longestStall = 500 * plan.Microsecond
	// A thread that spins is looked at again after leastSpin, or a part of the time for which it has been busy.
	leastSpin, spinGrowth = 100 * plan.Microsecond, 4
)

// Executor runs one process.
type Executor struct {
	process  *kernel.Process
	platform amd64.Platform
	limits   *plan.Limits
	halt     machine.Halt
	watched  bool
	// steady is whether every step takes the same time, as under the strategy none.
	steady bool
	stream rng.Stream
	// steppedAt is when a thread last took a step.
	steppedAt plan.Duration
}

// New returns the Executor of a process whose threads are on platform.
func New(process *kernel.Process, platform amd64.Platform, p *plan.Plan) *Executor {
	e := &Executor{process: process, platform: platform, limits: &p.Limits, steady: p.Preempt.Strategy == plan.PreemptNone}
	e.Reseed()
	for _, t := range process.Threads() {
		t.Due = e.now() + e.draw(0, mostDelay)
	}
	return e
}

func (e *Executor) now() plan.Duration { return e.process.Host.Env.Now }

// draw returns how long a step takes.
func (e *Executor) draw(least, most plan.Duration) plan.Duration {
	d := (least + most) / 2
	if !e.steady {
		if d = plan.Duration(e.stream.Between(int64(least), int64(most))); e.stream.Intn(stallOdds) == 0 {
			d += plan.Duration(e.stream.Logarithmic(int64(most), int64(longestStall)))
		}
	}
	return d * plan.Duration(e.process.Host.Slowdown)
}

// first returns the thread that is due first. A new one is due at once.
func (e *Executor) first() (first *kernel.Thread, at plan.Duration) {
	at = queue.Never
	for _, t := range e.process.Threads() {
		if t.Due < at {
			first, at = t, t.Due
		}
	}
	return first, at
}

// Next implements machine.Executor.
func (e *Executor) Next(paused bool) plan.Duration {
	p := e.process
	at := min(p.NextCompletion(), p.Host.NextTimer())
	switch {
	case p.End.Over(), !paused && !p.Stopped && p.HasEvents():
		return e.now()
	case !paused && !p.Stopped:
		_, due := e.first()
		at = min(at, due)
	}
	return max(at, e.now())
}

// Step implements machine.Executor.
func (e *Executor) Step() error {
	p := e.process
	switch now := e.now(); {
	case p.End.Over():
	case p.Host.NextTimer() <= now:
		p.Host.FireTimer()
	case p.NextCompletion() <= now:
		p.Complete()
	case p.HasEvents():
		p.WakeThreads(func(t *kernel.Thread) { t.Due = now + e.draw(0, mostDelay) })
	default:
		t, _ := e.first()
		if err := e.advance(t); err != nil {
			return err
		}
	}
	return e.platform.Err()
}

// advance takes a thread one step further.
func (e *Executor) advance(t *kernel.Thread) error {
	var took plan.Duration
	if e.steppedAt = e.now(); t.State == kernel.Ready {
		if err := e.explain(t, t.Run()); err != nil {
			return err
		}
		if took = e.draw(leastStretch, mostStretch); t.Spinning {
			took += max(leastSpin, t.Busy/spinGrowth) * plan.Duration(e.process.Host.Slowdown)
		}
	} else {
		took = t.Serve()*plan.Duration(e.process.Host.Slowdown) + e.draw(0, mostDelay)
	}
	computed := took / plan.Duration(e.process.Host.Slowdown)
	e.process.CPUTime += computed
	if t.Due, t.Busy = e.now()+took, t.Busy+computed; t.State == kernel.Waiting {
		t.Due, t.Busy = max(t.Deadline(), t.Due), 0
	}
	if t.Busy > e.limits.Busy {
		e.halt.Runaway = true
		e.process.ReportThreads()
	}
	return nil
}

// explain returns the error of a thread that the host's watchdog has stopped.
func (e *Executor) explain(t *kernel.Thread, cause amd64.Cause) error {
	switch {
	case cause == amd64.Unfinished && !t.Spinning:
		return fmt.Errorf("%s: %v has computed for %v with no system call, at %v. Only one thread runs at a time, "+
			"so one that spins until another acts never ends", e.process.Host.Name, t, kernel.SpinLimit, e.now())
	case cause == amd64.TooLarge:
		return fmt.Errorf("%s: %v uses more than %v (limits.memory), at %v", e.process.Host.Name, t, e.limits.Memory, e.now())
	default:
		return nil
	}
}

// Over implements machine.Executor.
func (e *Executor) Over() bool { return e.process.End.Over() || e.halt.Runaway }

// Halted implements machine.Executor.
func (e *Executor) Halted() machine.Halt { return e.halt }

// Close implements machine.Executor. The kernel or the Platform closes the threads.
func (e *Executor) Close() {}

// WatchIdle implements machine.Executor.
func (e *Executor) WatchIdle(on bool) { e.watched = on }

// Idle implements machine.Executor.
func (e *Executor) Idle() (since plan.Duration, idle bool) {
	busy := func(t *kernel.Thread) bool { return !t.Idle() }
	return e.steppedAt, e.watched && !e.process.HasEvents() && !slices.ContainsFunc(e.process.Threads(), busy)
}

// SetRates implements machine.Executor.
func (e *Executor) SetRates(drift, monotonicDrift int64) {
	e.process.Host.Clock.SetRates(e.now(), drift, monotonicDrift)
}

// Reseed implements machine.Executor.
func (e *Executor) Reseed() {
	h := e.process.Host
	e.stream = rng.New(h.Env.Seed, "threads", h.Name, strconv.Itoa(e.process.ID()))
}

// Rescale implements machine.Executor.
func (e *Executor) Rescale(*plan.Preempt) {}

// StopPreempting implements machine.Executor.
func (e *Executor) StopPreempting() { e.steady = true }

// ResumeGoroutine implements machine.Executor.
func (e *Executor) ResumeGoroutine(uint32) bool { return false }

// Dump implements machine.Executor, with a list of threads.
func (e *Executor) Dump() error {
	e.process.ReportThreads()
	return nil
}

// DumpAll implements machine.Executor.
func (e *Executor) DumpAll() (whole bool, err error) { return true, e.Dump() }

// Census implements machine.Executor.
func (e *Executor) Census() abi.Census { return abi.Census{} }

// Look implements machine.Executor. There are no goroutines that it knows of.
func (e *Executor) Look(bool) (goroutines []waits.Goroutine, whole bool, err error) {
	return nil, true, nil
}

// Save implements machine.Executor. A world with an image is run again, and never copied.
func (e *Executor) Save() machine.Saved { panic("traced: a native process is being copied") }
