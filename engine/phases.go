package engine

import (
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// phases takes a run from its boot to its end, and says when faults may strike.
type phases struct {
	*injector
	// current only moves forward.
	current phase
	// heldBack is whether the nodes have booted, and the workload waits only for SetupComplete.
	heldBack bool
	// workingSince is when the workload started.
	workingSince plan.Duration
}

// phase is how far a run has come.
type phase uint8

const (
	booting    phase = iota // the workload waits for the nodes
	working                 // it runs, under faults
	recovering              // it has passed, and finally waits for the nodes
	finishing               // finally runs
)

func (ph *phases) begin() {
	for _, n := range ph.servers() {
		if !n.config.Standby {
			ph.bootAfter(n, 0)
		}
	}
	if ph.plan.Faults.DuringBoot {
		ph.planFaults()
	}
	ph.agenda.after(longestBoot, task{kind: taskAdvance, phase: booting})
	ph.nodeSettled()
}

// do does one of the tasks that phases plans, unless the run has moved on since.
func (ph *phases) do(t task) {
	switch {
	case t.kind == taskAdvance && t.phase == ph.current:
		ph.advance()
	case t.kind == taskDeadline && (t.phase == working) == (ph.current == working):
		ph.timeOut()
	case t.kind == taskSetupDeadline && !ph.isSetUp():
		ph.judge.finish(Result{Verdict: Timeout, Explanation: ph.judge.likelyCause(nil), Message: fmt.Sprintf(
			"no node called SetupComplete within %s (duration), and workload.after_setup waits for that", ph.plan.Duration)})
	case t.kind == taskStartFaults && ph.current <= working:
		ph.env.Faults.Start(ph.env.Now)
	case t.kind == taskStopFaults && ph.current <= working:
		ph.env.Faults.Close()
	}
}

func (ph *phases) isSetUp() bool { return ph.judge.properties.setupComplete }

// planFaults counts faults.after and faults.until from now, unless faults wait for something more.
func (ph *phases) planFaults() {
	f := &ph.plan.Faults
	until := ph.faultsUntil()
	if ph.sharing || f.AfterSetup && !ph.isSetUp() || until <= f.After {
		return
	}
	ph.agenda.after(f.After, task{kind: taskStartFaults})
	if until != queue.Never {
		ph.env.Faults.CloseAt(ph.env.Now + until)
		ph.agenda.after(until, task{kind: taskStopFaults})
	}
}

// faultsUntil returns how long from now faults.until and faults.calm allow faults, or queue.Never.
func (ph *phases) faultsUntil() plan.Duration {
	f, until := &ph.plan.Faults, queue.Never
	if f.Until != 0 {
		until = f.Until
	}
	if f.Calm > 0 {
		left := ph.plan.Duration
		if ph.current == working {
			left -= ph.env.Now - ph.workingSince
		}
		until = min(until, left-plan.Duration(float64(ph.plan.Duration)*float64(f.Calm)))
	}
	return until
}

// planLateFaults plans the faults that were due by now, and waited for SetupComplete or the end of the shared start.
func (ph *phases) planLateFaults() {
	if ph.plan.Faults.DuringBoot || ph.current == working {
		ph.planFaults()
	}
}

// setupCompleted lets whatever waited for SetupComplete go on.
func (ph *phases) setupCompleted() {
	if ph.sharing {
		ph.agenda.after(sharingEnds, task{kind: taskEndSharedStart})
	} else if ph.plan.Faults.AfterSetup {
		ph.planLateFaults()
	}
	if ph.heldBack {
		ph.agenda.after(0, task{kind: taskAdvance, phase: booting})
	}
}

// nodeSettled moves on from booting or recovering if every node that should be up is.
func (ph *phases) nodeSettled() {
	if ph.current != booting && ph.current != recovering || slices.ContainsFunc(ph.servers(), (*node).awaitingBoot) {
		return
	}
	at := ph.env.Now
	for _, n := range ph.servers() {
		if n.running() {
			at = max(at, n.main().readyAt)
		}
	}
	ph.agenda.after(at-ph.env.Now, task{kind: taskAdvance, phase: ph.current})
}

// advance starts the workload, or finally.
func (ph *phases) advance() {
	if ph.current == booting && ph.plan.Workload.AfterSetup && !ph.isSetUp() {
		if !ph.heldBack {
			ph.heldBack = true
			ph.agenda.after(ph.plan.Duration, task{kind: taskSetupDeadline})
		}
		return
	}
	if ph.current++; ph.current == finishing {
		ph.launch(ph.workload(), roleFinally, ph.plan.Finally)
		return
	}
	ph.workingSince = ph.env.Now
	ph.agenda.after(ph.plan.Duration, task{kind: taskDeadline, phase: working})
	if !ph.plan.Faults.DuringBoot {
		ph.planFaults()
	}
	for i, action := range ph.plan.Admin {
		ph.agenda.after(action.At, task{kind: taskAdmin, admin: adminStep{action: i}})
	}
	for _, n := range ph.clients() {
		if ph.judge.err == nil {
			ph.launch(n, roleWorkload, &ph.plan.Workload.Program)
		}
	}
}

// clientPassed ends the run, or starts its recovery, once the last of the workload's machines has passed.
func (ph *phases) clientPassed() {
	if slices.ContainsFunc(ph.clients(), (*node).running) {
		return
	}
	if ph.current == finishing || ph.plan.Finally == nil {
		ph.judge.finish(Result{Verdict: Pass})
		return
	}
	ph.current = recovering
	ph.stopFaults()
	ph.continueStopped()
	ph.agenda.after(ph.plan.Duration, task{kind: taskDeadline, phase: recovering})
	ph.nodeSettled()
}

// continueStopped undoes each SIGSTOP, since whoever sent it will not.
func (ph *phases) continueStopped() {
	for _, n := range ph.servers() {
		if n.serving() && n.main().Stopped {
			n.Record(trace.Fields{Type: trace.TypeSignal, Name: "SIGCONT"})
			n.signal("SIGCONT")
			ph.active.noteDisturbance()
			ph.update(n)
		}
	}
}

// timeOut ends a run whose workload or finally has used up its time.
func (ph *phases) timeOut() {
	late, what := slices.IndexFunc(ph.clients(), (*node).running), "the workload did not end"
	n := ph.clients()[max(late, 0)]
	switch ph.current {
	case finishing:
		what = "finally did not end"
	case recovering:
		what = "the node did not come back"
		if i := slices.IndexFunc(ph.servers(), (*node).awaitingBoot); i >= 0 {
			n = ph.servers()[i]
		}
	}
	r := Result{Verdict: Timeout, Node: n.Name, Message: fmt.Sprintf("%s within %s (duration)", what, ph.plan.Duration)}
	if ph.nextWake() == queue.Never && ph.nextPacket() == queue.Never && len(ph.active.list) == 0 &&
		!slices.ContainsFunc(ph.servers(), (*node).down) {
		r.Verdict, r.Class, r.Message = Fail, Deadlock, "every process waits for another, and nothing is on its way"
	}
	r.Explanation = ph.judge.likelyCause(n)
	if p := n.main(); p != nil && ph.judge.err == nil {
		ph.env.Faults.Stop()
		ph.running, ph.stepping = n, p
		ph.judge.err = p.executor.Dump()
		r.Stack = p.Console.Report()
	}
	ph.judge.finish(r)
}
