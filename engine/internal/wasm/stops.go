package wasm

import (
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/seedfall/seedfall/overlays/abi"
)

// A stop is a point in the user's code at which the engine can pause a goroutine: just after a call that others could
// have noticed, or that has looked at them or at the clock. Between two such calls a goroutine that has no data race works
// alone, so pausing it there would add nothing.
//
// A stop counts how often it is reached, and calls the host while abi.Shared.Watch is set. Neither costs fuel.

const (
	// counters is how many 32-bit counters lie before the marks of coverage. In a larger program, stops share them.
	counters     = 1 << 14
	countersSize = 4 * counters
)

// stopsAfter has the starts of the names of those calls, as the linker spells them.
var stopsAfter = strings.Fields(`sync_atomic. sync.__Mutex_. sync.__RWMutex_. sync.__Cond_. sync.__WaitGroup_. sync.__Once_.
	sync.__Map_. internal_sync. runtime.chansend runtime.chanrecv runtime.select runtime.closechan runtime.newproc
	time.Now time.Since time.Until time.Sleep time.AfterFunc time.__Timer_. os. net.Dial net.Listen net.__ net_http.__Client_.
	bufio.__Writer_.Flush io.ReadFull io.ReadAtLeast io.Copy syscall.`)

// addStops must come before meter, so that a stop follows the charge for an atomic operation.
func (w *rewriter) addStops(index int, f *Function, g *graph) {
	body := index - len(w.imports)
	function := w.lines.name(body)
	if !isUserCode(function) {
		return
	}
	var live []localSet
	ordinal := 0
	for i := range g.segments {
		s := &g.segments[i]
		if !slices.ContainsFunc(stopsAfter, func(prefix string) bool { return strings.HasPrefix(w.names[s.callee], prefix) }) {
			continue
		}
		if live == nil {
			live = g.liveLocals(1<<(len(f.Locals)-f.added) - 1)
		}
		// Go keeps nothing in registers across a call. Saving any would let the collector see whether the host was watching.
		if live[i] != 0 {
			continue
		}
		counter := w.coverage.Address - countersSize + 4*uint32(w.stops%counters)
		w.stops++
		ordinal++
		zero := with(OpI32Const, 0)
		s.resumable, s.yields = true, true
		s.code = slices.Concat(
			code{zero, zero, with(OpI32Load, counter), with(OpI32Const, 1), op(OpI32Add), with(OpI32Store, counter)},
			code{zero, with(OpI32Load, abi.SharedAddress+int(unsafe.Offsetof(abi.Shared{}.Watch))), open(OpIf)},
			number(stopID(function, ordinal)<<32|int64(counter)), number((int64(w.firstSlot)+int64(body))<<16|int64(s.place)),
			code{with(OpCall, w.yield)}, reloadSP, code{op(opUnwindIf), op(OpEnd)},
			s.code)
	}
}

// stopID is from 1 to abi.MaxStop. It outlasts edits to other functions, so a schedule that names it does too.
func stopID(function string, ordinal int) int64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(strconv.Itoa(ordinal) + " " + function)) // A hash takes any write.
	return 1 + int64(h.Sum64()%abi.MaxStop)
}
