package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// createSocketFile makes the file that names a Unix socket. The socket holds it, so that no other file can get its
// number while the network still knows the socket by that.
func createSocketFile(p *Process, s *socket, path string) linux.Errno {
	place, errno := p.Host.Disk.Find(p.workDir.ino, path, false)
	if errno != 0 {
		return errno
	}
	s.inode, errno = createInode(p, place, disk.Socket|0o777&^p.workDir.umask)
	switch errno {
	case 0:
		p.Host.Disk.Hold(s.inode)
	case linux.EEXIST:
		return linux.EADDRINUSE
	}
	return errno
}

func findSocketFile(p *Process, path string) (uint64, linux.Errno) {
	inode, errno := p.Host.Disk.Lookup(p.workDir.ino, path, true)
	return uint64(inode), errno
}
