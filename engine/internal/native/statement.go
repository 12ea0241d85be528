package native

import (
	"github.com/seedfall/seedfall/engine/internal/ir"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// A Go function takes its argument in eax, and any other takes its arguments in the context. The result is in rax.
// A call preserves only the registers with a fixed job, and a function has a frame only while it makes a call.

func (g *generator) statement(s *ir.Stmt) {
	switch s.Kind {
	case ir.Set:
		g.set(int(s.Local), s.A)
	case ir.SetFixed:
		g.setWithFixedRegisters(s)
	case ir.SetGlobal:
		g.write(globalAt(int(s.Arg)), s.A)
	case ir.SetArg:
		g.write(argumentAt(int(s.Arg)), s.A)
	case ir.GetArg:
		if !g.IsGo() {
			g.load(ir.IsWide(g.Locals[s.Local]), rax, argumentAt(int(s.Arg)))
		}
		g.keep(int(s.Local), rax)
	case ir.Store:
		g.storeInMemory(s)
	case ir.Copy, ir.Fill:
		g.copyOrFill(s)
	case ir.Call:
		g.call(s)
	case ir.Switch:
		targets := g.Tables[s.Arg]
		g.into(s.A, rax)
		g.jumpByIndex(targets[:len(targets)-1], targets[len(targets)-1])
	case ir.Return:
		if s.A != nil {
			g.into(s.A, rax)
		}
		g.ret()
	case ir.Trap:
		g.callTo(g.trapStubs[Unreachable])
	}
}

// jumpByIndex goes to the target that eax selects, or else to other. So does a target that is NoLabel.
func (g *generator) jumpByIndex(targets []ir.Label, other ir.Label) {
	table := g.newLabel()
	g.immediate(cCmp, false, register(rax), int32(len(targets)))
	g.jumpIf(below.not(), other)
	g.op(cLea, true, rcx, labelled(table))
	g.lookUp(rax, rcx)
	g.op(cIndirect, false, indirectJump, register(rax))
	g.place(table)
	for _, to := range targets {
		if to == ir.NoLabel {
			to = other
		}
		g.refer(to, g.labels[table])
	}
}

// lookUp turns an index into the address that a table of distances from itself has there.
func (g *generator) lookUp(index, table reg) {
	g.op(cMovsx32, true, index, operand{inMemory, table, index, 2, 0})
	g.op(cAdd, true, index, register(table))
}

// into evaluates e in a particular scratch register, which stays taken.
func (g *generator) into(e *ir.Expr, r reg) {
	g.free &^= 1 << r
	g.evaluate(e, r)
}

// keep copies a register to a local.
func (g *generator) keep(local int, r reg) {
	if location := g.location(local); location.kind == inRegister {
		g.load(true, location.base, register(r))
	} else {
		g.store(true, location, r)
	}
}

func (g *generator) set(local int, e *ir.Expr) {
	r := g.registers[local]
	if r == noReg {
		g.write(slot(local), e)
		return
	}
	tenants := g.tenants[r]
	if ir.ArithmeticOf(e.Op).Commutes() && e.B.IsLocal() && e.B.Reads&tenants != 0 && e.A.Reads&tenants == 0 && e.A.Need < ir.MaxNeed {
		swapped := *e
		swapped.A, swapped.B, e = e.B, e.A, &swapped
	}
	switch {
	case canEvaluateInPlace(e, tenants):
		g.evaluate(e, r)
	default:
		temporary := g.take(ir.IsFloat(e.Type))
		g.evaluate(e, temporary)
		g.load(true, r, register(temporary))
	}
}

// write evaluates e into 8 bytes of the frame or the context.
func (g *generator) write(to operand, e *ir.Expr) {
	switch {
	case e.IsImmediate() && (e.Type == wasm.I64 || e.Arg >= 0):
		g.storeConstant(true, to, int32(e.Arg))
	case e.Type == wasm.I32:
		g.into(e, rax)
		g.store(true, to, rax)
	default:
		g.store(true, to, g.inRegister(e, noReg))
	}
}

func (g *generator) storeInMemory(s *ir.Stmt) {
	wide := s.Op == wasm.OpI64Store || s.Op == wasm.OpF64Store
	isByte, isShort := s.Op == wasm.OpI32Store8 || s.Op == ir.OpI64Store8, s.Op == ir.OpI32Store16 || s.Op == ir.OpI64Store16
	if s.B.IsConst() && (s.B.IsImmediate() || !wide) && !isShort {
		if to := g.address(s.A, s.Arg, noReg); isByte {
			g.op(0xc6, false, 0, to)
			g.bytes(byte(s.B.Arg))
		} else {
			g.storeConstant(wide, to, int32(s.B.Arg))
		}
		return
	}
	value := g.inRegister(s.B, noReg)
	switch to := g.address(s.A, s.Arg, noReg); {
	case isByte:
		g.op(cStore8, false, value, to)
	case isShort:
		g.op(cStore16, false, value, to)
	default:
		g.store(wide, to, value)
	}
}

func (g *generator) setWithFixedRegisters(s *ir.Stmt) {
	op, wide, result := ir.ArithmeticOf(s.Op), ir.IsWide(s.A.Type), rax
	if ir.IsFloat(s.A.Type) {
		g.into(s.A, xmm0)
	} else {
		g.into(s.A, rax)
	}
	if s.B != nil {
		g.into(s.B, rcx)
	}
	switch {
	case op == ir.Rotl, op == ir.Rotr:
		g.op(cShiftByCL, wide, reg(op-ir.Rotl), register(rax))
	case op.Divides():
		g.divide(op, wide, s.B)
		if op >= ir.RemS {
			result = rdx
		}
	case ir.IsFloat(s.A.Type):
		g.truncate(s.Op)
	default:
		g.fromUnsigned(s.Op == ir.OpF64ConvertU)
		result = xmm0
	}
	g.keep(int(s.Local), result)
}

// divide leaves the quotient of rax and rcx in rax, and the remainder in rdx.
func (g *generator) divide(op ir.Arithmetic, wide bool, divisor *ir.Expr) {
	harmless := divisor.IsConst() && divisor.Arg > 0
	if !harmless {
		g.op(cTest, wide, rcx, register(rcx))
		g.jumpIf(equal, g.trap(DivisionByZero))
	}
	g.constant(rdx, 0)
	if op == ir.DivU || op == ir.RemU {
		g.op(cUnary, wide, unaryDiv, register(rcx))
		return
	}
	usual, done := g.newLabel(), g.newLabel()
	if !harmless {
		// The CPU would fault on the lowest integer divided by -1, even for its remainder.
		g.immediate(cCmp, wide, register(rcx), -1)
		g.jumpIf(equal.not(), usual)
		g.op(cUnary, wide, unaryNeg, register(rax))
		if op == ir.DivS {
			g.jumpIf(overflow, g.trap(Overflow))
		}
		g.jump(done)
	}
	g.place(usual)
	if wide {
		g.bytes(0x48)
	}
	g.bytes(0x99) // Extend the sign into rdx.
	g.op(cUnary, wide, unaryIdiv, register(rcx))
	g.place(done)
}

// maxInlineCopyBytes is what the scratch registers for floats can hold.
const maxInlineCopyBytes = 64

func (g *generator) copyOrFill(s *ir.Stmt) {
	g.into(s.A, rax)
	// Short ones go from the end, so that one that is out of bounds traps before it has changed anything.
	size := s.C.Arg
	short := s.C.IsConst() && size >= 16
	if s.Kind == ir.Fill && short && size <= 4*maxInlineCopyBytes && s.B.IsConst() && s.B.Arg == 0 {
		g.op(cXorFloat, false, xmm0, register(xmm0))
		for offset := (size - 1) &^ 15; offset >= 0; offset -= 16 {
			g.op(cStore128, false, xmm0, sum(regMemory, rax, int32(min(offset, size-16))))
		}
		return
	}
	g.into(s.B, rdx)
	if s.Kind == ir.Copy && short && size <= maxInlineCopyBytes {
		for _, pass := range [...]struct {
			c    code
			base reg
		}{{cLoad128, rdx}, {cStore128, rax}} {
			for offset := (size - 1) &^ 15; offset >= 0; offset -= 16 {
				g.op(pass.c, false, xmm0+reg(offset/16), sum(regMemory, pass.base, int32(min(offset, size-16))))
			}
		}
		return
	}
	g.into(s.C, rcx)
	frame := g.frame(s.Live, false)
	g.moveStack(-frame)
	if s.Kind == ir.Copy {
		g.callTo(g.copyStub)
	} else {
		g.callTo(g.fillStub)
	}
	g.moveStack(frame)
}

// frame returns how far the stack pointer must move to cover the slots of live locals: all, or those with no register.
func (g *generator) frame(live ir.LocalSet, all bool) (size int32) {
	for local := range members(live) {
		if all || g.registers[local] == noReg {
			size = -slot(local).disp
		}
	}
	return size
}

func (g *generator) moveStack(by int32) {
	if by != 0 {
		g.op(cLea, true, rsp, at(rsp, by))
	}
}

func (g *generator) call(s *ir.Stmt) {
	entry := int32(0)
	if s.A != nil && s.A.IsConst() && s.A.Arg == 0 {
		entry = zeroEntryOffset
	} else if s.A != nil {
		g.into(s.A, rax)
	}
	if s.B != nil {
		first, slots := g.listing.Table()
		g.into(s.B, rcx)
		g.immediate(cSub, false, register(rcx), int32(first))
		g.immediate(cCmp, false, register(rcx), int32(slots))
		g.jumpIf(below.not(), g.trap(BadCall))
		g.bytes(0x48, 0x8d, 0x15) // lea rdx, [rip + distance]
		g.distance(g.table)
		g.lookUp(rcx, rdx)
		if entry == 0 {
			g.immediate(cSub, true, register(rcx), zeroEntryOffset)
		}
	}

	saved := s.Live
	if s.Local != ir.NoLocal {
		saved &^= 1 << s.Local
	}
	each := func(do func(r reg, slot operand)) {
		for local := range members(saved) {
			if g.registers[local] != noReg {
				do(g.registers[local], slot(local))
			}
		}
	}
	frame := g.frame(saved, true)
	each(func(r reg, slot operand) { g.store(true, slot, r) })
	g.moveStack(-frame)
	if s.B != nil {
		g.op(cIndirect, false, indirectCall, register(rcx))
	} else {
		g.bytes(0xe8)
		g.calls = append(g.calls, use{g.here(), g.here() + 4 - entry, ir.Label(s.Arg)})
		g.int32(0)
	}
	g.moveStack(frame)
	each(func(r reg, slot operand) { g.load(true, r, slot) })

	if s.Local != ir.NoLocal {
		g.keep(int(s.Local), rax)
	}
	if s.Label != ir.NoLabel {
		g.op(cTest, false, rax, register(rax))
		g.jumpIf(equal.not(), s.Label)
	}
}
