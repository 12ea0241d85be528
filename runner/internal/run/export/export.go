// Package export writes simulated disks to the host as plain files, for native tools.
//
// A guest chose every name and link. Nothing is written outside the directory, nothing in it leads outside, and
// nothing in it is executable.
package export

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// maxWarnings bounds the warnings about one view of a disk.
const maxWarnings = 10

// Prepare makes the directory for Write. It fails if the directory exists and is not empty.
func Prepare(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err == nil && len(entries) > 0 {
		err = fmt.Errorf("%s is not empty", dir)
	}
	return err
}

// Write writes each machine's disk to NAME/live and NAME/durable in dir. It warns of the files that it leaves out.
func Write(dir string, machines []engine.Machine) (warnings []string, err error) {
	top, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, top.Close()) }()
	for _, m := range machines {
		for i, tree := range []engine.Tree{m.Live, m.Durable} {
			name := filepath.Join(m.Name, [...]string{"live", "durable"}[i])
			if err := top.MkdirAll(name, 0o777); err != nil {
				return nil, err
			}
			root, err := top.OpenRoot(name)
			if err != nil {
				return nil, err
			}
			skipped := writeTree(root, tree)
			for _, problem := range skipped[:min(len(skipped), maxWarnings)] {
				warnings = append(warnings, name+" lacks "+problem)
			}
			if more := len(skipped) - maxWarnings; more > 0 {
				warnings = append(warnings, name+" lacks "+text.Count(more, "more file"))
			}
			if err := root.Close(); err != nil {
				return nil, err
			}
		}
	}
	return warnings, nil
}

type writer struct {
	root *os.Root
	tree engine.Tree
	// names has where each inode was first written.
	names map[uint32]string
}

// writeTree returns a line for each file that it could not write.
func writeTree(root *os.Root, tree engine.Tree) (skipped []string) {
	w := writer{root, tree, map[uint32]string{engine.RootInode: "."}}
	// Links come last, so that no file is written through one.
	for _, links := range []bool{false, true} {
		for f := range tree.Files() {
			if f.Type == fs.ModeIrregular || links != (f.Type == fs.ModeSymlink) {
				continue
			}
			if err := w.write(f); err != nil {
				if inner, ok := errors.AsType[*fs.PathError](err); ok {
					err = inner.Err
				}
				skipped = append(skipped, text.Line(text.Clip(f.Path, 200)+": "+text.Clip(err.Error(), 200)))
			}
		}
	}
	return skipped
}

func (w *writer) write(f engine.File) error {
	name, err := filepath.Localize(f.Path[1:])
	if err != nil {
		return errors.New("its name is not UTF-8, or not one that this system allows")
	}
	switch first, again := w.names[f.Inode]; {
	case f.Type == fs.ModeSymlink:
		return w.link(f, name)
	case again:
		return w.root.Link(first, name)
	case f.Type.IsDir():
		err = w.root.Mkdir(name, 0o777)
	default:
		err = w.copy(f, name)
	}
	if err == nil {
		w.names[f.Inode] = name
	}
	return err
}

// link writes a symbolic link. It never uses the guest's target, which could lead out of the directory. It resolves the
// link on the simulated disk, and points to that file by a relative path.
func (w *writer) link(f engine.File, name string) error {
	inode, ok := w.tree.Resolve(f.Path)
	target, written := w.names[inode]
	if !ok || !written {
		return fmt.Errorf("it is a link to %s, which leads to no file or directory", f.Target)
	}
	// Where the host folds case, the directory's name could be that of an earlier link, which would change what ".." means.
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if info, err := w.root.Lstat(dir); err != nil || !info.IsDir() {
			return errors.New("its directory was left out")
		}
	}
	target, err := filepath.Rel(filepath.Dir(name), target)
	if err != nil {
		return err
	}
	return w.root.Symlink(target, name)
}

// copy writes a regular file. It keeps holes, since a file may be terabytes long and hold one page.
func (w *writer) copy(f engine.File, name string) error {
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	err = file.Truncate(f.Size)
	for offset, data := range w.tree.Data(f) {
		if err != nil {
			break
		}
		_, err = file.WriteAt(data, offset)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, w.root.Remove(name))
	}
	return nil
}
