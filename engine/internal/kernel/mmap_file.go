package kernel

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// pageCopier keeps mappings and their files alike, during one call.
//
// wasm has no page faults, so a mapping is a copy of its file. refresh copies a change to the file into it at once.
// writeBack finds the guest's stores by comparing the two. It runs before any call that could tell the difference, and
// when the process dies. From then on the stores are unsynced writes, which a power loss may keep or lose, just as if
// Linux had written the pages back early.
type pageCopier struct {
	table *mappingTable
	space *memory.Space
	// host has the disk, the clock that stamps files, and the trace.
	host *Host
	cost *cpuCost
	end  *End
}

func (c pageCopier) view(m *mapping, from, to uint64) []byte {
	b, _ := c.space.Bytes(m.addr+from, to-from)
	return b
}

// includeInSnapshots marks a writable mapping as used. A snapshot copies only the used part of a region, and the guest
// can store into it without a call.
func (c pageCopier) includeInSnapshots(m *mapping) {
	if m.writable {
		c.view(m, 0, m.size)
	}
}

// checkWindow gives up if a file has grown beyond the address space that its window has.
func (c pageCopier) checkWindow(m *mapping) {
	if m.isWindow() && c.host.Disk.Size(m.ino)-m.offset > int64(m.size) {
		c.end.giveUp(fmt.Sprintf("%s has outgrown the %v that stand for its mapping of %v",
			c.host.Disk.Path(m.ino), plan.Size(m.size), plan.Size(m.length)))
	}
}

// overwrite copies a page unless it is there already, so that zeros take no memory on the host.
func overwrite(to, page []byte) {
	if !bytes.Equal(to[:len(page)], page) {
		copy(to, page)
	}
}

// chargePages charges for a pass over part of a mapping. The price must not depend on which pages the host has.
func (c pageCopier) chargePages(m *mapping, from, to uint64) {
	pages := int64(to-from) / disk.PageSize
	busy := pages / 16
	if m.ino != 0 {
		busy = min(pages, c.host.Disk.Stat(m.ino).Blocks)
	}
	c.cost.addBytes(int(pages/4 + busy*disk.PageSize/8))
}

// fill makes part of a mapping show its file, or zeros if it has none. stale says that the memory may hold old data.
// Without it, the memory is known to be zeros.
func (c pageCopier) fill(m *mapping, from, to uint64, stale bool) {
	var zeros [disk.PageSize]byte
	if from >= to {
		return
	}
	c.chargePages(m, from, to)
	if stale {
		for addr, page := range c.space.Touched(m.addr+from, to-from, disk.PageSize) {
			if m.ino == 0 {
				overwrite(page, zeros[:])
			} else if want := c.host.Disk.Page(m.ino, m.index(addr-m.addr)); !bytes.Equal(page, want) {
				copy(c.view(m, addr-m.addr, addr-m.addr+disk.PageSize), want)
			}
		}
	}
	if m.ino == 0 {
		return
	}
	for index := range c.host.Disk.DataPages(m.ino, m.index(from), m.index(to)) {
		at := uint64(index*disk.PageSize - m.offset)
		overwrite(c.view(m, at, at+disk.PageSize), c.host.Disk.Page(m.ino, index))
	}
}

// eachMapping visits the mappings of a file in every Go process, each with the pageCopier of its own address space.
func (c pageCopier) eachMapping(ino disk.Ino, visit func(c pageCopier, m *mapping)) {
	for _, p := range c.host.Processes {
		if c.table, c.space = &p.mappings, p.Memory.Space; c.table.perFile[ino] == 0 {
			continue
		}
		c.cost.addBytes(len(c.table.list) * 4)
		for i := range c.table.list {
			if m := &c.table.list[i]; m.ino == ino {
				visit(c, m)
			}
		}
	}
}

// refresh shows a change to a range of a file in its mappings. Stores into those pages must have been written back.
func (c pageCopier) refresh(ino disk.Ino, start, end int64) {
	c.refreshShared(ino, start, end)
	c.eachMapping(ino, func(c pageCopier, m *mapping) {
		c.checkWindow(m)
		if from, to := m.part(start, end); m.showsFileChanges() && start < end {
			c.fill(m, from, to, true)
		}
	})
}

// writeBack writes to a file what has been stored into the mappings of a range of it.
func (c pageCopier) writeBack(ino disk.Ino, start, end int64) {
	c.writeBackShared(ino, start, end)
	c.eachMapping(ino, func(c pageCopier, m *mapping) { c.writeBackMapping(m, start, end) })
}

// writeBackAll brings every file up to date with the mappings in the table.
func (c pageCopier) writeBackAll() {
	for i := range c.table.list {
		c.writeBackMapping(&c.table.list[i], 0, disk.MaxFileSize)
	}
}

func (c pageCopier) writeBackMapping(m *mapping, start, end int64) {
	if !m.writesToFile() {
		return
	}
	size := c.host.Disk.Size(m.ino)
	from, to := m.part(start, min(end, size))
	if from >= to {
		return
	}
	c.chargePages(m, from, to)
	c.storePages(m.ino, m, func(yield func(int64, []byte) bool) {
		for _, index := range c.nonzeroPages(m, from, to) {
			if at := uint64(index*disk.PageSize - m.offset); !yield(index, c.view(m, at, at+uint64(min(disk.PageSize, size-index*disk.PageSize)))) {
				return
			}
		}
	})
}

// storePages writes to a file whatever differs in some pages, by index. They are those of m, or if that is nil of native programs.
func (c pageCopier) storePages(ino disk.Ino, m *mapping, pages iter.Seq2[int64, []byte]) {
	event, sum := trace.Fields{Type: trace.TypeStore}, uint32(0)
	for index, page := range pages {
		lo, hi := difference(page, c.host.Disk.Page(ino, index))
		if lo == hi {
			continue
		}
		offset := index*disk.PageSize + int64(lo)
		c.checkAliases(ino, m, offset)
		if !c.host.Disk.WriteMapped(ino, offset, page[lo:hi], c.host.fileTime()) {
			c.end.giveUpEvenIfOver("stores through a mapping of " + c.host.Disk.Path(ino) + " exceed limits.disk, where Linux would send SIGBUS")
			break
		}
		if event.Size == 0 {
			event.Offset = offset
		}
		event.Size, sum = event.Size+int64(hi-lo), crc32.Update(sum, crc32.IEEETable, page[lo:hi])
	}
	if event.Size > 0 {
		event.Path = c.host.Disk.Path(ino)
		c.host.recordData(event, sum)
		c.showEvictions()
	}
}

// nonzeroPages lists in order the pages that are worth comparing: those where the mapping or its file may hold anything
// but zeros.
func (c pageCopier) nonzeroPages(m *mapping, from, to uint64) []int64 {
	var indexes []int64
	for addr := range c.space.Touched(m.addr+from, to-from, disk.PageSize) {
		indexes = append(indexes, m.index(addr-m.addr))
	}
	// Zeros that were stored over data are untouched memory in a world that was restored since.
	touched, next := len(indexes), 0
	for index := range c.host.Disk.DataPages(m.ino, m.index(from), m.index(to)) {
		for next < touched && indexes[next] < index {
			next++
		}
		if next == touched || indexes[next] != index {
			indexes = append(indexes, index)
		}
	}
	slices.Sort(indexes)
	return indexes
}

// difference returns the bounds of the bytes in which a page differs from the start of another.
func difference(page, other []byte) (lo, hi int) {
	const stride = 64
	if hi = len(page); bytes.Equal(page, other[:hi]) {
		return 0, 0
	}
	for lo+stride < hi && bytes.Equal(page[lo:lo+stride], other[lo:lo+stride]) {
		lo += stride
	}
	for hi-stride > lo && bytes.Equal(page[hi-stride:hi], other[hi-stride:hi]) {
		hi -= stride
	}
	for page[lo] == other[lo] {
		lo++
	}
	for page[hi-1] == other[hi-1] {
		hi--
	}
	return lo, hi
}

// checkAliases gives up if a page that was stored into through m is also in another mapping. Linux would have shown the
// store there at once, which two copies cannot do.
func (c pageCopier) checkAliases(ino disk.Ino, m *mapping, offset int64) {
	if c.table.perFile[ino] == 1 && len(c.host.Processes) == 1 {
		return
	}
	twice := m != nil && c.host.sharedFile(ino) != nil
	c.eachMapping(ino, func(_ pageCopier, other *mapping) {
		from, to := other.part(offset, offset+1)
		twice = twice || other != m && other.showsFileChanges() && from < to
	})
	if twice {
		c.end.giveUpEvenIfOver("a store into a page of " + c.host.Disk.Path(ino) + " that is mapped twice")
	}
}

// showEvictions shows in mappings the pages that changed on the disk with no write, unless they have been stored into.
func (c pageCopier) showEvictions() {
	for _, e := range c.host.Disk.Evictions() {
		c.evictShared(e)
		c.eachMapping(e.Ino, func(c pageCopier, m *mapping) {
			from, to := m.part(e.Index*disk.PageSize, (e.Index+1)*disk.PageSize)
			if m.showsFileChanges() && from < to && bytes.Equal(c.view(m, from, to), e.Old) {
				copy(c.view(m, from, to), c.host.Disk.Page(e.Ino, e.Index))
			}
		})
	}
}
