package native

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// target returns where a branch goes.
func (l *lowerer) target(depth int64) label {
	// Go never branches out of a whole function, nor into its dispatcher but as followJump expects.
	if depth >= int64(len(l.blocks)-1) || l.blocks[len(l.blocks)-1-int(depth)].label == l.dispatch {
		panic(refusal("it has a branch that Go does not emit"))
	}
	return l.blocks[len(l.blocks)-1-int(depth)].label
}

// dispatched returns where the instructions at a position go, if they pick a place and branch to the dispatcher. They
// lie within extra blocks besides those that are open.
func (l *lowerer) dispatched(at int, extra int64) (label, bool) {
	code := l.function.Code[at:]
	if l.zeroEntry == noLabel || len(code) < 3 || code[0].Op != wasm.OpI32Const ||
		code[1] != (wasm.Instr{Op: wasm.OpLocalSet}) || code[2].Op != wasm.OpBr {
		return noLabel, false
	}
	depth, places := code[2].Arg-extra, l.tables[0]
	if depth < 0 || depth >= int64(len(l.blocks)) || l.blocks[len(l.blocks)-1-int(depth)].label != l.dispatch {
		return noLabel, false
	}
	return places[min(uint64(uint32(code[0].Arg)), uint64(len(places)-1))], true
}

// followJump lowers a jump of a flat function, if the constant just read starts one.
func (l *lowerer) followJump() bool {
	to, ok := l.dispatched(l.at-1, 0)
	if ok {
		l.at += 2
		l.spillBelow(0)
		l.jump(stmtJump, to, nil)
	}
	return ok
}

func (l *lowerer) control(in wasm.Instr) {
	switch in.Op {
	case wasm.OpBlock, wasm.OpLoop, wasm.OpIf:
		if wasm.ValueType(in.Arg) != wasm.Void {
			panic(refusal("it has a block with a result"))
		}
		l.open(in.Op)
	case wasm.OpElse:
		b := &l.blocks[len(l.blocks)-1]
		if b.orElse == noLabel {
			panic(refusal("it has an else with no if"))
		}
		l.leave(b)
		l.jump(stmtJump, b.label, nil)
		l.place(b.orElse)
		b.orElse = noLabel
	case wasm.OpEnd:
		l.close()
	case wasm.OpBr:
		l.spillBelow(0)
		l.jump(stmtJump, l.target(in.Arg), nil)
	case wasm.OpBrIf:
		l.spillBelow(1)
		l.jump(stmtJumpIf, l.target(in.Arg), l.pop(wasm.I32))
	case wasm.OpBrTable:
		var table []label
		for _, depth := range l.function.Tables[in.Arg] {
			table = append(table, l.target(int64(depth)))
		}
		l.spillBelow(1)
		l.effect(stmt{kind: stmtSwitch, arg: int64(len(l.tables)), a: l.pop(wasm.I32)})
		l.tables = append(l.tables, table)
		if l.at-1 == l.table {
			l.zeroEntry, l.inCold = table[0], false
		}
	case wasm.OpReturn:
		l.lowerReturn()
	case wasm.OpUnreachable:
		l.spillBelow(0)
		l.effect(stmt{kind: stmtTrap})
	}
}

func (l *lowerer) lowerReturn() {
	l.spillBelow(len(l.signature.Results))
	s := stmt{kind: stmtReturn}
	for _, t := range l.signature.Results {
		s.a = l.pop(t)
	}
	l.effect(s)
}

func (l *lowerer) open(op wasm.Opcode) {
	b := block{label: l.newLabel(), orElse: noLabel, isLoop: op == wasm.OpLoop}
	if op != wasm.OpIf {
		l.spillBelow(0)
	} else {
		l.spillBelow(1)
		condition := l.pop(wasm.I32)
		if to, ok := l.dispatched(l.at, 1); ok && l.function.Code[l.at+3].Op == wasm.OpEnd {
			l.at += 4
			l.jump(stmtJumpIf, to, condition)
			return
		}
		if !l.inCold && l.isRare() {
			start := l.newLabel()
			l.jump(stmtJumpIf, start, condition)
			l.inCold, b.leavesCold = true, true
			l.place(start)
		} else {
			b.orElse = l.newLabel()
			l.jump(stmtJumpUnless, b.orElse, condition)
		}
	}
	if b.isLoop {
		l.place(b.label)
	}
	if l.at-1 == l.loop {
		l.dispatch = b.label
	}
	b.height = len(l.stack)
	l.blocks = append(l.blocks, b)
}

// isRare reports whether the if just opened makes a call and has no else. In Go's code that is a failed check: of the
// stack, of a pointer or of the fuel.
func (l *lowerer) isRare() bool {
	const longest = 512
	for at, depth, calls := l.at, 1, false; at < l.at+longest; at++ {
		switch op := l.function.Code[at].Op; {
		case op == wasm.OpElse:
			return false
		case op == wasm.OpCall:
			calls = true
		case op.Opens():
			depth++
		case op == wasm.OpEnd:
			if depth--; depth == 0 {
				return calls
			}
		}
	}
	return false
}

// leave checks that a block, or half of one, ends with the operands that it began with.
func (l *lowerer) leave(b *block) {
	if !l.dead && len(l.stack) != b.height {
		panic(refusal("a block leaves an operand"))
	}
	l.stack = slices.Delete(l.stack, b.height, len(l.stack))
}

func (l *lowerer) close() {
	b := &l.blocks[len(l.blocks)-1]
	if len(l.blocks) == 1 {
		if !l.dead {
			l.lowerReturn()
		}
		return
	}
	l.leave(b)
	if b.leavesCold {
		if !l.dead {
			l.jump(stmtJump, b.label, nil)
		}
		l.inCold = false
	}
	if b.orElse != noLabel {
		l.place(b.orElse)
	}
	if !b.isLoop {
		l.place(b.label)
	}
	l.blocks = l.blocks[:len(l.blocks)-1]
}
