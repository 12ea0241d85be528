// Command compatoverlay writes the files that one package of a guest is compiled from. See package compat.
//
//	compatoverlay FLAGS SOURCE...
//	compatoverlay @FILE             the same, one argument a line
//	compatoverlay gate REPORT OUT   fail if the package is blocked, and else write the empty file OUT
//
// It is apart from the runner, so that a change to the runner rebuilds no guest.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/seedfall/seedfall/overlays/compat"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "seedfall:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 1 && strings.HasPrefix(args[0], "@") {
		text, err := os.ReadFile(args[0][1:])
		if err != nil {
			return err
		}
		args = strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	}
	if len(args) == 3 && args[0] == "gate" {
		return gate(args[1], args[2])
	}
	pkg := compat.Package{Deps: map[string]compat.Dep{}}
	var roots, standIns []string
	flags := flag.NewFlagSet("compatoverlay", flag.ContinueOnError)
	flags.StringVar(&pkg.ImportPath, "package", "", "the package's import `path`")
	flags.StringVar((*string)(&pkg.Part), "testfilter", "", "`exclude` external tests, or take only them")
	flags.Func("tag", "a build `tag`", func(tag string) error { pkg.Tags = append(pkg.Tags, tag); return nil })
	flags.Func("root", "a `directory` to leave out of the sources' names", func(dir string) error {
		roots = append(roots, dir)
		return nil
	})
	flags.Func("dep", "a dependency, as `IMPORTPATH=PACKAGEPATH=EXPORT=REPORT`", func(spec string) error {
		return addDep(pkg.Deps, spec)
	})
	flags.Func("exclude", "a `pattern` of files to leave out", func(s string) error { pkg.Exclude = append(pkg.Exclude, s); return nil })
	flags.Func("add", "a `file` that stands in for them", func(s string) error { standIns = append(standIns, s); return nil })
	flags.StringVar(&pkg.Target, "platform", "", "the only `OS/ARCH` to try")
	std := flags.String("std", "", "the `directory` of the compiled standard library")
	out := flags.String("out", "", "the `directory` to write the sources to")
	report := flags.String("report", "", "the `file` to write the report to")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if pkg.ImportPath == "" || *std == "" || *out == "" || *report == "" {
		return errors.New("-package, -std, -out and -report are required")
	}
	pkg.StdExport = func(path string) string { return filepath.Join(*std, path+".a") }
	for _, path := range flags.Args() {
		pkg.Sources = append(pkg.Sources, compat.Source{Path: path, Name: nameOf(path, pkg.ImportPath, roots)})
	}
	for _, path := range standIns {
		pkg.StandIns = append(pkg.StandIns, compat.Source{Path: path, Name: nameOf(path, pkg.ImportPath, roots)})
	}

	choice, err := compat.Choose(pkg)
	if err != nil {
		return err
	}
	if err := choice.Write(*out); err != nil {
		return err
	}
	text, err := json.Marshal(choice.Report)
	if err != nil {
		return err
	}
	return os.WriteFile(*report, text, 0o644)
}

// nameOf gives a file a name that does not vary with the user's flags or version of Bazel. So a generated file loses
// its output directory, and a file of another repository goes by its package's import path.
func nameOf(path, importPath string, roots []string) string {
	for _, root := range roots {
		path = strings.TrimPrefix(path, root+"/")
	}
	if strings.HasPrefix(path, "external/") || strings.HasPrefix(path, "../") {
		return importPath + "/" + filepath.Base(path)
	}
	return path
}

func addDep(deps map[string]compat.Dep, spec string) error {
	fields := strings.Split(spec, "=")
	if len(fields) != 4 {
		return errors.New("want IMPORTPATH=PACKAGEPATH=EXPORT=REPORT")
	}
	report, err := compat.ReadReport(fields[3])
	deps[fields[0]] = compat.Dep{PackagePath: fields[1], Export: fields[2], Report: report}
	return err
}

// gate is an action of its own, so that the report of a blocked program can still be built.
func gate(path, out string) error {
	report, err := compat.ReadReport(path)
	if err != nil {
		return err
	}
	if report.Blocked() {
		return errors.New(strings.TrimSpace(report.Explain(compat.RulesAdvice)))
	}
	return os.WriteFile(out, nil, 0o644)
}
