package native

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// refusal is why a function cannot be compiled. It is raised as a panic, and Compile returns it.
type refusal string

func (r refusal) Error() string { return string(r) }

// lowerer turns wasm's blocks into jumps, and checks the types on the way. It is reused from function to function.
type lowerer struct {
	body
	listing   *wasm.Listing
	function  *wasm.Function
	signature wasm.Signature
	// at is the position of the next instruction.
	at        int
	mirrorsSP bool
	// loop and table are the positions of the dispatcher, or -1, and dispatch the label of that loop.
	loop, table int
	dispatch    label

	blocks []block
	// dead is whether nothing reaches the next instruction.
	dead        bool
	cold        []stmt
	inCold      bool
	stack       []*expr
	temporaries map[temporaryKey]int
	exprs       []expr
}

type block struct {
	// label is where a branch to it goes, and orElse, for an if, where a false condition does.
	label, orElse label
	height        int
	isLoop        bool
	// leavesCold is whether its end goes back to the usual path.
	leavesCold bool
}

// maxArguments is how many a function can take, which is as many as the host call does.
const maxArguments = 8

func (l *lowerer) lower(index int, f *wasm.Function) {
	l.function, l.signature, l.at, l.mirrorsSP = f, l.listing.Signature(index), 0, l.listing.MirrorsSP(f)
	checkSignature(l.signature)
	if len(f.Locals) > localSP {
		panic(refusal("it has too many locals"))
	}
	l.body = body{locals: f.Locals, isGo: l.signature.IsGo(), stmts: l.stmts[:0], zeroEntry: noLabel}
	l.cold, l.stack, l.exprs, l.dead = l.cold[:0], l.stack[:0], l.exprs[:0], false
	l.temporaries = map[temporaryKey]int{}
	l.entry, l.dispatch = l.newLabel(), noLabel
	l.blocks = append(l.blocks[:0], block{label: noLabel, orElse: noLabel})

	var flat bool
	if l.loop, l.table, flat = f.Dispatcher(); !flat || !l.isGo || !l.mirrorsSP {
		l.loop, l.table, flat = -1, -1, false
	}
	// Only a goroutine that is being resumed comes through the dispatcher.
	l.inCold = flat
	l.place(l.entry)
	for i := range f.Params {
		l.emit(stmt{kind: stmtGetArg, local: int8(i), label: noLabel, arg: int64(i)})
	}
	for l.at < len(f.Code) {
		in := f.Code[l.at]
		l.at++
		if !l.dead || in.Op == wasm.OpEnd || in.Op == wasm.OpElse {
			l.instruction(in)
		} else if in.Op.Opens() {
			l.at = l.endOf(l.at) + 1
		}
	}
	l.firstCold = len(l.stmts)
	l.stmts = append(l.stmts, l.cold...)
}

func checkSignature(s wasm.Signature) {
	if len(s.Params) > maxArguments || len(s.Results) > 1 ||
		slices.ContainsFunc(slices.Concat(s.Params, s.Results), func(t wasm.ValueType) bool { return t != wasm.I32 && t != wasm.I64 }) {
		panic(refusal("its signature is not one that Go emits"))
	}
}

// endOf returns the position of the end of the block that from lies in.
func (l *lowerer) endOf(from int) int {
	for depth := 1; ; from++ {
		if op := l.function.Code[from].Op; op.Opens() {
			depth++
		} else if op == wasm.OpEnd {
			if depth--; depth == 0 {
				return from
			}
		}
	}
}

// next consumes instructions if they come next.
func (l *lowerer) next(want ...wasm.Instr) bool {
	code := l.function.Code[l.at:]
	if len(code) < len(want) || !slices.Equal(code[:len(want)], want) {
		return false
	}
	l.at += len(want)
	return true
}

func (l *lowerer) newLabel() label {
	l.labelCount++
	return label(l.labelCount - 1)
}

func (l *lowerer) emit(s stmt) {
	list := &l.stmts
	if l.inCold {
		list = &l.cold
	}
	*list = append(*list, s)
	l.dead = s.ends()
}

func (l *lowerer) place(at label) { l.emit(stmt{kind: stmtLabel, local: noLocal, label: at}) }

func (l *lowerer) jump(kind stmtKind, to label, condition *expr) {
	l.emit(stmt{kind: kind, local: noLocal, label: to, a: condition})
}

// effect emits a statement that sets no local and goes nowhere.
func (l *lowerer) effect(s stmt) {
	s.local, s.label = noLocal, noLabel
	l.emit(s)
}

// spillBelow spills all but the top operands. It comes before a branch or a call, after which anything may have
// changed.
func (l *lowerer) spillBelow(operands int) {
	if operands > 0 {
		l.peek(operands - 1)
	}
	l.spillReaders(l.stack[:len(l.stack)-operands], ^localSet(0), true)
}

func (l *lowerer) local(index int64) int {
	if index == 1 && l.mirrorsSP {
		return localSP
	}
	return int(index)
}

// global returns the local that stands for a global, or noLocal.
func (l *lowerer) global(index int64) int {
	switch {
	case index >= l.listing.Globals():
		panic(refusal("it uses a global that Go lacks"))
	case index == wasm.GlobalSP:
		return localSP
	case index == wasm.GlobalFuel:
		return localFuel
	}
	return noLocal
}

func (l *lowerer) instruction(in wasm.Instr) {
	switch op := in.Op; {
	case op == wasm.OpI32Const && l.followJump():
	case op >= wasm.OpI32Const && op <= wasm.OpF64Const:
		l.push(l.constant(op, in.Arg))
	case op == wasm.OpLocalGet:
		l.push(l.get(l.local(in.Arg)))
	case op == wasm.OpLocalSet:
		l.set(l.local(in.Arg))
	case op == wasm.OpLocalTee:
		l.set(l.local(in.Arg))
		l.push(l.get(l.local(in.Arg)))
	case op == wasm.OpGlobalGet && l.global(in.Arg) != noLocal:
		l.push(l.get(l.global(in.Arg)))
	case op == wasm.OpGlobalSet && l.global(in.Arg) != noLocal:
		l.set(l.global(in.Arg))
	case op == wasm.OpGlobalGet:
		l.push(l.newExpr(expr{op: op, typ: wasm.GlobalType(in.Arg), need: 1, loads: true, arg: in.Arg}))
	case op == wasm.OpMemorySize:
		l.push(l.newExpr(expr{op: op, typ: wasm.I32, need: 1, loads: true}))
	case op == wasm.OpGlobalSet:
		l.beforeWriting(scratchRegisters)
		l.effect(stmt{kind: stmtSetGlobal, arg: in.Arg, a: l.pop(wasm.GlobalType(in.Arg))})
	case isStore(op):
		l.beforeWriting(scratchRegisters-1, scratchRegisters)
		value := l.pop(storedType(op))
		l.effect(stmt{kind: stmtStore, op: op, arg: in.Arg, b: value, a: l.pop(wasm.I32)})
	case op == wasm.OpMemoryCopy, op == wasm.OpMemoryFill:
		l.beforeWriting(3, 2, 1)
		size, from := l.pop(wasm.I32), l.pop(wasm.I32)
		l.effect(stmt{kind: stmtCopy + stmtKind(op-wasm.OpMemoryCopy), c: size, b: from, a: l.pop(wasm.I32)})
	case op == wasm.OpDrop:
		if l.peek(0).loads {
			l.spill(len(l.stack) - 1) // It may trap.
		}
		l.pop(l.peek(0).typ)
	case op == wasm.OpSelect:
		l.lowerSelect()
	case op == wasm.OpCall, op == wasm.OpCallIndirect:
		l.call(in)
	case op <= wasm.OpReturn:
		l.control(in)
	default:
		l.operate(in)
	}
}

// beforeWriting limits the needs of the top operands, and makes the others safe from a change to memory.
func (l *lowerer) beforeWriting(needs ...uint8) {
	l.limit(needs...)
	l.spillReaders(l.stack[:len(l.stack)-len(needs)], 0, true)
}

func (l *lowerer) call(in wasm.Instr) {
	s := stmt{kind: stmtCall, local: noLocal, label: noLabel, arg: in.Arg}
	signature, known := l.listing.Type(int(in.Arg))
	if in.Op == wasm.OpCall && in.Arg < int64(l.listing.Len()) {
		signature = l.listing.Signature(int(in.Arg))
		checkSignature(signature)
		l.spillBelow(len(signature.Params))
	} else if in.Op == wasm.OpCallIndirect && known && signature.IsGo() {
		l.limit(scratchRegisters, scratchRegisters-1)
		l.spillBelow(2)
		s.b = l.pop(wasm.I32)
	} else {
		panic(refusal("it makes a call that Go does not"))
	}
	if signature.IsGo() {
		s.a = l.pop(wasm.I32)
	} else {
		for i, t := range slices.Backward(signature.Params) {
			l.effect(stmt{kind: stmtSetArg, arg: int64(i), a: l.pop(t)})
		}
	}
	if l.mirrorsSP {
		l.next(wasm.Instr{Op: wasm.OpGlobalGet, Arg: wasm.GlobalSP}, wasm.Instr{Op: wasm.OpLocalSet, Arg: 1})
	}
	switch after := l.function.Code[l.at]; {
	case len(signature.Results) == 0, l.next(wasm.Instr{Op: wasm.OpDrop}):
	case after.Op == wasm.OpBrIf && signature.Results[0] == wasm.I32:
		l.at++
		s.label = l.target(after.Arg)
	default:
		s.local = int8(l.temporary(len(l.stack), signature.Results[0]))
	}
	l.emit(s)
	if s.local != noLocal {
		l.push(l.get(int(s.local)))
	}
}
