package check

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/internal/check/isolation"
	"github.com/seedfall/seedfall/internal/history"
)

const (
	lists     = isolation.ListAppend
	registers = isolation.RWRegister
)

// transactions reads groups that "|" separates. Within a group, transactions are concurrent and separated by ",". Each is
// steps such as "x+1" (append), "x=1" (write) and "x:[1.2]" (read), after "fail" or "info" if it did not commit.
func transactions(t *testing.T, text string) []history.Event {
	var lines []string
	for group := range strings.SplitSeq(text, "|") {
		var completions []string
		for p, txn := range strings.Split(group, ",") {
			outcome, steps := "ok", []string{}
			for _, word := range strings.Fields(txn) {
				f, isStep := map[byte]string{'+': "append", '=': "w", ':': "r"}[word[1]]
				if !isStep {
					outcome = word
					continue
				}
				steps = append(steps, `["`+f+`","`+word[:1]+`",`+strings.ReplaceAll(word[2:], ".", ",")+"]")
			}
			body := " txn [" + strings.Join(steps, ",") + "]"
			lines, completions = append(lines, string(number(p))+" invoke"+body), append(completions, string(number(p))+" "+outcome+body)
		}
		lines = append(lines, completions...)
	}
	return script(t, strings.Join(lines, "\n"))
}

// Each history shows exactly one anomaly, at the level named and all above it, and none below.
func TestMinimalAnomalies(t *testing.T) {
	const allowed = isolation.StrictSerializable + 1
	for _, c := range []struct {
		model, txns string
		kind        isolation.Kind
		from        isolation.Level
		edges       string
	}{
		{lists, "x+1 y+1, x+2 y+2, x:[1.2] y:[2.1]", "G0", isolation.ReadUncommitted, "ww ww"},
		{lists, "x+1 x+3, x+2, x:[1.2.3]", "G0", isolation.ReadUncommitted, "ww ww"},
		{lists, "fail x+1, x:[1]", "G1a", isolation.ReadCommitted, ""},
		{lists, "fail x+1, x+2, x:[2], x:[1]", "G1a", isolation.ReadCommitted, ""},
		{lists, "x+1 x+2, x:[1]", "G1b", isolation.ReadCommitted, ""},
		{lists, "x+1 y:[1], y+1 x:[1]", "G1c", isolation.ReadCommitted, "wr wr"},
		{lists, "x+1 y+1, x:[] y:[1]", "G-single", isolation.SnapshotIsolation, "wr rw"},
		{lists, "info x+1 y+1, x:[] y:[1]", "G-single", isolation.SnapshotIsolation, "wr rw"},
		{lists, "x+1, x:[1] y:[], y+1, y:[1] x:[]", "G-nonadjacent", isolation.SnapshotIsolation, "wr rw wr rw"},
		{lists, "x:[] x+1, x:[] x+2", "lost-update", isolation.SnapshotIsolation, ""},
		{lists, "x:[] y+1, y:[] x+1", "G2", isolation.RepeatableRead, "rw rw"},
		{lists, "a:[] b+1, b:[] c+1, c:[] a+1 d:[] e+1, e:[] d+1", "G2", isolation.RepeatableRead, "rw rw"},
		{lists, "x+1 | x:[]", "G-single-realtime", isolation.StrictSerializable, "realtime rw"},
		{lists, "x+1 | y+1 | y+2 | x:null", "G-single-realtime", isolation.StrictSerializable, "realtime rw"},
		{lists, "x:[1] | x+1", "G1c-realtime", isolation.StrictSerializable, "realtime wr"},
		{lists, "x+1 | x+2 | x:[2.1]", "G0-realtime", isolation.StrictSerializable, "realtime ww"},
		{lists, "x+1 x:[]", "internal", isolation.ReadUncommitted, ""},
		{lists, "x+11, x+1 x:[11]", "internal", isolation.ReadUncommitted, ""},
		{lists, "x:[1] x+1", "internal", isolation.ReadUncommitted, ""},
		{lists, "x+1, x:[] x:[1]", "internal", isolation.SnapshotIsolation, ""},
		{lists, "x+1, x:[1.1]", "duplicate", isolation.ReadUncommitted, ""},
		{lists, "x:[1]", "garbage", isolation.ReadUncommitted, ""},
		{lists, "x+1, x+12, x:[1], x:[12]", "incompatible-order", isolation.ReadUncommitted, ""},
		{lists, "x+1 x+2, x:[2]", "incompatible-order", isolation.ReadUncommitted, ""},
		{lists, "info x+1 | x:[] | x:[1]", "", allowed, ""},
		{lists, "fail x+1 | x+1 | x:[1]", "", allowed, ""},
		{lists, `x+"]" x+[1.2] | x:["]".[1.2]]`, "", allowed, ""},
		{registers, "x=1 y:2 y=1, y=2 x:1 x=2", "G0", isolation.ReadUncommitted, "ww ww"},
		{registers, "fail x=1, x:1", "G1a", isolation.ReadCommitted, ""},
		{registers, "x=1 x=2, x:1", "G1b", isolation.ReadCommitted, ""},
		{registers, "x=1 y:1, y=1 x:1", "G1c", isolation.ReadCommitted, "wr wr"},
		{registers, "x=1 y=1, x:null y:1", "G-single", isolation.SnapshotIsolation, "wr rw"},
		{registers, "x=1, x:1 x=2 y=1, x:1 y:1", "G-single", isolation.SnapshotIsolation, "wr rw"},
		{registers, "x=1, x:1 x=2, x:1 x=3", "lost-update", isolation.SnapshotIsolation, ""},
		{registers, "x:null y=1, y:null x=1", "G2", isolation.RepeatableRead, "rw rw"},
		{registers, "x=1 | x=2 | x:1", "G-single-realtime", isolation.StrictSerializable, "realtime rw"},
		{registers, "x=1, x=2 | x:1 | x:2", "G0-realtime", isolation.StrictSerializable, "ww ww"},
		{registers, "x=1 y=1, x=2 y=2, x:1 y:2", "no-version-order", isolation.SnapshotIsolation, ""},
		{registers, "info x=1 y=1, x=2 y=2, x:1 y:2", "no-version-order", isolation.SnapshotIsolation, ""},
		{registers, "x=1 y=1, x:1 y=2, y:1 x=2", "no-version-order", isolation.RepeatableRead, ""},
		{registers, "x=1 x:null", "internal", isolation.ReadUncommitted, ""},
		{registers, "x:1", "garbage", isolation.ReadUncommitted, ""},
	} {
		for level, name := range isolation.Levels() {
			r := judge(t, transactions(t, c.txns), Options{Model: c.model, Consistency: name})
			var kinds, want []isolation.Kind
			var edges []string
			for _, a := range r.Anomalies {
				kinds = append(kinds, a.Kind)
				for _, e := range a.Cycle {
					edges = append(edges, e.Kind)
				}
			}
			if isolation.Level(level) >= c.from {
				want = append(want, c.kind)
			}
			if !slices.Equal(kinds, want) || want != nil && strings.Join(edges, " ") != c.edges {
				t.Errorf("%s at %s: got %v %v, want %v [%s]\n%s", c.txns, name, kinds, edges, want, c.edges, r.Explanation)
			}
		}
	}
}

func TestAnomaliesNeedNoSteps(t *testing.T) {
	events := transactions(t, "a:[] b+1, b:[] c+1, c:[] a+1 d:[] e+1, e:[] d+1")
	if r := judge(t, events, Options{Model: lists, Steps: 1}); r.Verdict != Invalid || len(r.Anomalies[0].Cycle) != 3 {
		t.Errorf("want the longer cycle, got %s", r.Message)
	}
}

func TestCompletionsAlone(t *testing.T) {
	events := script(t, `0 ok txn [["append",1,1]]; 0 ok txn [["r",1,[]]]`)
	if r := judge(t, events, Options{Model: lists, Consistency: "serializable"}); r.Verdict != Valid || r.Operations.OK != 2 {
		t.Error(r.Message)
	}
	if _, err := History(events, Options{Model: lists}); err == nil {
		t.Error("strict serializability was judged without invocations")
	}
}

// A database is never flagged at its own level or below, and is caught at the next that differs.
func TestDatabasesKeepTheirLevels(t *testing.T) {
	for _, model := range []string{lists, registers} {
		for level, broken := range map[isolation.Level]isolation.Level{
			isolation.ReadCommitted: isolation.SnapshotIsolation, isolation.SnapshotIsolation: isolation.RepeatableRead,
			isolation.Serializable: isolation.StrictSerializable, isolation.StrictSerializable: isolation.StrictSerializable + 1,
		} {
			caught := 0
			for seed := range uint64(20) {
				events := database{model, level, 200, 5, 4, 4, 12, 10}.run(rand.New(rand.NewPCG(seed, 0)))
				for at, name := range isolation.Levels() {
					r := judge(t, events, Options{Model: model, Consistency: name})
					if (r.Verdict != Valid || r.Incomplete) && isolation.Level(at) < broken {
						t.Fatalf("%s at level %d, seed %d: %s\n%s", model, level, seed, r.Message, r.Explanation)
					}
					if r.Verdict == Invalid && isolation.Level(at) == broken {
						caught++
					}
				}
			}
			if level != isolation.StrictSerializable && caught == 0 {
				t.Errorf("%s at level %d: never caught", model, level)
			}
		}
	}
}

// serially runs a transaction on a copy of a store, and reports whether it reads what it did in the history.
func serially(model string) func(map[history.Value]string, history.Op) (map[history.Value]string, bool) {
	return func(store map[history.Value]string, op history.Op) (map[history.Value]string, bool) {
		store = maps.Clone(store)
		body := op.Invocation.Value
		if op.Outcome() == history.OK {
			body = op.Completion.Value
		}
		for item := range body.Items() {
			s := slices.Collect(item.Items())
			holds := history.Value(store[s[1]]).OrNull()
			if model == lists {
				holds = history.Value("[" + strings.TrimPrefix(store[s[1]], ",") + "]")
			}
			switch {
			case s[0] == `"append"`:
				store[s[1]] += "," + string(s[2])
			case s[0] == `"w"`:
				store[s[1]] = string(s[2])
			case op.Outcome() == history.OK && s[2] != holds:
				return nil, false
			}
		}
		return store, true
	}
}

// corrupt makes one read of a history return a few values that may have been written.
func corrupt(r *rand.Rand, model string, events []history.Event) {
	e := &events[r.IntN(len(events))]
	steps := slices.Collect(e.Value.Items())
	if e.Type != history.OK {
		return
	}
	i := r.IntN(len(steps))
	if s := slices.Collect(steps[i].Items()); s[0] == `"r"` {
		if s[2] = number(1 + r.IntN(3)); model == lists {
			s[2], _ = history.ValueOf([]history.Value{s[2], number(1 + r.IntN(3))}[:r.IntN(3)])
		}
		steps[i], _ = history.ValueOf(s)
		e.Value, _ = history.ValueOf(steps)
	}
}

func TestIsolationAgreesWithBruteForce(t *testing.T) {
	for _, model := range []string{lists, registers} {
		for _, level := range []string{"serializable", "strict-serializable"} {
			caught := 0
			for seed := range uint64(4000) {
				r := rand.New(rand.NewPCG(seed, 0))
				events := database{model, isolation.Level(1 + r.IntN(5)), 2 + r.IntN(5), 1 + r.IntN(4), 1 + r.IntN(3), 4, 99, 8}.run(r)
				for range r.IntN(3) {
					corrupt(r, model, events)
				}
				got := judge(t, events, Options{Model: model, Consistency: level})
				valid := someOrder(pair(t, events), level != "serializable", map[history.Value]string{}, serially(model))
				if valid != (got.Verdict == Valid) {
					t.Fatalf("%s, seed %d: %s, but a serial order exists: %t\n%s%s", model, seed, got.Message, valid, got.Explanation, dump(events))
				} else if !valid {
					caught++
				}
			}
			if t.Logf("%s, %s: caught %d", model, level, caught); caught < 400 {
				t.Fail()
			}
		}
	}
}
