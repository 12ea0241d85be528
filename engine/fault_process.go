package engine

import (
	"fmt"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the faults that stop a node or slow it down.

func init() {
	handlers[plan.Crash] = handler{draw: withinMaxDown, apply: applyCrash}
	handlers[plan.ClusterCrash] = handler{apply: applyClusterCrash}
	handlers[plan.Kill] = handler{draw: withinMaxDown, apply: applyKill}
	handlers[plan.ChildKill] = handler{draw: withinMaxDown, apply: applyChildKill}
	handlers[plan.Term] = handler{draw: withinMaxDown, apply: applyTerm}
	handlers[plan.Pause] = handler{draw: withinMaxDown, apply: applyPause, undo: undoPause}
	handlers[plan.Slow] = handler{draw: drawSlow, apply: applySlow, undo: undoSlow}
}

// withinMaxDown drops a fault that would take down more nodes than max_down allows.
func withinMaxDown(c *cluster, n *node, _ *plan.Fault) bool {
	return !c.env.Faults.AtMaxDown || n.down()
}

// applyCrash may find the process dead already, and take what a kill left in the page cache.
func applyCrash(s *supervisor, n *node, f *plan.Fault) string {
	if !n.wanted() || n.power == powerOff || n.running() && !n.serving() {
		return ""
	}
	return powerLoss(s.losePower(n, f, f.For))
}

func powerLoss(lost string) string { return strings.TrimSuffix("POWER LOSS: "+lost, ": ") }

func applyClusterCrash(s *supervisor, _ *node, f *plan.Fault) string {
	struck := false
	var losses []string
	stream := faults.Details(f, "nodes")
	for _, n := range s.servers() {
		// Machines do not all boot equally fast.
		own := plan.Fault{At: f.At, Kind: plan.Crash, Node: n.Name, Salt: uint32(stream.Uint64())}
		downFor := f.For + between(&stream, plan.Range{Max: f.For / 2})
		if !n.wanted() || n.power == powerOff || n.config.Reliable {
			continue
		}
		struck = true
		if lost := s.losePower(n, &own, downFor); lost != "" {
			losses = append(losses, n.Name+": "+lost)
		}
	}
	if !struck {
		return ""
	}
	return strings.Join(append([]string{"POWER LOSS on every node"}, losses[:min(len(losses), 5)]...), ". ")
}

func applyKill(_ *supervisor, n *node, f *plan.Fault) string {
	if !n.serving() {
		return ""
	}
	n.main().expectEnd(f.For)
	n.main().Signal(kernel.SIGKILL)
	if n.main().StuckOnDisk() {
		return "kill -9, but the process keeps its sockets and locks while the disk hangs"
	}
	return "kill -9"
}

func applyChildKill(_ *supervisor, n *node, f *plan.Fault) string {
	if !n.serving() || len(n.processes) == 1 {
		return ""
	}
	stream := faults.Details(f, "child")
	child := n.processes[1+stream.Intn(len(n.processes)-1)]
	child.Signal(kernel.SIGKILL)
	n.main().lostChild = true
	return fmt.Sprintf("kill -9 of process %d (%s)", child.ID(), child.binary)
}

func applyTerm(s *supervisor, n *node, f *plan.Fault) string {
	if !n.serving() || n.is(stopping) {
		return ""
	}
	s.terminate(n, f.For)
	return "SIGTERM"
}

func applyPause(s *supervisor, n *node, f *plan.Fault) string {
	if !n.serving() {
		return ""
	}
	n.pauses++
	s.countDown()
	return "paused for " + rounded(f.For)
}

func undoPause(c *cluster, n *node, _ *plan.Fault) string {
	n.pauses--
	c.reschedule(n)
	c.countDown()
	if n.pauses > 0 || !n.running() {
		return ""
	}
	return "resumed"
}

// maxSlowdown keeps the arithmetic of a slow node's clock from overflowing.
const maxSlowdown = 1 << 20

func drawSlow(_ *cluster, n *node, f *plan.Fault) bool {
	stream := faults.Details(f, "amount")
	f.Amount = stream.Between(2, max(2, int64(n.Config.SlowFactor)))
	return true
}

func applySlow(_ *supervisor, n *node, f *plan.Fault) string {
	if !n.wanted() || n.Slowdown > 1 || f.Amount < 2 {
		return ""
	}
	n.Slowdown = min(f.Amount, maxSlowdown)
	return fmt.Sprintf("%d times slower for %s", n.Slowdown, rounded(f.For))
}

func undoSlow(_ *cluster, n *node, _ *plan.Fault) string {
	n.Slowdown = 1
	return "back to full speed"
}
