package ir

import "github.com/seedfall/seedfall/engine/internal/wasm"

// Opcodes that are picked out. The i64 version of an i32 comparison or operation lies at a fixed distance.
const (
	OpI32Eq, OpI32GeU  wasm.Opcode = 0x46, 0x4f
	OpI64Eq, OpI64GeU  wasm.Opcode = 0x51, 0x5a
	OpF32Eq, OpF64Ge   wasm.Opcode = 0x5b, 0x66
	OpI32Clz, OpI64Clz wasm.Opcode = 0x67, 0x79
	OpF32Abs, OpF64Abs wasm.Opcode = 0x8b, 0x99
	OpI32Add, OpI64Add wasm.Opcode = 0x6a, 0x7c
	OpWrap             wasm.Opcode = 0xa7
	OpExtendS          wasm.Opcode = 0xac
	OpExtendU          wasm.Opcode = 0xad
	OpF32ConvertS      wasm.Opcode = 0xb4
	OpF32ConvertU      wasm.Opcode = 0xb5
	OpDemote           wasm.Opcode = 0xb6
	OpF64ConvertS      wasm.Opcode = 0xb9
	OpF64ConvertU      wasm.Opcode = 0xba
	OpPromote          wasm.Opcode = 0xbb
	OpI64Extend8       wasm.Opcode = 0xc2
	OpI64Extend32      wasm.Opcode = 0xc4
	OpTruncSatF32S     wasm.Opcode = 0xfc04
	OpTruncSatF64U     wasm.Opcode = 0xfc07
	opLastLoad         wasm.Opcode = 0x35
	OpI64Store8        wasm.Opcode = 0x3c
	OpI32Load8S        wasm.Opcode = 0x2c
	OpI64Load8S        wasm.Opcode = 0x30
	OpI32Store16       wasm.Opcode = 0x3b
	OpI64Store16       wasm.Opcode = 0x3d
)

// Arithmetic is an integer operation of either width, in wasm's order.
type Arithmetic int

// The integer operations.
const (
	Clz Arithmetic = iota
	Ctz
	Popcnt
	Add
	Sub
	Mul
	DivS
	DivU
	RemS
	RemU
	And
	Or
	Xor
	Shl
	ShrS
	ShrU
	Rotl
	Rotr
	NotArithmetic
)

// ArithmeticOf returns NotArithmetic for any other instruction.
func ArithmeticOf(op wasm.Opcode) Arithmetic {
	if op < OpI32Clz || op >= OpF32Abs {
		return NotArithmetic
	}
	return Arithmetic(op-OpI32Clz) % NotArithmetic
}

// Commutes reports whether its operands can change places.
func (a Arithmetic) Commutes() bool { return a == Add || a == Mul || a >= And && a <= Xor }

// Divides reports whether it traps for a zero.
func (a Arithmetic) Divides() bool { return a >= DivS && a <= RemU }

// Floating is a float operation of either width, in wasm's order.
type Floating int

// The float operations.
const (
	Abs Floating = iota
	Neg
	Ceil
	Floor
	Trunc
	Nearest
	Sqrt
	FAdd
	FSub
	FMul
	FDiv
	FMin
	FMax
	Copysign
	NotFloating
)

// FloatingOf returns NotFloating for any other instruction.
func FloatingOf(op wasm.Opcode) Floating {
	if op < OpF32Abs || op >= OpWrap {
		return NotFloating
	}
	return Floating(op-OpF32Abs) % NotFloating
}

// IsLoad reports whether an instruction reads memory.
func IsLoad(op wasm.Opcode) bool { return op >= wasm.OpI32Load && op <= opLastLoad }

func isStore(op wasm.Opcode) bool { return op >= wasm.OpI32Store && op <= wasm.OpI64Store32 }

// IsEqz reports whether an instruction compares an integer with zero.
func IsEqz(op wasm.Opcode) bool { return op == wasm.OpI32Eqz || op == wasm.OpI64Eqz }

// IsCompare reports whether an instruction gives only 0 or 1.
func IsCompare(op wasm.Opcode) bool { return op >= wasm.OpI32Eqz && op <= OpF64Ge }

// IsIntegerCompare reports whether an instruction compares two integers.
func IsIntegerCompare(op wasm.Opcode) bool {
	return op >= OpI32Eq && op <= OpI64GeU && op != wasm.OpI64Eqz
}

// relation renumbers a comparison of integers, which wasm orders as eq, ne, and then lt, gt, le and ge, each signed and not.
func relation(op wasm.Opcode, to [10]wasm.Opcode) wasm.Opcode {
	i := (op - OpI32Eq) % (OpI64Eq - OpI32Eq)
	return op - i + to[i]
}

// Negated returns the opposite of a comparison of two integers.
func Negated(op wasm.Opcode) wasm.Opcode {
	return relation(op, [...]wasm.Opcode{1, 0, 8, 9, 6, 7, 4, 5, 2, 3})
}

// mirrored returns the comparison that means the same with its operands swapped.
func mirrored(op wasm.Opcode) wasm.Opcode {
	return relation(op, [...]wasm.Opcode{0, 1, 4, 5, 2, 3, 8, 9, 6, 7})
}

// Width returns how many bytes a load or a store touches.
func Width(op wasm.Opcode) int64 {
	return [...]int64{4, 8, 4, 8, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4, 4, 8, 4, 8, 1, 2, 1, 2, 4}[op-wasm.OpI32Load]
}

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
	switch a, f := ArithmeticOf(op), FloatingOf(op); {
	case op >= wasm.OpI32Load && op < OpI32Load8S:
		return shape{1, i32, plainTypes[op-wasm.OpI32Load]}
	case IsLoad(op):
		return shape{1, i32, either(op < OpI64Load8S, i32, i64)}
	case IsEqz(op):
		return shape{1, either(op == wasm.OpI32Eqz, i32, i64), i32}
	case op >= OpI32Eq && op <= OpI64GeU:
		return shape{2, either(op <= OpI32GeU, i32, i64), i32}
	case IsCompare(op):
		return shape{2, either(op < wasm.OpF64Eq, f32, f64), i32}
	case a != NotArithmetic:
		t := either(op < OpI64Clz, i32, i64)
		return shape{min(2, 1+int(a/Add)), t, t}
	case f != NotFloating && f != FMin && f != FMax:
		t := either(op < OpF64Abs, f32, f64)
		return shape{min(2, 1+int(f/FAdd)), t, t}
	case op == OpWrap:
		return shape{1, i64, i32}
	case op == OpExtendS, op == OpExtendU:
		return shape{1, i32, i64}
	case op == OpF32ConvertS, op == OpF32ConvertU, op == OpF64ConvertS, op == OpF64ConvertU:
		return shape{1, i64, either(op < OpDemote, f32, f64)}
	case op == OpDemote:
		return shape{1, f64, f32}
	case op == OpPromote:
		return shape{1, f32, f64}
	case op >= OpI64Extend8 && op <= OpI64Extend32:
		return shape{1, i64, i64}
	case op >= OpTruncSatF32S && op <= OpTruncSatF64U:
		return shape{1, either(op < OpTruncSatF32S+2, f32, f64), i64}
	}
	return shape{}
}

// storedType returns the type of the value that a store takes.
func storedType(op wasm.Opcode) wasm.ValueType {
	switch {
	case op < wasm.OpI32Store8:
		return plainTypes[op-wasm.OpI32Store]
	case op < OpI64Store8:
		return wasm.I32
	}
	return wasm.I64
}

// needsFixedRegisters reports whether an operation is a statement of its own. right is its second operand, if it has one.
func needsFixedRegisters(op wasm.Opcode, right *Expr) bool {
	a := ArithmeticOf(op)
	return a.Divides() || (a == Rotl || a == Rotr) && !right.IsConst() ||
		op == OpF32ConvertU || op == OpF64ConvertU || op >= OpTruncSatF32S
}
