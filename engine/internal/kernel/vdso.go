package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file lets native programs read the clocks with no system call. Half of a database's calls would be those.

const (
	vdsoAt = mappingTop
	// freeReadings is how often a thread may do that between two calls. Each reading is 1 ns later than the one before, and
	// the one after the last is a call, so a loop that waits for the time to pass does end.
	freeReadings = 8
)

// vdso is the library and its clocks, which all the processes of a machine share.
type vdso struct {
	object *memoryObject
	// aheadUntil is when the machine's clocks are sure to have passed every reading that it has given.
	aheadUntil plan.Duration
}

func (v *vdso) place(l layout) {
	if v.object == nil {
		v.object = l.process.Host.native.newObject()
		v.object.use() // It lasts as long as the machine.
		v.object.pages.WriteAt(amd64.VDSO(), 0)
	}
	const size = amd64.VDSOSize
	l.place(region{addr: vdsoAt, size: size, protection: amd64.Execute, object: v.object, name: "[vdso]"})
	l.place(region{addr: vdsoAt + size, size: size, protection: amd64.Write, object: v.object, offset: size, shared: true, name: "[vvar]"})
}

// refresh comes before a thread runs.
func (v *vdso) refresh(h *Host) {
	var clocks amd64.Clocks
	if now := h.Env.Now; now >= v.aheadUntil { // Otherwise this thread could see an earlier time than another has.
		clocks = amd64.Clocks{Wall: h.wallTime() + freeReadings, Monotonic: h.Clock.Monotonic(now) + freeReadings, Left: freeReadings}
		v.aheadUntil = now + h.trueDuration(freeReadings) + 1
	}
	v.object.pages.WriteAt(bytesOf(&clocks), amd64.VDSOSize)
}
