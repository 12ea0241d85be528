package disk

import (
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/rng"
)

// This file has the faults by which a device stores wrong data and reports no error.

// lastWrite returns the changes of the latest call, if that was a write to the inode.
func (d *Disk) lastWrite(ino Ino) []change {
	log := d.edit(ino).log
	start := len(log)
	for start > 0 && log[start-1].seq == d.seq && log[start-1].kind == write {
		start--
	}
	return log[start:]
}

// LoseWrite makes the device acknowledge the Write just made, and never store it.
func (d *Disk) LoseWrite(ino Ino) {
	changes := d.lastWrite(ino)
	for i := range changes {
		changes[i].fate = lost
	}
}

// MisdirectWrite makes the device store the Write just made over other pages of the same file, and returns the offset
// of the first. If the file has no others, it lands in free space, and the result is -1.
func (d *Disk) MisdirectWrite(ino Ino, stream *rng.Stream) int64 {
	changes := d.lastWrite(ino)
	if len(changes) == 0 {
		return -1
	}
	first, last := changes[0].index(), changes[len(changes)-1].index()
	others := slices.DeleteFunc(slices.Collect(d.inodes[ino].live.written(0)), func(i int64) bool { return first <= i && i <= last })
	if len(others) == 0 {
		d.LoseWrite(ino)
		return -1
	}
	target := others[stream.Intn(len(others))]
	for i := range changes {
		changes[i].fate, changes[i].shift = misdirected, target-first
	}
	return target * PageSize
}

// Rot flips one stored bit of the data that programs have written, and says which. It returns "" if there is none.
func (d *Disk) Rot(stream *rng.Stream) string {
	var victim *inode
	var total int64
	for _, n := range d.inodes {
		if n == nil || !n.written || n.links == 0 || n.inMemory {
			continue
		}
		// Each file is as likely as it has stored pages.
		var count int64
		for range n.stored.written(0) {
			count++
		}
		if total += count; count > 0 && stream.Between(1, total) <= count {
			victim = n
		}
	}
	if victim == nil {
		return ""
	}
	pages := slices.Collect(victim.stored.written(0))
	start := pages[stream.Intn(len(pages))] * PageSize
	offset, bit := stream.Between(start, min(start+PageSize, victim.stored.size)-1), stream.Intn(8)
	flipped := victim.stored.page(start / PageSize)[offset-start] ^ 1<<bit
	d.Scribble(victim.ino, offset, []byte{flipped})
	return fmt.Sprintf("bit %d of byte %d of %s flipped", bit, offset, d.Path(victim.ino))
}

// Scribble overwrites stored data behind the file system's back. It neither extends a file nor fills a hole, and
// reports whether there was anything to overwrite.
func (d *Disk) Scribble(ino Ino, offset int64, garbage []byte) bool {
	n := d.edit(ino)
	n.original = nil
	garbage = garbage[:max(min(int64(len(garbage)), n.stored.size-offset), 0)]
	var indexes []int64
	for len(garbage) > 0 {
		index := offset / PageSize
		p := *n.stored.page(index)
		count := copy(p[offset%PageSize:], garbage)
		if n.stored.missing(index, index+1) == 0 {
			n.stored.set(index, &p)
			indexes = append(indexes, index)
		}
		offset, garbage = offset+int64(count), garbage[count:]
	}
	d.evict(n, indexes)
	return len(indexes) > 0
}
