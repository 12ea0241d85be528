package engine

import (
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/machine"
	"github.com/seedfall/seedfall/engine/trace"
)

// Snapshot is a World at one moment. It never changes, so goroutines may restore it at once, any number of times.
type Snapshot struct {
	world *World
	// executors has one for each process, in the order of the nodes.
	executors []machine.Saved
	// rerun is set instead of both for a World that has an image.
	rerun *rerun
}

// Snapshot copies the World: memory, disks, network, faults and trace. It shares what has not changed since the last.
// A World that has an image cannot be copied, so Restore then runs it again from the start.
func (w *World) Snapshot() *Snapshot {
	if w.rerun != nil {
		return &Snapshot{rerun: w.rerun.clone()}
	}
	s := &Snapshot{world: w.clone()}
	for _, n := range w.cluster.nodes {
		for _, p := range n.processes {
			s.executors = append(s.executors, p.executor.Save())
		}
	}
	return s
}

// MemorySize returns what a full copy of the processes' memory would take, less the pages that are all zeros.
func (s *Snapshot) MemorySize() (size int) {
	for _, saved := range s.executors {
		size += saved.Size()
	}
	return size
}

// Restore returns a World that goes on as the original would have. It gives its events to sink, which may be nil.
func (s *Snapshot) Restore(sink func(trace.Event)) *World {
	if s.rerun != nil {
		return s.rerun.restore(sink)
	}
	w, saved := s.world.clone(), s.executors
	w.cluster.env.Trace.Sink = sink
	for _, n := range w.cluster.nodes {
		for _, p := range n.processes {
			if w.judge.err == nil {
				p.executor, w.judge.err = saved[0].Restore((*hooks)(w), p.Process)
			}
			saved = saved[1:]
		}
	}
	return w
}

// clone copies all but the executors. TestACopySharesNothingMutable fails if a field is forgotten here.
func (w *World) clone() *World {
	c := *w
	c.tracer = nil
	c.cluster, c.properties = w.cluster.clone(), w.properties.clone()
	c.races, c.symptoms.list = w.races.clone(), slices.Clone(w.symptoms.list)
	c.agenda.tasks = w.agenda.tasks.Clone()
	c.active.list = slices.Clone(w.active.list)
	c.history.events = slices.Clip(w.history.events)
	c.liveness.waiting = maps.Clone(w.liveness.waiting)
	c.inbox.sharedKnobs = maps.Clone(w.inbox.sharedKnobs)
	c.judge.leaks = w.judge.leaks.clone()
	c.link()
	return &c
}
