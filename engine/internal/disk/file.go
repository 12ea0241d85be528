package disk

import (
	"iter"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
)

// Read copies from a regular file, and returns how much there was.
func (d *Disk) Read(ino Ino, offset int64, into []byte) int {
	return d.inodes[ino].live.read(offset, into)
}

// Page returns one page of a regular file, with zeros past the end. The caller must neither change nor keep it.
func (d *Disk) Page(ino Ino, index int64) []byte { return d.inodes[ino].live.page(index)[:] }

// DataPages yields in order the indexes in [from, to) of the pages of a regular file that may be other than zeros.
func (d *Disk) DataPages(ino Ino, from, to int64) iter.Seq[int64] {
	return d.inodes[ino].live.writtenIn(from, to)
}

// Write writes to a regular file as much as there is room for. It fails only if that is nothing.
func (d *Disk) Write(ino Ino, offset int64, data []byte, now Time) (int, linux.Errno) {
	if len(data) == 0 {
		return 0, 0
	}
	if offset >= MaxFileSize {
		return 0, linux.EFBIG
	}
	data = data[:min(int64(len(data)), MaxFileSize-offset)]
	n := d.beginEdit(ino)
	done := 0
	for done < len(data) {
		at := offset + int64(done)
		if index := at / PageSize; d.Usage().FreeBlocks == 0 && n.live.missing(index, index+1) > 0 {
			break
		}
		done += d.writePage(n, at, data[done:], now)
	}
	if done == 0 {
		return 0, linux.ENOSPC
	}
	return done, 0
}

// WriteMapped records a store through a shared mapping, within one page and within the file. The store has already
// happened, so a Fill does not stop it. It reports whether the disk had room.
func (d *Disk) WriteMapped(ino Ino, offset int64, data []byte, now Time) bool {
	n := d.beginEdit(ino)
	if index := offset / PageSize; d.liveBlocks+n.live.missing(index, index+1) > max(d.Usage().Blocks, d.liveBlocks) {
		return false
	}
	d.writePage(n, offset, data, now)
	return true
}

// writePage writes the part of data that falls in the first page, and returns its length.
func (d *Disk) writePage(n *inode, offset int64, data []byte, now Time) int {
	index, lo := offset/PageSize, int(offset%PageSize)
	data = data[:min(len(data), PageSize-lo)]
	old := n.live.page(index)
	p := old
	switch {
	case string(data) == string(zeroPage[:]):
		p = &zeroPage
	case len(data) == PageSize:
		p = (*page)(append([]byte(nil), data...))
	case p != n.tail || offset < n.live.size:
		own := *p
		p, n.tail = &own, &own
		fallthrough
	default:
		copy(p[lo:], data)
	}

	c := change{kind: write, page: p, from: offset, to: offset + int64(len(data)), oldSize: n.live.size, time: now}
	c.size = max(c.oldSize, c.to)
	blocks := n.live.blocks
	n.live.set(index, p)
	d.liveBlocks += n.live.blocks - blocks
	n.live.size, n.live.Mtime, n.live.Ctime, n.written = c.size, now, now, true
	if n.live.blocks != blocks {
		n.layoutChanged = d.seq
	} else {
		c.replaced = old
	}
	d.record(n, c)
	return len(data)
}

// SplitWrite takes back the part of the Write just made that lies from stop on, which is the start of any of its pages
// but the first. It does nothing, and returns false, if there is no such part or the disk has since stored any of it.
func (d *Disk) SplitWrite(ino Ino, stop int64) bool {
	if d.inodes[ino] == nil || d.inodes[ino].dead {
		return false
	}
	changes := d.lastWrite(ino)
	kept := slices.IndexFunc(changes, func(c change) bool { return c.from == stop })
	if kept < 1 || slices.ContainsFunc(changes, func(c change) bool { return c.synced }) {
		return false
	}
	n, undone := d.edit(ino), changes[kept:]
	blocks := n.live.blocks
	for _, c := range slices.Backward(undone) {
		if c.replaced == nil {
			n.live.punch(c.index(), c.index()+1)
		} else {
			n.live.set(c.index(), c.replaced)
		}
	}
	n.live.size, n.tail = undone[0].oldSize, nil
	d.liveBlocks += n.live.blocks - blocks
	d.logged -= len(undone)
	n.log = slices.Delete(n.log, len(n.log)-len(undone), len(n.log))
	return true
}

// Truncate sets the size of a regular file.
func (d *Disk) Truncate(ino Ino, size int64, now Time) linux.Errno {
	if size > MaxFileSize {
		return linux.EFBIG
	}
	d.changeMetadata(d.beginEdit(ino), change{kind: truncate, size: size, time: now})
	return 0
}

// Allocate reserves space for a range of a regular file, and unless keepSize is set extends the file over it.
func (d *Disk) Allocate(ino Ino, offset, length int64, keepSize bool, now Time) linux.Errno {
	if length > MaxFileSize-offset {
		return linux.EFBIG
	}
	c := change{kind: allocate, from: offset, to: offset + length, size: d.Size(ino), time: now}
	if c.blocks = d.inodes[ino].live.missing(c.from/PageSize, pagesIn(c.to)); c.blocks > d.Usage().FreeBlocks {
		return linux.ENOSPC
	}
	d.reserve(c.blocks)
	if !keepSize {
		c.size = max(c.size, c.to)
	}
	d.changeMetadata(d.beginEdit(ino), c)
	return 0
}

// Punch makes a range of a regular file read as zeros, and frees the pages that lie wholly inside it.
func (d *Disk) Punch(ino Ino, offset, length int64, now Time) linux.Errno {
	if length > MaxFileSize-offset {
		return linux.EFBIG
	}
	n := d.beginEdit(ino)
	end := offset + length
	from := min(pagesIn(offset)*PageSize, end)
	to := max(end/PageSize*PageSize, from)
	for _, edge := range [][2]int64{{offset, from}, {to, end}} {
		if count := min(edge[1], n.live.size) - edge[0]; count > 0 && n.live.page(edge[0]/PageSize) != &zeroPage {
			d.writePage(n, edge[0], zeroPage[:count], now)
		}
	}
	d.seq++
	d.changeMetadata(n, change{kind: punch, from: from, to: to, size: n.live.size, time: now})
	return 0
}

// changeMetadata makes and logs a truncation, an allocation or a punched hole.
func (d *Disk) changeMetadata(n *inode, c change) {
	c.oldSize, n.tail = n.live.size, nil
	blocks := n.live.blocks
	n.live.changeMetadata(&c)
	d.liveBlocks += n.live.blocks - blocks
	d.record(n, c)
}

// Seek returns the first offset, from the given one on, that is in data or else in a hole. The end of the file
// counts as a hole.
func (d *Disk) Seek(ino Ino, offset int64, data bool) (int64, linux.Errno) {
	c := &d.inodes[ino].live.content
	if offset < 0 || offset >= c.size {
		return 0, linux.ENXIO
	}
	next := offset / PageSize
	for index := range c.written(next) {
		if data {
			return max(index*PageSize, offset), 0
		}
		if index != next {
			break
		}
		next++
	}
	if data {
		return 0, linux.ENXIO
	}
	return min(max(next*PageSize, offset), c.size), 0
}
