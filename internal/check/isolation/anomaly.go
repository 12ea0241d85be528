package isolation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/internal/history"
)

// Kind names an anomaly. A cycle that rests on real time has "-realtime" after its kind.
type Kind string

// The kinds of anomaly.
const (
	G0                Kind = "G0"
	G1a               Kind = "G1a"
	G1b               Kind = "G1b"
	G1c               Kind = "G1c"
	GSingle           Kind = "G-single"
	GNonadjacent      Kind = "G-nonadjacent"
	G2                Kind = "G2"
	LostUpdate        Kind = "lost-update"
	Internal          Kind = "internal"
	Duplicate         Kind = "duplicate"
	Garbage           Kind = "garbage"
	IncompatibleOrder Kind = "incompatible-order"
	NoVersionOrder    Kind = "no-version-order"
)

// Anomaly is one example of something that a level forbids.
type Anomaly struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
	Txns []Txn  `json:"transactions"`
	// Cycle, if the anomaly is one, has an edge from each of Txns to the next.
	Cycle []Edge `json:"cycle,omitempty"`
	// Cases, with OmittedCases more, cover every order of the writes if the kind is NoVersionOrder.
	Cases        []Case `json:"cases,omitempty"`
	OmittedCases int    `json:"omitted_cases,omitempty"`
}

// Case is a cycle that appears if some writes are in a certain order.
type Case struct {
	If    []string `json:"if"`
	Kind  Kind     `json:"kind"`
	Cycle []Edge   `json:"cycle"`
}

// Txn is a transaction, named for the position of its invocation.
type Txn struct {
	Name string `json:"name"`
	history.Op
}

// Edge says why one transaction must come before another.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Kind is ww, wr, rw or realtime.
	Kind string        `json:"kind"`
	Key  history.Value `json:"key,omitempty"`
	Text string        `json:"text"`
}

// Explanation shows the transactions, and each edge between them.
func (a Anomaly) Explanation() string {
	var b strings.Builder
	for _, txn := range a.Txns {
		fmt.Fprintf(&b, "%s (%s, %s): %s\n", txn.Name, txn.Origin(), txn.Outcome(), bodyOf(txn.Op))
	}
	showCycle := func(indent string, cycle []Edge) {
		for _, e := range cycle {
			fmt.Fprintf(&b, "%s%s before %s (%s): %s\n", indent, e.From, e.To, e.Kind, e.Text)
		}
	}
	showCycle("", a.Cycle)
	for _, c := range a.Cases {
		fmt.Fprintf(&b, "If %s, there is a %s:\n", strings.Join(c.If, ", and "), c.Kind)
		showCycle("  ", c.Cycle)
	}
	if a.OmittedCases > 0 {
		fmt.Fprintf(&b, "Every other order has a cycle too (%d not shown).\n", a.OmittedCases)
	}
	return b.String()
}

func (c *checker) txn(number int32) Txn {
	return Txn{Name: txnName(c.ops[number].Call).String(), Op: c.ops[number]}
}

// txnName is only spelt out if a message needs it.
type txnName int

func (n txnName) String() string { return fmt.Sprintf("T%d", int(n)) }

// name names the transaction of an access.
func (c *checker) name(at int32) txnName { return txnName(c.call(at)) }

func (c *checker) explainCycle(cycle []edge) Anomaly {
	// A story reads best from its earliest transaction.
	first := slices.Index(cycle, slices.MinFunc(cycle, func(a, b edge) int { return int(a.from - b.from) }))
	cycle = slices.Concat(cycle[first:], cycle[:first])
	anomaly := Anomaly{Kind: classify(cycle)}
	var names []string
	for _, e := range cycle {
		from, to := c.txn(e.from), c.txn(e.to)
		shown := Edge{From: from.Name, To: to.Name, Kind: [...]string{"ww", "wr", "rw", "realtime"}[e.why.dependency()]}
		if e.why == preceded {
			shown.Text = fmt.Sprintf("%s committed before %s began", from.Name, to.Name)
		} else {
			shown.Key = c.keyOf(e.fromAccess)
			shown.Text = fmt.Sprintf("on key %s, %s", shown.Key, c.explainEdge(e, from.Name, to.Name))
		}
		anomaly.Txns, anomaly.Cycle, names = append(anomaly.Txns, from), append(anomaly.Cycle, shown), append(names, from.Name)
	}
	const maxNames = 6
	if len(names) > maxNames {
		names = append(names[:maxNames], "...")
	}
	anomaly.Text = fmt.Sprintf("%s must come before itself: %s -> %[1]s", names[0], strings.Join(names, " -> "))
	return anomaly
}

func (c *checker) explainEdge(e edge, from, to string) string {
	first, second := c.accesses[e.fromAccess].value, c.accesses[e.toAccess].value
	switch e.why {
	case followed:
		return fmt.Sprintf("%s appended %s, and a read shows %s's %s right after it", from, first, to, second)
	case followedUnread:
		return fmt.Sprintf("%s appended %s, and a read shows it without %s's %s", from, first, to, second)
	case overwrote:
		return fmt.Sprintf("%s wrote %s, which %s read and replaced with %s", from, first, to, second)
	case overwroteGuess:
		return fmt.Sprintf("%s wrote %s, which is older than %s's %s", from, first, to, second)
	case missedGuess:
		return fmt.Sprintf("%s read %s, which is older than %s's %s", from, first, to, second)
	case observed:
		return fmt.Sprintf("%s wrote %s, and %s read %s", from, first, to, second)
	case missed:
		return fmt.Sprintf("%s read %s, missing %s's write of %s", from, first, to, second)
	case missedUpdate:
		return fmt.Sprintf("%s read %s, which %s read too and replaced with %s", from, first, to, second)
	}
	verb := "read"
	if e.why == outlived {
		verb = "wrote"
	}
	settled := fmt.Sprintf("%s %s %s, which was there when %s committed", from, verb, first, c.name(e.witness))
	if c.accesses[e.toAccess].isWrite {
		return fmt.Sprintf("%s; %s began after that and wrote %s", settled, to, second)
	}
	return fmt.Sprintf("%s; %s began after that and read %s's %s", settled, c.name(e.toAccess), to, second)
}

func classify(cycle []edge) Kind {
	var counts [dependencies]int
	adjacent := false
	for i, e := range cycle {
		counts[e.why.dependency()]++
		adjacent = adjacent || e.why.dependency() == rw && cycle[(i+1)%len(cycle)].why.dependency() == rw
	}
	kind := G0
	switch {
	case adjacent:
		kind = G2
	case counts[rw] > 1:
		kind = GNonadjacent
	case counts[rw] == 1:
		kind = GSingle
	case counts[wr] > 0:
		kind = G1c
	}
	if slices.ContainsFunc(cycle, func(e edge) bool { return e.why.isTimed() }) {
		kind += "-realtime"
	}
	return kind
}
