//go:build race

// Package sync/atomic, for the race detector. A guest has one thread and nothing here can be preempted, so plain loads
// and stores are atomic.

package runtime

import (
	"internal/runtime/syscall/linux"
	"unsafe"
)

// simAtomic synchronises through an address, and checks the access against those that are not atomic.
//
//go:nosplit
func simAtomic(operation uint32, p unsafe.Pointer, size uintptr) {
	if getg().raceignore != 0 || !simRaceEnter() {
		return
	}
	// The access comes after what it acquires, and before what it releases, which ends its epoch.
	tag, write := simRace.Tag|linux.RaceAtomic, uintptr(linux.RaceWrite)
	if operation == linux.RaceAcquire {
		write = 0
	}
	if simHost(linux.CallRace, uint64(operation), uint64(simRace.Context), uint64(uintptr(p)), 0, 0, 0, 0) == 0 {
		simAccess(uintptr(p), size, write, tag)
	}
}

//go:linkname simAtomicLoadPointer
//go:nosplit
func simAtomicLoadPointer(p *unsafe.Pointer) unsafe.Pointer {
	simAtomic(linux.RaceAcquire, unsafe.Pointer(p), 8)
	return *p
}

//go:linkname simAtomicLoad32
//go:nosplit
func simAtomicLoad32(p *uint32) uint32 {
	simAtomic(linux.RaceAcquire, unsafe.Pointer(p), 4)
	return *p
}

//go:linkname simAtomicStore32
//go:nosplit
func simAtomicStore32(p *uint32, value uint32) {
	simAtomic(linux.RaceRelease, unsafe.Pointer(p), 4)
	*p = value
}

//go:linkname simAtomicSwap32
//go:nosplit
func simAtomicSwap32(p *uint32, value uint32) (old uint32) {
	simAtomic(linux.RaceAcquireRelease, unsafe.Pointer(p), 4)
	old, *p = *p, value
	return old
}

//go:linkname simAtomicAdd32
//go:nosplit
func simAtomicAdd32(p *uint32, delta uint32) uint32 {
	simAtomic(linux.RaceAcquireRelease, unsafe.Pointer(p), 4)
	*p += delta
	return *p
}

//go:linkname simAtomicAnd32
//go:nosplit
func simAtomicAnd32(p *uint32, mask uint32) (old uint32) {
	simAtomic(linux.RaceAcquireRelease, unsafe.Pointer(p), 4)
	old, *p = *p, *p&mask
	return old
}

//go:linkname simAtomicOr32
//go:nosplit
func simAtomicOr32(p *uint32, mask uint32) (old uint32) {
	simAtomic(linux.RaceAcquireRelease, unsafe.Pointer(p), 4)
	old, *p = *p, *p|mask
	return old
}

//go:linkname simAtomicCompareAndSwap32
//go:nosplit
func simAtomicCompareAndSwap32(p *uint32, old, value uint32) bool {
	if *p != old {
		simAtomic(linux.RaceAcquire, unsafe.Pointer(p), 4)
		return false
	}
	simAtomic(linux.RaceAcquireRelease, unsafe.Pointer(p), 4)
	*p = value
	return true
}

//go:linkname simAtomicLoad64
//go:nosplit
func simAtomicLoad64(p *uint64) uint64 {
	simAtomic(linux.RaceAcquire, unsafe.Pointer(p), 8)
	return *p
}

//go:linkname simAtomicStore64
//go:nosplit
func simAtomicStore64(p *uint64, value uint64) {
	simAtomic(linux.RaceRelease, unsafe.Pointer(p), 8)
	*p = value
}

//go:linkname simAtomicSwap64
//go:nosplit
func simAtomicSwap64(p *uint64, value uint64) (old uint64) {
	simAtomic(linux.RaceAcquireRelease, unsafe.Pointer(p), 8)
	old, *p = *p, value
	return old
}

//go:linkname simAtomicAdd64
//go:nosplit
func simAtomicAdd64(p *uint64, delta uint64) uint64 {
	simAtomic(linux.RaceAcquireRelease, unsafe.Pointer(p), 8)
	*p += delta
	return *p
}

//go:linkname simAtomicAnd64
//go:nosplit
func simAtomicAnd64(p *uint64, mask uint64) (old uint64) {
	simAtomic(linux.RaceAcquireRelease, unsafe.Pointer(p), 8)
	old, *p = *p, *p&mask
	return old
}

//go:linkname simAtomicOr64
//go:nosplit
func simAtomicOr64(p *uint64, mask uint64) (old uint64) {
	simAtomic(linux.RaceAcquireRelease, unsafe.Pointer(p), 8)
	old, *p = *p, *p|mask
	return old
}

//go:linkname simAtomicCompareAndSwap64
//go:nosplit
func simAtomicCompareAndSwap64(p *uint64, old, value uint64) bool {
	if *p != old {
		simAtomic(linux.RaceAcquire, unsafe.Pointer(p), 8)
		return false
	}
	simAtomic(linux.RaceAcquireRelease, unsafe.Pointer(p), 8)
	*p = value
	return true
}
