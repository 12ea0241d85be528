//go:build race

// The race detector's check of each memory access. The compiler calls raceread and the others before every load and store
// that might be shared.
//
// Each word has two cells for writes and two for reads. The first of each is the usual one. The second holds an access
// that is concurrent with the first: a read, or a write to other bytes. With more than that, the oldest is forgotten.

package runtime

import (
	"internal/abi"
	"internal/runtime/sys"
	"internal/runtime/syscall/linux"
	"unsafe"
)

// racemapshadow gives shadow to the program's data, or to a new part of the heap.
func racemapshadow(addr unsafe.Pointer, size uintptr) {
	const chunkSize = unsafe.Sizeof(linux.RaceChunk{})
	first, last := uintptr(addr)/linux.RaceChunkSize, (uintptr(addr)+size-1)/linux.RaceChunkSize
	shadow := uintptr(sysAllocOS((last-first+1)*chunkSize, "race detector"))
	if shadow == 0 {
		throw("out of memory")
	}
	for i := first; i <= last; i++ {
		simRace.Chunks[i] = uint32(shadow + (i-first)*chunkSize)
	}
}

// racemalloc forgets the past of some memory that has been allocated anew.
//
//go:nosplit
func racemalloc(p unsafe.Pointer, size uintptr) {
	for addr, end := uintptr(p), uintptr(p)+size; addr < end; {
		offset := addr % linux.RaceChunkSize
		n := min(end-addr, linux.RaceChunkSize-offset)
		if chunk := (*linux.RaceChunk)(add(nil, uintptr(simRace.Chunks[uint16(addr>>16)]))); chunk != nil {
			words := (offset+n+7)/8 - offset/8
			memclrNoHeapPointers(unsafe.Pointer(&chunk.Cells[offset/8]), words*unsafe.Sizeof(linux.RaceCells{}))
			for line := offset / linux.RaceLine; line <= (offset+n-1)/linux.RaceLine; line++ {
				if chunk.Released[line] != 0 {
					simRaceCall(linux.RaceForget, 0, addr, n)
					break
				}
			}
		}
		addr += n
	}
}

// racefree leaves the work to racemalloc.
func racefree(unsafe.Pointer, uintptr) {}

//go:nosplit
func simCells(addr uintptr) *linux.RaceCells {
	chunk := uintptr(simRace.Chunks[uint16(addr>>16)])
	if chunk == 0 {
		return nil
	}
	return (*linux.RaceCells)(add(nil, chunk+addr&(linux.RaceChunkSize-8)*2))
}

// simOrdered reports whether an access happened before now.
//
//go:nosplit
func simOrdered(cell uint32) bool {
	return cell>>linux.RaceEpochShift <= uint32(simRace.Clock[cell>>linux.RaceSlotShift%linux.RaceSlots])
}

// simMerged returns the cell for an access that replaces an older one. Those of one epoch add up their bytes.
//
//go:nosplit
func simMerged(old, cell uint32) uint32 {
	if old^cell <= linux.RaceBytes {
		return old | cell
	}
	return cell
}

// simWatched reports whether the engine wants to hear of an access. Telling it must take no fuel, so that a run with a word
// watched is the same as one without: the call has to be made directly.
//
//go:nosplit
func simWatched(addr uintptr) bool { return simRace.Watched[addr/8%uintptr(len(simRace.Watched))] != 0 }

// raceread and racewrite check the first byte of a variable, as with ThreadSanitizer. They do the usual case themselves,
// in which all that the word has seen happened before.
//
//go:nosplit
func raceread(addr uintptr) {
	s := simCells(addr)
	if s == nil {
		return
	}
	if uint32(getg().racectx) == simRace.Context {
		cell, old := simRace.Tag|1<<(addr&7), s.Reads[0]
		if old^cell <= linux.RaceBytes && old|cell == old {
			return
		}
		if s.Writes[1] == 0 && simOrdered(s.Writes[0]) && simOrdered(old) {
			s.Reads[0] = simMerged(old, cell)
			if simWatched(addr) {
				simHost(linux.CallRace, linux.RaceWatched, uint64(simRace.Context), uint64(addr&^7), uint64(cell),
					uint64(sys.GetCallerPC()), uint64(sys.GetCallerSP()), 0)
			}
			return
		}
	}
	simAccess(addr, 1, 0, 0)
}

//go:nosplit
func racewrite(addr uintptr) {
	s := simCells(addr)
	if s == nil {
		return
	}
	if uint32(getg().racectx) == simRace.Context {
		cell, old := simRace.Tag|1<<(addr&7), s.Writes[0]
		if old^cell <= linux.RaceBytes && old|cell == old {
			return
		}
		if s.Writes[1]|s.Reads[1] == 0 && simOrdered(old) && simOrdered(s.Reads[0]) {
			s.Writes[0] = simMerged(old, cell)
			if simWatched(addr) {
				simHost(linux.CallRace, linux.RaceWatched, uint64(simRace.Context), uint64(addr&^7|linux.RaceWrite), uint64(cell),
					uint64(sys.GetCallerPC()), uint64(sys.GetCallerSP()), 0)
			}
			return
		}
	}
	simAccess(addr, 1, linux.RaceWrite, 0)
}

//go:nosplit
func racereadrange(addr, size uintptr) { simAccess(addr, size, 0, 0) }

//go:nosplit
func racewriterange(addr, size uintptr) { simAccess(addr, size, linux.RaceWrite, 0) }

// simRaceEnter makes simRace that of the running goroutine. It reports false for the runtime's own, which have no context.
//
//go:nosplit
func simRaceEnter() bool {
	gp := getg()
	if uint32(gp.racectx) != simRace.Context && gp.racectx != 0 {
		simHost(linux.CallRace, linux.RaceEnter, uint64(gp.racectx), gp.goid, 0, 0, 0, 0)
	}
	return gp.racectx != 0
}

// simAccess checks and records an access of any size. write is 0 or RaceWrite. tag is 0, but for an atomic access.
//
//go:nosplit
//go:noinline
func simAccess(addr, size, write uintptr, tag uint32) {
	if size == 0 || !simRaceEnter() {
		return
	}
	if tag == 0 {
		tag = simRace.Tag
	}
	bytes := uint32(linux.RaceBytes) << (addr & 7) & linux.RaceBytes
	for word, end := addr&^7, addr+size; word < end; word, bytes = word+8, linux.RaceBytes {
		s := simCells(word)
		if s == nil {
			return
		}
		if end-word < 8 {
			bytes &= 1<<(end-word) - 1
		}
		cell := tag | bytes
		var earlier uint32
		var earlierWrite uintptr
		switch {
		case simConflict(s.Writes[0], cell):
			earlier, earlierWrite = s.Writes[0], 2*linux.RaceWrite
		case simConflict(s.Writes[1], cell):
			earlier, earlierWrite = s.Writes[1], 2*linux.RaceWrite
		case write == 0:
		case simConflict(s.Reads[0], cell):
			earlier = s.Reads[0]
		case simConflict(s.Reads[1], cell):
			earlier = s.Reads[1]
		}
		if earlier != 0 {
			simHost(linux.CallRace, linux.RaceFound, uint64(simRace.Context), uint64(word|write|earlierWrite), uint64(earlier)<<32|uint64(cell),
				uint64(sys.GetCallerPC()), uint64(sys.GetCallerSP()), 0)
		}
		if simWatched(word) {
			simHost(linux.CallRace, linux.RaceWatched, uint64(simRace.Context), uint64(word|write), uint64(cell),
				uint64(sys.GetCallerPC()), uint64(sys.GetCallerSP()), 0)
		}

		cells := &s.Reads
		if write != 0 {
			cells = &s.Writes
		}
		if !simOrdered(cells[0]) {
			cells[0], cells[1] = simMerged(cells[1], cell), cells[0]
			continue
		}
		cells[0] = simMerged(cells[0], cell)
		if simOrdered(cells[1]) {
			cells[1] = 0
		}
	}
}

// simConflict reports whether two accesses touch one byte with nothing to order them, and are not both atomic.
//
//go:nosplit
func simConflict(earlier, cell uint32) bool {
	return earlier&cell&(linux.RaceAtomic|linux.RaceBytes)-1 < linux.RaceBytes && !simOrdered(earlier)
}

// The runtime passes its callers' PCs, which the engine does not need, since it reads the stack.

//go:nosplit
func racereadpc(addr unsafe.Pointer, _, _ uintptr) { raceread(uintptr(addr)) }

//go:nosplit
func racewritepc(addr unsafe.Pointer, _, _ uintptr) { racewrite(uintptr(addr)) }

//go:nosplit
func racereadrangepc(addr unsafe.Pointer, size, _, _ uintptr) {
	if gp := getg(); gp == gp.m.curg {
		simAccess(uintptr(addr), size, 0, 0)
	}
}

//go:nosplit
func racewriterangepc(addr unsafe.Pointer, size, _, _ uintptr) {
	if gp := getg(); gp == gp.m.curg {
		simAccess(uintptr(addr), size, linux.RaceWrite, 0)
	}
}

func raceReadObjectPC(t *_type, addr unsafe.Pointer, _, _ uintptr) {
	if simIsComposite(t) {
		racereadrangepc(addr, t.Size_, 0, 0)
	} else {
		raceread(uintptr(addr))
	}
}

func raceWriteObjectPC(t *_type, addr unsafe.Pointer, _, _ uintptr) {
	if simIsComposite(t) {
		racewriterangepc(addr, t.Size_, 0, 0)
	} else {
		racewrite(uintptr(addr))
	}
}

// simIsComposite reports whether part of a value can be accessed without its first byte.
func simIsComposite(t *_type) bool { return t.Kind() == abi.Array || t.Kind() == abi.Struct }
