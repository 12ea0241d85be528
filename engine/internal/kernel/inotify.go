package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
)

// This file has inotify's system calls and descriptors. inotify_watch.go keeps the watches and the queues, and
// inotify_events.go says which events a change causes.

// The events, and the flags of a watch.
const (
	inAccess       = 0x1
	inModify       = 0x2
	inAttrib       = 0x4
	inCloseWrite   = 0x8
	inCloseNoWrite = 0x10
	inOpen         = 0x20
	inMovedFrom    = 0x40
	inMovedTo      = 0x80
	inCreate       = 0x100
	inDelete       = 0x200
	inDeleteSelf   = 0x400
	inMoveSelf     = 0x800
	inAllEvents    = 0xfff
	inUnmount      = 0x2000
	inOverflow     = 0x4000
	inIgnored      = 0x8000

	inOnlyDir       = 0x1000000
	inDontFollow    = 0x2000000
	inExcludeUnlink = 0x4000000
	inMaskCreate    = 0x10000000
	inMaskAdd       = 0x20000000
	inIsDir         = 0x40000000
	inOneShot       = 0x80000000

	// inKeptFlags are those that a watch remembers. The others only say how to add it.
	inKeptFlags = inAllEvents | inExcludeUnlink | inOneShot
)

// The limits of fs.inotify, and on the bytes in all of a machine's queues.
const (
	maxInotifies    = 128
	maxWatches      = 65536
	maxQueuedEvents = 16384
	maxQueuedBytes  = 32 << 20
)

// inotify is an open inotify file. It is only a key: its state is in the watchTable, where changes to files can find
// it.
type inotify uint64

func init() {
	register("inotify_init1", sysInotifyInit)
	register("inotify_add_watch", sysInotifyAddWatch)
	register("inotify_rm_watch", func(p *Process, a *Args) (int64, linux.Errno) {
		id, errno := lookupInotify(p, a.int(0))
		if errno != 0 {
			return 0, errno
		}
		return 0, p.notifier().removeWatch(id, int32(a[1]))
	})
}

func sysInotifyInit(p *Process, a *Args) (int64, linux.Errno) {
	if a.int(0)&^(oNonblock|oCloexec) != 0 {
		return 0, linux.EINVAL
	}
	id := inotify(p.Host.descriptions) // which install advances
	if errno := p.Host.watches.open(id); errno != 0 {
		return 0, errno
	}
	return install(p, id, a.int(0)|oReadOnly, id.key())
}

func lookupInotify(p *Process, fd int) (inotify, linux.Errno) {
	d, errno := p.fds.get(fd)
	if errno != 0 {
		return 0, errno
	}
	id, ok := d.file.(inotify)
	if !ok {
		return 0, linux.EINVAL
	}
	return id, 0
}

func sysInotifyAddWatch(p *Process, a *Args) (int64, linux.Errno) {
	const known = inKeptFlags | inUnmount | inOverflow | inIgnored | inOnlyDir | inDontFollow | inMaskCreate | inMaskAdd | inIsDir
	mask := uint32(a[2])
	if mask == 0 || mask&^known != 0 || mask&inMaskAdd != 0 && mask&inMaskCreate != 0 {
		return 0, linux.EINVAL
	}
	id, errno := lookupInotify(p, a.int(0))
	if errno != 0 {
		return 0, errno
	}
	ino, errno := p.paths().resolve(atCwd, a[1], mask&inDontFollow == 0)
	switch {
	case errno != 0:
		return 0, errno
	case mask&inOnlyDir != 0 && p.Host.Disk.Type(ino) != disk.Directory:
		return 0, linux.ENOTDIR
	}
	return p.notifier().addWatch(id, ino, mask)
}

func (id inotify) owns(w inodeWatch) bool { return w.owner == id }
func (id inotify) key() waitKey           { return waitKey{waitInotify, uint64(id)} }

func (id inotify) poll(p *Process) network.Events {
	if p.Host.watches.unread(id) > 0 {
		return network.In
	}
	return 0
}

func (id inotify) ioctl(p *Process, _ *description, request, arg uint64) (int64, linux.Errno) {
	if request != ioctlInputQueue {
		return 0, linux.ENOTTY
	}
	return 0, store(p.Memory, arg, int32(p.Host.watches.unread(id)))
}

func (inotify) write(*Process, *description, []byte) (int64, linux.Errno) { return 0, linux.EBADF }
func (inotify) stat(*Process) stat {
	return stat{Dev: 14, Ino: 1, Mode: 0o600, Nlink: 1, Blksize: 4096}
}
func (id inotify) clone() file { return id }

func (id inotify) read(p *Process, _ *description, b []byte) (int64, linux.Errno) {
	n, errno := p.Host.watches.read(id, b, &p.cost)
	p.Memory.filled(b[:n])
	return n, errno
}

func (id inotify) close(p *Process, _ *description) { p.notifier().closeQueue(id) }
