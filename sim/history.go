package sim

import (
	"encoding/json"
	"sync/atomic"
)

// event is an invocation or a completion, in Jepsen's shape.
type event struct {
	Type  string `json:"type"`
	F     string `json:"f"`
	Key   string `json:"key,omitempty"`
	Value any    `json:"value"`
}

// Op is an operation in the run's history. Complete it at most once. One that is never completed counts as Info.
type Op struct {
	id     int64
	f, key string
}

var operations atomic.Int64

// Invoke records that a client is about to ask for the operation f, such as "put", with an argument. Each key is an
// object of its own, and may be empty. Values are recorded as JSON, and a string may hold any bytes. The config's
// history.model judges the history when the run ends.
func Invoke(f, key string, argument any) Op {
	op := Op{operations.Add(1), f, key}
	op.record("invoke", argument)
	return op
}

// OK records that the operation took effect, and what it returned.
func (op Op) OK(result any) { op.record("ok", result) }

// Fail records that the operation certainly had no effect.
func (op Op) Fail() { op.record("fail", nil) }

// Info records that the outcome is unknown, as after a timeout. The operation may yet take effect, or never.
func (op Op) Info() { op.record("info", nil) }

func (op Op) record(outcome string, value any) {
	if Active() {
		send(request{Do: "history", Number: op.id, Event: &event{outcome, op.f, op.key, value}}, marshal)
	}
}

// Txn is a transaction, for the models list-append and rw-register.
type Txn []Step

// Step is one access in a Txn. Each write to a key needs a value of its own.
type Step struct {
	// F is "r", "w" or "append".
	F   string
	Key string
	// Value is what is written. For a read, set it to the list or value that came back, before calling OK.
	Value any
}

// Read is a step that reads a key.
func Read(key string) Step { return Step{F: "r", Key: key} }

// Write is a step of rw-register.
func Write(key string, value any) Step { return Step{"w", key, value} }

// Append is a step of list-append.
func Append(key string, value any) Step { return Step{"append", key, value} }

// MarshalJSON writes a step as [f, key, value].
func (s Step) MarshalJSON() ([]byte, error) { return json.Marshal([]any{s.F, s.Key, s.Value}) }

// Invoke records that the transaction is about to begin. If it commits, fill in its reads and pass it to OK.
func (t Txn) Invoke() Op { return Invoke("txn", "", append(Txn{}, t...)) }
