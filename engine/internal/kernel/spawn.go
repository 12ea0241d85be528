package kernel

import (
	"cmp"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/overlays/abi"
)

// callClone is the call that abi.CallSpawn counts as.
var callClone = uint32(slices.Index(linux.CallNames[:], "clone"))

// sysSpawn serves abi.CallSpawn.
func sysSpawn(p *Process, a *Args) (int64, linux.Errno) {
	s, errno := load[abi.Spawn](p.Memory, a[0])
	if errno != 0 {
		return 0, errno
	}
	path, errno := p.Memory.cString(s.Path)
	switch {
	case errno != 0:
		return 0, errno
	case s.OrphanSignal < 0 || s.OrphanSignal > maxSignals || s.Group < 0 || s.FileCount > maxDescriptors:
		return 0, linux.EINVAL
	case !p.Host.hasRoomForTask():
		return 0, linux.EAGAIN
	}
	c := fork(p)
	c.Memory = p.Memory // as after vfork
	if errno = prepareChild(c, &s); errno == 0 {
		errno = exec(p, c, path, s.Args, s.Environ)
	}
	if c.Memory = (Memory{}); errno != 0 {
		closeAll(c)
		c.workDir.release(p.Host.Disk)
		return 0, errno
	}
	p.Host.adopt(c)
	return int64(c.pid), 0
}

// prepareChild does what package syscall would between fork and exec.
func prepareChild(c *Process, s *abi.Spawn) (errno linux.Errno) {
	if c.family.orphanSignal = int(s.OrphanSignal); s.Flags&abi.SpawnSetsid != 0 {
		errno = startSession(c)
	}
	if s.Flags&abi.SpawnSetpgid != 0 {
		errno = cmp.Or(errno, joinGroup(c, int(s.Group)))
	}
	if s.Flags&abi.SpawnSetgroups != 0 && errno == 0 {
		_, errno = sysSetgroups(c, &Args{s.GroupCount, s.Groups})
	}
	if root := c.user.isRoot(); s.Flags&abi.SpawnSetuid != 0 {
		errno = cmp.Or(errno, c.user.gid.set(ids{s.GID, s.GID, s.GID}, root), c.user.uid.set(ids{s.UID, s.UID, s.UID}, root))
	}
	if s.Dir != 0 && errno == 0 {
		var dir disk.Ino
		dir, errno = c.paths().resolve(atCwd, s.Dir, true)
		errno = cmp.Or(errno, c.workDir.change(c.Host.Disk, dir))
	}
	return cmp.Or(errno, passFiles(c, s))
}

// passFiles gives a child its first descriptors.
func passFiles(c *Process, s *abi.Spawn) linux.Errno {
	files := make([]*description, max(s.FileCount, stderr+1))
	for i := range s.FileCount {
		fd, errno := load[int64](c.Memory, s.Files+8*i)
		if errno == 0 && fd != -1 {
			files[i], errno = c.fds.get(int(fd))
		}
		if errno != 0 {
			return errno
		}
	}
	for fd, d := range files { // The parent keeps each of them open.
		if closeDescriptor(c, fd); d != nil {
			_, _ = c.fds.add(d, fd, false, maxDescriptors, &c.cost) // It is free.
		}
	}
	return 0
}
