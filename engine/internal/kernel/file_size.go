package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file has the calls that change a file's size or the space that it takes.

func init() {
	register("truncate", sysTruncate)
	register("ftruncate", sysFtruncate)
	register("fallocate", sysFallocate)
}

func sysTruncate(p *Process, a *Args) (int64, linux.Errno) {
	if int64(a[1]) < 0 {
		return 0, linux.EINVAL
	}
	e, errno := p.paths().resolveEntry(atCwd, a[0], true)
	switch {
	case errno != 0:
		return 0, errno
	case p.Host.Disk.Type(e.ino) == disk.Directory:
		return 0, linux.EISDIR
	case p.Host.Disk.Type(e.ino) != disk.Regular:
		return 0, linux.EINVAL
	case p.user.may(p.Host.Disk, e.ino, mayWrite) != 0:
		return 0, linux.EACCES
	}
	return truncate(p, e, int64(a[1]), 0)
}

func sysFtruncate(p *Process, a *Args) (int64, linux.Errno) {
	if int64(a[1]) < 0 {
		return 0, linux.EINVAL
	}
	d, f, errno := p.fds.getDiskFile(a.int(0), linux.EINVAL)
	switch {
	case d != nil && d.isChannel():
		// It stands for a regular file to the Antithesis SDK, and up to v0.7 that drops all output if it cannot empty it.
		return 0, 0
	case errno != 0:
		return 0, errno
	case !d.writable():
		return 0, linux.EINVAL
	}
	return truncate(p, f.entry, int64(a[1]), 0)
}

// truncate sets a regular file's size, and ends the call with value.
func truncate(p *Process, e entry, size, value int64) (int64, linux.Errno) {
	ino := e.ino
	oldSize := p.Host.Disk.Size(ino)
	if size > max(oldSize, p.limits.fileSize()) {
		return fileTooLarge(p)
	}
	p.pages().writeBack(ino, min(size, oldSize), min(size, oldSize)+1)
	if errno := p.Host.Disk.Truncate(ino, size, p.Host.fileTime()); errno != 0 {
		return 0, errno
	}
	p.pages().refresh(ino, min(size, oldSize), oldSize+1)
	p.notifier().reportChange(e, inModify)
	return endDiskChange(p, trace.Fields{Type: trace.TypeTruncate, Path: p.Host.Disk.Path(ino), Size: size}, value)
}

func sysFallocate(p *Process, a *Args) (int64, linux.Errno) {
	const keepSize, punchHole, zeroRange = 0x1, 0x2, 0x10
	mode, offset, length := a.int(1), int64(a[2]), int64(a[3])
	d, f, errno := p.fds.getDiskFile(a.int(0), linux.ENODEV)
	switch {
	case errno == linux.EBADF:
		return 0, errno
	case offset < 0 || length <= 0:
		return 0, linux.EINVAL
	case mode&^keepSize != 0 && mode&^keepSize != zeroRange && mode != punchHole|keepSize:
		return 0, linux.EOPNOTSUPP
	case !d.writable():
		return 0, linux.EBADF
	case errno != 0:
		return 0, errno
	case length > disk.MaxFileSize-offset:
		return 0, linux.EFBIG
	case mode&keepSize == 0 && offset+length > max(p.Host.Disk.Size(f.ino), p.limits.fileSize()):
		return fileTooLarge(p)
	}

	oldSize, event := p.Host.Disk.Size(f.ino), trace.TypeZero
	p.pages().writeBack(f.ino, 0, oldSize)
	p.cost.addBytes(int(min(length, p.Host.Disk.Usage().Blocks*disk.PageSize) / disk.PageSize))
	if mode&punchHole == 0 {
		if errno := p.Host.Disk.Allocate(f.ino, offset, length, mode&keepSize != 0, p.Host.fileTime()); errno != 0 {
			return failDiskCall(p, errno)
		}
		p.pages().refresh(f.ino, oldSize, oldSize+1)
	}
	if mode&^keepSize == 0 {
		event = trace.TypeAllocate
	} else {
		p.Host.Disk.Punch(f.ino, offset, length, p.Host.fileTime())
		p.pages().refresh(f.ino, offset, min(offset+length, oldSize))
	}
	if mode&zeroRange != 0 {
		// The range stays allocated. If a full disk forbids that, it still reads as zeros.
		p.Host.Disk.Allocate(f.ino, offset, length, true, p.Host.fileTime())
	}
	f.notify(p, inModify)
	return endDiskChange(p, trace.Fields{Type: event, Path: f.path(p), Size: length, Offset: offset}, 0)
}
