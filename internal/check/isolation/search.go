package isolation

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"
)

// search decides what inference leaves open: whether the versions of each register can be put in an order that makes no
// forbidden cycle. That is NP-complete, but most of a real history is in order already. So it starts from the order of
// the commits, and guesses only about two versions in a row that clash, as when the first is read after the second is
// written. When both guesses lead to cycles, it goes back to the last guess that those cycles rest on. Now and then it
// drops all its guesses but keeps the order that they led to, since one bad guess can cost exponentially many others.
//
// Under snapshot isolation a transaction is two nodes, its start and its commit. An rw edge leads from a start to a
// commit, and any other from a commit to a start, so the cycles are just those without two rw edges in a row.
type search struct {
	*checker
	order
	split bool

	// slots has the versions that took effect, and sorted their numbers, by key and then by where their writers commit.
	slots  []slot
	sorted []int32
	// keyStarts is where each key's slots start, and keySorted the last walk after which they were sorted.
	keyStarts, keySorted []int32
	// slotsOf has, for each node of the graph, the slots that it writes or is the hub of.
	slotsOf [][]int32
	// unchecked are the slots that may clash with the next.
	unchecked []int32

	guesses []guess
	// retreats counts down to the next restart, and restarts counts those.
	retreats, restarts int
	// bytes is how much more the guesses may hold.
	bytes int64
}

// slot is a version as the search needs it.
type slot struct {
	write, txn, key int32
	// hub follows all that read it, and updater is the transaction that read it and then wrote. Either may be none.
	hub, updater int32
	// rank is its place in sorted.
	rank      int32
	unchecked bool
}

// guess is an order of two slots.
type guess struct {
	older, newer int32
	// links and edges are how many there were before it.
	links, edges int
	// other says why the other order is wrong, once that has been tried.
	other *refutation
}

// guessBytes is about what a guess holds, with its links and edges. guessSteps is its cost, besides walking and moving.
const guessBytes, guessSteps = 256, 16

// searchVersions reports an anomaly if no order of the versions works. The graph must have no forbidden cycle. It returns
// false if it runs out of steps or bytes before it knows.
func (c *checker) searchVersions(steps, bytes int64) (decided bool) {
	s := &search{checker: c, split: c.level == SnapshotIsolation, bytes: bytes, retreats: restartUnit}
	s.makeSlots()
	s.makeOrder(steps)
	for len(s.unchecked) > 0 {
		older := s.unchecked[len(s.unchecked)-1]
		newer := s.clash(older)
		if newer == none {
			s.slots[older].unchecked, s.unchecked = false, s.unchecked[:len(s.unchecked)-1]
			continue
		}
		if s.retreats <= 0 {
			s.restart()
		}
		// The order of the completions is the likelier guess.
		if s.ops[s.slots[older].txn].Return > s.ops[s.slots[newer].txn].Return {
			older, newer = newer, older
		}
		for wrong := s.try(guess{older: older, newer: newer}); wrong != nil || s.exhausted(); wrong = s.retreat(wrong) {
			if wrong != nil && len(wrong.guesses) == 0 {
				c.anomalies = append(c.anomalies, s.explain(wrong))
				return true
			} else if s.exhausted() {
				return false
			}
		}
	}
	return true
}

func (s *search) exhausted() bool { return s.steps < 0 || s.bytes < 0 }

// makeSlots leaves out a transaction of unknown outcome that nobody read from: to abort it can only remove cycles.
func (s *search) makeSlots() {
	wasRead := make([]bool, len(s.ops))
	for _, v := range s.versions {
		if len(v.reads) > 0 {
			wasRead[s.accesses[v.write].txn] = true
		}
	}
	s.keyStarts, s.keySorted = make([]int32, len(s.keys)+1), make([]int32, len(s.keys))
	s.slotsOf = make([][]int32, s.graph.nodes, int(s.graph.nodes)+len(s.versions))
	for _, v := range s.versions {
		w, number := &s.accesses[v.write], int32(len(s.slots))
		if s.outcomes[w.txn] != committed && !wasRead[w.txn] {
			continue
		}
		next := slot{write: v.write, txn: w.txn, key: w.key, hub: none, updater: none}
		if v.update != none {
			next.updater = s.accesses[v.update].txn
		}
		if len(v.reads) > 0 {
			next.hub, s.slotsOf = s.graph.addHub(), append(s.slotsOf, []int32{number})
		}
		for _, read := range v.reads {
			s.graph.edges = append(s.graph.edges, edge{from: s.accesses[read].txn, to: next.hub, why: missedGuess, fromAccess: read})
		}
		s.slots, s.sorted, s.slotsOf[w.txn] = append(s.slots, next), append(s.sorted, number), append(s.slotsOf[w.txn], number)
		s.keyStarts[w.key+1]++
	}
	for key := range s.keys {
		s.keyStarts[key+1] += s.keyStarts[key]
	}
}

// makeOrder puts the writers in the order of their completions, as far as the edges allow.
func (s *search) makeOrder(steps int64) {
	g := &s.graph
	nodes := g.nodes
	if s.split {
		nodes += g.txns
	}
	s.order = newOrder(nodes, len(g.edges)+int(g.txns), steps)
	for i := range g.edges {
		s.push(s.linkOf(int32(i), none))
	}
	eager := slices.Repeat([]bool{true}, len(s.position))
	var writers []int32
	for txn := range g.txns {
		if s.split {
			s.push(link{from: s.start(txn), to: txn, edge: none, guess: none})
		}
		if len(s.slotsOf[txn]) > 0 {
			writers, eager[txn], eager[s.start(txn)] = append(writers, txn), false, false
		}
	}
	slices.SortStableFunc(writers, func(a, b int32) int { return cmp.Compare(s.ops[a].Return, s.ops[b].Return) })
	s.arrange(writers, eager)
	for key := range s.keys {
		s.sortSlots(s.keyStarts[key], s.keyStarts[key+1])
	}
	// Going through the history in order keeps a wrong guess near the cycles that show it.
	for _, node := range slices.Backward(s.nodes) {
		if node < g.txns {
			for _, number := range s.slotsOf[node] {
				s.recheck(number)
			}
		}
	}
}

// start is the node at which a transaction reads. It commits at the node of its own number.
func (s *search) start(txn int32) int32 {
	if s.split {
		return s.graph.nodes + txn
	}
	return txn
}

func (s *search) linkOf(number, guess int32) link {
	e := &s.graph.edges[number]
	l := link{from: e.from, to: e.to, edge: number, guess: guess}
	switch e.why.dependency() {
	case rw:
		l.from = s.start(e.from)
	case ww, wr:
		l.to = s.start(e.to)
	}
	return l
}

// clash returns the slot after older, if its writer comes too soon for older's writer or readers. Otherwise it is none.
func (s *search) clash(older int32) (newer int32) {
	a := &s.slots[older]
	if a.rank+1 == s.keyStarts[a.key+1] {
		return none
	}
	newer = s.sorted[a.rank+1]
	switch b := s.slots[newer].txn; {
	case b == a.updater: // Inference has added these edges.
	case s.position[a.txn] > s.position[s.start(b)], a.hub != none && s.position[a.hub] > s.position[b]:
		return newer
	}
	return none
}

// try makes a guess and adds its edges. It returns why the guess is wrong, if they close a cycle.
func (s *search) try(g guess) *refutation {
	g.links, g.edges = len(s.links), len(s.graph.edges)
	s.guesses = append(s.guesses, g)
	s.steps, s.bytes = s.steps-guessSteps, s.bytes-guessBytes-g.other.bytes()
	older, newer := &s.slots[g.older], &s.slots[g.newer]
	s.graph.edges = append(s.graph.edges, s.edge(overwroteGuess, older.write, newer.write))
	if older.hub != none {
		s.graph.edges = append(s.graph.edges, edge{from: older.hub, to: newer.txn, why: through, toAccess: newer.write})
	}
	for number := g.edges; number < len(s.graph.edges); number++ {
		l := s.linkOf(int32(number), int32(len(s.guesses)-1))
		low, high := s.position[l.to], s.position[l.from]
		moved, cycle := s.add(l)
		if cycle != nil {
			return s.refute(cycle)
		}
		for _, node := range moved {
			s.noteMove(node, low, high)
		}
	}
	return nil
}

// retreat takes back the last guess that a refutation rests on, with all after it, and tries the other order. It returns
// the next refutation, if there is one.
func (s *search) retreat(wrong *refutation) *refutation {
	last := wrong.guesses[len(wrong.guesses)-1]
	g := s.guesses[last]
	s.dropGuesses(last)
	s.retreats--
	wrong.guesses = wrong.guesses[:len(wrong.guesses)-1]
	if g.other == nil {
		return s.try(guess{older: g.newer, newer: g.older, other: wrong})
	}
	s.steps -= int64(len(g.other.guesses) + len(wrong.guesses))
	return eitherWay(s.slots[g.newer].write, s.slots[g.older].write, g.other, wrong)
}

// dropGuesses drops all but the first n.
func (s *search) dropGuesses(n int32) {
	for _, g := range slices.Backward(s.guesses[n:]) {
		s.truncate(g.links)
		s.graph.edges, s.bytes = s.graph.edges[:g.edges], s.bytes+guessBytes+g.other.bytes()
	}
	s.guesses = s.guesses[:n]
}

// restartUnit is the fewest retreats between two restarts.
const restartUnit = 8

// restart follows Luby's sequence, 1 1 2 1 1 2 4 and so on. It has no bound, so that a proof of any length gets its turn.
func (s *search) restart() {
	s.dropGuesses(0)
	s.restarts++
	n := uint(s.restarts + 1)
	for n&(n+1) != 0 {
		n -= 1<<(bits.Len(n)-1) - 1
	}
	s.retreats = restartUnit * int(n+1) / 2
}

// noteMove rechecks the slots that may clash because a node has moved between the positions low and high.
func (s *search) noteMove(node, low, high int32) {
	if node >= s.graph.nodes {
		node -= s.graph.nodes
	}
	for _, number := range s.slotsOf[node] {
		s.steps--
		key := s.slots[number].key
		first, end := s.keyStarts[key], s.keyStarts[key+1]
		if node < s.graph.txns && s.keySorted[key] != s.walks {
			s.keySorted[key] = s.walks
			firstFrom := func(position int32) int32 {
				return first + int32(sort.Search(int(end-first), func(i int) bool { return s.commitOf(s.sorted[int(first)+i]) >= position }))
			}
			from, to := firstFrom(low), firstFrom(high+1)
			s.sortSlots(from, to)
			s.steps -= int64(to - from)
			for _, other := range slices.Backward(s.sorted[max(first, from-1):to]) {
				s.recheck(other)
			}
		}
		s.recheck(number)
		s.recheck(s.sorted[max(first, s.slots[number].rank-1)])
	}
}

func (s *search) commitOf(number int32) int32 { return s.position[s.slots[number].txn] }

func (s *search) sortSlots(from, to int32) {
	slices.SortFunc(s.sorted[from:to], func(a, b int32) int { return cmp.Compare(s.commitOf(a), s.commitOf(b)) })
	for rank := from; rank < to; rank++ {
		s.slots[s.sorted[rank]].rank = rank
	}
}

func (s *search) recheck(number int32) {
	if !s.slots[number].unchecked {
		s.slots[number].unchecked, s.unchecked = true, append(s.unchecked, number)
	}
}
