package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/check"
	"github.com/seedfall/seedfall/internal/check/isolation"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Bounds that package plan does not name.
const (
	maxRate  = 1000
	minEvery = 10
)

// A rule is what the Go type of a key does not say. The decoder and the JSON schema both follow it.
type rule struct {
	doc      string
	required bool
	// min and max bound a number, size or duration, or each one in a list or range. Max 0 leaves the type's own bound.
	min, max float64
	// oneOf lists the values of a string, or of each one in a list.
	oneOf []string
}

// rules has an entry for each key, under the name of the struct that declares it.
var rules = withFaultKeys(map[string]rule{
	"Plan.version":      {doc: "The version of the config format.", min: 1, max: plan.Version},
	"Plan.nodes":        {doc: "The machines of the system under test, by host name."},
	"Plan.workload":     {doc: "The program that drives the nodes. Exit 0 passes, and anything else fails.", required: true},
	"Plan.finally":      {doc: "A program that runs once the workload has passed, faults have stopped and the nodes are back."},
	"Plan.duration":     {doc: "The virtual time within which the workload must end.", min: 1},
	"Plan.faults":       {doc: "What may go wrong. Faults that are not named are off."},
	"Plan.shared_start": {doc: "Runs every seed alike, with no faults, until a program calls sim.SetupComplete, so that a sweep boots only once."},
	"Plan.swarm":        {doc: "Lets each seed turn kinds of fault off and rescale the rest."},
	"Plan.links":        {doc: "Latencies between particular machines. The last entry that matches wins."},
	"Plan.redundant":    {doc: "Groups of files that hold copies of the same data, for scribble_per_sec."},
	"Plan.admin":        {doc: "What an operator does while the workload runs."},
	"Plan.preempt":      {doc: "When a node switches between its goroutines."},
	"Plan.limits":       {doc: "Limits on each machine."},

	"Plan.history":    {doc: "How to judge the operations that programs record with package sim."},
	"Plan.properties": {doc: "How the sweep judges the properties that programs state."},
	"Plan.races":      {doc: "Which data races to overlook, if the test has the race detector."},
	"Plan.leaks": {
		doc:   "What goroutines that can never run again do to a run that would pass.",
		oneOf: text.Strings(plan.LeaksOff, plan.LeaksWarn, plan.LeaksFail),
	},
	"Plan.fail_on":    {doc: "Which symptoms fail a run. The others only warn."},
	"Plan.start_time": {doc: "The date and time at which a run starts, from 1971 to 2099."},
	"Plan.golden":     {doc: "Outputs to compare with golden files, by the file's path in the test's package."},

	"FailOn.handler_panic": {doc: "A panic in a node's HTTP handler, which its server has recovered."},
	"FailOn.bad_shutdown":  {doc: "A node that ignores SIGTERM for term_grace, or exits with a failing status while it shuts down."},
	"FailOn.crash_loop":    {doc: "A node that keeps failing and restarting, with no fault to explain that."},
	"FailOn.log":           {doc: "Text that no line of any machine's output may contain. A * matches any text."},

	"RequestScope.from": {doc: "The callers. Empty means all."},
	"RequestScope.to":   {doc: "The machines that they ask. Empty means all."},
	"RequestScope.path": {doc: "A path such as '/orders/*', a method and a path, a statement or a command. A * matches any text. Empty means all."},

	"History.model": {doc: "What the operations act on.", oneOf: check.Models()},
	"History.consistency": {
		doc:   "The isolation level of a transactional model. The default is the strongest.",
		oneOf: check.Levels(isolation.ListAppend),
	},
	"History.max_steps": {doc: "The steps after which the search gives up, or 0 for 200 million.", max: 2_000_000_000},
	"Properties.waive":  {doc: "Messages of properties that need not run or hold in any seed. A * matches any text."},
	"Races.suppress":    {doc: "Packages and functions. A race is overlooked if the stack of either access has one. A * matches any text."},
	"Output.node":       {doc: "The machine that writes it.", required: true},
	"Output.path":       {doc: "A file as it is when the run ends, or /dev/stdout or /dev/stderr.", required: true},

	"Workload.clients":     {doc: "How many machines run the workload at once.", min: 1, max: plan.MaxClients},
	"Workload.after_setup": {doc: "Holds the workload back until a node calls SetupComplete."},
	"Faults.after_setup":   {doc: "Holds faults back until a program calls SetupComplete, and counts after and until from then."},

	"Program.binary": {doc: "A key of the rule's binaries.", required: true},
	"Program.args":   {doc: "The arguments, without the program's name."},
	"Program.env":    {doc: "Environment variables."},
	"Workload.files": {doc: "Text files on the disk at the start, by absolute path."},

	"Node.files": {doc: "Text files on the disk at the start and after replace_disk, by absolute path."},
	"Node.restart": {
		doc:   "When a node that has stopped starts again.",
		oneOf: text.Strings(plan.RestartOnFailure, plan.RestartAlways, plan.RestartNever),
	},
	"Node.expected_exits":       {doc: "Exit codes that are no failure.", min: 1, max: 255},
	"Node.may_exit_on_io_error": {doc: "Excuses any exit or panic of a process that was given an injected EIO or ENOSPC, or had no descriptor for a file."},
	"Node.checker":              {doc: "A program that runs on the node's disk before every restart, and must exit 0."},
	"Node.standby":              {doc: "Keeps the node off until an admin action adds it."},
	"Node.reliable":             {doc: "Keeps every fault from this machine, as for a stand-in of an outside API. Its links and requests still fail."},
	"Node.faults":               {doc: "Overrides the config's faults for this node."},

	"Link.from":    {doc: "The machines at one end. Empty means all."},
	"Link.to":      {doc: "The machines at the other end. Empty means all."},
	"Link.latency": {doc: "The one-way delay, in both directions.", required: true, max: float64(plan.MaxLatency)},

	"Redundancy.copies": {doc: "Two or more files or directories that hold the same data at the same offsets.", required: true},
	"Redundancy.block":  {doc: "The unit that the program repairs.", min: 1, max: float64(plan.GiB)},
	"Copy.node":         {doc: "The node that holds the copy.", required: true},
	"Copy.path":         {doc: "The absolute path of a file or directory.", required: true},

	"Action.at": {doc: "When to act, counted from the start of the workload.", required: true},
	"Action.do": {
		doc:      "What to do.",
		required: true,
		oneOf:    text.Strings(plan.DoSignal, plan.DoAdd, plan.DoRemove, plan.DoRestart, plan.DoReplaceDisk),
	},
	"Action.nodes":  {doc: "The nodes to act on, in order.", required: true},
	"Action.gap":    {doc: "The time between nodes. For restart and replace_disk it runs from when the last came back."},
	"Action.signal": {doc: "The signal to send.", oneOf: slices.Sorted(maps.Keys(plan.Signals))},
	"Action.binary": {doc: "The binary that the nodes run from now on."},
	"Action.args":   {doc: "The arguments that the nodes get from now on."},

	"Preempt.strategy": {
		doc:   "How goroutines are chosen and interrupted.",
		oneOf: text.Strings(plan.PreemptNone, plan.PreemptRandom, plan.PreemptPCT, plan.PreemptCalls),
	},
	"Preempt.loops": {doc: "Lets a loop with no calls be preempted."},
	"Preempt.every": {doc: "Calls between switches: at least 10, or 0 to let the seed choose.", max: 4_000_000},
	"Preempt.depth": {doc: "How many ordering constraints a bug may need for pct to aim at it.", min: 1, max: 100},

	"Limits.memory":  {doc: "The memory of a process.", min: float64(16 * plan.MiB), max: float64(plan.MaxMemory)},
	"Limits.disk":    {doc: "The capacity of a disk.", min: float64(64 * plan.KiB), max: float64(1024 * plan.GiB)},
	"Limits.busy":    {doc: "How long a process may compute without waiting before it counts as a runaway.", min: 1},
	"Limits.retries": {doc: "A loop that repeats a failing system call with no pause is slowed, so that this many of them take `duration`. 0 slows none.", max: 1e9},

	"Faults.after":            {doc: "No fault is injected before this, counted from the start of the workload."},
	"Faults.until":            {doc: "No fault is injected after this. 0 means no limit."},
	"Faults.during_boot":      {doc: "Counts after and until from the nodes' first boot, so that faults can hit it."},
	"Faults.max_down":         {doc: "The most nodes that faults keep down or paused at once. 0 means no limit.", max: plan.MaxNodes},
	"Faults.latency":          {doc: "The one-way delay of a packet.", max: float64(plan.MaxLatency)},
	"Faults.partition_shapes": {doc: "The shapes that a partition may take.", oneOf: text.Strings(plan.DefaultFaults().PartitionShapes...)},
	"Faults.requests":         {doc: "The only requests that lost_answer, lost_request, late_request and http_error hit. Empty means all."},
	"Faults.use_dns":          {doc: "Serves the machines' names from DNS and not /etc/hosts, as any DNS or address fault does."},

	"NodeFaults.restart_delay": {doc: "How long a node stays down."},
	"NodeFaults.fs_model": {
		doc: "The file system, which decides what unsynced changes a power loss keeps.",
		oneOf: text.Strings(plan.Ext4Ordered, plan.Ext4NoDelalloc, plan.Ext4Journal, plan.XFS, plan.Btrfs,
			plan.DirReorder, plan.PageIndependent),
	},
	"NodeFaults.disk_bandwidth": {doc: "The bytes that the disk moves in a second. 0 means no limit.", max: float64(plan.MaxBandwidth)},
	"NodeFaults.link_bandwidth": {doc: "The bytes that each of the node's links carries in a second, each way. 0 means no limit.", max: float64(plan.MaxBandwidth)},
	"NodeFaults.strict_dirs":    {doc: "Makes a name durable only once its directory has been fsynced."},
	"NodeFaults.torn_writes":    {doc: "Lets a power loss keep part of one write."},
	"NodeFaults.read_latency":   {doc: "How long a read takes.", max: float64(plan.MaxLatency)},
	"NodeFaults.write_latency":  {doc: "How long a write takes.", max: float64(plan.MaxLatency)},
	"NodeFaults.fsync_latency":  {doc: "How long an fsync takes.", max: float64(plan.MaxLatency)},
})

// withFaultKeys adds timingRules, and the keys of each kind of fault, from its row in package plan.
func withFaultKeys(rules map[string]rule) map[string]rule {
	maps.Copy(rules, timingRules)
	for spec := range plan.Specs() {
		owner := "NodeFaults."
		if spec.Scope == plan.ScopeWorld {
			owner = "Faults."
		}
		for _, key := range spec.Keys() {
			rules[owner+key.Name] = rule{doc: key.Doc, min: key.Min, max: key.Max}
		}
	}
	return rules
}

// The types that are typed in a form of their own, or have a bound of their own.
var (
	durationType = reflect.TypeFor[plan.Duration]()
	rangeType    = reflect.TypeFor[plan.Range]()
	sizeType     = reflect.TypeFor[plan.Size]()

	typeBounds = map[reflect.Type]float64{
		durationType:                   float64(plan.MaxDuration),
		reflect.TypeFor[plan.Rate]():   maxRate,
		reflect.TypeFor[plan.Chance](): 1,
	}
)

// bounds are the least and greatest values of a key, or of its elements, of type t.
func (r rule) bounds(t reflect.Type) (low, high float64) {
	if r.max == 0 {
		return r.min, typeBounds[t]
	}
	return r.min, r.max
}

// A key is a field of one of package plan's structs.
type key struct {
	rule
	name  string
	id    string // in rules
	index []int
	typ   reflect.Type
}

// keysOf lists the keys of a struct, with those of the structs that it embeds.
func keysOf(t reflect.Type) []key {
	var keys []key
	for field := range t.Fields() {
		if field.Anonymous {
			for _, k := range keysOf(field.Type) {
				k.index = slices.Concat(field.Index, k.index)
				keys = append(keys, k)
			}
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		id := t.Name() + "." + name
		keys = append(keys, key{rules[id], name, id, field.Index, field.Type})
	}
	return keys
}
