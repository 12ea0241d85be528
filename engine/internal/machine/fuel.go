package machine

import (
	"encoding/binary"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// FuelCost is the virtual time that a unit of fuel takes on a healthy machine: one call, or one turn of a loop.
const FuelCost plan.Duration = 4

const (
	// firstRetry is the fuel after which an interrupt that was not taken is tried again. It doubles up to a Quantum.
	firstRetry = 16
	// dumpFuel is what a process may spend on printing its goroutines, and dumpFuelPerByte of its heap on counting them.
	dumpFuel        = 16 << 20
	dumpFuelPerByte = 2
)

// meter is a process's clock. The guest counts fuel down, and both sides work out the time from what is left.
type meter struct {
	// fuel is what was left when the guest last called. It may be negative.
	fuel int64
	// When fuel reaches 0, the process will have spent granted units in all, and the time will be end. Each unit takes
	// cost.
	granted   int64
	end, cost plan.Duration

	// These are moments, in units of fuel spent: when it last waited, when it must next poll, and when a dump is cut
	// short.
	idleAt, pollAt, haltAt int64
	// maxBusy is limits.busy, in fuel.
	maxBusy int64
	// retry is the fuel until an interrupt that was not taken is raised again.
	retry int64
}

func (m *meter) spent() int64       { return m.granted - m.fuel }
func (m *meter) now() plan.Duration { return m.end - plan.Duration(m.fuel)*m.cost }

// setTime sets the guest's clocks. What it writes depends only on end, so setting them to what they read changes nothing.
func (c *CPU) setTime(now plan.Duration) {
	p, shared := c.Process, c.in.shared
	c.cost = FuelCost * plan.Duration(p.Host.Slowdown)
	c.end = now + plan.Duration(c.fuel)*c.cost
	shared.FuelEnd, shared.FuelCost = int64(c.end), int64(c.cost)
	shared.MonotonicStart, shared.MonotonicDrift = p.Host.Clock.MonotonicStart, p.Host.Clock.MonotonicDrift
	shared.WallEnd, shared.WallCost = p.Host.Clock.Wall(c.end), int64(c.cost)<<abi.WallShift
	if drift := p.Host.Clock.WallDrift(); drift != 0 {
		shared.WallCost += int64(c.cost) * (drift << abi.WallShift / int64(plan.Second))
	}
}

// SetRates changes the drifts of the machine's clocks. The process may have run ahead of the world and read them, so the
// change counts from where it has got to.
func (c *CPU) SetRates(drift, monotonicDrift int64) {
	c.Process.Host.Clock.SetRates(max(c.Process.Host.Env.Now, c.call.at), drift, monotonicDrift)
	if c.call.waits() {
		c.call.until = c.wakeTime()
	}
}

// refuel raises the interrupts that are due and grants fuel up to the next. It returns whether to call asyncPreempt.
func (c *CPU) refuel(site uint64) uint64 {
	shared, spent, now := c.in.shared, c.spent(), c.now()
	switch {
	case c.haltAt != 0 && spent >= c.haltAt:
		panic(errHalt)
	case c.haltAt == 0 && spent-c.idleAt > c.maxBusy:
		c.Runaway = true
		c.requestDump()
	}
	if shared.Interrupt == 0 {
		c.retry = firstRetry
	}
	if spent >= c.pollAt {
		// The runtime takes no interrupts until it has started.
		if c.pollAt != 0 {
			shared.Interrupt |= abi.InterruptPoll
		}
		c.pollAt = spent + abi.Quantum
	}
	shared.Interrupt |= c.interrupts(spent)

	c.fuel = min(c.pollAt, c.nextInterrupt()) - spent - 1
	preempt := uint64(0)
	if shared.Interrupt != 0 {
		c.fuel, c.retry = min(c.fuel, c.retry), min(2*c.retry, abi.Quantum)
		c.poisonStackGuard()
		if site != abi.SitePlain {
			preempt, shared.MaySwitch = 1, 0
			if site == abi.SiteAtomic || c.loops {
				shared.MaySwitch = 1
			}
		}
	}
	c.granted = spent + c.fuel
	c.in.setFuel(c.fuel)
	c.setTime(now)
	return preempt
}

// poisonStackGuard makes the running goroutine enter the scheduler at its next call, as the runtime's sysmon thread would.
func (c *CPU) poisonStackGuard() {
	shared := c.in.shared
	if shared.Running == 0 {
		return
	}
	if g := binary.LittleEndian.Uint64(c.in.at(uint64(shared.Running), 8)); g != 0 {
		c.in.at(g+uint64(shared.PreemptOffset), 1)[0] = 1
		binary.LittleEndian.PutUint64(c.in.at(g+abi.StackGuardOffset, 8), abi.StackPreempt)
	}
}
