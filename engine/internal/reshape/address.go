package reshape

import (
	"math"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/ir"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// frameBias is how far the frame's local is below the stack pointer. An offset cannot be negative, and the return address of a
// call lies there.
const frameBias = 8

// source says where a pointer was read from.
type source struct {
	// op is OpLocalGet, OpGlobalGet, or OpI64Load for the frame. It is 0 for anywhere else.
	op    wasm.Opcode
	index int64
}

// pointer is a local that has what is still at its source, and that wazero has checked up to an end.
type pointer struct {
	source
	local, end int64
}

// checked is what wazero knows to be in bounds at a point in a function.
type checked struct {
	// frameCheck numbers the check that covers the frame, and static is the local that covers the program's data. Either may be 0.
	frameCheck int
	static     int64
	// pointers has the latest first. Each takes two of wazero's registers until its last use.
	pointers [4]pointer
}

// meet keeps what another path knows too.
func (c *checked) meet(other *checked) {
	if c.frameCheck != other.frameCheck {
		c.frameCheck = 0
	}
	if c.static != other.static {
		c.static = 0
	}
	for i := range c.pointers {
		p := &c.pointers[i]
		if j := slices.IndexFunc(other.pointers[:], func(q pointer) bool { return q.local == p.local && q.source == p.source }); j >= 0 {
			p.end = min(p.end, other.pointers[j].end)
		} else {
			*p = pointer{}
		}
	}
}

// addressing is the part of an emitter that shares checks between accesses.
type addressing struct {
	checked
	frameChecks int
	// frameEnd and staticEnd are how far the function reaches from the frame's local, and from address 0.
	frameEnd, staticEnd int64
	// private is the offset from the stack pointer beyond which nothing but the function's own accesses can reach.
	private int64
	// moved is how far the stack pointer has moved since the frame's local was set. It is 0 between blocks.
	moved int64
	// ahead starts with the statement that is being written, and cold is whether its block is.
	ahead []ir.Stmt
	cold  bool
}

// eachAccess visits the loads and the store of a statement.
func eachAccess(s *ir.Stmt, visit func(address *ir.Expr, end int64)) {
	switch {
	case s.Kind == ir.Store:
		visit(s.A, s.Arg+ir.Width(s.Op))
	case s.Kind == ir.Copy && isShort(s.C, maxCopyBytes):
		visit(s.A, s.C.Arg)
		visit(s.B, s.C.Arg)
	case s.Kind == ir.Fill && isShort(s.C, maxFillBytes):
		visit(s.A, s.C.Arg)
	}
	for _, x := range s.Operands() {
		if x != nil && x.Loads {
			x.Walk(func(x *ir.Expr) {
				if ir.IsLoad(x.Op) {
					visit(x.A, x.Arg+ir.Width(x.Op))
				}
			})
		}
	}
}

func (e *emitter) isStatic(address *ir.Expr, end int64) bool {
	return address.IsConst() && int64(uint32(address.Arg))+end <= e.staticSize
}

// startAddressing finds how far a function reaches.
func (e *emitter) startAddressing() {
	e.addressing = addressing{}
	// A function's arguments lie above its frame and its return address. Unless it takes their address, no pointer leads there.
	size, highestTaken := int64(0), int64(-1)
	for _, l := range e.Order {
		for i := range e.Blocks[l].Stmts {
			s := &e.Blocks[l].Stmts[i]
			if by, ok := s.MovesSP(); ok {
				size = max(size, -by)
				continue
			}
			eachAccess(s, func(address *ir.Expr, end int64) {
				if by, ok := address.FromSP(); ok {
					e.frameEnd = max(e.frameEnd, frameBias+by+end)
				} else if e.isStatic(address, end) {
					e.staticEnd = max(e.staticEnd, int64(uint32(address.Arg))+end)
				}
			})
			for _, x := range s.Operands() {
				highestTaken = max(highestTaken, highestAddress(x))
			}
		}
	}
	const largestFrame = 1 << 30
	if e.private = size + 8; highestTaken >= size-2*frameBias && (size <= 2*frameBias || highestTaken >= size) || e.Resumes == nil {
		e.private = math.MaxInt64
	}
	if e.frameEnd > largestFrame {
		e.frameEnd = 0
	}
}

// highestAddress returns the highest offset from the stack pointer of which x makes a pointer, or -1.
func highestAddress(x *ir.Expr) int64 {
	switch {
	case x == nil || x.Reads&(1<<ir.SP) == 0:
		return -1
	case x.Op == ir.OpExtendU && x.A.IsSP():
		return 0
	case x.Op == ir.OpI64Add && x.B.IsConst() && x.A.Op == ir.OpExtendU && x.A.A.IsSP():
		return x.B.Arg
	}
	if by, ok := x.FromSP(); ok && by > 0 {
		return by
	}
	return max(highestAddress(x.A), highestAddress(x.B), highestAddress(x.C))
}

// staticAccesses counts those on the usual path of a block.
func (e *emitter) staticAccesses(l ir.Label) (n int) {
	for i := 0; i < len(e.Blocks[l].Stmts) && !e.Blocks[l].Cold && e.staticEnd > 0; i++ {
		eachAccess(&e.Blocks[l].Stmts[i], func(address *ir.Expr, end int64) {
			if e.isStatic(address, end) {
				n++
			}
		})
	}
	return n
}

// check makes wazero check a local up to an end. It drops the load, and keeps the check.
func (e *emitter) check(local, end int64) {
	e.get(local)
	e.with(wasm.OpI64Load8U, end-1)
	e.op(wasm.OpDrop)
}

func (e *emitter) checkStatic() {
	e.i32(0)
	e.static = e.keep(wasm.I32)
	e.check(e.static, e.staticEnd)
}

// newFrame moves the value on the stack to the frame's local.
func (e *emitter) newFrame() {
	e.set(e.frame)
	e.moved, e.frameCheck = 0, 0
	e.forgetWhere(func(p source) bool { return p.op == wasm.OpI64Load })
}

func (e *emitter) moveSP(by int64) {
	if e.moved += by; e.moved < -frameBias {
		e.settleSP()
	}
}

// settleSP brings the frame's local up to date.
func (e *emitter) settleSP() {
	if e.moved != 0 {
		e.get(e.frame)
		e.plus(e.moved)
		e.newFrame()
	}
}

// reference is an address: a local and an offset.
type reference struct{ local, offset int64 }

// address pushes the base of an access, and returns its offset.
func (e *emitter) address(x *ir.Expr, offset, size int64) int64 {
	if r, ok := e.shared(x, offset, size); ok {
		e.get(r.local)
		return r.offset
	}
	e.expression(x)
	return offset
}

// span returns the address of some bytes, which have been checked.
func (e *emitter) span(x *ir.Expr, size int64) reference {
	r, ok := e.shared(x, 0, size)
	if !ok {
		e.expression(x)
		r = reference{local: e.keep(wasm.I32)}
	}
	e.check(r.local, r.offset+size)
	return r
}

// shared returns the address of an access, if it can share its base with others.
func (e *emitter) shared(x *ir.Expr, offset, size int64) (_ reference, ok bool) {
	const farthest = 1 << 30
	if by, fromSP := x.FromSP(); fromSP {
		if offset += e.moved + frameBias + by; offset < 0 || offset > farthest {
			return reference{}, false
		}
		if e.frameCheck == 0 && !e.cold && e.frameEnd > 0 {
			e.frameChecks++
			e.frameCheck = e.frameChecks
			e.check(e.frame, e.frameEnd)
		}
		return reference{e.frame, offset}, true
	}
	if e.isStatic(x, offset+size) {
		if e.static == 0 {
			e.checkStatic()
		}
		return reference{e.static, int64(uint32(x.Arg)) + offset}, true
	}
	from := e.sourceOf(x)
	if from.op == 0 || offset > farthest {
		return reference{}, false
	}
	i := slices.IndexFunc(e.pointers[:], func(p pointer) bool { return p.source == from })
	if i < 0 {
		e.expression(x)
		if i = slices.IndexFunc(e.pointers[:], func(p pointer) bool { return p.op == 0 }); i < 0 {
			i = len(e.pointers) - 1
		}
		e.pointers[i] = pointer{source: from, local: e.keep(wasm.I32)}
	}
	p := e.pointers[i]
	if p.end < offset+size {
		p.end = max(offset+size, min(e.certainEnd(from), farthest))
		e.check(p.local, p.end)
	}
	copy(e.pointers[1:], e.pointers[:i])
	e.pointers[0] = p
	return reference{p.local, offset}, true
}

func (e *emitter) sourceOf(x *ir.Expr) source {
	if x.Op == ir.OpWrap {
		x = x.A
	}
	switch {
	case x.IsLocal() && x.Reads&ir.Pinned == 0, x.Op == wasm.OpGlobalGet:
		return source{x.Op, x.Arg}
	case x.Op == wasm.OpI64Load && x.A.IsSP():
		return source{x.Op, x.Arg + e.moved}
	}
	return source{}
}

// certainEnd returns how far the code ahead is sure to reach from a pointer, before it does anything that a trap would show.
// That leaves out what it stores through the same pointer, in the last few bytes of all memory.
func (e *emitter) certainEnd(from source) (end int64) {
	for i := range e.ahead {
		s := &e.ahead[i]
		eachAccess(s, func(address *ir.Expr, reached int64) {
			if e.sourceOf(address) == from {
				end = max(end, reached)
			}
		})
		harmless := s.Kind == ir.Set && s.Writes()&ir.Pinned == 0 || s.Kind == ir.Store && (s.A.IsSP() || e.sourceOf(s.A) == from)
		if !harmless || e.changes(s, from) {
			break
		}
	}
	return end
}

// changes reports whether a statement may change what is at a source.
func (e *emitter) changes(s *ir.Stmt, p source) bool {
	switch {
	case p.op == wasm.OpLocalGet && int64(s.Local) == p.index:
		return true
	case s.Kind == ir.Call:
		return !s.KeepsSP || p.op == wasm.OpGlobalGet
	case p.op == wasm.OpGlobalGet:
		return s.Kind == ir.SetGlobal && s.Arg == p.index
	case p.op != wasm.OpI64Load || s.Kind != ir.Store && s.Kind != ir.Copy && s.Kind != ir.Fill:
		return false
	}
	by, fromSP := s.A.FromSP()
	if !fromSP {
		return p.index-e.moved < e.private
	}
	start := e.moved + by + s.Arg
	return s.Kind != ir.Store && start < p.index+8 || s.Kind == ir.Store && start < p.index+8 && p.index < start+ir.Width(s.Op)
}

// forget drops the pointers whose source a statement may have changed.
func (e *emitter) forget(s *ir.Stmt) {
	e.forgetWhere(func(p source) bool { return e.changes(s, p) })
}

func (e *emitter) forgetWhere(stale func(source) bool) {
	for i := range e.pointers {
		if p := &e.pointers[i]; p.op != 0 && stale(p.source) {
			*p = pointer{}
		}
	}
}
