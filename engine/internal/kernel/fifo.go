package kernel

import (
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/overlays/abi"
)

// This file has named pipes. Unlike those of pipe2, they may gain readers and writers after the last one has gone.

// fifoSize is what a FIFO holds. A write of at most atomicWrite bytes is never split.
const fifoSize, atomicWrite = 64 << 10, 4096

// fifoTable has the FIFOs of a machine that are open.
type fifoTable map[disk.Ino]*fifo

type fifo struct {
	data             []byte
	readers, writers fifoSide
}

// fifoSide counts the descriptions that are open now, and that ever were.
type fifoSide struct{ now, ever int }

func (t fifoTable) clone() fifoTable {
	c := maps.Clone(t)
	for ino, f := range c {
		c[ino] = &fifo{slices.Clone(f.data), f.readers, f.writers}
	}
	return c
}

// fifoEnd is an open FIFO. It holds the inode.
type fifoEnd struct {
	ino           disk.Ino
	reads, writes bool
	// peersGone is how many of the other side had come and gone when it was opened.
	peersGone int
	// opener is the call to open that still waits for the other side, or zero.
	opener socketCaller
	// written has the progress of the writes that wait for room.
	written map[socketCaller]int
}

func (e *fifoEnd) key() waitKey         { return waitKey{waitFIFO, uint64(e.ino)} }
func (e *fifoEnd) stat(p *Process) stat { return statOf(p.Host.Disk, e.ino) }

func (e *fifoEnd) clone() file {
	c := *e
	c.written = maps.Clone(e.written)
	return &c
}

// peers returns the other side.
func (e *fifoEnd) peers(f *fifo) fifoSide {
	if e.reads {
		return f.writers
	}
	return f.readers
}

func openFIFO(p *Process, ino disk.Ino, flags int) (int64, linux.Errno) {
	h := p.Host
	e := &fifoEnd{ino: ino, reads: flags&oAccess != oWriteOnly, writes: flags&oAccess != oReadOnly}
	f := h.fifos[ino]
	if !e.reads && flags&oNonblock != 0 && (f == nil || f.readers.now == 0) {
		return 0, linux.ENXIO
	}
	if f == nil {
		if f = (&fifo{}); h.fifos == nil {
			h.fifos = fifoTable{}
		}
		h.fifos[ino] = f
	}
	e.peersGone = e.peers(f).ever - e.peers(f).now
	f.readers = fifoSide{f.readers.now + cBool(e.reads), f.readers.ever + cBool(e.reads)}
	f.writers = fifoSide{f.writers.now + cBool(e.writes), f.writers.ever + cBool(e.writes)}
	h.Disk.Hold(ino)
	h.wake(e.key())
	fd, errno := install(p, e, flags, e.key())
	if errno != 0 || flags&oNonblock != 0 {
		return fd, errno
	}
	return e.awaitPeer(p, int(fd))
}

// awaitPeer ends a call to open once the other side has been opened, even if that has been closed again since.
func (e *fifoEnd) awaitPeer(p *Process, fd int) (int64, linux.Errno) {
	if e.peers(p.Host.fifos[e.ino]).ever > e.peersGone {
		e.opener = socketCaller{}
		return int64(fd), 0
	}
	e.opener = socketCaller{p.pid, p.caller}
	value, errno := p.retryOn(e.key())
	if errno != 0 {
		closeDescriptor(p, fd)
	}
	return value, errno
}

// openingFIFO returns what the call to open that is being repeated has waited for, or nil. Its name may be gone by now.
func openingFIFO(p *Process) (e *fifoEnd, fd int) {
	if len(p.Host.fifos) == 0 {
		return nil, 0
	}
	p.cost.addBytes(p.fds.size())
	for fd := range p.fds.size() {
		if e, errno := fileOf[*fifoEnd](p, fd); errno == 0 && e.opener == (socketCaller{p.pid, p.caller}) {
			return e, fd
		}
	}
	return nil, 0
}

func (e *fifoEnd) close(p *Process, _ *description) {
	h := p.Host
	f := h.fifos[e.ino]
	f.readers.now -= cBool(e.reads)
	f.writers.now -= cBool(e.writes)
	if f.readers.now+f.writers.now == 0 {
		delete(h.fifos, e.ino)
	} else if f.readers.now == 0 || f.writers.now == 0 {
		h.announce(e.key(), abi.Readable|abi.Writable)
	}
	h.Disk.Release(e.ino)
}

func (e *fifoEnd) read(p *Process, _ *description, b []byte) (int64, linux.Errno) {
	f := p.Host.fifos[e.ino]
	n := copy(b, f.data)
	if n == 0 && len(b) > 0 && f.writers.now > 0 {
		return 0, linux.EAGAIN
	}
	if f.data = f.data[n:]; n > 0 {
		p.Memory.filled(b[:n])
		p.cost.addBytes(n)
		p.Host.announce(e.key(), abi.Writable)
	}
	return int64(n), 0
}

func (e *fifoEnd) write(p *Process, d *description, b []byte) (int64, linux.Errno) {
	f, caller := p.Host.fifos[e.ino], socketCaller{p.pid, p.caller}
	done := min(e.written[caller], len(b))
	delete(e.written, caller)
	if f.readers.now == 0 && len(b) > 0 {
		if p.raise(sigPIPE); done == 0 {
			return 0, linux.EPIPE
		}
		return int64(done), 0
	}
	if n := min(len(b)-done, fifoSize-len(f.data)); n > 0 && (n == len(b) || len(b) > atomicWrite) {
		f.data, done = append(f.data, b[done:done+n]...), done+n
		p.cost.addBytes(n)
		p.Host.announce(e.key(), abi.Readable)
	}
	switch {
	case done == len(b), done > 0 && (!d.blocks() || p.thread.interrupted()):
		return int64(done), 0
	case done > 0:
		if e.written == nil {
			e.written = map[socketCaller]int{}
		}
		e.written[caller] = done
	}
	return 0, linux.EAGAIN
}

func (e *fifoEnd) poll(p *Process) (events network.Events) {
	f := p.Host.fifos[e.ino]
	add := func(event network.Events, holds bool) { events |= event * network.Events(cBool(holds)) }
	add(network.In, e.reads && len(f.data) > 0)
	add(network.HangUp, e.reads && f.writers.now == 0 && f.writers.ever > e.peersGone)
	add(network.Out, e.writes && len(f.data) <= fifoSize-atomicWrite)
	add(network.Error, e.writes && f.readers.now == 0)
	return events
}

func (e *fifoEnd) ioctl(p *Process, _ *description, request, arg uint64) (int64, linux.Errno) {
	if request != ioctlInputQueue {
		return 0, linux.ENOTTY
	}
	return 0, store(p.Memory, arg, int32(len(p.Host.fifos[e.ino].data)))
}
