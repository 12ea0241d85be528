package native

import "github.com/seedfall/seedfall/engine/internal/ir"

// stubs are the positions of the code that every function may use.
type stubs struct {
	// table has the distance from itself of the function in each slot, plus zeroEntryOffset.
	table              int32
	copyStub, fillStub int32
	hostStub           int32
	trapStubs          [trapKinds]int32
	// mismatch stands in the table for the functions that call_indirect may not call.
	mismatch int32
}

// The code starts with where the handler of SIGSEGV sends a process, with the instruction that faulted in rdx and
// the address that it touched in rcx. What the host enters follows, at these positions.
const (
	// entryCall calls the function at the address in rdx on an empty stack.
	entryCall = 64
	// entryReturn returns from a host call with the result in rdx.
	entryReturn = 192
)

// Why control is back with the host, besides a Trap.
const (
	returned = iota + trapKinds
	hostCall
)

func (g *generator) writeStubs() {
	leave, trapped := g.newLabel(), g.newLabel()
	g.constant(rax, uint64(OutOfBounds))
	// Only the native stack lies below memory, and no frame is large enough to skip the guard below that.
	g.op(cCmp, true, rcx, register(regMemory))
	g.jumpIf(below.not(), trapped)
	g.constant(rax, uint64(StackOverflow))
	g.jump(trapped)

	enter := func(position int) {
		g.align(64)
		if len(g.code) < position {
			g.code = append(g.code, make([]byte, position-len(g.code))...)
		}
		g.store(true, contextAt(offsetHostStack), rsp)
		g.store(true, contextAt(offsetHostFrame), rbp)
		g.load(false, regSP, globalAt(globalSP))
		g.load(true, regFuel, globalAt(globalFuel))
	}
	enter(entryCall)
	g.op(cLea, true, rsp, contextAt(0))
	g.op(cIndirect, false, indirectCall, register(rdx))
	g.constant(rax, uint64(returned))
	g.jump(leave)

	enter(entryReturn)
	g.load(true, rsp, contextAt(offsetGuestStack))
	g.load(true, rax, register(rdx))
	g.ret()

	for kind := range g.trapStubs {
		g.trapStubs[kind] = g.here()
		g.constant(rax, uint64(kind))
		g.load(true, rdx, at(rsp, 0))
		g.op(cLea, true, rdx, at(rdx, -1)) // within the call, which may be the function's last instruction
		g.jump(trapped)
	}
	g.mismatch = g.here()
	for range zeroEntryOffset {
		g.bytes(0x90)
	}
	g.jumpTo(g.trapStubs[WrongType])

	g.place(trapped)
	g.store(true, contextAt(offsetTrapAt), rdx)
	g.jump(leave)
	g.align(16)
	g.hostStub = g.here()
	g.store(true, contextAt(offsetGuestStack), rsp)
	g.constant(rax, uint64(hostCall))
	g.place(leave)
	g.store(true, globalAt(globalSP), regSP)
	g.store(true, globalAt(globalFuel), regFuel)
	g.load(true, rsp, contextAt(offsetHostStack))
	g.load(true, rbp, contextAt(offsetHostFrame))
	g.ret()

	g.writeCopy()
	g.writeFill()
	g.resolve()
}

// maxLoopBytes is the size from which the CPU's own string instructions are faster than a loop.
const maxLoopBytes = 2048

// checkRange traps unless the rcx bytes at r are all in memory, and then makes r a host address.
func (g *generator) checkRange(r reg, outside ir.Label) {
	g.op(cAdd, true, r, register(rcx))
	g.op(cCmp, true, r, contextAt(offsetSize))
	g.jumpIf(belowOrEqual.not(), outside)
	g.op(cSub, true, r, register(rcx))
	g.op(cAdd, true, r, register(regMemory))
}

// ifLess jumps if rcx is below size.
func (g *generator) ifLess(size int32, to ir.Label) {
	g.immediate(cCmp, false, register(rcx), size)
	g.jumpIf(below, to)
}

// exchange swaps a scratch register with one of the two that string instructions use.
func (g *generator) exchange(a, b reg) { g.op(0x87, true, a, register(b)) }

// writeCopy writes what copies rcx bytes from rdx to rax. It changes only scratch registers.
func (g *generator) writeCopy() {
	g.align(16)
	g.copyStub = g.here()
	outside, under16, under8, under4, done := g.newLabel(), g.newLabel(), g.newLabel(), g.newLabel(), g.newLabel()
	under32, backward, forward, loop := g.newLabel(), g.newLabel(), g.newLabel(), g.newLabel()
	g.checkRange(rax, outside)
	g.checkRange(rdx, outside)
	// ends copies the first and the last size bytes, which may overlap.
	ends := func(load, store code, size int32) {
		g.op(load, false, xmm0, at(rdx, 0))
		g.op(load, false, xmm0+1, sum(rdx, rcx, -size))
		g.op(store, false, xmm0, at(rax, 0))
		g.op(store, false, xmm0+1, sum(rax, rcx, -size))
		g.ret()
	}
	g.ifLess(16, under16)
	g.ifLess(33, under32)

	// Going forward is wrong if the destination starts within the source.
	g.op(cSub, true, rax, register(rdx))
	g.op(cCmp, true, rax, register(rcx))
	g.op(cLea, true, rax, sum(rax, rdx, 0))
	g.jumpIf(below, backward)
	g.ifLess(maxLoopBytes, forward)
	g.exchange(rax, rdi)
	g.exchange(rdx, rsi)
	g.bytes(0xf3, 0xa4) // rep movsb
	g.exchange(rax, rdi)
	g.exchange(rdx, rsi)
	g.ret()

	// pair moves 32 bytes between an operand and two registers.
	pair := func(c code, first reg, o operand) {
		g.op(c, false, first, o)
		o.disp += 16
		g.op(c, false, first+1, o)
	}
	// Each loop leaves up to 32 bytes, which it has read before it could overwrite them.
	g.place(forward)
	pair(cLoad128, xmm0+2, sum(rdx, rcx, -32))
	g.place(loop)
	pair(cLoad128, xmm0, at(rdx, 0))
	pair(cStore128, xmm0, at(rax, 0))
	g.immediate(cAdd, true, register(rdx), 32)
	g.immediate(cAdd, true, register(rax), 32)
	g.immediate(cSub, true, register(rcx), 32)
	g.immediate(cCmp, true, register(rcx), 32)
	g.jumpIf(belowOrEqual.not(), loop)
	pair(cStore128, xmm0+2, sum(rax, rcx, -32))
	g.ret()

	loop = g.newLabel()
	g.place(backward)
	pair(cLoad128, xmm0+2, at(rdx, 0))
	g.place(loop)
	g.immediate(cSub, true, register(rcx), 32)
	pair(cLoad128, xmm0, sum(rdx, rcx, 0))
	pair(cStore128, xmm0, sum(rax, rcx, 0))
	g.immediate(cCmp, true, register(rcx), 32)
	g.jumpIf(belowOrEqual.not(), loop)
	pair(cStore128, xmm0+2, at(rax, 0))
	g.ret()

	g.place(under32)
	ends(cLoad128, cStore128, 16)
	g.place(under16)
	g.ifLess(8, under8)
	ends(scalar(sLoad, true), scalar(sStore, true), 8)
	g.place(under8)
	g.ifLess(4, under4)
	ends(scalar(sLoad, false), scalar(sStore, false), 4)

	// Of up to three bytes, the first, the last and the one in the middle are all.
	g.place(under4)
	g.ifLess(1, done)
	g.bytes(0x53, 0x56) // push rbx; push rsi
	g.op(cMovzx8, false, rbx, at(rdx, 0))
	g.op(cMovzx8, false, rsi, sum(rdx, rcx, -1))
	g.op(cToFloat, false, xmm0, register(rcx))
	g.shiftBy(shiftShr, false, rcx, 1)
	g.op(cMovzx8, false, rdx, sum(rdx, rcx, 0))
	g.op(cStore8, false, rdx, sum(rax, rcx, 0))
	g.op(cFromFloat, false, xmm0, register(rcx))
	g.op(cStore8, false, rsi, sum(rax, rcx, -1))
	g.op(cStore8, false, rbx, at(rax, 0))
	g.bytes(0x5e, 0x5b)
	g.place(done)
	g.ret()
	g.place(outside)
	g.jumpTo(g.trapStubs[OutOfBounds])
}

// writeFill writes what sets rcx bytes at rax to the low byte of rdx. It changes only scratch registers.
func (g *generator) writeFill() {
	g.align(16)
	g.fillStub = g.here()
	outside, under16, under8, vectors, loop, done := g.newLabel(), g.newLabel(), g.newLabel(), g.newLabel(), g.newLabel(), g.newLabel()
	g.checkRange(rax, outside)
	g.ifLess(8, under8)
	g.ifLess(maxLoopBytes, vectors)
	g.exchange(rax, rdi)
	g.exchange(rax, rdx)
	g.bytes(0xf3, 0xaa) // rep stosb
	g.load(true, rdi, register(rdx))
	g.ret()

	g.place(vectors)
	const shuffleBytes = 0x66<<24 | 0x0f3800
	g.op(cToFloat, false, xmm0, register(rdx))
	g.op(cXorFloat, false, xmm0+1, register(xmm0+1))
	g.op(shuffleBytes, false, xmm0, register(xmm0+1))
	g.ifLess(16, under16)
	g.place(loop)
	g.op(cStore128, false, xmm0, sum(rax, rcx, -16))
	g.immediate(cSub, true, register(rcx), 16)
	g.immediate(cCmp, true, register(rcx), 16)
	g.jumpIf(belowOrEqual.not(), loop)
	g.op(cStore128, false, xmm0, at(rax, 0))
	g.ret()
	g.place(under16)
	g.store(true, at(rax, 0), xmm0)
	g.store(true, sum(rax, rcx, -8), xmm0)
	g.ret()

	g.place(under8)
	g.immediate(cSub, true, register(rcx), 1)
	g.jumpIf(below, done)
	g.op(cStore8, false, rdx, sum(rax, rcx, 0))
	g.jump(under8)
	g.place(done)
	g.ret()
	g.place(outside)
	g.jumpTo(g.trapStubs[OutOfBounds])
}
