package ptrace

import (
	"math"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/seedfall/seedfall/engine/internal/amd64"
)

// This file has a task's address space.

func (t *task) Read(addr uint64, into []byte) bool {
	return t.copySpans(unix.SYS_PROCESS_VM_READV, []amd64.Span{{Addr: addr, Data: into}})
}

func (t *task) Write(spans ...amd64.Span) bool { return t.copySpans(unix.SYS_PROCESS_VM_WRITEV, spans) }

func (t *task) copySpans(call uintptr, spans []amd64.Span) bool {
	var local [16]unix.Iovec
	var remote [len(local)]unix.RemoteIovec
	for len(spans) > 0 && t.tracer.err == nil {
		count, size := min(len(spans), len(local)), 0
		for i, s := range spans[:count] {
			local[i] = unix.Iovec{Base: unsafe.SliceData(s.Data), Len: uint64(len(s.Data))}
			remote[i], size = unix.RemoteIovec{Base: uintptr(s.Addr), Len: len(s.Data)}, size+len(s.Data)
		}
		done, _, errno := unix.RawSyscall6(call, uintptr(t.pid), uintptr(unsafe.Pointer(&local)), uintptr(count), uintptr(unsafe.Pointer(&remote)), uintptr(count), 0)
		if errno != unix.EFAULT {
			t.tracer.fail("reach the memory of a process", errorOf(errno))
		}
		if int(done) != size {
			return false
		}
		spans = spans[count:]
	}
	return t.tracer.err == nil
}

func (t *task) Map(addr, size uint64, protection int, from amd64.Pages, offset uint64, shared bool) {
	flags, fd := uint64(unix.MAP_FIXED|unix.MAP_NORESERVE|unix.MAP_PRIVATE), uint64(arenaFD)
	if shared {
		flags ^= unix.MAP_PRIVATE | unix.MAP_SHARED
	}
	if p, ok := from.(*pages); ok {
		offset += uint64(p.start)
	} else {
		flags, fd, offset = flags|unix.MAP_ANONYMOUS, math.MaxUint64, 0
	}
	t.must("map memory", unix.SYS_MMAP, addr, size, uint64(protection), flags, fd, offset)
}

func (t *task) Unmap(addr, size uint64) { t.must("unmap memory", unix.SYS_MUNMAP, addr, size) }

func (t *task) Protect(addr, size uint64, protection int) {
	t.must("protect memory", unix.SYS_MPROTECT, addr, size, uint64(protection))
}

func (t *task) Discard(addr, size uint64) {
	t.must("discard memory", unix.SYS_MADVISE, addr, size, unix.MADV_DONTNEED)
}

func (t *task) Move(from, size, to uint64) {
	t.must("move memory", unix.SYS_MREMAP, from, size, size, unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED, to)
}
