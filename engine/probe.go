package engine

import (
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/internal/probe"
)

// Probing is what seedfall's own debugger needs of the engine. Its types are internal, and it may change in any release.
type Probing struct{ World *World }

// Prepare is the package's Prepare, with probes. The guest does exactly what it does without them.
func (Probing) Prepare(linked []byte, planner probe.Planner) ([]byte, error) {
	guest, err := wasm.Rewrite(linked, wasm.Options{Probes: planner})
	if err != nil {
		return nil, err
	}
	return guest.Encode(), nil
}

// Follow gives the World's probes to a Tracer. A copy of the World has none.
func (p Probing) Follow(t *probe.Tracer) { p.World.tracer = t }

// Processes returns those that are running, in order of node.
func (p Probing) Processes() (list []probe.Running) {
	for _, n := range p.World.cluster.nodes {
		for _, running := range n.processes {
			process, _ := running.executor.(probe.Process)
			list = append(list, probe.Running{Node: n.Name, Binary: running.binary, Process: process})
		}
	}
	return list
}

// State returns a machine's, as in a Machine.
func (p Probing) State(name string) string { return p.World.cluster.named(name).state() }

func (h *hooks) Tracer() *probe.Tracer { return h.tracer }
