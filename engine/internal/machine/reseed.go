package machine

import (
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// Reseed draws anew, from the world's seed, all that a suspended process will choose at random: its preemptions, and
// the runtime's generators, which serve math/rand, the order of maps and select.
func (c *CPU) Reseed() {
	p := c.Process
	c.stream = rng.New(p.Host.Env.Seed, "preempt", p.Host.Name, strconv.Itoa(p.ID()))
	switch c.strategy {
	case plan.PreemptRandom:
		c.switchAt = c.spent() + 1 + c.stream.Exponential(c.every)
	case plan.PreemptPCT:
		c.reshuffleAt = c.spent()
	}
	if shared := c.in.shared; shared.Random != 0 {
		stream := rng.New(p.Host.Env.Seed, "runtime", p.Host.Name)
		stream.Fill(c.in.at(uint64(shared.Random), abi.RandomSize))
		stream.Fill(c.in.at(uint64(shared.CheapRandom), 8))
	}
}

// Rescale implements Executor.
func (c *CPU) Rescale(config *plan.Preempt) { c.every = newPreempter(config, c.Process).every }

// StopPreempting implements Executor.
func (c *CPU) StopPreempting() {
	c.strategy, c.switchAt, c.reshuffleAt = plan.PreemptNone, never, never
	c.in.shared.Order = abi.OrderFIFO
}
