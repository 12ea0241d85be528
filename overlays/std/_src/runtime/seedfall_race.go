//go:build race

// The race detector's hooks for goroutines and synchronisation. The SDK's runtime calls them where it would call
// ThreadSanitizer, so the happens-before edges are exactly those of go test -race. The engine keeps the clocks.

package runtime

import (
	"internal/runtime/syscall/linux"
	"unsafe"
)

const raceenabled = true

var simRace linux.RaceState

//go:nosplit
func simRaceCall(operation uint32, context, a, b uintptr) uintptr {
	return uintptr(simHost(linux.CallRace, uint64(operation), uint64(context), uint64(a), uint64(b), 0, 0, 0))
}

var simRaceModule linux.RaceModule

func raceinit() (context, _ uintptr) {
	m := &firstmoduledata
	start, end := min(m.noptrdata, m.data, m.bss, m.noptrbss), max(m.enoptrdata, m.edata, m.ebss, m.enoptrbss)
	racemapshadow(add(nil, start), end-start)
	simRaceModule = linux.RaceModule{
		Lines: uint64(uintptr(unsafe.Pointer(m.pcHeader))), FuncData: uint64(m.gofunc), FirstPC: uint64(m.minpc), End: uint64(end),
	}
	return simRaceCall(linux.RaceInit, 0, uintptr(unsafe.Pointer(&simRace)), uintptr(unsafe.Pointer(&simRaceModule))), 0
}

func racefini()               {}
func raceproccreate() uintptr { return 0 }
func raceprocdestroy(uintptr) {}

//go:nosplit
func racegostart(pc uintptr) uintptr {
	gp := getg()
	parent := gp.m.curg
	if parent == nil {
		return racectxstart(pc, gp.racectx) // A timer's callback.
	}
	// A go statement gets here through systemstack, which has saved where its return address is.
	return simRaceCall(linux.RaceStart, parent.racectx, pc, parent.sched.sp)
}

//go:nosplit
func racectxstart(pc, parent uintptr) uintptr { return simRaceCall(linux.RaceStart, parent, pc, 0) }

//go:nosplit
func racegoend() {
	racectxend(getg().racectx)
	getg().racectx = 0 // Its number may be given to another.
}

//go:nosplit
func racectxend(context uintptr) { simRaceCall(linux.RaceEnd, context, 0, 0) }

//go:nosplit
func racefingo() { simRaceCall(linux.RaceAcquireAll, getg().racectx, 0, 0) }

//go:nosplit
func simRaceSync(operation uint32, gp *g, addr unsafe.Pointer) {
	if getg().raceignore == 0 {
		simHost(linux.CallRace, uint64(operation), uint64(gp.racectx), uint64(uintptr(addr)), 0, 0, 0, 0)
	}
}

//go:nosplit
func raceacquirectx(context uintptr, addr unsafe.Pointer) {
	simRaceCall(linux.RaceAcquire, context, uintptr(addr), 0)
}

//go:nosplit
func raceacquire(addr unsafe.Pointer) { simRaceSync(linux.RaceAcquire, getg(), addr) }

//go:nosplit
func raceacquireg(gp *g, addr unsafe.Pointer) { simRaceSync(linux.RaceAcquire, gp, addr) }

//go:nosplit
func racerelease(addr unsafe.Pointer) { simRaceSync(linux.RaceRelease, getg(), addr) }

//go:nosplit
func racereleaseg(gp *g, addr unsafe.Pointer) { simRaceSync(linux.RaceRelease, gp, addr) }

//go:nosplit
func racereleasemerge(addr unsafe.Pointer) { simRaceSync(linux.RaceReleaseMerge, getg(), addr) }

//go:nosplit
func racereleasemergeg(gp *g, addr unsafe.Pointer) { simRaceSync(linux.RaceReleaseMerge, gp, addr) }

//go:nosplit
func racereleaseacquire(addr unsafe.Pointer) { simRaceSync(linux.RaceReleaseAcquire, getg(), addr) }

//go:nosplit
func racereleaseacquireg(gp *g, addr unsafe.Pointer) { simRaceSync(linux.RaceReleaseAcquire, gp, addr) }
