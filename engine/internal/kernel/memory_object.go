package kernel

import (
	"bytes"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/disk"
)

// memoryObject is what regions of several address spaces can map: shared zeros, a System V segment, or a file.
type memoryObject struct {
	pages amd64.Pages
	// id tells it from the machine's other objects. It is 0 for a file of the Image, which is never freed.
	id    uint64
	users int

	// ino is set if it stands for the page cache of a file, which it holds. A pageCopier keeps the two alike, and
	// looks for stores if any descriptor that it was mapped through allows them.
	ino      disk.Ino
	writable bool
}

// newObject returns zeros that have no user yet.
func (n *nativeHost) newObject() *memoryObject {
	n.lastObject++
	o := &memoryObject{pages: n.platform.NewPages(), id: n.lastObject}
	n.objects[o.id] = o
	return o
}

// use and release do nothing to nil.
func (o *memoryObject) use() {
	if o != nil && o.id != 0 {
		o.users++
	}
}

func (o *memoryObject) release(p *Process) {
	if o == nil || o.id == 0 {
		return
	}
	if o.users--; o.users > 0 {
		return
	}
	h := p.Host
	if o.ino != 0 {
		if h.Disk.Stat(o.ino).Links > 0 || h.Disk.Holds(o.ino) > 1 {
			p.pages().writeBackShared(o.ino, 0, disk.MaxFileSize)
		}
		delete(h.native.files, o.ino)
		h.Disk.Release(o.ino)
	}
	h.native.free(o)
}

func (n *nativeHost) free(o *memoryObject) {
	delete(n.objects, o.id)
	o.pages.Free()
}

// copyOfFile returns an object that holds what a file does now, and always will.
func copyOfFile(p *Process, ino disk.Ino) *memoryObject {
	h := p.Host
	p.pages().writeBack(ino, 0, disk.MaxFileSize)
	if o := h.native.image.objectFor(h.native.platform, h.Disk.Original(ino)); o != nil {
		return o
	}
	o := h.native.newObject()
	p.pages().copyToObject(o, ino, 0, disk.MaxFileSize)
	return o
}

// shareFile returns the object of those mappings of a file that show its changes.
func shareFile(p *Process, ino disk.Ino, writable bool) *memoryObject {
	h := p.Host
	o := h.sharedFile(ino)
	if o == nil {
		p.pages().writeBack(ino, 0, disk.MaxFileSize)
		o = h.native.newObject()
		o.ino, h.native.files[ino] = ino, o
		h.Disk.Hold(ino)
		p.pages().copyToObject(o, ino, 0, disk.MaxFileSize)
	}
	o.writable = o.writable || writable
	return o
}

// sharedFile returns nil unless a native program has such a mapping of the file.
func (h *Host) sharedFile(ino disk.Ino) *memoryObject {
	if h.native == nil {
		return nil
	}
	return h.native.files[ino]
}

// pagesAtOnce is how many are moved between a file and its object in one go.
const pagesAtOnce = 64

func pageRange(start, end int64) (from, to int64) {
	return start / disk.PageSize, (min(end, disk.MaxFileSize) + disk.PageSize - 1) / disk.PageSize
}

// copyToObject copies the pages of a range that are not holes.
func (c pageCopier) copyToObject(o *memoryObject, ino disk.Ino, start, end int64) {
	var run []byte
	var first int64
	from, to := pageRange(start, end)
	for index := range c.host.Disk.DataPages(ino, from, to) {
		if count := int64(len(run)) / disk.PageSize; index != first+count || count == pagesAtOnce {
			o.pages.WriteAt(run, first*disk.PageSize)
			first, run = index, run[:0]
		}
		run = append(run, c.host.Disk.Page(ino, index)...)
		c.cost.addBytes(disk.PageSize / 8)
	}
	o.pages.WriteAt(run, first*disk.PageSize)
}

// refreshShared is refresh for native programs.
func (c pageCopier) refreshShared(ino disk.Ino, start, end int64) {
	if o := c.host.sharedFile(ino); o != nil && start < end {
		from, to := pageRange(start, end)
		o.pages.Clear(from*disk.PageSize, (to-from)*disk.PageSize)
		c.copyToObject(o, ino, start, end)
	}
}

// writeBackShared is writeBack for native programs.
func (c pageCopier) writeBackShared(ino disk.Ino, start, end int64) {
	o := c.host.sharedFile(ino)
	if o == nil || !o.writable {
		return
	}
	size := c.host.Disk.Size(ino)
	from, to := pageRange(start, min(end, size))
	if from >= to {
		return
	}
	c.chargePages(&mapping{ino: ino}, 0, uint64(to-from)*disk.PageSize)
	buffer := make([]byte, min(to-from, pagesAtOnce)*disk.PageSize)
	c.storePages(ino, nil, func(yield func(int64, []byte) bool) {
		for index := c.nextNonzero(o, from, to); index < to; index = c.nextNonzero(o, index, to) {
			run := buffer[:min(int64(len(buffer)), min(to*disk.PageSize, size)-index*disk.PageSize)]
			o.pages.ReadAt(run, index*disk.PageSize)
			for page := range slices.Chunk(run, disk.PageSize) {
				if !yield(index, page) {
					return
				}
				index++
			}
		}
	})
}

// nextNonzero returns the first page in a range where an object or its file may hold anything but zeros, or its end.
func (c pageCopier) nextNonzero(o *memoryObject, from, to int64) int64 {
	if from >= to {
		return to
	}
	to = min(to, o.pages.NextData(from*disk.PageSize)/disk.PageSize)
	for index := range c.host.Disk.DataPages(o.ino, from, to) {
		return index
	}
	return to
}

// evictShared is showEvictions for native programs.
func (c pageCopier) evictShared(e disk.Eviction) {
	if o := c.host.sharedFile(e.Ino); o != nil {
		page := make([]byte, disk.PageSize)
		if o.pages.ReadAt(page, e.Index*disk.PageSize); bytes.Equal(page, e.Old) {
			o.pages.WriteAt(c.host.Disk.Page(e.Ino, e.Index), e.Index*disk.PageSize)
		}
	}
}
