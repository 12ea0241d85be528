package kernel

import (
	"slices"
	"sync"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// This file turns the system calls of linux/amd64 into those that the rest of the kernel serves, which are linux/arm64's.
// A call has the same name in both, or is an older form of one that does.

// nativeHandler serves a call that only native programs have, or that they have in a way of their own.
type nativeHandler func(t *Thread, a *Args) (int64, linux.Errno)

var nativeHandlers = map[string]nativeHandler{}

// registerNative is register for a nativeHandler.
func registerNative(name string, h nativeHandler) {
	if !slices.Contains(nativeCallNames(), name) || nativeHandlers[name] != nil {
		panic("kernel: unknown or repeated native system call " + name)
	}
	nativeHandlers[name] = h
}

func nativeReturns(value int64, errno linux.Errno) nativeHandler {
	return func(*Thread, *Args) (int64, linux.Errno) { return value, errno }
}

// callSigreturn has no handler, since it has no result.
const callSigreturn = 15

var nativeCallNames = sync.OnceValue(func() []string {
	names := make([]string, len(linux.CallNames))
	copy(names, amd64.CallNames[:])
	copy(names[amd64.FirstCommonCall:], linux.CallNames[amd64.FirstCommonCall:])
	return names
})

// olderForm is a call that a newer one has taken in.
type olderForm struct {
	newer string
	args  func(a Args) Args
}

// cwd is atCwd as an argument.
const cwd = 1<<32 + atCwd

func inCwd(a Args) Args         { return Args{cwd, a[0], a[1], a[2]} }
func firstOnly(a Args) Args     { return Args{a[0]} }
func noArguments(Args) Args     { return Args{} }
func twoPathsInCwd(a Args) Args { return Args{cwd, a[0], cwd, a[1]} }

var olderForms = map[string]olderForm{
	"open":         {"openat", inCwd},
	"creat":        {"openat", func(a Args) Args { return Args{cwd, a[0], oCreate | oWriteOnly | oTruncate, a[1]} }},
	"stat":         {"newfstatat", func(a Args) Args { return Args{cwd, a[0], a[1]} }},
	"lstat":        {"newfstatat", func(a Args) Args { return Args{cwd, a[0], a[1], atNoFollow} }},
	"access":       {"faccessat", inCwd},
	"mkdir":        {"mkdirat", inCwd},
	"mknod":        {"mknodat", inCwd},
	"rmdir":        {"unlinkat", func(a Args) Args { return Args{cwd, a[0], atRemoveDir} }},
	"unlink":       {"unlinkat", func(a Args) Args { return Args{cwd, a[0]} }},
	"rename":       {"renameat", twoPathsInCwd},
	"link":         {"linkat", twoPathsInCwd},
	"symlink":      {"symlinkat", func(a Args) Args { return Args{a[0], cwd, a[1]} }},
	"readlink":     {"readlinkat", inCwd},
	"chmod":        {"fchmodat", inCwd},
	"chown":        {"fchownat", inCwd},
	"lchown":       {"fchownat", func(a Args) Args { return Args{cwd, a[0], a[1], a[2], atNoFollow} }},
	"pipe":         {"pipe2", firstOnly},
	"getpgrp":      {"getpgid", noArguments},
	"inotify_init": {"inotify_init1", noArguments},
	"epoll_create": {"epoll_create1", noArguments},
	"epoll_wait":   {"epoll_pwait", func(a Args) Args { return Args{a[0], a[1], a[2], a[3]} }},
	"eventfd":      {"eventfd2", firstOnly},
	"signalfd":     {"signalfd4", func(a Args) Args { return Args{a[0], a[1], a[2]} }},
}

// nativeCall is an entry of the table of native calls.
type nativeCall struct {
	// number is its own in linux.CallNames, or 0 if it has none.
	number  uint32
	handler handler
	// args is nil unless it is an olderForm.
	args func(Args) Args
}

var nativeTable = sync.OnceValue(func() []nativeCall {
	calls := make([]nativeCall, len(nativeCallNames()))
	for i, name := range nativeCallNames() {
		c := &calls[i]
		if form, ok := olderForms[name]; ok {
			name, c.args = form.newer, form.args
		}
		if number := slices.Index(linux.CallNames[:], name); number >= 0 {
			c.number, c.handler = uint32(number), table[number]
		}
		if h := nativeHandlers[name]; h != nil {
			c.handler = func(p *Process, a *Args) (int64, linux.Errno) { return h(p.thread, a) }
		}
	}
	return calls
})

// serveNative makes one attempt at the call in the registers.
func serveNative(t *Thread, r *amd64.Registers) int64 {
	calls := nativeTable()
	if r.Number >= uint64(len(calls)) || calls[r.Number].handler == nil {
		return t.process.refuse(nativeCallNames(), r.Number)
	}
	c, a := &calls[r.Number], Args(r.Args())
	if c.args != nil {
		a = c.args(a)
	}
	return t.process.serve(c.number, c.handler, &a)
}

// swapFlags turns the flags of open on either architecture into those on the other. O_DIRECT and O_LARGEFILE have changed
// places with O_DIRECTORY and O_NOFOLLOW.
func swapFlags(flags uint64) uint64 {
	const low, high = oDirectory | oNoFollow, oDirect | oLargeFile
	return flags&^(low|high) | flags&low<<2 | flags&high>>2
}

func init() {
	registerNative("fcntl", func(t *Thread, a *Args) (int64, linux.Errno) {
		const getFlags = 3
		value, errno := sysFcntl(t.process, a)
		if a.int(1) == getFlags {
			value = int64(swapFlags(uint64(value)))
		}
		return value, errno
	})
	registerNative("dup2", func(t *Thread, a *Args) (int64, linux.Errno) {
		if a.int(0) == a.int(1) {
			_, errno := t.process.fds.get(a.int(0))
			return int64(a.int(0)), errno
		}
		return sysDup3(t.process, &Args{a[0], a[1]})
	})
	registerNative("utimes", func(t *Thread, a *Args) (int64, linux.Errno) {
		return setOlderTimes(t.process, a, func(times [2]timespec) [2]timespec {
			return [2]timespec{{times[0].Sec, times[0].Frac * 1000}, {times[1].Sec, times[1].Frac * 1000}}
		})
	})
	registerNative("utime", func(t *Thread, a *Args) (int64, linux.Errno) {
		return setOlderTimes(t.process, a, func(seconds [2]int64) [2]timespec { return [2]timespec{{Sec: seconds[0]}, {Sec: seconds[1]}} })
	})
}

// setOlderTimes serves utime and utimes, whose times are a T.
func setOlderTimes[T [2]int64 | [2]timespec](p *Process, a *Args, convert func(T) [2]timespec) (int64, linux.Errno) {
	times := [2]timespec{{Frac: timeNow}, {Frac: timeNow}}
	if a[1] != 0 {
		given, errno := load[T](p.Memory, a[1])
		if errno != 0 {
			return 0, errno
		}
		times = convert(given)
	}
	return setTimes(p, p.paths().byPath(atCwd, a[0], 0), times)
}

// storeStat writes a struct stat, as the program's architecture lays it out.
func storeStat(p *Process, addr uint64, s stat) linux.Errno {
	if p.native == nil {
		return store(p.Memory, addr, s)
	}
	return store(p.Memory, addr, struct {
		Dev, Ino, Nlink       uint64
		Mode, UID, GID, _     uint32
		Rdev                  uint64
		Size, Blksize, Blocks int64
		Atime, Mtime, Ctime   timespec
		_                     [3]int64
	}{
		Dev: s.Dev, Ino: s.Ino, Nlink: uint64(s.Nlink), Mode: s.Mode, UID: s.UID, GID: s.GID, Rdev: s.Rdev,
		Size: s.Size, Blksize: int64(s.Blksize), Blocks: s.Blocks, Atime: s.Atime, Mtime: s.Mtime, Ctime: s.Ctime,
	})
}
