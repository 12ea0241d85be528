// Package compat chooses which of a package's files a guest is compiled from.
//
// A guest is wasm, but its node is Linux, and a package's wasip1 files are often stubs that do nothing. So a package
// is compiled from the first of Targets whose files type-check without assembly.
//
// A package that no target suits is blocked. That is not yet an error: Bazel builds every declared dependency,
// including those that only a rejected file imports. Blockers pass up through Reports until they reach a main package.
package compat

import (
	"fmt"
	"slices"
)

// Package is one Go package as the build system declares it: with the files of every platform.
type Package struct {
	ImportPath string
	Sources    []Source
	// Tags are the user's build tags.
	Tags []string
	Part Part
	Amendment
	// Deps are the direct dependencies outside the standard library, by import path.
	Deps map[string]Dep
	// StdExport returns the file that holds the export data of a standard package.
	StdExport func(importPath string) string
}

// Source is one declared file.
type Source struct {
	// Path is where to read it.
	Path string
	// Name is what stack traces and errors call it.
	Name string
}

// Part says which files count when a package and its external tests are declared together.
type Part string

// The parts, by the names that rules_go gives them.
const (
	Whole        Part = ""
	InternalTest Part = "exclude"
	ExternalTest Part = "only"
)

// Dep is a compiled dependency.
type Dep struct {
	// PackagePath is the path that it was compiled under, which vendoring makes differ from its import path.
	PackagePath string
	// Export is the file that holds its export data.
	Export string
	Report Report
}

// Choice is the outcome for one package.
type Choice struct {
	Report Report
	files  []*file
}

// Choose picks the files of pkg. An error is trouble with reading them; a blocked package is told by its Report.
func Choose(pkg Package) (*Choice, error) {
	choice, err := chooseAmended(pkg)
	if err == nil && !choice.Report.Blocked() {
		err = choice.Report.compare(pkg, choice.files)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pkg.ImportPath, err)
	}
	return choice, nil
}

func chooseAmended(declared Package) (*Choice, error) {
	pkg, err := declared.amended()
	if err != nil {
		return nil, err
	}
	sets, err := fileSets(pkg)
	if err != nil {
		return nil, err
	}
	report := Report{Version: ReportVersion, Package: pkg.ImportPath}
	checker := newChecker(pkg)
	for i, set := range sets {
		if i == 0 {
			report.Imports = set.imports() // in case none suits
			report.Varies = len(sets) > 1 || len(set.files) < len(pkg.Sources) || len(pkg.Exclude) > 0 || slices.Contains(report.Imports, "syscall")
		}
		blockers := checker.imports(set)
		// A package that is the same on every platform, over others that are too, can only have mistakes of its own.
		// Those are left to the compiler, which is quicker.
		if report.Varies || slices.ContainsFunc(report.Imports, func(path string) bool { return pkg.Deps[path].Report.Varies }) {
			blockers = checker.all(set, blockers)
		}
		if len(blockers) == 0 {
			report.Target, report.Imports = set.target.String(), set.imports()
			return &Choice{Report: report, files: set.files}, nil
		}
		report.Rejected = append(report.Rejected, Attempt{Target: set.target.String(), Blockers: blockers})
	}
	report.Causes = causes(pkg, report.Rejected)
	return &Choice{Report: report}, nil
}

// Imports are what a package imports, in order.
type Imports struct {
	// First are those of the files that Choose tries first, and Others those that only other files have.
	First, Others []string
}

// ImportsOf returns what must be in the Deps of pkg. If Choose rejects no target, First is enough.
func ImportsOf(pkg Package) (imports Imports, err error) {
	if pkg, err = pkg.amended(); err != nil {
		return imports, err
	}
	sets, err := fileSets(pkg)
	for i, set := range sets {
		if i == 0 {
			imports.First = set.imports()
		}
		imports.Others = append(imports.Others, slices.DeleteFunc(set.imports(), func(path string) bool { return slices.Contains(imports.First, path) })...)
	}
	slices.Sort(imports.Others)
	imports.Others = slices.Compact(imports.Others)
	return imports, err
}
