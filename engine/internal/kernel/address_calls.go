package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// This file has the calls on the mappings of a native program, where they differ from those in mmap.go.

func init() {
	registerNative("brk", sysBrk)
	registerNative("mprotect", func(t *Thread, a *Args) (int64, linux.Errno) {
		addr, length, errno := checkRange(t.process, a)
		switch {
		case errno != 0 || length == 0:
			return 0, errno
		case t.layout().isFull():
			return 0, linux.ENOMEM
		}
		return 0, t.layout().protect(addr, length, a.int(2))
	})
	registerNative("munmap", func(t *Thread, a *Args) (int64, linux.Errno) {
		if l := t.layout(); l.isFull() && l.covers(a[0]-1, a[1]+2, 0) { // It could split a region.
			return 0, linux.ENOMEM
		}
		return sysMunmap(t.process, a)
	})
	registerNative("mremap", remapNative)
	registerNative("madvise", adviseNative)
	registerNative("memfd_create", sysMemfdCreate)
}

func (s *addressSpace) isFull() bool { return len(s.regions) >= maxRegions }

func sysBrk(t *Thread, a *Args) (int64, linux.Errno) {
	l := t.layout()
	switch old, end := wholePages(l.heapEnd), wholePages(a[0]); {
	case a[0] < l.heapStart || a[0] > amd64.Top || end > old && (!l.isFree(old, end-old) || l.isFull()):
		return int64(l.heapEnd), 0
	case end > old:
		l.place(region{addr: old, size: end - old, protection: amd64.Read | amd64.Write, name: "[heap]"})
	case end < old:
		l.unmap(end, old-end)
	}
	l.heapEnd = a[0]
	return int64(l.heapEnd), 0
}

// choose returns the address of a new mapping.
func (l layout) choose(hint, size uint64, flags int) (uint64, linux.Errno) {
	fixed := flags&(mapFixed|mapFixedNoReplace) != 0
	switch {
	case fixed && hint%disk.PageSize != 0:
		return 0, linux.EINVAL
	case l.isFull() || size > amd64.MaxPages || fixed && !inBounds(hint, size):
		return 0, linux.ENOMEM
	case flags&mapFixedNoReplace != 0 && !l.isFree(hint, size):
		return 0, linux.EEXIST
	case fixed || l.isFree(wholePages(hint), size):
		return wholePages(hint), 0
	}
	if addr, found := l.findRoom(size); found {
		return addr, 0
	}
	return 0, linux.ENOMEM
}

// mapNative ends sysMmap.
func mapNative(t *Thread, m *mapping, a *Args) (int64, linux.Errno) {
	const hugePages = 0x40000
	p, l := t.process, t.layout()
	addr, errno := l.choose(a[0], m.length, a.int(3))
	r := region{addr: addr, size: m.length, protection: a.int(2), offset: uint64(m.offset), shared: m.shared, readOnly: !m.mayWrite}
	switch {
	case errno != 0:
		return 0, errno
	case a[3]&hugePages != 0 || m.offset > amd64.MaxPages: // A machine has no huge pages unless someone reserves them.
		return 0, linux.ENOMEM
	case m.ino != 0 && !m.shared && p.Host.Disk.Original(m.ino) != nil: // such as a library, whose pages all machines share
		l.placeCopy(r, m.ino)
		return int64(addr), 0
	case m.ino != 0:
		r.object, r.name = shareFile(p, m.ino, m.shared && m.mayWrite), p.Host.Disk.Path(m.ino)
	case m.shared:
		r.object = p.Host.native.newObject()
	}
	l.place(r)
	return int64(addr), 0
}

func remapNative(t *Thread, a *Args) (int64, linux.Errno) {
	const mayMove, fixed = 1, 2
	l := t.layout()
	addr, oldSize, size, flags, to := a[0], wholePages(a[1]), wholePages(a[2]), a.int(3), a[4]
	switch {
	case addr%disk.PageSize != 0 || oldSize == 0 || size == 0 || flags&^(mayMove|fixed) != 0 || flags == fixed:
		return 0, linux.EINVAL
	case flags&fixed != 0 && (to%disk.PageSize != 0 || !inBounds(to, size) || to < addr+oldSize && addr < to+size):
		return 0, linux.EINVAL
	case !l.covers(addr, oldSize, 0):
		return 0, linux.EFAULT
	}
	if last := l.regions[l.search(addr+oldSize-1)]; l.isFull() || size > amd64.MaxPages || last.offset+last.size > amd64.MaxPages {
		return 0, linux.ENOMEM
	}
	if size < oldSize {
		l.unmap(addr+size, oldSize-size)
		oldSize = size
	}
	if flags&fixed == 0 {
		var found bool
		if to = addr; size > oldSize && !l.isFree(addr+oldSize, size-oldSize) {
			if to, found = l.findRoom(size); !found || flags&mayMove == 0 {
				return 0, linux.ENOMEM
			}
		}
	}
	if to != addr {
		l.move(addr, oldSize, to)
	}
	if size > oldSize {
		l.extend(to+oldSize, size-oldSize)
	}
	return int64(to), 0
}

// adviseNative never lets the host free a page at a time of its own choosing, so MADV_FREE does nothing.
func adviseNative(t *Thread, a *Args) (int64, linux.Errno) {
	const dontNeed, free, remove, wipeOnFork, last = 4, 8, 9, 18, 25
	advice, l := a.int(2), t.layout()
	if advice < 0 || advice > last || dontNeed < advice && advice < free || advice == wipeOnFork {
		return 0, linux.EINVAL
	}
	addr, length, errno := checkRange(t.process, a)
	switch {
	case errno != 0:
		return 0, errno
	case advice == remove:
		t.process.Host.noteUnsupported("MADV_REMOVE")
		return 0, linux.EOPNOTSUPP
	case advice == dontNeed && length > 0:
		l.charge()
		l.task.Discard(addr, length)
	}
	return 0, 0
}

func sysMemfdCreate(t *Thread, a *Args) (int64, linux.Errno) {
	const closeOnExec = 1
	p := t.process
	name, errno := p.Memory.cString(a[0])
	if errno != 0 {
		return 0, errno
	}
	p.Memory.remote.text = sharedMemory
	fd, errno := sysOpenat(p, &Args{0, a[0], uint64(oUnnamed | oDirectory | oReadWrite | oCloexec*cBool(a[1]&closeOnExec != 0)), 0o777})
	p.Memory.remote.text = name
	return fd, errno
}
