package compat

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

// checker finds what keeps a file set from compiling. The sets of one package share its parsed files and imports.
type checker struct {
	pkg      Package
	fset     *token.FileSet
	parsed   map[*file]parsedFile
	compiled types.Importer
}

type parsedFile struct {
	ast *ast.File
	err error
}

func newChecker(pkg Package) *checker {
	c := &checker{pkg: pkg, fset: token.NewFileSet(), parsed: map[*file]parsedFile{}}
	exports := map[string]string{}
	for _, dep := range pkg.Deps {
		exports[dep.PackagePath] = dep.Export
	}
	c.compiled = importer.ForCompiler(c.fset, "gc", func(path string) (io.ReadCloser, error) {
		if export, ok := exports[path]; ok {
			return os.Open(export)
		}
		f, err := os.Open(pkg.StdExport(path))
		if errors.Is(err, os.ErrNotExist) {
			return nil, errors.New("it is neither in the standard library nor in the target's deps")
		}
		return f, err
	})
	return c
}

// Import implements types.Importer.
func (c *checker) Import(path string) (*types.Package, error) {
	if dep, ok := c.pkg.Deps[path]; ok {
		path = dep.PackagePath
	}
	return c.compiled.Import(path)
}

// imports returns a blocker for each blocked package that the set imports.
func (c *checker) imports(set fileSet) []Blocker {
	var blockers []Blocker
	for _, f := range set.files {
		for _, imp := range f.imports {
			seen := slices.ContainsFunc(blockers, func(b Blocker) bool { return b.Text == imp.path })
			if !seen && c.pkg.Deps[imp.path].Report.Blocked() {
				blockers = append(blockers, Blocker{Import, fmt.Sprintf("%s:%d", f.Name, imp.line), imp.path})
			}
		}
	}
	return blockers
}

// all adds the set's own blockers to those of its imports.
func (c *checker) all(set fileSet, imports []Blocker) []Blocker {
	files, own := c.parse(set)
	if len(own) == 0 {
		own = c.assembly(set, files)
	}
	// A blocked import has no symbols, so type errors would be noise.
	if len(own) == 0 && len(imports) == 0 {
		own = c.typeErrors(files)
	}
	// A package with cgo files often has a fallback in pure Go. They are to blame only if the rest does not compile.
	var cgo []Blocker
	if len(own) > 0 || len(files) == 0 {
		for _, f := range set.cgo {
			cgo = append(cgo, Blocker{Cgo, f.Name, `imports "C"`})
		}
	}
	return slices.Concat(cgo, own, imports)
}

func (c *checker) parse(set fileSet) ([]*ast.File, []Blocker) {
	var files []*ast.File
	var blockers []Blocker
	for _, f := range set.files {
		if !isGo(f.Source) {
			continue
		}
		p, ok := c.parsed[f]
		if !ok {
			p.ast, p.err = parser.ParseFile(c.fset, f.Name, f.text, parser.ParseComments|parser.SkipObjectResolution)
			c.parsed[f] = p
		}
		files = append(files, p.ast)
		var list scanner.ErrorList
		if errors.As(p.err, &list) {
			blockers = append(blockers, Blocker{Compile, list[0].Pos.String(), list[0].Msg})
		}
	}
	return files, blockers
}

var assemblyFunc = regexp.MustCompile(`(?m)^\s*TEXT\s+\S*·([\pL\pN_]+)`)

// assembly returns a blocker for each function that has no body, and that nothing else in the set supplies.
func (c *checker) assembly(set fileSet, files []*ast.File) []Blocker {
	supplied := map[string]bool{}
	for _, f := range set.files {
		if isAssembly(f.Source) {
			for _, match := range assemblyFunc.FindAllSubmatch(f.text, -1) {
				supplied[string(match[1])] = true
			}
		}
	}
	for _, f := range files {
		for _, group := range f.Comments {
			for _, comment := range group.List {
				if rest, ok := strings.CutPrefix(comment.Text, "//go:linkname "); ok {
					local, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
					supplied[local] = true
				}
			}
		}
	}
	var blockers []Blocker
	for _, f := range files {
		for _, decl := range f.Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if ok && fn.Body == nil && !supplied[fn.Name.Name] && !isHostImport(fn) {
				text := fmt.Sprintf("func %s is written in assembly", fn.Name.Name)
				blockers = append(blockers, Blocker{Assembly, c.fset.Position(fn.Pos()).String(), text})
			}
		}
	}
	return blockers
}

func isHostImport(fn *ast.FuncDecl) bool {
	return fn.Doc != nil && slices.ContainsFunc(fn.Doc.List, func(c *ast.Comment) bool {
		return strings.HasPrefix(c.Text, "//go:wasmimport ")
	})
}

func (c *checker) typeErrors(files []*ast.File) []Blocker {
	var blockers []Blocker
	config := types.Config{
		Importer: c,
		Sizes:    types.SizesFor("gc", "wasm"),
		Error: func(err error) {
			var e types.Error
			// An indented error only adds a position to the one before it.
			if errors.As(err, &e) && !strings.HasPrefix(e.Msg, "\t") {
				blockers = append(blockers, Blocker{Compile, c.fset.Position(e.Pos).String(), e.Msg})
			}
		},
	}
	_, _ = config.Check(c.pkg.ImportPath, c.fset, files, nil) // Its error went to config.Error.
	return blockers
}
