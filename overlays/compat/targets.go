package compat

import (
	"go/build"
	"path/filepath"
	"slices"
	"strings"
)

// Target is a platform whose files a package may be compiled from.
type Target struct {
	OS, Arch string
	// Tags ask a package to do without assembly.
	Tags []string
}

// Targets are tried in order. All are 64-bit and little-endian, like a guest. arm64 leads because a node's system
// calls have its numbers and layouts. riscv64 shares those, and few packages have assembly for it.
var Targets = []Target{linuxARM64, linuxRISCV64, linuxWasm, wasip1}

var (
	linuxARM64   = Target{OS: "linux", Arch: "arm64", Tags: []string{"purego", "noasm"}}
	linuxRISCV64 = Target{OS: "linux", Arch: "riscv64", Tags: []string{"purego", "noasm"}}
	linuxWasm    = Target{OS: "linux", Arch: "wasm"}
	wasip1       = Target{OS: "wasip1", Arch: "wasm"}
)

func (t Target) String() string { return t.OS + "/" + t.Arch }

// matches reports whether the go command would compile the file for t, with some more tags.
func (t Target) matches(src Source, tags []string) (bool, error) {
	ctx := build.Default
	ctx.GOOS, ctx.GOARCH = t.OS, t.Arch
	ctx.CgoEnabled = false
	ctx.BuildTags = slices.Concat(tags, t.Tags)
	// The others, such as amd64.v1, describe the host.
	ctx.ToolTags = slices.DeleteFunc(slices.Clone(ctx.ToolTags), func(tag string) bool { return !strings.HasPrefix(tag, "goexperiment.") })
	return ctx.MatchFile(filepath.Split(src.Path))
}

// fileSet is what a target would compile.
type fileSet struct {
	target Target
	// files are Go files, and for wasm also assembly and its headers.
	files []*file
	// cgo are the files that were left out because they import "C".
	cgo []*file
}

// fileSets returns the distinct sets that are not empty, in order of preference.
func fileSets(pkg Package) ([]fileSet, error) {
	files := make([]*file, len(pkg.Sources))
	var sets []fileSet
	for _, target := range targetsOf(pkg.ImportPath) {
		if pkg.Target != "" && pkg.Target != target.String() {
			continue
		}
		set := fileSet{target: target}
		for i, src := range pkg.Sources {
			if !isGo(src) && (target.Arch != "wasm" || !isAssembly(src) && !isHeader(src)) {
				continue
			}
			ok, err := target.matches(src, pkg.Tags)
			if err != nil {
				return nil, err
			}
			if !ok {
				continue
			}
			if files[i] == nil {
				if files[i], err = readFile(src); err != nil {
					return nil, err
				}
			}
			set.add(files[i], pkg.Part)
		}
		switch pkg.ImportPath {
		case unixPath:
			set.files = routeToSyscall(set.files)
		case antithesisPath:
			set.replaceCgoEmitter()
		}
		empty := len(set.cgo) == 0 && !slices.ContainsFunc(set.files, func(f *file) bool { return isGo(f.Source) })
		seen := slices.ContainsFunc(sets, func(other fileSet) bool { return slices.Equal(other.files, set.files) })
		if !empty && !seen {
			sets = append(sets, set)
		}
	}
	return sets, nil
}

// imports returns the import paths of its files, in order.
func (s *fileSet) imports() []string {
	var paths []string
	for _, f := range s.files {
		for _, imp := range f.imports {
			paths = append(paths, imp.path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (s *fileSet) add(f *file, part Part) {
	switch {
	case part == InternalTest && f.isExternalTest(), part == ExternalTest && !f.isExternalTest():
	case slices.ContainsFunc(f.imports, func(imp importSpec) bool { return imp.path == "C" }):
		s.cgo = append(s.cgo, f)
	default:
		s.files = append(s.files, f)
	}
}
