package disk

import (
	"maps"
	"math"
	"slices"
)

// maxBacklog bounds the unsynced changes, as the kernel's dirty thresholds do. A change holds at most one page.
const maxBacklog = 16384

type changeKind uint8

const (
	write changeKind = iota
	truncate
	allocate
	punch
	setAttributes
)

// change is one step from an inode's stored state to its live one. A write makes one for each page.
type change struct {
	// seq is shared by the changes of one call.
	seq  uint64
	kind changeKind
	// synced is set on a change that is durable but still logged, because an earlier one is not.
	synced bool
	fate   fate
	// from and to are the bytes that it covers.
	from, to      int64
	oldSize, size int64
	time          Time
	// page is the whole page after a write, since that is what the kernel writes back. Only its bytes within size
	// count: later appends may have filled the rest.
	page *page
	// replaced is the live page before a write, or nil if the write had to allocate it.
	replaced *page
	// shift is how many pages away a misdirected write lands.
	shift      int64
	attributes *Attributes
	// blocks is how many an allocation took.
	blocks int64
}

// fate is what the device does with a write.
type fate uint8

const (
	reachesDisk fate = iota
	// refused is the fate of a write whose sync failed. The cache goes on showing it.
	refused
	lost
	misdirected
)

func (c *change) index() int64 { return c.from / PageSize }

func (c *change) appends() bool { return c.kind == write && c.size > c.oldSize }

func (c *change) overwrites() bool { return c.kind == write && c.size == c.oldSize }

// image returns the page as it was just after the write, without what later appends added.
func (c *change) image() *page { return c.page.upTo(int(min(c.size-c.index()*PageSize, PageSize))) }

// beginEdit starts a call that changes an inode.
func (d *Disk) beginEdit(ino Ino) *inode {
	d.beginCall()
	n := d.edit(ino)
	n.original = nil
	return n
}

// beginCall starts a call that changes something. It first writes back the oldest changes if there are too many, or if
// they pin too much deleted data.
func (d *Disk) beginCall() {
	d.unshare()
	if d.storedBlocks > d.liveBlocks+d.Usage().Blocks {
		d.writeBack(d.seq)
	}
	if d.logged+len(d.names) > maxBacklog {
		seqs := make([]uint64, 0, d.logged+len(d.names))
		for ino := range d.dirty {
			for i := range d.inodes[ino].log {
				seqs = append(seqs, d.inodes[ino].log[i].seq)
			}
		}
		for i := range d.names {
			seqs = append(seqs, d.names[i].seq)
		}
		slices.Sort(seqs)
		d.writeBack(seqs[len(seqs)-maxBacklog/2])
	}
	d.seq++
}

// reserve comes before an allocation of some blocks. If the unsynced allocations would add up to more than the disk, it
// writes everything back first. Otherwise a power loss could keep them all, drop the changes that freed their space,
// and leave the disk over its capacity.
func (d *Disk) reserve(blocks int64) {
	capacity := d.Usage().Blocks
	if d.reserved += blocks; d.reserved <= capacity {
		return
	}
	d.reserved = blocks
	for ino := range d.dirty {
		for i := range d.inodes[ino].log {
			d.reserved += d.inodes[ino].log[i].blocks
		}
	}
	if d.reserved > capacity {
		d.writeBack(d.seq)
		d.reserved = blocks
	}
}

func (d *Disk) record(n *inode, c change) {
	if len(n.log) == 0 {
		d.dirty[n.ino] = struct{}{}
	}
	c.seq = d.seq
	n.log = append(n.log, c)
	d.logged++
	n.changed, n.touched = d.seq, true
	if !c.overwrites() && c.kind != setAttributes {
		n.layoutChanged = d.seq
	}
}

// writeBack makes every change up to seq durable.
func (d *Disk) writeBack(seq uint64) {
	d.unshare()
	d.storeNamesThrough(seq)
	for _, ino := range slices.Sorted(maps.Keys(d.dirty)) {
		d.storeThrough(ino, seq)
	}
}

// storeThrough makes an inode's changes up to seq durable.
func (d *Disk) storeThrough(ino Ino, seq uint64) {
	d.store(ino, d.inodes[ino].countThrough(seq))
}

func (n *inode) countThrough(seq uint64) int {
	count := 0
	for count < len(n.log) && n.log[count].seq <= seq {
		count++
	}
	return count
}

// store moves an inode's oldest changes from its log to its stored state.
func (d *Disk) store(ino Ino, count int) {
	if count == 0 {
		return
	}
	n := d.edit(ino)
	blocks := n.stored.blocks
	var damaged []int64
	for i := range count {
		c := &n.log[i]
		if c.kind != write {
			n.stored.changeMetadata(c)
			continue
		}
		if c.page == n.tail {
			n.tail = nil
		}
		superseded := i+1 < count && n.log[i+1].page == c.page && n.log[i+1].index() == c.index() && n.log[i+1].fate == reachesDisk
		if !superseded || c.fate != reachesDisk {
			n.stored.writeSectors(c, allSectors)
		}
		n.stored.size = c.size
		if c.fate == lost || c.fate == misdirected {
			damaged = append(damaged, c.index(), c.index()+c.shift)
		}
	}
	if len(damaged) > 0 {
		n.stored.clip()
	}
	d.storedBlocks += n.stored.blocks - blocks
	d.logged -= count
	clear(n.log[:count])
	if count < len(n.log) {
		n.log = n.log[count:]
	} else {
		// A short log is kept for the next write, and a long one given back.
		if n.log = n.log[:0]; cap(n.log) > 64 {
			n.log = nil
		}
		delete(d.dirty, ino)
	}
	d.evict(n, damaged)
}

// changeMetadata applies a change other than a write.
func (s *state) changeMetadata(c *change) {
	switch c.kind {
	case setAttributes:
		s.Attributes = *c.attributes
		return
	case truncate:
		s.resize(c.size)
	case allocate:
		s.allocate(c.from/PageSize, pagesIn(c.to))
		if c.size > c.oldSize {
			s.size = c.size
		}
	case punch:
		s.punch(c.from/PageSize, c.to/PageSize)
	}
	s.Mtime, s.Ctime = c.time, c.time
}

// sectors has a bit for each sector of a page.
type sectors uint8

const allSectors sectors = math.MaxUint8

// writeSectors applies the data of a write, or some of it, and leaves the size alone.
func (s *state) writeSectors(c *change, which sectors) {
	s.Mtime, s.Ctime = c.time, c.time
	index := c.index()
	if c.fate != reachesDisk {
		s.allocate(index, index+1)
		if index += c.shift; c.fate != misdirected || index < 0 || s.missing(index, index+1) > 0 {
			return
		}
	}
	p := c.image()
	if which != allSectors {
		torn := *s.page(index)
		for at := 0; at < PageSize; at, which = at+SectorSize, which>>1 {
			if which&1 != 0 {
				copy(torn[at:at+SectorSize], p[at:])
			}
		}
		p = &torn
	}
	s.set(index, p)
}
