// Package loops finds the loops of a control flow graph, as a weak topological order (Bourdoncle, 1993).
package loops

import "slices"

// Part is a node, or a loop of parts.
type Part struct {
	// Head is the node, or the loop's first.
	Head int
	// Body is nil for a node. Within it every edge goes forward, but for those to Head.
	Body   []*Part
	Parent *Part
}

// Nest is a graph's loops.
type Nest struct {
	// Root holds all the other parts. It is no loop, and its Head is -1.
	Root *Part
	// Leaves has the part of each node, or nil for one that nothing reaches.
	Leaves []*Part
	// Heads has the nodes that start a loop. Every cycle passes through one.
	Heads []int
}

// Within returns the part of outer's body that holds a node, or nil.
func (n *Nest) Within(outer *Part, node int) *Part {
	p := n.Leaves[node]
	for p != nil && p.Parent != outer {
		p = p.Parent
	}
	return p
}

// Find orders the nodes that can be reached from roots. successors calls visit for each edge from a node.
func Find(nodes int, roots []int, successors func(node int, visit func(int))) Nest {
	f := finder{Nest: Nest{Root: &Part{Head: -1}, Leaves: make([]*Part, nodes)}, successors: successors, number: make([]int, nodes)}
	for _, root := range roots {
		if f.number[root] == 0 {
			f.visit(root, f.Root)
		}
	}
	slices.Reverse(f.Root.Body)
	return f.Nest
}

// finder is Tarjan's algorithm, run again inside each component that it finds.
type finder struct {
	Nest
	successors func(int, func(int))
	// number is 0 for a node not yet seen, and placed for one that has its part.
	number []int
	seen   int
	stack  []int
}

const placed = 1 << 30

// visit adds parts to outer in reverse order, and returns the lowest number that node can reach.
func (f *finder) visit(node int, outer *Part) int {
	f.stack = append(f.stack, node)
	f.seen++
	f.number[node] = f.seen
	lowest := placed
	f.successors(node, func(to int) {
		reached := f.number[to]
		if reached == 0 {
			reached = f.visit(to, outer)
		}
		lowest = min(lowest, reached)
	})
	if lowest < f.number[node] {
		return lowest
	}

	cyclic := lowest == f.number[node]
	for top := -1; top != node; {
		top, f.stack = f.stack[len(f.stack)-1], f.stack[:len(f.stack)-1]
		f.number[top] = 0
	}
	f.number[node] = placed
	f.Leaves[node] = &Part{Head: node, Parent: outer}
	if !cyclic {
		outer.Body = append(outer.Body, f.Leaves[node])
		return placed
	}
	loop := &Part{Head: node, Parent: outer}
	f.successors(node, func(to int) {
		if f.number[to] == 0 {
			f.visit(to, loop)
		}
	})
	f.Leaves[node].Parent = loop
	loop.Body = append(loop.Body, f.Leaves[node])
	slices.Reverse(loop.Body)
	outer.Body = append(outer.Body, loop)
	f.Heads = append(f.Heads, node)
	return placed
}
