package manifest

import (
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
)

// TestBinary is the name by which a config refers to the Go test binary.
const TestBinary = "test"

// GoTest has the arguments and environment with which the Go test binary would run outside the simulator.
type GoTest struct {
	Args []string          `json:"args"`
	Env  map[string]string `json:"env"`
}

// Apply gives them to every program of the plan that runs the test binary. The plan's own arguments and variables win.
// A nil GoTest changes nothing.
func (t *GoTest) Apply(p *plan.Plan) {
	apply := func(program *plan.Program) {
		if t == nil || program == nil || program.Binary != TestBinary {
			return
		}
		env := map[string]string{}
		maps.Copy(env, t.Env)
		maps.Copy(env, program.Env)
		program.Args, program.Env = slices.Concat(t.Args, program.Args), env
	}
	apply(&p.Workload.Program)
	apply(p.Finally)
	for name, node := range p.Nodes {
		apply(&node.Program)
		apply(node.Checker)
		p.Nodes[name] = node
	}
}
