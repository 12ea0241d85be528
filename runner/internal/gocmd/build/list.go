package build

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/overlays/compat"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// Package is what go list says of a package, for the platform whose files are tried first.
type Package struct {
	// ImportPath is followed by " [P.test]" if it is compiled again for the tests of P, which is ForTest.
	ImportPath, ForTest string
	Name, Dir           string
	Standard, DepOnly   bool
	Module              *struct {
		Dir, GoVersion string
		Main           bool
	}
	// GoFiles is used only for the main package of a test, which the go command writes.
	GoFiles       []string
	ImportMap     map[string]string
	EmbedPatterns []string
	EmbedFiles    []string
	// These are the patterns of its tests. The packages that the go command makes of those have only the files.
	TestEmbedPatterns, XTestEmbedPatterns []string
	DefaultGODEBUG                        string
	Error                                 *struct{ Pos, Err string }
}

const listedFields = "ImportPath,ForTest,Name,Dir,Standard,DepOnly,Module,GoFiles,ImportMap," +
	"EmbedPatterns,EmbedFiles,TestEmbedPatterns,XTestEmbedPatterns,DefaultGODEBUG,Error"

// Path returns the path by which it is imported.
func (p *Package) Path() string {
	path, _, _ := strings.Cut(p.ImportPath, " ")
	return path
}

// isTestMain reports whether the go command has written it.
func (p *Package) isTestMain() bool {
	return strings.HasSuffix(p.ImportPath, ".test") && len(p.GoFiles) == 1 && filepath.IsAbs(p.GoFiles[0])
}

func (p *Package) part() compat.Part {
	switch p.Path() {
	case p.ForTest:
		return compat.InternalTest
	case p.ForTest + "_test":
		return compat.ExternalTest
	}
	return compat.Whole
}

// IsOwn reports whether it is in one of the user's modules.
func (p *Package) IsOwn() bool { return p.Module != nil && p.Module.Main }

func (p *Package) mistake() error {
	if p.Error == nil {
		return nil
	}
	return status.Badf("%s", strings.TrimPrefix(p.Error.Pos+": "+p.Error.Err, ": "))
}

// list asks the go command for some packages and all that they import, and remembers them. It returns those that were named.
func (b *Builder) list(ctx context.Context, withTests bool, patterns ...string) (named []*Package, err error) {
	first := compat.Targets[0]
	cmd := exec.CommandContext(ctx, filepath.Join(b.sdk.GOROOT, "bin", "go"), slices.Concat([]string{
		"list", "-e", "-deps", "-buildvcs=false", fmt.Sprint("-test=", withTests), "-json=" + listedFields,
		"-tags=" + strings.Join(slices.Concat(b.tags(), first.Tags), ","), "--",
	}, patterns)...)
	cmd.Env = append(os.Environ(), "GOOS="+first.OS, "GOARCH="+first.Arch, "CGO_ENABLED=0", "GOROOT="+b.sdk.GOROOT, "GOTOOLCHAIN=local")
	output, err := run(cmd)
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	var added []*Package
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		p := &Package{}
		if err := decoder.Decode(p); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		if b.listed[p.ImportPath] == nil {
			b.listed[p.ImportPath], added = p, append(added, p)
		}
		if !p.DepOnly {
			named = append(named, p)
		}
	}
	for _, p := range added {
		if tested := b.listed[p.ForTest]; tested != nil && p.part() != compat.Whole {
			p.EmbedPatterns = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.EmbedPatterns, tested.TestEmbedPatterns, tested.XTestEmbedPatterns))))
		}
	}
	return named, nil
}

// Test is a package that has tests.
type Test struct {
	// Tested is the package, and Main the program that runs its tests.
	Tested, Main *Package
}

// Tests returns those of the packages that match the go command's patterns.
func (b *Builder) Tests(ctx context.Context, patterns []string) (tests []Test, err error) {
	named, err := b.list(ctx, true, patterns...)
	if err != nil {
		return nil, err
	}
	for _, p := range named {
		if tested, ok := strings.CutSuffix(p.ImportPath, ".test"); ok && (p.isTestMain() || p.Error != nil) {
			if err := p.mistake(); err != nil {
				return nil, err
			}
			tests = append(tests, Test{b.find(tested), p})
		} else if _, missing := os.Stat(p.Dir); missing != nil && p.Error != nil {
			return nil, p.mistake()
		}
	}
	slices.SortFunc(tests, func(a, b Test) int { return strings.Compare(a.Tested.ImportPath, b.Tested.ImportPath) })
	return tests, nil
}

// Main returns the one main package that a pattern names.
func (b *Builder) Main(ctx context.Context, pattern string) (*Package, error) {
	named, err := b.list(ctx, false, pattern)
	switch {
	case err != nil:
		return nil, err
	case len(named) != 1:
		return nil, status.Badf("%s matches %d packages, and not one", pattern, len(named))
	case named[0].Name == "" && named[0].Error != nil:
		return nil, named[0].mistake()
	case named[0].Name != "main":
		return nil, status.Badf("%s is not a main package", pattern)
	}
	return named[0], nil
}

// find returns a package that has been listed, or nil.
func (b *Builder) find(importPath string) *Package {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.listed[importPath]
}

// resolve returns the packages that from means by some import paths. It lists those that only another platform's files import.
func (b *Builder) resolve(ctx context.Context, from *Package, paths []string) ([]*Package, error) {
	find := func(path string) *Package {
		if mapped, ok := from.ImportMap[path]; ok {
			path = mapped
		}
		return b.find(path)
	}
	if unlisted := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return find(path) != nil }); len(unlisted) > 0 {
		if _, err := b.list(ctx, false, unlisted...); err != nil {
			return nil, err
		}
	}
	packages := make([]*Package, len(paths))
	for i, path := range paths {
		if packages[i] = find(path); packages[i] == nil {
			return nil, status.Badf("%s: %q is no import path", from.Path(), path)
		}
	}
	return packages, nil
}

// sources returns the files of a package for every platform.
func (b *Builder) sources(p *Package) (sources []compat.Source, err error) {
	entries, err := os.ReadDir(p.Dir)
	for _, entry := range entries {
		name := entry.Name()
		isTest := strings.HasSuffix(name, "_test.go")
		if entry.IsDir() || !slices.Contains([]string{".go", ".s", ".h"}, filepath.Ext(name)) || strings.HasPrefix(name, ".") ||
			isTest && p.part() == compat.Whole || !isTest && p.part() == compat.ExternalTest {
			continue
		}
		source := compat.Source{Path: filepath.Join(p.Dir, name), Name: strings.TrimSuffix(p.Path(), "_test") + "/" + name}
		if relative, err := filepath.Rel(b.sdk.Root(), source.Path); p.IsOwn() && err == nil && filepath.IsLocal(relative) {
			source.Name = filepath.ToSlash(relative)
		}
		sources = append(sources, source)
	}
	return sources, err
}
