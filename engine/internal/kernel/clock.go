package kernel

import (
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// Epoch is true time at the start of a run whose plan names no other, in nanoseconds since 1970: 2030-01-01 00:00:00 UTC.
const Epoch = 1_893_456_000 * int64(plan.Second)

// Clock is how a machine's clocks differ from true time. Rates are in parts per billion.
type Clock struct {
	// Start is true time at time 0, less Epoch.
	Start plan.Duration
	// Skew is how far the wall clock is off at time 0, plus every jump since.
	Skew plan.Duration
	// Drift is the rate at which the wall clock alone gains.
	Drift int64
	// MonotonicDrift is the rate at which the oscillator gains, and with it both clocks and every timer.
	MonotonicDrift int64
	// MonotonicStart is what the monotonic clock would have read at time 0.
	MonotonicStart int64
}

// WallDrift returns the whole rate at which the wall clock gains.
func (c Clock) WallDrift() int64 { return c.Drift + c.MonotonicDrift }

// Wall reads the wall clock, in nanoseconds since 1970. It stops at 1970 and at 2200.
func (c Clock) Wall(now plan.Duration) int64 {
	const latest = 7_258_118_400 * int64(plan.Second)
	return min(max(Epoch+int64(c.Start+c.Skew)+abi.Drifted(int64(now), c.WallDrift()), 0), latest)
}

// Monotonic reads the monotonic clock, which counts from the machine's boot.
func (c Clock) Monotonic(now plan.Duration) int64 {
	return c.MonotonicStart + abi.Drifted(int64(now), c.MonotonicDrift)
}

// When returns the first true time at which the monotonic clock reads at least reading.
func (c Clock) When(reading int64) plan.Duration {
	const farthest = 1 << 62 // well past the end of any run
	advance := min(max(reading, 0), farthest) - c.MonotonicStart
	if c.MonotonicDrift == 0 || advance <= 0 {
		return plan.Duration(advance)
	}
	rate := int64(plan.Second) + c.MonotonicDrift
	at := advance/rate*int64(plan.Second) + advance%rate*int64(plan.Second)/rate - 1
	for abi.Drifted(at, c.MonotonicDrift) < advance {
		at++
	}
	return plan.Duration(at)
}

// SetRates changes both drifts from a time on, without a jump in either clock.
func (c *Clock) SetRates(from plan.Duration, drift, monotonicDrift int64) {
	before := *c
	c.Drift, c.MonotonicDrift = drift, monotonicDrift
	c.Skew += plan.Duration(before.Wall(from) - c.Wall(from))
	c.MonotonicStart += before.Monotonic(from) - c.Monotonic(from)
}

// Boot starts the monotonic clock anew, as a kernel does when the power comes on. A machine may have been up for months
// when a run begins, but after a power loss its program starts within seconds.
func (h *Host) Boot() {
	least, most := plan.Second, 10*plan.Second
	if h.started == 0 {
		least, most = 100*plan.Second, 100*24*plan.Hour
	}
	stream := rng.New(h.Env.Seed, "uptime", h.Name, strconv.Itoa(h.started))
	h.Clock.MonotonicStart += stream.Between(int64(least), int64(most)) - h.Clock.Monotonic(h.Env.Now)
}

func (h *Host) wallTime() int64 { return h.Clock.Wall(h.Env.Now) }

// trueDuration returns how much true time passes while the machine's monotonic clock, which may drift, advances by some
// nanoseconds from now.
func (h *Host) trueDuration(advance int64) plan.Duration {
	return h.Clock.When(h.Clock.Monotonic(h.Env.Now)+advance) - h.Env.Now
}

// tick is how often the clock that stamps files advances: a jiffy, with the usual CONFIG_HZ of 250.
const tick = 4 * plan.Millisecond

// fileTime is the time to stamp on files: what the wall clock read at the last tick.
func (h *Host) fileTime() disk.Time { return disk.Time(h.Clock.Wall(h.Env.Now - h.Env.Now%tick)) }
