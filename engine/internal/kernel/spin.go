package kernel

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/disk"
)

// This file lets other threads run beside one that makes no system call.
//
// Where the host's clock stops a thread is a matter of chance, and so it must go on from there unseen. But a thread that
// waits by spinning goes round a cycle of states that changes nothing. Each of them is its state for ever, so it can be
// taken on to the least of them, which is the same wherever it was stopped, and be left there.

// SpinLimit is the CPU time of the host that a thread may use between two system calls, outside such a cycle. Tests lower it.
var SpinLimit = 20 * time.Second

const (
	// firstLook is the CPU time after which a cycle is first looked for. It doubles, and buys a step for each stepCost.
	firstLook, stepCost = 5 * time.Millisecond, 50 * time.Microsecond
	// mostWrittenPages bounds the pages that a cycle may store to, and restore.
	mostWrittenPages = 64
)

// compute runs the thread. It gives amd64.Unfinished with Spinning set for a cycle, and without at SpinLimit.
func (t *Thread) compute() amd64.Trap {
	wasSpinning := t.Spinning
	t.Spinning = false
	for patience, used := firstLook, time.Duration(0); used < SpinLimit; patience, used = 2*patience, used+patience {
		if !wasSpinning || used > 0 {
			if trap := t.task.Run(patience); trap.Cause != amd64.Unfinished {
				return trap
			}
		}
		probe := cycleProbe{thread: t, steps: int(patience / stepCost), trap: amd64.Trap{Cause: amd64.Unfinished}}
		if t.Spinning = probe.settle(); t.Spinning || probe.trap.Cause != amd64.Unfinished {
			return probe.trap
		}
	}
	return amd64.Trap{Cause: amd64.Unfinished}
}

// cycleProbe runs a thread an instruction at a time.
type cycleProbe struct {
	thread *Thread
	// steps bounds the length of a cycle.
	steps int
	trap  amd64.Trap
	// written has the pages that the thread has stored to, as they were before. It is nil unless memory is being watched.
	written map[uint64][]byte
}

// settle reports whether the thread is in a cycle, and if so leaves it in the least state of that.
func (c *cycleProbe) settle() bool {
	task := c.thread.task
	if _, again := c.lap(); !again { // Watching memory costs more, and this is enough to rule out most loops.
		return false
	}
	fpu := task.FPU()
	c.watchMemory(true)
	least, again := c.lap()
	unchanged := again && task.FPU() == fpu && c.memoryIsUnchanged()
	if c.watchMemory(false); !unchanged || least < 0 {
		return false
	}
	for range least {
		if !c.step() {
			return false
		}
	}
	return true
}

// lap goes on until the registers are as they are now. least is the number of steps to their least value, or -1 for a tie.
func (c *cycleProbe) lap() (least int, again bool) {
	r := c.thread.task.Registers()
	start, lowest := *r, *r
	for taken := 1; taken <= c.steps && c.step(); taken++ {
		if *r == start {
			return least, true
		}
		switch bytes.Compare(bytesOf(r), bytesOf(&lowest)) {
		case -1:
			least, lowest = taken, *r
		case 0:
			least = -1
		}
	}
	return 0, false
}

// step reports whether it has run an instruction. It leaves alone those that would see the CPU's flag for single steps.
func (c *cycleProbe) step() bool {
	task := c.thread.task
	var code [2]byte
	if !task.Read(task.Registers().IP, code[:]) || amd64.ShowsFlags(code) {
		return false
	}
	for {
		c.trap = task.Step()
		page := c.trap.Addr &^ (disk.PageSize - 1)
		if c.written == nil || c.trap.Cause != amd64.Fault || c.trap.Signal != sigSEGV || c.written[page] != nil ||
			!c.thread.process.native.space.covers(page, disk.PageSize, amd64.Write) {
			return c.trap.Cause == amd64.Unfinished
		}
		if c.trap = (amd64.Trap{Cause: amd64.Unfinished}); len(c.written) == mostWrittenPages {
			return false
		}
		space := c.thread.process.native.space
		task.Protect(page, disk.PageSize, space.regions[space.search(page)].protection)
		c.written[page] = make([]byte, disk.PageSize)
		task.Read(page, c.written[page])
	}
}

// watchMemory makes the first store to each page fault, or ends that.
func (c *cycleProbe) watchMemory(on bool) {
	if c.written = nil; on {
		c.written = map[uint64][]byte{}
	}
	for _, r := range c.thread.process.native.space.regions {
		if protection := r.protection; protection&amd64.Write != 0 {
			if on {
				protection = protection&^amd64.Write | amd64.Read
			}
			c.thread.task.Protect(r.addr, r.size, protection)
		}
	}
}

func (c *cycleProbe) memoryIsUnchanged() bool {
	now := make([]byte, disk.PageSize)
	return !slices.ContainsFunc(slices.Sorted(maps.Keys(c.written)), func(page uint64) bool {
		return !c.thread.task.Read(page, now) || !bytes.Equal(now, c.written[page])
	})
}
