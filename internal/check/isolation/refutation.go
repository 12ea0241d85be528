package isolation

import (
	"fmt"
	"slices"
)

// maxCases bounds the cycles that a refutation keeps to show.
const maxCases = 8

// refutation shows that some guesses cannot all be right.
type refutation struct {
	// guesses is sorted. If it is empty, the history itself is wrong.
	guesses []int32
	// cases are the first of the cycles that it took, and omitted counts the rest.
	cases   []refutedCase
	omitted int
}

// refutedCase is a cycle that appears if each pair of writes is in that order. The pair chosen first is last.
type refutedCase struct {
	writes [][2]int32
	cycle  []edge
}

// refute makes a refutation of one cycle.
func (s *search) refute(cycle []link) *refutation {
	r := &refutation{}
	var edges []edge
	for _, l := range cycle {
		if l.guess != none {
			r.guesses = append(r.guesses, l.guess)
		}
		if l.edge != none {
			edges = append(edges, s.graph.edges[l.edge])
		}
	}
	slices.Sort(r.guesses)
	r.guesses, r.cases = slices.Compact(r.guesses), []refutedCase{{cycle: s.graph.skipHubs(edges)}}
	return r
}

// eitherWay joins the refutations of write a before write b, and of b before a.
func eitherWay(a, b int32, aFirst, bFirst *refutation) *refutation {
	r := &refutation{guesses: slices.Concat(aFirst.guesses, bFirst.guesses), omitted: aFirst.omitted + bFirst.omitted}
	slices.Sort(r.guesses)
	r.guesses = slices.Compact(r.guesses)
	keep := func(cases []refutedCase, writes [2]int32) {
		for _, c := range cases {
			if len(r.cases) == maxCases {
				r.omitted++
			} else {
				r.cases = append(r.cases, refutedCase{append(c.writes, writes), c.cycle})
			}
		}
	}
	keep(aFirst.cases, [2]int32{a, b})
	keep(bFirst.cases, [2]int32{b, a})
	return r
}

// bytes is about what a refutation holds. r may be nil.
func (r *refutation) bytes() (total int64) {
	if r == nil {
		return 0
	}
	for _, c := range r.cases {
		total += int64(48 + 8*cap(c.writes) + 24*cap(c.cycle))
	}
	return total + int64(4*cap(r.guesses))
}

// explain makes an anomaly of a refutation that rests on no guess.
func (c *checker) explain(r *refutation) Anomaly {
	anomaly := Anomaly{Kind: NoVersionOrder, OmittedCases: r.omitted}
	var txns []int32
	for _, refuted := range r.cases {
		cycle := c.explainCycle(refuted.cycle)
		shown := Case{Kind: cycle.Kind, Cycle: cycle.Cycle}
		for _, writes := range slices.Backward(refuted.writes) {
			older, newer := writes[0], writes[1]
			shown.If = append(shown.If, fmt.Sprintf("on key %s, %s's %s is older than %s's %s",
				c.keyOf(older), c.name(older), c.accesses[older].value, c.name(newer), c.accesses[newer].value))
			txns = append(txns, c.accesses[older].txn, c.accesses[newer].txn)
		}
		for _, e := range refuted.cycle {
			txns = append(txns, e.from)
		}
		anomaly.Cases = append(anomaly.Cases, shown)
	}
	slices.Sort(txns)
	for _, txn := range slices.Compact(txns) {
		anomaly.Txns = append(anomaly.Txns, c.txn(txn))
	}
	writes := r.cases[0].writes
	a, b := writes[len(writes)-1][0], writes[len(writes)-1][1]
	anomaly.Text = fmt.Sprintf("on key %s, %s wrote %s and %s wrote %s, and either order of the two leads to a cycle",
		c.keyOf(a), c.name(a), c.accesses[a].value, c.name(b), c.accesses[b].value)
	return anomaly
}
