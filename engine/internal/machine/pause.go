package machine

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/waits"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// PauseListener is the part of the world that keeps the time of paused goroutines.
type PauseListener interface {
	// PauseGoroutine says that a goroutine has stopped for a pause. If the answer is true, ResumeGoroutine must follow.
	PauseGoroutine(p *kernel.Process, pause faults.Pause, goroutine uint64, place waits.Place) bool
	// EndGoroutinePauses asks for all of a process's goroutines to be resumed now.
	EndGoroutinePauses(p *kernel.Process)
}

// pauser has the goroutines of a process that a fault holds.
type pauser struct {
	// chosen is the pause of the goroutine that is on its way from a stop to abi.CallPause. Its Kind is empty if none is.
	chosen faults.Pause
	// paused is oldest first.
	paused []pausedGoroutine
	// pausedAt is the fuel that had been spent when the latest was paused.
	pausedAt int64
}

type pausedGoroutine struct{ salt, token uint32 }

// maxSpin is how long a process may compute without a break before its pauses end. It is probably spinning until a paused
// goroutine does something, which would only burn CPU, and might be taken for a runaway.
const maxSpin = int64(10 * plan.Millisecond / FuelCost)

// watchStops tells the guest whether to call at each stop.
func (c *CPU) watchStops() {
	c.in.shared.Watch = 0
	if host := c.Process.Host; host.Env.Faults.WatchesStops(host.Index) {
		c.in.shared.Watch = 1
	}
}

// reachStop serves the call of a stop, whose site is its id<<32 | the address of its counter. It returns whether to call
// asyncPreempt. If not, the guest cannot tell that it has called.
func (c *CPU) reachStop(site uint64) uint64 {
	if c.haltAt != 0 {
		return 0
	}
	host := c.Process.Host
	count := binary.LittleEndian.Uint32(c.in.at(uint64(uint32(site)), 4))
	pause, chosen := host.Env.Faults.ReachStop(host.Env.Now, c.now(), host.Index, faults.Stop{ID: int64(site >> 32), Count: count})
	c.watchStops()
	if !chosen {
		return 0
	}
	c.chosen, c.in.shared.Pause = pause, 1
	return 1
}

// pause serves abi.CallPause.
func (c *CPU) pause() int64 {
	pause, a := c.chosen, &c.call.args
	c.chosen = faults.Pause{}
	text := func(packed uint64) string {
		return strings.ToValidUTF8(string(c.in.at(packed&(1<<32-1), min(packed>>32, longestText))), "")
	}
	if pause.Kind == "" || !c.world.PauseGoroutine(c.Process, pause, a[0], waits.Place{Function: text(a[1]), File: text(a[2]), Line: int(uint32(a[3]))}) {
		return 0
	}
	c.paused, c.pausedAt = append(c.paused, pausedGoroutine{pause.Salt, c.call.token}), c.spent()
	return abi.Parked
}

// endPausesIfSpinning is called at each abi.CallPoll.
func (c *CPU) endPausesIfSpinning() {
	if len(c.paused) > 0 && c.spent()-max(c.idleAt, c.pausedAt) > maxSpin {
		c.world.EndGoroutinePauses(c.Process)
	}
}

// ResumeGoroutine implements Executor.
func (c *CPU) ResumeGoroutine(salt uint32) bool {
	i := slices.IndexFunc(c.paused, func(g pausedGoroutine) bool { return g.salt == salt })
	if i < 0 {
		return false
	}
	c.Process.Resume(c.paused[i].token)
	c.paused = slices.Delete(c.paused, i, i+1)
	return true
}
