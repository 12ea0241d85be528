package ir

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// target returns where a branch goes.
func (l *lowerer) target(depth int64) Label {
	// Go never branches out of a whole function, nor into its dispatcher but as followJump expects.
	if depth >= int64(len(l.blocks)-1) || l.blocks[len(l.blocks)-1-int(depth)].label == l.dispatch {
		panic(refusal("it has a branch that Go does not emit"))
	}
	return l.blocks[len(l.blocks)-1-int(depth)].label
}

// skipDispatcher opens the blocks of a dispatcher, and notes where it leads.
func (l *lowerer) skipDispatcher(d wasm.Dispatcher) {
	const unwindAndLoop = 2
	for range unwindAndLoop + d.Blocks {
		l.blocks = append(l.blocks, block{label: l.newLabel(), orElse: NoLabel})
	}
	loop := &l.blocks[unwindAndLoop]
	loop.isLoop, l.dispatch, l.places = true, loop.label, l.places[:0]
	for _, depth := range l.function.Tables[0] {
		l.places = append(l.places, l.target(int64(depth)))
	}
	l.Entry, l.Resumes = l.places[0], slices.Clone(l.places[:d.Entries])
	l.at, l.dead = d.Next, true
}

// dispatched returns where the instructions at a position go, if they pick a place and branch to the dispatcher. They
// lie within extra blocks besides those that are open.
func (l *lowerer) dispatched(at int, extra int64) (Label, bool) {
	code := l.function.Code[at:]
	if l.dispatch == NoLabel || len(code) < 3 || code[0].Op != wasm.OpI32Const ||
		code[1] != (wasm.Instr{Op: wasm.OpLocalSet}) || code[2].Op != wasm.OpBr {
		return NoLabel, false
	}
	depth, places := code[2].Arg-extra, l.places
	if depth < 0 || depth >= int64(len(l.blocks)) || l.blocks[len(l.blocks)-1-int(depth)].label != l.dispatch {
		return NoLabel, false
	}
	return places[min(uint64(uint32(code[0].Arg)), uint64(len(places)-1))], true
}

// followJump lowers a jump through the dispatcher, if the constant just read starts one.
func (l *lowerer) followJump() bool {
	to, ok := l.dispatched(l.at-1, 0)
	if ok {
		l.at += 2
		l.spillBelow(0)
		l.jump(Jump, to, nil)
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
		if b.orElse == NoLabel {
			panic(refusal("it has an else with no if"))
		}
		if l.leave(b); !l.dead {
			l.jump(Jump, b.label, nil)
		}
		l.place(b.orElse)
		b.orElse = NoLabel
	case wasm.OpEnd:
		l.close()
	case wasm.OpBr:
		l.spillBelow(0)
		l.jump(Jump, l.target(in.Arg), nil)
	case wasm.OpBrIf:
		l.spillBelow(1)
		l.jump(JumpIf, l.target(in.Arg), l.pop(wasm.I32))
	case wasm.OpBrTable:
		var table []Label
		for _, depth := range l.function.Tables[in.Arg] {
			table = append(table, l.target(int64(depth)))
		}
		l.spillBelow(1)
		l.effect(Stmt{Kind: Switch, Arg: int64(len(l.Tables)), A: l.pop(wasm.I32)})
		l.Tables = append(l.Tables, table)
	case wasm.OpReturn:
		l.lowerReturn()
	case wasm.OpUnreachable:
		l.spillBelow(0)
		l.effect(Stmt{Kind: Trap})
	}
}

func (l *lowerer) lowerReturn() {
	l.spillBelow(len(l.Results))
	s := Stmt{Kind: Return}
	for _, t := range l.Results {
		s.A = l.pop(t)
	}
	l.effect(s)
}

func (l *lowerer) open(op wasm.Opcode) {
	b := block{label: l.newLabel(), orElse: NoLabel, isLoop: op == wasm.OpLoop}
	if op != wasm.OpIf {
		l.spillBelow(0)
	} else {
		l.spillBelow(1)
		condition := l.pop(wasm.I32)
		if to, ok := l.dispatched(l.at, 1); ok && l.function.Code[l.at+3].Op == wasm.OpEnd {
			l.at += 4
			l.jump(JumpIf, to, condition)
			return
		}
		if !l.inCold && l.isRare() {
			start := l.newLabel()
			l.jump(JumpIf, start, condition)
			l.inCold, b.leavesCold = true, true
			l.place(start)
		} else {
			b.orElse = l.newLabel()
			l.jump(JumpIf, b.orElse, l.not(condition))
		}
	}
	if b.isLoop {
		l.place(b.label)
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
			l.jump(Jump, b.label, nil)
		}
		l.inCold = false
	}
	if b.orElse != NoLabel {
		l.place(b.orElse)
	}
	if !b.isLoop {
		l.place(b.label)
	}
	l.blocks = l.blocks[:len(l.blocks)-1]
}
