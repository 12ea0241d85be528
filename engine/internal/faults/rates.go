package faults

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

// opKinds are the kinds that strike an operation. A node has a counter for each.
var opKinds = slices.Clone(plan.OpKinds)

func opIndex(kind plan.Kind) int { return slices.Index(opKinds, kind) }

// level returns the rate or the chance that a plan gives a kind of fault on a machine, or with "" in the whole world.
func level(p *plan.Plan, spec *plan.Spec, machine string, node *plan.NodeFaults) float64 {
	switch {
	case spec.Trigger == plan.AtStart || (spec.Scope == plan.ScopeWorld) != (machine == ""):
		return 0
	case node != nil:
		return spec.Level(&p.Faults, node)
	case machine == "" || spec.Scope == plan.ScopeMachine:
		return spec.Level(&p.Faults, &p.Faults.NodeFaults)
	}
	return 0
}

// levels calls visit for each kind of fault that is on: first those of the world, whose index is -1, and then those of
// each machine.
func levels(p *plan.Plan, machines []string, visit func(index int, name string, spec *plan.Spec, level float64)) {
	for i, name := range append([]string{""}, machines...) {
		var faults *plan.NodeFaults
		node, ok := p.Nodes[name]
		if ok {
			faults = &node.Faults
		}
		for spec := range plan.Specs() {
			if l := level(p, spec, name, faults); l > 0 && !node.Spared(spec) {
				visit(i-1, name, spec, l)
			}
		}
	}
}

// Scale is what a seed multiplies the rate of a kind of fault by. Under swarm that is 0 for half of the seeds, since
// one kind of fault can hide the bugs of another, and from 1/4 to 4 for the rest. Powers of two do not round.
func Scale(p *plan.Plan, seed uint64, kind plan.Kind) float64 {
	if !p.Swarm {
		return 1
	}
	stream := rng.New(seed, "swarm", string(kind))
	if stream.Bool() {
		return 0
	}
	return float64(int(1)<<stream.Intn(5)) / 4
}

// Configured lists the kinds to which a plan gives a rate or a chance, in order of name.
func Configured(p *plan.Plan) []plan.Kind {
	var kinds []plan.Kind
	levels(p, p.Machines(), func(_ int, _ string, spec *plan.Spec, _ float64) { kinds = append(kinds, spec.Kind) })
	slices.Sort(kinds)
	return slices.Compact(kinds)
}
