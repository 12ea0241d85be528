package engine_test

import (
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
)

func TestHistoryWithoutValuesDoesNotPass(t *testing.T) {
	for model, operations := range map[string]string{
		"kv": "put get", "cas-register": "write read", "set": "add", "counter": "add read", "queue": "enqueue dequeue",
		"list-append": "txn", "rw-register": "txn",
	} {
		s := newScene(t, "checks valueless "+operations)
		s.History = plan.History{Model: model}
		wantResult(t, s.run(1), engine.Unknown, "", "null")
	}
	// These need no value, or may well have read null.
	for model, operations := range map[string]string{"mutex": "acquire release", "kv": "delete get", "queue": "dequeue"} {
		s := newScene(t, "checks valueless "+operations)
		s.History = plan.History{Model: model}
		s.passes(1)
	}
}

func TestHistoryWithNoVersionOrderFails(t *testing.T) {
	s := newScene(t, "checks fractured")
	s.History = plan.History{Model: "rw-register"}
	r := s.run(1)
	if wantResult(t, r, engine.Fail, engine.Isolation, "no-version-order"); r.Evidence == nil || len(r.Evidence.Transactions) != 3 {
		t.Errorf("the evidence is %+v", r.Evidence)
	}
	s.History.MaxSteps = 1
	if r := s.run(1); r.Verdict != engine.Pass || !r.Operations.Incomplete {
		t.Errorf("with one step: %s, %+v", r.Verdict, r.Operations)
	}
}
