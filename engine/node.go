package engine

import (
	"cmp"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

// node is a machine, and what its supervisor knows of it.
type node struct {
	*kernel.Host
	config *plan.Node
	// image is nil unless it runs one.
	image *guestImage
	// program is what it boots, which an operator may change.
	program plan.Program

	goal  goal
	power power
	// processes has those of Host.Processes, in the same order. It is empty while the power is off.
	processes processTable
	// epoch advances whenever the main process starts or ends, or a boot is planned. A task from an earlier one lapses.
	epoch uint32
	// pauses counts the faults that hold its processes.
	pauses int

	// runsOnDisk counts the times that its program has started on its present disk.
	runsOnDisk int
	// replaceDisk is whether it gets a new disk at its next boot.
	replaceDisk bool
	// noPreemption is whether a schedule has turned preemption off, for its present processes and later ones.
	noPreemption bool

	// awaited are the steps of administration that go on once it has booted. Clones share it, so it is only appended
	// to after a Clip.
	awaited []adminStep
	// restarts draws the delays before it boots again, and restartLoop counts those that were very short.
	restarts    rng.Stream
	restartLoop restartLoop
	failures    failureStreak
}

// goal is the state that a node's supervisor is working toward.
type goal uint8

const (
	goalDown    goal = iota // it is on standby, has been removed, or has ended for good
	goalUp                  // it runs, and after its process ends its restart policy decides
	goalRestart             // an operator is restarting it, so it comes back whatever the policy says
	goalHeld                // the workload has crashed it, and it stays down until that restarts it or faults stop
)

// power is whether a machine is on. One whose process has died is still on, and keeps its page cache.
type power uint8

const (
	powerOn power = iota
	powerOff
)

// clone copies all but the executors of the processes.
func (n *node) clone(env *kernel.Env) *node {
	c := *n
	c.Host, c.processes = n.Clone(env), nil
	for i, p := range n.processes {
		copied := *p
		copied.Process, copied.executor = c.Processes[i], nil
		c.processes = append(c.processes, &copied)
	}
	return &c
}

// main returns the process that the supervisor started, or nil.
func (n *node) main() *process { return n.processes.main() }

// running reports whether it has a process.
func (n *node) running() bool { return len(n.processes) > 0 }

// wanted reports whether it is up or will be.
func (n *node) wanted() bool { return n.goal == goalUp || n.goal == goalRestart }

// is reports whether it has a main process, and that is in a state.
func (n *node) is(state processState) bool { return n.running() && n.main().state == state }

// serving reports whether its own program is running. Faults leave a checker alone.
func (n *node) serving() bool { return n.running() && n.main().role == roleServer }

// paused reports whether a fault or SIGSTOP holds its process, of which there must be one.
func (n *node) paused() bool { return n.pauses > 0 || n.main().Stopped }

// down reports whether it counts toward max_down: it should serve and does not, or a fault has stopped it for good.
func (n *node) down() bool {
	if !n.wanted() {
		return n.goal == goalHeld || n.runsOnDisk > 0 && n.config.Restart == plan.RestartNever
	}
	return !n.serving() || n.is(stopping) || n.paused() || n.DiskHangs()
}

// outOfService reports whether it is down for now, and is expected back.
func (n *node) outOfService() bool { return n.goal == goalHeld || n.wanted() && n.down() }

// awaitingBoot reports whether it should be up, and has not yet finished starting.
func (n *node) awaitingBoot() bool { return n.wanted() && !n.is(ready) }

// stopSignals ask a program to end, so that any exit after one is expected.
var stopSignals = []string{"SIGINT", "SIGQUIT", "SIGTERM"}

// signal sends one of plan.Signals. The supervisor must then update the node.
func (n *node) signal(name string) {
	if p := n.main(); n.serving() {
		if p.Signal(plan.Signals[name]); name == "SIGTERM" || name == "SIGINT" {
			p.toldAt = cmp.Or(p.toldAt, n.Env.Now)
		}
		if p.executor.Over() || slices.Contains(stopSignals, name) {
			p.expectEnd(0)
		}
	}
}

// stopPreempting ends the preemption of its goroutines, now and after any restart.
func (n *node) stopPreempting() {
	n.noPreemption = true
	for _, p := range n.processes {
		p.executor.StopPreempting()
	}
}

// showEvictions shows the mappings of its processes what a fault has done to the disk.
func (n *node) showEvictions() {
	for _, p := range n.processes {
		p.ShowEvictions()
	}
}
