package wasm

import "cmd/internal/obj"

// Listing says which instructions the assembler made of a function.
type Listing struct {
	// Progs has an entry for each Prog.
	Progs map[*obj.Prog]Listed
	// Locals has the index of the wasm local of each register that is used.
	Locals map[int16]int
	// Opcodes has the first byte of each instruction.
	Opcodes []byte

	offsets    []int
	lastReturn int
}

// Listed is where a Prog is.
type Listed struct {
	// Instruction is the index of its first.
	Instruction int
	// LastReturn is the low 16 bits of the return address of the last call before it.
	LastReturn int
}

// Listing of the function that is being assembled, or nil if nobody has asked for one.
var Wanted *Listing

func (l *Listing) prog(s *obj.LSym, p *obj.Prog) {
	if l == nil {
		return
	}
	l.Progs[p] = Listed{len(l.offsets), l.lastReturn}
	if p.As == AI64Const && p.From.Sym == s && p.From.Offset != 0 {
		l.lastReturn = int(p.From.Offset)
	}
}

func (l *Listing) opcode(offset int) {
	if l != nil {
		l.offsets = append(l.offsets, offset)
	}
}

func (l *Listing) local(register int16, index int) {
	if l != nil {
		l.Locals[register] = index
	}
}

func (l *Listing) finish(code []byte) {
	if l != nil {
		for _, offset := range l.offsets {
			l.Opcodes = append(l.Opcodes, code[offset])
		}
	}
}
