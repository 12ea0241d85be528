package disk

import (
	"path"
	"slices"
	"strings"
)

// Durable returns a copy with only what is sure to survive a power loss.
func (d *Disk) Durable() *Disk {
	durable := d.Clone()
	durable.PowerLoss(keepNothing{})
	return durable
}

// keepNothing keeps nothing that it could lose.
type keepNothing struct{}

func (keepNothing) Keep() bool     { return false }
func (keepNothing) Prefix(int) int { return 0 }
func (keepNothing) Tear() bool     { return false }

// File is a regular file under some path.
type File struct {
	// Name is relative to that path, and empty for the path itself.
	Name string
	Ino  Ino
}

// SettledFiles lists, by name, the regular files at or under a path whose names are durable: no power loss can undo
// them.
func (d *Disk) SettledFiles(top string) []File {
	ino, errno := d.Lookup(Root, top, true)
	if errno != 0 {
		return nil
	}
	for up := ino; up != Root && up != 0; up = d.inodes[up].parent {
		if d.inodes[up].pendingNames > 0 {
			return nil
		}
	}
	var files []File
	for queue := []File{{"", ino}}; len(queue) > 0; queue = queue[1:] {
		switch f, n := queue[0], d.inodes[queue[0].Ino]; {
		case n == nil || n.pendingNames > 0 || len(f.Name) >= MaxPath:
		case n.is(Regular):
			files = append(files, f)
		case n.dir != nil:
			for _, e := range n.dir.entries {
				queue = append(queue, File{path.Join(f.Name, e.Name), e.Ino})
			}
		}
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return files
}

// Settled is a view of the parts of a file that read the same now and after any power loss. It is valid until the
// file is next written.
type Settled struct {
	n     *inode
	dirty pageSet
}

// Settled returns such a view of a regular file.
func (d *Disk) Settled(ino Ino) Settled { return Settled{d.inodes[ino], d.inodes[ino].dirtyPages()} }

// Pages lists the pages that hold stored data.
func (s Settled) Pages() []int64 { return slices.Collect(s.n.stored.written(0)) }

// Read returns the bytes of a range, up to the end of the file, or nothing if any of them is not settled.
func (s Settled) Read(offset int64, into []byte) []byte {
	into = into[:s.n.stored.read(offset, into)]
	for index := offset / PageSize; index < pagesIn(offset+int64(len(into))); index++ {
		if live, stored := s.n.live.page(index), s.n.stored.page(index); s.dirty.has(index) || live != stored && *live != *stored {
			return nil
		}
	}
	return into
}
