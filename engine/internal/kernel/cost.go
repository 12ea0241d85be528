package kernel

import "github.com/seedfall/seedfall/engine/plan"

// cpuCost is the virtual CPU time that a call takes. All of the kernel's work must be added to it. Work that is free
// would let a guest keep the runner busy while no virtual time passes.
type cpuCost plan.Duration

const (
	// callCost is what every call takes, in nanoseconds.
	callCost           = 400
	bytesPerNanosecond = 4
)

func (c *cpuCost) add(d plan.Duration) { *c += cpuCost(d) }

// addBytes adds the time that it takes to move or compare n bytes.
func (c *cpuCost) addBytes(n int) { *c += cpuCost(n / bytesPerNanosecond) }
