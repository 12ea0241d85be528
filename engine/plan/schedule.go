package plan

// Fault is one thing that went wrong in a run. A list of them is a schedule: given the same seed, a world that
// follows the schedule repeats the run that recorded it, and one that follows part of it suffers only that part.
type Fault struct {
	// At is when the fault struck. It decides when a timed fault strikes again, and is only a note on the others.
	At   Duration `json:"at"`
	Kind Kind     `json:"kind"`
	// Node is empty for a fault of the whole world.
	Node string `json:"node,omitempty"`
	// Op, for a fault that strikes an operation, says which: the node's Op'th that this kind could strike, from 1.
	Op uint64 `json:"op,omitempty"`
	// For is how long the fault lasts; after a death, how long the node stays down.
	For Duration `json:"for,omitzero"`
	// By is how far a clock moves, how much latency a link or DNS gains, or how old stale answers are.
	By Duration `json:"by,omitzero"`
	// Amount is how many times slower a node is, or a clock's drift in parts per billion.
	Amount int64 `json:"amount,omitempty"`
	// Bandwidth is the bytes a second that a throttle leaves.
	Bandwidth Size `json:"bandwidth,omitempty"`
	// Mode is one of the Modes of the kind's Spec.
	Mode Mode `json:"mode,omitempty"`
	// Cuts are the links that a network fault strikes.
	Cuts []Cut `json:"cuts,omitempty"`
	// Salt seeds the details, such as which unsynced writes survive.
	Salt uint32 `json:"salt,omitempty"`
	// Note says what came of the fault, in words. It is ignored when a schedule is followed.
	Note string `json:"note,omitempty"`
}

// Cut is the links from each of some machines to each of some others, in that direction only.
type Cut struct {
	From []string `json:"from"`
	To   []string `json:"to"`
}

// Kind is a kind of Fault. Its name is the config's key, less any "_per_sec".
type Kind string

// Mode is one of the ways in which a Kind can strike.
type Mode string
