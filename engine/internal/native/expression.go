package native

import (
	"errors"
	"math"
	"math/bits"

	"github.com/seedfall/seedfall/engine/internal/ir"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// An i32 in a register or in a local's slot is always zero-extended. Code for a tree uses only the scratch registers
// that are free, and frees those that it took by restoring g.free.

func (g *generator) take(float bool) reg {
	free := g.free & 0xffff
	if float {
		free = g.free &^ 0xffff
	}
	if free == 0 {
		g.failure, free = errors.New("an expression needs too many registers"), 1<<rax
	}
	r := reg(bits.TrailingZeros32(uint32(free)))
	g.free &^= 1 << r
	return r
}

// freeTemporarily frees a destination register while an operand of the other kind, float or integer, is evaluated. The
// operand's need assumes that it is free.
func (g *generator) freeTemporarily(r reg) { g.free |= 1 << r & scratch }

// slot is where a local is kept if it has no register, and across calls. Signals run on a stack of their own, so
// nothing disturbs what lies below the stack pointer.
func slot(local int) operand { return at(rsp, int32(-8*(local+1))) }

// location returns where a local is.
func (g *generator) location(local int) operand {
	if r := g.registers[local]; r != noReg {
		return register(r)
	}
	return slot(local)
}

// skipConversions looks through conversions that leave the low 32 bits as they are.
func skipConversions(e *ir.Expr) *ir.Expr {
	for e.Op == ir.OpWrap || e.Op == ir.OpExtendU || e.Op == ir.OpExtendS {
		e = e.A
	}
	return e
}

// registerOf returns the register that holds e already, or noReg. If e is an i32 the upper half may be anything.
func (g *generator) registerOf(e *ir.Expr) reg {
	switch {
	case e.Type == wasm.I32:
		e = skipConversions(e)
	case e.Op == ir.OpExtendU:
		e = e.A
	}
	if e.IsLocal() {
		return g.registers[e.Arg]
	}
	return noReg
}

// inRegister returns a register with e, which is not to be changed. It uses spare if it must, or takes one.
func (g *generator) inRegister(e *ir.Expr, spare reg) reg {
	if r := g.registerOf(e); r != noReg {
		return r
	}
	if spare == noReg {
		spare = g.take(ir.IsFloat(e.Type))
	}
	g.evaluate(e, spare)
	return spare
}

// operand is like inRegister, but leaves in memory what an instruction can read from there.
func (g *generator) operand(e *ir.Expr, spare reg) operand {
	inner := e
	if e.Type == wasm.I32 {
		inner = skipConversions(e)
	}
	switch {
	case inner.IsLocal():
		return g.location(int(inner.Arg))
	case inner.Op == wasm.OpGlobalGet:
		return globalAt(int(inner.Arg))
	case inner.Op == wasm.OpF32Const, inner.Op == wasm.OpF64Const:
		return labelled(g.literal(uint64(inner.Arg)))
	case inner.Op >= wasm.OpI32Load && inner.Op <= wasm.OpF64Load && ir.IsWide(inner.Type) == ir.IsWide(e.Type):
		if spare >= xmm0 {
			spare = noReg
		}
		return g.address(inner.A, inner.Arg, spare)
	}
	return register(g.inRegister(e, spare))
}

// lowBytes is operand for an instruction that may read only a part of e. A load is still made in full, since it must
// trap if any of it is out of bounds.
func (g *generator) lowBytes(e *ir.Expr, spare reg) operand {
	if ir.IsLoad(skipConversions(e).Op) && e.Traps {
		return register(g.inRegister(e, spare))
	}
	return g.operand(e, spare)
}

// address returns the guest's memory at an i32 plus an offset. That is at most 8 GiB from its start, all of which is
// either the guest's or unmapped.
func (g *generator) address(e *ir.Expr, offset int64, spare reg) operand {
	if e.IsConst() && int64(uint32(e.Arg))+offset <= math.MaxInt32 {
		return at(regMemory, int32(e.Arg+offset))
	}
	if e.IsLocal() && g.registers[e.Arg] != noReg && offset <= math.MaxInt32 {
		return sum(regMemory, g.registers[e.Arg], int32(offset))
	}
	// A CPU can clear the upper half for nothing while it copies a register, but not in place.
	if spare == noReg || spare == g.registerOf(e) && g.free&0xffff != 0 {
		spare = g.take(false)
	}
	g.evaluate(e, spare)
	for ; offset > math.MaxInt32; offset -= math.MaxInt32 {
		g.immediate(cAdd, true, register(spare), math.MaxInt32)
	}
	return sum(regMemory, spare, int32(offset))
}

// evaluate puts e in dst. Unless canEvaluateInPlace allows it, dst must not be a local that e reads.
func (g *generator) evaluate(e *ir.Expr, dst reg) {
	free := g.free
	switch {
	case e.Op == wasm.OpSelect:
		g.evaluateSelect(e, dst)
	case ir.IsFloat(e.Type):
		g.evaluateFloat(e, dst)
	default:
		g.evaluateInteger(e, dst, e.Type == wasm.I64)
	}
	g.free = free
}

// canEvaluateInPlace reports whether e can be evaluated in the register of some locals, which is so if e has finished
// reading them by the time that the register is first written.
func canEvaluateInPlace(e *ir.Expr, locals ir.LocalSet) bool {
	switch {
	case e.Reads&locals == 0, e.IsLocal():
		return true
	case e.C != nil:
		return false
	}
	return canEvaluateInPlace(e.A, locals) && (e.B == nil || e.B.Reads&locals == 0)
}

var loadCodes = [...]code{cMovsx8, cMovzx8, cMovsx16, cMovzx16, cMovsx32, cMov}

// evaluateInteger puts e in dst, or if not wide its low half.
func (g *generator) evaluateInteger(e *ir.Expr, dst reg, wide bool) {
	switch op := ir.ArithmeticOf(e.Op); {
	case e.IsConst() && wide:
		g.constant(dst, uint64(e.Arg))
	case e.IsConst():
		g.constant(dst, uint64(uint32(e.Arg)))
	case e.IsLocal():
		if location := g.location(int(e.Arg)); location != register(dst) || !wide && e.Type == wasm.I64 {
			g.load(wide, dst, location)
		}
	case e.Op == wasm.OpGlobalGet:
		g.load(wide, dst, globalAt(int(e.Arg)))
	case e.Op == wasm.OpMemorySize:
		g.load(true, dst, contextAt(offsetSize))
		g.shiftBy(shiftShr, true, dst, 16)
	case e.Op == ir.OpWrap, e.Op == ir.OpExtendU, e.Op == ir.OpExtendS && !wide:
		g.evaluateInteger(e.A, dst, false)
	case e.Op == ir.OpExtendS:
		g.op(cMovsx32, true, dst, g.operand(e.A, dst))
	case ir.IsLoad(e.Op) && e.Op != wasm.OpI64Load:
		c := cMov
		if e.Op >= ir.OpI64Load8S {
			c = loadCodes[e.Op-ir.OpI64Load8S]
		} else if e.Op >= ir.OpI32Load8S {
			c = loadCodes[e.Op-ir.OpI32Load8S]
		}
		signed := c == cMovsx8 || c == cMovsx16 || c == cMovsx32
		g.op(c, wide && signed, dst, g.address(e.A, e.Arg, dst))
	case ir.IsLoad(e.Op):
		// A load that may trap has to be made in full.
		if g.load(wide || e.Traps, dst, g.address(e.A, e.Arg, dst)); !wide && e.Traps {
			g.load(false, dst, register(dst))
		}
	case e.Op >= ir.OpI64Extend8 && e.Op <= ir.OpI64Extend32:
		g.op(loadCodes[2*(e.Op-ir.OpI64Extend8)], wide, dst, g.lowBytes(e.A, dst))
	case ir.IsCompare(e.Op):
		g.op(cSet|code(g.test(e, dst)), false, 0, register(dst))
		g.op(cMovzx8, false, dst, register(dst))
	case !wide && e.Type == wasm.I64 && !lowBitsSuffice(e):
		g.evaluate(e, dst)
		g.load(false, dst, register(dst))
	case e.Op == wasm.OpSelect:
		g.evaluate(e, dst)
	case op < ir.Add:
		g.op([...]code{cLzcnt, cTzcnt, cPopcnt}[op], wide, dst, g.operand(e.A, dst))
	default:
		g.binary(e, op, dst, wide)
	}
}

// lowBitsSuffice reports whether the low half of e depends only on the low halves of its operands.
func lowBitsSuffice(e *ir.Expr) bool {
	op := ir.ArithmeticOf(e.Op)
	return op.Commutes() || op == ir.Sub || op == ir.Shl && e.B.IsConst() && e.B.Arg&63 < 32
}

// left evaluates the first operand of a binary operation.
func (g *generator) left(e *ir.Expr, dst reg, wide bool) {
	free := g.free
	// A load has to be made in full anyway, and the operation clears the upper half.
	g.evaluateInteger(e.A, dst, wide || e.A.Op == wasm.OpI64Load && ir.ArithmeticOf(e.Op) < ir.Shl)
	g.free = free
}

var (
	binaryCodes = [...]code{ir.Add: cAdd, ir.Sub: cSub, ir.And: cAnd, ir.Or: cOr, ir.Xor: cXor, ir.Mul: cMul}
	maskCodes   = map[int64]code{0xff: cMovzx8, 0xffff: cMovzx16, 0xffffffff: cMov}
)

func (g *generator) binary(e *ir.Expr, op ir.Arithmetic, dst reg, wide bool) {
	if op == ir.Add && g.addByAddress(e, dst, wide) {
		return
	}
	if op == ir.And && e.B.IsConst() {
		if c, ok := maskCodes[e.B.Arg]; ok {
			g.op(c, false, dst, g.lowBytes(e.A, dst))
			return
		}
	}
	g.left(e, dst, wide)
	switch {
	case op >= ir.Shl && e.B.IsConst():
		g.shiftBy([...]reg{shiftShl, shiftSar, shiftShr, shiftRol, shiftRor}[op-ir.Shl], wide, dst, e.B.Arg)
	case op >= ir.Shl:
		g.shiftX(op, wide, dst, register(dst), g.inRegister(e.B, noReg))
	case op == ir.Mul && e.B.IsImmediate() && bits.OnesCount64(uint64(e.B.Arg)) == 1:
		g.shiftBy(shiftShl, wide, dst, int64(bits.TrailingZeros64(uint64(e.B.Arg))))
	case op == ir.Mul && e.B.IsImmediate():
		g.op(0x69, wide, dst, register(dst))
		g.int32(int32(e.B.Arg))
	case e.B.IsImmediate():
		g.immediate(binaryCodes[op], wide, register(dst), int32(e.B.Arg))
		g.flagsOf, g.flagsAt = dst, g.here()
	case !wide && e.Type == wasm.I64:
		g.op(binaryCodes[op], false, dst, g.lowBytes(e.B, noReg))
	default:
		g.op(binaryCodes[op], wide, dst, g.operand(e.B, noReg))
	}
}

// addByAddress uses lea for a sum that starts from a register other than dst, or that has a scaled one.
func (g *generator) addByAddress(e *ir.Expr, dst reg, wide bool) bool {
	registerOf := func(e *ir.Expr) reg {
		if !wide {
			e = skipConversions(e)
		}
		return g.registerOf(e)
	}
	o, rest := operand{kind: inMemory, index: noReg}, e
	if rest.B.IsImmediate() {
		o.disp, rest = int32(rest.B.Arg), rest.A
	}
	if rest.Op == e.Op {
		for _, pair := range [2][2]*ir.Expr{{rest.B, rest.A}, {rest.A, rest.B}} {
			index, scale := pair[0], int64(0)
			if ir.ArithmeticOf(index.Op) == ir.Shl && index.B.IsConst() && uint64(index.B.Arg) <= 3 {
				index, scale = index.A, index.B.Arg
			} else if ir.ArithmeticOf(index.Op) == ir.Mul && index.B.IsConst() && (index.B.Arg == 2 || index.B.Arg == 4 || index.B.Arg == 8) {
				index, scale = index.A, int64(bits.TrailingZeros64(uint64(index.B.Arg)))
			}
			// The other operand may have to be evaluated in dst, and the index must outlive that.
			if r := registerOf(index); r != noReg && (registerOf(pair[1]) != noReg || r != dst && scale > 0) {
				o.index, o.scale, rest = r, uint8(scale), pair[1]
				break
			}
		}
	}
	if o.base = registerOf(rest); o.index == noReg && (o.base == noReg || o.base == dst) {
		return false
	}
	if o.base == noReg {
		g.evaluateInteger(rest, dst, wide)
		o.base = dst
	}
	g.op(cLea, wide, dst, o)
	return true
}

var integerConditions = [...]condition{
	equal, equal ^ 1, less, below, lessOrEqual ^ 1, belowOrEqual ^ 1, lessOrEqual, belowOrEqual, less ^ 1, below ^ 1,
}

// test sets the flags, and returns the condition that holds if e is not zero. It may use spare, unless that is noReg.
func (g *generator) test(e *ir.Expr, spare reg) condition {
	defer func(free regSet) { g.free = free }(g.free)
	switch {
	case ir.IsEqz(e.Op):
		return g.test(e.A, spare).not()
	case e.Op == ir.OpExtendU:
		return g.test(e.A, spare)
	case !ir.IsCompare(e.Op):
		g.compareWithZero(e, spare)
		return equal.not()
	case e.Op >= ir.OpF32Eq:
		return g.testFloats(e, spare)
	}
	wide := e.A.Type == wasm.I64
	c := integerConditions[(e.Op-ir.OpI32Eq)%(ir.OpI64Eq-ir.OpI32Eq)]
	switch {
	case e.B.IsConst() && e.B.Arg == 0 && c == less && wide && g.flagsAt == g.here() && g.flagsOf == regFuel && g.registerOf(e.A) == regFuel:
		return negative
	case e.B.IsConst() && e.B.Arg == 0:
		g.compareWithZero(e.A, spare)
	case e.B.IsImmediate():
		g.immediate(cCmp, wide, g.operand(e.A, spare), int32(e.B.Arg))
	default:
		left := g.inRegister(e.A, spare)
		if left == spare || g.registerOf(e.A) == noReg {
			spare = noReg
		}
		g.op(cCmp, wide, left, g.operand(e.B, spare))
	}
	return c
}

func (g *generator) compareWithZero(e *ir.Expr, spare reg) {
	if o := g.operand(e, spare); o.kind == inRegister {
		g.op(cTest, e.Type == wasm.I64, o.base, o)
	} else {
		g.immediate(cCmp, e.Type == wasm.I64, o, 0)
	}
}

func (g *generator) evaluateSelect(e *ir.Expr, dst reg) {
	g.evaluate(e.B, dst)
	ifTrue := g.inRegister(e.A, noReg)
	c := g.test(e.C, noReg)
	if !ir.IsFloat(e.Type) {
		g.op(cCmov|code(c), e.Type == wasm.I64, dst, register(ifTrue))
		return
	}
	done := g.newLabel()
	g.jumpIf(c.not(), done)
	g.load(true, dst, register(ifTrue))
	g.place(done)
}
