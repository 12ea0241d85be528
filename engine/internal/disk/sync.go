package disk

import (
	"math"

	"github.com/seedfall/seedfall/engine/plan"
)

// Sync is a sync in progress. It covers what was dirty when it began, and has no effect until it ends.
type Sync struct {
	// ino is 0 for the whole disk.
	ino      Ino
	seq      uint64
	from, to int64
	// commit is how much of the journal it needs.
	commit uint64
	name   nameID
}

// BeginSync starts an fsync, or with dataOnly an fdatasync. The caller must Hold the inode until it ends.
func (d *Disk) BeginSync(ino Ino, dataOnly bool) Sync {
	n := d.inodes[ino]
	s := Sync{ino: ino, seq: d.seq, to: math.MaxInt64, commit: n.changed, name: n.lastName}
	if dataOnly && d.model.ordered&overwrites == 0 {
		s.commit = n.layoutChanged
	}
	return s
}

// BeginSyncAll starts a sync of the whole disk.
func (d *Disk) BeginSyncAll() Sync { return Sync{seq: d.seq} }

// Within narrows a sync, as msync and O_SYNC do, so that it leaves out overwrites of pages outside a range.
func (s Sync) Within(offset, length int64) Sync {
	s.from, s.to = offset/PageSize, pagesIn(offset+length)
	return s
}

func (s *Sync) covers(c *change) bool {
	return !c.overwrites() || s.from <= c.index() && c.index() < s.to
}

// EndSync makes durable what a sync covers. The time is for the note of a later power loss.
func (d *Disk) EndSync(s Sync, at plan.Duration) {
	if s.ino == 0 {
		d.writeBack(s.seq)
		return
	}
	d.syncContent(s)
	n := d.edit(s.ino)
	n.synced, n.syncedAt = true, at
	if d.model.journal {
		d.committed = max(d.committed, s.commit)
	}
	if !d.namesMayReorder() {
		d.storeNamesThrough(s.commit)
	}
	if n.dir != nil {
		for len(n.dir.pending) > 0 && (!d.pending(n.dir.pending[0]) || d.nameChange(n.dir.pending[0]).seq <= s.seq) {
			id := n.dir.pending[0]
			n.dir.pending = n.dir.pending[1:]
			d.storeName(id)
		}
	}
	if !d.config.StrictDirs {
		d.storeName(s.name)
		for dir := n.parent; dir != Root && dir != 0 && len(d.names) > 0; dir = d.inodes[dir].parent {
			d.storeName(d.inodes[dir].lastName)
		}
	}
}

func (d *Disk) syncContent(s Sync) {
	n := d.edit(s.ino)
	count := n.countThrough(s.seq)
	ready := count
	for i := count - 1; i >= 0; i-- {
		if c := &n.log[i]; s.covers(c) {
			c.synced = true
		} else if !c.synced {
			ready = i
		}
	}
	d.store(s.ino, ready)
}

// FailSync ends the sync of one inode with an I/O error. As Linux does, it marks the pages clean though they were not
// written: reads go on seeing them and the next sync succeeds, but a power loss reveals what is really there.
func (d *Disk) FailSync(s Sync, choose Chooser) {
	n := d.edit(s.ino)
	n.failedSyncs++
	for i := range n.countThrough(s.seq) {
		c := &n.log[i]
		if c.kind == write && s.covers(c) && !d.durable(c) && (!d.config.TornWrites || !choose.Keep()) {
			c.fate, c.shift, n.refused = refused, 0, true
		}
	}
	d.syncContent(s)
}

// FailedSyncs counts an inode's failed syncs, each of which Linux reports once to every file that has it open.
func (d *Disk) FailedSyncs(ino Ino) uint32 { return d.inodes[ino].failedSyncs }

// Mark stands for the changes that have been made up to some moment. The zero Mark is none.
type Mark uint64

// Mark returns the changes that had been made when the sync began.
func (s Sync) Mark() Mark { return Mark(s.seq) }

// IsWhole reports whether the sync of a file has not been narrowed by Within.
func (s Sync) IsWhole() bool { return s.to == math.MaxInt64 }

// BytesToWrite returns the size of the pages that a sync has to write, less those of changes up to a Mark.
func (d *Disk) BytesToWrite(s Sync, after func(Ino) Mark) (bytes int64) {
	files := map[Ino]struct{}{s.ino: {}}
	if s.ino == 0 {
		files = d.dirty
	}
	for ino := range files {
		pages, mark := map[int64]bool{}, uint64(after(ino))
		for i, log := len(d.inodes[ino].log)-1, d.inodes[ino].log; i >= 0 && log[i].seq > mark; i-- {
			if c := &log[i]; c.kind == write && c.seq <= s.seq && !d.durable(c) && (s.ino == 0 || s.covers(c)) {
				pages[c.index()] = true
			}
		}
		bytes += int64(len(pages)) * PageSize
	}
	return bytes
}
