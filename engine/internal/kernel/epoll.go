package kernel

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/overlays/abi"
)

// This file has epoll, for native programs. As in Linux, a file that may have become ready joins a list, and a wait polls
// only what is on that.

// Flags of an epollEvent, besides the conditions.
const (
	epollOneShot = 1 << 30
	epollEdge    = 1 << 31
)

const (
	// maxInterests bounds those of one epoll, and maxEpollDepth how deep one can be in others.
	maxInterests  = 65536
	maxEpollDepth = 4
)

// epollEvent is struct epoll_event, which is packed on amd64.
type epollEvent struct {
	Events uint32
	Data   [2]uint32
}

// interest is an epoll's in one descriptor.
type interest struct {
	owner *epoll
	interestKey
	event epollEvent
	// listed is whether it is among the owner's candidates, and spent whether it has had its one shot or been removed.
	listed, spent bool
}

type interestKey struct {
	fd   int
	open *description
}

// interestTable has the interests of a machine by the key of their file, oldest first.
type interestTable map[waitKey][]*interest

type epoll struct {
	anonymousFile
	interests  map[interestKey]*interest
	candidates []*interest
}

func init() {
	registerNative("epoll_create1", func(t *Thread, a *Args) (int64, linux.Errno) {
		e := &epoll{interests: map[interestKey]*interest{}}
		return e.install(t.process, e, a.int(0), oCloexec)
	})
	registerNative("epoll_ctl", sysEpollCtl)
	registerNative("epoll_pwait", func(t *Thread, a *Args) (int64, linux.Errno) { return awaitEpoll(t, a, inMilliseconds(a.int(3))) })
	registerNative("epoll_pwait2", func(t *Thread, a *Args) (int64, linux.Errno) {
		return awaitEpoll(t, a, pollTimeout{addr: a[3], unit: 1})
	})
}

// announce is told that the file with a key may have become readable or writable.
func (table interestTable) announce(h *Host, key waitKey, bits uint8) {
	for _, i := range table[key] {
		// An error or a hang-up comes as both.
		if bits != abi.Writable || network.Events(i.event.Events)&(network.Out|pollWriteNormal) != 0 {
			i.list(h)
		}
	}
}

func (i *interest) list(h *Host) {
	if !i.listed && !i.spent {
		i.listed, i.owner.candidates = true, append(i.owner.candidates, i)
		h.announce(i.owner.key, abi.Readable)
	}
}

func (table interestTable) remove(i *interest) {
	key := i.open.key
	if table[key] = slices.DeleteFunc(table[key], func(other *interest) bool { return other == i }); len(table[key]) == 0 {
		delete(table, key)
	}
	delete(i.owner.interests, i.interestKey)
	if i.spent = true; i.listed {
		i.owner.candidates = slices.DeleteFunc(i.owner.candidates, func(other *interest) bool { return other == i })
	}
}

// forget removes the interests in a description that has been closed.
func (table interestTable) forget(d *description) {
	for _, i := range slices.Clone(table[d.key]) {
		if i.open == d {
			table.remove(i)
		}
	}
}

func (e *epoll) close(p *Process, _ *description) {
	e.candidates = nil
	for _, i := range e.interests {
		p.Host.native.interests.remove(i)
	}
}

// ready returns the conditions that hold, of those that are asked for.
func (i *interest) ready(p *Process) uint32 {
	if i.spent {
		return 0
	}
	return uint32(pollFile(p, i.open)) & (i.event.Events | uint32(network.Error|network.HangUp))
}

func (e *epoll) poll(p *Process) network.Events {
	for len(e.candidates) > 0 {
		if e.candidates[0].ready(p) != 0 {
			return network.In
		}
		e.candidates[0].listed, e.candidates = false, e.candidates[1:]
	}
	return 0
}

// depthBelow returns how many epolls are nested in e, counting at most to limit. One that leads to outer is past any limit.
func (e *epoll) depthBelow(outer *epoll, limit int, cost *cpuCost) (depth int) {
	if cost.addBytes(64 * len(e.interests)); e == outer || limit == 0 {
		return maxEpollDepth
	}
	for key := range e.interests {
		if inner, ok := key.open.file.(*epoll); ok {
			depth = max(depth, 1+inner.depthBelow(outer, limit-1, cost))
		}
	}
	return depth
}

func sysEpollCtl(t *Thread, a *Args) (int64, linux.Errno) {
	const add, remove, modify = 1, 2, 3
	p, table := t.process, t.process.Host.native.interests
	e, errno := fileOf[*epoll](p, a.int(0))
	d, otherErrno := p.fds.get(a.int(2))
	if errno = cmp.Or(otherErrno, errno); errno != 0 {
		return 0, errno
	}
	var event epollEvent
	if a.int(1) != remove {
		if event, errno = load[epollEvent](p.Memory, a[3]); errno != 0 {
			return 0, errno
		}
	}
	key := interestKey{a.int(2), d}
	inner, nested := d.file.(*epoll)
	switch i := e.interests[key]; {
	case d.key == waitKey{}:
		return 0, linux.EPERM
	case inner == e || a.int(1) < add || a.int(1) > modify:
		return 0, linux.EINVAL
	case a.int(1) != add && i == nil:
		return 0, linux.ENOENT
	case a.int(1) == remove:
		table.remove(i)
	case a.int(1) == modify:
		i.event, i.spent = event, false
		i.list(p.Host)
	case i != nil:
		return 0, linux.EEXIST
	case nested && inner.depthBelow(e, maxEpollDepth, &p.cost) >= maxEpollDepth:
		return 0, linux.ELOOP
	case len(e.interests) == maxInterests:
		return 0, linux.ENOSPC
	default:
		i = &interest{owner: e, interestKey: key, event: event}
		e.interests[key], table[d.key] = i, append(table[d.key], i)
		i.list(p.Host)
	}
	return 0, 0
}

func awaitEpoll(t *Thread, a *Args, timeout pollTimeout) (int64, linux.Errno) {
	const size = int(unsafe.Sizeof(epollEvent{}))
	p := t.process
	e, errno := fileOf[*epoll](p, a.int(0))
	if errno = cmp.Or(errno, t.maskDuringCall(a[4])); errno != 0 || a.int(2) <= 0 {
		return 0, cmp.Or(errno, linux.EINVAL)
	}
	if !t.wait.repeated {
		if t.wait.deadline, errno = timeout.deadline(p); errno != 0 {
			return 0, errno
		}
	}
	room, errno := p.Memory.room(a[1], uint64(min(a.int(2), len(e.candidates))*size))
	if errno != 0 {
		return 0, errno
	}
	used := 0
	for left := len(e.candidates); left > 0 && used < len(room); left-- {
		i := e.candidates[0]
		i.listed, e.candidates = false, e.candidates[1:]
		event := epollEvent{i.ready(p), i.event.Data}
		if event.Events == 0 {
			continue
		}
		used += copy(room[used:], bytesOf(&event))
		if i.spent = i.event.Events&epollOneShot != 0; i.event.Events&epollEdge == 0 {
			i.list(p.Host)
		}
	}
	if p.Memory.filled(room[:used]); used > 0 || t.timedOut() {
		return int64(used / size), 0
	}
	return t.block(e.key)
}
