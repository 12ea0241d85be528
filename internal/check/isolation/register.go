package isolation

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/seedfall/seedfall/internal/history"
)

// version is a value that a transaction left in a register.
type version struct {
	write int32
	reads []int32
	// update is the read of the transaction that went on to overwrite it.
	update int32
	// settled is the access, of the write and the reads, that committed first, and latest is the one invoked last.
	settled, latest int32
}

// inferRegister checks the reads of one key, and adds the dependencies that they show. A register hides the order of its
// writes, so only this much is known: null comes first, and a write follows what its transaction read. The rest is left to
// searchVersions.
func (c *checker) inferRegister(from, to int32) {
	var writes, nullReads []int32
	var versions []version
	for at := from; at < to; at++ {
		if a := &c.accesses[at]; a.isWrite && !a.intermediate && c.outcome(at) != aborted {
			writes = append(writes, at)
			versions = append(versions, version{write: at, update: none, settled: at, latest: at})
		}
	}
	versionOf := func(txn int32) *version {
		i, found := slices.BinarySearchFunc(versions, txn, func(v version, txn int32) int { return int(c.accesses[v.write].txn - txn) })
		if !found {
			return nil
		}
		return &versions[i]
	}
	for _, read := range c.externalReads(from, to) {
		r := &c.accesses[read]
		if r.value == history.Null {
			nullReads = append(nullReads, read)
			continue
		}
		write := c.trace(read, r.value)
		if write == none || !c.readFrom(read, write) {
			continue
		}
		v := versionOf(c.accesses[write].txn)
		v.reads = append(v.reads, read)
		if own := versionOf(r.txn); own != nil {
			if c.depend(overwrote, write, own.write); v.update != none {
				c.reportLostUpdate(v.update, read)
			} else {
				v.update = read
			}
		}
	}
	c.missAll(nullReads, writes)
	for _, v := range versions {
		if v.update != none {
			next := versionOf(c.accesses[v.update].txn)
			for _, read := range v.reads {
				c.depend(missedUpdate, read, next.write)
			}
		}
	}
	if c.level >= SnapshotIsolation {
		c.versions = append(c.versions, versions...)
	}
	if c.level == StrictSerializable {
		c.orderByTime(versions)
	}
}

// externalReads checks each transaction's reads against its earlier steps, and returns those that tell something new.
func (c *checker) externalReads(from, to int32) (reads []int32) {
	txn, ownLast, first := none, none, none
	for at := from; at < to; at++ {
		a := &c.accesses[at]
		if a.txn != txn {
			txn, ownLast, first = a.txn, none, none
		}
		switch {
		case a.isWrite:
			ownLast = at
		case ownLast != none:
			if a.value != c.accesses[ownLast].value {
				c.reportOwnWriteMissed(at, ownLast)
			}
		case first == none:
			first, reads = at, append(reads, at)
		case !c.repeats(first, at, c.accesses[first].value == a.value) && c.level < SnapshotIsolation:
			reads = append(reads, at)
		}
	}
	return reads
}

// maxSuccessors bounds the edges that real time gives each access.
const maxSuccessors = 16

// orderByTime orders versions as strict serializability must: once a transaction that wrote or read one has committed,
// another that a later transaction writes or reads is newer.
func (c *checker) orderByTime(versions []version) {
	versions = slices.DeleteFunc(versions, func(v version) bool { return len(v.reads) == 0 && c.outcome(v.write) != committed })
	for i := range versions {
		v := &versions[i]
		for _, read := range v.reads {
			if c.commit(read) < c.commit(v.settled) {
				v.settled = read
			}
			if c.call(read) > c.call(v.latest) {
				v.latest = read
			}
		}
	}
	c.eachSuccessor(versions, func(v *version) int32 { return v.write }, func(old, next *version) {
		for _, read := range old.reads {
			if e := c.edge(missedLater, read, next.write); e.from != e.to {
				e.witness = old.settled
				c.graph.edges = append(c.graph.edges, e)
			}
		}
	})
	c.eachSuccessor(versions, func(v *version) int32 { return v.latest }, func(old, next *version) {
		for _, at := range append([]int32{old.write}, old.reads...) {
			why := missedSurvivor
			if at == old.write {
				why = outlived
			}
			if e := c.edge(why, at, next.write); e.from != e.to {
				e.witness, e.toAccess = old.settled, next.latest
				c.lastResort = append(c.lastResort, e)
			}
		}
	})
}

// eachSuccessor pairs each version with the first few whose marked access began after it had settled. Those further on
// follow from them.
func (c *checker) eachSuccessor(versions []version, mark func(*version) int32, visit func(old, next *version)) {
	slices.SortStableFunc(versions, func(a, b version) int { return cmp.Compare(c.call(mark(&a)), c.call(mark(&b))) })
	for i := range versions {
		old := &versions[i]
		first := sort.Search(len(versions), func(j int) bool { return c.call(mark(&versions[j])) > c.commit(old.settled) })
		horizon := math.MaxInt
		for j := first; j < min(len(versions), first+maxSuccessors) && c.call(mark(&versions[j])) < horizon; j++ {
			if j != i {
				visit(old, &versions[j])
				horizon = min(horizon, c.commit(versions[j].settled))
			}
		}
	}
}

func (c *checker) call(at int32) int { return c.ops[c.accesses[at].txn].Call }

// commit is the position by which an access had certainly taken effect.
func (c *checker) commit(at int32) int {
	if c.outcome(at) != committed {
		return math.MaxInt
	}
	return c.ops[c.accesses[at].txn].Return
}
