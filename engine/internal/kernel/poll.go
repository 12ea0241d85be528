package kernel

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the calls that wait for any of several descriptors.

// Conditions of poll(2), besides those that package network has.
const (
	pollUrgent      network.Events = 0x2
	pollInvalid     network.Events = 0x20
	pollReadNormal  network.Events = 0x40
	pollWriteNormal network.Events = 0x100
)

// pollable is a file that is not always ready. Its description's key is woken when it may have become so.
type pollable interface {
	poll(p *Process) network.Events
}

func (s *socket) poll(p *Process) network.Events { return p.Host.net().Poll(s.id) }

// pollfd is struct pollfd.
type pollfd struct {
	FD             int32
	Wanted, Result network.Events
}

func init() {
	register("ppoll", func(p *Process, a *Args) (int64, linux.Errno) {
		if errno := p.thread.maskDuringCall(a[3]); errno != 0 {
			return 0, errno
		}
		return sysPoll(p, a, pollTimeout{addr: a[2], unit: 1})
	})
	register("pselect6", func(p *Process, a *Args) (int64, linux.Errno) {
		if a[5] != 0 {
			mask, errno := load[uint64](p.Memory, a[5])
			if errno = cmp.Or(errno, p.thread.maskDuringCall(mask)); errno != 0 {
				return 0, errno
			}
		}
		return sysSelect(p, a, pollTimeout{addr: a[4], unit: 1})
	})
	registerNative("poll", func(t *Thread, a *Args) (int64, linux.Errno) { return sysPoll(t.process, a, inMilliseconds(a.int(2))) })
	registerNative("select", func(t *Thread, a *Args) (int64, linux.Errno) {
		return sysSelect(t.process, a, pollTimeout{addr: a[4], unit: 1000})
	})
}

func sysPoll(p *Process, a *Args, timeout pollTimeout) (int64, linux.Errno) {
	const size = int(unsafe.Sizeof(pollfd{}))
	wait, resumed := p.waits.resumePoll(p.caller, &p.cost)
	count := uint64(uint32(a[1]))
	if count > uint64(p.limits.descriptors()) {
		return 0, linux.EINVAL
	}
	b, errno := p.Memory.bytes(a[0], count*uint64(size))
	if errno != 0 && count > 0 {
		return 0, errno
	}
	ready := 0
	for raw := range slices.Chunk(b, size) {
		var entry pollfd
		copy(bytesOf(&entry), raw)
		if entry.Result = 0; entry.FD >= 0 {
			entry.Result = pollDescriptor(p, int(entry.FD), &wait) & (entry.Wanted | network.Error | network.HangUp | pollInvalid)
		}
		copy(raw, bytesOf(&entry))
		ready += cBool(entry.Result != 0)
	}
	p.cost.addBytes(len(b))
	p.Memory.filled(b)
	return endPoll(p, wait, resumed, ready, timeout)
}

func sysSelect(p *Process, a *Args, timeout pollTimeout) (int64, linux.Errno) {
	wait, resumed := p.waits.resumePoll(p.caller, &p.cost)
	if a.int(0) < 0 {
		return 0, linux.EINVAL
	}
	count, ready := min(a.int(0), maxDescriptors), 0
	var sets, results [3][]byte
	for i, wanted := range [...]network.Events{network.In | network.HangUp | network.Error, network.Out | network.Error, pollUrgent} {
		if a[1+i] == 0 {
			continue
		}
		var errno linux.Errno
		if sets[i], errno = p.Memory.bytes(a[1+i], uint64(count+63)/64*8); errno != 0 {
			return 0, errno
		}
		results[i] = make([]byte, len(sets[i]))
		p.cost.addBytes(count)
		for fd := range count {
			if sets[i][fd/8]>>(fd%8)&1 == 0 {
				continue
			}
			if events := pollDescriptor(p, fd, &wait); events == pollInvalid {
				return 0, linux.EBADF
			} else if events&wanted != 0 {
				results[i][fd/8] |= 1 << (fd % 8)
				ready++
			}
		}
	}
	value, errno := endPoll(p, wait, resumed, ready, timeout)
	if errno == 0 && value >= 0 {
		for i := range sets {
			copy(sets[i], results[i])
			p.Memory.filled(sets[i])
		}
	}
	return value, errno
}

// pollDescriptor returns what holds of a descriptor now, and adds to wait the key that tells of a change.
func pollDescriptor(p *Process, fd int, wait *pollWait) network.Events {
	d, errno := p.fds.get(fd)
	if errno != 0 || d.flags&oPath != 0 {
		return pollInvalid
	}
	if d.key != (waitKey{}) {
		wait.keys = append(wait.keys, d.key)
	}
	return pollFile(p, d)
}

func pollFile(p *Process, d *description) network.Events {
	const descriptorCost = 20 // nanoseconds
	p.cost.add(descriptorCost)
	events := network.In | network.Out
	if f, ok := d.file.(pollable); ok {
		events = f.poll(p)
	}
	if events&network.In != 0 {
		events |= pollReadNormal
	}
	if events&network.Out != 0 {
		events |= pollWriteNormal
	}
	return events
}

// pollTimeout is how long a call may wait. The zero pollTimeout is for ever.
type pollTimeout struct {
	// addr is that of a timespec or a timeval, whose fraction counts so many nanoseconds as unit says. Linux leaves the
	// time that remains there.
	addr uint64
	unit int64
	// length is in nanoseconds, and counts if it is given.
	length int64
	given  bool
}

// inMilliseconds returns the timeout of poll or epoll_wait.
func inMilliseconds(n int) pollTimeout { return pollTimeout{length: int64(n) * 1e6, given: n >= 0} }

// deadline returns when a wait that begins now is over, or 0.
func (t pollTimeout) deadline(p *Process) (_ plan.Duration, errno linux.Errno) {
	if t.addr != 0 {
		t.length, errno = loadInterval(p.Memory, t.addr, t.unit)
	} else if !t.given {
		return 0, 0
	}
	return max(p.Host.Env.Now+p.Host.trueDuration(t.length), 1), errno
}

// endPoll returns how many descriptors are ready, or waits for one.
func endPoll(p *Process, wait pollWait, resumed bool, ready int, timeout pollTimeout) (_ int64, errno linux.Errno) {
	now := p.Host.Env.Now
	if !resumed {
		if wait.deadline, errno = timeout.deadline(p); errno != 0 {
			return 0, errno
		}
	}
	switch {
	case ready > 0 || wait.deadline != 0 && now >= wait.deadline:
	case p.thread.interrupted():
		errno = errRestartUnlessHandled
	default:
		if wait.deadline != 0 && !resumed {
			setAlarm(p, wait.deadline, pollKey(p.caller))
		}
		p.waits.suspendPoll(p.caller, wait)
		return p.retryOn(pollKey(p.caller))
	}
	if timeout.addr != 0 {
		left := toTimespec(max(p.Host.Clock.Monotonic(wait.deadline)-p.Host.Clock.Monotonic(now), 0))
		errno = cmp.Or(store(p.Memory, timeout.addr, timespec{left.Sec, left.Frac / timeout.unit}), errno)
	}
	return int64(ready), errno
}
