package compat

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// declare writes a package's files, which import nothing that has export data.
func declare(t *testing.T, importPath string, files map[string]string) Package {
	t.Helper()
	dir := t.TempDir()
	pkg := Package{ImportPath: importPath, StdExport: func(path string) string { return filepath.Join(dir, path+".a") }}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(files[name]), 0o644); err != nil {
			t.Fatal(err)
		}
		pkg.Sources = append(pkg.Sources, Source{Path: path, Name: "p/" + name})
	}
	return pkg
}

func choose(t *testing.T, pkg Package) *Choice {
	t.Helper()
	choice, err := Choose(pkg)
	if err != nil {
		t.Fatal(err)
	}
	return choice
}

func names(c *Choice) string {
	var names []string
	for _, f := range c.files {
		names = append(names, filepath.Base(f.Name))
	}
	return strings.Join(names, " ")
}

func when(constraint, body string) string {
	return "//go:build " + constraint + "\n\npackage p\n" + body
}

const (
	usesF   = "package p\nvar _ = f\n"
	goF     = "func f() {}\n"
	asmF    = "func f()\n"
	asmText = "TEXT ·f(SB),0,$0\n\tRET\n"
)

func TestChoose(t *testing.T) {
	for _, tc := range []struct {
		name   string
		files  map[string]string
		tags   []string
		part   Part
		target string
		chosen string
	}{
		{
			name:   "Linux files beat a stub",
			files:  map[string]string{"a.go": usesF, "f_linux.go": "package p\n" + goF, "stub.go": when("!unix", goF)},
			target: "linux/arm64", chosen: "a.go f_linux.go",
		},
		{
			name: "purego avoids assembly",
			files: map[string]string{
				"asm.go": when("arm64 && !purego", asmF), "f_arm64.s": asmText, "pure.go": when("!arm64 || purego", goF),
			},
			target: "linux/arm64", chosen: "pure.go",
		},
		{
			name:   "arm64 has only assembly",
			files:  map[string]string{"f_arm64.go": "package p\n" + asmF, "f_arm64.s": asmText, "pure.go": when("!arm64", goF)},
			target: "linux/riscv64", chosen: "pure.go",
		},
		{
			name:   "gazelle dropped the purego file",
			files:  map[string]string{"a.go": usesF, "f_linux.go": when("!purego", goF)},
			target: "linux/wasm", chosen: "a.go f_linux.go",
		},
		{
			name:   "Linux needs a symbol that is missing",
			files:  map[string]string{"f_linux.go": "package p\nvar _ = missing\n", "stub.go": when("!linux", goF)},
			target: "wasip1/wasm", chosen: "stub.go",
		},
		{
			name:   "Linux needs an import that is missing",
			files:  map[string]string{"f_linux.go": "package p\nimport _ \"a.b/c\"\n", "stub.go": when("!linux", goF)},
			target: "wasip1/wasm", chosen: "stub.go",
		},
		{
			name:   "wasm assembly is kept",
			files:  map[string]string{"f.go": "package p\n" + asmF, "f_arm64.s": asmText, "f_wasm.s": asmText},
			target: "linux/wasm", chosen: "f.go f_wasm.s",
		},
		{
			name:   "a linkname is no assembly",
			files:  map[string]string{"empty.s": "", "f.go": "package p\nimport _ \"unsafe\"\n//go:linkname f runtime.g\n" + asmF},
			target: "linux/arm64", chosen: "f.go",
		},
		{
			name:   "cgo has a fallback",
			files:  map[string]string{"a.go": usesF, "c.go": "package p\nimport \"C\"\n" + goF, "pure.go": when("!cgo", goF)},
			target: "linux/arm64", chosen: "a.go pure.go",
		},
		{
			name:   "one set is left to the compiler",
			files:  map[string]string{"a.go": usesF},
			target: "linux/arm64", chosen: "a.go",
		},
		{
			name:  "the user's tags count",
			files: map[string]string{"on.go": when("mine", goF), "off.go": when("!mine", goF)}, tags: []string{"mine"},
			target: "linux/arm64", chosen: "on.go",
		},
		{
			name:   "the host's processor does not",
			files:  map[string]string{"host.go": when("amd64.v1", goF), "other.go": when("!amd64.v1", goF)},
			target: "linux/arm64", chosen: "other.go",
		},
		{
			name:  "an internal test",
			files: map[string]string{"a.go": usesF, "a_test.go": "package p\n" + goF, "x_test.go": "package p_test\n"},
			part:  InternalTest, target: "linux/arm64", chosen: "a.go a_test.go",
		},
		{
			name:  "an external test",
			files: map[string]string{"a.go": usesF, "x_linux_test.go": "package p_test\n"},
			part:  ExternalTest, target: "linux/arm64", chosen: "x_linux_test.go",
		},
		{name: "no files", files: map[string]string{"f_windows.go": usesF}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			pkg := declare(t, "a.b/p", tc.files)
			pkg.Tags, pkg.Part = tc.tags, tc.part
			got := choose(t, pkg)
			if got.Report.Target != tc.target || names(got) != tc.chosen || got.Report.Blocked() {
				t.Errorf("chose %q, want %q of %s; report: %+v", names(got), tc.chosen, tc.target, got.Report)
			}
		})
	}
}

func withDeps(pkg Package, reports ...Report) Package {
	pkg.Deps = map[string]Dep{}
	for _, report := range reports {
		pkg.Deps[report.Package] = Dep{PackagePath: report.Package, Report: report}
	}
	return pkg
}

func TestBlockersReachTheMainPackage(t *testing.T) {
	asm := choose(t, declare(t, "a.b/asm", map[string]string{"f.go": "package p\n" + asmF, "f_amd64.s": asmText})).Report
	cgo := choose(t, declare(t, "a.b/cgo", map[string]string{"c.go": "package p\nimport \"C\"\n"})).Report
	both := "package p\nimport _ \"a.b/asm\"\nimport _ \"a.b/cgo\"\n"
	lib := choose(t, withDeps(declare(t, "a.b/lib", map[string]string{"a.go": both}), asm, cgo)).Report
	again := "package main\nimport _ \"a.b/lib\"\nimport _ \"a.b/cgo\"\n"
	main := choose(t, withDeps(declare(t, "a.b/main", map[string]string{"a.go": again}), lib, cgo)).Report

	want := `a.b/main cannot be built for the simulator.

a.b/asm does not compile
  imported through a.b/main -> a.b/lib
  from its linux/arm64 files:
    p/f.go:2:1: func f is written in assembly

a.b/cgo does not compile
  imported through a.b/main -> a.b/lib
  from its linux/arm64 files:
    p/c.go: imports "C"

A guest runs only Go, with no cgo or assembly. If a package has a build tag for that, name it in the go_binary's gotags.

Unless that is a mistake in the code, drop the import or give the package a stand-in with seedfall_compat.
`
	if got := main.Explain(RulesAdvice); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}

	avoids := map[string]string{"f_arm64.go": "package p\nimport _ \"a.b/asm\"\n", "pure.go": when("!arm64", goF)}
	if got := choose(t, withDeps(declare(t, "a.b/p", avoids), asm)); names(got) != "pure.go" {
		t.Errorf("with a way round the blocked package, chose %q", names(got))
	}
}

func TestExplainNamesErrorsAndBoundsThem(t *testing.T) {
	files := map[string]string{
		"f_linux.go": "package p\nvar _, _, _, _, _, _, _ = a, b, c, d, e, f, g\n",
		"stub.go":    when("!linux", "func {"),
	}
	got := choose(t, declare(t, "a.b/p", files)).Report.Explain(RulesAdvice)
	for _, want := range []string{"p/f_linux.go:2:27: undefined: a", "and 2 more", "wasip1/wasm files:\n    p/stub.go:4:6: "} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestWriteKeepsPositionsAndLanguageVersion(t *testing.T) {
	text := "/* licence */\n//go:build linux && go1.21\n// +build linux,go1.21\n\npackage p\n\nconst  x = `\n//go:build kept\n`\n"
	for name, text := range map[string]string{"clean": text, "BOM and CRLF": "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := choose(t, declare(t, "a.b/p", map[string]string{"f_linux_arm64.go": text})).Write(dir); err != nil {
				t.Fatal(err)
			}
			ctx := build.Default
			ctx.GOOS, ctx.GOARCH = "wasip1", "wasm"
			built, err := ctx.ImportDir(dir, 0)
			if err != nil || len(built.GoFiles) != 1 {
				t.Fatalf("wasip1 builds %v: %v", built.GoFiles, err)
			}
			written, err := os.ReadFile(filepath.Join(dir, built.GoFiles[0]))
			if err != nil {
				t.Fatal(err)
			}
			fset := token.NewFileSet()
			f, err := parser.ParseFile(fset, "written.go", written, 0)
			if err != nil {
				t.Fatal(err)
			}
			x := f.Decls[0].(*ast.GenDecl).Specs[0].(*ast.ValueSpec)
			if got := fset.Position(x.Pos()).String(); got != "p/f_linux_arm64.go:7:8" {
				t.Errorf("x is at %s", got)
			}
			if got := x.Values[0].(*ast.BasicLit).Value; !strings.Contains(got, "//go:build kept") {
				t.Errorf("a string became %s", got)
			}
			if f.GoVersion != "go1.21" {
				t.Errorf("the language version is %q", f.GoVersion)
			}
		})
	}
}

// e2e/selftest runs the real x/sys in a guest.
func TestXSys(t *testing.T) {
	const entry = "package unix\nfunc Syscall(trap, a1, a2, a3 uintptr) (r1, r2 uintptr, err syscall.Errno)\n"
	sets, err := fileSets(declare(t, unixPath, map[string]string{
		"gc.go": entry, "z_linux_arm64.go": "package unix\nfunc SyscallNoErrorX() {}\n", "z_linux_riscv64.go": "package unix\n",
	}))
	if err != nil || len(sets) != 1 {
		t.Fatalf("%d sets: %v", len(sets), err)
	}
	if got := names(&Choice{files: sets[0].files}); got != "z_linux_arm64.go seedfall_entry_points.go" {
		t.Errorf("x/sys/unix is %q", got)
	}
	cpu := choose(t, declare(t, cpuPath, map[string]string{"c_riscv64.go": "package cpu\n", "c_wasm.go": "package cpu\n"}))
	if names(cpu) != "c_wasm.go" {
		t.Errorf("x/sys/cpu is %q", names(cpu))
	}
}

// FuzzUnconstrained checks that rewriting a file changes none of its lines but the constraints.
func FuzzUnconstrained(f *testing.F) {
	f.Add(when("linux", goF))
	f.Add("/* a */ //go:build x\n/*")
	f.Add("\uFEFF// +build a\r\n\r\npackage p")
	f.Fuzz(func(t *testing.T, text string) {
		got := newFile(Source{Path: "f.go", Name: "f.go"}, []byte(text)).unconstrained()
		_, body, _ := strings.Cut(string(got), "//line f.go:1:1\n")
		before, after := strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n"), strings.Split(body, "\n")
		if len(before) != len(after) {
			t.Fatalf("%d lines became %d", len(before), len(after))
		}
		for i, line := range before {
			if dropped, ok := strings.CutPrefix(line, after[i]); !ok || dropped != "" && !strings.Contains(dropped, "build") {
				t.Fatalf("line %q became %q", line, after[i])
			}
		}
	})
}
