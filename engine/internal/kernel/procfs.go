package kernel

import (
	"cmp"
	"hash/crc32"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// This file shows /proc and /sys to native programs. They are on no disk: the calls that look up a path ask here first.
// procfs_files.go says what is in them.

// procNode is a file, a directory or a link, as it is at one moment.
type procNode struct {
	mode disk.Mode
	// text is the content of a file, or the target of a link.
	text  string
	names []string
	// open is set for a link to a descriptor.
	open *description
}

// procFile is an open procNode. It keeps the node as it was then, or when it was last read from its start.
type procFile struct {
	anonymousFile
	path   string
	node   procNode
	offset int64
}

func init() {
	registerProc("openat", func(a *Args) bool { return swapFlags(a[2])&oNoFollow == 0 }, openProc)
	registerProc("newfstatat", func(a *Args) bool { return a[3]&atNoFollow == 0 }, func(p *Process, f *procFile, a *Args) (int64, linux.Errno) {
		return 0, storeStat(p, a[2], f.stat(p))
	})
	registerProc("statx", func(a *Args) bool { return a[2]&atNoFollow == 0 }, func(p *Process, f *procFile, a *Args) (int64, linux.Errno) {
		return 0, storeStatx(p.Memory, a[4], f.stat(p))
	})
	for _, name := range []string{"faccessat", "faccessat2"} {
		registerProc(name, func(*Args) bool { return true }, func(_ *Process, f *procFile, a *Args) (int64, linux.Errno) {
			if disk.Mode(a[2])&mayWrite != 0 && f.node.open == nil {
				return 0, linux.EACCES
			}
			return 0, 0
		})
	}
	registerProc("readlinkat", func(*Args) bool { return false }, func(p *Process, f *procFile, a *Args) (int64, linux.Errno) {
		if f.node.mode.Type() != disk.Symlink || a.int(3) <= 0 {
			return 0, linux.EINVAL
		}
		size := min(a.int(3), len(f.node.text))
		return int64(size), p.Memory.put(a[2], []byte(f.node.text[:size]))
	})
	registerProcFile("getdents64", (*procFile).list)
	registerProcFile("lseek", func(f *procFile, _ *Process, a *Args) (int64, linux.Errno) {
		offset := int64(a[1]) + f.offset*int64(cBool(a.int(2) == seekCurrent))
		if offset < 0 {
			return 0, linux.EINVAL
		}
		f.offset = offset
		return offset, 0
	})
	registerProcFile("pread64", func(f *procFile, p *Process, a *Args) (int64, linux.Errno) {
		b, errno := p.Memory.room(a[1], a[2])
		if errno != 0 || int64(a[3]) < 0 {
			return 0, cmp.Or(errno, linux.EINVAL)
		}
		return f.readAt(p, int64(a[3]), b)
	})
}

// usual returns the handler that a call has for Go programs.
func usual(name string) func() handler {
	return sync.OnceValue(func() handler { return table[slices.Index(linux.CallNames[:], name)] })
}

// registerProc registers a call whose first arguments are a directory and a path.
func registerProc(name string, follows func(*Args) bool, h func(*Process, *procFile, *Args) (int64, linux.Errno)) {
	onDisk := usual(name)
	registerNative(name, func(t *Thread, a *Args) (int64, linux.Errno) {
		f, errno := findProc(t.process, a.int(0), a[1], follows(a))
		if name == "openat" {
			a[2] = swapFlags(a[2])
		}
		switch {
		case errno != 0:
			return 0, errno
		case f == nil:
			return onDisk()(t.process, a)
		}
		return h(t.process, f, a)
	})
}

// registerProcFile registers a call whose first argument is a descriptor.
func registerProcFile(name string, h func(*procFile, *Process, *Args) (int64, linux.Errno)) {
	onDisk := usual(name)
	registerNative(name, func(t *Thread, a *Args) (int64, linux.Errno) {
		if f, errno := fileOf[*procFile](t.process, a.int(0)); errno == 0 {
			return h(f, t.process, a)
		}
		return onDisk()(t.process, a)
	})
}

// findProc returns nil for a path that leads to the disk. If it does so through a link, the call will read that path instead.
func findProc(p *Process, dirfd int, addr uint64, follow bool) (*procFile, linux.Errno) {
	name, _ := p.Memory.cString(addr) // The disk's handler reports an error.
	if dir, errno := fileOf[*procFile](p, dirfd); errno == 0 && name != "" && name[0] != '/' {
		name = dir.path + "/" + name
	}
	if rest, ok := strings.CutPrefix(name+"/", "/dev/fd/"); ok {
		name = "/proc/self/fd/" + rest
	}
	if !isProcPath(name) {
		return nil, 0
	}
	f := &procFile{}
	for rest := path.Clean(name)[1:]; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		var found bool
		f.path += "/" + part
		switch f.node, found = describeProc(p, f.path); {
		case !isProcPath(f.path):
			p.Memory.remote.text = path.Clean(name)
			return nil, 0
		case !found:
			return nil, linux.ENOENT
		case f.node.mode.Type() != disk.Symlink || rest == "" && !follow:
		case f.node.text[0] == '/' && !isProcPath(f.node.text):
			p.Memory.remote.text = path.Join(f.node.text, rest)
			return nil, 0
		case f.node.open == nil:
			f.path = path.Join("/proc", f.node.text)
			f.node, _ = describeProc(p, f.path)
		default:
			f.node.mode = disk.Mode(f.node.open.file.stat(p).Mode)
		}
	}
	return f, 0
}

func isProcPath(name string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	return strings.HasPrefix(name, "/") && (top == "proc" || top == "sys")
}

func openProc(p *Process, f *procFile, a *Args) (int64, linux.Errno) {
	flags := a.int(2)
	if errno := mayOpen(f.node.mode.Type(), flags); errno != 0 && errno != linux.ENXIO {
		return 0, errno
	}
	switch {
	case f.node.open != nil:
		return duplicate(p, f.node.open, 0, flags&oCloexec != 0)
	case flags&oAccess != oReadOnly:
		return 0, linux.EROFS // as in a container
	}
	return install(p, f, flags, waitKey{})
}

func (f *procFile) stat(p *Process) stat {
	now := fileTimespec(p.Host.fileTime())
	return stat{
		Dev: 22, Ino: uint64(crc32.ChecksumIEEE([]byte(f.path))), Mode: uint32(f.node.mode), Nlink: 1, Blksize: 1024,
		UID: p.user.uid.effective, GID: p.user.gid.effective, Atime: now, Mtime: now, Ctime: now,
	}
}

func (f *procFile) read(p *Process, _ *description, b []byte) (int64, linux.Errno) {
	n, errno := f.readAt(p, f.offset, b)
	f.offset += n
	return n, errno
}

func (f *procFile) readAt(p *Process, offset int64, b []byte) (int64, linux.Errno) {
	if f.node.mode.Type() == disk.Directory {
		return 0, linux.EISDIR
	}
	if offset == 0 {
		f.node, _ = describeProc(p, f.path) // One that has gone is empty.
	}
	n := copy(b, f.node.text[min(offset, int64(len(f.node.text))):])
	p.Memory.filled(b[:n])
	return int64(n), 0
}

func (f *procFile) list(p *Process, a *Args) (int64, linux.Errno) {
	if f.node.mode.Type() != disk.Directory {
		return 0, linux.ENOTDIR
	}
	if f.offset == 0 {
		f.node, _ = describeProc(p, f.path)
	}
	names := slices.Concat([]string{".", ".."}, f.node.names)
	return listEntries(p, a, &f.offset, func(yield func(disk.Entry) bool) {
		for i := f.offset; i < int64(len(names)) && yield(disk.Entry{Name: names[i], Ino: disk.Ino(i + 1), Cookie: i + 1}); i++ {
		}
	}, func(disk.Ino) disk.Mode { return 0 }) // DT_UNKNOWN
}
