package machine

import (
	"math"
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// preempter decides when a process switches goroutines. Its positions are amounts of fuel spent.
type preempter struct {
	strategy plan.Strategy
	loops    bool
	order    uint32
	every    int64
	depth    int
	stream   rng.Stream

	switchAt, reshuffleAt int64
	// switches counts them: under pct, in the current stretch.
	switches int
}

const (
	never = math.MaxInt64
	// minGap leaves a goroutine time to get somewhere, as being resumed costs fuel too.
	minGap = 8
	// schedulerFuel is more than a switch between goroutines costs.
	schedulerFuel = 256
)

func newPreempter(config *plan.Preempt, process *kernel.Process) preempter {
	p := preempter{
		strategy: config.Strategy, loops: config.Loops, every: int64(config.Every), depth: config.Depth,
		stream:   rng.New(process.Host.Env.Seed, "preempt", process.Host.Name, strconv.Itoa(process.ID())),
		switchAt: never, reshuffleAt: never,
	}
	// No one scale suits every race, so unless the config names one each seed picks its own.
	scale := func(minLog2, maxLog2 int64) {
		if p.every == 0 {
			least := int64(1) << p.stream.Between(minLog2, maxLog2-1)
			p.every = p.stream.Between(least, 2*least)
		}
		p.every = max(p.every, minGap)
	}
	switch p.strategy {
	case plan.PreemptRandom:
		scale(6, 14)
		p.order, p.switchAt = abi.OrderRandom, p.stream.Exponential(p.every)
	case plan.PreemptCalls:
		scale(6, 14)
		p.switchAt = p.every
	case plan.PreemptPCT:
		scale(10, 18)
		p.order, p.reshuffleAt, p.every = abi.OrderPriority, 0, max(p.every, schedulerFuel)
	}
	return p
}

func (p *preempter) nextInterrupt() int64 { return min(p.switchAt, p.reshuffleAt) }

// interrupts returns those that are due, and plans the next.
func (p *preempter) interrupts(spent int64) (bits uint32) {
	if spent >= p.reshuffleAt {
		p.reshuffleAt, p.switches = spent+p.every, 0
		p.switchAt = p.changePoint(spent)
		return abi.InterruptReshuffle
	}
	if spent < p.switchAt {
		return 0
	}
	p.switches++
	switch p.strategy {
	case plan.PreemptRandom:
		p.switchAt = spent + 1 + p.stream.Exponential(p.every)
	case plan.PreemptCalls:
		// A fixed period can lock on to the scheduler's own work, and stop each goroutine just as it is resumed.
		p.switchAt = spent + p.every
		if p.switches%16 == 0 {
			p.switchAt += schedulerFuel
		}
	default:
		p.switchAt = p.changePoint(spent)
	}
	return abi.InterruptSwitch
}

// changePoint draws the first of the changes of priority that remain in this stretch.
func (p *preempter) changePoint(spent int64) int64 {
	first := int64(never)
	for range p.depth - 1 - p.switches {
		first = min(first, p.stream.Between(spent+1, p.reshuffleAt))
	}
	return first
}
