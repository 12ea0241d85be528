package kernel

import (
	"math"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// This file has the calls for the three kinds of advisory lock: POSIX locks, which belong to a process, and the locks of
// F_OFD_SETLK and flock, which belong to an open file description. Those of flock conflict only with each other.

// lockKind is l_type.
type lockKind int16

const (
	readLock lockKind = iota
	writeLock
	noLock
)

// flockStruct is struct flock.
type flockStruct struct {
	Kind          lockKind
	Whence        int16
	_             int32
	Start, Length int64
	PID, _        int32
}

func init() { register("flock", sysFlock) }

// lockKey is woken when the locks on a file change.
func lockKey(ino disk.Ino) waitKey { return waitKey{waitLock, uint64(ino)} }

// setLock takes, changes or drops a lock. If another is in the way it waits, or fails with EAGAIN.
func setLock(p *Process, ino disk.Ino, want lock, wait bool) (int64, linux.Errno) {
	errno := p.Host.locks.set(ino, want, &p.cost)
	switch {
	case errno == linux.EAGAIN && wait:
		return p.retryOn(lockKey(ino))
	case errno == 0:
		p.Host.wake(lockKey(ino))
	}
	return 0, errno
}

// unlockAll drops all of an owner's locks on a file.
func unlockAll(h *Host, ino disk.Ino, owner lockOwner) {
	if h.locks.dropAll(ino, owner) {
		h.wake(lockKey(ino))
	}
}

func sysFlock(p *Process, a *Args) (int64, linux.Errno) {
	const shared, exclusive, nonblocking, unlock = 1, 2, 4, 8
	want := lock{flock: true, last: math.MaxInt64}
	switch a.int(1) &^ nonblocking {
	case shared:
		want.kind = readLock
	case exclusive:
		want.kind = writeLock
	case unlock:
		want.kind = noLock
	default:
		return 0, linux.EINVAL
	}
	d, f, errno := p.fds.getDiskFile(a.int(0), 0)
	if f == nil {
		return 0, errno
	}
	want.owner = lockOwner{description: d.id}
	// A conversion gives up the old lock first, even if it then fails.
	if p.Host.locks.dropOtherFlock(f.ino, want) {
		p.Host.wake(lockKey(f.ino))
	}
	return setLock(p, f.ino, want, a.int(1)&nonblocking == 0)
}

// fcntlLock serves the commands of fcntl that are not about descriptors.
func fcntlLock(p *Process, d *description, command int, arg uint64) (int64, linux.Errno) {
	const get, set, setWait, ofdGet, ofdSetWait = 5, 6, 7, 36, 38
	f, onDisk := d.file.(*diskFile)
	want := lock{owner: lockOwner{pid: p.pid}}
	if ofdGet <= command && command <= ofdSetWait {
		want.owner, command = lockOwner{description: d.id}, command-ofdGet+get
	}
	switch {
	case d.flags&oPath != 0:
		return 0, linux.EBADF
	case !onDisk || command != get && command != set && command != setWait:
		return 0, linux.EINVAL
	}
	request, errno := load[flockStruct](p.Memory, arg)
	if errno != 0 {
		return 0, errno
	}
	if want.first, want.last, errno = request.span(f.offset, p.Host.Disk.Size(f.ino)); errno != 0 {
		return 0, errno
	}
	switch want.kind = request.Kind; {
	case want.kind < readLock || want.kind > noLock || command == get && want.kind == noLock:
		return 0, linux.EINVAL
	case command != get && (want.kind == readLock && !d.readable() || want.kind == writeLock && !d.writable()):
		return 0, linux.EBADF
	case want.owner.pid == 0 && request.PID != 0:
		return 0, linux.EINVAL
	case command != get:
		return setLock(p, f.ino, want, command == setWait)
	}
	request.Kind = noLock
	if l, found := p.Host.locks.conflict(f.ino, want, &p.cost); found {
		request = flockStruct{Kind: l.kind, Start: l.first, PID: -1}
		if l.last != math.MaxInt64 {
			request.Length = l.last - l.first + 1
		}
		if l.owner.pid != 0 {
			request.PID = int32(l.owner.pid)
		}
	}
	return 0, store(p.Memory, arg, request)
}

// span returns the first and last bytes that a request names.
func (r flockStruct) span(offset, size int64) (first, last int64, errno linux.Errno) {
	if r.Whence < seekSet || r.Whence > seekEnd {
		return 0, 0, linux.EINVAL
	}
	origin := [...]int64{seekCurrent: offset, seekEnd: size}[r.Whence]
	switch first = origin + r.Start; {
	case r.Start > math.MaxInt64-origin, first >= 0 && r.Length > 0 && r.Length-1 > math.MaxInt64-first:
		return 0, 0, linux.EOVERFLOW
	case first < 0, r.Length < 0 && first+r.Length < 0:
		return 0, 0, linux.EINVAL
	case r.Length < 0:
		return first + r.Length, first - 1, 0
	case r.Length == 0:
		return first, math.MaxInt64, 0
	}
	return first, first + r.Length - 1, 0
}
