package reshape

import (
	"github.com/seedfall/seedfall/engine/internal/ir"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

func (e *emitter) expression(x *ir.Expr) {
	switch by, fromSP := x.FromSP(); {
	case fromSP:
		e.get(e.frame)
		e.plus(e.moved + frameBias + by)
	case x.IsLocal() && x.Arg == ir.Fuel:
		e.with(wasm.OpGlobalGet, wasm.GlobalFuel)
	case x.IsLocal():
		e.get(e.firstLocal + x.Arg)
	case x.Op == ir.OpWrap && x.A.Op == wasm.OpI64Load && !x.A.Traps:
		e.with(wasm.OpI32Load, e.address(x.A.A, x.A.Arg, 4))
	case ir.IsLoad(x.Op):
		e.with(x.Op, e.address(x.A, x.Arg, ir.Width(x.Op)))
	default:
		e.operands(x.A, x.B, x.C)
		e.with(x.Op, x.Arg)
	}
}

func (e *emitter) operands(list ...*ir.Expr) {
	for _, x := range list {
		if x != nil {
			e.expression(x)
		}
	}
}

// opposite pushes whether x is zero. wazero joins a branch with a comparison, but not with one of a comparison.
func (e *emitter) opposite(x *ir.Expr) {
	switch {
	case ir.IsIntegerCompare(x.Op):
		e.operands(x.A, x.B)
		e.op(ir.Negated(x.Op))
	case x.Op == wasm.OpI32Eqz:
		e.expression(x.A)
	case x.Op == wasm.OpI64Eqz:
		e.expression(x.A)
		e.op(wasm.OpI64Const, ir.Negated(wasm.OpI64Eq))
	default:
		e.expression(x)
		e.op(wasm.OpI32Eqz)
	}
}

// assign moves the value on the stack to one of the function's locals.
func (e *emitter) assign(local int8) {
	switch local {
	case ir.Fuel:
		e.with(wasm.OpGlobalSet, wasm.GlobalFuel)
	case ir.SP:
		e.plus(-frameBias)
		e.newFrame()
	default:
		e.set(e.firstLocal + int64(local))
	}
}

// statements writes those of a block. next is the block that is written after it, if falling off the end leads there.
func (e *emitter) statements(list []ir.Stmt, next ir.Label) {
	for i := 0; i < len(list); i++ {
		e.ahead = list[i:]
		s := &list[i]
		if by, ok := s.MovesSP(); ok {
			e.moveSP(by)
			continue
		}
		if s.Kind == ir.JumpIf && list[i+1].Kind == ir.Jump && e.Blocks[s.Label].Cold && !e.cold {
			// wazero lays out first what a branch leads to.
			e.branch(list[i+1].Label, func() { e.opposite(s.A) })
			e.jump(s.Label, next)
			return
		}
		e.statement(s, next)
		e.forget(s)
	}
}

func (e *emitter) statement(s *ir.Stmt, next ir.Label) {
	switch s.Kind {
	case ir.Set, ir.SetFixed:
		if e.operands(s.A, s.B); s.Kind == ir.SetFixed {
			e.op(s.Op)
		}
		e.assign(s.Local)
	case ir.SetGlobal:
		e.expression(s.A)
		e.with(wasm.OpGlobalSet, s.Arg)
	case ir.SetArg:
		e.expression(s.A)
		e.arguments[s.Arg] = e.keep(s.A.Type)
	case ir.GetArg:
		e.get(s.Arg)
		e.assign(s.Local)
	case ir.Store:
		offset := e.address(s.A, s.Arg, ir.Width(s.Op))
		e.expression(s.B)
		e.with(s.Op, offset)
	case ir.Copy:
		e.copy(s)
	case ir.Fill:
		e.fill(s)
	case ir.Call:
		e.call(s)
	case ir.JumpIf:
		if e.Blocks[s.Label].Cold && !e.cold {
			e.leaveUnless(s.Label, func() { e.opposite(s.A) })
		} else {
			e.branch(s.Label, func() { e.expression(s.A) })
		}
	case ir.Jump:
		e.jump(s.Label, next)
	case ir.Switch:
		e.expression(s.A)
		e.jumpByIndex(e.Tables[s.Arg])
	case ir.Return:
		e.operands(s.A)
		e.get(e.frame)
		e.plus(e.moved)
		e.op(wasm.OpReturn)
	case ir.Trap:
		e.trap()
	}
}

func (e *emitter) call(s *ir.Stmt) {
	results := []wasm.ValueType{wasm.I32}
	if e.operands(s.A); s.B == nil {
		signature := e.listing.Signature(int(s.Arg))
		for i := 0; i < len(signature.Params) && s.A == nil; i++ {
			e.get(e.arguments[i])
		}
		results = signature.Results
	}
	if s.B == nil && int(s.Arg) < e.listing.Imports() {
		e.with(wasm.OpCall, s.Arg) // The host neither reads the stack pointer nor moves it.
	} else {
		e.get(e.frame)
		if e.plus(e.moved); s.B == nil {
			e.with(wasm.OpCall, s.Arg)
		} else {
			e.expression(s.B)
			e.with(wasm.OpCallIndirect, e.relinker.Type(s.Arg))
		}
		if s.KeepsSP {
			e.op(wasm.OpDrop)
		} else {
			e.newFrame()
		}
	}
	e.forget(s)
	switch {
	case s.Local != ir.NoLocal:
		e.assign(s.Local)
	case s.Label != ir.NoLabel:
		result := e.keep(wasm.I32)
		e.leaveUnless(s.Label, func() {
			e.get(result)
			e.op(wasm.OpI32Eqz)
		})
	case len(results) > 0:
		e.op(wasm.OpDrop)
	}
}
