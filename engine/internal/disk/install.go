package disk

import (
	"path"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/linux"
)

// This file fills a disk that no program has used yet.

// Install puts an inode of any type but Symlink at an absolute path, durably and with the directories that lead to it,
// on a disk that no program has used yet. data is the content of a Regular file, which replaces any that is there. The
// disk shares it and takes it whatever its capacity.
func (d *Disk) Install(name string, mode Mode, rdev uint32, data []byte, now Time) linux.Errno {
	defer func() { d.storeNamesThrough(d.seq) }()
	name = path.Clean("/" + name)
	dir := Root
	for part := range strings.FieldsFuncSeq(path.Dir(name), func(r rune) bool { return r == '/' }) {
		p, errno := d.Find(dir, part, true)
		if dir = p.Ino; errno == 0 && dir == 0 {
			dir, errno = d.Create(p, Directory|0o755, 0, now)
		}
		if errno != 0 {
			return errno
		}
	}
	p, errno := d.Find(dir, path.Base(name), false)
	switch {
	case errno != 0:
		return errno
	case p.Ino != 0 && d.Type(p.Ino) != mode.Type():
		return linux.EEXIST
	case p.Ino == 0:
		p.Ino, errno = d.Create(p, mode, rdev, now)
	}
	if errno != 0 || mode.Type() != Regular {
		return errno
	}
	n, c := d.edit(p.Ino), contentOf(data)
	d.liveBlocks += c.blocks - n.live.blocks
	d.storedBlocks += c.blocks - n.stored.blocks
	n.live.content, n.stored.content, n.tail, n.written, n.original = c, c.clone(), nil, false, data
	return 0
}

// InstallLink gives an inode another name, or with an ino of 0 makes a symbolic link. Its directory must be there.
func (d *Disk) InstallLink(name string, ino Ino, target string, now Time) linux.Errno {
	defer func() { d.storeNamesThrough(d.seq) }()
	switch p, errno := d.Find(Root, name, false); {
	case errno != 0:
		return errno
	case ino != 0:
		return d.Link(p, ino, now)
	default:
		return d.Symlink(p, target, now)
	}
}

// InitAttributes is SetAttributes for an inode that has just been made, or installed. No power loss keeps the inode without them.
func (d *Disk) InitAttributes(ino Ino, a Attributes) {
	n := d.edit(ino)
	a.Mode = n.live.Mode.Type() | a.Mode&PermMask
	n.live.Attributes, n.stored.Attributes = a, a
}

// KeepInMemory makes an empty directory stand for a tmpfs. No bit in it rots, and a power loss empties it.
func (d *Disk) KeepInMemory(dir Ino) { d.edit(dir).inMemory = true }

// InMemory reports whether an inode is such a directory, or was made in one.
func (d *Disk) InMemory(ino Ino) bool { return d.inodes[ino].inMemory }

// Original returns the data that Install gave a file, or nil if that may have changed.
func (d *Disk) Original(ino Ino) []byte { return d.inodes[ino].original }
