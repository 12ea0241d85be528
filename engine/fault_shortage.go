package engine

import (
	"fmt"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the faults that leave a node short of descriptors or of memory.

func init() {
	handlers[plan.FDExhaustion] = handler{draw: drawMode, apply: applyFDExhaustion, undo: undoFDExhaustion}
	handlers[plan.OOM] = handler{apply: applyOOM, undo: undoOOM}
}

// applyFDExhaustion spares a program that is starting, which may well give up if it cannot listen. The fault ends with
// the process.
func applyFDExhaustion(_ *supervisor, n *node, f *plan.Fault) string {
	if !n.serving() || n.is(starting) {
		return ""
	}
	n.main().UseUpDescriptors(f.Mode == plan.ModeENFILE)
	return fmt.Sprintf("too many open files (%s) for %s", strings.ToUpper(string(f.Mode)), rounded(f.For))
}

func undoFDExhaustion(_ *cluster, n *node, _ *plan.Fault) string {
	if !n.running() || !n.main().FreeDescriptors() {
		return ""
	}
	return "descriptors are free again"
}

// applyOOM leaves the kill to the kernel, when the heap grows, unless the process is the obvious victim already.
// How much memory a native program uses depends on the host, so that is spared.
func applyOOM(s *supervisor, n *node, f *plan.Fault) string {
	if !n.serving() || !n.main().isGo() {
		return ""
	}
	size := n.main().HeapSize()
	n.UseUpMemory(size)
	if size > s.plan.Limits.Memory/2 && withinMaxDown(s.cluster, n, f) {
		n.main().OOMKill(size)
	}
	return fmt.Sprintf("short of memory for %s: the process has %s, and no more is free", rounded(f.For), roundedSize(uint64(size)))
}

func undoOOM(_ *cluster, n *node, _ *plan.Fault) string {
	if !n.FreeMemory() {
		return ""
	}
	return "memory is free again"
}
