package machine

import (
	"cmp"
	"encoding/binary"
	"errors"

	"github.com/seedfall/seedfall/engine/internal/intrinsic"
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/engine/internal/race"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/overlays/abi"
)

// World is what a CPU needs of everything around it.
type World interface {
	// Horizon returns when the next thing is due elsewhere. It is asked between any two calls of the kernel.
	Horizon() plan.Duration
	RaceListener
	PauseListener
	// Tracer returns nil unless a debugger follows the world.
	Tracer() *probe.Tracer
}

// CPU is the Executor of a wasm program.
//
// Between calls a process runs ahead of the world, on a clock of its own. A call that others could notice waits until
// the world has caught up, and if that is not at once the process is suspended. It cannot tell the difference.
type CPU struct {
	Process *kernel.Process
	Halt

	program *Program
	in      *instance
	world   World
	started bool
	watched bool // by WatchIdle
	// call is the call that it is suspended in.
	call call
	// look is nil except during Look.
	look *look
	meter
	preempter
	pauser
	// races is used only by a program that was built with the race detector.
	races       race.Detector
	memoryLimit plan.Size
}

type call struct {
	number, token uint32
	args          kernel.Args
	// at is when it was made, and until when a CallPoll stops waiting.
	at, until plan.Duration
	pending   bool
}

// waits reports whether the call is the runtime saying that it has nothing to do.
func (c *call) waits() bool { return c.number == abi.CallPoll && c.args[2] != 0 }

// Start returns the CPU of a process that has no memory yet, which is due now.
func Start(program *Program, world World, process *kernel.Process, p *plan.Plan) (*CPU, error) {
	in, err := program.acquire(program.image)
	if err != nil {
		return nil, err
	}
	in.space.SetLimit(uint64(p.Limits.Memory))
	clear(in.globals[:])
	c := &CPU{Process: process, program: program, in: in, world: world}
	process.Memory.Space = in.space
	in.cpu, c.memoryLimit = c, p.Limits.Memory
	c.call.at, c.call.until = process.Host.Env.Now, process.Host.Env.Now
	c.meter = meter{maxBusy: int64(p.Limits.Busy / FuelCost)}
	c.preempter = newPreempter(&p.Preempt, c.Process)
	in.shared.Order = c.order
	return c, nil
}

// Close gives the instance back to its pool. Reap the process first.
func (c *CPU) Close() { c.program.release(c.in) }

// Over implements Executor.
func (c *CPU) Over() bool { return c.Process.End.Over() || c.Trap != "" || c.Runaway }

// Halted implements Executor.
func (c *CPU) Halted() Halt { return c.Halt }

// WatchIdle implements Executor.
func (c *CPU) WatchIdle(on bool) { c.watched = on }

// Idle implements Executor.
func (c *CPU) Idle() (since plan.Duration, idle bool) {
	return c.call.at, c.watched && c.call.waits() && !c.Process.HasEvents() && c.Process.NextCompletion() == queue.Never
}

// Next implements Executor.
func (c *CPU) Next(paused bool) plan.Duration {
	if paused || c.Process.Stopped {
		return c.Process.NextCompletion()
	}
	return min(c.Process.NextCompletion(), c.due())
}

// due returns when the current call is to be served.
func (c *CPU) due() plan.Duration {
	if c.Process.HasEvents() {
		return max(c.call.at, c.Process.Host.Env.Now)
	}
	return max(c.call.until, c.Process.Host.Env.Now)
}

// Step implements Executor.
func (c *CPU) Step() error {
	if c.Process.NextCompletion() <= c.Process.Host.Env.Now {
		c.Process.Complete()
		return nil
	}
	return c.run()
}

// resultOffset is where the runtime expects the result of its host call: above the stack pointer and 8 arguments.
const resultOffset = 64

func (c *CPU) run() error {
	c.setTime(c.Process.Host.Env.Now)
	resume := c.started
	if resume {
		result := c.serve()
		if c.Process.End.Over() {
			return c.in.space.Err()
		}
		sp := uint64(uint32(c.in.globals[wasm.GlobalSP]))
		binary.LittleEndian.PutUint64(c.in.at(sp+resultOffset, 8), uint64(result))
	}
	c.watchStops()
	c.started, c.call.pending, c.in.globals[wasm.GlobalPause] = true, false, 0
	switch trap, err := c.enter(resume); {
	case err != nil && !errors.Is(err, errHalt):
		return err
	case err != nil, c.Process.End.Over(), c.call.pending && (trap == "" || c.call.number == abi.CallExit):
		// The runtime may exit from a place that cannot be unwound.
	default:
		c.Trap = cmp.Or(trap, "the program returned from its entry point")
	}
	return c.in.space.Err()
}

// errHalt unwinds a process that cannot be suspended, and will never run again.
var errHalt = errors.New("halted")

// hostCall is the guest's one import. Its arguments are the call's number, six of the call's own, and a token.
func (c *CPU) hostCall(args *[8]uint64) uint64 {
	number := uint32(args[0])
	if number == intrinsic.CallIndexByte || number == intrinsic.CallMismatch {
		at, ok := intrinsic.Scan(number, c.in.space, args[1], args[2], args[3])
		if !ok {
			return 0
		}
		c.in.setFuel(c.in.fuel() - int64(at/wasm.BytesPerFuel))
		return at + 1
	}
	if c.look != nil {
		return c.look.hostCall(args)
	}
	if number == intrinsic.CallKeyLog {
		c.Process.Host.Env.TLSKey(intrinsic.KeyLog(c.in.space, args[1]))
		return 0
	}
	c.fuel = c.in.fuel()
	if number == abi.CallRefuel && args[1] > abi.SiteAtomic {
		return c.reachStop(args[1])
	}
	if number == abi.CallRefuel {
		return c.refuel(args[1])
	}
	if number == abi.CallRace {
		return c.raceCall((*[6]uint64)(args[1:7]))
	}
	if number >= intrinsic.FirstCall {
		cost := c.in.intrinsics.Run(number, c.in.space, args[1])
		c.in.setFuel(c.fuel - int64(cost))
		return uint64(min(cost, 1))
	}
	c.call = call{number: number, token: uint32(args[7]), args: kernel.Args(args[1:7])}
	if kernel.Private(number) && number != abi.CallPause {
		result := c.serve()
		if c.Process.End.Over() {
			panic(errHalt)
		}
		return uint64(result)
	}
	if c.catchUp() {
		if result := c.serve(); !c.Process.End.Over() {
			return uint64(result)
		}
	}
	c.call.pending, c.in.globals[wasm.GlobalPause] = true, 1
	return 0
}

// catchUp moves the world's clock forward to the time of the current call, and reports whether it could. It cannot if
// something else is due earlier, and the process must then be suspended.
func (c *CPU) catchUp() bool {
	p := c.Process
	if c.haltAt != 0 {
		return true
	}
	c.call.at = c.now()
	c.call.until = c.call.at
	if c.call.waits() {
		c.idleAt, c.call.until = c.spent(), c.wakeTime()
		if c.watched {
			return false
		}
	}
	for !p.Stopped && !p.End.Over() {
		horizon, completion := c.world.Horizon(), p.NextCompletion()
		due := c.due()
		if min(completion, due) >= horizon {
			break
		}
		if p.Host.Env.Now = min(completion, due); completion <= due {
			p.Complete()
			continue
		}
		if due != c.call.at {
			c.setTime(due)
		}
		return true
	}
	return false
}

// wakeTime returns when the current call, which waits, reaches its deadline on the machine's monotonic clock.
func (c *CPU) wakeTime() plan.Duration {
	deadline := int64(c.call.args[2])
	if deadline < 0 {
		return queue.Never
	}
	return max(c.call.at, c.Process.Host.Clock.When(deadline))
}

// serve passes the current call to the kernel, and charges for it.
func (c *CPU) serve() int64 {
	switch c.call.number {
	case abi.CallPause:
		return c.pause()
	case abi.CallPoll:
		c.endPausesIfSpinning()
	}
	c.Process.CPUTime = plan.Duration(c.spent()) * FuelCost
	result, cost := c.Process.Call(c.call.number, &c.call.args, c.call.token)
	if cost > 0 {
		c.fuel -= int64(cost / FuelCost)
		c.in.setFuel(c.fuel)
	}
	if c.in.space.Err() != nil {
		c.Process.Signal(kernel.SIGKILL)
	}
	return result
}
