package abi

// This file is the contract of the race detector. Like abi.go it is compiled into both sides.
//
// The guest checks each memory access against the last few to the same word, which it keeps in shadow memory. The engine
// keeps the vector clocks, and tells the guest the clock of the running goroutine.

// CallRace (operation, context, a, b, pc, sp) is the one call of the race detector. It costs no time. A context is a
// goroutine, as the detector numbers them, and pc and sp are where the guest's stack can be read from.
const CallRace = 1<<16 + 256

// Operations of CallRace. One that releases returns 1 if it has used up the last epoch, and so all clocks and all shadow
// memory have been cleared.
const (
	// RaceInit (state, module) says where RaceState and RaceModule are, and returns the first context.
	RaceInit = iota
	// RaceStart (pc, stack) returns a context that the given one starts, with a go statement at pc. Unless stack is 0, it
	// points to a return address on the stack of that statement.
	RaceStart
	// RaceEnd ends a context.
	RaceEnd
	// RaceEnter (goroutine id) makes RaceState that of a context.
	RaceEnter
	// RaceAcquire (address) orders the context after all that was released there.
	RaceAcquire
	// RaceRelease (address) replaces what is released there with the context's past.
	RaceRelease
	// RaceReleaseMerge (address) adds the context's past to what is released there.
	RaceReleaseMerge
	// RaceReleaseAcquire (address) is RaceRelease and RaceAcquire at once, each of what the other side had before.
	RaceReleaseAcquire
	// RaceAcquireRelease (address) is RaceAcquire and then RaceReleaseMerge, as in an atomic addition.
	RaceAcquireRelease
	// RaceAcquireAll orders the context after all that any has done so far.
	RaceAcquireAll
	// RaceForget (address, size) drops what was released in some memory, which has been allocated anew.
	RaceForget
	// RaceFound (word, accesses) reports a race. accesses has the new cell in its low half, and the earlier in its high.
	// RaceWrite is added to the word for a new write, and twice that for an earlier one.
	RaceFound
	// RaceWatched (word, cell) reports an access to a word that RaceState.Watched has, with RaceWrite added likewise.
	RaceWatched
)

// RaceWrite marks a write in the address of a word, whose low bits are free.
const RaceWrite = 1

// A cell of shadow memory records an access. From the top, it has the epoch at which it was made, whether it was atomic,
// the slot of the goroutine that made it, and a bit for each byte of the word. An empty cell is 0.
const (
	RaceEpochShift = 17
	RaceAtomic     = 1 << 16
	RaceSlotShift  = 8
	RaceBytes      = 0xff

	// RaceSlots is the length of a vector clock. Goroutines share the slots, which can hide a race but not invent one.
	RaceSlots = 128
)

// RaceCells is the shadow of a word of 8 bytes.
type RaceCells struct{ Writes, Reads [2]uint32 }

// RaceChunk is the shadow of 64 KiB.
type RaceChunk struct {
	Cells [RaceChunkSize / 8]RaceCells
	// Released is not zero for each RaceLine bytes in which something may have been released.
	Released [RaceChunkSize / RaceLine]uint8
}

// Sizes of the memory that shadow stands for.
const (
	RaceChunkSize = 1 << 16
	RaceLine      = 64
)

// RaceState is what the guest needs to check an access without a call.
type RaceState struct {
	// Context is the one that Tag and Clock belong to. Tag has the epoch and the slot of its accesses.
	Context, Tag uint32
	// Clock has, for each slot, the last epoch that happened before now.
	Clock [RaceSlots]uint16
	// Watched is not zero at word/8 modulo its length if the engine wants to hear of accesses to the word.
	Watched [1024]uint8
	// Chunks has the address of each RaceChunk, or 0 for memory with no shadow.
	Chunks [1 << 16]uint32
}

// RaceModule has the addresses from which the engine names functions and variables.
type RaceModule struct {
	// Lines is the runtime's pcHeader, FuncData what offsets of funcdata count from, and FirstPC the lowest PC.
	Lines, FuncData, FirstPC uint64
	// End is the end of the program's data.
	End uint64
}

// RaceGlobalMark opens the record of a global variable. Its address, its size and the length of its name follow, in 8
// bytes each, and then the name.
const RaceGlobalMark = "\xffseedfall.var\x00\x00\x00"
