// Package check judges a history against a named model. A result is a pure function of the history and the options.
package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/internal/check/isolation"
	"github.com/seedfall/seedfall/internal/check/linear"
	"github.com/seedfall/seedfall/internal/history"
)

// The default limits.
const (
	DefaultSteps = 200_000_000
	DefaultBytes = 1 << 30
)

const linearizable = "linearizable"

// Options say what to check for.
type Options struct {
	// Model is one of Models.
	Model string
	// Consistency is one of the model's Levels. The default is the strongest.
	Consistency string
	// Steps and Bytes bound the search. Zero means the default.
	Steps, Bytes int64
}

// Verdict is the answer of a check.
type Verdict string

// The verdicts. Unknown means that a limit was reached, and is never a pass.
const (
	Valid   Verdict = "valid"
	Invalid Verdict = "invalid"
	Unknown Verdict = "unknown"
)

// Result is a verdict with its evidence. Its text holds values from the history, so it needs escaping for display.
type Result struct {
	Verdict     Verdict `json:"verdict"`
	Model       string  `json:"model"`
	Consistency string  `json:"consistency"`
	// Message is one line, and Explanation is several or none.
	Message     string `json:"message"`
	Explanation string `json:"explanation,omitempty"`
	Operations  Counts `json:"operations"`
	// Incomplete marks a valid history of rw-register in which a limit may have hidden an isolation.NoVersionOrder.
	Incomplete bool `json:"incomplete,omitempty"`
	// An invalid history has Anomalies if the model is transactional, and otherwise a Violation.
	Violation *linear.Violation   `json:"violation,omitempty"`
	Anomalies []isolation.Anomaly `json:"anomalies,omitempty"`
}

// Counts counts operations by outcome. Info includes those that never completed.
type Counts struct {
	OK   int `json:"ok"`
	Fail int `json:"fail"`
	Info int `json:"info"`
}

// Models names the models.
func Models() []string { return append(linear.Models(), isolation.ListAppend, isolation.RWRegister) }

// IsTransactional reports whether a model is checked for isolation rather than linearizability.
func IsTransactional(model string) bool {
	return model == isolation.ListAppend || model == isolation.RWRegister
}

// Levels names the consistency levels of a model, from the weakest.
func Levels(model string) []string {
	if IsTransactional(model) {
		return isolation.Levels()
	}
	return []string{linearizable}
}

// History judges events, which are in the order of time. An error means that the options are wrong or the history is
// malformed, and says where. The result points into events.
func History(events []history.Event, o Options) (*Result, error) {
	if !slices.Contains(Models(), o.Model) {
		return nil, fmt.Errorf("unknown model %.40q; choose from %s", o.Model, strings.Join(Models(), ", "))
	}
	levels := Levels(o.Model)
	o.Consistency = cmp.Or(o.Consistency, levels[len(levels)-1])
	o.Steps, o.Bytes = cmp.Or(o.Steps, DefaultSteps), cmp.Or(o.Bytes, DefaultBytes)
	level := slices.Index(levels, o.Consistency)
	if level < 0 {
		return nil, fmt.Errorf("model %s has no consistency level %.40q; choose from %s", o.Model, o.Consistency, strings.Join(levels, ", "))
	}
	ops, err := history.Pair(events, level < len(levels)-1) // Only the strongest level looks at real time.
	if err != nil {
		return nil, explainUnpaired(events, err)
	}
	malformed, vacuous := checkFields(ops, o.Model)
	if malformed != nil {
		return nil, malformed
	}
	r := &Result{Verdict: Valid, Model: o.Model, Consistency: o.Consistency, Operations: count(ops)}
	if IsTransactional(o.Model) {
		err = r.checkIsolation(ops, isolation.Level(level), o)
	} else {
		err = r.checkLinearizability(ops, o)
	}
	if err != nil {
		return nil, err
	}
	if r.Verdict == Valid && vacuous != nil {
		return nil, vacuous
	}
	if r.Verdict == Valid && r.Operations.OK == 0 {
		r.Message = "no operation succeeded, so there was nothing to check"
	}
	return r, nil
}

func count(ops []history.Op) (counts Counts) {
	for _, op := range ops {
		switch op.Outcome() {
		case history.OK:
			counts.OK++
		case history.Fail:
			counts.Fail++
		default:
			counts.Info++
		}
	}
	return counts
}

func (r *Result) checkIsolation(ops []history.Op, level isolation.Level, o Options) error {
	outcome, err := isolation.Check(ops, o.Model, level, o.Steps, o.Bytes)
	if r.Anomalies, r.Incomplete = outcome.Anomalies, outcome.Incomplete; len(r.Anomalies) == 0 {
		r.Message = fmt.Sprintf("no anomaly that %s forbids", o.Consistency)
		if r.Incomplete {
			r.Message += fmt.Sprintf(" was found, but the search for an order of the writes reached its limit of %d steps or %d MiB", o.Steps, o.Bytes>>20)
			r.Explanation = "An anomaly that shows only when every order of some writes is tried may have been missed.\n" +
				"Read each key before writing it, use list-append, or raise the limits.\n"
		}
		return err
	}
	first := r.Anomalies[0]
	r.Verdict, r.Explanation = Invalid, first.Explanation()
	r.Message = fmt.Sprintf("not %s: %s: %s", o.Consistency, first.Kind, first.Text)
	for _, other := range r.Anomalies[1:] {
		r.Explanation += fmt.Sprintf("\nAlso %s: %s\n%s", other.Kind, other.Text, other.Explanation())
	}
	return nil
}

func (r *Result) checkLinearizability(ops []history.Op, o Options) error {
	outcome, err := linear.Check(ops, o.Model, o.Steps, o.Bytes)
	r.conclude(outcome, o)
	return err
}

func (r *Result) conclude(outcome linear.Outcome, o Options) {
	switch v := outcome.Violation; {
	case v != nil:
		r.Verdict, r.Violation, r.Message, r.Explanation = Invalid, v, "not linearizable: "+v.Message(), v.Explanation()
	case len(outcome.Undecided) > 0:
		r.Verdict, r.Message = Unknown, fmt.Sprintf("the search reached its limit of %d steps or %d MiB", o.Steps, o.Bytes>>20)
		if key := outcome.Undecided[0]; key != "" {
			r.Message += fmt.Sprintf(" on key %s", key)
		}
		r.Explanation = "The search grows with the operations that overlap on one key, and one whose outcome is unknown\n" +
			"overlaps all that follow. Use more keys or fewer clients, or raise the limits.\n"
	default:
		r.Message = linearizable
	}
}
