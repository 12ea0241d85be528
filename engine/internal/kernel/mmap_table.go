package kernel

import (
	"cmp"
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/disk"
)

// mapping is a run of pages that were mapped alike.
type mapping struct {
	// region is the address that Space.Reserve gave. The pieces of a mapping that was split share it.
	region uint64
	// length is what the guest was told, and size is the address space that is really behind it. They differ only in a
	// window. That is a read-only mapping too large for the 4 GiB of wasm, such as a database makes ahead of time. It
	// gets less address space, which is enough as long as the file stays small.
	addr, size, length uint64
	// ino is 0 if the mapping is anonymous. Otherwise the mapping holds it.
	ino    disk.Ino
	offset int64
	// writable stays set once it has been, since the guest may have stored data that is not written back yet. mayWrite
	// is whether mprotect may set it.
	shared, writable, mayWrite bool
}

func (m *mapping) isWindow() bool { return m.size < m.length }

// showsFileChanges reports whether a mapping shows later changes to its file.
func (m *mapping) showsFileChanges() bool { return m.ino != 0 && (m.shared || !m.writable) }

// writesToFile reports whether stores into a mapping reach its file.
func (m *mapping) writesToFile() bool { return m.ino != 0 && m.shared && m.writable }

// part returns the pages of a mapping that a range of its file falls in, as offsets into the mapping.
func (m *mapping) part(start, end int64) (from, to uint64) {
	clamp := func(offset int64) uint64 { return min(uint64(max(offset, m.offset)-m.offset), m.size) }
	return clamp(start) &^ (disk.PageSize - 1), wholePages(clamp(end))
}

// index returns the page of the file that is at an offset into the mapping.
func (m *mapping) index(at uint64) int64 { return (m.offset + int64(at)) / disk.PageSize }

// mappingTable has the mappings of one address space.
type mappingTable struct {
	// list is in order of address, and no two of its mappings share address space.
	list []mapping
	// perFile counts the mappings of each file. Each of them holds the file's inode once.
	perFile inodeCounts
}

func (t *mappingTable) clone() mappingTable {
	return mappingTable{slices.Clone(t.list), maps.Clone(t.perFile)}
}

// search returns the index at which a mapping starts at addr, or would.
func (t *mappingTable) search(addr uint64) (int, bool) {
	return slices.BinarySearchFunc(t.list, addr, func(m mapping, addr uint64) int { return cmp.Compare(m.addr, addr) })
}

// overlapping returns the bounds of the mappings that a range meets, and whether they cover it. A range that starts in
// a window means only that window, whatever lies where the rest of it would be.
func (t *mappingTable) overlapping(addr, length uint64, cost *cpuCost) (lo, hi int, whole bool) {
	all, end := t.list, addr+min(length, maxMappingBytes)
	lo, found := t.search(addr)
	if !found && lo > 0 && addr < all[lo-1].addr+all[lo-1].size {
		lo--
	}
	if lo < len(all) && all[lo].isWindow() && all[lo].addr <= addr {
		return lo, lo + 1, end <= all[lo].addr+all[lo].length
	}
	next := addr
	for hi = lo; hi < len(all) && all[hi].addr < end; hi++ {
		if all[hi].addr <= next {
			next = all[hi].addr + all[hi].size
		}
	}
	cost.addBytes((hi - lo) * 64)
	return lo, hi, hi > lo && next >= end
}

func (t *mappingTable) insert(d *disk.Disk, m mapping) {
	i, _ := t.search(m.addr)
	t.list = slices.Insert(t.list, i, m)
	if m.ino != 0 {
		d.Hold(m.ino)
		t.perFile.add(m.ino, 1)
	}
}

// remove takes out the mappings from index lo up to hi.
func (t *mappingTable) remove(d *disk.Disk, lo, hi int) {
	for _, m := range t.list[lo:hi] {
		if m.ino != 0 {
			t.perFile.add(m.ino, -1)
			d.Release(m.ino)
		}
	}
	t.list = slices.Delete(t.list, lo, hi)
}

// release takes out every mapping when the process dies.
func (t *mappingTable) release(d *disk.Disk) { t.remove(d, 0, len(t.list)) }
