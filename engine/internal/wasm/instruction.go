package wasm

import (
	"encoding/binary"
	"fmt"
)

// Opcode is an instruction's first byte, or 0xfc00 plus its second.
type Opcode uint16

// The opcodes that have a name here. Others are known by their ranges.
const (
	OpUnreachable  Opcode = 0x00
	OpNop          Opcode = 0x01
	OpBlock        Opcode = 0x02
	OpLoop         Opcode = 0x03
	OpIf           Opcode = 0x04
	OpElse         Opcode = 0x05
	OpEnd          Opcode = 0x0b
	OpBr           Opcode = 0x0c
	OpBrIf         Opcode = 0x0d
	OpBrTable      Opcode = 0x0e
	OpReturn       Opcode = 0x0f
	OpCall         Opcode = 0x10
	OpCallIndirect Opcode = 0x11
	OpDrop         Opcode = 0x1a
	OpSelect       Opcode = 0x1b
	OpLocalGet     Opcode = 0x20
	OpLocalSet     Opcode = 0x21
	OpLocalTee     Opcode = 0x22
	OpGlobalGet    Opcode = 0x23
	OpGlobalSet    Opcode = 0x24
	OpI32Load      Opcode = 0x28
	OpI64Load      Opcode = 0x29
	OpF64Load      Opcode = 0x2b
	OpI64Load8U    Opcode = 0x31
	OpI32Store     Opcode = 0x36
	OpI64Store     Opcode = 0x37
	OpF64Store     Opcode = 0x39
	OpI32Store8    Opcode = 0x3a
	OpI64Store32   Opcode = 0x3e
	OpMemorySize   Opcode = 0x3f
	OpMemoryGrow   Opcode = 0x40
	OpI32Const     Opcode = 0x41
	OpI64Const     Opcode = 0x42
	OpF32Const     Opcode = 0x43
	OpF64Const     Opcode = 0x44
	OpI32Eqz       Opcode = 0x45
	OpI32Eq        Opcode = 0x46
	OpI32LtU       Opcode = 0x49
	OpI64Eqz       Opcode = 0x50
	OpI64Eq        Opcode = 0x51
	OpI64LtS       Opcode = 0x53
	OpI64LeU       Opcode = 0x58
	OpF32Eq        Opcode = 0x5b
	OpF64Eq        Opcode = 0x61
	OpF64Ge        Opcode = 0x66
	OpI32Add       Opcode = 0x6a
	OpI32Sub       Opcode = 0x6b
	OpI64Ctz       Opcode = 0x7a
	OpI64Add       Opcode = 0x7c
	OpI64Sub       Opcode = 0x7d
	OpI64Mul       Opcode = 0x7e
	OpI64And       Opcode = 0x83
	OpI64Xor       Opcode = 0x85
	OpI64ShrU      Opcode = 0x88
	OpF32Ceil      Opcode = 0x8d
	OpF32Max       Opcode = 0x97
	OpF64Ceil      Opcode = 0x9b
	OpF64Max       Opcode = 0xa5
	OpI32Wrap      Opcode = 0xa7
	OpF32Demote    Opcode = 0xb6
	OpF64Promote   Opcode = 0xbb
	OpI64ExtendU   Opcode = 0xad
	OpI64Extend32S Opcode = 0xc4
	OpPrefix       Opcode = 0xfc
	OpTruncSatLast Opcode = 0xfc07
	OpMemoryCopy   Opcode = 0xfc0a
	OpMemoryFill   Opcode = 0xfc0b
)

// ValueType is the type of a local, or of what a block leaves.
type ValueType byte

// The types.
const (
	Void ValueType = 0x40
	F64  ValueType = 0x7c
	F32  ValueType = 0x7d
	I64  ValueType = 0x7e
	I32  ValueType = 0x7f
)

// Instr is one instruction.
type Instr struct {
	Op Opcode
	// Arg is its constant, index, label, offset or block type. For br_table it indexes Function.Tables.
	Arg int64
}

func op(o Opcode) Instr                                  { return Instr{Op: o} }
func with[T int | int64 | uint32](o Opcode, arg T) Instr { return Instr{o, int64(arg)} }
func open(o Opcode) Instr                                { return Instr{o, int64(Void)} }

// Opens reports whether the instruction starts a block.
func (o Opcode) Opens() bool    { return o == OpBlock || o == OpLoop || o == OpIf }
func (o Opcode) accesses() bool { return o >= OpI32Load && o <= OpI64Store32 }

// indexed reports whether the instruction's one immediate is an unsigned index.
func (o Opcode) indexed() bool {
	return o == OpBr || o == OpBrIf || o == OpCall || o >= OpLocalGet && o <= OpGlobalSet
}

// plain reports whether the instruction has no immediate.
func (o Opcode) plain() bool {
	return o <= OpNop || o == OpElse || o == OpEnd || o == OpReturn || o == OpDrop || o == OpSelect ||
		o >= OpI32Eqz && o <= OpI64Extend32S
}

// Function is a decoded body.
type Function struct {
	// Locals has the type of each parameter and then of each local.
	Locals []ValueType
	Params int
	Code   []Instr
	// Tables has the labels of each br_table, the default last.
	Tables [][]uint32
	// added is how many of the last locals are the rewriter's own.
	added int
}

// maxLocals is far more than Go's 50, and keeps a forged count from taking all memory.
const maxLocals = 1 << 12

func decodeFunction(body []byte, params []ValueType) (*Function, error) {
	r := reader{rest: body}
	f := &Function{Locals: append([]ValueType{}, params...), Params: len(params), Code: make([]Instr, 0, len(body)/2)}
	for range r.count() {
		n, t := r.uint(), ValueType(r.byte())
		if uint64(len(f.Locals))+uint64(n) > maxLocals || t < F64 || t > I32 {
			return nil, errMalformed
		}
		for range n {
			f.Locals = append(f.Locals, t)
		}
	}
	depth := 1
	for r.more() && depth > 0 {
		in := f.decodeInstr(&r)
		switch {
		case in.Op.Opens():
			depth++
		case in.Op == OpEnd:
			depth--
		case in.Op >= OpLocalGet && in.Op <= OpLocalTee && in.Arg >= int64(len(f.Locals)):
			r.fail(errMalformed)
		}
		f.Code = append(f.Code, in)
	}
	if r.more() || depth > 0 {
		r.fail(errMalformed)
	}
	return f, r.err
}

func (f *Function) decodeInstr(r *reader) Instr {
	in := Instr{Op: Opcode(r.byte())}
	switch o := in.Op; {
	case o.plain():
	case o.indexed():
		in.Arg = int64(r.uint())
	case o.accesses():
		r.uint() // The alignment is only a hint.
		in.Arg = int64(r.uint())
	case o == OpI32Const, o == OpI64Const:
		in.Arg = r.int()
	case o.Opens():
		in.Arg = int64(r.byte())
	case o == OpF32Const:
		in.Arg = r.fixed(4)
	case o == OpF64Const:
		in.Arg = r.fixed(8)
	case o == OpCallIndirect:
		in.Arg = int64(r.uint())
		r.expect(0)
	case o == OpMemorySize, o == OpMemoryGrow:
		r.expect(0)
	case o == OpBrTable:
		labels := make([]uint32, r.count()+1)
		for i := range labels {
			labels[i] = r.uint()
		}
		in.Arg = int64(len(f.Tables))
		f.Tables = append(f.Tables, labels)
	case o == OpPrefix:
		switch in.Op = OpPrefix<<8 | Opcode(r.byte()); {
		case in.Op == OpMemoryCopy:
			r.expect(0, 0)
		case in.Op == OpMemoryFill:
			r.expect(0)
		case in.Op > OpTruncSatLast:
			r.fail(fmt.Errorf("instruction %#x is not one that Go emits", in.Op))
		}
	default:
		r.fail(fmt.Errorf("instruction %#x is not one that Go emits", o))
	}
	return in
}

func (f *Function) encode(b []byte) []byte {
	declared := f.Locals[f.Params:]
	b = appendUint(b, len(declared))
	for _, t := range declared {
		b = append(b, 1, byte(t))
	}
	for _, in := range f.Code {
		if in.Op > 0xff {
			b = append(b, byte(OpPrefix))
		}
		b = append(b, byte(in.Op))
		switch o := in.Op; {
		case o.indexed():
			b = appendUint(b, in.Arg)
		case o.accesses():
			b = appendUint(append(b, 0), in.Arg)
		case o == OpI32Const, o == OpI64Const:
			b = appendInt(b, in.Arg)
		case o.Opens():
			b = append(b, byte(in.Arg))
		case o == OpF32Const:
			b = binary.LittleEndian.AppendUint32(b, uint32(in.Arg))
		case o == OpF64Const:
			b = binary.LittleEndian.AppendUint64(b, uint64(in.Arg))
		case o == OpCallIndirect:
			b = append(appendUint(b, in.Arg), 0)
		case o == OpMemorySize, o == OpMemoryGrow, o == OpMemoryFill:
			b = append(b, 0)
		case o == OpMemoryCopy:
			b = append(b, 0, 0)
		case o == OpBrTable:
			labels := f.Tables[in.Arg]
			b = appendUint(b, len(labels)-1)
			for _, label := range labels {
				b = appendUint(b, label)
			}
		}
	}
	return b
}

// addLocal returns the index of a new local.
func (f *Function) addLocal(t ValueType) int {
	f.Locals, f.added = append(f.Locals, t), f.added+1
	return len(f.Locals) - 1
}
