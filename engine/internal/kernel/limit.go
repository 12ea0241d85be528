package kernel

import (
	"math"

	"github.com/seedfall/seedfall/engine/internal/linux"
)

// This file has the resource limits of a process. All are remembered, and those that are named here are enforced.

const (
	limitFileSize  = 1
	limitStack     = 3
	limitOpenFiles = 7
	resources      = 16

	// maxOpenFiles is fs.nr_open, above which not even root may set RLIMIT_NOFILE.
	maxOpenFiles = 1 << 20
)

// rlimit is struct rlimit.
type rlimit struct{ Current, Max uint64 }

// limits has the limits that a process has set, by resource.
type limits [resources]struct {
	rlimit
	isSet bool
}

func (l *limits) get(resource int) rlimit {
	switch {
	case l[resource].isSet:
		return l[resource].rlimit
	case resource == limitStack:
		return rlimit{8 << 20, math.MaxUint64}
	case resource == limitOpenFiles:
		return rlimit{maxDescriptors, maxDescriptors}
	}
	return rlimit{math.MaxUint64, math.MaxUint64}
}

func (l *limits) set(resource int, wanted rlimit) linux.Errno {
	switch {
	case wanted.Current > wanted.Max:
		return linux.EINVAL
	case resource == limitOpenFiles && wanted.Max > maxOpenFiles:
		return linux.EPERM
	}
	l[resource].rlimit, l[resource].isSet = wanted, true
	return 0
}

// descriptors returns one more than the highest descriptor that may be opened.
func (l *limits) descriptors() int { return int(min(l.get(limitOpenFiles).Current, maxDescriptors)) }

// fileSize returns the offset at which writes stop.
func (l *limits) fileSize() int64 { return int64(min(l.get(limitFileSize).Current, math.MaxInt64)) }

func init() {
	register("getrlimit", func(p *Process, a *Args) (int64, linux.Errno) {
		return 0, prlimit(p.Memory, &p.limits, a.int(0), 0, a[1])
	})
	register("setrlimit", func(p *Process, a *Args) (int64, linux.Errno) {
		return 0, prlimit(p.Memory, &p.limits, a.int(0), a[1], 0)
	})
	register("prlimit64", func(p *Process, a *Args) (int64, linux.Errno) {
		target := p.named(a.int(0))
		if target == nil {
			return 0, linux.ESRCH
		}
		return 0, prlimit(p.Memory, &target.limits, a.int(1), a[2], a[3])
	})
}

// prlimit sets a limit from one address, and reports what it was at another. Either may be 0.
func prlimit(m Memory, l *limits, resource int, set, get uint64) linux.Errno {
	if resource < 0 || resource >= resources {
		return linux.EINVAL
	}
	old := l.get(resource)
	if set != 0 {
		wanted, errno := load[rlimit](m, set)
		if errno == 0 {
			errno = l.set(resource, wanted)
		}
		if errno != 0 {
			return errno
		}
	}
	if get == 0 {
		return 0
	}
	return store(m, get, old)
}

// fileTooLarge ends a call that would write past RLIMIT_FSIZE.
func fileTooLarge(p *Process) (int64, linux.Errno) {
	const sigXFSZ = 25
	p.raise(sigXFSZ)
	return 0, linux.EFBIG
}
