package kernel

import (
	"fmt"
	"hash/crc32"
	"math"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file has the calls that move a file's data, and the faults that strike them.

func init() {
	register("lseek", sysLseek)
	register("pread64", func(p *Process, a *Args) (int64, linux.Errno) {
		b, errno := p.Memory.room(a[1], a[2])
		return pread(p, a, [][]byte{b}, errno)
	})
	register("preadv", func(p *Process, a *Args) (int64, linux.Errno) {
		buffers, _, errno := p.Memory.vectors(a[1], a[2])
		return pread(p, a, buffers, errno)
	})
	register("pwrite64", func(p *Process, a *Args) (int64, linux.Errno) {
		b, errno := p.Memory.bytes(a[1], a[2])
		return pwrite(p, a, b, errno)
	})
	register("pwritev", func(p *Process, a *Args) (int64, linux.Errno) {
		b, errno := p.Memory.gather(a[1], a[2], &p.cost)
		return pwrite(p, a, b, errno)
	})
}

// checkPositioned checks the descriptor and the offset of pread or pwrite. A device has no diskFile.
func checkPositioned(p *Process, a *Args, allowed func(*description) bool) (*description, *diskFile, linux.Errno) {
	if int64(a[3]) < 0 {
		return nil, nil, linux.EINVAL
	}
	d, f, errno := p.fds.getSeekable(a.int(0))
	if errno == 0 && !allowed(d) {
		errno = linux.EBADF
	}
	return d, f, errno
}

func pread(p *Process, a *Args, buffers [][]byte, bufferErrno linux.Errno) (int64, linux.Errno) {
	d, f, errno := checkPositioned(p, a, (*description).readable)
	switch offset := int64(a[3]); {
	case errno != 0:
		return 0, errno
	case bufferErrno != 0 || len(buffers) == 0:
		return 0, bufferErrno
	case f == nil:
		return d.file.read(p, d, buffers[0])
	default:
		return f.readAndEnd(p, d, &offset, buffers...)
	}
}

func pwrite(p *Process, a *Args, b []byte, bufferErrno linux.Errno) (int64, linux.Errno) {
	d, f, errno := checkPositioned(p, a, (*description).writable)
	switch offset := int64(a[3]); {
	case errno != 0:
		return 0, errno
	case bufferErrno != 0:
		return 0, bufferErrno
	case f == nil:
		return d.file.write(p, d, b)
	default:
		return f.writeAt(p, d, &offset, b)
	}
}

func (f *diskFile) read(p *Process, d *description, b []byte) (int64, linux.Errno) {
	return f.readAndEnd(p, d, &f.offset, b)
}

func (f *diskFile) readv(p *Process, d *description, buffers [][]byte) (int64, linux.Errno) {
	return f.readAndEnd(p, d, &f.offset, buffers...)
}

func (f *diskFile) write(p *Process, d *description, b []byte) (int64, linux.Errno) {
	return f.writeAt(p, d, &f.offset, b)
}

// readAndEnd reads, advances offset and ends the call.
func (f *diskFile) readAndEnd(p *Process, d *description, offset *int64, buffers ...[]byte) (int64, linux.Errno) {
	n, errno := f.readAt(p, offset, buffers...)
	return p.afterDisk(p.Host.Config.ReadLatency, f.readNeeds(p, d, *offset-n, n), n, errno)
}

// readAt reads at once, and advances offset.
func (f *diskFile) readAt(p *Process, offset *int64, buffers ...[]byte) (int64, linux.Errno) {
	const most = 1<<31 - disk.PageSize // as on Linux
	start, size := *offset, min(int64(totalSize(buffers)), most)
	switch {
	case size > math.MaxInt64-start:
		return 0, linux.EINVAL
	case p.Host.Disk.Type(f.ino) == disk.Directory:
		return 0, linux.EISDIR
	}
	if size = min(size, p.Host.Disk.Size(f.ino)-start); size <= 0 {
		return 0, 0
	}
	// The standard library reads /etc/hosts behind a program's back, and takes an error there for an unknown name.
	if !strings.HasPrefix(f.path(p), "/etc/") && f.maybeInject(p, plan.ReadEIO) != nil {
		return 0, failIO(p, f.describe(p, "read", start, size))
	}
	if p.Host.Disk.Holds(f.ino) > 1 { // Otherwise nothing maps it.
		p.pages().writeBack(f.ino, start, start+size)
	}
	for _, b := range buffers {
		b = b[:min(int64(len(b)), start+size-*offset)]
		*offset += int64(p.Host.Disk.Read(f.ino, *offset, b))
		p.Memory.filled(b)
	}
	p.cost.addBytes(int(size))
	f.notify(p, inAccess)
	return size, 0
}

// writeAt writes, advances offset and ends the call.
func (f *diskFile) writeAt(p *Process, d *description, offset *int64, b []byte) (int64, linux.Errno) {
	start := *offset
	switch {
	case int64(len(b)) > math.MaxInt64-start:
		return 0, linux.EINVAL
	case len(b) == 0:
		return 0, 0
	case d.flags&oAppend != 0:
		start = p.Host.Disk.Size(f.ino)
	}
	if start >= p.limits.fileSize() {
		return fileTooLarge(p)
	}
	b = b[:min(int64(len(b)), p.limits.fileSize()-start)]
	if f.maybeInject(p, plan.WriteEIO) != nil {
		return endDiskRead(p, 0, failIO(p, f.describe(p, "write", start, int64(len(b)))))
	}
	if len(b) > 1 {
		if fault := f.maybeInject(p, plan.ShortWrite); fault != nil {
			details := faults.Details(fault, "length")
			count := details.Between(1, int64(len(b)-1))
			p.Host.Explain(fmt.Sprintf("%s stops after %v", f.describe(p, "write", start, int64(len(b))), plan.Size(count)))
			b = b[:count]
		}
	}

	oldSize := p.Host.Disk.Size(f.ino)
	p.pages().writeBack(f.ino, min(start, oldSize), start+int64(len(b)))
	count, errno := p.Host.Disk.Write(f.ino, start, b, p.Host.fileTime())
	if errno != 0 {
		return failDiskCall(p, errno)
	}
	size := int64(count)
	*offset = start + size
	p.cost.addBytes(count)
	if d.flags&oDirect == 0 {
		p.lastWrite = lastWrite{f.ino, start, size, p.Host.Env.Now}
	}
	p.Host.recordData(trace.Fields{Type: trace.TypeWrite, Path: f.path(p), Size: size, Offset: start}, crc32.ChecksumIEEE(b[:count]))
	f.notify(p, inModify)
	f.loseOrMisdirect(p, start, size)
	p.pages().refresh(f.ino, min(start, oldSize), start+size)
	use := f.writeNeeds(p.Host, d, start, size)

	switch {
	case diesDuringIO(p):
		return 0, 0
	case d.flags&oDataSync != 0:
		op := syncCall{sync: p.Host.Disk.BeginSync(f.ino, d.flags&oFullSync == 0).Within(start, size), event: trace.TypeSyncWrite, value: size}
		return startSync(p, op.ofFile(p, d, f))
	}
	return p.afterDisk(p.Host.Config.WriteLatency, use, size, 0)
}

// loseOrMisdirect lets the device lose or misdirect the write just made.
func (f *diskFile) loseOrMisdirect(p *Process, start, size int64) {
	if f.maybeInject(p, plan.LostWrite) != nil {
		p.Host.Disk.LoseWrite(f.ino)
		p.Host.Explain(f.describe(p, "write", start, size) + " is lost by the device")
	} else if fault := f.maybeInject(p, plan.MisdirectedWrite); fault != nil {
		details, where := faults.Details(fault, "target"), "free space"
		if target := p.Host.Disk.MisdirectWrite(f.ino, &details); target >= 0 {
			where = fmt.Sprintf("the block at %d", target)
		}
		p.Host.Explain(f.describe(p, "write", start, size) + " is misdirected to " + where)
	}
}

// maybeInject is Host.maybeInject, but spares a file that is only in memory.
func (f *diskFile) maybeInject(p *Process, kind plan.Kind) *plan.Fault {
	if p.Host.Disk.InMemory(f.ino) {
		return nil
	}
	return p.Host.maybeInject(kind)
}

func (f *diskFile) describe(p *Process, operation string, offset, size int64) string {
	return fmt.Sprintf("%s of %s, %v at %d,", operation, f.path(p), plan.Size(size), offset)
}

// The origins of lseek and of a lock.
const (
	seekSet = iota
	seekCurrent
	seekEnd
	seekData
	seekHole
)

func sysLseek(p *Process, a *Args) (int64, linux.Errno) {
	_, f, errno := p.fds.getSeekable(a.int(0))
	if f == nil {
		return 0, errno
	}
	offset := int64(a[1])
	switch whence := a.int(2); whence {
	case seekSet:
	case seekCurrent:
		offset += f.offset
	case seekEnd:
		offset += p.Host.Disk.Size(f.ino)
	case seekData, seekHole:
		p.pages().writeBack(f.ino, 0, disk.MaxFileSize)
		p.cost.addBytes(int(p.Host.Disk.Stat(f.ino).Blocks) * 8)
		if offset, errno = p.Host.Disk.Seek(f.ino, offset, whence == seekData); errno != 0 {
			return 0, errno
		}
	default:
		return 0, linux.EINVAL
	}
	if offset < 0 || offset > disk.MaxFileSize {
		return 0, linux.EINVAL
	}
	f.offset = offset
	return offset, 0
}
