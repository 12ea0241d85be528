package disk

import "strings"

// nameID identifies a nameChange. Zero is none.
type nameID uint64

// binding is the change of one directory entry from old to ino. Either may be 0.
type binding struct {
	dir      Ino
	name     string
	old, ino Ino
}

// nameChange is an atomic change to the name space: one binding, or a rename's two.
type nameChange struct {
	seq      uint64
	time     Time
	bindings [2]binding
	// needs is the earlier changes without which this one would make no sense.
	needs []nameID
	// flush is a file whose earlier changes reach the disk first.
	flush  Ino
	stored bool
}

func (c *nameChange) each() []binding {
	if c.bindings[1].dir == 0 {
		return c.bindings[:1]
	}
	return c.bindings[:]
}

// maxAncestors bounds how many unsynced directories a change waits for. Those further up are written back.
const maxAncestors = 16

func (d *Disk) nameChange(id nameID) *nameChange { return &d.names[id-d.firstName] }

func (d *Disk) pending(id nameID) bool { return id >= d.firstName && !d.nameChange(id).stored }

// changeNames makes and logs a change to directories. across says that it takes an inode from one directory to another.
func (d *Disk) changeNames(now Time, across bool, bindings ...binding) {
	c := nameChange{seq: d.seq, time: now}
	for i, b := range bindings {
		b.name, b.old = strings.Clone(b.name), d.inodes[b.dir].dir.get(b.name)
		c.bindings[i] = b
	}
	if d.namesMayReorder() {
		c.needs = d.prerequisites(&c, across)
	}
	if to := c.bindings[0]; d.model.flushOnReplace && len(bindings) == 2 && to.old != 0 {
		c.flush = to.ino
	}
	id := d.firstName + nameID(len(d.names))
	d.names = append(d.names, c)

	touch := func(ino Ino) *inode {
		n := d.edit(ino)
		n.changed, n.layoutChanged, n.touched, n.live.Ctime = d.seq, d.seq, true, now
		return n
	}
	for _, b := range c.each() {
		if b.old == 0 {
			continue
		}
		n := touch(b.old)
		if moves := b.old == c.bindings[0].ino || b.old == c.bindings[1].ino; !moves && n.parent == b.dir && n.name == b.name {
			n.parent, n.name = 0, d.Path(b.old)
		}
		n.links, n.pendingNames, n.lastName = n.links-1, n.pendingNames+1, id
		d.liveNames--
		if n.dir != nil {
			d.edit(b.dir).dir.subdirs--
		}
	}
	for _, b := range c.each() {
		parent := touch(b.dir)
		parent.live.Mtime = now
		dir := parent.dir
		dir.set(b.name, b.ino)
		if d.namesMayReorder() {
			for len(dir.pending) > 0 && !d.pending(dir.pending[0]) {
				dir.pending = dir.pending[1:]
			}
			dir.pending, dir.latest[b.name] = append(dir.pending, id), id
		}
		if b.ino == 0 {
			continue
		}
		n := touch(b.ino)
		if n.parent == 0 || len(bindings) == 2 {
			n.parent, n.name = b.dir, b.name
		}
		n.links, n.pendingNames, n.lastName = n.links+1, n.pendingNames+1, id
		d.liveNames++
		if n.dir != nil {
			dir.subdirs++
		}
	}
	d.freeIfUnused(c.bindings[0].old)
}

// prerequisites lists what must survive if c does, so that the tree stays a tree and no rename loses its file.
func (d *Disk) prerequisites(c *nameChange, across bool) []nameID {
	var needs []nameID
	need := func(id nameID) {
		if d.pending(id) {
			needs = append(needs, id)
		}
	}
	for _, b := range c.each() {
		need(d.inodes[b.dir].dir.latest[b.name])
		if b.ino != 0 {
			need(d.inodes[b.ino].lastName)
		}
		if b.old != 0 {
			need(d.inodes[b.old].lastName)
		}
		for dir, count := b.dir, 0; across && b.ino != 0 && dir != Root; dir = d.inodes[dir].parent {
			if id := d.inodes[dir].lastName; count == maxAncestors {
				d.storeName(id)
			} else if d.pending(id) {
				needs, count = append(needs, id), count+1
			}
		}
	}
	// A directory goes only after all that was in it.
	if gone := c.bindings[0].old; gone != 0 && gone != c.bindings[1].ino && d.inodes[gone].dir != nil {
		for _, id := range d.inodes[gone].dir.pending {
			need(id)
		}
	}
	return needs
}

func (d *Disk) storeNamesThrough(seq uint64) {
	for len(d.names) > 0 && d.names[0].seq <= seq {
		d.storeName(d.firstName)
	}
}

// storeName makes a change durable, with all that it needs.
func (d *Disk) storeName(id nameID) {
	if !d.pending(id) {
		return
	}
	for !d.namesMayReorder() && d.firstName < id {
		d.storeName(d.firstName)
	}
	c := *d.nameChange(id)
	for _, need := range c.needs {
		d.storeName(need)
	}
	if c.flush != 0 {
		d.storeThrough(c.flush, c.seq)
	}
	if d.model.journal {
		d.committed = max(d.committed, c.seq)
	}
	d.bindStored(&c)
	for _, b := range c.each() {
		if dir := d.edit(b.dir).dir; dir.latest[b.name] == id {
			delete(dir.latest, b.name)
		}
		if b.ino != 0 {
			n := d.edit(b.ino)
			n.storedLinks, n.pendingNames = n.storedLinks+1, n.pendingNames-1
		}
		if b.old != 0 {
			n := d.edit(b.old)
			n.storedLinks, n.pendingNames = n.storedLinks-1, n.pendingNames-1
		}
	}
	d.freeIfUnused(c.bindings[0].old)

	*d.nameChange(id) = nameChange{seq: c.seq, stored: true}
	for len(d.names) > 0 && d.names[0].stored {
		d.names, d.firstName = d.names[1:], d.firstName+1
	}
}

// bindStored applies a change to the stored directories.
func (d *Disk) bindStored(c *nameChange) {
	for _, b := range c.each() {
		n := d.edit(b.dir)
		n.stored.Mtime, n.stored.Ctime = c.time, c.time
		if b.ino == 0 {
			delete(n.dir.stored, b.name)
		} else {
			n.dir.stored[b.name] = b.ino
		}
	}
}
