package kernel

import "github.com/seedfall/seedfall/engine/internal/disk"

// entry is an inode and the name by which it was reached, as a dentry is in Linux. Of the directories that have a
// link to the inode, only that one hears what is done through it.
type entry struct {
	ino disk.Ino
	// dir is 0 if it has no name.
	dir  disk.Ino
	name string
	// unlinked is set once the name of an open file is gone. The file then holds dir.
	unlinked bool
}

// entryAt returns the entry of a place that is in use.
func entryAt(d *disk.Disk, place disk.Place) entry {
	if place.Dots() {
		return entryOf(d, place.Ino)
	}
	return entry{ino: place.Ino, dir: place.Dir, name: place.Name}
}

// entryOf returns the entry of an inode that has only one, such as a directory.
func entryOf(d *disk.Disk, ino disk.Ino) entry {
	dir, name := d.Parent(ino)
	return entry{ino: ino, dir: dir, name: name}
}

func (e *entry) isAt(place disk.Place) bool {
	return e.ino == place.Ino && e.dir == place.Dir && e.name == place.Name && !e.unlinked
}

// moveEntries makes the files that are open by one name follow it to another, or with the zero Place lose it. It
// runs even with no watch, since one may be added while they are open.
func moveEntries(h *Host, cost *cpuCost, from, to disk.Place, exchange bool) {
	d := h.Disk
	if d.Holds(from.Ino) == 0 && (!exchange || d.Holds(to.Ino) == 0) {
		return
	}
	var files []*diskFile
	for _, p := range h.Processes {
		cost.addBytes(p.fds.size())
		for open := range p.fds.all() {
			if f, ok := open.file.(*diskFile); ok && (f.ino == from.Ino || f.ino == to.Ino) {
				files = append(files, f)
			}
		}
	}
	moved := map[*diskFile]bool{} // Several descriptors may share one.
	for _, f := range files {
		seen := moved[f]
		switch moved[f] = true; {
		case seen:
		case f.isAt(from) && to.Dir == 0:
			f.unlinked = true
			d.Hold(f.dir)
		case f.isAt(from):
			f.dir, f.name = to.Dir, to.Name
		case exchange && f.isAt(to):
			f.dir, f.name = from.Dir, from.Name
		}
	}
}
