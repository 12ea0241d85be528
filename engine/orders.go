package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file has what the workload asks the world to do, through package sim. The faults that it orders are not in the
// schedule: they are part of the program, which orders them again when a schedule is followed.

// maxOrdered bounds the faults that a workload can have in force.
const maxOrdered = 2 * plan.MaxNodes

// nodeOrders act on each node that a request names.
var nodeOrders = map[string]func(o *operator, n *node, r *request){
	"crash": (*operator).orderCrash,
	"restart": func(o *operator, n *node, _ *request) {
		n.Record(trace.Fields{Type: trace.TypeAction, Name: string(plan.DoRestart)})
		o.restart(n)
	},
	"signal": func(o *operator, n *node, r *request) {
		name := signalName(int(r.Number))
		n.Record(trace.Fields{Type: trace.TypeSignal, Name: name})
		o.signal(n, name)
	},
	"pause": func(o *operator, n *node, _ *request) {
		o.orderLasting(n, plan.Fault{Kind: plan.Pause, Node: n.Name}, "paused by the workload")
	},
	"resume": func(o *operator, n *node, _ *request) { o.active.endOn(n, plan.Pause) },
}

func (o *operator) order(from *node, r *request) (reply, error) {
	if r.Do == "nodes" {
		return reply{Names: o.env.Names[:len(o.servers())]}, nil
	}
	if !o.isClient(from) {
		return reply{}, errors.New("only the workload and finally can control nodes")
	}
	nodes, err := o.resolve(r)
	if err != nil {
		return reply{}, err
	}
	switch r.Do {
	case "up":
		return reply{Yes: !slices.ContainsFunc(nodes, func(n *node) bool { return !n.is(ready) || n.outOfService() })}, nil
	case "calm":
		from.Record(trace.Fields{Type: trace.TypeFaultsStop})
		o.stopFaults()
	case "strike":
		return reply{}, o.orderRequestFault(nodes, r)
	case "heal":
		o.active.end(func(f *activeFault) bool { return len(f.Cuts) > 0 })
	case "partition":
		o.orderPartition(r.Groups)
	default:
		act := nodeOrders[r.Do]
		if act == nil {
			return reply{}, fmt.Errorf("unknown request %.40q", r.Do)
		}
		for _, n := range nodes {
			act(o, n, r)
			o.update(n)
		}
		o.countDown()
		o.active.noteDisturbance()
	}
	return reply{}, nil
}

// resolve checks a request, and returns the machines that it names.
func (o *operator) resolve(r *request) ([]*node, error) {
	if r.Do == "signal" && !slices.Contains(slices.Collect(maps.Values(plan.Signals)), int(r.Number)) {
		return nil, fmt.Errorf("signal %d cannot be sent; choose from %v", r.Number, slices.Sorted(maps.Keys(plan.Signals)))
	}
	if (r.Do == "pause" || r.Do == "partition") && len(o.active.list) >= maxOrdered {
		return nil, fmt.Errorf("more than %d pauses and partitions are in force", maxOrdered)
	}
	var nodes []*node
	for _, name := range slices.Concat(r.Groups...) {
		switch n := o.named(name); {
		case n == nil:
			return nil, fmt.Errorf("there is no node %.80q; there are %s", name, listNames(o.env.Names))
		case o.isClient(n) && r.Do != "partition" && r.Do != "strike":
			return nil, fmt.Errorf("%s is a machine of the workload, which can only be partitioned", name)
		case slices.Contains(nodes, n):
			return nil, fmt.Errorf("%s is named twice", name)
		default:
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

func (o *operator) orderCrash(n *node, _ *request) {
	if n.wanted() {
		n.goal = goalHeld
	} else if !n.running() { // One that has been removed may still be running, but is not to come back.
		return
	}
	if n.power == powerOff {
		o.stayDown(n)
		return
	}
	o.crashes++
	stream := rng.New(o.env.Seed, "ordered crash", strconv.Itoa(o.crashes))
	f := plan.Fault{At: o.env.Now, Kind: plan.Crash, Node: n.Name, Salt: uint32(stream.Uint64())}
	o.recordFault(trace.TypeOrderedFault, &f, 0, powerLoss(o.losePower(n, &f, 0)))
}

func (o *operator) orderPartition(groups [][]string) {
	f := plan.Fault{Kind: plan.Partition}
	groups = slices.DeleteFunc(slices.Clone(groups), func(group []string) bool { return len(group) == 0 })
	rest := slices.Concat(groups...)
	for _, group := range groups {
		if rest = rest[len(group):]; len(rest) > 0 {
			f.Cuts = append(f.Cuts, bothWays(group, rest)...)
		}
	}
	o.orderLasting(nil, f, "partition by the workload: "+describeCuts(&f))
}

// orderLasting applies a fault, and leaves it in force until someone ends it.
func (o *operator) orderLasting(n *node, f plan.Fault, note string) {
	if handlers[f.Kind].apply(o.supervisor, n, &f) != "" {
		o.recordFault(trace.TypeOrderedFault, &f, o.active.add(f), note)
	}
}
