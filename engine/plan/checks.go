package plan

import (
	"maps"
	"slices"
	"strconv"
)

// History says how to judge the operations that guests record.
type History struct {
	// Model is empty if only a guest's own model judges them.
	Model string `json:"model,omitempty"`
	// Consistency is a level of the model. The default is the strongest.
	Consistency string `json:"consistency,omitempty"`
	// MaxSteps bounds the search. 0 is the checker's default.
	MaxSteps int `json:"max_steps"`
}

// Properties says how a sweep judges the properties that guests state.
type Properties struct {
	// Waive has the messages of those that need not run or hold in any seed. A * matches any text.
	Waive []string `json:"waive"`
}

// Races says which data races to overlook, in programs that were built with the race detector.
type Races struct {
	// Suppress has packages and functions. A race is overlooked if the stack of either access has one. A * matches any text.
	Suppress []string `json:"suppress"`
}

// Output is something that a machine writes, to be compared with a golden file.
type Output struct {
	Node string `json:"node"`
	// Path is a file as it is when the run ends, or Stdout or Stderr for all that the machine's processes wrote there.
	Path string `json:"path"`
}

// The paths of an Output that are streams.
const (
	Stdout = "/dev/stdout"
	Stderr = "/dev/stderr"
)

// Bounds on checks.
const (
	MaxClients = 100
	MaxOutput  = 4 * MiB
)

// Clients returns the host names of the workload's machines: WorkloadName, and then "workload-1" and so on.
func (p *Plan) Clients() []string {
	names := []string{WorkloadName}
	for i := 1; i < p.Workload.Clients; i++ {
		names = append(names, WorkloadName+"-"+strconv.Itoa(i))
	}
	return names
}

// Machines returns the host names of the nodes, in order, and then of the clients.
func (p *Plan) Machines() []string {
	return append(slices.Sorted(maps.Keys(p.Nodes)), p.Clients()...)
}

// Binaries lists the binaries that the plan can run, in order.
func (p *Plan) Binaries() []string {
	names := map[string]bool{p.Workload.Binary: true}
	if p.Finally != nil {
		names[p.Finally.Binary] = true
	}
	for _, node := range p.Nodes {
		names[node.Binary] = true
		if node.Checker != nil {
			names[node.Checker.Binary] = true
		}
	}
	for _, action := range p.Admin {
		if action.Binary != "" {
			names[action.Binary] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Leaks says what becomes of goroutines that can never run again. The empty value is LeaksWarn.
type Leaks string

// The values of Leaks.
const (
	LeaksOff  Leaks = "off"
	LeaksWarn Leaks = "warn"
	LeaksFail Leaks = "fail"
)
