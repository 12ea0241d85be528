package wasm

import "slices"

// part is a segment, or a loop of parts.
type part struct {
	// head is the segment, or the loop's first.
	head int
	// body is nil for a segment. Within it every jump goes forward, but for those to head.
	body   []*part
	parent *part
}

// loopNest is a graph's loops, as a weak topological order (Bourdoncle, 1993).
type loopNest struct {
	root *part
	// leaves has the part of each segment, or nil for one that nothing reaches.
	leaves []*part
	// heads has the segments that start a loop. Every cycle passes through one.
	heads []int
}

// within returns the part of outer's body that holds segment s, or nil.
func (n *loopNest) within(outer *part, s int) *part {
	p := n.leaves[s]
	for p != nil && p.parent != outer {
		p = p.parent
	}
	return p
}

// reducible reports whether every jump into a loop goes to its head, as it does unless the source has a goto.
func (g *graph) reducible() bool {
	ok := true
	for from, leaf := range g.leaves {
		if leaf == nil {
			continue
		}
		g.segments[from].successors(func(to int) {
			for p := g.leaves[to].parent; p != g.root && g.within(p, from) == nil; p = p.parent {
				ok = ok && p.head == to
			}
		})
	}
	return ok
}

func (g *graph) findLoops() {
	g.root, g.leaves = &part{head: -1}, make([]*part, len(g.segments))
	f := loopFinder{graph: g, number: make([]int, len(g.segments))}
	for i := range g.segments {
		if g.segments[i].resumable && f.number[i] == 0 {
			f.visit(i, g.root)
		}
	}
	slices.Reverse(g.root.body)
}

// loopFinder is Tarjan's algorithm, run again inside each component that it finds.
type loopFinder struct {
	*graph
	// number is 0 for a segment not yet seen, and placed for one that has its part.
	number []int
	seen   int
	stack  []int
}

const placed = 1 << 30

// visit adds parts to outer in reverse order, and returns the lowest number that s can reach.
func (f *loopFinder) visit(s int, outer *part) int {
	f.stack = append(f.stack, s)
	f.seen++
	f.number[s] = f.seen
	lowest := placed
	f.segments[s].successors(func(to int) {
		reached := f.number[to]
		if reached == 0 {
			reached = f.visit(to, outer)
		}
		lowest = min(lowest, reached)
	})
	if lowest < f.number[s] {
		return lowest
	}

	cyclic := lowest == f.number[s]
	for top := -1; top != s; {
		top, f.stack = f.stack[len(f.stack)-1], f.stack[:len(f.stack)-1]
		f.number[top] = 0
	}
	f.number[s] = placed
	f.leaves[s] = &part{head: s, parent: outer}
	if !cyclic {
		outer.body = append(outer.body, f.leaves[s])
		return placed
	}
	loop := &part{head: s, parent: outer}
	f.segments[s].successors(func(to int) {
		if f.number[to] == 0 {
			f.visit(to, loop)
		}
	})
	f.leaves[s].parent = loop
	loop.body = append(loop.body, f.leaves[s])
	slices.Reverse(loop.body)
	outer.body = append(outer.body, loop)
	f.heads = append(f.heads, s)
	return placed
}
