package kernel

import (
	"slices"
	"sort"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the address space of a native program. The kernel chooses every address and checks every range, so the
// host is asked only for what it cannot refuse.

const (
	// lowestAddress is vm.mmap_min_addr. Mappings go from mappingTop down, which leaves room for the stack.
	lowestAddress = 0x10000
	mappingTop    = amd64.Top - 4*maxStack
	// maxRegions stays below the host's own limit. A call adds at most a few.
	maxRegions = 60000
)

// region is all or part of what one mapping has made. Regions are never joined.
type region struct {
	addr, size uint64
	protection int
	// object is nil for private zeros. Otherwise the region is one of its users.
	object *memoryObject
	offset uint64
	// shared is whether stores reach the object, and readOnly whether its file forbids them.
	shared, readOnly bool
	// name is for /proc/self/maps.
	name string
}

func (r *region) end() uint64 { return r.addr + r.size }

// addressSpace is shared by the threads of a process, and by a child of vfork.
type addressSpace struct {
	// regions are in order, and do not overlap.
	regions []region
	// users counts the processes.
	users int
	// The heap is what brk moves the end of.
	heapStart, heapEnd uint64
}

// fork returns the address space of a child.
func (s *addressSpace) fork() *addressSpace {
	c := *s
	c.regions, c.users = slices.Clone(s.regions), 0
	for _, r := range c.regions {
		r.object.use()
	}
	return &c
}

// search returns the index of the first region that ends after addr.
func (s *addressSpace) search(addr uint64) int {
	return sort.Search(len(s.regions), func(i int) bool { return s.regions[i].end() > addr })
}

// covers reports whether all of a range is mapped, with at least some protection.
func (s *addressSpace) covers(addr, size uint64, protection int) bool {
	end := addr + size
	for i := s.search(addr); addr < end; i++ {
		if i == len(s.regions) || s.regions[i].addr > addr || s.regions[i].protection&protection != protection {
			return false
		}
		addr = s.regions[i].end()
	}
	return end >= size
}

// isFree reports whether a range could be mapped, and none of it is.
func (s *addressSpace) isFree(addr, size uint64) bool {
	i := s.search(addr)
	return inBounds(addr, size) && (i == len(s.regions) || s.regions[i].addr >= addr+size)
}

func inBounds(addr, size uint64) bool {
	return addr >= lowestAddress && addr <= amd64.Top && size <= amd64.Top-addr
}

// eachPart is mapper.eachPart, for the regions that share a file.
func (s *addressSpace) eachPart(addr, length uint64, visit func(m *mapping, from, to uint64)) {
	for i := s.search(addr); i < len(s.regions) && s.regions[i].addr < addr+length; i++ {
		if r := &s.regions[i]; r.shared {
			visit(&mapping{ino: r.object.ino, offset: int64(r.offset), shared: true}, max(addr, r.addr)-r.addr, min(addr+length-r.addr, r.size))
		}
	}
}

// layout changes an address space during one call, and keeps the host's in step.
type layout struct {
	*addressSpace
	task    amd64.Task
	process *Process
}

func (t *Thread) layout() layout { return layout{t.process.native.space, t.task, t.process} }

func (l layout) charge() { l.process.cost.add(mappingCost + plan.Duration(len(l.regions))) }

// findRoom returns the highest free range.
func (l layout) findRoom(size uint64) (addr uint64, found bool) {
	top := uint64(mappingTop)
	for _, r := range slices.Backward(l.regions) {
		if r.end() <= top && top-r.end() >= size {
			break
		}
		top = min(top, r.addr)
	}
	return top - size, top >= size+lowestAddress
}

// split makes addr the boundary of any region that it is in, and returns the index of the first region from there on.
func (l layout) split(addr uint64) int {
	i := l.search(addr)
	if i == len(l.regions) || l.regions[i].addr >= addr {
		return i
	}
	tail, size := l.regions[i], addr-l.regions[i].addr
	tail.addr, tail.size, tail.offset, l.regions[i].size = addr, tail.size-size, tail.offset+size, size
	tail.object.use()
	l.regions = slices.Insert(l.regions, i+1, tail)
	return i + 1
}

// isolate returns the regions of a range, after splitting those at its ends.
func (l layout) isolate(addr, size uint64) (lo, hi int) {
	lo = l.split(addr)
	return lo, l.split(addr + size)
}

// forget takes a range out of the table, and reports whether it had anything.
func (l layout) forget(addr, size uint64) bool {
	lo, hi := l.isolate(addr, size)
	for _, r := range l.regions[lo:hi] {
		r.object.release(l.process)
	}
	l.regions = slices.Delete(l.regions, lo, hi)
	return lo < hi
}

// effective adds what a CPU may or may not give along with a protection.
func effective(protection int) int {
	if protection &= amd64.Read | amd64.Write | amd64.Execute; protection != 0 {
		protection |= amd64.Read
	}
	return protection
}

// place maps a region over whatever is there.
func (l layout) place(r region) {
	var pages amd64.Pages
	if r.protection = effective(r.protection); r.object != nil {
		r.object.use()
		pages = r.object.pages
	}
	l.charge()
	l.forget(r.addr, r.size)
	l.task.Map(r.addr, r.size, r.protection, pages, r.offset, r.shared)
	l.regions = slices.Insert(l.regions, l.search(r.addr), r)
}

// placeCopy is place for a private mapping of a file, which does not show later changes to that.
func (l layout) placeCopy(r region, ino disk.Ino) {
	r.object, r.name = copyOfFile(l.process, ino), l.process.Host.Disk.Path(ino)
	l.place(r)
}

func (l layout) unmap(addr, size uint64) {
	if l.charge(); addr < amd64.Top {
		if size = min(size, amd64.Top-addr); l.forget(addr, size) {
			l.task.Unmap(addr, size)
		}
	}
}

// protect serves mprotect(2), for a range that is mapped.
func (l layout) protect(addr, size uint64, protection int) linux.Errno {
	l.charge()
	lo, hi := l.isolate(addr, size)
	if protection&amd64.Write != 0 && slices.ContainsFunc(l.regions[lo:hi], func(r region) bool { return r.readOnly }) {
		return linux.EACCES
	}
	for i := lo; i < hi; i++ {
		l.regions[i].protection = effective(protection)
	}
	l.task.Protect(addr, size, effective(protection))
	return 0
}

// move moves a range that is mapped over another, which it does not overlap.
func (l layout) move(from, size, to uint64) {
	l.unmap(to, size)
	lo, hi := l.isolate(from, size)
	moved := slices.Clone(l.regions[lo:hi])
	for i, r := range moved {
		l.charge()
		moved[i].addr = r.addr - from + to
		l.task.Move(r.addr, r.size, moved[i].addr)
	}
	l.regions = slices.Delete(l.regions, lo, hi)
	l.regions = slices.Insert(l.regions, l.search(to), moved...)
}

// extend maps more of what ends at addr.
func (l layout) extend(addr, size uint64) {
	r := l.regions[l.search(addr-1)]
	r.addr, r.size, r.offset = addr, size, r.offset+addr-r.addr
	l.place(r)
}
