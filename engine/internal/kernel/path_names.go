package kernel

import (
	"cmp"
	"encoding/binary"
	"iter"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file has the calls that list and change directories.

func init() {
	register("getdents64", sysGetdents)
	register("mkdirat", sysMkdirat)
	register("mknodat", sysMknodat)
	register("unlinkat", sysUnlinkat)
	register("renameat", func(p *Process, a *Args) (int64, linux.Errno) { return rename(p, a, disk.Replace) })
	register("renameat2", func(p *Process, a *Args) (int64, linux.Errno) { return rename(p, a, disk.RenameMode(a[4])) })
	register("linkat", sysLinkat)
	register("symlinkat", sysSymlinkat)
	register("readlinkat", sysReadlinkat)
}

func sysGetdents(p *Process, a *Args) (int64, linux.Errno) {
	_, f, errno := p.fds.getDiskFile(a.int(0), linux.ENOTDIR)
	switch {
	case errno != 0:
		return 0, errno
	case p.Host.Disk.Type(f.ino) != disk.Directory:
		return 0, linux.ENOTDIR
	case p.Host.Disk.Stat(f.ino).Links == 0:
		return 0, linux.ENOENT
	}
	used, errno := listEntries(p, a, &f.offset, p.Host.Disk.Entries(f.ino, f.offset), p.Host.Disk.Type)
	if errno != 0 {
		return 0, errno
	}
	f.notify(p, inAccess)
	return endDiskRead(p, used, 0)
}

// listEntries writes as many entries as the buffer of getdents64 holds, and moves offset past them.
func listEntries(p *Process, a *Args, offset *int64, entries iter.Seq[disk.Entry], typeOf func(disk.Ino) disk.Mode) (int64, linux.Errno) {
	const header = 19 // of a linux_dirent64
	room, errno := p.Memory.room(a[1], uint64(uint32(a[2])))
	if errno != 0 {
		return 0, errno
	}
	b, used := room, 0
	for e := range entries {
		size := (header + len(e.Name) + 1 + 7) &^ 7
		if size > len(b) {
			if used == 0 {
				return 0, linux.EINVAL
			}
			break
		}
		clear(b[:size])
		binary.LittleEndian.PutUint64(b, uint64(e.Ino))
		binary.LittleEndian.PutUint64(b[8:], uint64(e.Cookie))
		binary.LittleEndian.PutUint16(b[16:], uint16(size))
		b[18] = byte(typeOf(e.Ino) >> 12)
		copy(b[header:], e.Name)
		b, used, *offset = b[size:], used+size, e.Cookie
	}
	p.cost.addBytes(used)
	p.Memory.filled(room[:used])
	return int64(used), 0
}

func sysMkdirat(p *Process, a *Args) (int64, linux.Errno) {
	place, errno := p.paths().place(a.int(0), a[1])
	if errno != 0 {
		return failDiskCall(p, errno)
	}
	_, errno = createInode(p, place, disk.Directory|disk.Mode(a[2])&0o1777&^p.workDir.umask)
	return endNameChange(p, errno, trace.Fields{Type: trace.TypeMkdir, Path: pathOf(p.Host.Disk, place)})
}

func sysMknodat(p *Process, a *Args) (int64, linux.Errno) {
	const blockDevice = 0o060000
	mode := disk.Mode(a[2]) & (disk.TypeMask | disk.PermMask) &^ p.workDir.umask
	switch mode.Type() {
	case 0:
		mode |= disk.Regular
	case disk.Regular, disk.FIFO, disk.Socket:
	case disk.Device, blockDevice:
		p.Host.noteUnsupported("making devices")
		return 0, linux.ENOSYS
	case disk.Directory:
		return 0, linux.EPERM
	default:
		return 0, linux.EINVAL
	}
	place, errno := p.paths().place(a.int(0), a[1])
	if errno != 0 {
		return failDiskCall(p, errno)
	}
	_, errno = createInode(p, place, mode)
	return endNameChange(p, errno, trace.Fields{Type: trace.TypeCreate, Path: pathOf(p.Host.Disk, place)})
}

func sysUnlinkat(p *Process, a *Args) (int64, linux.Errno) {
	if a.int(2)&^atRemoveDir != 0 {
		return 0, linux.EINVAL
	}
	place, errno := p.paths().place(a.int(0), a[1])
	if errno == 0 && place.Ino != 0 {
		errno = p.user.mayRename(p.Host.Disk, place)
	}
	if errno != 0 {
		return failDiskCall(p, errno)
	}
	event := trace.Fields{Type: trace.TypeRemove, Path: pathOf(p.Host.Disk, place)}
	remove, flags := p.Host.Disk.Unlink, uint32(0)
	if a.int(2) != 0 {
		remove, flags = p.Host.Disk.Rmdir, inIsDir
	}
	if errno = remove(place, p.Host.fileTime()); errno == 0 {
		moveEntries(p.Host, &p.cost, place, disk.Place{}, false)
		p.notifier().reportRemove(place, flags)
	}
	return endNameChange(p, errno, event)
}

func rename(p *Process, a *Args, mode disk.RenameMode) (int64, linux.Errno) {
	if mode > disk.Exchange {
		return 0, linux.EINVAL
	}
	from, errno := p.paths().place(a.int(0), a[1])
	if errno != 0 {
		return failDiskCall(p, errno)
	}
	to, errno := p.paths().place(a.int(2), a[3])
	if errno == 0 && from.Ino != 0 {
		errno = cmp.Or(p.user.mayRename(p.Host.Disk, from), p.user.mayRename(p.Host.Disk, to))
	}
	if errno != 0 {
		return failDiskCall(p, errno)
	}
	event := trace.Fields{Type: trace.TypeRename, Path: pathOf(p.Host.Disk, from), NewPath: pathOf(p.Host.Disk, to)}
	if mode == disk.Exchange {
		event.Type = trace.TypeExchange
	}
	if errno = p.Host.Disk.Rename(from, to, mode, p.Host.fileTime()); errno == 0 && from.Ino != to.Ino {
		if to.Ino != 0 && mode != disk.Exchange {
			moveEntries(p.Host, &p.cost, to, disk.Place{}, false)
		}
		moveEntries(p.Host, &p.cost, from, to, mode == disk.Exchange)
		p.notifier().reportRename(from, to, mode == disk.Exchange)
	}
	return endNameChange(p, errno, event)
}

func sysLinkat(p *Process, a *Args) (int64, linux.Errno) {
	flags := a.int(4)
	if flags&^(atFollow|atEmptyPath) != 0 {
		return 0, linux.EINVAL
	}
	if flags&atFollow == 0 {
		flags |= atNoFollow
	}
	old := p.paths().byPath(a.int(0), a[1], flags&^atFollow)
	if old.errno != 0 {
		return failDiskCall(p, old.errno)
	}
	place, errno := p.paths().place(a.int(2), a[3])
	switch errno = cmp.Or(errno, p.user.mayCreate(p.Host.Disk, place)); {
	case errno != 0:
		return failDiskCall(p, errno)
	case old.ino == 0:
		return 0, linux.EXDEV
	}
	event := trace.Fields{Type: trace.TypeLink, Path: p.Host.Disk.Path(old.ino), NewPath: pathOf(p.Host.Disk, place)}
	if errno = p.Host.Disk.Link(place, old.ino, p.Host.fileTime()); errno == 0 {
		p.notifier().reportLinks(old.ino)
		p.notifier().reportCreate(place, 0)
	}
	return endNameChange(p, errno, event)
}

func sysSymlinkat(p *Process, a *Args) (int64, linux.Errno) {
	_, target, errno := p.paths().pathAt(atCwd, a[0])
	if errno != 0 {
		return 0, errno
	}
	place, errno := p.paths().place(a.int(1), a[2])
	if errno = cmp.Or(errno, p.user.mayCreate(p.Host.Disk, place)); errno != 0 {
		return failDiskCall(p, errno)
	}
	if errno = p.Host.Disk.Symlink(place, target, p.Host.fileTime()); errno == 0 {
		link, _ := p.Host.Disk.Lookup(place.Dir, place.Name, false)
		p.user.own(p.Host.Disk, link)
		p.notifier().reportCreate(place, 0)
	}
	return endNameChange(p, errno, trace.Fields{Type: trace.TypeSymlink, Path: pathOf(p.Host.Disk, place), NewPath: target})
}

func sysReadlinkat(p *Process, a *Args) (int64, linux.Errno) {
	if a.int(3) <= 0 {
		return 0, linux.EINVAL
	}
	target, errno := linkTarget(p, a.int(0), a[1])
	if errno != 0 {
		return failDiskCall(p, errno)
	}
	size := min(a.int(3), len(target))
	return endDiskRead(p, int64(size), p.Memory.put(a[2], []byte(target[:size])))
}

func linkTarget(p *Process, dirfd int, addr uint64) (string, linux.Errno) {
	from, path, errno := p.paths().pathAt(dirfd, addr)
	if errno != 0 {
		return "", errno
	}
	if path == ownProgram {
		return p.executable, 0
	}
	ino, errno := p.Host.Disk.Lookup(from, path, false)
	switch {
	case errno != 0:
		return "", errno
	case p.Host.Disk.Type(ino) != disk.Symlink:
		return "", linux.EINVAL
	}
	return p.Host.Disk.Target(ino), 0
}
