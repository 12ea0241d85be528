package engine

import (
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/machine"
	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/engine/plan"
)

// process is one run of a program: the kernel's record of it, what it runs on, and what its supervisor expects of it.
type process struct {
	*kernel.Process
	executor machine.Executor
	// binary is its name in Setup.Guests. For a native program that another has started, it is the name of the file.
	binary string
	role   role

	// state only moves forward.
	state processState
	// readyAt is when it became ready. It may be later than the world's time, since a process runs ahead.
	readyAt plan.Duration
	// startedAt is when it started, and toldAt when it was first sent SIGTERM or SIGINT, or 0.
	startedAt, toldAt plan.Duration
	// lostChild is whether a fault has killed another process of its node. It may well exit then, as a script would.
	lostChild bool
	// downFor is how long its node stays down once it has stopped as it was told to, or 0 for a drawn time.
	downFor plan.Duration
}

// isGo reports whether its program is one of the binaries that run on wasm.
func (p *process) isGo() bool { return p.Threads() == nil && p.Memory.Space != nil }

// role is what a process is for.
type role uint8

const (
	roleServer role = iota
	roleChecker
	roleWorkload
	roleFinally
)

type processState uint8

const (
	starting processState = iota
	ready                 // a server that has booted, as far as can be told from outside: it has fallen idle
	stopping              // it has been told to go, so an exit is no failure
)

// expectEnd notes that the process has been told to go.
func (p *process) expectEnd(downFor plan.Duration) { p.state, p.downFor = stopping, downFor }

// processTable has the processes of one node. The first is the one that its supervisor started, and the node's
// program is over when that is.
type processTable []*process

func (t processTable) main() *process {
	if len(t) == 0 {
		return nil
	}
	return t[0]
}

// due returns the process that has to be stepped first, and when. With none, that is queue.Never.
func (t processTable) due(paused bool) (first *process, at plan.Duration) {
	at = queue.Never
	for _, p := range t {
		if next := p.executor.Next(paused); next < at || first == nil {
			first, at = p, next
		}
	}
	return first, at
}

// idle reports whether there are processes and all of them are idle, and since when.
func (t processTable) idle() (since plan.Duration, all bool) {
	for _, p := range t {
		at, idle := p.executor.Idle()
		if !idle {
			return 0, false
		}
		since = max(since, at)
	}
	return since, len(t) > 0
}
