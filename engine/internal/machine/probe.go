package machine

import (
	"time"

	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/overlays/abi"
)

// This file serves the probes of a guest that the debugger runs, and makes a CPU a probe.Process.

// tracer returns nil unless the guest's probes are being followed. A Look is no part of the run.
func (c *CPU) tracer() *probe.Tracer {
	if c.look != nil {
		return nil
	}
	return c.world.Tracer()
}

// enter runs the guest, as core.run does.
func (c *CPU) enter(resume bool) (trap string, err error) {
	if c.in.probes == nil {
		return c.in.run(resume)
	}
	t := c.tracer()
	if c.arm(t); t != nil {
		defer func() { t.Count = c.in.probes[wasm.ProbeCount] }()
	}
	return c.in.run(resume)
}

func (c *CPU) arm(t *probe.Tracer) {
	globals := c.in.probes
	if t == nil {
		clear(globals[:wasm.ProbeLocals])
		return
	}
	globals[wasm.ProbeCount], globals[wasm.ProbeUntil], globals[wasm.ProbeMask] = t.Count, t.Until, uint64(t.Mask(c.Identity()))
}

// probedHostCall is hostCall for a guest with probes. It keeps the count up to date, since a call may record an event or
// run other processes.
func (c *CPU) probedHostCall(args *[8]uint64) (result uint64) {
	t := c.tracer()
	if t == nil {
		return c.hostCall(args)
	}
	if t.Count = c.in.probes[wasm.ProbeCount]; uint32(args[0]) != abi.CallProbe {
		result = c.hostCall(args)
	} else {
		c.in.hit = probe.Hit{
			Process: c, Site: uint32(args[1]), G: args[2], SP: args[3],
			Locals: (*[probe.MaxLocals]uint64)(c.in.probes[wasm.ProbeLocals:]),
			At:     time.Duration(c.end - plan.Duration(c.in.fuel())*c.cost),
		}
		t.Hit(&c.in.hit)
	}
	c.arm(t)
	return result
}

// Identity implements probe.Process.
func (c *CPU) Identity() probe.Identity {
	return probe.Identity{Node: c.Process.Host.Name, PID: c.Process.ID()}
}

// Read implements probe.Process.
func (c *CPU) Read(address, size uint64) ([]byte, bool) {
	if size == 0 || size > c.in.space.Extent(address) {
		return nil, size == 0
	}
	return c.in.space.Buffer()[address:][:size], true
}

// Suspended implements probe.Process.
func (c *CPU) Suspended() (g, sp uint64) {
	return c.in.globals[globalG], uint64(uint32(c.in.globals[wasm.GlobalSP]))
}

// Unwind implements probe.Process.
func (c *CPU) Unwind(tables probe.Tables, pc, sp uint64, limit int) []probe.Frame {
	stacks := wasm.NewStacks(c.in.space.Buffer()[:c.in.space.HeapSize()], tables.Lines, tables.FuncData, tables.FirstPC)
	return stacks.Unwind(pc, sp, limit)
}
