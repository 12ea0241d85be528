package plan

// Timing says when the faults that have a rate strike, and for how long. With the zero Timing, each strikes at a random
// time that has nothing to do with the programs or with other faults, and its length is uniform in its range.
type Timing struct {
	// Aim is the share of faults that wait for one of AimAt, and not for a random time.
	Aim   Chance   `json:"aim"`
	AimAt []Target `json:"aim_at"`
	// Burst is the chance that a fault brings another with it, mostly on the same node.
	Burst Chance `json:"burst"`
	// Flap is the chance that a fault comes back soon after it has ended.
	Flap Chance `json:"flap"`
	// LongTail is the chance that a fault's length is drawn from beyond its range, up to Longest.
	LongTail Chance   `json:"long_tail"`
	Longest  Duration `json:"longest"`
	// Calm is the share of the Plan's Duration, at its end, in which no fault strikes or is in force.
	Calm Chance `json:"calm"`
}

// Target is something that a fault can be aimed at.
type Target string

// The targets.
const (
	AtBoot    Target = "boot"    // one of a process's first changes to its disk
	AtWrite   Target = "write"   // just after a write to a file
	AtSync    Target = "sync"    // just after a sync
	AtFile    Target = "file"    // just after a file is created, renamed, resized or removed
	AtSend    Target = "send"    // just after a send
	AtConnect Target = "connect" // just after a new connection
	AtRare    Target = "rare"    // code that a process has seldom run
	AtHeal    Target = "heal"    // just after another fault has ended
	AtBusiest Target = "busiest" // the node that sends the most, such as a leader
)

func defaultTiming() Timing {
	return Timing{AimAt: []Target{AtBoot, AtWrite, AtSync, AtFile, AtSend, AtConnect, AtRare, AtHeal, AtBusiest}, Longest: 60 * Second}
}
