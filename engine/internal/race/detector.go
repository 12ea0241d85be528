// Package race is the engine's half of the race detector. It keeps the vector clocks of a process, and describes the races
// that the guest's half finds. overlays/abi/race.go is the contract between the two.
//
// Shadow memory has no room for the stack of an access. But a run can be repeated exactly, so the stack of a race's earlier
// access comes from a second run, in which that access is watched.
package race

import (
	"maps"
	"unsafe"

	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/overlays/abi"
)

// Detector serves one process. The zero Detector is ready for RaceInit. All that the guest passes is hostile.
type Detector struct {
	clocks clocks
	// state and module are where the guest has its abi.RaceState, and what it said of its program.
	state  uint64
	module abi.RaceModule

	// reports counts the races that were passed on, by a hash of the later access's stack.
	reports map[uint64]reported
	// watched has the latest access that fits each Watch, which is the zero Access until there is one.
	watched map[Watch]Access
}

// Clone returns an independent copy.
func (d *Detector) Clone() Detector {
	c := *d
	c.clocks, c.reports, c.watched = d.clocks.clone(), maps.Clone(d.reports), maps.Clone(d.watched)
	return c
}

// Listener is told what a Detector finds.
type Listener interface {
	// Watches returns the accesses of the process whose stacks are wanted.
	Watches() []Watch
	// Found is called in the middle of the later access.
	Found(Race)
	// GiveUp says that the process is past a limit of the detector.
	GiveUp(reason string)
}

// noContext in abi.RaceState is no goroutine's, and so sends the next access to RaceEnter.
const noContext = 1<<32 - 1

// view returns a value in the guest's heap, or nil.
func view[T any](space *memory.Space, address uint64) *T {
	var value *T
	if size := uint64(unsafe.Sizeof(*value)); address%4 == 0 && address+size <= space.HeapSize() {
		if b, ok := space.Bytes(address, size); ok {
			value = (*T)(unsafe.Pointer(&b[0]))
		}
	}
	return value
}

// Call serves abi.CallRace. It returns the result, and the fuel to charge for work that is out of the ordinary.
func (d *Detector) Call(space *memory.Space, listener Listener, args *[6]uint64) (result uint64, fuel int64) {
	operation, number := args[0], uint32(args[1])
	if operation == abi.RaceInit {
		return d.init(space, listener, args[2], args[3]), 0
	}
	state := view[abi.RaceState](space, d.state)
	if state == nil {
		return 0, 0
	}
	x := d.clocks.context(number)
	switch {
	case operation == abi.RaceForget:
		return 0, d.forget(space, state, uint32(args[2]), args[3])
	case operation == abi.RaceStart:
		if result = uint64(d.clocks.start(number, d.startStack(space, args[2], args[3]))); result == 0 {
			listener.GiveUp("the race detector cannot follow more than two million goroutines")
		}
	case x == nil: // One of the runtime's own goroutines.
		return 0, 0
	case operation == abi.RaceEnd:
		if d.clocks.end(number); state.Context == number {
			state.Context = noContext
		}
		return 0, 0
	case operation == abi.RaceEnter:
		x.goroutine, state.Context = args[2], number
	case operation == abi.RaceFound:
		return 0, d.found(space, listener, x, args)
	case operation == abi.RaceWatched:
		d.sawWatched(space, x, args)
		return 0, 0
	default:
		d.synchronize(space, state, operation, number, uint32(args[2]))
	}

	if state.Context != number && !d.clocks.full() {
		return result, 0
	}
	if fuel = d.refresh(space, state); fuel > 0 && operation != abi.RaceStart {
		result = 1
	}
	return result, fuel
}

func (d *Detector) init(space *memory.Space, listener Listener, stateAt, moduleAt uint64) uint64 {
	state, module := view[abi.RaceState](space, stateAt), view[abi.RaceModule](space, moduleAt)
	if state == nil || module == nil || moduleAt%8 != 0 || d.state != 0 {
		return 0
	}
	d.state, d.module, state.Context = stateAt, *module, noContext
	d.reports, d.watched = map[uint64]reported{}, map[Watch]Access{}
	for _, w := range listener.Watches() {
		d.watched[w] = Access{}
		state.Watched[w.word/8%uint32(len(state.Watched))] = 1
	}
	return uint64(d.clocks.start(0, nil))
}

// synchronize serves the operations that acquire or release.
func (d *Detector) synchronize(space *memory.Space, state *abi.RaceState, operation uint64, number, address uint32) {
	c := &d.clocks
	x := c.context(number)
	switch operation {
	case abi.RaceAcquire:
		c.acquire(x, address)
		return
	case abi.RaceAcquireAll:
		c.acquireAll(x)
		return
	}
	at, made := c.releasedAt(address)
	if chunk := chunkOf(space, state, address); made && chunk != nil {
		chunk.Released[address%abi.RaceChunkSize/abi.RaceLine] = 1
	}
	switch operation {
	case abi.RaceRelease:
		*at = x.clock
	case abi.RaceReleaseMerge:
		at.merge(&x.clock, c.words)
	case abi.RaceAcquireRelease:
		x.clock.merge(at, c.words)
		*at = x.clock
	case abi.RaceReleaseAcquire:
		before := *at
		*at = x.clock
		x.clock.merge(&before, c.words)
	}
	c.tick(number)
}

// refresh gives the guest the tag and the clock of its running goroutine. If there is no room to go on, it first forgets
// the whole past, and returns what that costs.
func (d *Detector) refresh(space *memory.Space, state *abi.RaceState) (fuel int64) {
	x := d.clocks.context(state.Context)
	if x != nil {
		state.Tag = d.clocks.tag(state.Context)
	}
	if x != nil && state.Tag == 0 || d.clocks.full() {
		d.clocks.clear()
		fuel = int64(len(state.Chunks) + 8*len(d.clocks.contexts))
		for i := range min(uint32(len(state.Chunks)), uint32(space.HeapSize()/abi.RaceChunkSize)) {
			if chunk := chunkOf(space, state, i*abi.RaceChunkSize); chunk != nil {
				*chunk, fuel = abi.RaceChunk{}, fuel+abi.RaceChunkSize/32
			}
		}
		if x != nil {
			state.Tag = d.clocks.tag(state.Context)
		}
	}
	if x != nil {
		state.Clock = *x.clock.epochs()
	}
	return fuel
}

func chunkOf(space *memory.Space, state *abi.RaceState, address uint32) *abi.RaceChunk {
	return view[abi.RaceChunk](space, uint64(state.Chunks[address/abi.RaceChunkSize]))
}

// forget drops what was released in part of one chunk. The runtime releases only at multiples of 4, but for the elements of
// a channel of small values, whose clocks then stay until the next clear. That can only hide a race.
func (d *Detector) forget(space *memory.Space, state *abi.RaceState, address uint32, size uint64) (fuel int64) {
	chunk := chunkOf(space, state, address)
	if chunk == nil {
		return 0
	}
	base, from := address&^(abi.RaceChunkSize-1), address%abi.RaceChunkSize
	to := from + uint32(min(size, uint64(abi.RaceChunkSize-from)))
	for line := from / abi.RaceLine; line*abi.RaceLine < to; line++ {
		if chunk.Released[line] == 0 {
			continue
		}
		start, end := max(from, line*abi.RaceLine), min(to, (line+1)*abi.RaceLine)
		for offset := (start + 3) &^ 3; offset < end; offset += 4 {
			d.clocks.forget(base + offset)
		}
		if fuel += 4; end-start == abi.RaceLine {
			chunk.Released[line] = 0
		}
	}
	return fuel + int64(to-from)/1024
}
