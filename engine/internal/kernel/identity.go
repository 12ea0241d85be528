package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the calls by which a process learns about itself and its machine. It is shown one CPU.

const (
	kernelRelease = "6.1.0-seedfall"
	ram           = 4 << 30
	// clockTick is the unit of times(2) and of /proc.
	clockTick = 10 * plan.Millisecond
)

func init() {
	for _, name := range []string{"sched_yield", "setpriority", "sched_setaffinity", "sched_getscheduler", "ioprio_set", "ioprio_get"} {
		register(name, returns(0, 0))
	}
	register("getpid", func(p *Process, _ *Args) (int64, linux.Errno) { return int64(p.pid), 0 })
	register("gettid", func(p *Process, _ *Args) (int64, linux.Errno) {
		if p.thread != nil {
			return int64(p.thread.id), 0
		}
		return int64(p.pid), 0
	})
	register("getpriority", returns(20, 0))
	register("times", sysTimes)
	// Package os asks in order to learn whether the kernel has it, and does without.
	register("pidfd_open", returns(0, linux.ENOSYS))
	register("exit_group", func(p *Process, a *Args) (int64, linux.Errno) {
		p.End.set(End{Cause: Exited, Code: int(uint8(a[0]))})
		return 0, 0
	})
	register("getrandom", sysGetrandom)
	register("uname", sysUname)
	register("sysinfo", sysSysinfo)
	register("getrusage", sysGetrusage)
	register("sched_getaffinity", func(p *Process, a *Args) (int64, linux.Errno) {
		if a[1] < 8 {
			return 0, linux.EINVAL
		}
		return 8, store(p.Memory, a[2], uint64(1))
	})
}

func sysGetrandom(p *Process, a *Args) (int64, linux.Errno) {
	const most = 32<<20 - 1 // as on Linux
	b, errno := p.Memory.room(a[0], min(a[1], most))
	p.random.Fill(b)
	p.Memory.filled(b)
	p.cost.addBytes(len(b))
	return int64(len(b)), errno
}

func sysUname(p *Process, a *Args) (int64, linux.Errno) {
	var utsname [6][65]byte
	machine := "aarch64"
	if p.native != nil {
		machine = "x86_64"
	}
	for i, field := range []string{"Linux", p.Host.Name, kernelRelease, "#1 SMP", machine, "(none)"} {
		copy(utsname[i][:64], field)
	}
	return 0, store(p.Memory, a[0], utsname)
}

func sysSysinfo(p *Process, a *Args) (int64, linux.Errno) {
	return 0, store(p.Memory, a[0], struct {
		Uptime            int64
		Loads             [3]uint64
		TotalRAM, FreeRAM uint64
		_                 [4]uint64
		Procs             uint64
		_                 [2]uint64
		Unit              uint64
	}{Uptime: p.Host.Clock.Monotonic(p.Host.Env.Now) / 1e9, TotalRAM: ram, FreeRAM: ram - uint64(p.HeapSize()), Procs: 1, Unit: 1})
}

// rusage is struct rusage.
type rusage struct {
	User, System timespec
	MaxRSS       uint64
	_            [13]int64
}

func sysGetrusage(p *Process, a *Args) (int64, linux.Errno) {
	const ofChildren = -1
	if a.int(0) == ofChildren {
		return 0, store(p.Memory, a[1], rusage{User: toTimeval(int64(p.family.childTime))})
	}
	return 0, store(p.Memory, a[1], rusage{User: toTimeval(int64(p.CPUTime)), MaxRSS: uint64(p.HeapSize() >> 10)})
}

func sysTimes(p *Process, a *Args) (int64, linux.Errno) {
	used := [4]plan.Duration{p.CPUTime / clockTick, 0, p.family.childTime / clockTick, 0}
	return p.Host.Clock.Monotonic(p.Host.Env.Now) / int64(clockTick), storeIfAsked(p.Memory, a[0], used)
}
