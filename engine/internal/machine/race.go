package machine

import (
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/race"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// shadowFactor is how much more memory a program takes with the race detector.
const shadowFactor = 3

// raceCall serves abi.CallRace.
func (c *CPU) raceCall(args *[6]uint64) uint64 {
	if args[0] == abi.RaceInit {
		c.in.space.SetLimit(uint64(min(shadowFactor*c.memoryLimit, plan.MaxMemory)))
	}
	result, fuel := c.races.Call(c.in.space, (*raceListener)(c), args)
	if c.Process.End.Over() {
		panic(errHalt)
	}
	if fuel > 0 {
		c.in.setFuel(c.fuel - fuel)
	}
	return result
}

// RaceListener is the part of the world that hears of data races.
type RaceListener interface {
	// RaceWatches returns the accesses of a process whose stacks are wanted.
	RaceWatches(p *kernel.Process) []race.Watch
	// RaceFound is called in the middle of the later access, which the process has made at a time.
	RaceFound(p *kernel.Process, at plan.Duration, found race.Race)
}

// raceListener is a CPU as its race detector calls it.
type raceListener CPU

func (l *raceListener) Watches() []race.Watch { return l.world.RaceWatches(l.Process) }
func (l *raceListener) Found(r race.Race)     { l.world.RaceFound(l.Process, l.now(), r) }

func (l *raceListener) GiveUp(reason string) {
	l.Process.End = kernel.End{Cause: kernel.Unsupported, Detail: reason}
}
