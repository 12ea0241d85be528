package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file has the calls that set the attributes of a file.

func init() {
	register("fchmod", func(p *Process, a *Args) (int64, linux.Errno) {
		return chmod(p, p.paths().byDescriptor(a.int(0)), a[1])
	})
	register("fchmodat", func(p *Process, a *Args) (int64, linux.Errno) {
		return chmod(p, p.paths().byPath(a.int(0), a[1], 0), a[2])
	})
	register("fchmodat2", func(p *Process, a *Args) (int64, linux.Errno) {
		return chmod(p, p.paths().byPath(a.int(0), a[1], a.int(3)), a[2])
	})
	register("fchown", func(p *Process, a *Args) (int64, linux.Errno) {
		return chown(p, p.paths().byDescriptor(a.int(0)), a[1], a[2])
	})
	register("fchownat", func(p *Process, a *Args) (int64, linux.Errno) {
		return chown(p, p.paths().byPath(a.int(0), a[1], a.int(4)), a[2], a[3])
	})
	register("utimensat", sysUtimensat)
	register("umask", func(p *Process, a *Args) (int64, linux.Errno) {
		return int64(p.workDir.setUmask(disk.Mode(a[0]))), 0
	})
}

// setAttributes edits the attributes of an inode and ends the call. Those of a socket or a pipe stay as they are.
func setAttributes(p *Process, s fileArg, change trace.Type, event uint32, edit func(*disk.Attributes)) (int64, linux.Errno) {
	if s.ino == 0 {
		return 0, s.errno
	}
	attributes := p.Host.Disk.Stat(s.ino).Attributes
	attributes.Ctime = p.Host.fileTime()
	edit(&attributes)
	p.Host.Disk.SetAttributes(s.ino, attributes)
	p.notifier().reportChange(s.entry, event)
	return endDiskChange(p, trace.Fields{Type: change, Path: p.Host.Disk.Path(s.ino)}, 0)
}

func chmod(p *Process, s fileArg, mode uint64) (int64, linux.Errno) {
	if s.ino != 0 && p.Host.Disk.Type(s.ino) == disk.Symlink {
		return 0, linux.EOPNOTSUPP
	}
	if s.ino != 0 && !p.user.owns(p.Host.Disk, s.ino) {
		return 0, linux.EPERM
	}
	return setAttributes(p, s, trace.TypeChmod, inAttrib, func(a *disk.Attributes) { a.Mode = disk.Mode(mode) })
}

func chown(p *Process, s fileArg, uid, gid uint64) (int64, linux.Errno) {
	const groupRuns = 0o010
	if s.ino != 0 && !p.user.mayChown(p.Host.Disk, s.ino, uint32(uid), uint32(gid)) {
		return 0, linux.EPERM
	}
	event := inAttrib * uint32(cBool(int32(uid) != -1 || int32(gid) != -1))
	return setAttributes(p, s, trace.TypeChown, event, func(a *disk.Attributes) {
		if int32(uid) != -1 {
			a.UID = uint32(uid)
		}
		if int32(gid) != -1 {
			a.GID = uint32(gid)
		}
		if a.Mode.Type() != disk.Directory {
			if a.Mode &^= setUID; a.Mode&groupRuns != 0 {
				a.Mode &^= setGID
			}
		}
	})
}

// These fractions of a timespec stand for the present time, and for leaving a time as it is.
const timeNow, timeOmit = 1<<30 - 1, 1<<30 - 2

func sysUtimensat(p *Process, a *Args) (int64, linux.Errno) {
	times := [2]timespec{{Frac: timeNow}, {Frac: timeNow}}
	if a[2] != 0 {
		var errno linux.Errno
		if times, errno = load[[2]timespec](p.Memory, a[2]); errno != 0 || times[0].Frac == timeOmit && times[1].Frac == timeOmit {
			return 0, errno
		}
	}
	s := p.paths().byDescriptor(a.int(0))
	if a[1] != 0 {
		s = p.paths().byPath(a.int(0), a[1], a.int(3))
	}
	return setTimes(p, s, times)
}

func setTimes(p *Process, s fileArg, times [2]timespec) (int64, linux.Errno) {
	const farthest = 9_223_372_035 // seconds that fit a disk.Time
	for _, t := range times {
		if s.errno == 0 && t.Frac != timeNow && t.Frac != timeOmit && (t.Frac < 0 || t.Frac >= 1e9) {
			return 0, linux.EINVAL
		}
	}
	event := uint32(inAttrib)
	if times[0].Frac == timeOmit {
		event = inModify
	} else if times[1].Frac == timeOmit {
		event = inAccess
	}
	return setAttributes(p, s, trace.TypeSetTimes, event, func(attributes *disk.Attributes) {
		for i, field := range [...]*disk.Time{&attributes.Atime, &attributes.Mtime} {
			if t := times[i]; t.Frac == timeNow {
				*field = attributes.Ctime
			} else if t.Frac != timeOmit {
				*field = disk.Time(min(max(t.Sec, -farthest), farthest)*1e9 + t.Frac)
			}
		}
	})
}
