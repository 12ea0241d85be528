package wasm

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/overlays/abi"
)

// A unit of fuel is charged on entry to a function that calls others, at each turn of a loop, and after each atomic
// operation. The last gives the scheduler a way in between two critical sections, which often have no other call
// between them.

// fuelFunctions is how many addFuelFunctions adds.
const fuelFunctions = 2

// addFuelFunctions adds what runs when the fuel is out.
func (w *rewriter) addFuelFunctions() {
	hostCall := func(site Instr) code { return w.hostCall(abi.CallRefuel, code{site}) }
	w.refuel = w.addFunction(&Function{Code: append(hostCall(with(OpI64Const, abi.SitePlain)), op(OpDrop), op(OpEnd))})

	// yield(site, pc) also calls asyncPreempt as Go would from pc, if the host says to, and passes on whether to unwind.
	const site, pc = 0, 1
	w.yield = w.addFunction(&Function{
		Params: 2,
		Locals: []ValueType{I64, I64},
		Code: append(hostCall(with(OpLocalGet, site)),
			op(OpI64Eqz), open(OpIf), with(OpI32Const, 0), op(OpReturn), op(OpEnd),
			with(OpGlobalGet, GlobalSP), with(OpI32Const, 8), op(OpI32Sub), with(OpGlobalSet, GlobalSP),
			with(OpGlobalGet, GlobalSP), with(OpLocalGet, pc), op(OpI64Store),
			with(OpI32Const, 0), with(OpCall, w.asyncPreempt), op(OpEnd)),
	}, I32)
}

// charge returns code that spends a unit of fuel, and runs whenOut if there was none.
func charge(whenOut ...Instr) []Instr {
	return slices.Concat([]Instr{
		with(OpGlobalGet, GlobalFuel), with(OpI64Const, 1), op(OpI64Sub), with(OpGlobalSet, GlobalFuel),
		with(OpGlobalGet, GlobalFuel), with(OpI64Const, 0), op(OpI64LtS), open(OpIf),
	}, whenOut, []Instr{op(OpEnd)})
}

// callsOthers reports whether a function could be part of a recursion. Raising a panic does not count.
func (w *rewriter) callsOthers(f *Function) bool {
	return slices.ContainsFunc(f.Code, func(in Instr) bool {
		return in.Op == OpCallIndirect || in.Op == OpCall && w.names[int(in.Arg)] != sigpanic
	})
}

// meterWithoutGraph adds the charges of fuel to a function whose control flow parseGraph cannot recover, such as one in
// assembly.
func (w *rewriter) meterWithoutGraph(f *Function) {
	var out, opening code
	if f.copiesSP() {
		opening = reloadSP // It stays first, and follows the call, so that MirrorsSP holds.
	}
	if out = slices.Clone(opening); w.callsOthers(f) {
		out = append(out, charge(slices.Concat(code{with(OpCall, w.refuel)}, opening)...)...)
	}
	for _, in := range f.Code[len(opening):] {
		if out = append(out, in); in.Op == OpLoop {
			out = append(out, charge(with(OpCall, w.refuel))...)
		}
	}
	f.Code = out
}

// uninterruptible are the packages whose code assumes that it is preempted only at calls, as the linker spells them.
var uninterruptible = []string{"runtime.", "runtime_", "internal_runtime_", "reflect.", "syscall."}

// meter adds the charges of fuel to a function that Go's compiler made, and lets it be preempted where that is safe.
func (w *rewriter) meter(index int, f *Function, g *graph) {
	interruptible := !slices.ContainsFunc(uninterruptible, func(prefix string) bool {
		return strings.HasPrefix(w.names[index], prefix)
	})
	sites := map[int]int{}
	for _, head := range g.Heads {
		sites[head] = abi.SitePlain
		if interruptible && head > 0 {
			sites[head] = abi.SiteLoop
		}
	}
	for i := range g.segments {
		if interruptible && strings.HasPrefix(w.names[g.segments[i].callee], "sync_atomic.") {
			sites[i] = abi.SiteAtomic
		}
	}
	if w.callsOthers(f) {
		sites[0] = abi.SitePlain
	}
	if len(sites) == 0 {
		return
	}

	// The rewriter's own locals hold nothing for long, and one may have a NaN that is not yet canonical.
	live := g.liveLocals(1<<(len(f.Locals)-f.added) - 1)
	slot := int64(w.firstSlot) + int64(index-len(w.imports))
	for i, site := range sites {
		s := &g.segments[i]
		// The registers go to memory even where they need not, so that no value is live across the call. Otherwise
		// wazero would spill them on every turn of the loop.
		save, restore := spill(f, live[i])
		refuel := slices.Concat(code{with(OpCall, w.refuel)}, reloadSP)
		if site != abi.SitePlain && bits.OnesCount64(uint64(live[i])) <= abi.MaxRegisters {
			refuel = slices.Concat(number(int64(site)), number(slot<<16|int64(s.place)), code{with(OpCall, w.yield)}, reloadSP, code{op(opUnwindIf)})
			s.resumable, s.yields, s.onResume = true, true, restore
		}
		s.code = append(charge(slices.Concat(save, refuel, restore)...), s.code...)
	}
}

// spill returns code that copies locals to abi.Shared.Registers, and code that copies them back.
func spill(f *Function, locals localSet) (save, restore []Instr) {
	offset := 0
	for ; locals != 0 && offset < 8*abi.MaxRegisters; locals &= locals - 1 {
		local := bits.TrailingZeros64(uint64(locals))
		// Loads and stores are numbered in the order I32, I64, F32, F64, and those types in the opposite one.
		kind := Opcode(I32 - f.Locals[local])
		address := with(OpI32Const, abi.SharedAddress)
		save = append(save, address, with(OpLocalGet, local), with(OpI32Store+kind, offset))
		restore = append(restore, address, with(OpI32Load+kind, offset), with(OpLocalSet, local))
		offset += 8
	}
	return save, restore
}
