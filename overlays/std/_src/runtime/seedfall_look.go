// Telling the engine what each goroutine waits for.
//
// The engine calls simLook while the process is suspended, in memory that it lends for the purpose. Nothing that simLook
// calls may write anywhere else, since the process must go on as if it had not been looked at. So it runs on a g and an m
// of its own, and does not allocate, lock or print.

package runtime

import (
	"internal/abi"
	"internal/runtime/syscall/linux"
	"internal/stringslite"
	"unsafe"
)

func simOfferLook() { simShared().Look = uint64(abi.FuncPCABIInternal(simLook)) }

// simLook is the function at Shared.Look, where its arguments are described.
//
//go:nowritebarrierrec
func simLook(from, to, running, sp, all uintptr) {
	scratch := simScratch{from, to}
	mp := (*m)(scratch.take(unsafe.Sizeof(m{})))
	setMNoWB(&getg().m, mp)
	setGNoWB(&mp.g0, getg())
	mp.printlock = 1 // If the runtime throws, the engine stops it at its first print, which must not take a lock.

	var marker simMarker
	marker.running, marker.runningSP = running, sp
	if m0.dying == 0 {
		marker.run(&scratch)
	}
	// What a goroutine waits for may be a mutex, and then its holder matters too, and whatever that has started.
	for _, gp := range allgs {
		if simWaiting(gp) && simMutexWaits>>gp.waitreason&1 != 0 {
			all = 1
		}
	}
	for _, leaked := range [...]bool{true, false} {
		if !leaked && all == 0 {
			break
		}
		for _, gp := range allgs {
			if simAlive(gp) && marker.leaked(gp) == leaked && !isSystemGoroutine(gp, false) {
				simTellGoroutine(gp, leaked)
			}
		}
	}
	simTell(linux.TellDone, 0, 0, 0, 0, 0)
}

// simScratch is the lent memory that is still unused. It is all zeros.
type simScratch struct{ next, end uintptr }

func (s *simScratch) take(size uintptr) unsafe.Pointer {
	start := s.next
	if s.next += alignUp(size, 8); s.next > s.end {
		throw("seedfall: no room to look for leaks")
	}
	return add(nil, start)
}

func simAlive(gp *g) bool {
	status := readgstatus(gp) &^ _Gscan
	return status != _Gdead && status != _Gdeadextra && status != _Gidle
}

// simWaiting counts a goroutine that the program's own goroutineleak profile has found.
func simWaiting(gp *g) bool {
	status := readgstatus(gp) &^ _Gscan
	return status == _Gwaiting || status == _Gleaked
}

//go:nosplit
func simTell(what, a1, a2, a3, a4, a5 uint64) int64 {
	return simHost(linux.CallTell, what, a1, a2, a3, a4, a5, 0)
}

// simText packs a string, which is not on a stack, into one argument.
func simText(s string) uint64 {
	return uint64(len(s))<<32 | uint64(uintptr(unsafe.Pointer(unsafe.StringData(s))))
}

func simTellGoroutine(gp *g, leaked bool) {
	var flags uint64
	if leaked {
		flags = linux.Leaked
	}
	if !simWaiting(gp) {
		simTell(linux.TellGoroutine, gp.goid, gp.parentGoid, 0, flags, 0)
		return
	}
	simTell(linux.TellGoroutine, gp.goid, gp.parentGoid, uint64(gp.simWait.since), flags, simText(gp.simWait.test))
	if simTell(linux.TellWait, simStackKey(gp), simText(gp.waitreason.String()), 0, 0, 0) != 0 {
		if gp.goid != 1 {
			simTellPlace(linux.TellStart, gp.gopc, 0, 0)
		}
		var pcs [48]uintptr
		for _, pc := range pcs[:gcallers(gp, 0, pcs[:])] {
			simTellPlace(linux.TellFrame, pc, 0, 0)
		}
	}
	if gp.waiting == nil {
		return
	}
	// A goroutine waits at a semaphore inside the mutex. The overlay checks these offsets.
	switch sema := gp.waiting.elem.uintptr(); gp.waitreason {
	case waitReasonSyncMutexLock:
		simTellWriter(sema - 4)
	case waitReasonSyncRWMutexRLock:
		simTellWriter(sema - 12)
	case waitReasonSyncRWMutexLock:
		simTellReaders(sema - 8)
	}
}

// simTellPlace tells of the call that returns to pc.
func simTellPlace(what uint64, pc uintptr, a4, a5 uint64) {
	f := findfunc(pc)
	if !f.valid() {
		return
	}
	if pc > f.entry() {
		pc--
	}
	inlined, frame := newInlineUnwinder(f, pc)
	name := inlined.srcFunc(frame).name()
	if what == linux.TellFrame && (stringslite.HasPrefix(name, "runtime.") || stringslite.HasPrefix(name, "internal/")) {
		return
	}
	file, line := inlined.fileLine(frame)
	simTell(what, simText(name), simText(file), uint64(line), a4, a5)
}

func simTellHolder(h *simHold, flags uint64) {
	simTellPlace(linux.TellHolder, h.pc, uint64(h.newest)<<32|uint64(h.goroutine), flags)
}

func simTellWriter(mutex uintptr) {
	const locked = 1
	switch h := simWriter(uint32(mutex)); {
	case h == nil || *(*int32)(add(nil, mutex))&locked == 0:
	case *simHandOver(h.pc):
		simTellHolder(h, linux.HandedOver)
	default:
		simTellHolder(h, 0)
	}
}

// simTellReaders tells of those that a writer waits for, if their records agree with the mutex. They may not, when
// another mutex was left locked at the same address.
func simTellReaders(mutex uintptr) {
	if *simHandOver(mutex) {
		return
	}
	const readerWait = 20
	readers := (*[2 << simHoldBits]simHold)(unsafe.Pointer(&simReaders))
	unrecorded := *(*int32)(add(nil, mutex+readerWait))
	for i := range readers {
		if h := &readers[i]; h.mutex == uint32(mutex) {
			unrecorded -= int32(h.count)
		}
	}
	for i := 0; i < len(readers) && unrecorded >= 0; i++ {
		if h := &readers[i]; h.mutex == uint32(mutex) {
			simTellHolder(h, linux.Reader)
		}
	}
}
