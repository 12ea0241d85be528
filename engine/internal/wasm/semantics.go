package wasm

// This file changes single instructions, so that they mean the same on every host and cost what they should.

const (
	canonicalNaN32 = 0x7fc00000
	canonicalNaN64 = 0x7ff8000000000000

	// Copying or filling 64 bytes costs a unit of fuel. Short copies of a constant size are free.
	bytesPerFuelLog2 = 6
	maxFreeCopyBytes = 256
)

// floatResult returns the type that an instruction computes if that may be a NaN of the CPU's choosing.
func floatResult(o Opcode) (ValueType, bool) {
	switch {
	case o >= OpF32Ceil && o <= OpF32Max, o == OpF32Demote:
		return F32, true
	case o >= OpF64Ceil && o <= OpF64Max, o == OpF64Promote:
		return F64, true
	}
	return Void, false
}

// hidesNaN reports whether an instruction's result is the same for every NaN, or will be made so.
func hidesNaN(o Opcode) bool {
	_, computes := floatResult(o)
	return computes || o >= OpF32Eq && o <= OpF64Ge
}

func (w *rewriter) rewriteInstructions(f *Function) {
	scratch := map[ValueType]int{}
	local := func(t ValueType) int {
		if _, ok := scratch[t]; !ok {
			scratch[t] = f.addLocal(t)
		}
		return scratch[t]
	}
	out := make([]Instr, 0, len(f.Code)+16)
	for i, in := range f.Code {
		t, mayBeNaN := floatResult(in.Op)
		switch {
		case mayBeNaN && !hidesNaN(f.Code[i+1].Op):
			nan, equal := with(OpF64Const, int64(canonicalNaN64)), op(OpF64Eq)
			if t == F32 {
				nan, equal = with(OpF32Const, canonicalNaN32), op(OpF32Eq)
			}
			x := local(t)
			out = append(out, in, with(OpLocalTee, x), nan, with(OpLocalGet, x), with(OpLocalGet, x), equal, op(OpSelect))
		case in.Op == OpMemoryCopy || in.Op == OpMemoryFill:
			if i == 0 || f.Code[i-1].Op != OpI32Const || uint32(f.Code[i-1].Arg) > maxFreeCopyBytes {
				size := local(I32)
				out = append(out, with(OpLocalTee, size), with(OpGlobalGet, GlobalFuel),
					with(OpLocalGet, size), op(OpI64ExtendU), with(OpI64Const, bytesPerFuelLog2), op(OpI64ShrU),
					op(OpI64Sub), with(OpGlobalSet, GlobalFuel))
			}
			out = append(out, in)
		case in.Op == OpMemoryGrow:
			out = append(out, op(OpDrop), with(OpI32Const, -1))
		case in == with(OpCall, w.fuel):
			out = append(out, with(OpGlobalGet, GlobalFuel))
		default:
			out = append(out, in)
		}
	}
	f.Code = out
}
