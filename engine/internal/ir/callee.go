package ir

import (
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// callee is what is known of a function where it is called.
type callee struct {
	// unwinds is whether it never returns but by unwinding the stack, and panics whether its caller is never resumed either.
	unwinds, panics bool
	// rare is whether a block that calls it is cold.
	rare bool
	// keepsSP is as in a Stmt.
	keepsSP bool
	// leaf is whether it is small and has no check of the stack, and so may be worth inlining.
	leaf bool
	// body is nil unless it is.
	body *Func
	// suspends is whether its body may unwind the stack for its caller to be resumed later.
	suspends bool
}

const (
	// maxCalleeBytes is the size beyond which a function is not looked at from its callers. Probes may multiply it by probeGrowth.
	maxCalleeBytes, probeGrowth = 800, 16
	// maxInlined and maxInlinedHot bound the statements of a function that is inlined.
	maxInlined, maxInlinedHot = 32, 16
	maxInlineDepth            = 2
)

var (
	// Go's compiler knows that these never return, though their code would.
	panicking = []string{"runtime.gopanic", "runtime.sigpanic", "runtime.throw", "runtime.fatal"}
	growing   = []string{"runtime.morestack", "runtime.morestack_noctxt"}
	// searches are the rewriter's own.
	searches = []string{"memeqbody", "memcmp", "memchr"}
	// barriers start the names of what is called only while the collector is marking.
	barriers = []string{"runtime.gcWriteBarrier", "runtime.wbMove", "runtime.wbZero"}

	opaque = &callee{}
)

// calleeOf returns what is known of the function that a statement calls, if it is a call. Its body has up to depth-1 levels of
// calls inlined, and for 0 it has none.
func (m *module) calleeOf(s *Stmt, depth int) *callee {
	index := int(s.Arg)
	if s.Kind != Call || s.B != nil || index < m.listing.Imports() {
		return opaque
	}
	known := &m.callees[depth][index]
	if *known != nil {
		return *known
	}
	if depth == 0 {
		*known = m.classify(index)
	} else if *known = m.calleeOf(s, depth-1); (*known).leaf && (*known).body == nil {
		l := &lowerer{listing: m.listing}
		m.optimize(l, index, m.decode(index), depth-1)
		// Only the code that a call reaches is copied. A goroutine that stops in the copy is resumed in the original.
		l.Resumes = nil
		l.tidy()
		l.findLive()
		if m.isSmall(l.Func) {
			*known = &callee{keepsSP: (*known).keepsSP, body: l.Func, suspends: m.suspends(l.Func)}
		}
	}
	return *known
}

func (m *module) classify(index int) *callee {
	name, limit := m.listing.Name(index), maxCalleeBytes
	if m.listing.ProbeFunction() >= 0 {
		limit *= probeGrowth
	}
	switch {
	case slices.Contains(panicking, name):
		return &callee{unwinds: true, panics: true, rare: true}
	case slices.Contains(growing, name):
		return &callee{unwinds: true, rare: true}
	case slices.ContainsFunc(barriers, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
		return &callee{rare: true, keepsSP: strings.HasPrefix(name, barriers[0])}
	case index == m.listing.RefuelFunction(), index == m.listing.ProbeFunction(), slices.Contains(searches, name):
		return &callee{keepsSP: true}
	case name == "", m.listing.Size(index) > limit: // What the rewriter adds has no name, and is for cold paths.
		return opaque
	}
	f := m.decode(index)
	if _, ok := f.Dispatcher(); ok && f.OnlyUnwinds() {
		return &callee{unwinds: true, panics: true, rare: true}
	}
	return &callee{keepsSP: name == "cmpbody", leaf: !slices.ContainsFunc(f.Code, func(in wasm.Instr) bool {
		return in.Op == wasm.OpCall && slices.Contains(growing, m.listing.Name(int(in.Arg)))
	})}
}

// unwindsAt reports whether a block only returns that the stack is to be unwound.
func (f *Func) unwindsAt(l Label) bool {
	s := &f.Blocks[l].Stmts[0]
	return f.IsGo() && l != f.Entry && s.Kind == Return && s.A.IsConst() && s.A.Arg != 0
}

// isSmall reports whether to inline a function: if it is short, has no frame, and calls no Go function on its usual path.
func (m *module) isSmall(f *Func) bool {
	all, hot := 0, 0
	for _, l := range f.Order {
		b := &f.Blocks[l]
		for i := range b.Stmts {
			s := &b.Stmts[i]
			switch by, moves := s.MovesSP(); {
			case s.Kind == Jump, m.isProbe(b.Stmts[i:]):
				continue
			case s.Kind == Switch, s.Local == SP && (!moves || by < -8),
				s.Kind == Call && (!b.Cold && !s.KeepsSP || s.Label != NoLabel && !f.unwindsAt(s.Label)):
				return false
			}
			if all++; !b.Cold {
				hot++
			}
		}
	}
	return all <= maxInlined && hot <= maxInlinedHot && f.Blocks[f.Entry].Live == 0
}

// isProbe reports whether the first of some statements belongs to a probe. A trap names the function that it is in, so probes must
// not change what is inlined.
func (m *module) isProbe(list []Stmt) bool {
	s := &list[0]
	if s.Kind == SetArg {
		s = &list[1]
	}
	is := s.Kind == SetGlobal && s.Arg >= wasm.Globals || s.Kind == Call && s.B == nil && int(s.Arg) == m.listing.ProbeFunction()
	s.A.Walk(func(e *Expr) { is = is || e.Op == wasm.OpGlobalGet && e.Arg >= wasm.Globals })
	return is
}

// suspends reports whether a function may unwind the stack, other than by a panic.
func (m *module) suspends(f *Func) bool {
	return slices.ContainsFunc(f.Order, func(l Label) bool {
		return !f.unwindsAt(l) && slices.ContainsFunc(f.Blocks[l].Stmts, func(s Stmt) bool {
			if s.Kind == Return {
				return s.A != nil && (!s.A.IsConst() || s.A.Arg != 0)
			}
			return s.Label != NoLabel && f.unwindsAt(s.Label) && !m.calleeOf(&s, 0).panics
		})
	})
}
