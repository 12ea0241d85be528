package engine

import (
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// ResultVersion is the version of a Result as JSON.
const ResultVersion = 1

// Result is how a run ended. It is a pure function of the guests, the plan and the seed.
type Result struct {
	Version int     `json:"version"`
	Seed    uint64  `json:"seed"`
	Verdict Verdict `json:"verdict"`
	// Class is set when the verdict is Fail.
	Class Class `json:"class,omitempty"`
	// Node is the machine at fault, and Message one line on what went wrong there.
	Node    string `json:"node,omitempty"`
	Message string `json:"message,omitempty"`
	// Explanation is the evidence of a check that failed, or the likely cause of a run that is stuck, in any number of lines.
	Explanation string `json:"explanation,omitempty"`
	// Evidence has the operations that Explanation tells of, if it is about a history.
	Evidence *Evidence `json:"evidence,omitempty"`
	// Where is the file:line of a property that failed, or of the innermost frame of Stack outside the standard library and loggers.
	Where string `json:"where,omitempty"`
	// Stack is what the Go runtime printed of its goroutines. Goroutines with equal stacks are printed once, and counted.
	Stack     string `json:"stack,omitempty"`
	TraceHash string `json:"trace_hash"`
	// Time is the virtual time at which the run ended.
	Time plan.Duration `json:"time"`
	// Faults is the run's schedule. It is never nil.
	Faults []plan.Fault `json:"faults"`
	// Overrides are the Setup's, which make a Result a whole schedule.
	Overrides plan.Overrides `json:"overrides,omitzero"`
	// Coverage is there if the Setup asked for it.
	Coverage Coverage `json:"coverage,omitempty"`
	// Tail is the end of the trace of a run that did not pass. Its long lines of history are clipped.
	Tail []trace.Event `json:"tail,omitempty"`
	// Unsupported counts the calls that guests made and the simulator lacks.
	Unsupported map[string]int `json:"unsupported,omitempty"`
	// Tests are the workload's, if it is a Go test binary, and TestFilter is the Setup's.
	Tests      []GoTest `json:"tests,omitempty"`
	TestFilter string   `json:"test_filter,omitempty"`
	// Properties are those that guests stated, in order of message.
	Properties []Property `json:"properties,omitempty"`
	// SetupComplete is whether a guest said so.
	SetupComplete bool `json:"setup_complete,omitempty"`
	// SentUDP is whether any machine sent a datagram that a fault could have struck.
	SentUDP bool `json:"sent_udp,omitempty"`
	// AntithesisSDK lists the binaries from which the Antithesis SDK has sent anything.
	AntithesisSDK []string `json:"antithesis_sdk,omitempty"`
	// Races are the run's distinct data races, in order. Node, Message, Where and Explanation are those of the first.
	Races []DataRace `json:"races,omitempty"`
	// Loops has the latest tight loop of each machine that had one.
	Loops []Loop `json:"loops,omitempty"`
	// Unmatched has the faults that the workload directed at a request which never came.
	Unmatched []string `json:"unmatched,omitempty"`
	// Symptoms are the signs of bugs that the run had, in order.
	Symptoms []Symptom `json:"symptoms,omitempty"`
	// Leaks are the goroutines that can never run again, with deadlocks first.
	Leaks []LeakGroup `json:"leaks,omitempty"`
	// LeaksUnchecked lists the machines on which the search for them could not be finished.
	LeaksUnchecked []string `json:"leaks_unchecked,omitempty"`
	// Operations is set if guests recorded a history.
	Operations *Operations `json:"operations,omitempty"`
	// Outputs has what the plan's Golden names, if the run passed.
	Outputs map[string][]byte `json:"outputs,omitempty"`
}

// Verdict is the answer of a run. Only Pass is green.
type Verdict string

// The verdicts.
const (
	Pass             Verdict = "pass"
	Fail             Verdict = "fail"
	Unsupported      Verdict = "unsupported" // the simulator's limit, not the user's bug
	Timeout          Verdict = "timeout"
	Unknown          Verdict = "unknown"          // the history could not be judged
	Nondeterministic Verdict = "nondeterministic" // given by comparing two runs
)

// Class is a kind of failure.
type Class string

// The classes.
const (
	Panic           Class = "panic"
	Exit            Class = "exit"
	Deadlock        Class = "deadlock"
	Assertion       Class = "assertion"
	Liveness        Class = "liveness"
	Linearizability Class = "linearizability"
	Isolation       Class = "isolation"
	Race            Class = "race"
	Leak            Class = "leak"
	Symptomatic     Class = "symptom" // one that the plan's FailOn names
)

// Classes lists every Class.
func Classes() []Class {
	return []Class{Panic, Exit, Deadlock, Assertion, Liveness, Linearizability, Isolation, Race, Leak, Symptomatic}
}
