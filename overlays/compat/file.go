package compat

import (
	"bytes"
	"fmt"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// file is a Source that some target matches.
type file struct {
	Source
	text []byte
	// The rest is set for Go files.
	pkgName     string
	imports     []importSpec
	constraints []span
	// goVersion is the language version that the file's build constraint selects, if any.
	goVersion string
}

type importSpec struct {
	path string
	line int
}

// span is a range of bytes in a file.
type span struct{ start, end int }

func isGo(src Source) bool       { return filepath.Ext(src.Path) == ".go" }
func isAssembly(src Source) bool { return filepath.Ext(src.Path) == ".s" }
func isHeader(src Source) bool   { return filepath.Ext(src.Path) == ".h" }

func readFile(src Source) (*file, error) {
	text, err := os.ReadFile(src.Path)
	if err != nil {
		return nil, err
	}
	return newFile(src, text), nil
}

// newFile reads the head of a file. A syntax error is left for the type check or the compiler to report.
func newFile(src Source, text []byte) *file {
	// A byte order mark is legal only at the very start, where Write puts a line directive.
	f := &file{Source: src, text: bytes.TrimPrefix(text, []byte("\uFEFF"))}
	f.constraints = findConstraints(f.text)
	if !isGo(src) {
		return f
	}
	fset := token.NewFileSet()
	head, _ := parser.ParseFile(fset, src.Name, f.text, parser.ImportsOnly|parser.SkipObjectResolution)
	f.pkgName, f.goVersion = head.Name.Name, head.GoVersion
	for _, imp := range head.Imports {
		if path, err := strconv.Unquote(imp.Path.Value); err == nil {
			f.imports = append(f.imports, importSpec{path, fset.Position(imp.Pos()).Line})
		}
	}
	return f
}

func (f *file) isExternalTest() bool { return strings.HasSuffix(f.pkgName, "_test") }

// findConstraints returns the build constraints among the comments that open a Go or assembly file.
func findConstraints(text []byte) []span {
	var found []span
	for rest := text; ; {
		rest = bytes.TrimLeft(rest, " \t\r\n")
		switch {
		case bytes.HasPrefix(rest, []byte("/*")):
			_, rest, _ = bytes.Cut(rest[2:], []byte("*/"))
		case bytes.HasPrefix(rest, []byte("//")):
			start := len(text) - len(rest)
			var line []byte
			line, rest, _ = bytes.Cut(rest, []byte("\n"))
			if constraint.IsGoBuild(string(line)) || constraint.IsPlusBuild(string(line)) {
				found = append(found, span{start, start + len(line)})
			}
		default:
			return found
		}
	}
}

// unconstrained returns the file as it is handed to a build for wasip1: it matches every platform, and keeps its
// name, lines, columns and language version.
func (f *file) unconstrained() []byte {
	var out bytes.Buffer
	if f.goVersion != "" {
		fmt.Fprintf(&out, "//go:build %s\n\n", f.goVersion)
	}
	if isGo(f.Source) {
		fmt.Fprintf(&out, "//line %s:1:1\n", f.Name)
	}
	at := 0
	for _, c := range f.constraints {
		out.Write(f.text[at:c.start])
		at = c.end
	}
	out.Write(f.text[at:])
	if isGo(f.Source) {
		return keepEndlessLoops(out.Bytes())
	}
	return out.Bytes()
}

// Write puts the chosen files in dir. They are named by number, since a name such as x_linux.go is a constraint too,
// and since the order of files is the order in which they are initialised.
func (c *Choice) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for i, f := range c.files {
		name := fmt.Sprintf("%05d%s", i, filepath.Ext(f.Path))
		if isHeader(f.Source) {
			name = filepath.Base(f.Path)
		}
		if err := os.WriteFile(filepath.Join(dir, name), f.unconstrained(), 0o644); err != nil {
			return err
		}
	}
	return nil
}
