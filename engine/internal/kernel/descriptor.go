package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/overlays/abi"
)

// Flags of open and fcntl that every kind of file shares.
const (
	oReadOnly  = 0x0
	oWriteOnly = 0x1
	oReadWrite = 0x2
	oAccess    = 0x3
	oAppend    = 0x400
	oNonblock  = 0x800
	oCloexec   = 0x80000
	oPath      = 0x200000
)

// maxDescriptors is RLIMIT_NOFILE at first, and the most that a process gets if it raises that.
const maxDescriptors = 65536

// file is what a descriptor is open on: a file on the disk, a device, a socket or a pipe.
type file interface {
	// read and write may park. If they return EAGAIN and d blocks, the call is repeated when d's key is woken.
	read(p *Process, d *description, b []byte) (int64, linux.Errno)
	write(p *Process, d *description, b []byte) (int64, linux.Errno)
	stat(p *Process) stat
	// close is called when the last descriptor for d has gone.
	close(p *Process, d *description)
	// clone returns a copy that shares nothing that changes.
	clone() file
}

// stat is struct stat.
type stat struct {
	Dev, Ino              uint64
	Mode, Nlink, UID, GID uint32
	Rdev                  uint64
	_                     uint64
	Size                  int64
	Blksize               int32
	_                     int32
	Blocks                int64
	Atime, Mtime, Ctime   timespec
	_                     [2]int32
}

// description is an open file description, which dup shares between descriptors.
type description struct {
	file file
	// flags are the access mode and the status flags.
	flags int
	// key is woken when the file becomes readable or writable. It is zero if the file cannot be polled.
	key waitKey
	// id tells it from the process's other descriptions, as the owner of a lock.
	id   uint64
	refs int
}

func (d *description) readable() bool { return d.flags&oAccess != oWriteOnly && d.flags&oPath == 0 }
func (d *description) writable() bool { return d.flags&oAccess != oReadOnly && d.flags&oPath == 0 }
func (d *description) blocks() bool   { return d.flags&oNonblock == 0 }

// install opens the lowest free descriptor on f. flags may include oCloexec. If there is none, f is closed.
func install(p *Process, f file, flags int, key waitKey) (int64, linux.Errno) {
	p.Host.descriptions++
	d := &description{file: f, flags: flags &^ oCloexec, key: key, id: p.Host.descriptions}
	fd, errno := int64(0), p.fds.refusal(true)
	if errno == 0 || d.isChannel() {
		fd, errno = p.fds.add(d, 0, flags&oCloexec != 0, p.limits.descriptors(), &p.cost)
	}
	if errno != 0 {
		f.close(p, d)
	}
	return fd, errno
}

// duplicate opens the lowest free descriptor that is at least from on d.
func duplicate(p *Process, d *description, from int, cloexec bool) (int64, linux.Errno) {
	if errno := p.fds.refusal(false); errno != 0 {
		return 0, errno
	}
	return p.fds.add(d, from, cloexec, p.limits.descriptors(), &p.cost)
}

// closeDescriptor is close(2).
func closeDescriptor(p *Process, fd int) linux.Errno {
	d, errno := p.fds.remove(fd)
	if errno != 0 {
		return errno
	}
	// Closing any descriptor of a file drops the process's POSIX locks on it, even if others stay open.
	if f, ok := d.file.(*diskFile); ok && d.flags&oPath == 0 {
		unlockAll(p.Host, f.ino, lockOwner{pid: p.pid})
	}
	closeIfUnused(p, d)
	return 0
}

// closeIfUnused follows the loss of one of d's refs.
func closeIfUnused(p *Process, d *description) {
	if d.refs > 0 {
		return
	}
	p.waits.wake(d.key)
	if n := p.Host.native; n != nil {
		n.interests.forget(d)
	}
	d.file.close(p, d)
}

func closeAll(p *Process) {
	for fd := range p.fds.size() {
		closeDescriptor(p, fd)
	}
}

// watch serves abi.CallWatch. It reports at once how the file stands, as epoll does. Go relies on that after connect.
func watch(p *Process, fd int, token uint32) linux.Errno {
	d, errno := p.fds.watch(fd, token)
	if errno != 0 {
		return errno
	}
	if f, ok := d.file.(pollable); ok {
		const broken = network.Error | network.HangUp
		events := f.poll(p)
		announce(p, d.key, readiness(events&(network.In|broken) != 0, events&(network.Out|broken) != 0))
	}
	return 0
}

// announce tells the blocked calls of a process, and its runtime's poller, that the file with a key has become ready.
func announce(p *Process, key waitKey, bits uint8) {
	p.waits.wake(key)
	p.fds.markReady(key, bits, &p.waits, &p.End)
}

func readiness(readable, writable bool) uint8 {
	return uint8(abi.Readable*cBool(readable) | abi.Writable*cBool(writable))
}
