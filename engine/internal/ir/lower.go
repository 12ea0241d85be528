package ir

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// refusal is why a function cannot be lowered. It is raised as a panic.
type refusal string

// lowerer turns wasm's blocks into jumps, and checks the types on the way. It is reused from function to function.
type lowerer struct {
	builder
	listing  *wasm.Listing
	function *wasm.Function
	// at is the position of the next instruction.
	at        int
	mirrorsSP bool
	// dispatch is the label of the dispatcher's loop, or NoLabel, and places has where a branch to it goes.
	dispatch Label
	places   []Label

	blocks []block
	// dead is whether nothing reaches the next instruction.
	dead        bool
	hot, cold   []Stmt
	inCold      bool
	stack       []*Expr
	temporaries map[temporaryKey]int
}

type block struct {
	// label is where a branch to it goes, and orElse, for an if, where a false condition does.
	label, orElse Label
	height        int
	isLoop        bool
	// leavesCold is whether its end goes back to the usual path.
	leavesCold bool
}

// MaxArguments is how many a function can take, which is as many as the host call does.
const MaxArguments = 8

// lower sets l.Func, which shares memory with the next.
func (l *lowerer) lower(index int, f *wasm.Function) {
	l.Func = &Func{Signature: l.listing.Signature(index), Locals: f.Locals}
	checkSignature(l.Signature)
	if len(f.Locals) > SP {
		panic(refusal("it has too many locals"))
	}
	l.function, l.at, l.mirrorsSP, l.dispatch = f, 0, l.listing.MirrorsSP(f), NoLabel
	l.hot, l.cold, l.stack, l.exprs, l.dead, l.inCold = l.hot[:0], l.cold[:0], l.stack[:0], l.exprs[:0], false, false
	l.temporaries = map[temporaryKey]int{}
	l.blocks = append(l.blocks[:0], block{label: NoLabel, orElse: NoLabel})

	if d, ok := f.Dispatcher(); ok && l.IsGo() && l.mirrorsSP {
		l.skipDispatcher(d)
	} else {
		l.Entry = l.newLabel()
		l.place(l.Entry)
		for i := range f.Params {
			l.emit(Stmt{Kind: GetArg, Local: int8(i), Label: NoLabel, Arg: int64(i)})
		}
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
	l.split(l.hot, false)
	l.split(l.cold, true)
}

// split makes blocks of a list of statements. A label that is fallen into becomes a jump.
func (l *lowerer) split(list []Stmt, cold bool) {
	start, current := 0, NoLabel
	finish := func(end int) {
		if current != NoLabel {
			l.Blocks[current], l.Order = Block{Stmts: list[start:end:end], Cold: cold}, append(l.Order, current)
		}
	}
	for i := range list {
		if list[i].Kind != place {
			continue
		}
		if list[i] = jumpTo(list[i].Label); i > start && list[i-1].ends() {
			finish(i)
		} else {
			finish(i + 1)
		}
		start, current = i+1, list[i].Label
	}
	finish(len(list))
}

func checkSignature(s wasm.Signature) {
	if len(s.Params) > MaxArguments || len(s.Results) > 1 ||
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

func (l *lowerer) newLabel() Label { return l.addBlock(Block{}) }

func (l *lowerer) emit(s Stmt) {
	list := &l.hot
	if l.inCold {
		list = &l.cold
	}
	*list = append(*list, s)
	l.dead = s.ends()
}

func (l *lowerer) place(at Label) { l.emit(Stmt{Kind: place, Local: NoLocal, Label: at}) }

func (l *lowerer) jump(kind Kind, to Label, condition *Expr) {
	l.emit(Stmt{Kind: kind, Local: NoLocal, Label: to, A: condition})
}

// effect emits a statement that sets no local and goes nowhere.
func (l *lowerer) effect(s Stmt) {
	s.Local, s.Label = NoLocal, NoLabel
	l.emit(s)
}

// spillBelow spills all but the top operands. It comes before a branch or a call, after which anything may have
// changed.
func (l *lowerer) spillBelow(operands int) {
	if operands > 0 {
		l.peek(operands - 1)
	}
	l.spillReaders(l.stack[:len(l.stack)-operands], ^LocalSet(0), true)
}

func (l *lowerer) local(index int64) int {
	if index == 1 && l.mirrorsSP {
		return SP
	}
	return int(index)
}

// global returns the local that stands for a global, or noLocal.
func (l *lowerer) global(index int64) int {
	switch {
	case index >= l.listing.Globals():
		panic(refusal("it uses a global that Go lacks"))
	case index == wasm.GlobalSP:
		return SP
	case index == wasm.GlobalFuel:
		return Fuel
	}
	return NoLocal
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
	case op == wasm.OpGlobalGet && l.global(in.Arg) != NoLocal:
		l.push(l.get(l.global(in.Arg)))
	case op == wasm.OpGlobalSet && l.global(in.Arg) != NoLocal:
		l.set(l.global(in.Arg))
	case op == wasm.OpGlobalGet:
		l.push(l.node(in, wasm.GlobalType(in.Arg), nil, nil))
	case op == wasm.OpMemorySize:
		l.push(l.node(in, wasm.I32, nil, nil))
	case op == wasm.OpGlobalSet:
		l.beforeWriting(MaxNeed)
		l.effect(Stmt{Kind: SetGlobal, Arg: in.Arg, A: l.pop(wasm.GlobalType(in.Arg))})
	case isStore(op):
		l.beforeWriting(MaxNeed-1, MaxNeed)
		value := l.pop(storedType(op))
		address, offset := foldAddress(l.pop(wasm.I32), in.Arg)
		l.effect(Stmt{Kind: Store, Op: op, Arg: offset, A: address, B: value})
	case op == wasm.OpMemoryCopy, op == wasm.OpMemoryFill:
		l.beforeWriting(3, 2, 1)
		size, from := l.pop(wasm.I32), l.pop(wasm.I32)
		l.effect(Stmt{Kind: Copy + Kind(op-wasm.OpMemoryCopy), C: size, B: from, A: l.pop(wasm.I32)})
	case op == wasm.OpDrop:
		if l.peek(0).Traps {
			l.spill(len(l.stack) - 1)
		}
		l.pop(l.peek(0).Type)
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
	s := Stmt{Kind: Call, Local: NoLocal, Label: NoLabel, Arg: in.Arg}
	signature, known := l.listing.Type(int(in.Arg))
	if in.Op == wasm.OpCall && in.Arg < int64(l.listing.Len()) {
		signature = l.listing.Signature(int(in.Arg))
		checkSignature(signature)
		l.spillBelow(len(signature.Params))
	} else if in.Op == wasm.OpCallIndirect && known && signature.IsGo() {
		l.limit(MaxNeed, MaxNeed-1)
		l.spillBelow(2)
		s.B = l.pop(wasm.I32)
	} else {
		panic(refusal("it makes a call that Go does not"))
	}
	if signature.IsGo() {
		s.A = l.pop(wasm.I32)
	} else {
		for i, t := range slices.Backward(signature.Params) {
			l.effect(Stmt{Kind: SetArg, Arg: int64(i), A: l.pop(t)})
		}
	}
	if l.mirrorsSP {
		l.next(wasm.Instr{Op: wasm.OpGlobalGet, Arg: wasm.GlobalSP}, wasm.Instr{Op: wasm.OpLocalSet, Arg: 1})
	}
	switch after := l.function.Code[l.at]; {
	case len(signature.Results) == 0, l.next(wasm.Instr{Op: wasm.OpDrop}):
	case after.Op == wasm.OpBrIf && signature.Results[0] == wasm.I32:
		l.at++
		s.Label = l.target(after.Arg)
	default:
		s.Local = int8(l.temporary(len(l.stack), signature.Results[0]))
	}
	l.emit(s)
	if s.Local != NoLocal {
		l.push(l.get(int(s.Local)))
	}
}
