package seedfall

import (
	"maps"
	"slices"

	"cmd/compile/internal/ir"
	"cmd/compile/internal/ssa"
	"cmd/internal/obj/wasm"
)

// home is a register, or bytes of the frame by their offset from the stack pointer.
type home struct {
	register     int16
	offset, size int64
}

func (h home) overlaps(other home) bool {
	return h.register == other.register && (h.register != 0 || h.offset < other.offset+other.size && other.offset < h.offset+h.size)
}

// holding says that a home has a value, or all of a variable: one that lives in memory, or a parameter as it arrived.
type holding struct {
	home
	value *ssa.Value
	name  *ir.Name
	// result is set for the result of a call, which the arguments of the next will overwrite.
	result bool
	// stale is as in a debuginfo.Piece.
	stale bool
}

// holdings is all that is certain at one point of the final code.
type holdings []holding

// homes follows values through the final code.
type homes struct {
	*function
	frameSize int64
	// in has what holds at the start of each block, after its phis.
	in map[*ssa.Block]holdings
	// liveIn has the homes that will be read from the start of each block on, and liveAfter those after each call.
	liveIn    map[*ssa.Block]map[home]bool
	liveAfter map[*ssa.Value]map[home]bool
}

func (h *homes) ofName(n *ir.Name) home {
	offset := n.FrameOffset() + h.frameSize
	if n.Class == ir.PPARAM || n.Class == ir.PPARAMOUT {
		offset += 8 // the return address
	}
	return home{offset: offset, size: n.Type().Size()}
}

func (h *homes) of(v *ssa.Value) (home, bool) {
	if int(v.ID) < len(h.f.RegAlloc) && !v.OnWasmStack {
		switch at := h.f.RegAlloc[v.ID].(type) {
		case *ssa.Register:
			return home{register: v.Reg()}, true
		case ssa.LocalSlot:
			return home{offset: h.ofName(at.N).offset + at.Off, size: v.Type.Size()}, true
		}
	}
	return home{}, false
}

// original returns the value that the register allocator has made v a copy of.
func original(v *ssa.Value) *ssa.Value {
	for v.Op == ssa.OpCopy || v.Op == ssa.OpLoadReg || v.Op == ssa.OpStoreReg {
		v = v.Args[0]
	}
	return v
}

// named returns the variable in memory that a value uses, if any.
func named(v *ssa.Value) *ir.Name {
	if n, ok := v.Aux.(*ir.Name); ok && (v.Op == ssa.OpWasmLoweredAddr || v.Op == ssa.OpVarDef || v.Op == ssa.OpVarLive) {
		return n
	}
	return nil
}

// hasEffect reports whether a value is a call, or writes memory.
func hasEffect(v *ssa.Value) bool {
	switch v.Op {
	case ssa.OpWasmI64Store, ssa.OpWasmI64Store8, ssa.OpWasmI64Store16, ssa.OpWasmI64Store32, ssa.OpWasmF32Store, ssa.OpWasmF64Store,
		ssa.OpWasmLoweredMove, ssa.OpWasmLoweredZero:
		return true
	}
	return v.Op.IsCall()
}

func (h *homes) findLive() {
	h.liveIn, h.liveAfter = map[*ssa.Block]map[home]bool{}, map[*ssa.Value]map[home]bool{}
	order := reversePostorder(h.f)
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(order) {
			live := h.liveBefore(b)
			changed = changed || len(live) != len(h.liveIn[b])
			h.liveIn[b] = live
		}
	}
}

func (h *homes) liveBefore(b *ssa.Block) map[home]bool {
	live := map[home]bool{}
	for _, e := range b.Succs {
		maps.Copy(live, h.liveIn[e.Block()])
	}
	use := func(values []*ssa.Value, registers bool) {
		for _, v := range values {
			if at, ok := h.of(v); ok && (registers || at.register == 0) {
				live[at] = true
			}
		}
	}
	use(b.ControlValues(), true)
	for _, v := range slices.Backward(b.Values) {
		if v.Op == ssa.OpPhi || v.Op == ssa.OpConvert {
			continue // It has the home of its arguments, and no code.
		}
		if v.Op.IsCall() {
			h.liveAfter[v] = maps.Clone(live)
		}
		if at, ok := h.of(v); ok {
			delete(live, at)
		}
		if n := named(v); n != nil && v.Op == ssa.OpVarDef {
			delete(live, h.ofName(n))
		} else if n != nil {
			live[h.ofName(n)] = true
		}
		use(v.Args, v.Op != ssa.OpKeepAlive)
	}
	return live
}

// solve fills in h.in.
func (h *homes) solve() {
	h.findLive()
	h.in = map[*ssa.Block]holdings{}
	out := map[*ssa.Block]holdings{}
	order := reversePostorder(h.f)
	for changed := true; changed; {
		changed = false
		for _, b := range order {
			in, old := h.enter(b, out), h.in[b]
			if old != nil {
				in = old.meet(in)
			}
			if old == nil || !slices.Equal(in, old) {
				h.in[b], changed = in, true
				at := slices.Clone(in)
				for _, v := range b.Values {
					at = h.step(at, v)
				}
				out[b] = at
			}
		}
	}
}

// enter returns what holds at the start of a block, given what does at the ends of those that have been reached.
func (h *homes) enter(b *ssa.Block, out map[*ssa.Block]holdings) holdings {
	var in holdings
	for _, e := range b.Preds {
		if from := out[e.Block()]; from != nil && in == nil {
			in = slices.Clone(from)
		} else if from != nil {
			in = in.meet(from)
		}
	}
	if b == h.f.Entry {
		in = holdings{}
		for _, n := range h.fn.Dcl {
			if n.Class == ir.PPARAM || n.Class == ir.PPARAMOUT {
				in = append(in, holding{home: h.ofName(n), name: n})
			}
		}
	}
	for _, v := range b.Values {
		if at, ok := h.of(v); ok && v.Op == ssa.OpPhi {
			in = in.put(holding{home: at, value: v})
		} else if ok && v.Op == ssa.OpArg {
			in = append(in, holding{home: at, value: v})
		}
	}
	if len(b.Preds) > 1 {
		// A goroutine that is preempted at the head of a loop gets back only the registers that it will read.
		in = slices.DeleteFunc(in, func(x holding) bool { return x.register != 0 && !h.liveIn[b][x.home] })
	}
	return in
}

func (a holdings) meet(b holdings) holdings {
	both := holdings{}
	for _, x := range a {
		for _, y := range b {
			if x.home == y.home && x.value == y.value && x.name == y.name {
				x.stale = x.stale || y.stale
				both = append(both, x)
				break
			}
		}
	}
	return both
}

func (a holdings) put(x holding) holdings {
	return append(slices.DeleteFunc(a, func(y holding) bool { return y.overlaps(x.home) }), x)
}

// step changes what holds before a value into what holds after it.
func (h *homes) step(at holdings, v *ssa.Value) holdings {
	if hasEffect(v) {
		at = slices.DeleteFunc(at, func(x holding) bool { return x.result })
	}
	if v.Op.IsCall() {
		return h.call(at, v)
	}
	if n := named(v); n != nil && (v.Op == ssa.OpVarDef || !slices.ContainsFunc(at, func(x holding) bool { return x.name == n })) {
		// Variables whose lives do not overlap may share their memory.
		at = at.put(holding{home: h.ofName(n), name: n})
	}
	if to, ok := h.of(v); ok && v.Op != ssa.OpPhi && v.Op != ssa.OpArg {
		at = at.put(holding{home: to, value: original(v)})
	}
	if size := loadSizes[v.Op]; size > 0 && size == v.Type.Size() && v.Args[0].Op == ssa.OpSP {
		at = at.put(holding{home: home{offset: v.AuxInt, size: size}, value: v, result: true})
	}
	return at
}

var loadSizes = map[ssa.Op]int64{
	ssa.OpWasmI64Load: 8, ssa.OpWasmF64Load: 8, ssa.OpWasmF32Load: 4, ssa.OpWasmI64Load32S: 4, ssa.OpWasmI64Load32U: 4,
	ssa.OpWasmI64Load16S: 2, ssa.OpWasmI64Load16U: 2, ssa.OpWasmI64Load8S: 1, ssa.OpWasmI64Load8U: 1,
}

func (h *homes) call(at holdings, v *ssa.Value) holdings {
	// A panic that is recovered goes on at this call, from anywhere in the function.
	call, _ := v.Aux.(*ssa.AuxCall)
	recovers := call != nil && call.Fn == ir.Syms.Deferreturn
	at = slices.DeleteFunc(at, func(x holding) bool {
		return x.register != 0 || recovers && (x.name == nil || x.name.Class != ir.PPARAMOUT)
	})
	for i := range at {
		x := &at[i]
		hasPointers := x.name != nil && x.name.Type().HasPointers() || x.value != nil && x.value.Type.HasPointers()
		x.stale = x.stale || hasPointers && !h.liveAfter[v][x.home]
	}
	return at
}

// local returns the wasm local of a register.
func (h *homes) local(register int16) (int, bool) {
	index, ok := h.listing.Locals[register]
	return index, ok && register >= wasm.REG_R0 && register <= wasm.REG_F31
}
