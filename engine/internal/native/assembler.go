package native

import (
	"encoding/binary"

	"github.com/seedfall/seedfall/engine/internal/ir"
)

// reg is a register: 16 for integers, and then 16 for floats.
type reg uint8

const (
	rax reg = iota
	rcx
	rdx
	rbx
	rsp
	rbp
	rsi
	rdi
	r8
	r9
	r10
	r11
	r12
	r13
	r14
	r15
	xmm0
	noReg reg = 0xff
)

// operand is a register, the memory at base + index<<scale + disp, or the memory at a label.
type operand struct {
	kind        operandKind
	base, index reg
	scale       uint8
	disp        int32
}

type operandKind uint8

const (
	inRegister operandKind = iota
	inMemory
	atLabel // disp is the label; no immediate may follow
)

func register(r reg) operand               { return operand{base: r, index: noReg} }
func at(base reg, disp int32) operand      { return operand{inMemory, base, noReg, 0, disp} }
func sum(base, index reg, d int32) operand { return operand{inMemory, base, index, 0, d} }
func labelled(l ir.Label) operand          { return operand{atLabel, 0, noReg, 0, int32(l)} }

// condition is the low half of the opcode of a conditional instruction. Its lowest bit negates it.
type condition uint8

const (
	overflow condition = 2 * iota
	below
	equal
	belowOrEqual
	negative
	unordered
	less
	lessOrEqual
)

func (c condition) not() condition { return c ^ 1 }

// code is an opcode of up to three bytes, with its prefix in the top byte.
type code uint32

// Instructions that take a register and an operand, in that order unless their name says otherwise.
const (
	cAdd       code = 0x03
	cOr        code = 0x0b
	cAnd       code = 0x23
	cSub       code = 0x2b
	cXor       code = 0x33
	cCmp       code = 0x3b
	cMovsx32   code = 0x63
	cTest      code = 0x85
	cStore8    code = 0x88
	cStore     code = 0x89
	cStore16   code = 0x66<<24 | 0x89
	cMov       code = 0x8b
	cLea       code = 0x8d
	cMul       code = 0x0faf
	cMovzx8    code = 0x0fb6
	cMovzx16   code = 0x0fb7
	cMovsx8    code = 0x0fbe
	cMovsx16   code = 0x0fbf
	cCmov      code = 0x0f40
	cSet       code = 0x0f90
	cPopcnt    code = 0xf3<<24 | 0x0fb8
	cTzcnt     code = 0xf3<<24 | 0x0fbc
	cLzcnt     code = 0xf3<<24 | 0x0fbd
	cLoad128   code = 0x0f10
	cStore128  code = 0x0f11
	cMovFloat  code = 0x0f28
	cAndFloat  code = 0x0f54
	cXorFloat  code = 0x0f57
	cToFloat   code = 0x66<<24 | 0x0f6e
	cFromFloat code = 0x66<<24 | 0x0f7e
)

// Instructions that take one operand. Their register field holds the rest of their opcode.
const (
	cUnary, unaryNeg, unaryDiv, unaryIdiv            = code(0xf7), reg(3), reg(6), reg(7)
	cIndirect, indirectCall, indirectJump            = code(0xff), reg(2), reg(4)
	cShiftBy, cShiftByCL                             = code(0xc1), code(0xd3)
	shiftRol, shiftRor, shiftShl, shiftShr, shiftSar = reg(0), reg(1), reg(4), reg(5), reg(7)
)

// assembler writes amd64 instructions.
type assembler struct {
	code []byte
	// labels has the position of each label of the current function, and uses the 32-bit fields that refer to them.
	labels []int32
	uses   []use
}

// use is a field that is to hold the distance from origin to a label.
type use struct {
	field, origin int32
	label         ir.Label
}

func (a *assembler) here() int32        { return int32(len(a.code)) }
func (a *assembler) bytes(b ...byte)    { a.code = append(a.code, b...) }
func (a *assembler) int32(v int32)      { a.code = binary.LittleEndian.AppendUint32(a.code, uint32(v)) }
func (a *assembler) patch(at, v int32)  { binary.LittleEndian.PutUint32(a.code[at:], uint32(v)) }
func (a *assembler) place(l ir.Label)   { a.labels[l] = a.here() }
func (a *assembler) ret()               { a.bytes(0xc3) }
func (a *assembler) distance(to int32)  { a.int32(to - a.here() - 4) }
func (a *assembler) callTo(place int32) { a.bytes(0xe8); a.distance(place) }
func (a *assembler) jumpTo(place int32) { a.bytes(0xe9); a.distance(place) }

func (a *assembler) newLabel() ir.Label {
	a.labels = append(a.labels, -1)
	return ir.Label(len(a.labels) - 1)
}

func (a *assembler) refer(l ir.Label, origin int32) {
	a.uses = append(a.uses, use{a.here(), origin, l})
	a.int32(0)
}

// resolve fills in every use of a label, and forgets the labels.
func (a *assembler) resolve() {
	for _, u := range a.uses {
		a.patch(u.field, a.labels[u.label]-u.origin)
	}
	a.labels, a.uses = a.labels[:0], a.uses[:0]
}

// align pads with breakpoints, where nothing falls through.
func (a *assembler) align(n int) {
	for len(a.code)%n != 0 {
		a.bytes(0xcc)
	}
}

func (a *assembler) jump(l ir.Label) { a.branch(0xeb, []byte{0xe9}, l) }

func (a *assembler) jumpIf(c condition, l ir.Label) {
	a.branch(0x70|byte(c), []byte{0x0f, 0x80 | byte(c)}, l)
}

func (a *assembler) branch(short byte, long []byte, l ir.Label) {
	if back := a.labels[l] - a.here() - 2; a.labels[l] >= 0 && back >= -128 {
		a.bytes(short, byte(back))
		return
	}
	a.bytes(long...)
	a.refer(l, a.here()+4)
}

// op writes an instruction, of 64 bits if wide and otherwise of its natural width.
func (a *assembler) op(c code, wide bool, r reg, o operand) {
	if prefix := byte(c >> 24); prefix != 0 {
		a.bytes(prefix)
	}
	rex := extensions(r, o)
	if wide {
		rex |= 8
	}
	// Without a REX prefix, the low bytes of some registers would be the high bytes of others.
	if rex != 0 || c == cStore8 && r >= rsp || (c == cMovzx8 || c == cMovsx8 || c&^15 == cSet) && o.kind == inRegister && o.base >= rsp {
		a.bytes(0x40 | rex)
	}
	switch c &= 1<<24 - 1; {
	case c > 0xffff:
		a.bytes(byte(c>>16), byte(c>>8))
	case c > 0xff:
		a.bytes(byte(c >> 8))
	}
	a.bytes(byte(c))
	a.operands(r, o)
}

// extensions returns the R, X and B bits of a REX prefix.
func extensions(r reg, o operand) byte {
	rex := byte(r&8>>1 | o.base&8>>3)
	if o.index != noReg {
		rex |= byte(o.index & 8 >> 2)
	}
	return rex
}

func (a *assembler) operands(r reg, o operand) {
	field, base := byte(r&7<<3), byte(o.base&7)
	switch o.kind {
	case inRegister:
		a.bytes(0xc0 | field | base)
		return
	case atLabel:
		a.bytes(field | 5)
		a.refer(ir.Label(o.disp), a.here()+4)
		return
	}
	var mod byte
	if o.disp != int32(int8(o.disp)) {
		mod = 0x80
	} else if o.disp != 0 || base == 5 {
		mod = 0x40
	}
	switch {
	case o.index != noReg:
		a.bytes(mod|field|4, o.scale<<6|byte(o.index&7<<3)|base)
	case base == 4:
		a.bytes(mod|field|4, 0x24)
	default:
		a.bytes(mod | field | base)
	}
	switch mod {
	case 0x40:
		a.bytes(byte(o.disp))
	case 0x80:
		a.int32(o.disp)
	}
}

// immediate writes cAdd, cOr, cAnd, cSub, cXor or cCmp of an operand and a constant.
func (a *assembler) immediate(c code, wide bool, o operand, v int32) {
	if v == int32(int8(v)) {
		a.op(0x83, wide, reg(c>>3), o)
		a.bytes(byte(v))
	} else {
		a.op(0x81, wide, reg(c>>3), o)
		a.int32(v)
	}
}

func (a *assembler) shiftBy(shift reg, wide bool, r reg, count int64) {
	a.op(cShiftBy, wide, shift, register(r))
	a.bytes(byte(count) & 63)
}

// shiftX writes BMI2's shlx, sarx or shrx, which take their count in any register.
func (a *assembler) shiftX(op ir.Arithmetic, wide bool, r reg, o operand, count reg) {
	last := byte(^count&15<<3) | byte(op-ir.Shl+1)
	if wide {
		last |= 0x80
	}
	a.bytes(0xc4, ^extensions(r, o)<<5|2, last, 0xf7)
	a.operands(r, o)
}

// constant loads a register, and leaves the flags alone unless the value is 0.
func (a *assembler) constant(r reg, v uint64) {
	switch {
	case v == 0:
		a.op(cXor, false, r, register(r))
	case v>>32 == 0:
		if r >= r8 {
			a.bytes(0x41)
		}
		a.bytes(0xb8 | byte(r&7))
		a.int32(int32(v))
	case int64(v) == int64(int32(v)):
		a.storeConstant(true, register(r), int32(v))
	default:
		a.bytes(0x48|byte(r>>3), 0xb8|byte(r&7))
		a.code = binary.LittleEndian.AppendUint64(a.code, v)
	}
}

func (a *assembler) storeConstant(wide bool, o operand, v int32) {
	a.op(0xc7, wide, 0, o)
	a.int32(v)
}

// scalar returns the SSE instruction with this last byte for one float, or one double if wide.
func scalar(last byte, wide bool) code {
	if wide {
		return 0xf2<<24 | 0x0f00 | code(last)
	}
	return 0xf3<<24 | 0x0f00 | code(last)
}

// The last bytes of scalar instructions.
const (
	sLoad, sStore, sFromInteger, sToInteger, sSqrt, sConvert = 0x10, 0x11, 0x2a, 0x2c, 0x51, 0x5a
	sAdd, sMul, sSub, sDiv                                   = 0x58, 0x59, 0x5c, 0x5e
)

// compareFloats writes ucomiss or ucomisd.
func (a *assembler) compareFloats(wide bool, r reg, o operand) {
	if wide {
		a.op(0x66<<24|0x0f2e, false, r, o)
	} else {
		a.op(0x0f2e, false, r, o)
	}
}

// load copies an operand to a register of either kind.
func (a *assembler) load(wide bool, r reg, o operand) {
	switch {
	case r < xmm0:
		a.op(cMov, wide, r, o)
	case o.kind == inRegister:
		a.op(cMovFloat, false, r, o)
	default:
		a.op(scalar(sLoad, wide), false, r, o)
	}
}

// store copies a register of either kind to memory.
func (a *assembler) store(wide bool, o operand, r reg) {
	if r < xmm0 {
		a.op(cStore, wide, r, o)
	} else {
		a.op(scalar(sStore, wide), false, r, o)
	}
}
