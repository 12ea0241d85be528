// Package plan describes a world: its nodes, its workload and the faults that may strike them.
//
// A Plan is a config with every default filled in, and its JSON names are the config's keys. The engine trusts a
// Plan; checking what a user typed is the runner's job.
package plan

// Version is the version of the config format.
const Version = 1

// WorkloadName is the host name of the machine that runs the workload and the finally program.
const WorkloadName = "workload"

// Plan is everything that decides a run, besides the guests and the seed.
type Plan struct {
	Version int `json:"version"`
	// Nodes are the system under test, by host name.
	Nodes map[string]Node `json:"nodes"`
	// Workload drives the nodes. It starts once they have booted; exit 0 passes and anything else fails.
	Workload Workload `json:"workload"`
	// Finally runs on the workload's machine once the workload has passed, faults have stopped and nodes are back.
	Finally *Program `json:"finally,omitempty"`
	// Duration is the virtual time within which the workload must end. Finally gets as much again.
	Duration Duration `json:"duration"`
	// StartTime is the date at which a run starts, in the form of RFC 3339. Empty is DefaultStartTime.
	StartTime string `json:"start_time"`
	Faults    Faults `json:"faults"`
	// Swarm lets each seed turn kinds of fault off and rescale the rest.
	Swarm bool `json:"swarm"`
	// SharedStart makes every seed run alike, with no faults, until a guest calls SetupComplete.
	SharedStart bool `json:"shared_start"`
	// Links overrides the latency between some machines. The last entry that matches wins.
	Links []Link `json:"links"`
	// Redundant names files that hold copies of the same data, for faults.scribble_per_sec.
	Redundant []Redundancy `json:"redundant"`
	// Admin is what an operator does while the workload runs.
	Admin   []Action `json:"admin"`
	Preempt Preempt  `json:"preempt"`
	Limits  Limits   `json:"limits"`

	History    History    `json:"history"`
	Properties Properties `json:"properties"`
	Races      Races      `json:"races"`
	Leaks      Leaks      `json:"leaks"`
	FailOn     FailOn     `json:"fail_on"`
	// Golden has the outputs to capture, by the path of their golden file in the test's package.
	Golden map[string]Output `json:"golden"`
}

// Program is a command line.
type Program struct {
	// Binary is a key of the rule's binaries.
	Binary string            `json:"binary"`
	Args   []string          `json:"args"`
	Env    map[string]string `json:"env"`
}

// Workload is the program that drives a run. Only network faults reach its machine.
type Workload struct {
	Program
	// Files maps absolute paths to the text that they hold, durably, at the start.
	Files map[string]string `json:"files"`
	// Clients is how many machines run it at once. All must pass.
	Clients int `json:"clients"`
	// AfterSetup holds it back until a node calls SetupComplete.
	AfterSetup bool `json:"after_setup"`
}

// Node is one machine of the system under test.
type Node struct {
	Program
	// Files maps absolute paths to the text that they hold, durably, at the start and on a replaced disk.
	Files   map[string]string `json:"files"`
	Restart Restart           `json:"restart"`
	// ExpectedExits are the non-zero exit codes that are no failure.
	ExpectedExits []int `json:"expected_exits"`
	// MayExitOnIOError excuses any exit or panic of a process that was given an injected EIO or ENOSPC, or that
	// could not open a file for want of descriptors.
	MayExitOnIOError bool `json:"may_exit_on_io_error"`
	// Checker runs on the node's disk before every restart, as fsck would. It must exit 0.
	Checker *Program `json:"checker,omitempty"`
	// Standby keeps the node off until an admin action adds it.
	Standby bool `json:"standby"`
	// Reliable keeps every fault from the machine, as for a stand-in of someone else's service. Its traffic is not spared.
	Reliable bool `json:"reliable"`
	// Faults are the config's faults with this node's own on top.
	Faults NodeFaults `json:"faults"`
}

// Spared reports whether no fault of a kind may strike the node.
func (n *Node) Spared(spec *Spec) bool { return n.Reliable && !spec.OnTheWire }

// Restart says when a node that has stopped is started again.
type Restart string

// The restart policies.
const (
	RestartOnFailure Restart = "on_failure" // after a fault or an expected exit, but not after exit 0 of its own accord
	RestartAlways    Restart = "always"
	RestartNever     Restart = "never"
)

// Link is the latency between two sets of machines, in both directions. An empty set means all of them.
type Link struct {
	From    []string `json:"from"`
	To      []string `json:"to"`
	Latency Range    `json:"latency"`
}

// Redundancy is a group of files, or of directories, that hold the same data at the same offsets.
type Redundancy struct {
	// Copies has at least two entries.
	Copies []Copy `json:"copies"`
	// Block is the size of a square of the checkerboard: the unit that the program repairs.
	Block Size `json:"block"`
}

// Copy is a file, or every file under a directory, on one node.
type Copy struct {
	Node string `json:"node"`
	Path string `json:"path"`
}

// Action is one step of administration.
type Action struct {
	// At is counted from the start of the workload.
	At Duration `json:"at"`
	Do Verb     `json:"do"`
	// Nodes are acted on in order, Gap apart.
	Nodes []string `json:"nodes"`
	// Gap is the time between nodes. For restart and replace_disk it runs from when the last node came back.
	Gap Duration `json:"gap"`
	// Signal is a name such as "SIGHUP", for the verb signal.
	Signal string `json:"signal,omitempty"`
	// Binary and Args, where set, are what the node runs from now on. For add, restart and replace_disk.
	Binary string    `json:"binary,omitempty"`
	Args   *[]string `json:"args,omitempty"`
}

// Verb is a kind of Action.
type Verb string

// The verbs. Those that stop a node send SIGTERM, and SIGKILL after term_grace.
const (
	DoSignal      Verb = "signal"
	DoAdd         Verb = "add"
	DoRemove      Verb = "remove"
	DoRestart     Verb = "restart"
	DoReplaceDisk Verb = "replace_disk"
)

// Signals are the signals that an Action can send, with their Linux numbers.
var Signals = map[string]int{
	"SIGHUP": 1, "SIGINT": 2, "SIGQUIT": 3, "SIGABRT": 6, "SIGKILL": 9, "SIGUSR1": 10, "SIGUSR2": 12,
	"SIGPIPE": 13, "SIGALRM": 14, "SIGTERM": 15, "SIGCONT": 18, "SIGSTOP": 19, "SIGWINCH": 28,
}

// Preempt says when a node switches between its goroutines.
type Preempt struct {
	Strategy Strategy `json:"strategy"`
	// Loops lets a loop with no calls be preempted.
	Loops bool `json:"loops"`
	// Every is the number of calls between switches: exact for calls, the mean for random, and for pct the length
	// of the stretch that holds Depth-1 changes of priority. With 0, the seed chooses.
	Every int `json:"every"`
	// Depth is how many ordering constraints a bug may need for pct to aim at it.
	Depth int `json:"depth"`
}

// Strategy is a way of scheduling goroutines.
type Strategy string

// The strategies.
const (
	PreemptNone   Strategy = "none"
	PreemptRandom Strategy = "random"
	PreemptPCT    Strategy = "pct"
	PreemptCalls  Strategy = "calls"
)

// Limits bound each machine.
type Limits struct {
	// Memory bounds a process, not counting its mappings. At most MaxMemory.
	Memory Size `json:"memory"`
	// Disk is the capacity of a disk.
	Disk Size `json:"disk"`
	// Busy is how long a process may compute without once waiting before it counts as a runaway.
	Busy Duration `json:"busy"`
	// Retries is how many failing calls of a tight retry loop fit in Duration: such a loop is slowed to that pace. 0 slows none.
	Retries int `json:"retries"`
}

// Bounds on a Plan.
const (
	MaxNodes    = 1000
	MaxMemory   = 2 * GiB
	MaxDuration = 10 * 365 * 24 * Hour
	// MaxLatency leaves room to multiply a latency by the factor of a slow node, and to add many of them up.
	MaxLatency = Hour
)

// Default returns a Plan that lacks only its workload.
func Default() Plan {
	return Plan{
		Version:    Version,
		Workload:   Workload{Clients: 1},
		Properties: Properties{Waive: []string{}},
		Races:      Races{Suppress: []string{}},
		Leaks:      LeaksWarn,
		FailOn:     FailOn{Log: []string{}},
		Duration:   60 * Second,
		StartTime:  DefaultStartTime,
		Faults:     DefaultFaults(),
		Preempt:    Preempt{Strategy: PreemptNone, Loops: true, Depth: 2},
		Limits:     Limits{Memory: 1 * GiB, Disk: 1 * GiB, Busy: 5 * Second, Retries: 250_000},
	}
}

// DefaultStartTime is the StartTime of a Plan that names none.
const DefaultStartTime = "2030-01-01T00:00:00Z"

// DefaultNode returns a Node that lacks only its program.
func DefaultNode(faults NodeFaults) Node { return Node{Restart: RestartOnFailure, Faults: faults} }

// DefaultBlock is the Block of a Redundancy that names none.
const DefaultBlock = 4 * KiB
