// Package internal_test holds the rules of the runner's layout.
package internal_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const importPrefix = "github.com/seedfall/seedfall/runner/internal/"

// base are the packages beside the wings. Any package may import them, and they import no other.
var base = []string{"status", "text"}

// wings lists, for each directory of packages, the other wings that it may import.
var wings = map[string][]string{
	"input":  {},
	"run":    {"input"},
	"report": {"input", "run"},
	"tools":  {"input", "run", "report"},
	"bazel":  {"input", "run", "report", "tools"},
	"gocmd":  {"input", "run", "report", "tools"},
}

// topDir returns the first element of a path.
func topDir(path string) string {
	dir, _, _ := strings.Cut(path, "/")
	return dir
}

// walkFiles visits every file in the directories below this one, except test data. Paths have forward slashes.
func walkFiles(t *testing.T, visit func(path string)) {
	t.Helper()
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata":
			return fs.SkipDir
		case !entry.IsDir() && filepath.Dir(path) != ".":
			visit(filepath.ToSlash(path))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func parseGo(t *testing.T, path string) *ast.File {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestImportsPointOneWay(t *testing.T) {
	walkFiles(t, func(path string) {
		if !strings.HasSuffix(path, ".go") {
			return
		}
		from := topDir(path)
		allowed, inWing := wings[from]
		if inWing {
			allowed = slices.Concat(allowed, base)
		} else if !slices.Contains(base, from) {
			t.Errorf("%s is in no wing; move its package into one", path)
			return
		}
		for _, spec := range parseGo(t, path).Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
			to, ours := strings.CutPrefix(imported, importPrefix)
			if ours && topDir(to) != from && !slices.Contains(allowed, topDir(to)) {
				t.Errorf("%s imports %s, but %s may import only %v", path, to, from, allowed)
			}
		}
	})
}
