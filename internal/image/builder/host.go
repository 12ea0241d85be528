package builder

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/seedfall/seedfall/internal/image"
)

// hostCopier copies files of the host into the tree. Each belongs to root and is executable, since a build's cache does
// not keep modes. A file that is named twice is stored once.
type hostCopier struct {
	*tree
	copied map[string]*image.File
}

func (t *tree) addHostFiles(files map[string]string) error {
	t.layer++
	c := hostCopier{t, map[string]*image.File{}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		parts, err := splitAbsolute(name)
		if err == nil {
			err = c.copy(parts, files[name])
		}
		if err != nil {
			return fmt.Errorf("%.200q: %w", name, err)
		}
	}
	return nil
}

// copy follows the host's symbolic links, since a build's sandbox consists of them.
func (c hostCopier) copy(parts []string, host string) error {
	if err := c.spend(0, 1); err != nil {
		return err
	}
	if file := c.copied[host]; file != nil {
		return c.add(parts, file)
	}
	file := &image.File{Type: image.Regular, Perm: 0o755}
	if host != "" {
		info, err := os.Stat(host)
		switch {
		case err != nil:
		case info.IsDir():
			return c.copyDirectory(parts, host)
		case !info.Mode().IsRegular():
			err = fmt.Errorf("%s is neither a file nor a directory", host)
		default:
			if err = c.spend(info.Size(), 0); err == nil {
				file.Data, err = os.ReadFile(host)
			}
		}
		if err != nil {
			return err
		}
		c.copied[host] = file
	}
	return c.add(parts, file)
}

func (c hostCopier) copyDirectory(parts []string, host string) error {
	if _, err := c.makeDirs(parts); err != nil {
		return err
	}
	entries, err := os.ReadDir(host)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = c.copy(append(slices.Clip(parts), entries[i].Name()), filepath.Join(host, entries[i].Name()))
	}
	return err
}
