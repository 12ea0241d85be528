package disk

import (
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
)

// Mode is st_mode: a type and permission bits.
type Mode uint32

// The types of inode, and the masks of a Mode.
const (
	FIFO      Mode = 0o010000
	Device    Mode = 0o020000
	Directory Mode = 0o040000
	Regular   Mode = 0o100000
	Symlink   Mode = 0o120000
	Socket    Mode = 0o140000

	TypeMask Mode = 0o170000
	PermMask Mode = 0o7777
)

// Type returns m without its permission bits.
func (m Mode) Type() Mode { return m & TypeMask }

// Attributes are what chmod, chown and utimensat set.
type Attributes struct {
	Mode                Mode
	UID, GID            uint32
	Atime, Mtime, Ctime Time
}

// Stat describes an inode.
type Stat struct {
	Attributes
	Links uint32
	// Rdev is the number of a Device.
	Rdev uint32
	Size int64
	// Blocks is the number of pages that take up space.
	Blocks int64
}

// state is one version of an inode.
type state struct {
	Attributes
	content
}

type inode struct {
	owner *owner
	ino   Ino

	live, stored state
	// log is the changes that lead from stored to live, oldest first.
	log []change
	// tail is a live page that only the log shares, so that appends can fill it in place.
	tail *page
	dir  *directory
	// target is a symbolic link's.
	target string
	rdev   uint32
	// original is the data that Install gave it, until anything changes it.
	original []byte
	// inMemory is set for a directory that stands for a tmpfs, and for all that is made in it.
	inMemory bool

	// links and storedLinks count the names of the inode. pendingNames counts the logged changes to those names, and
	// lastName is the latest.
	links, storedLinks, pendingNames int
	lastName                         nameID
	// parent and name are one of its names. Once that is removed, parent is 0 and name is the path that it had.
	parent Ino
	name   string

	// changed is the seq of the last change of any kind. layoutChanged is that of the last change to the size, the
	// blocks or the names, which even fdatasync must commit.
	changed, layoutChanged uint64
	// touched is set when live may differ from stored.
	touched bool
	// written is set once a program has written to the file, as opposed to Install.
	written bool
	// dead is set once nothing live refers to the inode, which a power loss may still bring back.
	dead bool

	synced      bool
	syncedAt    plan.Duration
	failedSyncs uint32
	// refused is set while the cache may show data that a failed sync did not write.
	refused bool
}

func (n *inode) is(t Mode) bool { return n.live.Mode.Type() == t }

func (d *Disk) newInode(mode Mode, now Time) *inode {
	d.unshare()
	n := &inode{owner: d.owner}
	n.live.Attributes = Attributes{Mode: mode, Atime: now, Mtime: now, Ctime: now}
	n.stored.Attributes = n.live.Attributes
	if n.is(Directory) {
		n.dir = newDirectory()
	}
	if last := len(d.unused) - 1; last >= 0 {
		n.ino, d.unused = d.unused[last], d.unused[:last]
		d.inodes[n.ino] = n
	} else {
		n.ino = Ino(len(d.inodes))
		d.inodes = append(d.inodes, n)
	}
	return n
}

// edit returns an inode that may be changed in place.
func (d *Disk) edit(ino Ino) *inode {
	d.unshare()
	n := d.inodes[ino]
	if n.owner != d.owner {
		own := *n
		n = &own
		n.owner, n.tail, n.log = d.owner, nil, slices.Clone(n.log)
		n.live.content, n.stored.content = n.live.clone(), n.stored.clone()
		if n.dir != nil {
			n.dir = n.dir.clone()
		}
		d.inodes[ino] = n
	}
	return n
}

// freeIfUnused frees an inode's space once it has no name and no Hold. It frees the inode itself once no power loss
// could bring back a name either.
func (d *Disk) freeIfUnused(ino Ino) {
	n := d.inodes[ino]
	if n == nil || n.links > 0 || d.holds[ino] > 0 {
		return
	}
	if !n.dead {
		n = d.edit(ino)
		d.liveBlocks -= n.live.blocks
		n.live.content, n.tail, n.dead, n.touched = content{}, nil, true, true
	}
	if n.storedLinks == 0 && n.pendingNames == 0 {
		d.storedBlocks -= n.stored.blocks
		d.logged -= len(n.log)
		delete(d.dirty, ino)
		d.inodes[ino] = nil
		d.unused = append(d.unused, ino)
	}
}

// Stat describes an inode.
func (d *Disk) Stat(ino Ino) Stat {
	n := d.inodes[ino]
	s := Stat{Attributes: n.live.Attributes, Links: uint32(n.links), Rdev: n.rdev, Size: n.live.size, Blocks: n.live.blocks}
	switch {
	case n.is(Symlink):
		s.Size = int64(len(n.target))
	case n.dir != nil && n.links > 0:
		s.Links, s.Size, s.Blocks = uint32(2+n.dir.subdirs), PageSize, 1
	}
	return s
}

// Type returns an inode's type.
func (d *Disk) Type(ino Ino) Mode { return d.inodes[ino].live.Mode.Type() }

// Size returns the length of a regular file.
func (d *Disk) Size(ino Ino) int64 { return d.inodes[ino].live.size }

// Target returns what a symbolic link points to.
func (d *Disk) Target(ino Ino) string { return d.inodes[ino].target }

// SetAttributes changes all of an inode's attributes but its type.
func (d *Disk) SetAttributes(ino Ino, a Attributes) {
	n := d.beginEdit(ino)
	a.Mode = n.live.Mode.Type() | a.Mode&PermMask
	n.live.Attributes = a
	d.record(n, change{kind: setAttributes, attributes: &a})
}

// Path returns a path that an inode has, or last had. One longer than MaxPath starts with "..." instead of "/".
func (d *Disk) Path(ino Ino) string {
	if ino == Root {
		return "/"
	}
	var parts []string
	top, length := "", 0
	for n := d.inodes[ino]; n.ino != Root; n = d.inodes[n.parent] {
		if length += len(n.name) + 1; n.parent == 0 {
			top = n.name
			break
		} else if length >= MaxPath {
			top = "..."
			break
		}
		parts = append(parts, n.name)
	}
	parts = append(parts, top)
	slices.Reverse(parts)
	return strings.Join(parts, "/")
}

// Parent returns the directory and the name of one of an inode's links, or 0 for the root and one that was removed.
func (d *Disk) Parent(ino Ino) (Ino, string) {
	if n := d.inodes[ino]; ino != Root && n.parent != 0 {
		return n.parent, n.name
	}
	return 0, ""
}

// Moves counts renames, so that a caller can tell when a Path that it kept may be out of date.
func (d *Disk) Moves() uint64 { return d.moves }
