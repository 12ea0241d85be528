package seedfall

import (
	"strings"

	"cmd/compile/internal/base"
	"cmd/compile/internal/ir"
	"cmd/compile/internal/seedfall/debuginfo"
	"cmd/internal/src"
)

// variable is one that the source declares. It is kept even if the compiler drops it, since it may hide another.
type variable struct {
	name *ir.Name
	role debuginfo.Role
	// owner is the function whose source declares it, and end where its scope ends if that is before the owner does.
	owner *ir.Func
	end   src.XPos
}

var (
	declared []*variable
	// scopes has, for each function that is being read, the variables of the scopes that are open.
	scopes = map[*ir.Func][][]*variable{}
	// byFunction is declared by the function that each has ended up in. It is filled once all calls have been inlined.
	byFunction map[*ir.Func][]*variable
)

// Declare says that the source of a function declares a variable.
func Declare(owner *ir.Func, n *ir.Name) {
	if !enabled() {
		return
	}
	if !isNamed(n) {
		if n.Sym() != nil && n.Sym().Name == ".dict" {
			declared = append(declared, &variable{name: n, role: debuginfo.Dictionary, owner: owner})
		}
		return
	}
	v := &variable{name: n, owner: owner}
	switch n.Class {
	case ir.PPARAM:
		v.role = debuginfo.Argument
	case ir.PPARAMOUT:
		v.role = debuginfo.Result
	}
	declared = append(declared, v)
	if open := scopes[owner]; len(open) > 0 {
		open[len(open)-1] = append(open[len(open)-1], v)
	}
}

func isNamed(n *ir.Name) bool {
	return n.Sym() != nil && !ir.IsBlank(n) && !strings.ContainsAny(n.Sym().Name[:1], ".~#&")
}

// OpenScope and CloseScope go around a block of the source.
func OpenScope(owner *ir.Func) {
	if enabled() {
		scopes[owner] = append(scopes[owner], nil)
	}
}

func CloseScope(owner *ir.Func, end src.XPos) {
	if open := scopes[owner]; len(open) > 0 {
		for _, v := range open[len(open)-1] {
			v.end = end
		}
		scopes[owner] = open[:len(open)-1]
	}
}

// variablesOf returns the variables of a function and of the calls inlined in it, the outer ones first.
func variablesOf(fn *ir.Func) (list []*variable) {
	if byFunction == nil {
		byFunction = map[*ir.Func][]*variable{}
	}
	for _, v := range declared {
		byFunction[v.name.Curfn] = append(byFunction[v.name.Curfn], v)
	}
	declared = nil
	for _, n := range fn.ClosureVars {
		if isNamed(n) {
			list = append(list, &variable{name: n, role: debuginfo.Captured, owner: fn})
		} else if n.Sym().Name == ".dict" {
			list = append(list, &variable{name: n, role: debuginfo.Dictionary, owner: fn})
		}
	}
	return append(list, byFunction[fn]...)
}

// instance returns the index of the inlined call that a position is in, or -1.
func instance(pos src.XPos) int { return base.Ctxt.PosTable.Pos(pos).Base().InliningIndex() }

// chain returns a position and those of the inlined calls around it, the innermost first.
func chain(pos src.XPos) []src.XPos {
	list := []src.XPos{pos}
	for i := instance(pos); i >= 0; i = instance(pos) {
		pos = base.Ctxt.InlTree.CallPos(i)
		list = append(list, pos)
	}
	return list
}

func before(a, b src.XPos) bool {
	return a.Line() < b.Line() || a.Line() == b.Line() && a.Col() < b.Col()
}

// visible reports whether a variable is in scope at the first of a chain of positions. On the line that declares it, it is
// so once it is assigned.
func (v *variable) visible(at []src.XPos, assigned bool) bool {
	pos, own := at[0], -1
	if !v.name.IsClosureVar() {
		own = instance(v.name.Pos())
	}
	start, end := v.name.Pos(), v.end
	if instance(pos) != own {
		// A function literal that was inlined sees the variables of the source around it.
		around := false
		for _, outer := range at[1:] {
			around = around || instance(outer) == own
		}
		if v.role == debuginfo.Captured {
			start = v.owner.Pos()
		}
		if !end.IsKnown() {
			end = v.owner.Endlineno
		}
		table := &base.Ctxt.PosTable
		return around && v.role != debuginfo.Dictionary && table.Pos(start).Filename() == table.Pos(pos).Filename() &&
			before(start, pos) && before(pos, end)
	}
	if v.role != debuginfo.Local {
		return true
	}
	return (start.Line() < pos.Line() || start.Line() == pos.Line() && assigned) && !(end.IsKnown() && before(end, pos))
}
