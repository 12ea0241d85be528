package engine

import (
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/check"
	"github.com/seedfall/seedfall/internal/check/isolation"
	"github.com/seedfall/seedfall/internal/check/linear"
	"github.com/seedfall/seedfall/internal/history"
)

// Bounds on Evidence, which every failing seed stores.
const (
	maxSteps        = 12
	maxTransactions = 64
	longestStep     = 240
)

// Evidence is the few operations that show a history to be wrong.
type Evidence struct {
	// Key is the one whose operations have no linearization. Ordered is the end of the longest order that works, which
	// starts from the state Initial after Omitted other operations.
	Key     string      `json:"key,omitempty"`
	Omitted int         `json:"omitted,omitempty"`
	Initial string      `json:"initial,omitempty"`
	Ordered []Operation `json:"ordered,omitempty"`
	// Stuck cannot come next, and none of Concurrent helps it.
	Stuck      *Operation  `json:"stuck,omitempty"`
	Concurrent []Operation `json:"concurrent,omitempty"`

	// Anomaly is the kind that Transactions form. If it is a cycle, each has an edge to the next.
	Anomaly      string      `json:"anomaly,omitempty"`
	Transactions []Operation `json:"transactions,omitempty"`
	Cycle        []Edge      `json:"cycle,omitempty"`
}

// Operation is one of a history's.
type Operation struct {
	Name   string        `json:"name"`
	Text   string        `json:"text"`
	Call   plan.Duration `json:"call"`
	Return plan.Duration `json:"return,omitzero"`
	// Outcome is ok, fail or info. One that is info may take effect at any time after Call.
	Outcome string `json:"outcome"`
	// State is what it left, or for Stuck what it met.
	State string `json:"state,omitempty"`
}

// Edge says why one transaction must come before another.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Kind is ww, wr, rw or realtime.
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// evidenceOf returns nil for a cycle that is too long to draw.
func evidenceOf(r *check.Result) *Evidence {
	if v := r.Violation; v != nil {
		skipped := max(0, len(v.Longest)-maxSteps)
		e := &Evidence{
			Key: clip(string(v.Key), longestStep), Omitted: v.Omitted + skipped, Initial: clip(v.Initial, longestStep),
			Ordered: operationsOf(v.Longest[skipped:]), Stuck: &operationsOf([]linear.Step{v.Stuck})[0],
			Concurrent: operationsOf(v.Concurrent[:min(len(v.Concurrent), maxSteps)]),
		}
		if skipped > 0 {
			e.Initial = clip(v.Longest[skipped-1].State, longestStep)
		}
		return e
	}
	if len(r.Anomalies) == 0 || len(r.Anomalies[0].Txns) > maxTransactions {
		return nil
	}
	return anomalyEvidence(&r.Anomalies[0])
}

func anomalyEvidence(a *isolation.Anomaly) *Evidence {
	e := &Evidence{Anomaly: string(a.Kind)}
	for _, txn := range a.Txns {
		body := txn.Invocation.Value
		if txn.Outcome() == history.OK {
			body = txn.Completion.Value
		}
		e.Transactions = append(e.Transactions, operationOf(txn.Op, txn.Name, string(body), ""))
	}
	for _, edge := range a.Cycle {
		e.Cycle = append(e.Cycle, Edge{edge.From, edge.To, edge.Kind, clip(edge.Text, longestStep)})
	}
	return e
}

func operationsOf(steps []linear.Step) (operations []Operation) {
	for _, s := range steps {
		operations = append(operations, operationOf(s.Op, s.Place(), s.Text, s.State))
	}
	return operations
}

func operationOf(op history.Op, name, text, state string) Operation {
	o := Operation{
		Name: name, Text: clip(text, longestStep), State: clip(state, longestStep),
		Call: plan.Duration(op.Invocation.Time), Outcome: string(op.Outcome()),
	}
	if op.Completion != nil {
		o.Return = plan.Duration(op.Completion.Time)
	}
	return o
}
