package engine

import (
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/engine/plan"
)

// agenda is what the World has decided to do later. Tasks that are due at one instant keep the order they were planned in.
type agenda struct {
	env    *kernel.Env
	tasks  queue.Queue[task]
	serial uint64
}

// task is a value and not a closure, so that it can be copied into another World.
type task struct {
	kind taskKind
	// node, if the task is about one, is its index, and epoch is the node's when the task was planned.
	node  int
	epoch uint32
	// phase is the one that a taskAdvance or a taskDeadline belongs to.
	phase phase
	fault int64 // the id of an activeFault
	admin adminStep
	// request is what a taskRequest or a taskLiveness is about.
	request *request
}

// taskKind says what World.do does.
type taskKind uint8

const (
	taskBoot taskKind = iota
	taskReady
	taskRequest
	taskKill
	taskAdvance
	taskDeadline
	taskStartFaults
	taskStopFaults
	taskEndFault
	taskAdmin
	taskStopPreempting
	taskEndSharedStart
	taskLiveness
	taskSetupDeadline
	taskSymptom
	taskNothing
)

// lapses reports whether such a task is dropped once its node's epoch has moved on.
func (k taskKind) lapses() bool {
	return k == taskBoot || k == taskReady || k == taskRequest || k == taskKill
}

func (a *agenda) after(d plan.Duration, t task) {
	a.serial++
	a.tasks.Push(a.env.Now+d, a.serial, t)
}

// forNode plans a task for a node in its present epoch.
func (a *agenda) forNode(d plan.Duration, kind taskKind, n *node) {
	a.after(d, task{kind: kind, node: n.Index, epoch: n.epoch})
}

// interrupt suspends the running process at its next system call.
func (a *agenda) interrupt() { a.after(0, task{kind: taskNothing}) }

func (a *agenda) next() plan.Duration { return a.tasks.Next() }

func (a *agenda) pop() task {
	_, t := a.tasks.Pop()
	return t
}
