package kernel

import (
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file opens files on the disk, and has what the calls on them share.
//
// A change takes effect when its call is made, and the caller then waits out the disk's latency. A sync is the other
// way round: nothing is durable until its time is up.

// Flags of open that only files on the disk have.
const (
	oCreate    = 0x40
	oExclusive = 0x80
	oNoTTY     = 0x100
	oTruncate  = 0x200
	oDataSync  = 0x1000
	oDirectory = 0x4000
	oNoFollow  = 0x8000
	oDirect    = 0x10000
	oLargeFile = 0x20000
	oFullSync  = 0x100000
	oUnnamed   = 0x400000
)

// diskFile is an open file or directory, or with O_PATH any inode. It holds the inode.
type diskFile struct {
	entry
	// offset is the position in a file, or the cookie of the last entry read from a directory.
	offset int64
	// failedSyncs is how many of the inode's failed syncs have been reported here, or came before it was opened.
	failedSyncs uint32
	// knownPath caches the inode's path. It is good while Disk.Moves still returns moves.
	knownPath string
	moves     uint64
}

func (f *diskFile) stat(p *Process) stat { return statOf(p.Host.Disk, f.ino) }

func (f *diskFile) close(p *Process, d *description) {
	unlockAll(p.Host, f.ino, lockOwner{description: d.id})
	switch {
	case d.writable():
		f.notify(p, inCloseWrite)
	case d.readable():
		f.notify(p, inCloseNoWrite)
	}
	p.Host.Disk.Release(f.ino)
	if p.notifier().reportDeleted(); f.unlinked {
		p.Host.Disk.Release(f.dir)
		p.notifier().reportDeleted()
	}
}

func (f *diskFile) clone() file {
	c := *f
	return &c
}

// path names the file in the trace.
func (f *diskFile) path(p *Process) string {
	if f.knownPath == "" || f.moves != p.Host.Disk.Moves() {
		f.knownPath, f.moves = p.Host.Disk.Path(f.ino), p.Host.Disk.Moves()
	}
	return f.knownPath
}

func init() { register("openat", sysOpenat) }

func sysOpenat(p *Process, a *Args) (int64, linux.Errno) {
	if e, fd := openingFIFO(p); e != nil {
		return e.awaitPeer(p, fd)
	}
	flags, perm := a.int(2)|oLargeFile, disk.Mode(a[3])&disk.PermMask&^p.workDir.umask
	if flags&oPath != 0 {
		flags &= oPath | oDirectory | oNoFollow | oCloexec
	}
	if flags&oFullSync != 0 {
		flags |= oDataSync
	}
	if flags&oCreate != 0 && flags&oDirectory != 0 ||
		flags&oUnnamed != 0 && (flags&oDirectory == 0 || flags&oAccess == oReadOnly) {
		return 0, linux.EINVAL
	}
	if p.fds.full(p.limits.descriptors(), &p.cost) {
		return 0, linux.EMFILE
	}
	if errno := refuseOpen(p, a[1]); errno != 0 {
		return 0, errno
	}
	e, created, errno := findOrCreate(p, a.int(0), a[1], flags, perm)
	if errno == 0 {
		errno = mayOpen(p.Host.Disk.Type(e.ino), flags)
	}
	if errno == 0 && !created && flags&oPath == 0 {
		errno = p.user.may(p.Host.Disk, e.ino, accessToOpen(flags))
	}
	if errno == 0 && flags&oUnnamed != 0 {
		e.dir, e.unlinked = e.ino, true
		e.ino, errno = p.Host.Disk.CreateUnnamed(e.dir, perm, p.Host.fileTime())
		if e.name = "#" + strconv.Itoa(int(e.ino)); errno == 0 {
			p.user.own(p.Host.Disk, e.ino)
		}
	}
	if errno != 0 {
		return failDiskCall(p, errno)
	}

	ino := e.ino
	kind, kept := p.Host.Disk.Type(ino), flags&^(oCreate|oExclusive|oNoTTY|oTruncate)
	if kind == disk.Device && flags&oPath == 0 {
		return openDevice(p, ino, kept)
	}
	if kind == disk.FIFO && flags&oPath == 0 {
		return openFIFO(p, ino, kept)
	}
	p.Host.Disk.Hold(ino)
	if e.unlinked {
		p.Host.Disk.Hold(e.dir)
	}
	f := &diskFile{entry: e, failedSyncs: p.Host.Disk.FailedSyncs(ino)}
	if flags&oPath == 0 {
		f.notify(p, inOpen)
	}
	fd, errno := install(p, f, kept, waitKey{})
	switch {
	case errno != 0:
		return 0, errno
	case created:
		return endDiskChange(p, trace.Fields{Type: trace.TypeCreate, Path: f.path(p)}, fd)
	case flags&oTruncate != 0 && kind == disk.Regular:
		return truncate(p, e, 0, fd)
	}
	return endDiskRead(p, fd, 0)
}

func findOrCreate(p *Process, dirfd int, addr uint64, flags int, perm disk.Mode) (e entry, created bool, errno linux.Errno) {
	if flags&oCreate == 0 {
		e, errno = p.paths().resolveEntry(dirfd, addr, flags&oNoFollow == 0)
		return e, false, errno
	}
	// A slash at the end of the path, or of a link, is refused before the name is looked at.
	place, errno := p.paths().place(dirfd, addr)
	for links := 0; place.Ino != 0 && !place.Slash && flags&(oNoFollow|oExclusive) == 0 && p.Host.Disk.Type(place.Ino) == disk.Symlink; links++ {
		if links == disk.MaxSymlinks {
			return e, false, linux.ELOOP
		}
		place, errno = p.Host.Disk.Find(place.Dir, p.Host.Disk.Target(place.Ino), false)
	}
	switch {
	case errno != 0:
		return e, false, errno
	case place.Slash && !place.Dots():
		return e, false, linux.EISDIR
	case place.Ino == 0:
		place.Ino, errno = createInode(p, place, disk.Regular|perm)
		return entryAt(p.Host.Disk, place), true, errno
	case flags&oExclusive != 0:
		return e, false, linux.EEXIST
	}
	return entryAt(p.Host.Disk, place), false, 0
}

// createInode makes an empty inode at a place.
func createInode(p *Process, place disk.Place, mode disk.Mode) (disk.Ino, linux.Errno) {
	if errno := p.user.mayCreate(p.Host.Disk, place); errno != 0 {
		return 0, errno
	}
	ino, errno := p.Host.Disk.Create(place, mode, 0, p.Host.fileTime())
	if errno == 0 {
		p.user.own(p.Host.Disk, ino)
		p.notifier().reportCreate(place, dirFlag(p.Host.Disk, ino))
	}
	return ino, errno
}

func mayOpen(kind disk.Mode, flags int) linux.Errno {
	switch {
	case flags&oDirectory != 0 && kind != disk.Directory:
		return linux.ENOTDIR
	case flags&(oPath|oUnnamed) != 0:
		return 0
	case kind == disk.Symlink:
		return linux.ELOOP
	case kind == disk.Directory && flags&(oAccess|oCreate|oTruncate) != 0:
		return linux.EISDIR
	case kind == disk.Socket:
		return linux.ENXIO
	}
	return 0
}
