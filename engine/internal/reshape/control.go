package reshape

import (
	"cmp"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/ir"
	"github.com/seedfall/seedfall/engine/internal/loops"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// Blocks are written as nested wasm blocks and loops. wasm has no way into the middle of a loop, which resuming a goroutine
// needs, and sometimes goto. So a loop that can be entered there begins with a test of the local detour, which has the number
// of an entrance, and is zero on every other path.

// entrance is a way to a block from outside its loop or its function.
type entrance struct {
	// stub is the block that restores the registers on the way, or NoLabel.
	stub, target ir.Label
}

// label is a wasm block whose end is the start of a part, or a wasm loop that starts one. The zero label is any other.
type label struct {
	part *loops.Part
	loop bool
}

// control is the part of an emitter that structures a function.
type control struct {
	loops.Nest
	// labels are those that are open, outermost first. The first leads to a trap.
	labels []label
	// scope is the loop that is being written.
	scope  *loops.Part
	detour int64
	// entrances are in the order of their targets, and inside has the numbers of those that pass the head of each loop.
	entrances []entrance
	inside    map[*loops.Part][]int
	// arriving has what is checked on all the edges to a part that have been written.
	arriving map[*loops.Part]*checked
}

func (e *emitter) structure() {
	e.control = control{labels: e.labels[:0], inside: map[*loops.Part][]int{}, arriving: map[*loops.Part]*checked{}}
	e.detour = e.newLocal(wasm.I32)
	e.findEntrances()
	e.open(wasm.OpBlock, label{})
	e.body(e.Root)
	e.close()
	e.op(wasm.OpUnreachable, wasm.OpEnd)
}

// resumed returns the entrance of a place.
func (e *emitter) resumed(l ir.Label) entrance {
	list := e.Blocks[l].Stmts
	if last := list[len(list)-1]; e.Blocks[l].Cold && last.Kind == ir.Jump &&
		!slices.ContainsFunc(list[:len(list)-1], func(s ir.Stmt) bool { return s.Kind != ir.Set || s.Local == ir.SP }) {
		return entrance{l, last.Label}
	}
	return entrance{ir.NoLabel, l}
}

func (e *emitter) findEntrances() {
	roots := []int{int(e.Entry)}
	type edge struct {
		from *loops.Part
		entrance
	}
	edges := []edge{{nil, entrance{ir.NoLabel, e.Entry}}}
	for i, l := range e.Resumes {
		if l != ir.NoLabel && (i == 0 || l != e.Resumes[i-1]) {
			roots, edges = append(roots, int(e.resumed(l).target)), append(edges, edge{nil, e.resumed(l)})
		}
	}
	e.Nest = loops.Find(len(e.Blocks), roots, func(node int, visit func(int)) {
		e.Successors(ir.Label(node), func(to ir.Label) { visit(int(to)) })
	})
	for from, leaf := range e.Leaves {
		if leaf != nil && len(e.Heads) > 0 {
			e.Successors(ir.Label(from), func(to ir.Label) {
				if e.Leaves[to].Parent != leaf.Parent {
					edges = append(edges, edge{leaf.Parent, entrance{ir.NoLabel, to}})
				}
			})
		}
	}
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(a.target, b.target) })
	for _, edge := range edges {
		scope := e.scopeOf(cmp.Or(edge.from, e.Root), edge.target)
		for p := e.Leaves[edge.target].Parent; p != scope; p = p.Parent {
			if p.Head == int(edge.target) {
				continue
			}
			if !slices.Contains(e.entrances, edge.entrance) {
				e.entrances = append(e.entrances, edge.entrance)
			}
			if number := e.number(edge.entrance); !slices.Contains(e.inside[p], number) {
				e.inside[p] = append(e.inside[p], number)
			}
		}
	}
	for _, numbers := range e.inside {
		slices.Sort(numbers)
	}
}

func (e *emitter) number(to entrance) int { return 1 + slices.Index(e.entrances, to) }

// scopeOf returns the innermost of a loop and those around it that holds a block.
func (e *emitter) scopeOf(scope *loops.Part, l ir.Label) *loops.Part {
	for e.Within(scope, int(l)) == nil {
		scope = scope.Parent
	}
	return scope
}

func (e *emitter) open(op wasm.Opcode, l label) {
	e.with(op, int64(wasm.Void))
	e.labels = append(e.labels, l)
}

func (e *emitter) close() {
	e.op(wasm.OpEnd)
	e.labels = e.labels[:len(e.labels)-1]
}

func (e *emitter) depth(l label) int64 {
	depth := 0
	for e.labels[len(e.labels)-1-depth] != l {
		depth++
	}
	return int64(depth)
}

func (e *emitter) trap() { e.with(wasm.OpBr, int64(len(e.labels)-1)) }

func (e *emitter) body(outer *loops.Part) {
	for _, p := range slices.Backward(outer.Body) {
		e.open(wasm.OpBlock, label{part: p})
	}
	// wazero forgets what it has checked at the head of a loop.
	e.scope, e.checked, e.moved, e.cold = outer, checked{}, 0, false
	if e.staticAccessesIn(outer) > 1 {
		e.checkStatic()
	}
	first := ir.Label(outer.Head)
	if outer == e.Root {
		first = e.Entry
		e.resume()
	} else if numbers := e.inside[outer]; len(numbers) > 0 {
		e.get(e.detour)
		e.aside(func() { e.search(e.detour, numbers, func(i int) { e.enter(outer, e.entrances[numbers[i]-1]) }) })
	}
	e.enter(outer, entrance{ir.NoLabel, first})

	for i, p := range outer.Body {
		if e.close(); p.Body != nil {
			e.open(wasm.OpLoop, label{p, true})
			e.body(p)
			e.close()
			e.scope = outer
			continue
		}
		next := ir.NoLabel
		if i+1 < len(outer.Body) {
			next = ir.Label(outer.Body[i+1].Head)
		}
		e.checked, e.moved, e.cold = *e.arriving[p], 0, e.Blocks[p.Head].Cold
		e.statements(e.Blocks[p.Head].Stmts, next)
	}
}

// staticAccessesIn counts those of a loop, but not of the loops in it.
func (e *emitter) staticAccessesIn(outer *loops.Part) (n int) {
	for _, p := range outer.Body {
		if p.Body == nil && n <= 1 {
			n += e.staticAccesses(ir.Label(p.Head))
		}
	}
	return n
}

// aside writes code that runs if the value on the stack is not zero, and never falls off its end.
func (e *emitter) aside(write func()) {
	before, cold := e.checked, e.cold
	e.open(wasm.OpIf, label{})
	write()
	e.close()
	e.checked, e.cold = before, cold
}

// search finds the last of some ascending values that a local has reached. It is binary, since a br_table would have a label for
// every place, and wazero makes a block of each.
func (e *emitter) search(local int64, values []int, found func(i int)) {
	var between func(from, to int)
	between = func(from, to int) {
		if to-from == 1 {
			found(from)
			return
		}
		half := (from + to) / 2
		e.get(local)
		e.i32(int64(values[half]))
		e.op(wasm.OpI32LtU)
		e.aside(func() { between(from, half) })
		between(half, to)
	}
	between(0, len(values))
}

// resume goes to the place in the function's argument, unless that is 0.
func (e *emitter) resume() {
	if e.Resumes == nil {
		return
	}
	var starts []int
	for i, l := range e.Resumes {
		if l != ir.NoLabel && (i == 0 || l != e.Resumes[i-1]) {
			starts = append(starts, i)
		}
	}
	const place = 0
	e.get(place)
	e.aside(func() {
		e.search(place, starts, func(i int) {
			l, end := e.Resumes[starts[i]], starts[i]
			for end < len(e.Resumes) && e.Resumes[end] == l {
				end++
			}
			if i+1 == len(starts) || starts[i+1] != end {
				e.get(place)
				e.i32(int64(end))
				e.op(ir.Negated(wasm.OpI32LtU))
				e.with(wasm.OpBrIf, int64(len(e.labels)-1))
			}
			e.enter(e.Root, e.resumed(l))
		})
	})
}

// enter goes forward to an entrance within a loop.
func (e *emitter) enter(scope *loops.Part, to entrance) {
	p := e.Within(scope, int(to.target))
	if p.Head == int(to.target) && to.stub != ir.NoLabel {
		before, list := e.checked, e.Blocks[to.stub].Stmts
		e.cold = true
		e.statements(list[:len(list)-1], ir.NoLabel)
		e.checked = before
	}
	e.with(wasm.OpBr, e.depth(e.prepare(label{part: p}, to)))
}

// prepare does what comes before a branch to a label on the way to an entrance, and returns the label.
func (e *emitter) prepare(l label, to entrance) label {
	if l.part.Body == nil {
		if known := e.arriving[l.part]; known != nil {
			known.meet(&e.checked)
		} else {
			state := e.checked
			e.arriving[l.part] = &state
		}
	} else if len(e.inside[l.part]) > 0 {
		number := 0
		if l.part.Head != int(to.target) {
			number = e.number(to)
		}
		e.i32(int64(number))
		e.set(e.detour)
	}
	return l
}

// toward returns the label of a branch to a block, once it has done what comes before that.
func (e *emitter) toward(to ir.Label) label {
	e.settleSP()
	scope := e.scopeOf(e.scope, to)
	if scope.Head == int(to) {
		return e.prepare(label{scope, true}, entrance{ir.NoLabel, to})
	}
	return e.prepare(label{part: e.Within(scope, int(to))}, entrance{ir.NoLabel, to})
}

// jump goes to a block, which costs nothing if that is next.
func (e *emitter) jump(to, next ir.Label) {
	if l := e.toward(to); to != next {
		e.with(wasm.OpBr, e.depth(l))
	}
}

// branch goes to a block if condition pushes true.
func (e *emitter) branch(to ir.Label, condition func()) {
	e.settleSP()
	condition()
	e.with(wasm.OpBrIf, e.depth(e.toward(to)))
}

// leaveUnless goes to a cold block unless condition pushes true. wazero lays out first what a branch leads to.
func (e *emitter) leaveUnless(to ir.Label, condition func()) {
	e.settleSP()
	e.open(wasm.OpBlock, label{})
	condition()
	e.with(wasm.OpBrIf, 0)
	e.jump(to, ir.NoLabel)
	e.close()
}

// jumpByIndex goes to the target that the value on the stack selects, or to the last.
func (e *emitter) jumpByIndex(targets []ir.Label) {
	index := e.keep(wasm.I32)
	e.settleSP()
	var starts []int
	for i, l := range targets {
		if i == 0 || l != targets[i-1] {
			starts = append(starts, i)
		}
	}
	e.search(index, starts, func(i int) { e.jump(targets[starts[i]], ir.NoLabel) })
}
