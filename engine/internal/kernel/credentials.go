package kernel

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// This file has users and groups. They limit what a process may open, run, make, remove and signal. The permission to
// search a directory is not checked.

// credentials are those of a process. The zero credentials are root's.
type credentials struct {
	uid, gid ids
	groups   []uint32
}

type ids struct{ real, effective, saved uint32 }

// unchanged is the id that leaves one as it is.
const unchanged = math.MaxUint32

// The permissions that a file gives.
const (
	mayExecute disk.Mode = 1 << iota
	mayWrite
	mayRead
)

func init() {
	for kind, of := range map[string]func(*credentials) *ids{
		"uid": func(c *credentials) *ids { return &c.uid },
		"gid": func(c *credentials) *ids { return &c.gid },
	} {
		registerIDs(kind, of)
	}
	register("getgroups", sysGetgroups)
	register("setgroups", sysSetgroups)
}

// registerIDs registers the calls on user ids, or those on group ids.
func registerIDs(kind string, of func(*credentials) *ids) {
	get := func(name string, read func(ids) uint32) {
		register(name+kind, func(p *Process, _ *Args) (int64, linux.Errno) { return int64(read(*of(&p.user))), 0 })
	}
	get("get", func(i ids) uint32 { return i.real })
	get("gete", func(i ids) uint32 { return i.effective })
	get("setfs", func(i ids) uint32 { return i.effective })
	register("getres"+kind, func(p *Process, a *Args) (int64, linux.Errno) {
		i := *of(&p.user)
		return 0, cmp.Or(store(p.Memory, a[0], i.real), store(p.Memory, a[1], i.effective), store(p.Memory, a[2], i.saved))
	})
	set := func(name string, wanted func(old ids, root bool, a *Args) ids) {
		register(name+kind, func(p *Process, a *Args) (int64, linux.Errno) {
			i := of(&p.user)
			return 0, i.set(wanted(*i, p.user.isRoot(), a), p.user.isRoot())
		})
	}
	set("setres", func(_ ids, _ bool, a *Args) ids { return ids{uint32(a[0]), uint32(a[1]), uint32(a[2])} })
	set("set", func(_ ids, root bool, a *Args) ids {
		if root {
			return ids{uint32(a[0]), uint32(a[0]), uint32(a[0])}
		}
		return ids{unchanged, uint32(a[0]), unchanged}
	})
	set("setre", func(old ids, _ bool, a *Args) ids {
		wanted := ids{uint32(a[0]), uint32(a[1]), unchanged}
		if wanted.effective == unchanged && wanted.real != unchanged {
			wanted.saved = old.effective
		} else if wanted.real != unchanged || wanted.effective != old.real {
			wanted.saved = wanted.effective
		}
		return wanted
	})
}

// set changes the ids. Anyone but root may choose only among those that it has.
func (i *ids) set(wanted ids, root bool) linux.Errno {
	next := *i
	for _, pair := range [...]struct {
		id *uint32
		to uint32
	}{{&next.real, wanted.real}, {&next.effective, wanted.effective}, {&next.saved, wanted.saved}} {
		switch {
		case pair.to == unchanged:
		case root || pair.to == i.real || pair.to == i.effective || pair.to == i.saved:
			*pair.id = pair.to
		default:
			return linux.EPERM
		}
	}
	*i = next
	return 0
}

func sysGetgroups(p *Process, a *Args) (int64, linux.Errno) {
	count := int64(len(p.user.groups))
	switch {
	case a.int(0) == 0 || count == 0:
		return count, 0
	case int64(a.int(0)) < count:
		return 0, linux.EINVAL
	}
	b, _ := binary.Append(nil, binary.LittleEndian, p.user.groups) // They have a fixed size.
	return count, p.Memory.put(a[1], b)
}

func sysSetgroups(p *Process, a *Args) (int64, linux.Errno) {
	const maxGroups = 65536
	switch {
	case !p.user.isRoot():
		return 0, linux.EPERM
	case a[0] > maxGroups:
		return 0, linux.EINVAL
	}
	b, errno := p.Memory.bytes(a[1], 4*a[0])
	if errno != 0 && a[0] > 0 {
		return 0, errno
	}
	p.user.groups = nil
	for id := range slices.Chunk(b, 4) {
		p.user.groups = append(p.user.groups, binary.LittleEndian.Uint32(id))
	}
	return 0, 0
}

func (c *credentials) isRoot() bool { return c.uid.effective == 0 }

func (c *credentials) inGroup(gid uint32) bool {
	return gid == c.gid.effective || slices.Contains(c.groups, gid)
}

// permits reports whether a file gives some permissions. Root may do anything but run a file that nobody may run.
func (c *credentials) permits(file disk.Attributes, wanted disk.Mode) bool {
	given := file.Mode
	switch {
	case c.isRoot():
		return wanted&mayExecute == 0 || file.Mode.Type() == disk.Directory || file.Mode&0o111 != 0
	case file.UID == c.uid.effective:
		given >>= 6
	case c.inGroup(file.GID):
		given >>= 3
	}
	return given&wanted == wanted
}

func (c *credentials) may(d *disk.Disk, ino disk.Ino, wanted disk.Mode) linux.Errno {
	if c.isRoot() && wanted&mayExecute == 0 || c.permits(d.Stat(ino).Attributes, wanted) {
		return 0
	}
	return linux.EACCES
}

// accessToOpen returns the permissions that some flags of open need.
func accessToOpen(flags int) disk.Mode {
	switch {
	case flags&oUnnamed != 0 || flags&oAccess == oWriteOnly:
		return mayWrite
	case flags&(oAccess|oTruncate) == 0:
		return mayRead
	}
	return mayRead | mayWrite
}

// mayCreate leaves a name that is taken for the disk to refuse.
func (c *credentials) mayCreate(d *disk.Disk, place disk.Place) linux.Errno {
	if place.Ino != 0 || place.Dir == 0 {
		return 0
	}
	return c.may(d, place.Dir, mayWrite)
}

// mayRename checks that the name at a place may be removed or replaced.
func (c *credentials) mayRename(d *disk.Disk, place disk.Place) linux.Errno {
	const sticky = 0o1000
	if errno := c.may(d, place.Dir, mayWrite); errno != 0 || c.isRoot() {
		return errno
	}
	if place.Ino != 0 && d.Stat(place.Dir).Mode&sticky != 0 && !c.owns(d, place.Dir) && !c.owns(d, place.Ino) {
		return linux.EPERM
	}
	return 0
}

func (c *credentials) owns(d *disk.Disk, ino disk.Ino) bool {
	return c.isRoot() || d.Stat(ino).UID == c.uid.effective
}

func (c *credentials) mayChown(d *disk.Disk, ino disk.Ino, uid, gid uint32) bool {
	s := d.Stat(ino)
	return c.isRoot() || uid == unchanged && gid == unchanged ||
		c.owns(d, ino) && (uid == unchanged || uid == s.UID) && (gid == unchanged || gid == s.GID || c.inGroup(gid))
}

// own gives the process's user and group to an inode that it has just made.
func (c *credentials) own(d *disk.Disk, ino disk.Ino) {
	if c.uid.effective != 0 || c.gid.effective != 0 {
		a := d.Stat(ino).Attributes
		a.UID, a.GID = c.uid.effective, c.gid.effective
		d.InitAttributes(ino, a)
	}
}

func (c *credentials) maySignal(other *credentials) bool {
	return c.isRoot() || slices.ContainsFunc([]uint32{c.uid.real, c.uid.effective}, func(uid uint32) bool {
		return uid == other.uid.real || uid == other.uid.saved
	})
}

// afterExec applies the set-user-ID and set-group-ID bits of a program.
func (c *credentials) afterExec(file disk.Attributes) {
	if file.Mode&setUID != 0 {
		c.uid.effective = file.UID
	}
	if file.Mode&setGID != 0 {
		c.gid.effective = file.GID
	}
	c.uid.saved, c.gid.saved = c.uid.effective, c.gid.effective
}

const setUID, setGID = 0o4000, 0o2000
