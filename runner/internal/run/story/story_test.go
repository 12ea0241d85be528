package story

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"an order is charged once\norder=o1-7 by=alice ok=true":             "o1-7 alice",
		`12:00:01 main.go:12: key "cart" was 12345 after 1.5s and 3 tries.`: "cart 12345",
		`{"time":"2030-01-01T00:00:01.5Z","id":"9f1c-22"}`:                  "9f1c-22",
	} {
		if got := strings.Join(valuesOf(&engine.Result{Class: engine.Assertion, Message: text}), " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestContains(t *testing.T) {
	for text, want := range map[string]bool{"o1-2": true, `"order-o1-2",`: true, "o1-23 o1-2.": true, "o1-23": false, "o1-2-3": false, "no1-2": false} {
		if contains(text, "o1-2") != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
	if contains("10.100", "100") {
		t.Error("part of a number counts")
	}
}

// Pins have stored these.
func TestShapes(t *testing.T) {
	for x, want := range map[trace.Exchange]string{
		{Protocol: trace.HTTP1, Method: "PUT", Target: "/v1/customers/c2/orders/550e8400-e29b?dry=1"}:           "PUT /v1/customers/*/orders/*",
		{Protocol: trace.GRPC, Method: "POST", Target: "/shop.v2.Orders/Get"}:                                   "POST /shop.v2.Orders/Get",
		{Protocol: trace.Redis, Method: "SET", Target: "k v"}:                                                   "SET",
		{Protocol: trace.Postgres, Method: "INSERT", Target: "INTO t2 VALUES ($1, 'it''s'), (3.5, $4) LIMIT 9"}: "INSERT INTO t2",
		{Protocol: trace.Postgres, Method: "UPDATE", Target: "outbox SET a = (SELECT b FROM c)"}:                "UPDATE outbox",
		{Protocol: trace.Postgres, Method: "SELECT", Target: "a from shop.orders WHERE id = $1"}:                "SELECT FROM shop.orders",
		{Protocol: trace.Postgres, Method: "PREPARE", Target: "delete from t"}:                                  "DELETE FROM t",
		{Protocol: trace.Postgres, Method: "COMMIT"}:                                                            "COMMIT",
	} {
		if got := Shape(&x); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// run builds the events and the result of one, a millisecond at a time.
type run struct {
	Recorder
	engine.Result
}

func (r *run) request(name, to string, x trace.Exchange) {
	r.Time += plan.Millisecond
	x.From, x.To, x.Start, x.Took = "app", to, r.Time, plan.Millisecond
	if x.Outcome == "" {
		x.Outcome = trace.Answered
	}
	r.Add(trace.Event{Node: "app", Kind: trace.Request, Text: name, Fields: trace.Fields{Type: trace.TypeRequestEnd}, Exchange: x})
}

func (r *run) fault(name string, f plan.Fault) {
	r.Time += plan.Millisecond
	f.At = r.Time
	r.Faults = append(r.Faults, f)
	r.Add(trace.Event{At: f.At, Node: f.Node, Kind: trace.Fault, Text: name, Fields: trace.Fields{Type: trace.TypeFault, Fault: f.Kind}})
}

func TestAStoryHasTheRareValueAndItsFaults(t *testing.T) {
	r := run{Result: engine.Result{Class: engine.Assertion, Node: "psp", Message: "charged twice", Explanation: "customer=c1 order=o7 on=psp"}}
	r.Add(trace.Event{Node: "psp", Fields: trace.Fields{Type: trace.TypeStart}})
	if r.Tell(&r.Result) != nil {
		t.Error("an empty run has a story")
	}
	charge := trace.Exchange{Protocol: trace.HTTP2, Method: "POST", Target: "/charges", Body: "c1 o7 psp"}
	r.fault("early crash", plan.Fault{Kind: plan.Crash, Node: "app"})
	r.fault("other cut", plan.Fault{Kind: plan.Clog, For: plan.Second, Cuts: []plan.Cut{{From: []string{"app"}, To: []string{"cache"}}}})
	r.request("first charge", "psp", charge)
	r.request("delete", "db", trace.Exchange{Protocol: trace.Postgres, Connection: 1, Method: "DELETE", Body: "('o7')"})
	r.request("commit", "db", trace.Exchange{Protocol: trace.Postgres, Connection: 1, Method: "COMMIT", Outcome: trace.Undelivered, Fault: plan.Reset, FaultAt: r.Time + 2*plan.Millisecond})
	r.fault("reset", plan.Fault{Kind: plan.Reset, Node: "db"})
	r.fault("other crash", plan.Fault{Kind: plan.Crash, Node: "cache"})
	r.fault("crash", plan.Fault{Kind: plan.Crash, Node: "app"})
	for i := range 100 {
		r.request("other order", "psp", trace.Exchange{Protocol: trace.HTTP2, Body: fmt.Sprint("c1 o7", i)})
		if i < 3 {
			r.request(fmt.Sprint("listing ", i), "db", trace.Exchange{Protocol: trace.Postgres, Answer: "o6 o7"})
		}
	}
	r.request("second charge", "psp", charge)
	r.request("prepare", "db", trace.Exchange{Protocol: trace.Postgres, Connection: 2, Method: "PREPARE", Outcome: trace.Unanswered})
	r.request("later trouble", "db", trace.Exchange{Protocol: trace.Postgres, Connection: 3, Method: "BEGIN", Outcome: trace.Unanswered})
	r.request("third charge", "psp", charge)
	told := r.Tell(&r.Result)
	var got []string
	for _, s := range told.Steps {
		got = append(got, s.Text)
	}
	if want := []string{"first charge", "delete", "commit", "reset", "crash", "listing 2", "second charge", "prepare", "third charge"}; !slices.Equal(got, want) || !slices.Equal(told.Values, []string{"o7"}) {
		t.Errorf("got %q of %q", got, told.Values)
	}
}
