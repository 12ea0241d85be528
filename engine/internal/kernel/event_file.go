package kernel

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/overlays/abi"
)

// This file has eventfd and signalfd, for native programs, and what they share with epoll and timerfd.

// anonymousFile is a file that has no name and no data.
type anonymousFile struct{ key waitKey }

// install opens a descriptor on the file that a is part of.
func (a *anonymousFile) install(p *Process, f file, flags, allowed int) (int64, linux.Errno) {
	if flags&^allowed != 0 {
		return 0, linux.EINVAL
	}
	a.key = cmp.Or(a.key, waitKey{waitFile, p.Host.descriptions})
	return install(p, f, flags&(oNonblock|oCloexec)|oReadWrite, a.key)
}

func (*anonymousFile) read(*Process, *description, []byte) (int64, linux.Errno) {
	return 0, linux.EINVAL
}
func (*anonymousFile) write(*Process, *description, []byte) (int64, linux.Errno) {
	return 0, linux.EINVAL
}
func (*anonymousFile) close(*Process, *description) {}
func (*anonymousFile) stat(*Process) stat {
	return stat{Dev: 14, Ino: 1, Mode: 0o600, Nlink: 1, Blksize: 4096}
}

func (*anonymousFile) clone() file { panic("kernel: a machine with an image is being cloned") }

// fileOf returns what a descriptor is open on, which must be a T.
func fileOf[T file](p *Process, fd int) (f T, errno linux.Errno) {
	d, errno := p.fds.get(fd)
	if errno != 0 {
		return f, errno
	}
	f, ok := d.file.(T)
	if !ok {
		return f, linux.EINVAL
	}
	return f, 0
}

// readCount ends the read of a counter, which is 0 if there is nothing to read yet.
func readCount(p *Process, b []byte, take func() uint64) (int64, linux.Errno) {
	if len(b) < 8 {
		return 0, linux.EINVAL
	}
	count := take()
	if count == 0 {
		return 0, linux.EAGAIN
	}
	binary.LittleEndian.PutUint64(b, count)
	p.Memory.filled(b[:8])
	return 8, 0
}

type eventFile struct {
	anonymousFile
	count     uint64
	semaphore bool
}

type signalFile struct {
	anonymousFile
	set signalSet
}

func init() {
	registerNative("eventfd2", func(t *Thread, a *Args) (int64, linux.Errno) {
		const semaphore = 1
		f := &eventFile{count: uint64(uint32(a[0])), semaphore: a[1]&semaphore != 0}
		return f.install(t.process, f, a.int(1), semaphore|oNonblock|oCloexec)
	})
	registerNative("signalfd4", sysSignalfd)
}

func (f *eventFile) poll(*Process) network.Events {
	return network.In*network.Events(cBool(f.count > 0)) | network.Out*network.Events(cBool(f.count < math.MaxUint64-1))
}

func (f *eventFile) read(p *Process, _ *description, b []byte) (int64, linux.Errno) {
	return readCount(p, b, func() uint64 {
		taken := f.count
		if f.semaphore {
			taken = min(taken, 1)
		}
		if f.count -= taken; taken > 0 {
			p.Host.announce(f.key, abi.Writable)
		}
		return taken
	})
}

func (f *eventFile) write(p *Process, _ *description, b []byte) (int64, linux.Errno) {
	if len(b) < 8 || binary.LittleEndian.Uint64(b) == math.MaxUint64 {
		return 0, linux.EINVAL
	}
	added := binary.LittleEndian.Uint64(b)
	if added >= math.MaxUint64-f.count {
		return 0, linux.EAGAIN
	}
	f.count += added
	p.Host.announce(f.key, abi.Readable)
	return 8, 0
}

func sysSignalfd(t *Thread, a *Args) (int64, linux.Errno) {
	p := t.process
	set, errno := load[signalSet](p.Memory, a[1])
	if errno != 0 {
		return 0, errno
	}
	if a.int(0) != -1 {
		f, errno := fileOf[*signalFile](p, a.int(0))
		if errno == 0 {
			f.set = set
			p.Host.announce(f.key, abi.Readable)
		}
		return int64(a.int(0)), errno
	}
	f := &signalFile{anonymousFile{waitKey{waitSignal, uint64(p.pid)}}, set}
	if !slices.Contains(p.native.signalKeys, f.key) {
		p.native.signalKeys = append(p.native.signalKeys, f.key)
	}
	return f.install(p, f, a.int(3), oNonblock|oCloexec)
}

func (f *signalFile) poll(p *Process) network.Events {
	return network.In * network.Events(cBool(p.thread != nil && p.thread.pendingSet()&f.set != 0))
}

func (f *signalFile) read(p *Process, _ *description, b []byte) (int64, linux.Errno) {
	// record is struct signalfd_siginfo.
	var record struct {
		Signal, Errno, Code int32
		PID, UID            uint32
		_                   [5]uint32
		Status, Int         int32
		Pointer             uint64
		_                   [9]uint64
	}
	size, used := len(bytesOf(&record)), 0
	if len(b) < size || p.thread == nil {
		return 0, linux.EINVAL
	}
	for used+size <= len(b) {
		info, found := p.thread.takeSignal(f.set)
		if !found {
			break
		}
		record.Signal, record.Code, record.PID, record.UID = info.Signal, info.Code, uint32(info.Source), uint32(info.Source>>32)
		record.Status, record.Int, record.Pointer = int32(info.Value), int32(info.Value), info.Value
		used += copy(b[used:], bytesOf(&record))
	}
	if used == 0 {
		return 0, linux.EAGAIN
	}
	p.Memory.filled(b[:used])
	return int64(used), 0
}
