package race

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/overlays/abi"
)

// Race is two accesses to one byte that nothing orders, of which one is a write.
type Race struct {
	Address uint32
	// Variable is the name of the global that has the address, if any does.
	Variable string
	Later    Access
	// Earlier has no stack, unless the run was watching for Watch.
	Earlier Access
	Watch   Watch
}

// Access is a load or a store. It never changes.
type Access struct {
	Write, Atomic bool
	// Goroutine is 0 in the callback of a timer.
	Goroutine uint64
	// Stack has the innermost frame first. Start is the go statement, and is empty for the main goroutine.
	Stack, Start []wasm.Frame
}

// Watch identifies an access, among those of one process in one run.
type Watch struct {
	word  uint32
	write bool
	// cell has the access's epoch and slot, and the one byte that was raced for.
	cell uint32
}

// reported is what has been passed on of the races at one stack.
type reported struct {
	count int
	// lastTag is that of the latest one's earlier access. A copy of a range meets the same one in word after word.
	lastTag uint32
}

// A stack may race with several others, which cannot be told apart until their own stacks are known.
const (
	reportsPerStack = 3
	maxStacks       = 1 << 12
)

// What reading a stack and naming its frames are charged, so that a guest cannot keep the host busy at no cost.
const (
	walkFuel   = 256
	reportFuel = 1 << 12
)

func (d *Detector) stacks(space *memory.Space) wasm.Stacks {
	return wasm.NewStacks(space.Buffer()[:space.HeapSize()], d.module.Lines, d.module.FuncData, d.module.FirstPC)
}

// found serves abi.RaceFound.
func (d *Detector) found(space *memory.Space, listener Listener, x *context, args *[6]uint64) (fuel int64) {
	word, cell, earlier := uint32(args[2])&^7, uint32(args[3]), uint32(args[3]>>32)
	stacks := d.stacks(space)
	pcs := stacks.Walk(make([]uint64, 0, wasm.MaxFrames), args[4], args[5])
	var key uint64
	for _, pc := range pcs {
		key = (key + pc) * 0x9e3779b97f4a7c15
	}
	seen, known := d.reports[key]
	shared := cell & earlier & abi.RaceBytes
	switch {
	case shared == 0 || seen.count == reportsPerStack || seen.lastTag == earlier&^abi.RaceBytes:
		return walkFuel
	case !known && len(d.reports) == maxStacks:
		listener.GiveUp("more than 4,096 distinct stacks have a data race")
		return walkFuel
	}
	d.reports[key] = reported{seen.count + 1, earlier &^ abi.RaceBytes}

	first := shared & -shared
	r := Race{
		Address: word + uint32(bits.TrailingZeros32(first)),
		Later:   describe(&stacks, x, pcs, args[2]&abi.RaceWrite != 0, cell),
		Watch:   Watch{word, args[2]&(2*abi.RaceWrite) != 0, earlier&^abi.RaceBytes | first},
	}
	r.Variable, r.Earlier = d.variableAt(space, r.Address), d.watched[r.Watch]
	r.Earlier.Write, r.Earlier.Atomic = r.Watch.write, earlier&abi.RaceAtomic != 0
	listener.Found(r)
	if uint64(r.Address) < d.module.End {
		return reportFuel + int64(min(d.module.End, space.HeapSize())/256) // for the search of variableAt
	}
	return reportFuel
}

// sawWatched serves abi.RaceWatched. It must cost no fuel.
func (d *Detector) sawWatched(space *memory.Space, x *context, args *[6]uint64) {
	cell := uint32(args[3])
	for rest := cell & abi.RaceBytes; rest != 0 && len(d.watched) > 0; rest &= rest - 1 {
		w := Watch{uint32(args[2]) &^ 7, args[2]&abi.RaceWrite != 0, cell&^abi.RaceBytes | rest&-rest}
		if _, wanted := d.watched[w]; wanted {
			stacks := d.stacks(space)
			d.watched[w] = describe(&stacks, x, stacks.Walk(nil, args[4], args[5]), w.write, cell)
		}
	}
}

func describe(stacks *wasm.Stacks, x *context, pcs []uint64, write bool, cell uint32) Access {
	a := Access{Write: write, Atomic: cell&abi.RaceAtomic != 0, Goroutine: x.goroutine, Stack: stacks.Frames(pcs...)}
	a.Stack = slices.DeleteFunc(a.Stack, isPlumbing)
	if x.goroutine > 1 {
		a.Start = slices.DeleteFunc(stacks.Frames(x.start...), isPlumbing)
	}
	return a
}

func isPlumbing(f wasm.Frame) bool {
	return strings.HasPrefix(f.File, "runtime/seedfall_race") || f.Function == "runtime.main"
}

// startStack serves abi.RaceStart. It returns nil in a run that watches nothing, since that reports nothing.
func (d *Detector) startStack(space *memory.Space, pc, stack uint64) []uint64 {
	const most = 16
	if len(d.watched) == 0 {
		return nil
	}
	if top := view[uint64](space, stack); top != nil && stack%8 == 0 {
		stacks := d.stacks(space)
		pcs := stacks.Walk(nil, *top, stack+8)
		if i := slices.Index(pcs, pc); i >= 0 {
			return slices.Clone(pcs[i:min(i+most, len(pcs))])
		}
	}
	return []uint64{pc}
}

// variableAt searches the records that the compiler has left among the program's constants.
func (d *Detector) variableAt(space *memory.Space, address uint32) string {
	const header, longestName = 3 * 8, 1 << 10
	if uint64(address) >= d.module.End {
		return ""
	}
	rest, _ := space.Bytes(abi.SharedAddress, min(d.module.End, space.HeapSize())-abi.SharedAddress)
	for found := true; found; {
		if _, rest, found = bytes.Cut(rest, []byte(abi.RaceGlobalMark)); len(rest) < header {
			break
		}
		start, size, length := binary.LittleEndian.Uint64(rest), binary.LittleEndian.Uint64(rest[8:]), binary.LittleEndian.Uint64(rest[16:])
		if uint64(address)-start < size {
			return string(rest[header:][:min(length, longestName, uint64(len(rest)-header))])
		}
	}
	return ""
}
