package ir

import (
	"fmt"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// This file turns wasm's operand stack into trees. An operand stays a tree until something is about to change what it
// reads, or it would need too many registers. Then it is spilled to a temporary local.

func (l *lowerer) push(e *Expr) { l.stack = append(l.stack, e) }

// peek returns the operand that has n above it.
func (l *lowerer) peek(n int) *Expr {
	if len(l.stack)-n <= l.blocks[len(l.blocks)-1].height {
		panic(refusal("an operand is missing"))
	}
	return l.stack[len(l.stack)-1-n]
}

func (l *lowerer) pop(want wasm.ValueType) *Expr {
	e := l.peek(0)
	if e.Type != want {
		panic(refusal("an operand has the wrong type"))
	}
	l.stack = l.stack[:len(l.stack)-1]
	return e
}

// temporary returns the local that stands in for the operand at a height of the stack.
func (l *lowerer) temporary(height int, t wasm.ValueType) int {
	key := temporaryKey{height, t}
	local, ok := l.temporaries[key]
	if !ok {
		if local = l.addLocal(t); local == NoLocal {
			panic(refusal("it has too many locals"))
		}
		l.temporaries[key] = local
	}
	return local
}

type temporaryKey struct {
	height int
	typ    wasm.ValueType
}

// spill evaluates the operand at a height of the stack now, into a temporary local.
func (l *lowerer) spill(height int) {
	e := l.stack[height]
	local := l.temporary(height, e.Type)
	if e.IsLocal() && int(e.Arg) == local {
		return
	}
	l.spillReaders(l.stack[:height], 1<<local, false)
	l.emit(setTo(local, e))
	l.stack[height] = l.get(local)
}

// spillReaders spills each of operands, the bottom of the stack, that reads one of locals, or memory if that is set.
func (l *lowerer) spillReaders(operands []*Expr, locals LocalSet, memory bool) {
	for height := range operands {
		if e := l.stack[height]; e.Reads&locals != 0 || memory && e.Loads {
			l.spill(height)
		}
	}
}

// limit makes the top operands need no more than these numbers of registers.
func (l *lowerer) limit(needs ...uint8) {
	for i, need := range needs {
		if n := len(needs) - 1 - i; l.peek(n).Need > need {
			l.spill(len(l.stack) - 1 - n)
		}
	}
}

// beforeSetting makes all but the top operands safe from a change to a local.
func (l *lowerer) beforeSetting(local, operands int) {
	l.peek(operands - 1)
	l.spillReaders(l.stack[:len(l.stack)-operands], 1<<local, false)
}

func (l *lowerer) set(local int) {
	l.beforeSetting(local, 1)
	e := l.pop(l.TypeOf(local))
	if !e.IsLocal() || int(e.Arg) != local {
		l.emit(setTo(local, e))
	}
}

// operate lowers an instruction that computes a value.
func (l *lowerer) operate(in wasm.Instr) {
	s := shapeOf(in.Op)
	if s.operands == 0 {
		panic(refusal(fmt.Sprintf("instruction %#x is not one that Go emits", in.Op)))
	}
	var a, b *Expr
	slow, local := needsFixedRegisters(in.Op, l.peek(0)), NoLocal
	if s.operands == 2 {
		if ArithmeticOf(in.Op).Commutes() && l.peek(1).Need < MaxNeed {
			l.limit(MaxNeed)
		} else {
			l.limit(MaxNeed - 1)
		}
	}
	if slow {
		l.peek(s.operands - 1)
		local = l.temporary(len(l.stack)-s.operands, s.result)
		l.beforeSetting(local, s.operands)
		if ArithmeticOf(in.Op).Divides() {
			// A load that comes before it must be the first to trap.
			l.spillReaders(l.stack[:len(l.stack)-s.operands], 0, true)
		}
	}
	if s.operands == 2 {
		b = l.pop(s.from)
	}
	a = l.pop(s.from)
	if slow {
		l.emit(Stmt{Kind: SetFixed, Op: in.Op, Local: int8(local), Label: NoLabel, A: a, B: b})
		l.push(l.get(local))
		return
	}
	l.push(l.simplify(in, s.result, a, b))
}

// lowerSelect lowers select, which holds both of its values in registers while it tests.
func (l *lowerer) lowerSelect() {
	if !testsInOneRegister(l.peek(0)) {
		l.limit(1)
	}
	l.limit(MaxNeed-1, MaxNeed, MaxNeed)
	c := l.pop(wasm.I32)
	b := l.pop(l.peek(0).Type)
	a := l.pop(b.Type)
	l.push(l.choose(a, b, c))
}
