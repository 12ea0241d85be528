package catalog

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/engine"
)

// The packages that state properties.
const (
	simPath        = "github.com/seedfall/seedfall/sim"
	antithesisPath = "github.com/antithesishq/antithesis-sdk-go/assert"
)

// Packages has their paths. A program that imports none has no catalog.
var Packages = []string{simPath, antithesisPath}

// sdkMark is a string that a linked program contains if, and only if, the Antithesis SDK is in it and not turned off.
const sdkMark = "ANTITHESIS_SDK_LOCAL_OUTPUT"

// Source is a Go file of the program.
type Source struct {
	// Name is the path to show. Files of one package are in one directory.
	Name       string
	Content    []byte
	ThirdParty bool
}

// function describes a function that states a property: the kind, and the index of the message among its arguments.
// Package sim and the Antithesis SDK have the same signatures.
type function struct {
	kind    engine.PropertyKind
	message int
}

var functions = func() map[string]function {
	known := map[string]function{
		"Always": {engine.Always, 1}, "AlwaysSome": {engine.Always, 1}, "AlwaysOrUnreachable": {engine.AlwaysOrUnreachable, 1},
		"Sometimes": {engine.Sometimes, 1}, "SometimesAll": {engine.Sometimes, 1}, "Eventually": {engine.Eventually, 2},
		"Reachable": {engine.Reachable, 0}, "Unreachable": {engine.Unreachable, 0},
	}
	for _, relation := range []string{"GreaterThan", "GreaterThanOrEqualTo", "LessThan", "LessThanOrEqualTo"} {
		known["Always"+relation], known["Sometimes"+relation] = function{engine.Always, 2}, function{engine.Sometimes, 2}
	}
	return known
}()

// Scan lists the properties whose messages are constants. Of a package other than main it keeps only those whose
// message is in the linked program, since no seed could reach what the linker has dropped. If the Antithesis SDK is
// turned off, the linker drops all of its assertions. Then the user's own are listed as Off.
func Scan(sources []Source, linked []byte) *Catalog {
	packages := map[string][]Source{}
	for _, source := range sources {
		packages[path.Dir(source.Name)] = append(packages[path.Dir(source.Name)], source)
	}
	c := &Catalog{Version: Version}
	for _, dir := range slices.Sorted(maps.Keys(packages)) {
		if slices.ContainsFunc(packages[dir], mentionsAPI) {
			c.scanPackage(packages[dir], linked)
		}
	}
	return c
}

func mentionsAPI(s Source) bool {
	return bytes.Contains(s.Content, []byte(simPath)) || bytes.Contains(s.Content, []byte(antithesisPath))
}

// isForLinux reports whether the file's name and build constraints suit a guest with no tags of its own.
func isForLinux(s Source) bool {
	context := build.Context{GOOS: "linux", GOARCH: "arm64", Compiler: "gc", ReleaseTags: build.Default.ReleaseTags}
	context.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(s.Content)), nil }
	matches, err := context.MatchFile("", path.Base(s.Name))
	return matches && err == nil
}

func (c *Catalog) scanPackage(sources []Source, linked []byte) {
	slices.SortFunc(sources, func(a, b Source) int { return cmp.Compare(a.Name, b.Name) })
	sdkOff := !bytes.Contains(linked, []byte(sdkMark))
	set, files, shared := token.NewFileSet(), make([]*ast.File, len(sources)), constants{}
	for i, source := range sources {
		// The program has compiled, so a file that does not parse is no part of it.
		if file, err := parser.ParseFile(set, source.Name, source.Content, 0); err == nil {
			files[i] = file
			shared.collect(file, isForLinux(source))
		}
	}
	for i, file := range files {
		source, names := sources[i], apiNames(file)
		if len(names) == 0 {
			continue
		}
		if !source.ThirdParty {
			c.Own = append(c.Own, source.Name)
		}
		built := isForLinux(source)
		keepAll := file.Name.Name == "main" && built
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				continue
			}
			api, name := called(call.Fun, names)
			f, ok := functions[name]
			if !ok || f.message >= len(call.Args) {
				continue
			}
			off := api == antithesisPath && sdkOff && built
			if api == antithesisPath && (built || !sdkOff) {
				c.SDK = &SDK{Off: sdkOff}
			}
			message, ok := shared.text(call.Args[f.message], new(int))
			if ok && len(message) <= engine.LongestMessage && (keepAll || off && !source.ThirdParty || bytes.Contains(linked, []byte(message))) {
				where := fmt.Sprintf("%s:%d", source.Name, set.PositionFor(call.Pos(), false).Line)
				c.Entries = append(c.Entries, Entry{f.kind, strings.ToValidUTF8(message, "\uFFFD"), where, source.ThirdParty, off})
			}
		}
	}
}

// apiNames returns the import paths of the two packages, by the names under which a file imports them.
func apiNames(file *ast.File) map[string]string {
	if file == nil {
		return nil
	}
	names := map[string]string{}
	for _, spec := range file.Imports {
		switch imported, _ := strconv.Unquote(spec.Path.Value); {
		case imported != simPath && imported != antithesisPath:
		case spec.Name != nil:
			names[spec.Name.Name] = imported
		default:
			names[path.Base(imported)] = imported
		}
	}
	return names
}

// called returns the package and the function of an API that fun names, or "". An identifier with an Obj is declared
// in the file, and so hides an import.
func called(fun ast.Expr, names map[string]string) (api, function string) {
	switch fun := ast.Unparen(fun).(type) {
	case *ast.IndexExpr:
		return called(fun.X, names)
	case *ast.SelectorExpr:
		if x, ok := fun.X.(*ast.Ident); ok && x.Obj == nil && names[x.Name] != "" {
			return names[x.Name], fun.Sel.Name
		}
	case *ast.Ident:
		if fun.Obj == nil && names["."] != "" {
			return names["."], fun.Name
		}
	}
	return "", ""
}

// constants has the expression of each constant of a package.
type constants map[string]ast.Expr

func (c constants) collect(file *ast.File, preferred bool) {
	for _, decl := range file.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.CONST {
			for _, spec := range decl.Specs {
				spec := spec.(*ast.ValueSpec)
				for i, name := range spec.Names[:min(len(spec.Names), len(spec.Values))] {
					if preferred || c[name.Name] == nil {
						c[name.Name] = spec.Values[i]
					}
				}
			}
		}
	}
}

// maxTerms bounds how many terms of a message's expression are evaluated, so that a chain of constants cannot take
// exponential time.
const maxTerms = 200

// text evaluates literals, constants and their sums.
func (c constants) text(e ast.Expr, terms *int) (string, bool) {
	if *terms++; *terms > maxTerms {
		return "", false
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		s, err := strconv.Unquote(e.Value)
		return s, err == nil && e.Kind == token.STRING
	case *ast.BinaryExpr:
		left, leftOK := c.text(e.X, terms)
		right, rightOK := c.text(e.Y, terms)
		return left + right, leftOK && rightOK && e.Op == token.ADD
	case *ast.Ident:
		if e.Obj == nil {
			return c.text(c[e.Name], terms)
		}
		if spec, ok := e.Obj.Decl.(*ast.ValueSpec); ok && e.Obj.Kind == ast.Con {
			if i := slices.IndexFunc(spec.Names, func(name *ast.Ident) bool { return name.Name == e.Name }); i < len(spec.Values) {
				return c.text(spec.Values[i], terms)
			}
		}
	}
	return "", false
}
