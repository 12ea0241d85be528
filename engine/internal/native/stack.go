package native

import (
	"fmt"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// This file turns wasm's operand stack into trees. An operand stays a tree until something is about to change what it
// reads, or it would need too many registers. Then it is spilled to a temporary local.

func (l *lowerer) newExpr(e expr) *expr {
	if len(l.exprs) == cap(l.exprs) {
		l.exprs = make([]expr, 0, 2*len(l.exprs)+1024)
	}
	l.exprs = append(l.exprs, e)
	return &l.exprs[len(l.exprs)-1]
}

func (l *lowerer) constant(op wasm.Opcode, value int64) *expr {
	if op == wasm.OpI32Const {
		value = int64(int32(value))
	}
	return l.newExpr(expr{op: op, typ: plainTypes[op-wasm.OpI32Const], need: 1, arg: value})
}

func (l *lowerer) typeOf(local int) wasm.ValueType {
	switch local {
	case localSP:
		return wasm.I32
	case localFuel:
		return wasm.I64
	}
	return l.locals[local]
}

func (l *lowerer) get(local int) *expr {
	return l.newExpr(expr{op: wasm.OpLocalGet, typ: l.typeOf(local), need: 1, arg: int64(local), reads: 1 << local})
}

func (l *lowerer) push(e *expr) { l.stack = append(l.stack, e) }

// peek returns the operand that has n above it.
func (l *lowerer) peek(n int) *expr {
	if len(l.stack)-n <= l.blocks[len(l.blocks)-1].height {
		panic(refusal("an operand is missing"))
	}
	return l.stack[len(l.stack)-1-n]
}

func (l *lowerer) pop(want wasm.ValueType) *expr {
	e := l.peek(0)
	if e.typ != want {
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
		if local = len(l.locals); local >= localSP {
			panic(refusal("it has too many locals"))
		}
		l.locals, l.temporaries[key] = append(l.locals, t), local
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
	local := l.temporary(height, e.typ)
	if e.isLocal() && int(e.arg) == local {
		return
	}
	l.spillReaders(l.stack[:height], 1<<local, false)
	l.emit(stmt{kind: stmtSet, local: int8(local), label: noLabel, a: e})
	l.stack[height] = l.get(local)
}

// spillReaders spills each of operands, the bottom of the stack, that reads one of locals, or memory if that is set.
func (l *lowerer) spillReaders(operands []*expr, locals localSet, memory bool) {
	for height := range operands {
		if e := l.stack[height]; e.reads&locals != 0 || memory && e.loads {
			l.spill(height)
		}
	}
}

// limit makes the top operands need no more than these numbers of registers.
func (l *lowerer) limit(needs ...uint8) {
	for i, need := range needs {
		if n := len(needs) - 1 - i; l.peek(n).need > need {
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
	e := l.pop(l.typeOf(local))
	if !e.isLocal() || int(e.arg) != local {
		l.emit(stmt{kind: stmtSet, local: int8(local), label: noLabel, a: e})
	}
}

// operate lowers an instruction that computes a value.
func (l *lowerer) operate(in wasm.Instr) {
	s := shapeOf(in.Op)
	if s.operands == 0 {
		panic(refusal(fmt.Sprintf("instruction %#x is not one that Go emits", in.Op)))
	}
	var a, b *expr
	slow, local := needsFixedRegisters(in.Op, l.peek(0)), noLocal
	if s.operands == 2 {
		if arithmeticOf(in.Op).commutes() && l.peek(1).need < scratchRegisters {
			l.limit(scratchRegisters)
		} else {
			l.limit(scratchRegisters - 1)
		}
	}
	if slow {
		l.peek(s.operands - 1)
		local = l.temporary(len(l.stack)-s.operands, s.result)
		l.beforeSetting(local, s.operands)
		if arithmeticOf(in.Op).divides() {
			// A load that comes before it must be the first to trap.
			l.spillReaders(l.stack[:len(l.stack)-s.operands], 0, true)
		}
	}
	if s.operands == 2 {
		b = l.pop(s.from)
	}
	a = l.pop(s.from)
	if slow {
		l.emit(stmt{kind: stmtSetFixed, op: in.Op, local: int8(local), label: noLabel, a: a, b: b})
		l.push(l.get(local))
		return
	}
	l.push(l.simplify(in, s.result, a, b))
}

// simplify builds a node. Go's compiler thinks in 64 bits, and leaves many conversions that cancel.
func (l *lowerer) simplify(in wasm.Instr, result wasm.ValueType, a, b *expr) *expr {
	switch op := arithmeticOf(in.Op); {
	case in.Op == opWrap && a.op == opExtendU:
		return a.a
	case in.Op == opWrap && a.isConst():
		return l.constant(wasm.OpI32Const, a.arg)
	case in.Op == wasm.OpI64Eqz && a.op == opExtendU:
		in.Op, a = wasm.OpI32Eqz, a.a
	case op == sub && b.isConst():
		in.Op--
		return l.simplify(in, result, a, l.constant(b.op, -b.arg))
	case op == add && b.isConst() && a.op == in.Op && a.b.isConst():
		return l.simplify(in, result, a.a, l.constant(b.op, a.b.arg+b.arg))
	case op == add && b.isConst() && b.arg == 0, op == and && b.isConst() && b.arg == -1:
		return a
	case op.commutes() && !b.isConst() && (b.need > a.need || a.isConst() || a.isLocal() && !b.isLocal()):
		return l.node(in, result, b, a)
	}
	return l.node(in, result, a, b)
}

func (l *lowerer) node(in wasm.Instr, result wasm.ValueType, a, b *expr) *expr {
	e := expr{op: in.Op, typ: result, arg: in.Arg, a: a, b: b, need: a.need, reads: a.reads, loads: a.loads || isLoad(in.Op)}
	if b != nil {
		e.reads, e.loads = e.reads|b.reads, e.loads || b.loads
		if !b.isImmediate() {
			e.need = max(e.need, 1+b.need)
		}
	}
	return l.newExpr(e)
}

// testsInOneRegister reports whether e is a comparison that takes one register, though its need allows for two.
func testsInOneRegister(e *expr) bool {
	switch {
	case !isCompare(e.op) || e.b == nil:
		return false
	case isFloat(e.a.typ):
		return e.comparesWithItself()
	}
	return e.a.need == 1 && e.b.isLocal()
}

// comparesWithItself reports whether e is how code asks if a local is a NaN.
func (e *expr) comparesWithItself() bool { return e.a.isLocal() && e.b.isLocal() && e.a.arg == e.b.arg }

// lowerSelect lowers select, which holds both of its values in registers while it tests.
func (l *lowerer) lowerSelect() {
	if !testsInOneRegister(l.peek(0)) {
		l.limit(1)
	}
	l.limit(scratchRegisters-1, scratchRegisters, scratchRegisters)
	c := l.pop(wasm.I32)
	b := l.pop(l.peek(0).typ)
	a := l.pop(b.typ)
	l.push(l.newExpr(expr{
		op: wasm.OpSelect, typ: a.typ, need: scratchRegisters, a: a, b: b, c: c,
		reads: a.reads | b.reads | c.reads, loads: a.loads || b.loads || c.loads,
	}))
}
