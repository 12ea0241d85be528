package native

import "github.com/seedfall/seedfall/engine/internal/wasm"

// Opcodes that the compiler picks out. The i64 version of an i32 comparison or operation lies at a fixed distance.
const (
	opI32Eq, opI32GeU  wasm.Opcode = 0x46, 0x4f
	opI64Eq, opI64GeU  wasm.Opcode = 0x51, 0x5a
	opF32Eq, opF64Ge   wasm.Opcode = 0x5b, 0x66
	opI32Clz, opI64Clz wasm.Opcode = 0x67, 0x79
	opF32Abs, opF64Abs wasm.Opcode = 0x8b, 0x99
	opI32Add, opI64Add wasm.Opcode = 0x6a, 0x7c
	opWrap             wasm.Opcode = 0xa7
	opExtendS          wasm.Opcode = 0xac
	opExtendU          wasm.Opcode = 0xad
	opF32ConvertS      wasm.Opcode = 0xb4
	opF32ConvertU      wasm.Opcode = 0xb5
	opDemote           wasm.Opcode = 0xb6
	opF64ConvertS      wasm.Opcode = 0xb9
	opF64ConvertU      wasm.Opcode = 0xba
	opPromote          wasm.Opcode = 0xbb
	opI64Extend8       wasm.Opcode = 0xc2
	opI64Extend32      wasm.Opcode = 0xc4
	opTruncSatF32S     wasm.Opcode = 0xfc04
	opTruncSatF64U     wasm.Opcode = 0xfc07
	opLastLoad         wasm.Opcode = 0x35
	opI64Store8        wasm.Opcode = 0x3c
	opI32Load8S        wasm.Opcode = 0x2c
	opI64Load8S        wasm.Opcode = 0x30
	opI32Store16       wasm.Opcode = 0x3b
	opI64Store16       wasm.Opcode = 0x3d
)

// arithmetic is an integer operation of either width, in wasm's order.
type arithmetic int

const (
	clz arithmetic = iota
	ctz
	popcnt
	add
	sub
	mul
	divS
	divU
	remS
	remU
	and
	or
	xor
	shl
	shrS
	shrU
	rotl
	rotr
	notArithmetic
)

func arithmeticOf(op wasm.Opcode) arithmetic {
	if op < opI32Clz || op >= opF32Abs {
		return notArithmetic
	}
	return arithmetic(op-opI32Clz) % notArithmetic
}

func (a arithmetic) commutes() bool { return a == add || a == mul || a >= and && a <= xor }
func (a arithmetic) divides() bool  { return a >= divS && a <= remU }

// floating is a float operation of either width, in wasm's order.
type floating int

const (
	abs floating = iota
	neg
	ceil
	floor
	trunc
	nearest
	sqrt
	fadd
	fsub
	fmul
	fdiv
	fmin
	fmax
	copysign
	notFloating
)

func floatingOf(op wasm.Opcode) floating {
	if op < opF32Abs || op >= opWrap {
		return notFloating
	}
	return floating(op-opF32Abs) % notFloating
}

func isLoad(op wasm.Opcode) bool    { return op >= wasm.OpI32Load && op <= opLastLoad }
func isStore(op wasm.Opcode) bool   { return op >= wasm.OpI32Store && op <= wasm.OpI64Store32 }
func isEqz(op wasm.Opcode) bool     { return op == wasm.OpI32Eqz || op == wasm.OpI64Eqz }
func isCompare(op wasm.Opcode) bool { return op >= wasm.OpI32Eqz && op <= opF64Ge }

// shape is the type of an instruction that computes a value from others of one type.
type shape struct {
	operands     int
	from, result wasm.ValueType
}

// plainTypes are in the order of loads and stores.
var plainTypes = [...]wasm.ValueType{wasm.I32, wasm.I64, wasm.F32, wasm.F64}

// shapeOf returns no operands for an instruction that Go does not emit.
func shapeOf(op wasm.Opcode) shape {
	const i32, i64, f32, f64 = wasm.I32, wasm.I64, wasm.F32, wasm.F64
	either := func(first bool, a, b wasm.ValueType) wasm.ValueType {
		if first {
			return a
		}
		return b
	}
	switch a, f := arithmeticOf(op), floatingOf(op); {
	case op >= wasm.OpI32Load && op < opI32Load8S:
		return shape{1, i32, plainTypes[op-wasm.OpI32Load]}
	case isLoad(op):
		return shape{1, i32, either(op < opI64Load8S, i32, i64)}
	case isEqz(op):
		return shape{1, either(op == wasm.OpI32Eqz, i32, i64), i32}
	case op >= opI32Eq && op <= opI64GeU:
		return shape{2, either(op <= opI32GeU, i32, i64), i32}
	case isCompare(op):
		return shape{2, either(op < wasm.OpF64Eq, f32, f64), i32}
	case a != notArithmetic:
		t := either(op < opI64Clz, i32, i64)
		return shape{min(2, 1+int(a/add)), t, t}
	case f != notFloating && f != fmin && f != fmax:
		t := either(op < opF64Abs, f32, f64)
		return shape{min(2, 1+int(f/fadd)), t, t}
	case op == opWrap:
		return shape{1, i64, i32}
	case op == opExtendS, op == opExtendU:
		return shape{1, i32, i64}
	case op == opF32ConvertS, op == opF32ConvertU, op == opF64ConvertS, op == opF64ConvertU:
		return shape{1, i64, either(op < opDemote, f32, f64)}
	case op == opDemote:
		return shape{1, f64, f32}
	case op == opPromote:
		return shape{1, f32, f64}
	case op >= opI64Extend8 && op <= opI64Extend32:
		return shape{1, i64, i64}
	case op >= opTruncSatF32S && op <= opTruncSatF64U:
		return shape{1, either(op < opTruncSatF32S+2, f32, f64), i64}
	}
	return shape{}
}

// storedType returns the type of the value that a store takes.
func storedType(op wasm.Opcode) wasm.ValueType {
	switch {
	case op < wasm.OpI32Store8:
		return plainTypes[op-wasm.OpI32Store]
	case op < opI64Store8:
		return wasm.I32
	}
	return wasm.I64
}

// needsFixedRegisters reports whether an operation is a statement of its own. right is its second operand, if it has one.
func needsFixedRegisters(op wasm.Opcode, right *expr) bool {
	a := arithmeticOf(op)
	return a.divides() || (a == rotl || a == rotr) && !right.isConst() ||
		op == opF32ConvertU || op == opF64ConvertU || op >= opTruncSatF32S
}
