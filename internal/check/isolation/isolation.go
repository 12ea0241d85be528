// Package isolation finds Adya's anomalies in histories of transactions, by the method of Kingsbury and Alvaro's Elle:
// unique writes let each read be traced to its writer, which gives dependencies, and a cycle of them is a proof.
package isolation

import (
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/internal/history"
)

// The models.
const (
	ListAppend = "list-append"
	RWRegister = "rw-register"
)

// Level is a consistency level. Each forbids all that those before it do.
type Level int

// The levels. RepeatableRead differs from Serializable only in predicate reads, which these models lack.
const (
	ReadUncommitted Level = iota
	ReadCommitted
	SnapshotIsolation
	RepeatableRead
	Serializable
	StrictSerializable
)

// Levels names the levels, in order.
func Levels() []string {
	return []string{
		"read-uncommitted", "read-committed", "snapshot-isolation", "repeatable-read", "serializable", "strict-serializable",
	}
}

// checker is the state of one check. Transactions are numbered as in ops.
type checker struct {
	ops   []history.Op
	lists bool
	level Level
	// outcomes spares the passes over keys a walk to each transaction's events.
	outcomes []outcome
	keys     []history.Value
	// accesses is sorted by key, then by transaction, then by place in the transaction.
	accesses []access
	graph    graph
	// lastResort holds edges that make for harder explanations, and are only used if the others show no cycle.
	lastResort []edge
	// versions has those of all registers, by key, if their order has to be searched for. Below snapshot isolation it does
	// not: rw edges do not count, so any order that follows the graph adds no cycle.
	versions  []version
	anomalies []Anomaly

	// writers finds the access that wrote a value to the key in hand.
	writers map[history.Value]int32
	list    listState
}

type outcome uint8

const (
	committed outcome = iota
	aborted
	uncertain
)

// Outcome is what a check found.
type Outcome struct {
	// Anomalies has one example of each anomaly that the level forbids, but of cycles only the gravest kind.
	Anomalies []Anomaly
	// Incomplete says that the search for an order of the registers' versions reached a limit, so that a NoVersionOrder
	// may have been missed.
	Incomplete bool
}

// Check judges transactions. It takes time in proportion to the history, and then up to steps more to find the shortest
// cycle or an order of the registers' versions. An error means that an operation does not fit the model.
func Check(ops []history.Op, model string, level Level, steps, bytes int64) (Outcome, error) {
	c := &checker{ops: ops, lists: model == ListAppend, level: level, graph: graph{txns: int32(len(ops)), nodes: int32(len(ops))}}
	bounds, err := c.parse()
	if err != nil {
		return Outcome{}, err
	}
	c.graph.edges = make([]edge, 0, 3*len(c.accesses)/2+3*len(ops))
	for key := range c.keys {
		from, to := bounds[key], bounds[key+1]
		if err := c.indexWrites(from, to); err != nil {
			return Outcome{}, err
		}
		if c.lists {
			c.inferList(from, to)
		} else {
			c.inferRegister(from, to)
		}
	}
	if level == StrictSerializable {
		c.inferRealTime()
	}
	cycle := c.graph.gravestCycle(level, steps)
	if cycle == nil && len(c.anomalies) == 0 && len(c.lastResort) > 0 {
		c.graph.edges = append(c.graph.edges, c.lastResort...)
		cycle = c.graph.gravestCycle(level, steps)
	}
	if cycle != nil {
		c.anomalies = append(c.anomalies, c.explainCycle(cycle))
	}
	decided := len(c.anomalies) > 0 || len(c.versions) == 0 || c.searchVersions(steps, bytes)
	return Outcome{Anomalies: c.anomalies, Incomplete: !decided}, nil
}

// forbids reports whether the level forbids an anomaly that is not a cycle.
func (l Level) forbids(kind Kind) bool {
	switch kind {
	case G1a, G1b:
		return l >= ReadCommitted
	case LostUpdate:
		return l >= SnapshotIsolation
	}
	return true
}

// report notes an anomaly among the transactions of some accesses, if it is forbidden and the first of its kind.
func (c *checker) report(kind Kind, accesses []int32, format string, args ...any) {
	if !c.level.forbids(kind) || slices.ContainsFunc(c.anomalies, func(a Anomaly) bool { return a.Kind == kind }) {
		return
	}
	anomaly := Anomaly{Kind: kind, Text: fmt.Sprintf("on key %s, ", c.keyOf(accesses[0])) + fmt.Sprintf(format, args...)}
	for _, at := range accesses {
		txn := c.txn(c.accesses[at].txn)
		if !slices.Contains(anomaly.Txns, txn) {
			anomaly.Txns = append(anomaly.Txns, txn)
		}
	}
	c.anomalies = append(c.anomalies, anomaly)
}

// depend adds an edge between the transactions of two accesses, if the level cares for it.
func (c *checker) depend(why reason, from, to int32) {
	e := c.edge(why, from, to)
	switch kind := why.dependency(); {
	case e.from == e.to, kind == wr && c.level < ReadCommitted, kind == rw && c.level < SnapshotIsolation:
	default:
		c.graph.edges = append(c.graph.edges, e)
	}
}

func (c *checker) edge(why reason, from, to int32) edge {
	return edge{from: c.accesses[from].txn, to: c.accesses[to].txn, why: why, fromAccess: from, toAccess: to}
}

// missAll says that each read came before each write, where both are sorted and hold a transaction once at most. A hub
// keeps the edges few.
func (c *checker) missAll(reads, writes []int32) {
	if c.level < SnapshotIsolation || len(reads) == 0 || len(writes) == 0 {
		return
	}
	hub, updater := c.graph.addHub(), none
	for _, at := range writes {
		c.graph.edges = append(c.graph.edges, edge{from: hub, to: c.accesses[at].txn, why: through, toAccess: at})
	}
	for _, at := range reads {
		txn := c.accesses[at].txn
		_, alsoWrites := slices.BinarySearchFunc(writes, txn, func(w, txn int32) int { return int(c.accesses[w].txn - txn) })
		switch {
		case !alsoWrites:
			c.graph.edges = append(c.graph.edges, edge{from: txn, to: hub, why: missed, fromAccess: at})
		case updater != none:
			c.reportLostUpdate(updater, at)
		default: // The hub would lead it back to itself.
			updater = at
			for _, write := range writes {
				c.depend(missed, at, write)
			}
		}
	}
}

func (c *checker) reportLostUpdate(first, second int32) {
	c.report(LostUpdate, []int32{first, second},
		"%s and %s both read %s and then wrote, so whichever wrote second had missed the other's write",
		c.name(first), c.name(second), c.accesses[first].value)
}

// inferRealTime links each commit to every later invocation, through a chain of hubs that stand for moments.
func (c *checker) inferRealTime() {
	if len(c.ops) == 0 {
		return
	}
	commits := make([]int32, c.ops[len(c.ops)-1].Call) // By position, one more than the transaction that commits there.
	for txn, op := range c.ops {
		if c.outcomes[txn] == committed && op.Return < len(commits) {
			commits[op.Return] = int32(txn) + 1
		}
	}
	g := &c.graph
	moment, position := none, 0
	for txn, op := range c.ops {
		previous := moment
		for ; position < op.Call; position++ {
			if commits[position] == 0 {
				continue
			}
			if moment == previous {
				if moment = g.addHub(); previous != none {
					g.edges = append(g.edges, edge{from: previous, to: moment, why: through})
				}
			}
			g.edges = append(g.edges, edge{from: commits[position] - 1, to: moment, why: preceded})
		}
		if moment != none && c.outcomes[txn] != aborted {
			g.edges = append(g.edges, edge{from: moment, to: int32(txn), why: through})
		}
	}
}
