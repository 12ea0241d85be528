package disk

import (
	"strings"

	"github.com/seedfall/seedfall/engine/internal/linux"
)

// Place is where a path leads: a name in a directory, which may or may not be in use. It is valid until the disk
// next changes.
type Place struct {
	Dir Ino
	// Name is "." or ".." if the path ended so, and empty for the root.
	Name string
	// Ino is 0 if there is no such name.
	Ino Ino
	// Slash is set if the path ended in a slash.
	Slash bool
}

// Dots reports whether the place is no entry of its own, and so cannot be made, moved or removed.
func (p Place) Dots() bool { return p.Name == "" || p.Name == "." || p.Name == ".." }

// Find resolves a path from a directory. It follows a symbolic link in the last component only if follow is set.
func (d *Disk) Find(from Ino, path string, follow bool) (Place, linux.Errno) {
	budget := MaxSymlinks
	return d.find(from, path, follow, &budget)
}

// Lookup resolves a path that must exist.
func (d *Disk) Lookup(from Ino, path string, follow bool) (Ino, linux.Errno) {
	p, errno := d.LookupPlace(from, path, follow)
	return p.Ino, errno
}

// LookupPlace is Lookup for a caller that needs the last name too.
func (d *Disk) LookupPlace(from Ino, path string, follow bool) (Place, linux.Errno) {
	p, errno := d.Find(from, path, follow || strings.HasSuffix(path, "/"))
	switch {
	case errno != 0:
		return Place{}, errno
	case p.Ino == 0:
		return Place{}, linux.ENOENT
	case p.Slash && d.Type(p.Ino) != Directory:
		return Place{}, linux.ENOTDIR
	}
	return p, 0
}

func (d *Disk) find(from Ino, path string, follow bool, budget *int) (Place, linux.Errno) {
	switch {
	case path == "":
		return Place{}, linux.ENOENT
	case len(path) >= MaxPath:
		return Place{}, linux.ENAMETOOLONG
	case path[0] == '/':
		from = Root
	}
	p := Place{Dir: from, Ino: from}
	for rest := strings.TrimLeft(path, "/"); rest != ""; {
		if p.Ino == 0 {
			return Place{}, linux.ENOENT
		}
		dir := d.inodes[p.Ino]
		if dir.dir == nil {
			return Place{}, linux.ENOTDIR
		}
		p.Dir = p.Ino
		p.Name, rest, p.Slash = strings.Cut(rest, "/")
		rest = strings.TrimLeft(rest, "/")
		switch {
		case p.Name == ".":
		case p.Name == "..":
			p.Ino = dir.parent
		case dir.links == 0:
			return Place{}, linux.ENOENT
		case len(p.Name) > MaxName:
			return Place{}, linux.ENAMETOOLONG
		default:
			p.Ino = dir.dir.get(p.Name)
		}
		if p.Ino != 0 && d.inodes[p.Ino].is(Symlink) && (follow || rest != "") {
			if *budget--; *budget < 0 {
				return Place{}, linux.ELOOP
			}
			target, errno := d.find(p.Dir, d.inodes[p.Ino].target, true, budget)
			if errno != 0 {
				return Place{}, errno
			}
			target.Slash = target.Slash || p.Slash
			p = target
		}
	}
	return p, 0
}

// within reports whether a directory is top or lies under it.
func (d *Disk) within(dir, top Ino) bool {
	for dir != top && dir != Root && dir != 0 {
		dir = d.inodes[dir].parent
	}
	return dir == top
}
