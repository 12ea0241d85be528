package kernel

import (
	"strings"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// resolver turns the path and descriptor arguments of one call into inodes. It changes nothing but the call's cost.
type resolver struct {
	memory Memory
	fds    *descriptorTable
	cwd    disk.Ino
	disk   *disk.Disk
	cost   *cpuCost
}

// Arguments of the calls whose names end in "at".
const (
	atCwd       = -100
	atNoFollow  = 0x100
	atRemoveDir = 0x200
	atFollow    = 0x400
	atEmptyPath = 0x1000
)

// inodeAt returns the inode that a descriptor or atCwd stands for, or 0 for a socket or a pipe.
func (r resolver) inodeAt(fd int) (disk.Ino, linux.Errno) {
	if fd == atCwd {
		return r.cwd, 0
	}
	d, errno := r.fds.get(fd)
	if errno != 0 {
		return 0, errno
	}
	switch f := d.file.(type) {
	case *diskFile:
		return f.ino, 0
	case device:
		return f.ino, 0
	}
	return 0, 0
}

// pathAt reads a path, which is never empty, and says where it starts.
func (r resolver) pathAt(dirfd int, addr uint64) (from disk.Ino, path string, errno linux.Errno) {
	const costPerByte = 16
	path, errno = r.memory.cString(addr)
	r.cost.addBytes(len(path) * costPerByte)
	switch {
	case errno != 0:
		return 0, "", errno
	case path == "":
		return 0, "", linux.ENOENT
	case path[0] == '/':
		return disk.Root, path, 0
	}
	if from, errno = r.inodeAt(dirfd); errno == 0 && from == 0 {
		errno = linux.ENOTDIR
	}
	return from, path, errno
}

// resolve returns the inode at a path.
func (r resolver) resolve(dirfd int, addr uint64, follow bool) (disk.Ino, linux.Errno) {
	e, errno := r.resolveEntry(dirfd, addr, follow)
	return e.ino, errno
}

func (r resolver) resolveEntry(dirfd int, addr uint64, follow bool) (entry, linux.Errno) {
	from, path, errno := r.pathAt(dirfd, addr)
	if errno != 0 {
		return entry{}, errno
	}
	place, errno := r.disk.LookupPlace(from, path, follow)
	if errno != 0 {
		return entry{}, errno
	}
	return entryAt(r.disk, place), 0
}

// place returns the name that a path ends in, whether or not it is in use.
func (r resolver) place(dirfd int, addr uint64) (disk.Place, linux.Errno) {
	from, path, errno := r.pathAt(dirfd, addr)
	if errno != 0 {
		return disk.Place{}, errno
	}
	return r.disk.Find(from, path, false)
}

// fileArg is the file that a call's arguments name. If ino is 0, either errno says why there is none, or it is an open
// file that is not on the disk, such as a socket.
type fileArg struct {
	entry
	errno linux.Errno
}

// byDescriptor returns the file of a call that takes a descriptor, such as fchmod.
func (r resolver) byDescriptor(fd int) fileArg {
	if _, _, errno := r.fds.getDiskFile(fd, 0); errno != 0 {
		return fileArg{errno: errno}
	}
	return r.byDirfd(fd)
}

// byDirfd is like byDescriptor, but also accepts atCwd and descriptors that were opened with O_PATH.
func (r resolver) byDirfd(fd int) fileArg {
	ino, errno := r.inodeAt(fd)
	if ino == 0 {
		return fileArg{errno: errno}
	}
	if d, errno := r.fds.get(fd); errno == 0 {
		if f, ok := d.file.(*diskFile); ok {
			return fileArg{entry: f.entry}
		}
	}
	return fileArg{entry: entryOf(r.disk, ino)}
}

// byPath returns the file of a call that takes a path, with the flags atNoFollow and atEmptyPath.
func (r resolver) byPath(dirfd int, addr uint64, flags int) (s fileArg) {
	if flags&^(atNoFollow|atEmptyPath) != 0 {
		return fileArg{errno: linux.EINVAL}
	}
	if flags&atEmptyPath != 0 {
		if path, errno := r.memory.cString(addr); errno == 0 && path == "" {
			return r.byDirfd(dirfd)
		}
	}
	s.entry, s.errno = r.resolveEntry(dirfd, addr, flags&atNoFollow == 0)
	return s
}

// pathOf names a place in the trace.
func pathOf(d *disk.Disk, place disk.Place) string {
	return strings.TrimSuffix(d.Path(place.Dir), "/") + "/" + place.Name
}
