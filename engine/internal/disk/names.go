package disk

import (
	"path"

	"github.com/seedfall/seedfall/engine/internal/linux"
)

// checkNewName checks that a new name can go in a place.
func (d *Disk) checkNewName(p Place, t Mode) linux.Errno {
	switch {
	case p.Ino != 0 || p.Dots():
		return linux.EEXIST
	case p.Slash && t != Directory:
		return linux.ENOENT
	case d.Usage().FreeFiles == 0:
		return linux.ENOSPC
	}
	return 0
}

// Create makes an empty inode of any type but Symlink. rdev is the number of a Device.
func (d *Disk) Create(p Place, mode Mode, rdev uint32, now Time) (Ino, linux.Errno) {
	if errno := d.checkNewName(p, mode.Type()); errno != 0 {
		return 0, errno
	}
	return d.create(p, mode, rdev, now).ino, 0
}

func (d *Disk) create(p Place, mode Mode, rdev uint32, now Time) *inode {
	d.beginCall()
	n := d.newInode(mode, now)
	n.rdev, n.inMemory = rdev, d.InMemory(p.Dir)
	d.changeNames(now, false, binding{dir: p.Dir, name: p.Name, ino: n.ino})
	return n
}

// CreateUnnamed makes a regular file with no name, as O_TMPFILE does. The caller must Hold it at once.
func (d *Disk) CreateUnnamed(dir Ino, perm Mode, now Time) (Ino, linux.Errno) {
	if d.Usage().FreeFiles == 0 {
		return 0, linux.ENOSPC
	}
	n := d.newInode(Regular|perm&PermMask, now)
	n.name, n.inMemory = path.Join(d.Path(dir), "(unnamed)"), d.InMemory(dir)
	return n.ino, 0
}

// Symlink makes a symbolic link.
func (d *Disk) Symlink(p Place, target string, now Time) linux.Errno {
	errno := d.checkNewName(p, Symlink)
	if errno == 0 {
		d.create(p, Symlink|0o777, 0, now).target = target
	}
	return errno
}

// Link gives an inode another name.
func (d *Disk) Link(p Place, ino Ino, now Time) linux.Errno {
	n := d.inodes[ino]
	switch errno := d.checkNewName(p, Regular); {
	case errno != 0:
		return errno
	case n.inMemory != d.InMemory(p.Dir):
		return linux.EXDEV
	case n.dir != nil:
		return linux.EPERM
	case n.links == 0 && n.lastName != 0:
		return linux.ENOENT
	case n.links >= maxLinks:
		return linux.EMLINK
	}
	d.beginCall()
	d.changeNames(now, n.parent != p.Dir, binding{dir: p.Dir, name: p.Name, ino: ino})
	return 0
}

// Unlink removes a name of anything but a directory.
func (d *Disk) Unlink(p Place, now Time) linux.Errno {
	switch {
	case p.Dots():
		return linux.EISDIR
	case p.Ino == 0:
		return linux.ENOENT
	case d.Type(p.Ino) == Directory:
		return linux.EISDIR
	case p.Slash:
		return linux.ENOTDIR
	}
	d.beginCall()
	d.changeNames(now, false, binding{dir: p.Dir, name: p.Name})
	return 0
}

// Rmdir removes an empty directory.
func (d *Disk) Rmdir(p Place, now Time) linux.Errno {
	switch {
	case p.Name == "":
		return linux.EBUSY
	case p.Name == ".":
		return linux.EINVAL
	case p.Name == "..":
		return linux.ENOTEMPTY
	case p.Ino == 0:
		return linux.ENOENT
	case d.Type(p.Ino) != Directory:
		return linux.ENOTDIR
	case len(d.inodes[p.Ino].dir.index) > 0:
		return linux.ENOTEMPTY
	}
	d.beginCall()
	d.changeNames(now, false, binding{dir: p.Dir, name: p.Name})
	return 0
}

// RenameMode is the flags of renameat2.
type RenameMode uint32

// The ways to rename.
const (
	Replace RenameMode = iota
	NoReplace
	Exchange
)

// Rename moves a name, atomically.
func (d *Disk) Rename(from, to Place, mode RenameMode, now Time) linux.Errno {
	if errno := d.mayRename(from, to, mode); errno != 0 || from.Ino == to.Ino {
		return errno
	}
	left := binding{dir: from.Dir, name: from.Name}
	if mode == Exchange {
		left.ino = to.Ino
	}
	d.beginCall()
	d.moves++
	d.changeNames(now, from.Dir != to.Dir, binding{dir: to.Dir, name: to.Name, ino: from.Ino}, left)
	return 0
}

// mayRename makes its checks in the order that Linux does, since several can fail at once.
func (d *Disk) mayRename(from, to Place, mode RenameMode) linux.Errno {
	isDir := func(p Place) bool { return p.Ino != 0 && d.Type(p.Ino) == Directory }
	switch {
	case d.InMemory(from.Dir) != d.InMemory(to.Dir):
		return linux.EXDEV
	case from.Dots(), to.Dots() && mode != NoReplace:
		return linux.EBUSY
	case to.Dots():
		return linux.EEXIST
	case from.Ino == 0, mode == Exchange && to.Ino == 0:
		return linux.ENOENT
	case mode == NoReplace && to.Ino != 0:
		return linux.EEXIST
	case mode == Exchange && to.Slash && !isDir(to), !isDir(from) && (from.Slash || to.Slash && mode != Exchange):
		return linux.ENOTDIR
	case isDir(from) && d.within(to.Dir, from.Ino):
		return linux.EINVAL
	case isDir(to) && d.within(from.Dir, to.Ino):
		if mode == Exchange {
			return linux.EINVAL
		}
		return linux.ENOTEMPTY
	case to.Ino == 0, from.Ino == to.Ino, mode == Exchange:
		return 0
	case isDir(from) && !isDir(to):
		return linux.ENOTDIR
	case !isDir(from) && isDir(to):
		return linux.EISDIR
	case isDir(to) && len(d.inodes[to.Ino].dir.index) > 0:
		return linux.ENOTEMPTY
	}
	return 0
}
