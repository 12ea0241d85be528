package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/machine"
	"github.com/seedfall/seedfall/engine/internal/traced"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file keeps a node's table of processes in step with its kernel, as programs fork, exec and end.

// tendProcesses returns a process whose end is that of the node's program, or else nil.
func (s *supervisor) tendProcesses(n *node) *process {
	for _, child := range n.Processes[len(n.processes):] {
		p := &process{Process: child, binary: child.Name(), role: n.main().role}
		s.equip(n, p, nil) // One that is to be a Go program is about to exec.
		n.processes = append(n.processes, p)
	}
	for i := 0; i < len(n.processes) && s.judge.err == nil; i++ {
		switch p := n.processes[i]; {
		case !p.executor.Over():
		case p.End.Cause == kernel.Replaced:
			s.replace(n, p)
		case i == 0 || p.End.Cause == kernel.PowerLost || p.End.Cause == kernel.Unsupported || p.executor.Halted().Runaway:
			return p
		default:
			s.endChild(n, p)
			n.processes = slices.Delete(n.processes, i, i+1)
			i = -1 // The signal to its parent may have ended that.
		}
	}
	return nil
}

// equip gives a process what it runs on: the wasm program, or without one the threads that it has.
func (s *supervisor) equip(n *node, p *process, program *machine.Program) bool {
	if program == nil {
		p.executor = traced.New(p.Process, s.tracer, s.plan)
	} else if cpu, err := machine.Start(program, s.horizon, p.Process, s.plan); err == nil {
		p.executor = cpu
	} else {
		s.judge.err = err
		return false
	}
	if n.noPreemption {
		p.executor.StopPreempting()
	}
	p.executor.WatchIdle(n.is(starting) && n.serving())
	return true
}

// replace finishes an exec.
func (s *supervisor) replace(n *node, p *process) {
	s.net()
	s.coverage.keep(p)
	if p == n.main() {
		s.active.endOn(n, plan.GoroutinePause)
	}
	old := p.executor
	var program *machine.Program
	if binary := p.Replace(); binary != "" {
		p.binary, program = binary, s.setup.Guests[binary].program
	} else if p != n.main() {
		p.binary = p.Name()
	}
	if s.equip(n, p, program) {
		old.Close()
	}
}

// endChild leaves it to the child's parent to make something of its end.
func (s *supervisor) endChild(n *node, p *process) {
	s.net()
	s.clear(p)
	r, event := p.outcome(&s.plan.Limits)
	how := r.Message
	if event.Type == trace.TypeExit {
		how = fmt.Sprint("exit ", event.Number)
	}
	for line := range strings.Lines(r.Stack) { // A Go program has crashed, with the console as its standard error.
		n.RecordLine(trace.TypeLog, strings.TrimSuffix(line, "\n"))
	}
	n.Record(trace.Fields{Type: trace.TypeChildEnd, Number: int64(p.ID()), Name: p.binary, Details: how})
}

func (s *supervisor) clear(p *process) {
	s.coverage.keep(p)
	p.Reap()
	p.executor.Close()
}
