package kernel

import "github.com/seedfall/seedfall/engine/internal/linux"

// This file has the calls that read clocks and sleep.

// timespec is struct timespec, and with microseconds in Frac struct timeval.
type timespec struct{ Sec, Frac int64 }

func toTimespec(ns int64) timespec { return timespec{ns / 1e9, ns % 1e9} }
func toTimeval(ns int64) timespec  { return timespec{ns / 1e9, ns % 1e9 / 1e3} }

const (
	clockRealtime = iota
	clockMonotonic
	clockProcessCPU
	clockThreadCPU
	clockMonotonicRaw
	clockRealtimeCoarse
	clockMonotonicCoarse
	clockBoottime
)

func init() {
	register("clock_gettime", func(p *Process, a *Args) (int64, linux.Errno) {
		ns, errno := readClock(p, a.int(0))
		if errno != 0 {
			return 0, errno
		}
		return 0, store(p.Memory, a[1], toTimespec(ns))
	})
	register("clock_getres", func(p *Process, a *Args) (int64, linux.Errno) {
		if _, errno := readClock(p, a.int(0)); errno != 0 || a[1] == 0 {
			return 0, errno
		}
		if a.int(0) == clockRealtimeCoarse {
			return 0, store(p.Memory, a[1], toTimespec(int64(tick)))
		}
		return 0, store(p.Memory, a[1], toTimespec(1))
	})
	register("gettimeofday", func(p *Process, a *Args) (int64, linux.Errno) {
		if a[1] != 0 {
			store(p.Memory, a[1], int64(0)) // a struct timezone for UTC
		}
		return 0, storeIfAsked(p.Memory, a[0], toTimeval(p.Host.wallTime()))
	})
	registerNative("time", func(t *Thread, a *Args) (int64, linux.Errno) {
		seconds := t.process.Host.wallTime() / 1e9
		return seconds, storeIfAsked(t.process.Memory, a[0], seconds)
	})
	register("nanosleep", func(p *Process, a *Args) (int64, linux.Errno) {
		return sleep(p, a[0], 0, a[1])
	})
	register("clock_nanosleep", func(p *Process, a *Args) (int64, linux.Errno) {
		const absolute = 1
		from, errno := readClock(p, a.int(0))
		if errno != 0 {
			return 0, errno
		}
		if a[1]&absolute == 0 {
			return sleep(p, a[2], 0, a[3])
		}
		return sleep(p, a[2], from, 0)
	})
}

func readClock(p *Process, id int) (int64, linux.Errno) {
	if id < 0 { // It is the CPU time of a process or a thread, as clock_getcpuclockid makes it.
		id = clockProcessCPU
	}
	switch id {
	case clockRealtime:
		return p.Host.wallTime(), 0
	case clockRealtimeCoarse: // It is the clock that stamps files.
		return int64(p.Host.fileTime()), 0
	case clockMonotonic, clockMonotonicRaw, clockMonotonicCoarse, clockBoottime:
		return p.Host.Clock.Monotonic(p.Host.Env.Now), 0
	case clockProcessCPU, clockThreadCPU:
		return int64(p.CPUTime), 0
	}
	return 0, linux.EINVAL
}

// loadTimeout reads the timespec at addr, in nanoseconds.
func loadTimeout(m Memory, addr uint64) (int64, linux.Errno) { return loadInterval(m, addr, 1) }

// loadInterval is loadTimeout for a fraction that counts some nanoseconds, as that of a timeval counts 1000.
func loadInterval(m Memory, addr uint64, unit int64) (int64, linux.Errno) {
	t, errno := load[timespec](m, addr)
	if errno != 0 {
		return 0, errno
	}
	return t.nanoseconds(unit)
}

func (t timespec) nanoseconds(unit int64) (int64, linux.Errno) {
	if t.Sec < 0 || t.Frac < 0 || t.Frac >= 1e9/unit {
		return 0, linux.EINVAL
	}
	const longest = 1 << 32 // seconds; well past the end of any run
	return min(t.Sec, longest)*1e9 + t.Frac*unit, 0
}

// sleep parks for the timespec at addr, minus from nanoseconds. If a signal ends that, the rest is stored at remainder.
func sleep(p *Process, addr uint64, from int64, remainder uint64) (int64, linux.Errno) {
	length, errno := loadTimeout(p.Memory, addr)
	if errno != 0 {
		return 0, errno
	}
	t := p.thread
	if t == nil {
		return p.after(p.Host.trueDuration(length-from), 0, 0)
	}
	if t.limitWait(length - from); t.timedOut() {
		return 0, 0
	}
	if t.interrupted() && remainder != 0 {
		clock := p.Host.Clock
		store(p.Memory, remainder, toTimespec(clock.Monotonic(t.wait.deadline)-clock.Monotonic(p.Host.Env.Now)))
	}
	return t.block(t.ownKey())
}
