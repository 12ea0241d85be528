package kernel

import (
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/plan"
)

// mapper makes, splits, moves and removes mappings during one call. It keeps the table and the address space in step.
type mapper struct {
	table *mappingTable
	space *memory.Space
	disk  *disk.Disk
	pages pageCopier
	cost  *cpuCost
	end   *End
}

// create serves mmap(2). addr matters only if flags make it fixed.
func (mm mapper) create(m mapping, addr uint64, flags int) (int64, linux.Errno) {
	if m.ino != 0 {
		mm.pages.writeBack(m.ino, m.offset, m.offset+int64(m.length))
	}
	if flags&(mapFixed|mapFixedNoReplace) != 0 {
		return mm.mapAt(addr, m, flags&mapFixedNoReplace == 0)
	}
	if !mm.reserve(&m) {
		return 0, linux.ENOMEM
	}
	mm.addMapping(m)
	mm.pages.fill(&m, 0, m.size, false)
	return int64(m.addr), 0
}

// resize serves mremap(2), for a range inside the mapping at index lo.
func (mm mapper) resize(lo int, addr, oldLength, length uint64, mayMove bool) (int64, linux.Errno) {
	if m := &mm.table.list[lo]; m.isWindow() && m.addr == addr && m.length == oldLength {
		// A window stays where it is, and the guest is told another length.
		if m.length = max(length, m.size); m.length == length {
			mm.pages.checkWindow(m)
			return int64(addr), 0
		}
		oldLength = m.size
	}
	if length <= oldLength {
		if length < oldLength {
			mm.unmap(addr+length, oldLength-length)
		}
		return int64(addr), 0
	}
	if !mayMove {
		return 0, linux.ENOMEM
	}
	lo, _ = mm.isolate(addr, oldLength)
	return mm.move(mm.table.list[lo], length)
}

// makeWritable serves mprotect(2) with PROT_WRITE.
func (mm mapper) makeWritable(addr, length uint64) linux.Errno {
	lo, hi, _ := mm.table.overlapping(addr, length, mm.cost)
	if !slices.ContainsFunc(mm.table.list[lo:hi], func(m mapping) bool { return !m.writable }) {
		return 0
	}
	for lo, hi = mm.isolate(addr, length); lo < hi; lo++ {
		m := &mm.table.list[lo]
		if !m.mayWrite {
			return linux.EACCES
		}
		if m.isWindow() {
			mm.end.giveUp("making a huge read-only mapping of " + mm.disk.Path(m.ino) + " writable")
		}
		m.writable = true
		mm.pages.includeInSnapshots(m)
	}
	return 0
}

// reserve finds address space for m. A node has less than 4 GiB, so where Linux would have had room it gives up.
func (mm mapper) reserve(m *mapping) (ok bool) {
	mm.cost.add(mappingCost)
	mm.cost.addBytes(len(mm.table.list) * 8)
	m.size = m.length
	least := m.length
	if m.ino != 0 && !m.writable && m.length > minWindowBytes {
		least = min(m.length, wholePages(uint64(max(mm.disk.Size(m.ino)-m.offset, 1))))
		m.size = min(m.length, max(minWindowBytes, 4*least))
	}
	if m.addr, ok = mm.space.Reserve(m.size); !ok && least < m.size {
		m.size = least
		m.addr, ok = mm.space.Reserve(m.size)
	}
	if m.region = m.addr; !ok {
		mm.giveUpOnAddresses(m)
	}
	return ok
}

func (mm mapper) giveUpOnAddresses(m *mapping) {
	// A real machine would refuse this much memory too.
	const overcommit = 64 << 30
	if m.ino == 0 && m.length > overcommit && m.writable {
		return
	}
	what := "anonymous memory"
	if m.ino != 0 {
		what = mm.disk.Path(m.ino)
	}
	mm.end.giveUp(fmt.Sprintf("no room to map %v of %s: limits.memory and all mappings share 4 GiB of addresses", plan.Size(m.length), what))
}

// mapAt serves MAP_FIXED, which can only replace pages that are mapped already.
func (mm mapper) mapAt(addr uint64, m mapping, replace bool) (int64, linux.Errno) {
	lo, hi, whole := mm.table.overlapping(addr, m.length, mm.cost)
	switch {
	case addr%disk.PageSize != 0:
		return 0, linux.EINVAL
	case lo < hi && !replace:
		return 0, linux.EEXIST
	case !whole || mm.table.list[lo].isWindow() || mm.table.list[lo].region != mm.table.list[hi-1].region:
		mm.end.giveUp("mmap at a fixed address that is not inside an earlier mapping")
		return 0, linux.ENOMEM
	}
	m.region, m.addr, m.size = mm.table.list[lo].region, addr, m.length
	if m.ino != 0 {
		mm.disk.Hold(m.ino)
		defer mm.disk.Release(m.ino)
	}
	mm.removeMappings(mm.isolate(addr, m.length))
	mm.addMapping(m)
	mm.pages.fill(&m, 0, m.size, true)
	return int64(addr), 0
}

func (mm mapper) addMapping(m mapping) {
	mm.table.insert(mm.disk, m)
	mm.pages.includeInSnapshots(&m)
}

// removeMappings writes back and forgets the mappings from index lo up to hi, but leaves their address space reserved.
func (mm mapper) removeMappings(lo, hi int) {
	for _, m := range mm.table.list[lo:hi] {
		mm.pages.writeBack(m.ino, m.offset, m.offset+int64(m.size))
	}
	mm.table.remove(mm.disk, lo, hi)
}

// isolate splits mappings at the ends of a range, and returns the bounds of those inside it.
func (mm mapper) isolate(addr, length uint64) (lo, hi int) {
	if lo, hi, _ = mm.table.overlapping(addr, length, mm.cost); lo == hi {
		return lo, hi
	}
	if m := mm.table.list[lo]; m.isWindow() && m.addr <= addr {
		if m.addr != addr || length < m.length {
			mm.end.giveUp("changing part of a huge read-only mapping of " + mm.disk.Path(m.ino))
		}
		return lo, hi
	}
	mm.split(hi-1, addr+length)
	if mm.split(lo, addr) {
		return lo + 1, hi + 1
	}
	return lo, hi
}

// split makes two of a mapping, if addr is inside it.
func (mm mapper) split(i int, addr uint64) bool {
	head := &mm.table.list[i]
	if addr <= head.addr || addr >= head.addr+head.size {
		return false
	}
	if len(mm.table.list) > 2*maxMappings {
		mm.end.giveUp("too many mappings")
	}
	mm.cost.addBytes(len(mm.table.list) * 8)
	tail, size := *head, addr-head.addr
	tail.addr, tail.size, tail.length, tail.offset = addr, tail.size-size, tail.length-size, tail.offset+int64(size)
	head.size, head.length = size, size
	mm.addMapping(tail)
	return true
}

// unmap removes the mappings in a range, and gives back the end of each region that nothing uses any more.
func (mm mapper) unmap(addr, length uint64) {
	lo, hi := mm.isolate(addr, length)
	gone := slices.Clone(mm.table.list[lo:hi])
	mm.removeMappings(lo, hi)
	mm.cost.addBytes(len(mm.table.list) * 8)
	for _, m := range slices.CompactFunc(gone, func(a, b mapping) bool { return a.region == b.region }) {
		mm.cost.add(mappingCost)
		switch left := mm.table.list; {
		case lo < len(left) && left[lo].region == m.region:
		case lo > 0 && left[lo-1].region == m.region:
			mm.space.Shrink(m.region, left[lo-1].addr+left[lo-1].size-m.region)
		default:
			mm.space.Release(m.region)
		}
	}
}

// move replaces a mapping with a longer one.
func (mm mapper) move(old mapping, length uint64) (int64, linux.Errno) {
	m := old
	m.length = length
	if m.showsFileChanges() {
		// The file has it all, so the old address space can go first. Two mappings of 2 GiB would not fit.
		mm.disk.Hold(m.ino)
		defer mm.disk.Release(m.ino)
		mm.pages.writeBack(m.ino, m.offset, m.offset+int64(length))
		mm.unmap(old.addr, old.length)
	}
	if !mm.reserve(&m) {
		return 0, linux.ENOMEM
	}
	mm.addMapping(m)
	mm.pages.fill(&m, 0, m.size, false)
	if !m.showsFileChanges() {
		from, to := mm.pages.view(&old, 0, old.size), mm.pages.view(&m, 0, old.size)
		mm.cost.addBytes(len(from))
		for at := 0; at < len(from); at += disk.PageSize {
			overwrite(to[at:], from[at:at+disk.PageSize])
		}
		mm.unmap(old.addr, old.length)
	}
	return int64(m.addr), 0
}

// eachPart visits what lies in a range of each mapping, as offsets into the mapping.
func (mm mapper) eachPart(addr, length uint64, visit func(m *mapping, from, to uint64)) {
	lo, hi, _ := mm.table.overlapping(addr, length, mm.cost)
	for i := lo; i < hi && length > 0; i++ {
		m := &mm.table.list[i]
		visit(m, max(addr, m.addr)-m.addr, min(addr+length-m.addr, m.size))
	}
}
