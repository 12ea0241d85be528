package check

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/internal/check/isolation"
)

// plainTxn reads some keys and then writes some. A value is its writer's number from 1, or 0 for null.
type plainTxn struct {
	reads  []step
	writes []int
}

const plainKeys = 4

// blindWrites makes transactions that seldom read what they write, which leaves the order of versions to the search.
func blindWrites(r *rand.Rand) (txns []plainTxn, text string) {
	txns = make([]plainTxn, 4+r.IntN(6))
	var writers [plainKeys][]int
	var words []string
	for i := range txns {
		t, spelled := &txns[i], ""
		for _, key := range r.Perm(plainKeys)[:r.IntN(3)] {
			if recent := writers[key][max(0, len(writers[key])-2):]; len(recent) > 0 {
				t.reads = append(t.reads, step{key, recent[r.IntN(len(recent))]})
				spelled += fmt.Sprintf(" %c:%d", 'a'+key, t.reads[len(t.reads)-1].value)
			}
		}
		for _, key := range r.Perm(plainKeys)[:r.IntN(4)] {
			t.writes, writers[key] = append(t.writes, key), append(writers[key], i+1)
			spelled += fmt.Sprintf(" %c=%d", 'a'+key, i+1)
		}
		words = append(words, spelled)
	}
	r.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	return txns, strings.Join(words, ",")
}

// canRun tries every way to run transactions on a store. With snapshots they may overlap, unless they write the same key.
func canRun(txns []plainTxn, snapshots bool) bool {
	type state struct {
		store           [plainKeys]int
		started, closed uint
	}
	seen := map[state]bool{}
	var from func(s state) bool
	from = func(s state) bool {
		if seen[s] || s.closed == 1<<len(txns)-1 {
			return !seen[s]
		}
		seen[s] = true
		open := s.started &^ s.closed
		for i, t := range txns {
			next, legal := s, s.closed&(1<<i) == 0
			if open&(1<<i) != 0 {
				next.closed |= 1 << i
				for _, key := range t.writes {
					next.store[key] = i + 1
				}
			} else {
				next.started |= 1 << i
				legal = legal && !slices.ContainsFunc(t.reads, func(read step) bool { return s.store[read.key] != read.value })
				for j, other := range txns {
					clashes := func(key int) bool { return slices.Contains(other.writes, key) }
					legal = legal && (open&(1<<j) == 0 || snapshots && !slices.ContainsFunc(t.writes, clashes))
				}
			}
			if legal && from(next) {
				return true
			}
		}
		return false
	}
	return from(state{})
}

func TestVersionSearchAgreesWithBruteForce(t *testing.T) {
	for _, level := range []string{"snapshot-isolation", "serializable"} {
		valid, searched, deep := 0, 0, 0
		for seed := range uint64(1500) {
			txns, text := blindWrites(rand.New(rand.NewPCG(seed, 0)))
			got := judge(t, transactions(t, text), Options{Model: registers, Consistency: level})
			if want := canRun(txns, level == "snapshot-isolation"); want != (got.Verdict == Valid) || got.Incomplete {
				t.Fatalf("%s at %s: %s, but it can run: %t\n%s", text, level, got.Message, want, got.Explanation)
			} else if want {
				valid++
			} else if a := got.Anomalies[0]; a.Kind == isolation.NoVersionOrder {
				if searched++; len(a.Cases) > 2 {
					deep++
				}
				wantCycles(t, a, level)
			}
		}
		if t.Logf("%s: %d valid, %d found by the search, %d with nested guesses", level, valid, searched, deep); min(valid, searched) < 100 || deep < 5 {
			t.Fail()
		}
	}
}

func wantCycles(t *testing.T, a isolation.Anomaly, level string) {
	t.Helper()
	for _, c := range a.Cases {
		ok := len(c.If) > 0 && (c.Kind != isolation.G2 || level != "snapshot-isolation")
		for i, e := range c.Cycle {
			ok = ok && e.To == c.Cycle[(i+1)%len(c.Cycle)].From
		}
		if !ok {
			t.Fatalf("%s does not forbid this:\n%s", level, a.Explanation())
		}
	}
}

// A long history needs many guesses, none of which may hide an anomaly at its end or invent one.
func TestVersionSearchOfLongHistories(t *testing.T) {
	for _, level := range []isolation.Level{isolation.SnapshotIsolation, isolation.Serializable, isolation.StrictSerializable} {
		o := Options{Model: registers, Consistency: isolation.Levels()[level], Steps: 1_000_000}
		events := database{registers, level, 3000, 10, 10, 4, 1 << 30, 20}.run(rand.New(rand.NewPCG(1, 0)))
		if r := judge(t, events, o); r.Verdict != Valid || r.Incomplete {
			t.Errorf("%s: %s", o.Consistency, r.Message)
		}
		for _, limited := range []Options{{Steps: 1}, {Bytes: 1}} {
			limited.Model, limited.Consistency = o.Model, o.Consistency
			if r := judge(t, events, limited); r.Verdict != Valid || !r.Incomplete || !strings.Contains(r.Message, "reached its limit") {
				t.Errorf("%+v: %s", limited, r.Message)
			}
		}
		fractured := transactions(t, "x=1 y=1, x=2 y=2, x:1 y:2")
		if r := judge(t, slices.Concat(events, fractured), o); r.Verdict != Invalid || len(r.Anomalies[0].Txns) != 3 {
			t.Errorf("%s: %s\n%s", o.Consistency, r.Message, r.Explanation)
		}
	}
}
