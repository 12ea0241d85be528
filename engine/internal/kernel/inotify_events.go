package kernel

import "github.com/seedfall/seedfall/engine/internal/disk"

// This file turns what happens to files into inotify's events, in Linux's order.

func (n notifier) sendToFileAndDir(e entry, mask, except uint32) {
	mask |= dirFlag(n.host.Disk, e.ino)
	n.send(e.dir, fileEvent{mask: mask, name: e.name}, except)
	n.send(e.ino, fileEvent{mask: mask}, except)
}

// reportChange reports a change to the size or the attributes of an inode.
func (n notifier) reportChange(e entry, mask uint32) {
	if n.table.any() {
		n.sendToFileAndDir(e, mask, 0)
	}
}

// reportCreate reports that a place now names an inode.
func (n notifier) reportCreate(place disk.Place, flags uint32) {
	n.send(place.Dir, fileEvent{mask: inCreate | flags, name: place.Name}, 0)
}

// reportLinks reports that an inode has gained or lost a name.
func (n notifier) reportLinks(ino disk.Ino) {
	if len(n.table.watches[ino]) > 0 {
		n.send(ino, fileEvent{mask: inAttrib | dirFlag(n.host.Disk, ino)}, 0)
	}
}

// reportRemove follows unlink, or with inIsDir rmdir.
func (n notifier) reportRemove(place disk.Place, flags uint32) {
	if flags == 0 {
		n.reportLinks(place.Ino)
	}
	n.noteIfUnlinked(place.Ino)
	n.reportDeleted()
	n.send(place.Dir, fileEvent{mask: inDelete | flags, name: place.Name}, 0)
}

// reportRename follows a rename. The places are as they were before it.
func (n notifier) reportRename(from, to disk.Place, exchange bool) {
	if !n.table.any() {
		return
	}
	replaces := to.Ino != 0 && !exchange
	moved := func(from, to disk.Place) {
		n.table.lastCookie = max(n.table.lastCookie+1, 1)
		flags, cookie := dirFlag(n.host.Disk, from.Ino), n.table.lastCookie
		n.send(from.Dir, fileEvent{mask: inMovedFrom | flags, cookie: cookie, name: from.Name}, 0)
		n.send(to.Dir, fileEvent{mask: inMovedTo | flags, cookie: cookie, name: to.Name}, 0)
		if replaces {
			n.reportLinks(to.Ino)
		}
		n.send(from.Ino, fileEvent{mask: inMoveSelf}, 0)
	}
	if moved(from, to); exchange {
		moved(to, from)
	} else if replaces {
		n.noteIfUnlinked(to.Ino)
		n.reportDeleted()
	}
}

// dirFlag returns inIsDir for a directory.
func dirFlag(d *disk.Disk, ino disk.Ino) uint32 {
	if d.Type(ino) == disk.Directory {
		return inIsDir
	}
	return 0
}

// notify reports that a file was opened, read, written or closed.
func (f *diskFile) notify(p *Process, mask uint32) {
	if p.Host.watches.any() {
		p.notifier().sendToFileAndDir(f.entry, mask, inExcludeUnlink*uint32(cBool(f.unlinked)))
	}
}
