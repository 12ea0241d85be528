package isolation

import "slices"

// order is a graph that takes only links which close no cycle, and keeps its nodes in an order that every link follows.
// Dropping links leaves the nodes where they are.
type order struct {
	links []link
	// lastOut and lastIn start, for each node, the chains of links that leave and enter it.
	lastOut, lastIn []int32
	// nodes is the order, and position is its inverse.
	nodes, position []int32
	// reached holds the last walk that reached each node, and via the link that it came by.
	reached, via []int32
	walks        int32
	// steps counts down as work is done.
	steps int64
}

type link struct {
	from, to        int32
	nextOut, nextIn int32
	// edge is the edge that it stands for, and guess the guess that it rests on. Either may be none.
	edge, guess int32
}

func newOrder(nodes int32, links int, steps int64) order {
	empty := func() []int32 { return slices.Repeat([]int32{none}, int(nodes)) }
	return order{
		links: make([]link, 0, links), nodes: make([]int32, 0, nodes), steps: steps,
		lastOut: empty(), lastIn: empty(), position: empty(), reached: empty(), via: empty(),
	}
}

// push adds a link without looking at the order.
func (o *order) push(l link) {
	l.nextOut, l.nextIn = o.lastOut[l.from], o.lastIn[l.to]
	o.lastOut[l.from], o.lastIn[l.to] = int32(len(o.links)), int32(len(o.links))
	o.links = append(o.links, l)
}

// truncate drops all but the first n links.
func (o *order) truncate(n int) {
	for _, l := range slices.Backward(o.links[n:]) {
		o.lastOut[l.from], o.lastIn[l.to] = l.nextOut, l.nextIn
	}
	o.links = o.links[:n]
}

// arrange makes the first order, of links that have no cycle. The preferred nodes keep their order where the links allow.
// An eager node goes as early as it can, and any other just before the first that needs it. Every node must be preferred
// or eager, or lead to one that is preferred.
func (o *order) arrange(preferred []int32, eager []bool) {
	waiting := make([]int32, len(o.position))
	for _, l := range o.links {
		waiting[l.to]++
	}
	var ready []int32
	place := func(node int32) {
		for ready = append(ready, node); len(ready) > 0; {
			node, ready = ready[len(ready)-1], ready[:len(ready)-1]
			if o.position[node] != none {
				continue
			}
			o.position[node], o.nodes = int32(len(o.nodes)), append(o.nodes, node)
			for at := o.lastOut[node]; at != none; at = o.links[at].nextOut {
				to := o.links[at].to
				if waiting[to]--; waiting[to] == 0 && eager[to] {
					ready = append(ready, to)
				}
			}
		}
	}
	for node := range int32(len(eager)) {
		if eager[node] && waiting[node] == 0 {
			place(node)
		}
	}
	unseen := slices.Clone(o.lastIn)
	var stack []int32
	for _, root := range preferred {
		for stack = append(stack, root); len(stack) > 0; {
			node := stack[len(stack)-1]
			if at := unseen[node]; at != none && o.position[node] == none {
				unseen[node], stack = o.links[at].nextIn, append(stack, o.links[at].from)
			} else {
				place(node)
				stack = stack[:len(stack)-1]
			}
		}
	}
}

// add adds a link, and returns the nodes that had to move past others. All of those were between its ends. If the link
// would close a cycle, add changes nothing and returns the cycle.
func (o *order) add(l link) (moved []int32, cycle []link) {
	low, high := o.position[l.to], o.position[l.from]
	if high < low {
		o.push(l)
		return nil, nil
	}
	later := o.walk(l.to, true, low, high)
	if o.reached[l.from] == o.walks {
		for node := l.from; node != l.to; node = o.links[o.via[node]].from {
			cycle = append(cycle, o.links[o.via[node]])
		}
		cycle = append(cycle, l)
		slices.Reverse(cycle)
		return nil, cycle
	}
	// Either what follows the link's end moves later, or what leads to its start moves earlier. The fewer move.
	moved = o.walk(l.from, false, low, high)
	walk, earlier := o.walks, len(moved) <= len(later)
	if !earlier {
		moved, walk = later, o.walks-1
	}
	window := o.nodes[low : high+1]
	var first, second []int32
	for _, node := range window {
		if (o.reached[node] == walk) == earlier {
			first = append(first, node)
		} else {
			second = append(second, node)
		}
	}
	copy(window[copy(window, first):], second)
	for i, node := range window {
		o.position[node] = low + int32(i)
	}
	o.steps -= int64(len(window))
	o.push(l)
	return moved, nil
}

// walk returns the nodes from position low to high that start leads to, or else that lead to it. It goes breadth first, so
// that via shows short paths.
func (o *order) walk(start int32, forward bool, low, high int32) []int32 {
	o.walks++
	o.reached[start] = o.walks
	found := []int32{start}
	for i := 0; i < len(found); i++ {
		at := o.lastIn[found[i]]
		if forward {
			at = o.lastOut[found[i]]
		}
		for at != none {
			o.steps--
			node, next := o.links[at].from, o.links[at].nextIn
			if forward {
				node, next = o.links[at].to, o.links[at].nextOut
			}
			if p := o.position[node]; low <= p && p <= high && o.reached[node] != o.walks {
				o.reached[node], o.via[node], found = o.walks, at, append(found, node)
			}
			at = next
		}
	}
	return found
}
