package kernel

import (
	"maps"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/bandwidth"
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/plan"
)

// pageCache knows which reads and writes of files need the drive. It starts empty when the machine boots, and evicts
// nothing. Where it is not exact it takes a page to be cached, as readahead could have made it.
type pageCache struct {
	files map[disk.Ino]cachedFile
	// flushed is what a sync of the whole disk has handed to the drive.
	flushed disk.Mark
	// dirty is how far writers were ahead of the drive's bandwidth at dirtyAt.
	dirty   int64
	dirtyAt plan.Duration
}

type cachedFile struct {
	// from and to are the least range of pages that has all those that have been read or written.
	from, to int64
	// flushed is what a sync has handed to the drive, so that another that overlaps it does not write that again.
	flushed disk.Mark
}

// maxDirty is how far ahead of the drive writers can get before they must wait for it, as with vm.dirty_bytes.
const maxDirty = 64 << 20

func (c pageCache) clone() pageCache {
	c.files = maps.Clone(c.files)
	return c
}

func (c *pageCache) set(ino disk.Ino, f cachedFile) {
	if c.files == nil {
		c.files = map[disk.Ino]cachedFile{}
	}
	c.files[ino] = f
}

// touch caches some bytes of a file. It returns their pages, and what was cached before.
func (c *pageCache) touch(ino disk.Ino, offset, size int64) (from, to int64, old cachedFile) {
	from, to, old = offset/disk.PageSize, (offset+size+disk.PageSize-1)/disk.PageSize, c.files[ino]
	f := cachedFile{min(old.from, from), max(old.to, to), old.flushed}
	if old.to == 0 {
		f.from = from
	}
	if f != old {
		c.set(ino, f)
	}
	return from, to, old
}

// flush returns how many bytes a sync adds to the drive's queue.
func (c *pageCache) flush(d *disk.Disk, s syncCall) int64 {
	bytes := d.BytesToWrite(s.sync, func(ino disk.Ino) disk.Mark { return max(c.flushed, c.files[ino].flushed) })
	if f := c.files[s.ino]; s.ino == 0 {
		c.flushed = max(c.flushed, s.sync.Mark())
	} else if s.sync.IsWhole() {
		f.flushed = max(f.flushed, s.sync.Mark())
		c.set(s.ino, f)
	}
	return bytes
}

// readNeeds notes a read that got size bytes, and returns what it needs of the drive.
func (f *diskFile) readNeeds(p *Process, d *description, offset, size int64) driveUse {
	if size <= 0 {
		return driveUse{}
	}
	if d.flags&oDirect != 0 {
		return driveUse{need: needsRead, bytes: size}
	}
	h, missed := p.Host, int64(0)
	from, to, old := h.cache.touch(f.ino, offset, size)
	// The files in /etc were read while the machine booted.
	if h.driveIsLimited() && !strings.HasPrefix(f.path(p), "/etc/") {
		for index := range h.Disk.DataPages(f.ino, from, to) {
			if index < old.from || index >= old.to {
				missed += disk.PageSize
			}
		}
	}
	if missed == 0 {
		return driveUse{}
	}
	return driveUse{need: needsRead, bytes: missed}
}

// writeNeeds notes a write of size bytes, and returns what it needs of the drive if it is not synchronous.
func (f *diskFile) writeNeeds(h *Host, d *description, offset, size int64) driveUse {
	c, direct := &h.cache, d.flags&oDirect != 0
	c.touch(f.ino, offset, size)
	if !h.driveIsLimited() {
		c.dirty = 0
	} else if !direct {
		if !h.DiskHangs() {
			c.dirty = max(0, c.dirty-bandwidth.Bytes(h.Env.Now-c.dirtyAt, h.diskBandwidth()))
		}
		c.dirty, c.dirtyAt = c.dirty+size, h.Env.Now
	}
	if direct || c.dirty > maxDirty {
		return driveUse{need: needsWrite, bytes: size}
	}
	return driveUse{need: needsJournal}
}
