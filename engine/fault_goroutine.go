package engine

import (
	"fmt"
	"path"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/waits"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the fault that pauses one goroutine. It takes three steps. When its time comes, it starts to wait in
// package faults. It is recorded once a goroutine reaches a stop that suits it. And it begins when the world has caught up
// with that goroutine's process, which was running ahead.

func init() {
	handlers[plan.GoroutinePause] = handler{apply: awaitStop, undo: undoGoroutinePause}
}

func awaitStop(s *supervisor, n *node, f *plan.Fault) string {
	s.env.Faults.AwaitStop(n.Index, *f)
	return ""
}

func (h *hooks) PauseGoroutine(p *kernel.Process, pause faults.Pause, goroutine uint64, place waits.Place) bool {
	f := pause.Fault
	f.Note = fmt.Sprintf("goroutine %d paused for %s in %s (%s:%d)", goroutine, rounded(f.For),
		clip(path.Base(place.Function), 100), clip(path.Base(place.File), 100), place.Line)
	if !h.cluster.env.Faults.BeginPause(pause, f.Note) {
		return false
	}
	h.injector.begin(&f)
	return true
}

func (h *hooks) EndGoroutinePauses(p *kernel.Process) {
	h.active.endOn(h.cluster.nodes[p.Host.Index], plan.GoroutinePause)
}

func undoGoroutinePause(c *cluster, n *node, f *plan.Fault) string {
	if !n.running() || !n.main().executor.ResumeGoroutine(f.Salt) {
		return ""
	}
	c.reschedule(n)
	which, _, _ := strings.Cut(f.Note, " paused")
	return which + " resumed"
}
