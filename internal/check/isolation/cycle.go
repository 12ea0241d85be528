package isolation

import (
	"math"
	"slices"
)

// shape is a kind of cycle to look for.
type shape struct {
	// from is the weakest level that forbids it.
	from Level
	rule rule
	// singleFirst asks to look first for such a cycle with just one rw edge.
	singleFirst bool
}

// The columns are ww, wr, rw, real time and onward.
var (
	anyPath = rule{{0, 0, 0, 0, 0}}
	// shapes go from the gravest to the mildest.
	shapes = []shape{
		{from: ReadUncommitted, rule: rule{{0, none, none, 0, 0}}},
		{from: ReadCommitted, rule: rule{{0, 0, none, 0, 0}}},
		// State 1 follows an rw edge. Snapshot isolation allows only cycles with two of them in a row.
		{from: SnapshotIsolation, rule: rule{{0, 0, 1, 0, 0}, {0, 0, none, 0, 1}}, singleFirst: true},
		{from: RepeatableRead, rule: anyPath},
	}
	// oneRW starts with an rw edge and takes no other, so it ends in state 1.
	oneRW = rule{{none, none, 1, none, none}, {1, 1, none, 1, 1}}
)

// gravestCycle returns the edges of the shortest cycle of the gravest shape that the level forbids, or nil if there is
// none. Whether there is one never depends on steps; with too few, a longer or milder one is returned.
func (g *graph) gravestCycle(level Level, steps int64) []edge {
	tangles := g.adjacency(func(*edge) bool { return true }).components(&anyPath)
	if tangles == nil {
		return nil
	}
	// A cycle that needs no clock breaks more promises, so it goes first.
	for _, timed := range []bool{false, true} {
		adj := g.adjacency(func(e *edge) bool {
			return tangles[2*e.from] != 0 && tangles[2*e.from] == tangles[2*e.to] && (timed || !e.why.isTimed())
		})
		for _, s := range shapes {
			if level < s.from {
				break
			}
			components := adj.components(&s.rule)
			if components == nil {
				continue
			}
			f := finder{graph: g, adj: adj, components: components, visits: make([]visit, 2*g.nodes)}
			if s.singleFirst {
				if cycle := f.shortest(&oneRW, 1, steps); cycle != nil {
					return cycle
				}
			}
			return f.shortest(&s.rule, 0, steps)
		}
		if level < StrictSerializable {
			break
		}
	}
	return nil
}

// finder searches breadth first from each transaction that is on a cycle.
type finder struct {
	graph      *graph
	adj        adjacency
	components []int32
	visits     []visit
	round      int32
	steps      int64
}

// visit is how a search reached a place.
type visit struct{ round, from, edge int32 }

// shortest finds a cycle that leaves a transaction in state 0, and returns to it in the last state. It always tries one
// transaction, which for a shape's own rule is enough to find one.
func (f *finder) shortest(r *rule, last int32, steps int64) (best []edge) {
	f.steps = steps
	limit := math.MaxInt
	for txn := range f.graph.txns {
		if f.components[2*txn] == 0 {
			continue
		}
		if cycle := f.search(r, 2*txn, 2*txn+last, limit); cycle != nil {
			best, limit = cycle, len(cycle)-1
		}
		if f.steps <= 0 || limit < 2 {
			break
		}
	}
	return best
}

// search finds a shortest path of at most limit edges. Leaving a hub is free.
func (f *finder) search(r *rule, start, goal int32, limit int) []edge {
	f.round++
	frontier := []int32{start}
	for length := 1; length <= limit && len(frontier) > 0; length++ {
		var next []int32
		for i := 0; i < len(frontier); i++ {
			place := frontier[i]
			for _, a := range f.adj.arcs[f.adj.starts[place/2]:f.adj.starts[place/2+1]] {
				f.steps--
				to := r.follow(place, a)
				if to == none || f.visits[to].round == f.round || f.components[2*a.to] == 0 && f.components[2*a.to+1] == 0 {
					continue
				}
				f.visits[to] = visit{f.round, place, a.edge}
				switch {
				case to == goal:
					return f.path(start, goal)
				case a.to >= f.graph.txns:
					frontier = append(frontier, to)
				default:
					next = append(next, to)
				}
			}
		}
		frontier = next
	}
	return nil
}

// path walks back from the goal, and joins the edges through hubs.
func (f *finder) path(start, goal int32) []edge {
	var edges []edge
	for place := goal; place != start || edges == nil; place = f.visits[place].from {
		edges = append(edges, f.graph.edges[f.visits[place].edge])
	}
	slices.Reverse(edges)
	return f.graph.skipHubs(edges)
}
