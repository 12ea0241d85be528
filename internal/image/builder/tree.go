package builder

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/internal/image"
)

// Linux's limits.
const (
	maxName     = 255
	maxPath     = 4095
	maxSymlinks = 40
)

// tree is the file system so far.
type tree struct {
	root *node
	// layer numbers the layer that is being added, from 1.
	layer        int
	limits, used Limits
}

// node is a name in the tree. Hard links share their File, whose Path is not set.
type node struct {
	*image.File
	parent   *node // the root is its own
	path     string
	children map[string]*node
	// layer is the last that added this name, or a name below it. A whiteout spares what its own layer has added.
	layer int
	// pruned is the last layer to remove what earlier ones had put in this directory.
	pruned int
}

func newTree(limits Limits) *tree {
	root := &node{File: newDirectory(), children: map[string]*node{}}
	root.parent = root
	return &tree{root: root, limits: limits}
}

func newDirectory() *image.File { return &image.File{Type: image.Directory, Perm: 0o755} }

// spend counts toward the limits. Call it before doing the work.
func (t *tree) spend(bytes, entries int64) error {
	if bytes > t.limits.Bytes-t.used.Bytes {
		return t.tooLarge()
	}
	if entries > t.limits.Entries-t.used.Entries {
		return fmt.Errorf("the image has more than %d entries, the limit", t.limits.Entries)
	}
	t.used.Bytes += bytes
	t.used.Entries += entries
	return nil
}

func (t *tree) tooLarge() error {
	return fmt.Errorf("the image unpacks to more than %d MiB, the limit", t.limits.Bytes>>20)
}

// split returns the names in a path. The path counts from the root whether or not it starts with a slash.
func split(name string) ([]string, error) {
	if len(name) > maxPath || hasNUL(name) {
		return nil, fmt.Errorf("a path has at most %d bytes, and no NUL character", maxPath)
	}
	parts := slices.DeleteFunc(strings.Split(name, "/"), func(part string) bool { return part == "" || part == "." })
	if slices.Contains(parts, "..") {
		return nil, errors.New(`a path cannot hold "..", which may lead out of the root`)
	}
	return parts, nil
}

func splitAbsolute(name string) ([]string, error) {
	if !strings.HasPrefix(name, "/") {
		return nil, errors.New("want an absolute path")
	}
	return split(name)
}

// find returns what a path leads to, or nil.
func (t *tree) find(parts []string) (*node, error) { return t.walk(parts, false) }

// makeDirs returns the directory that a path leads to, and makes any that are missing on the way.
func (t *tree) makeDirs(parts []string) (*node, error) {
	dir, err := t.walk(parts, true)
	if err == nil && dir.Type != image.Directory {
		err = notDirectory(dir)
	}
	return dir, err
}

func notDirectory(n *node) error { return fmt.Errorf("%.200q is not a directory", n.path) }

// walk follows a path and its symbolic links, as a process would whose root is the tree's.
func (t *tree) walk(parts []string, create bool) (at *node, err error) {
	at = t.root
	for followed := 0; len(parts) > 0; {
		name := parts[0]
		parts = parts[1:]
		next := at.children[name]
		switch {
		case at.Type != image.Directory && create:
			return nil, notDirectory(at)
		case at.Type != image.Directory:
			return nil, nil
		case name == "" || name == ".":
		case name == "..":
			at = at.parent
		case next == nil && !create:
			return nil, nil
		case next == nil:
			if err = t.spend(0, 1); err == nil {
				at, err = t.put(at, name, newDirectory())
			}
		case next.Type != image.Symlink:
			at = next
		case followed == maxSymlinks:
			return nil, fmt.Errorf("%.200q: too many levels of symbolic links", next.path)
		default:
			// A small layer could otherwise send every entry through long links.
			err = t.spend(int64(len(next.Target)), 0)
			followed, parts = followed+1, append(strings.Split(next.Target, "/"), parts...)
			if strings.HasPrefix(next.Target, "/") {
				at = t.root
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return at, nil
}

// add puts a file at a path, and makes the directories that lead to it.
func (t *tree) add(parts []string, file *image.File) error {
	if len(parts) == 0 {
		if file.Type != image.Directory {
			return errors.New("the root must be a directory")
		}
		return nil
	}
	last := len(parts) - 1
	dir, err := t.makeDirs(parts[:last])
	if err == nil && file.Type == image.Symlink {
		err = checkSymlink(dir, file.Target)
	}
	if err == nil {
		_, err = t.put(dir, parts[last], file)
	}
	return err
}

func checkSymlink(dir *node, target string) error {
	if target == "" || len(target) > maxPath || hasNUL(target) {
		return fmt.Errorf("the target of a symbolic link has 1 to %d bytes, and no NUL character", maxPath)
	}
	if strings.HasPrefix(target, "/") {
		return nil
	}
	depth := strings.Count(dir.path, "/")
	for part := range strings.SplitSeq(target, "/") {
		switch part {
		case "", ".":
		case "..":
			depth--
		default:
			depth++
		}
		if depth < 0 {
			return fmt.Errorf("the symbolic link to %.200q leads out of the root", target)
		}
	}
	return nil
}

// put replaces whatever has the name. Only a directory that is put over a directory keeps what was in it.
func (t *tree) put(dir *node, name string, file *image.File) (*node, error) {
	n := &node{File: file, parent: dir, path: dir.path + "/" + name}
	if len(name) > maxName || len(n.path) > maxPath {
		return nil, fmt.Errorf("a path has at most %d bytes, and each name in it %d", maxPath, maxName)
	}
	if err := t.spend(int64(len(n.path)+len(file.Target)), 0); err != nil {
		return nil, err
	}
	if old := dir.children[name]; file.Type == image.Directory && old != nil && old.Type == image.Directory {
		n, old.File = old, file
	} else if file.Type == image.Directory {
		n.children = map[string]*node{}
	}
	dir.children[name] = n
	for up := n; up.layer != t.layer; up = up.parent {
		up.layer = t.layer
	}
	return n, nil
}

// hide removes what earlier layers have put at a name in a directory.
func (t *tree) hide(dir *node, name string) {
	if n := dir.children[name]; n != nil && n.layer == t.layer {
		t.hideAll(n)
	} else {
		delete(dir.children, name)
	}
}

func (t *tree) hideAll(dir *node) {
	if dir.pruned != t.layer {
		dir.pruned = t.layer
		for name := range dir.children {
			t.hide(dir, name)
		}
	}
}

// files lists all but the root, in order of name. Of the names of one file, the first holds its data.
func (t *tree) files() (files []image.File) {
	firstName := map[*image.File]string{}
	var list func(*node)
	list = func(dir *node) {
		for _, name := range slices.Sorted(maps.Keys(dir.children)) {
			n := dir.children[name]
			file := *n.File
			file.Path = n.path
			if first, ok := firstName[n.File]; ok {
				file.Type, file.Target, file.Data = image.HardLink, first, nil
			} else {
				firstName[n.File] = n.path
			}
			files = append(files, file)
			list(n)
		}
	}
	list(t.root)
	return files
}
