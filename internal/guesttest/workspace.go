package guesttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/overlays/compat"
)

// Workspace copies a package of the module in a directory, with all that it imports, and returns the copy's root. Each
// package lies below that at its import path. As the rules do, it lets package compat choose their files. They are copied
// since no overlay may cover the module cache.
func Workspace(t testing.TB, module, path string, withTests bool) string {
	dir, packages := t.TempDir(), packagesOf(t, module, path)
	wasm := func(verb []string, args ...string) string {
		return goCommand(t, dir, []string{"GOOS=wasip1", "GOARCH=wasm", "GOWORK=" + filepath.Join(dir, "go.work")},
			slices.Concat(verb, []string{"-trimpath", "-buildvcs=false", "-overlay", Overlay(t)}, args)...)
	}
	modules := map[string]bool{}
	for _, p := range packages {
		modules["./"+p.Module.Path] = true
		check(t, os.MkdirAll(filepath.Join(dir, p.Module.Path), 0o755))
		text := fmt.Sprintf("module %s\ngo %s\n", p.Module.Path, cmp.Or(p.Module.GoVersion, "1.16")) // That is what no version means.
		check(t, os.WriteFile(filepath.Join(dir, p.Module.Path, "go.mod"), []byte(text), 0o644))
	}
	goCommand(t, dir, nil, append([]string{"work", "init"}, slices.Sorted(maps.Keys(modules))...)...)

	exports := map[string]string{}
	export := func(path string) string {
		if exports[path] == "" {
			exports[path] = wasm([]string{"list"}, "-export", "-f={{.Export}}", path)
		}
		return exports[path]
	}
	deps := map[string]compat.Dep{}
	for _, p := range packages {
		pkg := compat.Package{ImportPath: p.ImportPath, Sources: sourcesOf(t, p, withTests && p.ImportPath == path), Deps: deps, StdExport: export}
		choice, err := compat.Choose(pkg)
		check(t, err)
		if choice.Report.Blocked() {
			t.Fatal(choice.Report.Explain(compat.RulesAdvice))
		}
		check(t, choice.Write(filepath.Join(dir, p.ImportPath)))
		if p.ImportPath != path {
			deps[p.ImportPath] = compat.Dep{PackagePath: p.ImportPath, Export: export(p.ImportPath), Report: choice.Report}
		}
	}
	return dir
}

// listed is a package as go list describes it.
type listed struct {
	ImportPath, Dir, ForTest string
	Module                   *struct{ Path, GoVersion string }
}

// goCommand runs the go command in dir, with more environment, and returns its output.
func goCommand(t testing.TB, dir string, env []string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.Command("go", args...)
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), &complaints
	output, err := command.Output()
	check(t, err, "go ", args, "\n", complaints.String())
	return strings.TrimSpace(string(output))
}

func check(t testing.TB, err error, context ...any) {
	t.Helper()
	if err != nil {
		t.Fatal(err, " ", fmt.Sprint(context...))
	}
}

// packagesOf lists what a package of a module and its tests need, each after its own imports.
func packagesOf(t testing.TB, module, path string) (packages []listed) {
	output := goCommand(t, module, []string{"GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0"},
		"list", "-deps", "-test", "-json=ImportPath,Dir,ForTest,Module", path)
	var root listed
	for decoder := json.NewDecoder(strings.NewReader(output)); decoder.More(); {
		var p listed
		check(t, decoder.Decode(&p))
		if p.ImportPath == path {
			root = p
		} else if p.Module != nil && p.ForTest == "" && p.ImportPath != path+".test" {
			packages = append(packages, p)
		}
	}
	return append(packages, root)
}

func sourcesOf(t testing.TB, p listed, withTests bool) (sources []compat.Source) {
	entries, err := os.ReadDir(p.Dir)
	check(t, err)
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && (withTests || !strings.HasSuffix(name, "_test.go")) {
			sources = append(sources, compat.Source{Path: filepath.Join(p.Dir, name), Name: p.ImportPath + "/" + name})
		}
	}
	return sources
}
