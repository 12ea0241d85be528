package native

import (
	"math"

	"github.com/seedfall/seedfall/engine/internal/ir"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// literal returns the label of a constant that follows the function's code.
func (g *generator) literal(value uint64) ir.Label {
	for _, known := range g.literals[max(0, len(g.literals)-16):] {
		if known.value == value {
			return known.label
		}
	}
	g.literals = append(g.literals, literal{g.newLabel(), value})
	return g.literals[len(g.literals)-1].label
}

type literal struct {
	label ir.Label
	value uint64
}

func (g *generator) evaluateFloat(e *ir.Expr, dst reg) {
	wide, op := ir.IsWide(e.Type), ir.FloatingOf(e.Op)
	// withSign applies a bitwise instruction to r and the sign bit, or all the other bits.
	withSign := func(c code, r reg, others bool) {
		mask := uint64(1) << 31
		if wide {
			mask <<= 32
		}
		if others {
			mask--
		}
		g.load(true, spareFloat, labelled(g.literal(mask)))
		g.op(c, false, r, register(spareFloat))
	}
	switch {
	case e.A == nil, ir.IsLoad(e.Op):
		g.freeTemporarily(dst)
		if o := g.operand(e, noReg); o != register(dst) {
			g.load(wide, dst, o)
		}
		return
	case e.Op == ir.OpF32ConvertS, e.Op == ir.OpF64ConvertS:
		g.freeTemporarily(dst)
		from := g.operand(e.A, noReg)
		g.op(cXorFloat, false, dst, register(dst)) // Otherwise it waits for the register's last value.
		g.op(scalar(sFromInteger, wide), true, dst, from)
		return
	}
	g.evaluate(e.A, dst)
	switch {
	case e.Op == ir.OpDemote, e.Op == ir.OpPromote:
		g.op(scalar(sConvert, !wide), false, dst, register(dst))
	case op == ir.Abs:
		withSign(cAndFloat, dst, true)
	case op == ir.Neg:
		withSign(cXorFloat, dst, false)
	case op == ir.Sqrt:
		g.op(scalar(sSqrt, wide), false, dst, register(dst))
	case op < ir.Sqrt:
		const round32, quietly = 0x66<<24 | 0x0f3a0a, 8
		c := code(round32)
		if wide {
			c++
		}
		g.op(c, false, dst, register(dst))
		g.bytes([...]byte{2, 1, 3, 0}[op-ir.Ceil] | quietly)
	case op == ir.Copysign:
		sign := g.take(true)
		g.evaluate(e.B, sign)
		withSign(cAndFloat, sign, false)
		withSign(cAndFloat, dst, true)
		g.op(cXorFloat, false, dst, register(sign))
	default:
		g.op(scalar([...]byte{sAdd, sSub, sMul, sDiv}[op-ir.FAdd], wide), false, dst, g.operand(e.B, noReg))
	}
}

// testFloats is test for a comparison of floats, each of which but != is false for a NaN.
func (g *generator) testFloats(e *ir.Expr, spare reg) condition {
	const eq, ne, lt, gt, le = 0, 1, 2, 3, 4
	wide, kind := ir.IsWide(e.A.Type), (e.Op-ir.OpF32Eq)%6
	g.freeTemporarily(spare)
	a := g.inRegister(e.A, noReg)
	b := a
	if !e.ComparesWithItself() {
		b = g.inRegister(e.B, noReg)
	}
	if kind == lt || kind == le {
		a, b = b, a
	}
	g.compareFloats(wide, a, register(b))
	switch {
	case kind == lt || kind == gt:
		return belowOrEqual.not()
	case kind >= le:
		return below.not()
	case a == b && kind == eq:
		return unordered.not()
	}
	// A NaN sets the zero flag too. The stack pointer is never zero, so testing it clears that.
	ordered := g.newLabel()
	g.jumpIf(unordered.not(), ordered)
	g.op(cTest, true, rsp, register(rsp))
	g.place(ordered)
	if kind == ne {
		return equal.not()
	}
	return equal
}

// fromUnsigned converts rax to a float in xmm0. With the top bit set it is halved, keeping the bit that rounds.
func (g *generator) fromUnsigned(wide bool) {
	large, done := g.newLabel(), g.newLabel()
	g.op(cXorFloat, false, xmm0, register(xmm0))
	g.op(cTest, true, rax, register(rax))
	g.jumpIf(negative, large)
	g.op(scalar(sFromInteger, wide), true, xmm0, register(rax))
	g.jump(done)
	g.place(large)
	g.load(false, rcx, register(rax))
	g.immediate(cAnd, false, register(rcx), 1)
	g.shiftBy(shiftShr, true, rax, 1)
	g.op(cOr, true, rax, register(rcx))
	g.op(scalar(sFromInteger, wide), true, xmm0, register(rax))
	g.op(scalar(sAdd, wide), false, xmm0, register(xmm0))
	g.place(done)
}

// truncate converts xmm0 to an integer in rax. It saturates, and a NaN gives 0.
func (g *generator) truncate(op wasm.Opcode) {
	if op < ir.OpTruncSatF32S+2 {
		g.op(scalar(sConvert, false), false, xmm0, register(xmm0))
	}
	done := g.newLabel()
	// unlessBelow gives a result if xmm0 is at least bound.
	unlessBelow := func(bound float64, result uint64) {
		g.constant(rax, result)
		g.compareFloats(true, xmm0, labelled(g.literal(math.Float64bits(bound))))
		g.jumpIf(below.not(), done)
	}
	signed := op&1 == 0
	g.constant(rax, 0)
	g.compareFloats(true, xmm0, labelled(g.literal(0)))
	if signed {
		g.jumpIf(unordered, done)
		unlessBelow(1<<63, math.MaxInt64)
	} else {
		small := g.newLabel()
		g.jumpIf(below, done)
		unlessBelow(1<<64, math.MaxUint64)
		half := labelled(g.literal(math.Float64bits(1 << 63)))
		g.compareFloats(true, xmm0, half)
		g.jumpIf(below, small)
		g.op(scalar(sSub, true), false, xmm0, half)
		g.op(scalar(sToInteger, true), true, rax, register(xmm0))
		g.constant(rcx, 1<<63)
		g.op(cOr, true, rax, register(rcx))
		g.jump(done)
		g.place(small)
	}
	// What is too low to convert gives the lowest integer.
	g.op(scalar(sToInteger, true), true, rax, register(xmm0))
	g.place(done)
}
