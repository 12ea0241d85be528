package engine

import (
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// operator does what a person or a script would do to a cluster: the plan's admin actions, here, and what the workload
// orders, in orders.go.
type operator struct {
	*injector
	// crashes counts those that the workload has ordered.
	crashes int
}

// adminStep is one node of one of the plan's actions.
type adminStep struct{ action, node int }

func (o *operator) administer(step adminStep) {
	action := &o.plan.Admin[step.action]
	if step.node >= len(action.Nodes) {
		return
	}
	n := o.named(action.Nodes[step.node])
	if action.Signal != "" {
		n.Record(trace.Fields{Type: trace.TypeSignal, Name: action.Signal})
	} else {
		n.Record(trace.Fields{Type: trace.TypeAction, Name: string(action.Do)})
	}
	if action.Binary != "" {
		n.program.Binary = action.Binary
	}
	if action.Args != nil {
		n.program.Args = *action.Args
	}
	step.node++
	o.active.noteDisturbance()

	switch action.Do {
	case plan.DoSignal:
		o.signal(n, action.Signal)
	case plan.DoAdd:
		if !n.wanted() && n.running() {
			n.goal = goalUp
		} else if !n.wanted() {
			o.bootAfter(n, 0)
		}
	case plan.DoRemove:
		if n.goal = goalDown; n.running() {
			o.terminate(n, 0)
		} else {
			o.stayDown(n)
		}
	case plan.DoRestart, plan.DoReplaceDisk:
		n.replaceDisk = n.replaceDisk || action.Do == plan.DoReplaceDisk
		if !n.wanted() {
			break // It takes effect if the node is added.
		}
		o.restart(n)
		n.awaited = append(slices.Clip(n.awaited), step)
		o.update(n)
		return
	}
	o.update(n)
	o.countDown()
	o.agenda.after(action.Gap, task{kind: taskAdmin, admin: step})
}

// restart stops a node's program and starts it again, or boots a node that was to stay down.
func (o *operator) restart(n *node) {
	if n.running() {
		n.goal = goalRestart
		o.terminate(n, 0)
	} else if !n.wanted() {
		o.bootAfter(n, 0)
	}
}
