package native

import (
	"math"
	"math/bits"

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
		panic(refusal("it needs too many registers"))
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
func skipConversions(e *expr) *expr {
	for e.op == opWrap || e.op == opExtendU || e.op == opExtendS {
		e = e.a
	}
	return e
}

// registerOf returns the register that holds e already, or noReg. If e is an i32 the upper half may be anything.
func (g *generator) registerOf(e *expr) reg {
	switch {
	case e.typ == wasm.I32:
		e = skipConversions(e)
	case e.op == opExtendU:
		e = e.a
	}
	if e.isLocal() {
		return g.registers[e.arg]
	}
	return noReg
}

// inRegister returns a register with e, which is not to be changed. It uses spare if it must, or takes one.
func (g *generator) inRegister(e *expr, spare reg) reg {
	if r := g.registerOf(e); r != noReg {
		return r
	}
	if spare == noReg {
		spare = g.take(isFloat(e.typ))
	}
	g.evaluate(e, spare)
	return spare
}

// operand is like inRegister, but leaves in memory what an instruction can read from there.
func (g *generator) operand(e *expr, spare reg) operand {
	inner := e
	if e.typ == wasm.I32 {
		inner = skipConversions(e)
	}
	switch {
	case inner.isLocal():
		return g.location(int(inner.arg))
	case inner.op == wasm.OpGlobalGet:
		return globalAt(int(inner.arg))
	case inner.op == wasm.OpF32Const, inner.op == wasm.OpF64Const:
		return labelled(g.literal(uint64(inner.arg)))
	case inner.op >= wasm.OpI32Load && inner.op <= wasm.OpF64Load && isWide(inner.typ) == isWide(e.typ):
		if spare >= xmm0 {
			spare = noReg
		}
		return g.address(inner.a, inner.arg, spare)
	}
	return register(g.inRegister(e, spare))
}

// lowBytes is operand for an instruction that may read only a part of e. A load is still made in full, since it must
// trap if any of it is out of bounds.
func (g *generator) lowBytes(e *expr, spare reg) operand {
	if isLoad(skipConversions(e).op) {
		return register(g.inRegister(e, spare))
	}
	return g.operand(e, spare)
}

// address returns the guest's memory at an i32 plus an offset. That is at most 8 GiB from its start, all of which is
// either the guest's or unmapped.
func (g *generator) address(e *expr, offset int64, spare reg) operand {
	if e.isConst() && int64(uint32(e.arg))+offset <= math.MaxInt32 {
		return at(regMemory, int32(e.arg+offset))
	}
	if e.isLocal() && g.registers[e.arg] != noReg && offset <= math.MaxInt32 {
		return sum(regMemory, g.registers[e.arg], int32(offset))
	}
	if spare == noReg {
		spare = g.take(false)
	}
	g.evaluate(e, spare)
	for ; offset > math.MaxInt32; offset -= math.MaxInt32 {
		g.immediate(cAdd, true, register(spare), math.MaxInt32)
	}
	return sum(regMemory, spare, int32(offset))
}

// evaluate puts e in dst. Unless canEvaluateInPlace allows it, dst must not be a local that e reads.
func (g *generator) evaluate(e *expr, dst reg) {
	free := g.free
	switch {
	case e.op == wasm.OpSelect:
		g.evaluateSelect(e, dst)
	case isFloat(e.typ):
		g.evaluateFloat(e, dst)
	default:
		g.evaluateInteger(e, dst, e.typ == wasm.I64)
	}
	g.free = free
}

// canEvaluateInPlace reports whether e can be evaluated in the register of a local, which is so if e has finished
// reading the local by the time that the register is first written.
func canEvaluateInPlace(e *expr, local int) bool {
	switch {
	case e.reads&(1<<local) == 0, e.isLocal():
		return true
	case e.c != nil:
		return false
	}
	return canEvaluateInPlace(e.a, local) && (e.b == nil || e.b.reads&(1<<local) == 0)
}

var loadCodes = [...]code{cMovsx8, cMovzx8, cMovsx16, cMovzx16, cMovsx32, cMov}

// evaluateInteger puts e in dst, or if not wide its low half.
func (g *generator) evaluateInteger(e *expr, dst reg, wide bool) {
	switch op := arithmeticOf(e.op); {
	case e.isConst() && wide:
		g.constant(dst, uint64(e.arg))
	case e.isConst():
		g.constant(dst, uint64(uint32(e.arg)))
	case e.isLocal():
		if location := g.location(int(e.arg)); location != register(dst) || !wide && e.typ == wasm.I64 {
			g.load(wide, dst, location)
		}
	case e.op == wasm.OpGlobalGet:
		g.load(wide, dst, globalAt(int(e.arg)))
	case e.op == wasm.OpMemorySize:
		g.load(true, dst, contextAt(offsetSize))
		g.shiftBy(shiftShr, true, dst, 16)
	case e.op == opWrap, e.op == opExtendU, e.op == opExtendS && !wide:
		g.evaluateInteger(e.a, dst, false)
	case e.op == opExtendS:
		g.op(cMovsx32, true, dst, g.operand(e.a, dst))
	case isLoad(e.op) && e.op != wasm.OpI64Load:
		c := cMov
		if e.op >= opI64Load8S {
			c = loadCodes[e.op-opI64Load8S]
		} else if e.op >= opI32Load8S {
			c = loadCodes[e.op-opI32Load8S]
		}
		signed := c == cMovsx8 || c == cMovsx16 || c == cMovsx32
		g.op(c, wide && signed, dst, g.address(e.a, e.arg, dst))
	case isLoad(e.op):
		if g.load(true, dst, g.address(e.a, e.arg, dst)); !wide {
			g.load(false, dst, register(dst))
		}
	case e.op >= opI64Extend8 && e.op <= opI64Extend32:
		g.op(loadCodes[2*(e.op-opI64Extend8)], wide, dst, g.lowBytes(e.a, dst))
	case isCompare(e.op):
		g.op(cSet|code(g.test(e, dst)), false, 0, register(dst))
		g.op(cMovzx8, false, dst, register(dst))
	case !wide && e.typ == wasm.I64 && !lowBitsSuffice(e):
		g.evaluate(e, dst)
		g.load(false, dst, register(dst))
	case e.op == wasm.OpSelect:
		g.evaluate(e, dst)
	case op < add:
		g.op([...]code{cLzcnt, cTzcnt, cPopcnt}[op], wide, dst, g.operand(e.a, dst))
	default:
		g.binary(e, op, dst, wide)
	}
}

// lowBitsSuffice reports whether the low half of e depends only on the low halves of its operands.
func lowBitsSuffice(e *expr) bool {
	op := arithmeticOf(e.op)
	return op.commutes() || op == sub || op == shl && e.b.isConst() && e.b.arg&63 < 32
}

// left evaluates the first operand of a binary operation.
func (g *generator) left(e *expr, dst reg, wide bool) {
	free := g.free
	// A load has to be made in full anyway, and the operation clears the upper half.
	g.evaluateInteger(e.a, dst, wide || e.a.op == wasm.OpI64Load && arithmeticOf(e.op) < shl)
	g.free = free
}

var (
	binaryCodes = [...]code{add: cAdd, sub: cSub, and: cAnd, or: cOr, xor: cXor, mul: cMul}
	maskCodes   = map[int64]code{0xff: cMovzx8, 0xffff: cMovzx16, 0xffffffff: cMov}
)

func (g *generator) binary(e *expr, op arithmetic, dst reg, wide bool) {
	if op == add && g.addByAddress(e, dst, wide) {
		return
	}
	if op == and && e.b.isConst() {
		if c, ok := maskCodes[e.b.arg]; ok {
			g.op(c, false, dst, g.lowBytes(e.a, dst))
			return
		}
	}
	g.left(e, dst, wide)
	switch {
	case op >= shl && e.b.isConst():
		g.shiftBy([...]reg{shiftShl, shiftSar, shiftShr, shiftRol, shiftRor}[op-shl], wide, dst, e.b.arg)
	case op >= shl:
		g.shiftX(op, wide, dst, register(dst), g.inRegister(e.b, noReg))
	case op == mul && e.b.isImmediate() && bits.OnesCount64(uint64(e.b.arg)) == 1:
		g.shiftBy(shiftShl, wide, dst, int64(bits.TrailingZeros64(uint64(e.b.arg))))
	case op == mul && e.b.isImmediate():
		g.op(0x69, wide, dst, register(dst))
		g.int32(int32(e.b.arg))
	case e.b.isImmediate():
		g.immediate(binaryCodes[op], wide, register(dst), int32(e.b.arg))
		g.flagsOf, g.flagsAt = dst, g.here()
	case !wide && e.typ == wasm.I64:
		g.op(binaryCodes[op], false, dst, g.lowBytes(e.b, noReg))
	default:
		g.op(binaryCodes[op], wide, dst, g.operand(e.b, noReg))
	}
}

// addByAddress uses lea for a sum that starts from a register other than dst, or that has a scaled one.
func (g *generator) addByAddress(e *expr, dst reg, wide bool) bool {
	registerOf := func(e *expr) reg {
		if !wide {
			e = skipConversions(e)
		}
		return g.registerOf(e)
	}
	o, rest := operand{kind: inMemory, index: noReg}, e
	if rest.b.isImmediate() {
		o.disp, rest = int32(rest.b.arg), rest.a
	}
	if rest.op == e.op {
		for _, pair := range [2][2]*expr{{rest.b, rest.a}, {rest.a, rest.b}} {
			index, scale := pair[0], int64(0)
			if arithmeticOf(index.op) == shl && index.b.isConst() && uint64(index.b.arg) <= 3 {
				index, scale = index.a, index.b.arg
			} else if arithmeticOf(index.op) == mul && index.b.isConst() && (index.b.arg == 2 || index.b.arg == 4 || index.b.arg == 8) {
				index, scale = index.a, int64(bits.TrailingZeros64(uint64(index.b.arg)))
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
func (g *generator) test(e *expr, spare reg) condition {
	defer func(free regSet) { g.free = free }(g.free)
	switch {
	case isEqz(e.op):
		return g.test(e.a, spare).not()
	case e.op == opExtendU:
		return g.test(e.a, spare)
	case !isCompare(e.op):
		g.compareWithZero(e, spare)
		return equal.not()
	case e.op >= opF32Eq:
		return g.testFloats(e, spare)
	}
	wide := e.a.typ == wasm.I64
	c := integerConditions[(e.op-opI32Eq)%(opI64Eq-opI32Eq)]
	switch {
	case e.b.isConst() && e.b.arg == 0 && c == less && wide && g.flagsAt == g.here() && g.flagsOf == regFuel && g.registerOf(e.a) == regFuel:
		return negative
	case e.b.isConst() && e.b.arg == 0:
		g.compareWithZero(e.a, spare)
	case e.b.isImmediate():
		g.immediate(cCmp, wide, g.operand(e.a, spare), int32(e.b.arg))
	default:
		left := g.inRegister(e.a, spare)
		if left == spare || g.registerOf(e.a) == noReg {
			spare = noReg
		}
		g.op(cCmp, wide, left, g.operand(e.b, spare))
	}
	return c
}

func (g *generator) compareWithZero(e *expr, spare reg) {
	if o := g.operand(e, spare); o.kind == inRegister {
		g.op(cTest, e.typ == wasm.I64, o.base, o)
	} else {
		g.immediate(cCmp, e.typ == wasm.I64, o, 0)
	}
}

func (g *generator) evaluateSelect(e *expr, dst reg) {
	g.evaluate(e.b, dst)
	ifTrue := g.inRegister(e.a, noReg)
	c := g.test(e.c, noReg)
	if !isFloat(e.typ) {
		g.op(cCmov|code(c), e.typ == wasm.I64, dst, register(ifTrue))
		return
	}
	done := g.newLabel()
	g.jumpIf(c.not(), done)
	g.load(true, dst, register(ifTrue))
	g.place(done)
}
