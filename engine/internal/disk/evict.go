package disk

// Eviction is a page that changed with no write: the cache dropped it, and the disk held something else.
type Eviction struct {
	Ino   Ino
	Index int64
	// Old is what the page held before. It must not be changed.
	Old []byte
}

// Evictions returns, once, the evictions of held files, so that their mappings can follow.
func (d *Disk) Evictions() []Eviction {
	evicted := d.evicted
	d.evicted = nil
	return evicted
}

// evict drops pages from the cache unless they are dirty. A real cache may do so at any time; doing it as soon as the
// disk is damaged lets a program meet the damage without a reboot.
func (d *Disk) evict(n *inode, indexes []int64) {
	if len(indexes) == 0 || n.dead {
		return
	}
	n.touched = true
	dirty := n.dirtyPages()
	for _, index := range indexes {
		if index < 0 || index >= pagesIn(n.live.size) || dirty.has(index) {
			continue
		}
		if old, p := n.live.page(index), n.stored.page(index); old != p && n.live.missing(index, index+1) == 0 {
			n.live.set(index, p)
			if d.holds[n.ino] > 0 {
				d.evicted = append(d.evicted, Eviction{n.ino, index, old[:]})
			}
		}
	}
}

// pageSet is some single pages, and all from one on.
type pageSet struct {
	single map[int64]bool
	from   int64
}

func (s pageSet) has(index int64) bool { return index >= s.from || s.single[index] }

// dirtyPages returns at least the pages that logged changes affect.
func (n *inode) dirtyPages() pageSet {
	s := pageSet{map[int64]bool{}, pagesIn(MaxFileSize)}
	for i := range n.log {
		switch c := &n.log[i]; c.kind {
		case write:
			s.single[c.index()] = true
		case truncate:
			s.from = min(s.from, c.size/PageSize)
		case punch:
			s.from = min(s.from, c.index())
		}
	}
	return s
}
