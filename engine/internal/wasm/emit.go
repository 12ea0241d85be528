package wasm

import "slices"

// emitter writes a graph back as code.
type emitter struct {
	*graph
	code []Instr
	// labels are the open blocks, outermost first. The first one unwinds.
	labels []label
	// entries has the segments inside each loop, other than its head, at which the function can be entered.
	entries map[*part][]int
}

// label is a block whose end is the start of a part, or a loop that starts one. The zero label is any other.
type label struct {
	part *part
	loop bool
}

func newEmitter(g *graph) *emitter {
	e := &emitter{graph: g}
	e.add(with(OpGlobalGet, GlobalSP), with(OpLocalSet, localSP))
	e.open(open(OpBlock), label{})
	return e
}

func (e *emitter) finish(f *Function) {
	f.Code = append(e.code, op(OpUnreachable), op(OpEnd), with(OpI32Const, 1), op(OpEnd))
}

func (e *emitter) add(code ...Instr) { e.code = append(e.code, code...) }

func (e *emitter) open(in Instr, l label) {
	e.add(in)
	e.labels = append(e.labels, l)
}

func (e *emitter) close() {
	e.add(op(OpEnd))
	e.labels = e.labels[:len(e.labels)-1]
}

func (e *emitter) depth(l label) int {
	depth := 0
	for e.labels[len(e.labels)-1-depth] != l {
		depth++
	}
	return depth
}

// segment writes code, with jump to write each of its jumps. That is told whether the jump ends the segment.
func (e *emitter) segment(code []Instr, jump func(to int, last bool)) {
	for i, in := range code {
		switch {
		case in.Op == opJump:
			jump(int(in.Arg), i == len(code)-1)
		case in.Op == opUnwindIf:
			e.add(with(OpBrIf, len(e.labels)-1))
		case in.Op.Opens():
			e.open(in, label{})
		case in.Op == OpEnd:
			e.close()
		default:
			e.add(in)
		}
	}
}

// emitFlat writes the function in the shape that Go gave it.
func (g *graph) emitFlat(f *Function) {
	e := newEmitter(g)
	e.add(with(OpLocalGet, localPlace), open(OpIf))
	for _, s := range g.segments {
		if len(s.onResume) > 0 {
			e.add(with(OpLocalGet, localPlace), with(OpI32Const, s.place), op(OpI32Eq), open(OpIf))
			e.add(s.onResume...)
			e.add(op(OpEnd))
		}
	}
	e.add(op(OpEnd))
	e.open(open(OpLoop), label{})
	for range g.segments {
		e.open(open(OpBlock), label{})
	}
	e.add(with(OpLocalGet, localPlace), op(OpBrTable))
	for i, s := range g.segments {
		e.close()
		if g.leaves[i] == nil {
			// Only a wild PC leads here, and a loop among such segments has not been metered.
			e.add(op(OpUnreachable))
			continue
		}
		e.segment(s.code, func(to int, last bool) {
			if !last || to != i+1 {
				e.add(with(OpI32Const, g.segments[to].place), with(OpLocalSet, localPlace), with(OpBr, len(e.labels)-2))
			}
		})
	}
	e.close()
	e.finish(f)
}

// emitStructured writes a reducible function as nested blocks and loops, whose jumps are direct.
//
// Resuming is the one way into the middle of a loop. The function, and each loop that can be entered so, begins with
// a test of local 0, which is zero on every other path there.
func (g *graph) emitStructured(f *Function) {
	e := newEmitter(g)
	e.entries = map[*part][]int{}
	for i := 1; i < len(g.segments); i++ {
		if !g.segments[i].resumable || g.leaves[i] == nil {
			continue
		}
		for p := g.leaves[i].parent; p != nil; p = p.parent {
			if p.head != i {
				e.entries[p] = append(e.entries[p], i)
			}
		}
	}
	e.body(g.root)
	e.finish(f)
}

func (e *emitter) body(outer *part) {
	// The root starts with segment 0 unless a segment that only a recovered panic reaches comes before it.
	for i := len(outer.body) - 1; i >= 0; i-- {
		e.open(open(OpBlock), label{part: outer.body[i]})
	}
	first := max(outer.head, 0)
	if entries := e.entries[outer]; len(entries) > 0 {
		e.add(with(OpLocalGet, localPlace))
		e.open(open(OpIf), label{})
		if outer == e.root {
			// A function that has grown its stack resumes in its first segment, at a place that is not zero.
			entries = slices.Insert(slices.Clone(entries), 0, 0)
		}
		e.dispatch(outer, entries)
		e.close()
	}
	e.enter(outer, first, outer.body[0] == e.within(outer, first))

	for i, p := range outer.body {
		e.close()
		if p.body != nil {
			e.open(open(OpLoop), label{p, true})
			e.body(p)
			e.close()
			e.add(op(OpUnreachable))
			continue
		}
		e.segment(e.segments[p.head].code, func(to int, last bool) {
			scope := outer
			for e.within(scope, to) == nil {
				scope = scope.parent
			}
			if scope.head == to {
				e.clearPlace(scope)
				e.add(with(OpBr, e.depth(label{scope, true})))
				return
			}
			e.enter(scope, to, last && scope == outer && e.within(scope, to) == outer.body[i+1])
		})
	}
}

// enter goes forward to the segment to, which is or heads a part of scope. If that is next, it falls through.
func (e *emitter) enter(scope *part, to int, next bool) {
	p := e.within(scope, to)
	e.clearPlace(p)
	if !next {
		e.add(with(OpBr, e.depth(label{part: p})))
	}
}

func (e *emitter) clearPlace(loop *part) {
	if len(e.entries[loop]) > 0 {
		e.add(with(OpI32Const, 0), with(OpLocalSet, localPlace))
	}
}

// dispatch goes toward whichever of entries local 0 is in. It is a binary search, since a br_table would have a
// label for every PC, and wazero makes a block of each.
func (e *emitter) dispatch(scope *part, entries []int) {
	p := e.within(scope, entries[0])
	if len(entries) == 1 && p.head == entries[0] {
		e.add(e.segments[p.head].onResume...)
		e.enter(scope, p.head, false)
		return
	}
	if !slices.ContainsFunc(entries, func(s int) bool { return s == p.head || e.within(scope, s) != p }) {
		e.add(with(OpBr, e.depth(label{part: p})))
		return
	}
	half := len(entries) / 2
	e.add(with(OpLocalGet, localPlace), with(OpI32Const, e.segments[entries[half]].place), op(OpI32LtU))
	e.open(open(OpIf), label{})
	e.dispatch(scope, entries[:half])
	e.close()
	e.dispatch(scope, entries[half:])
}
