package ir

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// rewriteCalls ends each block at a call that does not return, and inlines small functions up to a depth.
func (m *module) rewriteCalls(b *builder, depth int) {
	in := inliner{builder: b}
	pending := b.Order
	b.Order = make([]Label, 0, len(pending))
	for _, l := range pending {
		for l != NoLabel {
			b.Order = append(b.Order, l)
			l = m.rewriteFirstCall(&in, l, depth)
		}
	}
}

// rewriteFirstCall returns the block that has the rest of the statements, if they are still to be looked at.
func (m *module) rewriteFirstCall(in *inliner, l Label, depth int) Label {
	block := &in.Blocks[l]
	for i := range block.Stmts {
		call := &block.Stmts[i]
		c := m.calleeOf(call, depth)
		block.Cold, call.KeepsSP = block.Cold || c.rare, c.keepsSP
		switch {
		case c.unwinds && call.Label != NoLabel:
			if c.panics {
				in.neverResume(block.Stmts[i+1])
			}
			block.Stmts = append(block.Stmts[:i+1], trap)
			return NoLabel
		case c.body != nil && !block.Cold:
			next := block.Stmts[i+1]
			if rest := in.inline(l, i, c.body); rest != NoLabel {
				if !c.suspends && c.body.IsGo() {
					in.neverResume(next)
				}
				return rest
			}
		}
	}
	return NoLabel
}

// neverResume notes that nothing is resumed after a call, if the next statement leads to the place for that.
func (f *Func) neverResume(next Stmt) {
	for i := 1; next.Kind == Jump && i < len(f.Resumes); i++ {
		if f.Resumes[i] == next.Label {
			f.Resumes[i] = NoLabel
		}
	}
}

type inliner struct {
	*builder
	// spare has the locals that all inlined code shares.
	spare []int

	// The rest is about one call. locals and labels say what those of the callee become.
	call   Stmt
	rest   Label
	locals [Fuel + 1]int
	labels []Label
	// below is how far the callee's stack pointer is below the caller's, which it does not move.
	below int64
	// tail is whether the caller only returns the result.
	tail bool
}

// inline replaces the call at a position in a block. It returns a new block with what follows the call, or NoLabel if it cannot.
func (in *inliner) inline(l Label, at int, callee *Func) Label {
	stmts := in.Blocks[l].Stmts
	in.call, in.below = stmts[at], 0
	next := &stmts[at+1]
	in.tail = next.Kind == Return && next.A != nil && next.A.IsLocal() && next.A.Arg == int64(in.call.Local)
	dropped := len(callee.Results) > 0 && in.call.Local == NoLocal && in.call.Label == NoLabel
	if dropped || callee.IsGo() && (!in.call.A.IsConst() || in.call.A.Arg != 0) || !in.borrowLocals(callee) {
		return NoLabel
	}
	before := slices.Clone(stmts[:at])
	arguments := make([]*Expr, len(callee.Params))
	if callee.IsGo() {
		arguments[0] = in.call.A
		if at >= 2 && in.call.Label != NoLabel && pushesReturnAddress(stmts[at-2:at]) {
			// It is still stored: a traceback may read it, and the collector may find it in a later frame.
			before[at-2], in.below = stmts[at-1], 8
			before[at-2].A, before = in.fromSP(-8), before[:at-1]
		}
	} else {
		for i := at - len(arguments); i < at; i++ {
			local := in.locals[before[i].Arg]
			arguments[before[i].Arg], before[i] = in.get(local), setTo(local, before[i].A)
		}
	}

	in.rest, in.labels = in.addBlock(Block{Stmts: stmts[at+1:]}), make([]Label, len(callee.Blocks))
	for _, from := range callee.Order {
		in.labels[from] = in.addBlock(Block{Cold: callee.Blocks[from].Cold})
		in.Order = append(in.Order, in.labels[from])
	}
	for _, from := range callee.Order {
		in.Blocks[in.labels[from]].Stmts = in.copy(callee.Blocks[from].Stmts, arguments)
	}
	in.Blocks[l].Stmts = append(before, jumpTo(in.labels[callee.Entry]))
	return in.rest
}

// pushesReturnAddress reports whether a list starts with the two statements that do.
func pushesReturnAddress(list []Stmt) bool {
	by, ok := list[0].MovesSP()
	return ok && by == -8 && storesReturnAddress(&list[1])
}

func storesReturnAddress(s *Stmt) bool {
	return s.Kind == Store && s.Op == wasm.OpI64Store && s.A.IsSP() && s.Arg == 0 && s.B.IsConst()
}

// borrowLocals fills in locals, and reports whether there was room.
func (in *inliner) borrowLocals(callee *Func) bool {
	var used, taken LocalSet
	if !callee.IsGo() {
		used = 1<<len(callee.Params) - 1
	}
	for _, l := range callee.Order {
		for _, s := range callee.Blocks[l].Stmts {
			used |= s.Reads() | s.Writes()
		}
	}
	for local, t := range callee.Locals {
		if used&(1<<local) == 0 {
			continue
		}
		i := slices.IndexFunc(in.spare, func(spare int) bool { return taken&(1<<spare) == 0 && in.Locals[spare] == t })
		if i < 0 {
			added := in.addLocal(t)
			if added == NoLocal {
				return false
			}
			i, in.spare = len(in.spare), append(in.spare, added)
		}
		in.locals[local], taken = in.spare[i], taken|1<<in.spare[i]
	}
	in.locals[SP], in.locals[Fuel] = SP, Fuel
	return true
}

// copy returns the statements of one of the callee's blocks for the caller.
func (in *inliner) copy(list []Stmt, arguments []*Expr) (out []Stmt) {
	// The callee's stack pointer is the caller's plus offset. That is -below between blocks, and 0 for a call.
	offset := -in.below
	settle := func(want int64) {
		if offset != want {
			out, offset = append(out, setTo(SP, in.fromSP(offset-want))), want
		}
	}
	for _, s := range list {
		if by, ok := s.MovesSP(); ok {
			if offset += by; by < 0 {
				settle(0)
			}
			continue
		}
		switch {
		case s.Kind == Call, s.Kind == Return:
			settle(0)
		case s.Label != NoLabel:
			settle(-in.below)
		}
		switch in.translate(&s, offset); s.Kind {
		case GetArg:
			out = append(out, setTo(int(s.Local), arguments[s.Arg]))
		case Return:
			out = append(out, in.leave(s)...)
		default:
			out = append(out, s)
		}
	}
	return out
}

// translate gives a statement of the callee the caller's locals and labels.
func (in *inliner) translate(s *Stmt, offset int64) {
	if !in.replaceIn(s, func(e *Expr) *Expr {
		switch {
		case e.IsSP():
			return in.fromSP(offset)
		case e.IsLocal():
			return in.get(in.locals[e.Arg])
		}
		return nil
	}) {
		panic(refusal("it uses the stack pointer as Go does not"))
	}
	if s.Local != NoLocal {
		s.Local = int8(in.locals[s.Local])
	}
	switch {
	case s.Label == NoLabel:
	case s.Kind == Call && in.call.Label != NoLabel:
		s.Label = in.call.Label // Unwinding leaves the stack pointer as it is.
	default:
		s.Label = in.labels[s.Label]
	}
}

// leave returns what a Return of the callee's becomes.
func (in *inliner) leave(s Stmt) []Stmt {
	switch {
	case in.tail:
		return []Stmt{s}
	case in.call.Local != NoLocal:
		return []Stmt{setTo(int(in.call.Local), s.A), jumpTo(in.rest)}
	case in.call.Label != NoLabel:
		return []Stmt{{Kind: JumpIf, Local: NoLocal, Label: in.call.Label, A: s.A}, jumpTo(in.rest)}
	}
	return []Stmt{jumpTo(in.rest)}
}
