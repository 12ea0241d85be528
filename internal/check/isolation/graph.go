package isolation

import "slices"

// dependency is the kind of an edge.
type dependency uint8

const (
	ww dependency = iota
	wr
	rw
	realTime
	onward // The rest of an edge that entered a hub.
	dependencies
)

// reason is how an edge was inferred.
type reason uint8

const (
	followed       reason = iota // A read shows one append right after the other.
	followedUnread               // A read shows one append and not yet the other.
	overwrote                    // The later writer had read the earlier write.
	outlived                     // The later write was still read after the earlier had settled.
	overwroteGuess               // The search has put the writes in this order.
	observed
	missed
	missedUpdate   // The writer had read the same version.
	missedLater    // The writer began after the version that was read had settled.
	missedSurvivor // The write was still read after the version that was read had settled.
	missedGuess    // The search has put the write after the version that was read.
	preceded
	through
)

func (r reason) dependency() dependency {
	return [...]dependency{
		followed: ww, followedUnread: ww, overwrote: ww, outlived: ww, overwroteGuess: ww, observed: wr,
		missed: rw, missedUpdate: rw, missedLater: rw, missedSurvivor: rw, missedGuess: rw,
		preceded: realTime, through: onward,
	}[r]
}

// isTimed reports whether an edge holds only under strict serializability.
func (r reason) isTimed() bool {
	return r == outlived || r == missedLater || r == missedSurvivor || r == preceded
}

// edge says that one node comes before another. Its accesses are for the explanation.
type edge struct {
	from, to                      int32
	fromAccess, toAccess, witness int32
	why                           reason
}

// graph has a node for each transaction, and after those the hubs. A path through hubs stands for one edge, which lets
// m + n edges say what would take m * n.
type graph struct {
	txns, nodes int32
	edges       []edge
}

func (g *graph) addHub() int32 {
	g.nodes++
	return g.nodes - 1
}

// skipHubs joins each path through hubs in a cycle into one edge.
func (g *graph) skipHubs(cycle []edge) (joined []edge) {
	first := slices.IndexFunc(cycle, func(e edge) bool { return e.from < g.txns })
	for i := range cycle {
		if e := cycle[(first+i)%len(cycle)]; e.from < g.txns {
			joined = append(joined, e)
		} else {
			last := &joined[len(joined)-1]
			last.to, last.toAccess = e.to, e.toAccess
		}
	}
	return joined
}

// arc is an edge as a search needs it.
type arc struct {
	to, edge int32
	kind     dependency
}

// adjacency holds the arcs that leave node n at arcs[starts[n]:starts[n+1]].
type adjacency struct {
	starts []int32
	arcs   []arc
}

// adjacency indexes the edges that keep accepts.
func (g *graph) adjacency(keep func(*edge) bool) adjacency {
	starts := make([]int32, g.nodes+2)
	for i := range g.edges {
		if e := &g.edges[i]; keep(e) {
			starts[e.from+2]++
		}
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	arcs := make([]arc, starts[len(starts)-1])
	for i := range g.edges {
		if e := &g.edges[i]; keep(e) {
			arcs[starts[e.from+1]] = arc{e.to, int32(i), e.why.dependency()}
			starts[e.from+1]++
		}
	}
	return adjacency{starts[:g.nodes+1], arcs}
}

// rule is an automaton of two states that says which paths count: for each state and kind of edge, the next state or
// none. A search walks places, which are 2*node + state.
type rule [2][dependencies]int32

func (r *rule) follow(place int32, a arc) int32 {
	state := r[place&1][a.kind]
	if state == none {
		return none
	}
	return 2*a.to + state
}

// components numbers the strongly connected components that a rule leaves, by place, with 0 for a place on no cycle. It
// returns nil if there is no cycle. This is Tarjan's algorithm, with a stack of its own since paths are long.
func (adj adjacency) components(r *rule) []int32 {
	const finished = -1
	type frame struct{ place, next, low int32 }
	places := 2 * int32(len(adj.starts)-1)
	index := make([]int32, places) // For a place on the stack, its height from 1.
	var component, stack []int32
	var frames []frame
	enter := func(place int32) {
		stack = append(stack, place)
		index[place] = int32(len(stack))
		frames = append(frames, frame{place, adj.starts[place/2], index[place]})
	}
	// Every cycle that counts passes through state 0. Most edges point forward, so going backward keeps the stack low.
	for root := places - 2; root >= 0; root -= 2 {
		if index[root] == 0 {
			enter(root)
		}
		for len(frames) > 0 {
			f := &frames[len(frames)-1]
			if f.next < adj.starts[f.place/2+1] {
				to := r.follow(f.place, adj.arcs[f.next])
				f.next++
				switch {
				case to == none || index[to] == finished:
				case index[to] == 0:
					enter(to)
				default:
					f.low = min(f.low, index[to])
				}
				continue
			}
			frames = frames[:len(frames)-1]
			if f.low < index[f.place] {
				parent := &frames[len(frames)-1]
				parent.low = min(parent.low, f.low)
				continue
			}
			members := stack[f.low-1:]
			stack = stack[:f.low-1]
			if len(members) > 1 && component == nil {
				component = make([]int32, places)
			}
			for _, member := range members {
				if index[member] = finished; len(members) > 1 {
					component[member] = f.place + 1
				}
			}
		}
	}
	return component
}
