package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// judge ends a run. The first result stands, and the World stops once there is one, or an error.
type judge struct {
	*cluster
	agenda     *agenda
	coverage   *coverageLog
	properties *properties
	history    *historyLog
	symptoms   *symptomLog

	leaks leakLog

	result *Result
	// err is the engine's or the host's, and never a guest's doing.
	err error
}

func (j *judge) over() bool { return j.result != nil || j.err != nil }

// halt ends the run from inside a system call.
func (j *judge) halt(r Result) {
	j.finish(r)
	j.agenda.interrupt()
}

// violate fails the run. The details stay out of the message, since a sweep groups failures by that.
func (j *judge) violate(n *node, class Class, message string, r *request) {
	n.Record(trace.Fields{Type: trace.TypeViolation, Name: message, Details: r.Details})
	explanation := r.Details
	if class == Liveness {
		explanation = j.likelyCause(n) + explanation
	}
	j.halt(Result{Verdict: Fail, Class: class, Node: n.Name, Message: message, Explanation: explanation, Where: r.Where, Stack: r.Stack})
}

// finish ends the run with r, or with what the checks that wait for the end make of it.
func (j *judge) finish(r Result) {
	if j.result != nil {
		return
	}
	r = j.symptoms.judge(j.finalChecks(r))
	r.Unmatched = j.env.EndRequests()
	r.Properties, r.SetupComplete = j.properties.list(), j.properties.setupComplete
	r.AntithesisSDK, r.Loops = slices.Sorted(maps.Keys(j.properties.sdkHeard)), j.loops()
	r.SentUDP = slices.ContainsFunc(j.nodes, func(n *node) bool { return j.env.Faults.Operations(n.Index, plan.UDPLoss) > 0 })
	if len(j.history.events) > 0 {
		r.Operations = new(j.history.operations)
	}
	r = j.judgeLeaks(j.blame(r))
	r.Version, r.Seed, r.Time = ResultVersion, j.seed, j.env.Now
	r.Overrides, r.Coverage = j.setup.Overrides, j.coverage.all()
	r.TraceHash, r.Faults, r.Where = j.env.Trace.Hash(), j.env.Faults.Schedule(), cmp.Or(r.Where, innermostUserFrame(r.Stack))
	if r.Verdict != Pass {
		r.Tail = clipHistories(j.env.Trace.Tail())
	}
	if len(j.env.Unsupported) > 0 {
		r.Unsupported = maps.Clone(j.env.Unsupported)
	}
	j.result = &r
}

// clipHistories cuts short the long lines of history in a tail.
func clipHistories(tail []trace.Event) []trace.Event {
	for i, e := range tail {
		if e.Kind == trace.History {
			tail[i].Text = clip(e.Text, longestDetails)
		}
	}
	return tail
}

// finalChecks judges the history and collects the outputs.
func (j *judge) finalChecks(r Result) Result {
	// A wrong answer says more than a workload that hangs, perhaps because of it.
	if j.plan.History.Model != "" && (r.Verdict == Pass || r.Verdict == Timeout) {
		if verdict := j.history.check(j.plan); r.Verdict == Pass || verdict.Verdict == Fail {
			r = verdict
		}
	}
	if r.Verdict == Pass {
		return j.collectOutputs()
	}
	return r
}

func (j *judge) captureOutputs() {
	for _, output := range j.plan.Golden {
		j.named(output.Node).Capture(output.Path)
	}
}

func (j *judge) collectOutputs() Result {
	r := Result{Verdict: Pass}
	for _, name := range slices.Sorted(maps.Keys(j.plan.Golden)) {
		output := j.plan.Golden[name]
		content, err := j.named(output.Node).Output(output.Path)
		if err != nil {
			r = Result{Verdict: Fail, Class: Assertion, Node: output.Node, Message: fmt.Sprintf("%s, the output for %s, %v", output.Path, name, err)}
			if errors.Is(err, kernel.ErrTooLong) {
				r.Verdict, r.Class = Unsupported, ""
			}
			return r
		}
		if r.Outputs == nil {
			r.Outputs = map[string][]byte{}
		}
		r.Outputs[name] = content
	}
	return r
}
