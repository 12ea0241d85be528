package gocmd

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/runner/internal/gocmd/build"
	"github.com/seedfall/seedfall/runner/internal/gocmd/cache"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// sourceRoot is where a Go test finds its module on the simulated disk.
const sourceRoot = "/src"

// isForeign reports whether a directory with this name holds what a tool has put there, and not the user.
func isForeign(name string) bool {
	return strings.HasPrefix(name, ".") || name == "vendor" || name == "node_modules"
}

// findData lists the files for every disk, and says how the Go tests start.
func (t *target) findData() error {
	t.Data = map[string]string{}
	for _, host := range t.data {
		name, ok := t.relative(host)
		if _, err := os.Stat(host); err != nil {
			return status.Badf("--data: %w", err)
		} else if !ok {
			return status.Badf("--data: %s is not in this module", host)
		}
		if err := t.addTree(path.Join("/", name), host, nil); err != nil {
			return err
		}
	}
	if t.tested == nil {
		return nil
	}
	top := t.tested.Dir
	if t.tested.Module != nil && t.tested.Module.Dir != "" {
		top = t.tested.Module.Dir
	}
	below, err := filepath.Rel(top, t.tested.Dir)
	if err != nil {
		return err
	}
	dir := path.Join(sourceRoot, filepath.ToSlash(below))
	// With this flag a test frames its results, and the engine reads them. It must win over a -test.v of the user's.
	t.Test = &manifest.GoTest{Args: append(slices.Clone(t.testArgs), "-test.v=test2json"), Env: map[string]string{build.TestDirVariable: dir}}

	// A test reads what lies in its package, and often the testdata of those above it.
	err = t.addTree(dir, t.tested.Dir, func(host string) bool {
		name := filepath.Base(host)
		inTestData := slices.Contains(strings.Split(filepath.ToSlash(strings.TrimPrefix(host, t.tested.Dir)), "/"), "testdata")
		goFiles, _ := fs.Glob(os.DirFS(host), "*.go") // The pattern is valid.
		return !inTestData && (isForeign(name) || name == "pins" || len(goFiles) > 0 && !strings.HasPrefix(name, "_"))
	})
	for host := t.tested.Dir; err == nil && host != top; {
		host, dir = filepath.Dir(host), path.Dir(dir)
		for _, name := range []string{"testdata", "go.mod"} {
			if _, missing := os.Stat(filepath.Join(host, name)); missing == nil && err == nil {
				err = t.addTree(path.Join(dir, name), filepath.Join(host, name), nil)
			}
		}
	}
	return err
}

// addTree adds a file, or those in a directory but for the subdirectories that skip names. It may be nil.
func (t *target) addTree(name, host string, skip func(dir string) bool) error {
	host, err := filepath.Abs(host)
	if err != nil {
		return err
	}
	start := host
	if info, err := os.Stat(host); err == nil && info.IsDir() {
		start += string(filepath.Separator) // It may be a link.
	}
	return filepath.WalkDir(start, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return status.Badf("%w", err)
		case entry.IsDir() && file != start && skip != nil && skip(file):
			return fs.SkipDir
		}
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			return nil //nolint:nilerr // A link that leads nowhere, or to a directory, is left out.
		}
		t.Data[path.Join(name, filepath.ToSlash(strings.TrimPrefix(file, host)))] = file
		if t.digests[file], err = cache.Digest(file); err != nil {
			return status.Badf("%w", err)
		}
		return nil
	})
}
