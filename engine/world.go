// Package engine turns guests, a plan and a seed into a result.
//
// A World is one run: machines on one virtual clock, the network between them, and the faults that strike them. It
// does one thing at a time, in order of virtual time, and between two things it is plain data that Snapshot can copy.
package engine

import (
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/probe"
)

// Setup is what a World is made from. The World changes none of it.
type Setup struct {
	Plan *plan.Plan
	// Guests has every binary that the Plan names.
	Guests map[string]*Guest
	// Data is on every disk from the start, by absolute path.
	Data map[string][]byte
	Seed uint64
	// Schedule, unless it is nil, is the faults that strike instead of those that Seed would draw.
	Schedule []plan.Fault
	// Overrides change the Plan, as a schedule may.
	Overrides plan.Overrides
	// NoNet keeps package net from the network, except through package sim.
	NoNet bool
	// TestFilter is Bazel's --test_filter, for a workload that is a go_test.
	TestFilter string
	// Coverage asks for Result.Coverage.
	Coverage bool
	// Trace, if set, is given every event.
	Trace func(trace.Event)
	// Requests asks for events of the Kind trace.Request too. They change nothing about the run.
	Requests bool

	// preparesImage keeps out of the disk what belongs to one machine, and not to an image.
	preparesImage bool
}

func (s *Setup) anyGuest(is func(*Guest) bool) bool {
	for _, g := range s.Guests {
		if g != nil && is(g) {
			return true
		}
	}
	return false
}

// World is one run. It belongs to one goroutine at a time.
type World struct {
	// Each part has one job, and a file of its name. A part uses only those above it, through the pointers that link
	// sets. The two exceptions are interfaces: the supervisor tells phases of progress, and inbox steps the World.
	cluster    cluster
	agenda     agenda
	active     activeFaults
	coverage   coverageLog
	properties properties
	history    historyLog
	races      raceLog
	symptoms   symptomLog
	judge      judge
	supervisor supervisor
	injector   injector
	operator   operator
	phases     phases
	liveness   liveness
	inbox      inbox

	// pauseAt is where RunUntil stops.
	pauseAt plan.Duration
	// proceed is RunWhile's, while that runs.
	proceed func() bool
	// start, if set, wants a copy of the World when its shared start ends.
	start *Start
	// rerun is set if a machine has an image.
	rerun *rerun
	// tracer is the debugger's, if there is one.
	tracer *probe.Tracer
}

// New returns a World at time 0, before anything has booted.
func New(setup Setup) *World {
	w := &World{cluster: newCluster(setup)}
	w.link()
	if w.judge.err = w.cluster.attachImages(); w.cluster.tracer != nil {
		w.rerun = &rerun{setup: setup}
	}
	w.judge.captureOutputs()
	w.override()
	w.injector.injectAtStart()
	w.phases.begin()
	return w
}

// link points each part at the others, in a new World or a copy.
func (w *World) link() {
	c := &w.cluster
	c.env.Listener = (*hooks)(w)
	w.agenda.env, w.active.cluster, w.coverage.cluster = c.env, c, c
	w.judge.cluster, w.judge.agenda, w.judge.coverage, w.judge.properties, w.judge.history = c, &w.agenda, &w.coverage, &w.properties, &w.history

	w.symptoms.cluster, w.symptoms.agenda, w.symptoms.active, w.judge.symptoms = c, &w.agenda, &w.active, &w.symptoms

	s := &w.supervisor
	s.cluster, s.agenda, s.active, s.coverage, s.judge = c, &w.agenda, &w.active, &w.coverage, &w.judge
	s.progress, s.horizon = &w.phases, (*hooks)(w)
	w.injector.supervisor, w.operator.injector, w.phases.injector = s, &w.injector, &w.injector
	w.liveness.supervisor, w.liveness.properties = s, &w.properties
	w.inbox.world = w
}

// Now returns the virtual time.
func (w *World) Now() plan.Duration { return w.cluster.env.Now }

// Run goes on to the end. An error is the engine's or the host's, and says nothing of the guests.
func (w *World) Run() (*Result, error) { return w.RunUntil(queue.Never) }

// RunUntil does all that happens before a virtual time. The Result is nil unless the run has ended. Stopping changes
// nothing about how it ends. It does not stop in the middle of sim.Model.Check.
func (w *World) RunUntil(limit plan.Duration) (*Result, error) {
	w.pauseAt = max(w.pauseAt, limit)
	w.cluster.do(func() {
		for !w.judge.over() && w.step() {
		}
	})
	if w.rerun != nil {
		w.rerun.until = w.pauseAt
	}
	if w.judge.result != nil && w.judge.err == nil {
		w.judge.err = w.judgeRaces()
	}
	return w.judge.result, w.judge.err
}

// Close gives the World's instances back to their Guests.
func (w *World) Close() { w.cluster.close() }

// step does the next thing, if it comes before pauseAt. At one instant faults come first, then the agenda, the
// network, and the nodes in order.
func (w *World) step() bool {
	c, at := &w.cluster, w.horizon()
	if at >= w.pauseAt {
		return false
	}
	c.env.Now = at
	switch at {
	case c.env.Faults.Next():
		w.injector.injectNext()
	case w.agenda.next():
		w.do(w.agenda.pop())
	case c.nextPacket():
		c.env.Net.Step()
	default:
		var n *node
		if n, w.judge.err = c.stepNode(); w.judge.err == nil {
			w.supervisor.update(n)
		}
	}
	return true
}

// horizon passes on what the network has made ready, and returns when the next thing is due.
func (w *World) horizon() plan.Duration {
	c := &w.cluster
	c.wakeSockets()
	if w.proceed != nil && !w.proceed() {
		w.pauseAt = min(w.pauseAt, c.env.Now+1)
	}
	return min(c.nextWake(), c.nextSibling(), c.nextPacket(), w.agenda.next(), c.env.Faults.Next(), w.pauseAt)
}

// do hands a task that is due to the part that planned it.
func (w *World) do(t task) {
	n := w.cluster.nodes[t.node]
	if t.kind.lapses() && t.epoch != n.epoch {
		return
	}
	switch t.kind {
	case taskBoot:
		w.supervisor.boot(n)
	case taskReady:
		w.supervisor.markReady(n, w.Now())
	case taskKill:
		w.supervisor.killAfterGrace(n)
	case taskRequest:
		w.inbox.serve(n, t.request)
	case taskLiveness:
		w.liveness.check(n, t)
	case taskEndFault:
		w.active.end(func(f *activeFault) bool { return f.id == t.fault })
	case taskEndSharedStart:
		w.endSharedStart()
	case taskStopPreempting:
		n.stopPreempting()
	case taskAdmin:
		if w.phases.current <= working {
			w.operator.administer(t.admin)
		}
	case taskAdvance, taskDeadline, taskSetupDeadline, taskStartFaults, taskStopFaults:
		w.phases.do(t)
	case taskSymptom:
		w.judge.finish(w.symptoms.failure())
	case taskNothing:
	}
}

// hooks is a World as its kernel and its executors call it. It keeps those methods out of the public API.
type hooks World

func (h *hooks) Horizon() plan.Duration { return (*World)(h).horizon() }

func (h *hooks) ReceiveLine(p *kernel.Process, line []byte) {
	h.inbox.hear(h.cluster.nodes[p.Host.Index], p, line)
}

func (h *hooks) ReceiveLog(host *kernel.Host, line string) {
	if h.judge.result == nil {
		h.symptoms.readLine(h.cluster.nodes[host.Index], line)
	}
}
