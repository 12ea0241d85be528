package engine

import (
	"encoding/json"
	"fmt"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/check"
	"github.com/seedfall/seedfall/internal/history"
)

// Bounds on a run's history.
const (
	maxEvents  = 2_000_000
	maxHistory = 256 * plan.MiB
)

// Operations counts a history's operations by outcome.
type Operations struct {
	OK   int `json:"ok"`
	Fail int `json:"fail"`
	// Info includes those that never completed.
	Info int `json:"info"`
	// Checked is whether a model has judged them all.
	Checked bool `json:"checked"`
	// Incomplete is whether history.max_steps cut short the search of rw-register, which may then have missed an anomaly.
	Incomplete bool `json:"incomplete,omitempty"`
}

// historyLog is a run's history.
type historyLog struct {
	events     []history.Event // only ever appended to, so clones share it after a Clip
	size       plan.Size
	operations Operations
}

// record adds to the history. Each operation is a process of its own, so none can clash with another.
func (h *historyLog) record(n *node, r *request) error {
	fields := r.Event
	fields.Process = history.Value(fmt.Sprintf(`"%s/%d/%d"`, n.Name, r.pid, r.Number))
	e, err := fields.Event()
	if err != nil {
		return err
	}
	e.Time, e.Line = int64(n.Env.Now), len(h.events)+1
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if h.size += plan.Size(len(line)); h.size > maxHistory || len(h.events) == maxEvents {
		return fmt.Errorf("the history is longer than %d events or %v", maxEvents, maxHistory)
	}
	h.events = append(h.events, e)
	switch o := &h.operations; e.Type {
	case history.Invoke:
		o.Info++
	case history.OK:
		o.OK, o.Info = o.OK+1, o.Info-1
	case history.Fail:
		o.Fail, o.Info = o.Fail+1, o.Info-1
	}
	h.operations.Checked = false
	n.RecordLine(trace.TypeHistory, string(line))
	return nil
}

func checkOptions(p *plan.Plan) check.Options {
	h := &p.History
	return check.Options{Model: h.Model, Consistency: h.Consistency, Steps: int64(h.MaxSteps)}
}

// check checks the whole history against the config's model.
func (h *historyLog) check(p *plan.Plan) Result {
	r, err := check.History(h.events, checkOptions(p))
	h.operations.Checked, h.operations.Incomplete = true, err == nil && r.Incomplete
	return judged(r, err)
}

// judged turns a checker's answer into the result of a run.
func judged(r *check.Result, err error) Result {
	switch {
	case err != nil:
		return Result{Verdict: Unknown, Message: "the history is malformed: " + clip(err.Error(), longestName)}
	case r.Verdict == check.Valid:
		return Result{Verdict: Pass}
	case r.Verdict == check.Unknown:
		return Result{Verdict: Unknown, Message: r.Message, Explanation: r.Explanation}
	}
	result := Result{Verdict: Fail, Class: Linearizability, Message: clip(r.Message, longestName), Explanation: clip(r.Explanation, longestStack)}
	if v := r.Violation; v != nil {
		from, to := plan.Duration(v.Stuck.Invocation.Time), plan.Duration(v.Stuck.Completion.Time)
		result.Explanation += fmt.Sprintf("The operation that cannot be explained ran from %s to %s.\n", from, to)
	}
	if result.Evidence = evidenceOf(r); check.IsTransactional(r.Model) {
		result.Class = Isolation
	}
	return result
}
