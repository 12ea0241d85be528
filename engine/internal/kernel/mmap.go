package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file has the system calls on mappings. They check their arguments, and leave the work to a mapper
// (mmap_layout.go) or a pageCopier (mmap_file.go).

const (
	protWrite = 0x2

	mapShared         = 0x1
	mapPrivate        = 0x2
	mapSharedValidate = 0x3
	mapFixed          = 0x10
	mapAnonymous      = 0x20
	mapSync           = 0x80000
	mapFixedNoReplace = 0x100000
)

const (
	// maxMappings is vm.max_map_count.
	maxMappings = 65530
	// maxMappingBytes is the address space of linux/arm64.
	maxMappingBytes = 1 << 47
	// minWindowBytes is the address space that a longer read-only mapping of a small file gets.
	minWindowBytes = 256 << 20
	// mappingCost is the CPU time that the host takes to change an address space, in nanoseconds.
	mappingCost = 2000
)

func init() {
	register("mmap", sysMmap)
	register("munmap", sysMunmap)
	register("mremap", sysMremap)
	register("mprotect", sysMprotect)
	register("madvise", sysMadvise)
	register("msync", sysMsync)
	register("mincore", sysMincore)
	// Nothing is ever paged out.
	for _, name := range []string{"mlock", "mlock2", "munlock", "mlockall", "munlockall"} {
		register(name, returns(0, 0))
	}
}

func wholePages(n uint64) uint64 { return (n + disk.PageSize - 1) &^ (disk.PageSize - 1) }

func sysMmap(p *Process, a *Args) (int64, linux.Errno) {
	flags, sharing := a.int(3), a.int(3)&0xf
	m := mapping{length: wholePages(a[1]), shared: sharing != mapPrivate, writable: a[2]&protWrite != 0, mayWrite: true}
	switch {
	case a[5]%disk.PageSize != 0 || a[1] == 0 || sharing < mapShared || sharing > mapSharedValidate:
		return 0, linux.EINVAL
	case a[1] > maxMappingBytes || len(p.mappings.list) >= maxMappings:
		return 0, linux.ENOMEM
	case flags&mapSync != 0:
		return 0, linux.EOPNOTSUPP
	}
	if flags&mapAnonymous == 0 {
		if errno := backWithFile(p, &m, a.int(4), int64(a[5])); errno != 0 {
			return 0, errno
		}
	}
	if p.native != nil {
		return mapNative(p.thread, &m, a)
	}
	return p.mapper().create(m, a[0], flags)
}

func backWithFile(p *Process, m *mapping, fd int, offset int64) linux.Errno {
	d, f, errno := p.fds.getDiskFile(fd, linux.ENODEV)
	if errno == linux.EBADF {
		return errno
	}
	m.mayWrite = !m.shared || d.writable()
	switch v, _ := d.file.(device); {
	case offset < 0 || offset > maxMappingBytes:
		return linux.EOVERFLOW
	case !d.readable() || m.writable && !m.mayWrite:
		return linux.EACCES
	case v.number == devZero:
		return 0
	case errno != 0 || p.Host.Disk.Type(f.ino) != disk.Regular:
		return linux.ENODEV
	}
	m.ino, m.offset = f.ino, offset
	return 0
}

func sysMunmap(p *Process, a *Args) (int64, linux.Errno) {
	if a[0]%disk.PageSize != 0 || a[1] == 0 || a[0]|a[1] >= 2*maxMappingBytes {
		return 0, linux.EINVAL
	}
	if p.native != nil {
		p.thread.layout().unmap(a[0], wholePages(a[1]))
	} else {
		p.mapper().unmap(a[0], wholePages(a[1]))
	}
	return 0, 0
}

func sysMremap(p *Process, a *Args) (int64, linux.Errno) {
	const mayMove = 1
	addr, oldLength, length := a[0], wholePages(a[1]), wholePages(a[2])
	lo, hi, whole := p.mappings.overlapping(addr, oldLength, &p.cost)
	switch {
	case addr%disk.PageSize != 0 || length == 0 || length > maxMappingBytes || a.int(3)&^7 != 0:
		return 0, linux.EINVAL
	case a.int(3)&^mayMove != 0 || oldLength == 0:
		p.End.giveUp("mremap that fixes the new address or keeps the old")
		return 0, linux.EINVAL
	case !whole || hi-lo > 1:
		return 0, linux.EFAULT
	}
	return p.mapper().resize(lo, addr, oldLength, length, a.int(3) != 0)
}

// checkRange checks the address and length of a call on pages. They may be mapped, or in the heap.
func checkRange(p *Process, a *Args) (addr, length uint64, errno linux.Errno) {
	addr, length = a[0], wholePages(min(a[1], maxMappingBytes))
	if addr%disk.PageSize != 0 {
		return 0, 0, linux.EINVAL
	}
	if p.native != nil {
		if !p.native.space.covers(addr, length, 0) {
			errno = linux.ENOMEM
		}
		return addr, length, errno
	}
	_, _, mapped := p.mappings.overlapping(addr, length, &p.cost)
	if !mapped && length > 0 && (addr >= memory.Size || addr+length > p.Memory.Space.HeapSize()) {
		return 0, 0, linux.ENOMEM
	}
	return addr, length, 0
}

// sysMprotect can allow stores, but wasm has no way to forbid them.
func sysMprotect(p *Process, a *Args) (int64, linux.Errno) {
	addr, length, errno := checkRange(p, a)
	if errno != 0 || length == 0 || a[2]&protWrite == 0 {
		return 0, errno
	}
	return 0, p.mapper().makeWritable(addr, length)
}

func sysMadvise(p *Process, a *Args) (int64, linux.Errno) {
	const dontNeed, free, remove, last = 4, 8, 9, 25
	advice := a.int(2)
	if advice < 0 || advice > last || dontNeed < advice && advice < free {
		return 0, linux.EINVAL
	}
	addr, length, errno := checkRange(p, a)
	switch {
	case errno != 0:
		return 0, errno
	case advice == remove:
		p.Host.noteUnsupported("MADV_REMOVE")
		return 0, linux.EOPNOTSUPP
	case advice == dontNeed:
		p.mapper().eachPart(addr, length, func(m *mapping, from, to uint64) {
			if !m.shared && m.writable {
				p.pages().fill(m, from, to, true)
			}
		})
	}
	return 0, 0
}

func sysMincore(p *Process, a *Args) (int64, linux.Errno) {
	_, length, errno := checkRange(p, a)
	if errno != 0 {
		return 0, errno
	}
	resident, errno := p.Memory.room(a[2], length/disk.PageSize)
	for i := range resident {
		resident[i] = 1
	}
	p.Memory.filled(resident)
	p.cost.addBytes(len(resident))
	return 0, errno
}

func sysMsync(p *Process, a *Args) (int64, linux.Errno) {
	const async, invalidate, sync = 1, 2, 4
	flags := a.int(2)
	if flags&^(async|invalidate|sync) != 0 || flags&(async|sync) == async|sync {
		return 0, linux.EINVAL
	}
	addr, length, errno := checkRange(p, a)
	if errno != 0 || flags&sync == 0 {
		return 0, errno
	}
	var s syncCall
	var start, end int64
	eachPart := p.mapper().eachPart
	if p.native != nil {
		eachPart = p.native.space.eachPart
	}
	eachPart(addr, length, func(m *mapping, from, to uint64) {
		if m.ino == 0 || !m.shared || p.Host.Disk.InMemory(m.ino) {
			return
		}
		if s.ino == 0 {
			s.ino, start = m.ino, m.offset+int64(from)
		} else if s.ino != m.ino {
			p.End.giveUp("one msync of several files")
		}
		start, end = min(start, m.offset+int64(from)), max(end, m.offset+int64(to))
	})
	if s.ino == 0 {
		return 0, 0
	}
	p.pages().writeBack(s.ino, start, end)
	if diesDuringIO(p) {
		return 0, 0
	}
	s.sync, s.event, s.path = p.Host.Disk.BeginSync(s.ino, true).Within(start, end-start), trace.TypeMsync, p.Host.Disk.Path(s.ino)
	return startSync(p, s)
}
