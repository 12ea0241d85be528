package plan

// Overrides are what a schedule changes of a Plan.
type Overrides struct {
	// Args, unless it is empty, replaces the arguments of the workload.
	Args []string `json:"args,omitempty"`
	// Duration, unless it is 0, replaces the Plan's.
	Duration Duration `json:"duration,omitzero"`
	// PreemptUntil has machines whose goroutines are preempted only until a time.
	PreemptUntil map[string]Duration `json:"preempt_until,omitempty"`
	Sabotage     Sabotage            `json:"sabotage,omitempty"`
}

// Sabotage is a way of breaking every node that no program can survive, to see whether its test notices.
type Sabotage string

// The kinds of Sabotage.
const (
	SabotageFsync   Sabotage = "fsync"   // no sync makes anything durable
	SabotageDirsync Sabotage = "dirsync" // nor does a sync of a directory, though that of a file does
	SabotageAmnesia Sabotage = "amnesia" // a node has a new disk at every boot
)

// Sabotages lists every Sabotage.
var Sabotages = []Sabotage{SabotageFsync, SabotageDirsync, SabotageAmnesia}
