package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// This file has the calls that work on any kind of descriptor.

// vectorReader is a file that can read into several buffers as one operation. Any other is given the first buffer
// that has room, which is a short read.
type vectorReader interface {
	readv(p *Process, d *description, buffers [][]byte) (int64, linux.Errno)
}

// ioctlFile is a file with ioctls of its own.
type ioctlFile interface {
	ioctl(p *Process, d *description, request, arg uint64) (int64, linux.Errno)
}

// The ioctls that measure a queue.
const (
	ioctlOutputQueue = 0x5411
	ioctlInputQueue  = 0x541b
)

func init() {
	register("read", sysRead)
	register("write", sysWrite)
	register("readv", sysReadv)
	register("writev", sysWritev)
	register("fstat", sysFstat)
	register("fcntl", sysFcntl)
	register("ioctl", sysIoctl)
	register("dup3", sysDup3)
	register("dup", func(p *Process, a *Args) (int64, linux.Errno) {
		d, errno := p.fds.get(a.int(0))
		if errno != 0 {
			return 0, errno
		}
		return duplicate(p, d, 0, false)
	})
	register("close", sysClose)
	register("close_range", sysCloseRange)
}

// waitIfBlocked ends a read or a write. If that gave EAGAIN on a blocking descriptor, the goroutine waits and repeats
// it.
func waitIfBlocked(p *Process, d *description, n int64, errno linux.Errno) (int64, linux.Errno) {
	if errno == linux.EAGAIN && d.blocks() {
		return p.retryOn(d.key)
	}
	return n, errno
}

func sysRead(p *Process, a *Args) (int64, linux.Errno) {
	d, errno := p.fds.getFor(a.int(0), (*description).readable)
	if errno != 0 {
		return 0, errno
	}
	b, errno := p.Memory.room(a[1], a[2])
	if errno != 0 {
		return 0, errno
	}
	n, errno := d.file.read(p, d, b)
	return waitIfBlocked(p, d, n, errno)
}

func sysWrite(p *Process, a *Args) (int64, linux.Errno) {
	d, errno := p.fds.getFor(a.int(0), (*description).writable)
	if errno != 0 {
		return 0, errno
	}
	b, errno := p.Memory.bytes(a[1], a[2])
	if errno != 0 {
		return 0, errno
	}
	n, errno := d.file.write(p, d, b)
	return waitIfBlocked(p, d, n, errno)
}

func sysReadv(p *Process, a *Args) (int64, linux.Errno) {
	d, errno := p.fds.getFor(a.int(0), (*description).readable)
	if errno != 0 {
		return 0, errno
	}
	buffers, _, errno := p.Memory.vectors(a[1], a[2])
	if errno != 0 {
		return 0, errno
	}
	if f, ok := d.file.(vectorReader); ok {
		n, errno := f.readv(p, d, buffers)
		return waitIfBlocked(p, d, n, errno)
	}
	for _, b := range buffers {
		if len(b) > 0 {
			n, errno := d.file.read(p, d, b)
			return waitIfBlocked(p, d, n, errno)
		}
	}
	return 0, 0
}

func sysWritev(p *Process, a *Args) (int64, linux.Errno) {
	d, errno := p.fds.getFor(a.int(0), (*description).writable)
	if errno != 0 {
		return 0, errno
	}
	b, errno := p.Memory.gather(a[1], a[2], &p.cost)
	if errno != 0 {
		return 0, errno
	}
	n, errno := d.file.write(p, d, b)
	return waitIfBlocked(p, d, n, errno)
}

func sysFstat(p *Process, a *Args) (int64, linux.Errno) {
	d, errno := p.fds.get(a.int(0))
	if errno != 0 {
		return 0, errno
	}
	return 0, storeStat(p, a[1], d.file.stat(p))
}

func sysDup3(p *Process, a *Args) (int64, linux.Errno) {
	from, to := a.int(0), a.int(1)
	if from == to || a.int(2)&^oCloexec != 0 {
		return 0, linux.EINVAL
	}
	d, errno := p.fds.get(from)
	if errno != 0 || to < 0 || to >= p.limits.descriptors() {
		return 0, linux.EBADF
	}
	closeDescriptor(p, to)
	return p.fds.add(d, to, a.int(2) != 0, p.limits.descriptors(), &p.cost)
}

func sysCloseRange(p *Process, a *Args) (int64, linux.Errno) {
	const unshare, onExec = 2, 4
	first, last := int(uint32(a[0])), int(uint32(a[1]))
	if first > last || a.int(2)&^(unshare|onExec) != 0 {
		return 0, linux.EINVAL
	}
	p.cost.addBytes(p.fds.size())
	for fd := first; fd <= min(last, p.fds.size()-1); fd++ {
		if _, errno := p.fds.get(fd); errno == 0 && a[2]&onExec != 0 {
			p.fds.setCloseOnExec(fd, true)
		} else {
			closeDescriptor(p, fd)
		}
	}
	return 0, 0
}

func sysFcntl(p *Process, a *Args) (int64, linux.Errno) {
	const (
		dup, getFD, setFD, getFlags, setFlags, dupCloexec = 0, 1, 2, 3, 4, 1030

		settable = oAppend | oNonblock
		// No signal is ever sent to a file's owner, and a pipe has one size.
		setOwner, getOwner, getPipeSize = 8, 9, 1032
	)
	fd := a.int(0)
	d, errno := p.fds.get(fd)
	if errno != 0 {
		return 0, errno
	}
	switch command := a.int(1); command {
	case dup, dupCloexec:
		if a[2] >= uint64(p.limits.descriptors()) {
			return 0, linux.EINVAL
		}
		return duplicate(p, d, a.int(2), command == dupCloexec)
	case getFD:
		return int64(cBool(p.fds.closesOnExec(fd))), 0
	case setFD:
		p.fds.setCloseOnExec(fd, a[2]&1 != 0)
		return 0, 0
	case getFlags:
		return int64(d.flags), 0
	case setFlags:
		d.flags = d.flags&^settable | a.int(2)&settable
		return 0, 0
	case setOwner, getOwner:
		return 0, 0
	case getPipeSize:
		if disk.Mode(d.file.stat(p).Mode).Type() == disk.FIFO {
			return fifoSize, 0
		}
		return 0, linux.EBADF
	default:
		return fcntlLock(p, d, command, a[2])
	}
}

func sysIoctl(p *Process, a *Args) (int64, linux.Errno) {
	const setNonblocking, keepOnExec, closeOnExec, setAsync = 0x5421, 0x5450, 0x5451, 0x5452
	d, errno := p.fds.get(a.int(0))
	if errno != 0 {
		return 0, errno
	}
	switch a[1] = uint64(uint32(a[1])); a[1] {
	case keepOnExec, closeOnExec:
		p.fds.setCloseOnExec(a.int(0), a[1] == closeOnExec)
		return 0, 0
	case setAsync: // nginx asks for it, and then has no use for SIGIO.
		return 0, 0
	case setNonblocking:
		on, errno := load[int32](p.Memory, a[2])
		if errno != 0 {
			return 0, errno
		}
		d.flags &^= oNonblock
		if on != 0 {
			d.flags |= oNonblock
		}
		return 0, 0
	}
	if f, ok := d.file.(ioctlFile); ok {
		return f.ioctl(p, d, a[1], a[2])
	}
	return 0, linux.ENOTTY
}
