package native

import (
	"encoding/binary"
	"math/bits"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// A Go function takes its argument in eax, and any other takes its arguments in the context. The result is in rax.
// A call preserves only the registers with a fixed job, and a function has a frame only while it makes a call.

// generator writes the code of a module.
type generator struct {
	assembler
	stubs
	listing *wasm.Listing
	// calls has the fields that refer to functions. Their label is the function, and origin includes the entry.
	calls []use

	*body
	registers [64]reg
	free      regSet
	literals  []literal
	traps     [trapKinds]label
	// The flags describe the register flagsOf while the code ends at flagsAt.
	flagsOf reg
	flagsAt int32
}

// zeroEntryOffset is where a Go function is entered if its argument is 0, as it is for every call but a resumption.
const zeroEntryOffset = 8

func (g *generator) function(b *body) {
	g.body, g.registers, g.literals = b, b.assign(), g.literals[:0]
	for range b.labelCount {
		g.newLabel()
	}
	for kind := range g.traps {
		g.traps[kind] = noLabel
	}
	live, general := b.findLive(), g.newLabel()
	if b.isGo {
		g.op(cTest, false, rax, register(rax))
		g.jumpIf(equal.not(), general)
	}
	start := b.zeroEntry
	if start == noLabel {
		start = b.entry
		if b.isGo {
			g.constant(rax, 0)
		}
		g.place(general)
	}
	g.zero(live[start])
	if !opensWith(b.stmts, start) {
		g.jump(start)
	}
	g.statements(b.stmts)
	if start != b.entry {
		g.place(general)
		g.zero(live[b.entry])
		g.jump(b.entry)
	}
	for kind, l := range g.traps {
		if l != noLabel {
			g.place(l)
			g.callTo(g.trapStubs[kind])
		}
	}
	for _, l := range g.literals {
		g.place(l.label)
		g.code = binary.LittleEndian.AppendUint64(g.code, l.value)
	}
	g.resolve()
}

// zero clears the locals that may be read before they are written.
func (g *generator) zero(locals localSet) {
	for ; locals != 0; locals &= locals - 1 {
		local := bits.TrailingZeros64(uint64(locals))
		switch r := g.registers[local]; {
		case r == noReg:
			g.storeConstant(true, slot(local), 0)
		case r < xmm0:
			g.constant(r, 0)
		default:
			g.op(cXorFloat, false, r, register(r))
		}
	}
}

// trap returns a label that ends the process.
func (g *generator) trap(kind Trap) label {
	if g.traps[kind] == noLabel {
		g.traps[kind] = g.newLabel()
	}
	return g.traps[kind]
}

// opensWith reports whether a list of statements starts at a label.
func opensWith(list []stmt, l label) bool {
	for i := 0; i < len(list) && list[i].kind == stmtLabel; i++ {
		if list[i].label == l {
			return true
		}
	}
	return false
}

func (g *generator) statements(list []stmt) {
	for i := 0; i < len(list); i++ {
		s, rest := &list[i], list[i+1:]
		g.free = scratch
		switch s.kind {
		case stmtJump:
			if !opensWith(rest, s.label) {
				g.jump(s.label)
			}
		case stmtJumpIf, stmtJumpUnless:
			c, to := g.test(s.a, noReg), s.label
			if s.kind == stmtJumpUnless {
				c = c.not()
			}
			if len(rest) > 0 && rest[0].kind == stmtJump && opensWith(rest[1:], to) {
				c, to = c.not(), rest[0].label
				i++
			}
			g.jumpIf(c, to)
		case stmtSet:
			// A return pops the frame and then the return address.
			if len(rest) > 0 && movesSP(s) && movesSP(&rest[0]) {
				g.immediate(cAdd, false, register(regSP), int32(s.a.b.arg+rest[0].a.b.arg))
				i++
			} else {
				g.set(int(s.local), s.a)
			}
		default:
			g.statement(s)
		}
	}
}

func movesSP(s *stmt) bool {
	return s.kind == stmtSet && s.local == localSP && s.a.op == opI32Add && s.a.a.isLocal() && s.a.a.arg == localSP && s.a.b.isConst()
}

func (g *generator) statement(s *stmt) {
	switch s.kind {
	case stmtLabel:
		g.place(s.label)
		g.flagsAt = -1
	case stmtSetFixed:
		g.setWithFixedRegisters(s)
	case stmtSetGlobal:
		g.write(globalAt(int(s.arg)), s.a)
	case stmtSetArg:
		g.write(argumentAt(int(s.arg)), s.a)
	case stmtGetArg:
		if !g.isGo {
			g.load(isWide(g.locals[s.local]), rax, argumentAt(int(s.arg)))
		}
		g.keep(int(s.local), rax)
	case stmtStore:
		g.storeInMemory(s)
	case stmtCopy, stmtFill:
		g.copyOrFill(s)
	case stmtCall:
		g.call(s)
	case stmtSwitch:
		targets, table := g.tables[s.arg], g.newLabel()
		g.into(s.a, rax)
		g.immediate(cCmp, false, register(rax), int32(len(targets)-1))
		g.jumpIf(below.not(), targets[len(targets)-1])
		g.op(cLea, true, rcx, labelled(table))
		g.lookUp(rax, rcx)
		g.op(cIndirect, false, indirectJump, register(rax))
		g.place(table)
		for _, to := range targets[:len(targets)-1] {
			g.refer(to, g.labels[table])
		}
	case stmtReturn:
		if s.a != nil {
			g.into(s.a, rax)
		}
		g.ret()
	case stmtTrap:
		g.callTo(g.trapStubs[Unreachable])
	}
}

// lookUp turns an index into the address that a table of distances from itself has there.
func (g *generator) lookUp(index, table reg) {
	g.op(cMovsx32, true, index, operand{inMemory, table, index, 2, 0})
	g.op(cAdd, true, index, register(table))
}

// into evaluates e in a particular scratch register, which stays taken.
func (g *generator) into(e *expr, r reg) {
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

func (g *generator) set(local int, e *expr) {
	if arithmeticOf(e.op).commutes() && e.b.isLocal() && int(e.b.arg) == local && e.a.reads&(1<<local) == 0 && e.a.need < scratchRegisters {
		e.a, e.b = e.b, e.a
	}
	switch r := g.registers[local]; {
	case r == noReg:
		g.write(slot(local), e)
	case canEvaluateInPlace(e, local):
		g.evaluate(e, r)
	default:
		temporary := g.take(isFloat(e.typ))
		g.evaluate(e, temporary)
		g.load(true, r, register(temporary))
	}
}

// write evaluates e into 8 bytes of the frame or the context.
func (g *generator) write(to operand, e *expr) {
	switch {
	case e.isImmediate() && (e.typ == wasm.I64 || e.arg >= 0):
		g.storeConstant(true, to, int32(e.arg))
	case e.typ == wasm.I32:
		g.into(e, rax)
		g.store(true, to, rax)
	default:
		g.store(true, to, g.inRegister(e, noReg))
	}
}

func (g *generator) storeInMemory(s *stmt) {
	wide := s.op == wasm.OpI64Store || s.op == wasm.OpF64Store
	isByte, isShort := s.op == wasm.OpI32Store8 || s.op == opI64Store8, s.op == opI32Store16 || s.op == opI64Store16
	if s.b.isConst() && (s.b.isImmediate() || !wide) && !isShort {
		if to := g.address(s.a, s.arg, noReg); isByte {
			g.op(0xc6, false, 0, to)
			g.bytes(byte(s.b.arg))
		} else {
			g.storeConstant(wide, to, int32(s.b.arg))
		}
		return
	}
	value := g.inRegister(s.b, noReg)
	switch to := g.address(s.a, s.arg, noReg); {
	case isByte:
		g.op(cStore8, false, value, to)
	case isShort:
		g.op(cStore16, false, value, to)
	default:
		g.store(wide, to, value)
	}
}

func (g *generator) setWithFixedRegisters(s *stmt) {
	op, wide, result := arithmeticOf(s.op), isWide(s.a.typ), rax
	if isFloat(s.a.typ) {
		g.into(s.a, xmm0)
	} else {
		g.into(s.a, rax)
	}
	if s.b != nil {
		g.into(s.b, rcx)
	}
	switch {
	case op == rotl, op == rotr:
		g.op(cShiftByCL, wide, reg(op-rotl), register(rax))
	case op.divides():
		g.divide(op, wide, s.b)
		if op >= remS {
			result = rdx
		}
	case isFloat(s.a.typ):
		g.truncate(s.op)
	default:
		g.fromUnsigned(s.op == opF64ConvertU)
		result = xmm0
	}
	g.keep(int(s.local), result)
}

// divide leaves the quotient of rax and rcx in rax, and the remainder in rdx.
func (g *generator) divide(op arithmetic, wide bool, divisor *expr) {
	harmless := divisor.isConst() && divisor.arg > 0
	if !harmless {
		g.op(cTest, wide, rcx, register(rcx))
		g.jumpIf(equal, g.trap(DivisionByZero))
	}
	g.constant(rdx, 0)
	if op == divU || op == remU {
		g.op(cUnary, wide, unaryDiv, register(rcx))
		return
	}
	usual, done := g.newLabel(), g.newLabel()
	if !harmless {
		// The CPU would fault on the lowest integer divided by -1, even for its remainder.
		g.immediate(cCmp, wide, register(rcx), -1)
		g.jumpIf(equal.not(), usual)
		g.op(cUnary, wide, unaryNeg, register(rax))
		if op == divS {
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

func (g *generator) copyOrFill(s *stmt) {
	g.into(s.a, rax)
	// Short ones go from the end, so that one that is out of bounds traps before it has changed anything.
	size := s.c.arg
	short := s.c.isConst() && size >= 16
	if s.kind == stmtFill && short && size <= 4*maxInlineCopyBytes && s.b.isConst() && s.b.arg == 0 {
		g.op(cXorFloat, false, xmm0, register(xmm0))
		for offset := (size - 1) &^ 15; offset >= 0; offset -= 16 {
			g.op(cStore128, false, xmm0, sum(regMemory, rax, int32(min(offset, size-16))))
		}
		return
	}
	g.into(s.b, rdx)
	if s.kind == stmtCopy && short && size <= maxInlineCopyBytes {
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
	g.into(s.c, rcx)
	frame := g.frame(s.live, false)
	g.moveStack(-frame)
	if s.kind == stmtCopy {
		g.callTo(g.copyStub)
	} else {
		g.callTo(g.fillStub)
	}
	g.moveStack(frame)
}

// frame returns how far the stack pointer must move to cover the slots of live locals: all, or those with no register.
func (g *generator) frame(live localSet, all bool) (size int32) {
	for ; live != 0; live &= live - 1 {
		if local := bits.TrailingZeros64(uint64(live)); all || g.registers[local] == noReg {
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

func (g *generator) call(s *stmt) {
	entry := int32(0)
	if s.a != nil && s.a.isConst() && s.a.arg == 0 {
		entry = zeroEntryOffset
	} else if s.a != nil {
		g.into(s.a, rax)
	}
	if s.b != nil {
		first, slots := g.listing.Table()
		g.into(s.b, rcx)
		g.immediate(cSub, false, register(rcx), int32(first))
		g.immediate(cCmp, false, register(rcx), int32(slots))
		g.jumpIf(below.not(), g.trap(BadCall))
		g.bytes(0x48, 0x8d, 0x15) // lea rdx, [rip + distance]
		g.distance(g.table)
		g.lookUp(rcx, rdx)
		if entry != 0 {
			g.immediate(cAdd, true, register(rcx), entry)
		}
	}

	saved := s.live
	if s.local != noLocal {
		saved &^= 1 << s.local
	}
	each := func(do func(r reg, slot operand)) {
		for set := saved; set != 0; set &= set - 1 {
			if local := bits.TrailingZeros64(uint64(set)); g.registers[local] != noReg {
				do(g.registers[local], slot(local))
			}
		}
	}
	frame := g.frame(saved, true)
	each(func(r reg, slot operand) { g.store(true, slot, r) })
	g.moveStack(-frame)
	if s.b != nil {
		g.op(cIndirect, false, indirectCall, register(rcx))
	} else {
		g.bytes(0xe8)
		g.calls = append(g.calls, use{g.here(), g.here() + 4 - entry, label(s.arg)})
		g.int32(0)
	}
	g.moveStack(frame)
	each(func(r reg, slot operand) { g.load(true, r, slot) })

	if s.local != noLocal {
		g.keep(int(s.local), rax)
	}
	if s.label != noLabel {
		g.op(cTest, false, rax, register(rax))
		g.jumpIf(equal.not(), s.label)
	}
}
