package ir

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// slot is a part of the frame whose content is known.
type slot struct {
	offset, width int64
	// value has the content in its low bytes. It is an i64, and a constant or a local.
	value *Expr
}

const (
	maxSlots = 8
	// maxTemporaries bounds the locals that are added to keep what is stored in the frame.
	maxTemporaries = 3
)

// forwarder follows one block at a time.
type forwarder struct {
	*builder
	known       []slot
	temporaries []int
	turn        int
}

// forwardSlots replaces loads from the frame with what their block has just stored there or loaded from there. That is how
// arguments and results pass through inlined code in registers.
func (b *builder) forwardSlots() {
	f := forwarder{builder: b}
	for _, l := range b.Order {
		if block := &b.Blocks[l]; !block.Cold {
			f.known, f.turn = f.known[:0], 0
			block.Stmts = f.forward(block.Stmts)
		}
	}
}

func (f *forwarder) forward(list []Stmt) []Stmt {
	for i := 0; i < len(list); i++ {
		s := &list[i]
		if len(f.known) > 0 {
			f.replaceIn(s, f.content)
		}
		if s.Kind == Store && s.A.IsSP() && s.B.Type == wasm.I64 && !s.B.IsConst() && !s.B.IsLocal() && isReloaded(s, list[i+1:]) {
			if local := f.temporary(); local != NoLocal {
				value := s.B
				s.B = f.get(local)
				list = slices.Insert(list, i, setTo(local, value))
			}
		}
		f.learn(&list[i])
	}
	return list
}

func (f *forwarder) temporary() int {
	i := f.turn % maxTemporaries
	if i == len(f.temporaries) {
		f.temporaries = append(f.temporaries, f.addLocal(wasm.I64))
	}
	f.turn++
	return f.temporaries[i]
}

// content is for replace.
func (f *forwarder) content(e *Expr) *Expr {
	if !e.Loads || e.Reads&(1<<SP) == 0 {
		return e
	}
	for _, k := range f.known {
		if readsSlot(e, k.offset, k.width) {
			return f.apply(wasm.OpI64And, k.value, f.constant(wasm.OpI64Const, int64(^uint64(0)>>(64-8*k.width))))
		}
	}
	return nil
}

func (f *forwarder) learn(s *Stmt) {
	switch {
	case s.Kind == Store && s.A.IsSP():
		f.known = slices.DeleteFunc(f.known, func(k slot) bool { return k.offset < s.Arg+Width(s.Op) && s.Arg < k.offset+k.width })
		if s.B.Type == wasm.I64 && (s.B.IsConst() || s.B.IsLocal()) {
			f.known = append(f.known, slot{s.Arg, Width(s.Op), s.B})
		}
	case forgetsFrame(s):
		f.known = f.known[:0]
	case s.Local != NoLocal:
		f.known = slices.DeleteFunc(f.known, func(k slot) bool { return k.value.Reads&s.Writes() != 0 })
		if s.Kind == Set && s.A.Op == wasm.OpI64Load && s.A.A.IsSP() {
			f.known = append(f.known, slot{s.A.Arg, 8, f.get(int(s.Local))})
		}
	}
	if len(f.known) > maxSlots {
		f.known = slices.Delete(f.known, 0, 1)
	}
}

// readsSlot reports whether e loads exactly a part of the frame, as an unsigned i64.
func readsSlot(e *Expr, offset, width int64) bool {
	return IsLoad(e.Op) && e.A.IsSP() && e.Arg == offset && e.Type == wasm.I64 && Width(e.Op) == width && usedBits(e) == 8*int(width)
}

// forgetsFrame reports whether a statement may change a part of the frame that it does not name, or move the frame.
func forgetsFrame(s *Stmt) bool {
	if s.Kind == Store {
		// A return address lies below the frame.
		by, fromSP := s.A.FromSP()
		return !s.A.IsSP() && (!fromSP || by+s.Arg+Width(s.Op) > 0)
	}
	return s.Kind == Copy || s.Kind == Fill || s.Kind == Call || s.Local == SP
}

// isReloaded reports whether one of the next few statements loads what a store has put in the frame.
func isReloaded(store *Stmt, rest []Stmt) (found bool) {
	const window = 12
	for i := 0; i < min(len(rest), window) && !found; i++ {
		for _, e := range rest[i].Operands() {
			if e != nil && e.Loads {
				e.Walk(func(e *Expr) { found = found || readsSlot(e, store.Arg, Width(store.Op)) })
			}
		}
		if forgetsFrame(&rest[i]) {
			break
		}
	}
	return found
}
