package kernel

import (
	"strings"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// workDir is where a process's relative paths start, and how its new files are masked. Linux calls it fs_struct.
type workDir struct {
	// ino is a directory, which is held on the disk until release.
	ino disk.Ino
	// umask has only permission bits.
	umask disk.Mode
}

// newWorkDir starts in the directory that PWD names, or else in /.
func newWorkDir(d *disk.Disk, environ []string) workDir {
	w := workDir{ino: disk.Root, umask: 0o022}
	d.Hold(disk.Root)
	for _, variable := range environ {
		if dir, ok := strings.CutPrefix(variable, "PWD="); ok && dir != "" {
			if ino, errno := d.Lookup(disk.Root, dir, true); errno == 0 {
				w.change(d, ino)
			}
		}
	}
	return w
}

// change is chdir(2). An ino of 0 stands for a socket or a pipe.
func (w *workDir) change(d *disk.Disk, ino disk.Ino) linux.Errno {
	if ino == 0 || d.Type(ino) != disk.Directory {
		return linux.ENOTDIR
	}
	d.Hold(ino)
	d.Release(w.ino)
	w.ino = ino
	return 0
}

func (w *workDir) setUmask(mask disk.Mode) (old disk.Mode) {
	old, w.umask = w.umask, mask&0o777
	return old
}

// release lets go of the directory when the process dies.
func (w *workDir) release(d *disk.Disk) {
	d.Release(w.ino)
	*w = workDir{}
}

func init() {
	register("getcwd", sysGetcwd)
	register("chdir", func(p *Process, a *Args) (int64, linux.Errno) {
		ino, errno := p.paths().resolve(atCwd, a[0], true)
		if errno != 0 {
			return 0, errno
		}
		return 0, p.workDir.change(p.Host.Disk, ino)
	})
	register("fchdir", func(p *Process, a *Args) (int64, linux.Errno) {
		if a.int(0) == atCwd {
			return 0, linux.EBADF
		}
		ino, errno := p.paths().inodeAt(a.int(0))
		if errno != 0 {
			return 0, errno
		}
		return 0, p.workDir.change(p.Host.Disk, ino)
	})
}

func sysGetcwd(p *Process, a *Args) (int64, linux.Errno) {
	path := p.Host.Disk.Path(p.workDir.ino) + "\x00"
	switch {
	case p.Host.Disk.Stat(p.workDir.ino).Links == 0:
		return 0, linux.ENOENT
	case path[0] != '/':
		return 0, linux.ENAMETOOLONG
	case a[1] < uint64(len(path)):
		return 0, linux.ERANGE
	}
	return int64(len(path)), p.Memory.put(a[0], []byte(path))
}
