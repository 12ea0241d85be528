package gocmd

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/internal/defaults"
	"github.com/seedfall/seedfall/runner/internal/gocmd/build"
	"github.com/seedfall/seedfall/runner/internal/gocmd/cache"
	"github.com/seedfall/seedfall/runner/internal/input/config"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/pin"
)

// target is one test: a config with its programs, the Go tests of a package, or both.
type target struct {
	*workspace
	manifest.Manifest
	// tested is the package whose Go tests run, or nil.
	tested *build.Package
	// mains has the main package of each binary.
	mains map[string]*build.Package
	// digests identifies what the manifest's files hold, by their path.
	digests map[string]string
}

// targets returns the tests that the flags name. Nothing is built yet.
func (w *workspace) targets(ctx context.Context, b *build.Builder) (targets []*target, err error) {
	mains := map[string]*build.Package{}
	for _, name := range slices.Sorted(maps.Keys(w.binaries)) {
		if mains[name], err = b.Main(ctx, w.binaries[name]); err != nil {
			return nil, status.Badf("--binary %s: %w", name, err)
		}
	}
	tests := []build.Test{{}}
	if len(w.packages) > 0 {
		if tests, err = b.Tests(ctx, w.packages); err != nil {
			return nil, err
		}
	}
	if len(tests) == 0 {
		return nil, status.Badf("there are no Go tests in %s", strings.Join(w.packages, " "))
	}
	for _, test := range tests {
		t := &target{workspace: w, tested: test.Tested, mains: maps.Clone(mains), digests: map[string]string{}}
		if test.Main != nil {
			t.mains[manifest.TestBinary] = test.Main
		}
		if err := t.describe(); err != nil {
			return nil, err
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// relative returns a path from the root of the workspace, with forward slashes, if it lies below that.
func (w *workspace) relative(host string) (string, bool) {
	absolute, err := filepath.Abs(host)
	if err != nil {
		return "", false
	}
	below, err := filepath.Rel(w.sdk.Root(), absolute)
	return filepath.ToSlash(below), err == nil && filepath.IsLocal(below)
}

// describe fills in what the manifest says of how the test is named, and where it lies.
func (t *target) describe() error {
	t.Version, t.Hints, t.Engine, t.DefaultConfig = manifest.Version, hints, t.engine, t.config == ""
	pkg, home, name := "", filepath.Dir(t.config), "test"
	if t.tested != nil {
		here, err := os.Getwd()
		if err != nil {
			return err
		}
		if below, err := filepath.Rel(here, t.tested.Dir); err == nil && filepath.IsLocal(below) && t.tested.IsOwn() {
			pkg = strings.TrimSuffix("./"+filepath.ToSlash(below), "/.")
		} else {
			pkg = t.tested.ImportPath
		}
		t.Label, home, t.TestFilter = t.tested.ImportPath, t.tested.Dir, t.filter
	}
	if t.config != "" {
		name, _, _ = strings.Cut(filepath.Base(t.config), ".")
		t.Label = strings.TrimPrefix(t.Label+" under "+filepath.ToSlash(t.config), " under ")
	}
	t.Commands = t.commands(pkg)
	if dir, ok := t.relative(home); ok && (t.tested == nil || t.tested.IsOwn()) {
		t.Package = &manifest.Package{Workspace: t.sdk.Root(), Dir: strings.TrimSuffix(dir, "."), Test: name, Markers: []string{"go.mod"}}
	}
	return nil
}

// complete builds all that the manifest names.
func (t *target) complete(ctx context.Context) error {
	if err := t.evaluate(); err != nil { // It comes first, since it is quick.
		return err
	}
	if err := errors.Join(t.findData(), t.findPins(), t.findGolden()); err != nil {
		return err
	}
	return t.buildGuests(ctx)
}

// evaluate compiles the config.
func (t *target) evaluate() error {
	sources := config.Sources{Binaries: slices.Sorted(maps.Keys(t.mains)), Hints: hints}
	var err error
	if t.config == "" {
		if sources.Config, err = t.store("default.jsonnet", defaults.GoTest); err != nil {
			return err
		}
		sources.Roots = []string{filepath.Dir(sources.Config)}
	} else {
		if sources.Config, err = filepath.Abs(t.config); err != nil {
			return err
		}
		sources.Roots, sources.Libraries = []string{t.sdk.Root()}, t.libraries(filepath.Dir(sources.Config))
	}
	canonical, err := config.CompileAndExplain(sources, t.workspace)
	if err == nil {
		t.Plan, err = t.store("plan.json", canonical)
	}
	return err
}

// store returns a file in the cache that has some content. Its path then identifies that.
func (w *workspace) store(name string, content []byte) (string, error) {
	dir, err := w.cache.Entry(cache.KeyOf("file", name, string(content)), func(dir string) error {
		return os.WriteFile(filepath.Join(dir, name), content, 0o666)
	})
	return filepath.Join(dir, name), err
}

// libraries returns the files that a config in a directory may import.
func (w *workspace) libraries(home string) (files []string) {
	// What cannot be read cannot be imported either, and the import says so.
	_ = filepath.WalkDir(w.sdk.Root(), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != w.sdk.Root() && isForeign(entry.Name()) {
			return fs.SkipDir
		}
		if ext := filepath.Ext(name); ext == ".jsonnet" || ext == ".libsonnet" {
			files = append(files, name)
		}
		return nil
	})
	entries, _ := os.ReadDir(home)
	for _, entry := range entries {
		if !entry.IsDir() {
			files = append(files, filepath.Join(home, entry.Name()))
		}
	}
	return files
}

// findPins finds those in the test's own directory of pins, and those that the flags name.
func (t *target) findPins() error {
	t.Pins = map[string]string{}
	if t.Package == nil {
		if len(t.pins) > 0 {
			return status.Badf("--pins: %s is not in this module", t.Label)
		}
		return nil
	}
	for i, pattern := range slices.Concat([]string{pin.PatternOf(t.Package.Test)}, t.pins) {
		names, err := fs.Glob(os.DirFS(t.Package.Path()), path.Clean(pattern))
		if err != nil || i > 0 && len(names) == 0 {
			return status.Badf("--pins %s matches no file in %s", pattern, t.Package.Path())
		}
		for _, name := range names {
			t.Pins[path.Join(t.Package.Dir, name)] = filepath.Join(t.Package.Path(), name)
		}
	}
	return nil
}

// findGolden finds the golden files that the config names. One that is missing fails its seeds, with the command that writes it.
func (t *target) findGolden() error {
	p, err := manifest.ReadPlan(t.Plan)
	if err != nil || t.Package == nil {
		return err
	}
	t.Golden = map[string]string{}
	for name := range p.Golden {
		file := filepath.Join(t.Package.Path(), name)
		if _, err := os.Stat(file); err == nil {
			t.Golden[name] = file
		}
	}
	return nil
}
