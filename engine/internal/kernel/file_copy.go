package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// This file has the calls that copy from a file without passing through the guest. Each is a read and a write.

// maxCopied is what one call copies. Callers must expect less than they ask for.
const maxCopied = 256 << 10

func init() {
	register("sendfile", sysSendfile)
	register("copy_file_range", sysCopyFileRange)
}

// cursor is one end of a copy: an offset in the guest's memory, or else the file's own.
type cursor struct {
	file   *diskFile
	addr   uint64
	offset int64
}

func cursorOf(p *Process, f *diskFile, addr uint64) (c cursor, errno linux.Errno) {
	c = cursor{f, addr, f.offset}
	if addr != 0 {
		if c.offset, errno = load[int64](p.Memory, addr); c.offset < 0 {
			errno = linux.EINVAL
		}
	}
	return c, errno
}

// peek reads without moving the cursor.
func (c cursor) peek(p *Process, count uint64) ([]byte, linux.Errno) {
	b := make([]byte, min(count, maxCopied, uint64(max(p.Host.Disk.Size(c.file.ino)-c.offset, 0))))
	n, errno := c.file.readAt(p, &c.offset, b)
	if n > 0 {
		p.Host.cache.touch(c.file.ino, c.offset-n, n)
	}
	return b, errno
}

func (c cursor) advance(p *Process, count int64) {
	if c.addr == 0 {
		c.file.offset = c.offset + count
	} else {
		store(p.Memory, c.addr, c.offset+count)
	}
}

func copyBetween(p *Process, from, to cursor, out *description, count uint64) (int64, linux.Errno) {
	b, errno := from.peek(p, count)
	if errno != 0 {
		return 0, errno
	}
	end := to.offset
	value, errno := to.file.writeAt(p, out, &end, b)
	from.advance(p, end-to.offset)
	to.advance(p, end-to.offset)
	return value, errno
}

func sysSendfile(p *Process, a *Args) (int64, linux.Errno) {
	in, source, errno := p.fds.getDiskFile(a.int(1), linux.EINVAL)
	if errno != 0 {
		return 0, errno
	}
	out, errno := p.fds.getFor(a.int(0), (*description).writable)
	switch {
	case errno != 0 || !in.readable():
		return 0, linux.EBADF
	case out.flags&oAppend != 0 || p.Host.Disk.Type(source.ino) != disk.Regular:
		return 0, linux.EINVAL
	}
	from, errno := cursorOf(p, source, a[2])
	if errno != 0 {
		return 0, errno
	}
	if f, ok := out.file.(*diskFile); ok {
		return copyBetween(p, from, cursor{file: f, offset: f.offset}, out, a[3])
	}
	b, errno := from.peek(p, a[3])
	if errno != 0 || len(b) == 0 {
		return 0, errno
	}
	n, errno := out.file.write(p, out, b)
	if errno == 0 && n > 0 {
		from.advance(p, n)
	}
	return waitIfBlocked(p, out, n, errno)
}

func sysCopyFileRange(p *Process, a *Args) (int64, linux.Errno) {
	in, source, errno := p.fds.getDiskFile(a.int(0), linux.EINVAL)
	if errno != 0 {
		return 0, errno
	}
	out, target, errno := p.fds.getDiskFile(a.int(2), linux.EINVAL)
	switch {
	case errno != 0:
		return 0, errno
	case a.int(5) != 0:
		return 0, linux.EINVAL
	case p.Host.Disk.Type(source.ino) == disk.Directory || p.Host.Disk.Type(target.ino) == disk.Directory:
		return 0, linux.EISDIR
	case !in.readable() || !out.writable() || out.flags&oAppend != 0:
		return 0, linux.EBADF
	}
	from, errno := cursorOf(p, source, a[1])
	if errno != 0 {
		return 0, errno
	}
	to, errno := cursorOf(p, target, a[3])
	if errno != 0 {
		return 0, errno
	}
	count := min(a[4], uint64(max(p.Host.Disk.Size(source.ino)-from.offset, 0)))
	if source.ino == target.ino && uint64(max(from.offset-to.offset, to.offset-from.offset)) < count {
		return 0, linux.EINVAL
	}
	return copyBetween(p, from, to, out, count)
}
