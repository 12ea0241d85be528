package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the calls that read the attributes of a file or of the disk.

const diskMajor = 8

func init() {
	register("newfstatat", func(p *Process, a *Args) (int64, linux.Errno) {
		s, errno := statAt(p, a.int(0), a[1], a.int(3))
		if errno == 0 {
			errno = storeStat(p, a[2], s)
		}
		return endDiskRead(p, 0, errno)
	})
	register("statx", sysStatx)
	register("statfs", func(p *Process, a *Args) (int64, linux.Errno) {
		if _, errno := p.paths().resolve(atCwd, a[0], true); errno != 0 {
			return 0, errno
		}
		return 0, statfs(p, a[1])
	})
	register("fstatfs", func(p *Process, a *Args) (int64, linux.Errno) {
		if _, errno := p.fds.get(a.int(0)); errno != 0 {
			return 0, errno
		}
		return 0, statfs(p, a[1])
	})
	register("faccessat", func(p *Process, a *Args) (int64, linux.Errno) { return access(p, a, 0) })
	register("faccessat2", func(p *Process, a *Args) (int64, linux.Errno) { return access(p, a, a.int(3)) })

	// This is how a file system without extended attributes answers.
	for _, prefix := range []string{"", "l", "f"} {
		for _, name := range []string{"setxattr", "getxattr", "listxattr", "removexattr"} {
			register(prefix+name, returns(0, linux.EOPNOTSUPP))
		}
	}
}

func statOf(d *disk.Disk, ino disk.Ino) stat {
	s := d.Stat(ino)
	return stat{
		Dev: diskMajor << 8, Ino: uint64(ino), Mode: uint32(s.Mode), Nlink: s.Links, UID: s.UID, GID: s.GID,
		Rdev: uint64(s.Rdev), Size: s.Size, Blksize: disk.PageSize, Blocks: s.Blocks * (disk.PageSize / disk.SectorSize),
		Atime: fileTimespec(s.Atime), Mtime: fileTimespec(s.Mtime), Ctime: fileTimespec(s.Ctime),
	}
}

// fileTimespec is toTimespec for a time that may be before 1970.
func fileTimespec(t disk.Time) timespec {
	s := toTimespec(int64(t))
	if s.Frac < 0 {
		return timespec{s.Sec - 1, s.Frac + 1e9}
	}
	return s
}

func statAt(p *Process, dirfd int, addr uint64, flags int) (stat, linux.Errno) {
	const hints = 0x800 | 0x6000 // AT_NO_AUTOMOUNT and AT_STATX_SYNC_TYPE
	s := p.paths().byPath(dirfd, addr, flags&^hints)
	switch {
	case s.errno != 0:
		return stat{}, s.errno
	case s.ino == 0:
		d, _ := p.fds.get(dirfd) // It is a socket or a pipe, which was found just now.
		return d.file.stat(p), 0
	}
	return statOf(p.Host.Disk, s.ino), 0
}

func sysStatx(p *Process, a *Args) (int64, linux.Errno) {
	s, errno := statAt(p, a.int(0), a[1], a.int(2))
	if errno == 0 {
		errno = storeStatx(p.Memory, a[4], s)
	}
	return endDiskRead(p, 0, errno)
}

func storeStatx(m Memory, addr uint64, s stat) linux.Errno {
	const basicStats = 0x7ff
	// A statx_timestamp has 32 bits of nanoseconds and 32 of padding, which is a timespec.
	return store(m, addr, struct {
		Mask, Blksize          uint32
		_                      uint64
		Nlink, UID, GID, Mode  uint32
		Ino                    uint64
		Size, Blocks           int64
		_                      uint64
		Atime, _, Ctime, Mtime timespec
		RdevMajor, RdevMinor   uint32
		DevMajor, DevMinor     uint32
		_                      [14]uint64
	}{
		Mask: basicStats, Blksize: uint32(s.Blksize), Nlink: s.Nlink, UID: s.UID, GID: s.GID, Mode: s.Mode, Ino: s.Ino,
		Size: s.Size, Blocks: s.Blocks, Atime: s.Atime, Ctime: s.Ctime, Mtime: s.Mtime,
		RdevMajor: uint32(s.Rdev >> 8), RdevMinor: uint32(s.Rdev & 0xff), DevMajor: uint32(s.Dev >> 8), DevMinor: uint32(s.Dev & 0xff),
	})
}

func statfs(p *Process, addr uint64) linux.Errno {
	const noAtime = 0x400
	magic := int64(0xef53) // ext2 to ext4
	switch p.Host.Disk.Config().Model {
	case plan.XFS:
		magic = 0x58465342
	case plan.Btrfs:
		magic = 0x9123683e
	}
	u := p.Host.Disk.Usage()
	return store(p.Memory, addr, [15]int64{
		magic, disk.PageSize, u.Blocks, u.FreeBlocks, u.FreeBlocks, u.Files, u.FreeFiles, 0, disk.MaxName, disk.PageSize, noAtime,
	})
}

func access(p *Process, a *Args, flags int) (int64, linux.Errno) {
	const allModes, effective = 7, 0x200
	if a.int(2)&^allModes != 0 {
		return 0, linux.EINVAL
	}
	s, errno := statAt(p, a.int(0), a[1], flags&^effective)
	user := p.user
	if flags&effective == 0 {
		user.uid.effective, user.gid.effective = user.uid.real, user.gid.real
	}
	if errno == 0 && !user.permits(disk.Attributes{Mode: disk.Mode(s.Mode), UID: s.UID, GID: s.GID}, disk.Mode(a[2])) {
		errno = linux.EACCES
	}
	return endDiskRead(p, 0, errno)
}
