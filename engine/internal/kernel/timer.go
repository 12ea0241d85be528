package kernel

import (
	"cmp"
	"slices"
	"sort"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// This file has the timers of native programs: alarm and setitimer, timer_create, and timerfd. One that is set for a time
// on the wall clock does not follow a later jump of that.

const (
	// timerGap is the least time between two firings of a timer, so that none can keep the runner busy.
	timerGap = int64(50 * plan.Microsecond)
	// maxTimers bounds those that a process makes with timer_create.
	maxTimers = 1024
)

// timer counts in nanoseconds of the machine's monotonic clock.
type timer struct {
	// expiry is 0 while it is stopped. It fires then, or at earliest if that is later.
	expiry, period, earliest int64
	clock                    int
	// fire is told how many times it has expired, which lastCount keeps. Without it, the timer never starts.
	fire      func(count int64)
	lastCount int64
}

// timerTable has the timers of a machine that run, the next to fire last.
type timerTable []*timer

func (t *timer) due() int64 { return max(t.expiry, t.earliest) }

// stop does nothing to nil.
func (table *timerTable) stop(t *timer) {
	if t != nil && t.expiry != 0 {
		t.expiry, *table = 0, slices.DeleteFunc(*table, func(other *timer) bool { return other == t })
	}
}

func (table *timerTable) start(t *timer, expiry int64) {
	table.stop(t)
	t.expiry = max(expiry, 1)
	*table = slices.Insert(*table, sort.Search(len(*table), func(i int) bool { return (*table)[i].due() <= t.due() }), t)
}

// NextTimer returns when FireTimer is due, or queue.Never. The machine must have an image.
func (h *Host) NextTimer() plan.Duration {
	if timers := h.native.timers; len(timers) > 0 {
		return h.Clock.When(timers[len(timers)-1].due())
	}
	return queue.Never
}

// FireTimer fires the timer that is due.
func (h *Host) FireTimer() {
	timers, now := &h.native.timers, h.Clock.Monotonic(h.Env.Now)
	t := (*timers)[len(*timers)-1]
	if t.lastCount, t.earliest = 1, now+timerGap; t.period == 0 {
		timers.stop(t)
	} else {
		t.lastCount += max(now-t.expiry, 0) / t.period
		timers.start(t, t.expiry+t.lastCount*t.period)
	}
	t.fire(t.lastCount)
}

// timerSetting is struct itimerspec, or struct itimerval.
type timerSetting struct{ Period, Left timespec }

// setting returns how the timer stands, in fractions of so many nanoseconds as unit says.
func (t *timer) setting(h *Host, unit int64) timerSetting {
	s := timerSetting{Period: toTimespec(t.period)}
	if t.expiry != 0 {
		s.Left = toTimespec(max(t.expiry-h.Clock.Monotonic(h.Env.Now), unit))
	}
	s.Period.Frac, s.Left.Frac = s.Period.Frac/unit, s.Left.Frac/unit
	return s
}

func (t *timer) set(p *Process, s timerSetting, unit int64, absolute bool) linux.Errno {
	period, errno := s.Period.nanoseconds(unit)
	left, otherErrno := s.Left.nanoseconds(unit)
	if errno = cmp.Or(errno, otherErrno); errno != 0 {
		return errno
	}
	h := p.Host
	p.cost.addBytes(8 * len(h.native.timers))
	if h.native.timers.stop(t); absolute && left != 0 {
		now, _ := readClock(p, t.clock) // The clock was checked when the timer was made.
		left = max(left-now, 1)
	}
	if t.period = period; left != 0 && t.fire != nil {
		h.native.timers.start(t, h.Clock.Monotonic(h.Env.Now)+left)
	}
	return 0
}

// exchange sets the timer from one address, and reports what it was at another, if that is not 0.
func (t *timer) exchange(p *Process, set, get uint64, unit int64, absolute bool) linux.Errno {
	old := t.setting(p.Host, unit)
	s, errno := load[timerSetting](p.Memory, set)
	if errno != 0 {
		return errno
	}
	return cmp.Or(t.set(p, s, unit, absolute), storeIfAsked(p.Memory, get, old))
}

func init() {
	const absolute, microsecond = 1, 1000
	registerNative("alarm", func(t *Thread, a *Args) (int64, linux.Errno) {
		alarm := alarmOf(t.process, 0)
		left := alarm.setting(t.process.Host, 1).Left
		rounded := left.Sec + int64(cBool(left.Frac >= 5e8 || left.Sec == 0 && left.Frac > 0))
		return rounded, alarm.set(t.process, timerSetting{Left: timespec{Sec: int64(uint32(a[0]))}}, 1, false)
	})
	registerNative("setitimer", func(t *Thread, a *Args) (int64, linux.Errno) {
		return 0, alarmOf(t.process, a.int(0)).exchange(t.process, a[1], a[2], microsecond, false)
	})
	registerNative("getitimer", func(t *Thread, a *Args) (int64, linux.Errno) {
		return 0, store(t.process.Memory, a[1], alarmOf(t.process, a.int(0)).setting(t.process.Host, microsecond))
	})

	registerNative("timer_create", sysTimerCreate)
	registerTimer("timer_settime", func(p *Process, t *timer, a *Args) (int64, linux.Errno) {
		return 0, t.exchange(p, a[2], a[3], 1, a[1]&absolute != 0)
	})
	registerTimer("timer_gettime", func(p *Process, t *timer, a *Args) (int64, linux.Errno) {
		return 0, store(p.Memory, a[1], t.setting(p.Host, 1))
	})
	registerTimer("timer_getoverrun", func(_ *Process, t *timer, _ *Args) (int64, linux.Errno) { return max(t.lastCount-1, 0), 0 })
	registerTimer("timer_delete", func(p *Process, t *timer, a *Args) (int64, linux.Errno) {
		p.Host.native.timers.stop(t)
		p.native.timers[a.int(0)] = nil
		return 0, 0
	})

	registerNative("timerfd_create", sysTimerfdCreate)
	registerNative("timerfd_settime", func(t *Thread, a *Args) (int64, linux.Errno) {
		f, errno := fileOf[*timerFile](t.process, a.int(0))
		if errno != 0 {
			return 0, errno
		}
		f.unread = 0
		return 0, f.timer.exchange(t.process, a[2], a[3], 1, a[1]&absolute != 0)
	})
	registerNative("timerfd_gettime", func(t *Thread, a *Args) (int64, linux.Errno) {
		f, errno := fileOf[*timerFile](t.process, a.int(0))
		if errno != 0 {
			return 0, errno
		}
		return 0, store(t.process.Memory, a[1], f.timer.setting(t.process.Host, 1))
	})
}

// alarmOf returns a timer of setitimer. Those that count CPU time are for profilers, and never fire.
func alarmOf(p *Process, which int) *timer {
	if which != 0 {
		return &timer{}
	}
	if p.native.alarm == nil {
		p.native.alarm = &timer{fire: func(int64) { p.send(amd64.SignalInfo{Signal: sigALRM, Code: fromKernel}, nil) }}
	}
	return p.native.alarm
}

func registerTimer(name string, h func(*Process, *timer, *Args) (int64, linux.Errno)) {
	registerNative(name, func(t *Thread, a *Args) (int64, linux.Errno) {
		if timers := t.process.native.timers; uint32(a[0]) < uint32(len(timers)) && timers[a.int(0)] != nil {
			return h(t.process, timers[a.int(0)], a)
		}
		return 0, linux.EINVAL
	})
}

func sysTimerCreate(t *Thread, a *Args) (int64, linux.Errno) {
	const silent, toThread = 1, 4
	// sigevent is the start of struct sigevent.
	type sigevent struct {
		Value                  uint64
		Signal, How, Thread, _ int32
	}
	p, n := t.process, t.process.native
	id := slices.Index(append(slices.Clip(n.timers), nil), nil)
	event := sigevent{Value: uint64(id), Signal: sigALRM}
	_, errno := readClock(p, a.int(0))
	if errno == 0 && a[1] != 0 {
		event, errno = load[sigevent](p.Memory, a[1])
	}
	switch {
	case errno != 0:
		return 0, errno
	case event.How != silent && (event.Signal < 1 || event.Signal > maxSignals):
		return 0, linux.EINVAL
	case id == maxTimers:
		return 0, linux.EAGAIN
	case id == len(n.timers):
		n.timers = append(n.timers, nil)
	}
	countsCPU := a.int(0) < 0 || a.int(0) == clockProcessCPU || a.int(0) == clockThreadCPU
	n.timers[id] = &timer{clock: a.int(0), fire: func(count int64) {
		info := amd64.SignalInfo{Signal: event.Signal, Code: fromTimer, Source: uint64(id) | uint64(count-1)<<32, Value: event.Value}
		switch target := n.thread(int(event.Thread)); {
		case event.How == silent || countsCPU:
		case event.How != toThread:
			p.send(info, nil)
		case target != nil:
			p.send(info, target)
		}
	}}
	return 0, store(p.Memory, a[2], int32(id))
}

type timerFile struct {
	anonymousFile
	timer  timer
	unread uint64
}

func sysTimerfdCreate(t *Thread, a *Args) (int64, linux.Errno) {
	h, clock := t.process.Host, a.int(0)
	if clock != clockRealtime && clock != clockMonotonic && clock != clockBoottime {
		return 0, linux.EINVAL
	}
	f := &timerFile{}
	f.timer = timer{clock: clock, fire: func(count int64) {
		f.unread += uint64(count)
		h.announce(f.key, abi.Readable)
	}}
	return f.install(t.process, f, a.int(1), oNonblock|oCloexec)
}

func (f *timerFile) poll(*Process) network.Events {
	return network.In * network.Events(cBool(f.unread > 0))
}

func (f *timerFile) read(p *Process, _ *description, b []byte) (int64, linux.Errno) {
	return readCount(p, b, func() (count uint64) {
		count, f.unread = f.unread, 0
		return count
	})
}

func (f *timerFile) close(p *Process, _ *description) { p.Host.native.timers.stop(&f.timer) }
