package internal_test

import (
	"go/ast"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// ofBazel matches Bazel's name, files and environment, the syntax of its labels, and the rules' names and attributes.
var ofBazel = regexp.MustCompile(`(?i:bazel|runfiles)|\bBUILD(?:\b|_)|\bTEST_[A-Z]|TESTBRIDGE|TestFilterVariable|XML_OUTPUT_FILE|` +
	`COVERAGE_DIR|@\w*//|["'\x60 ]//[\w/]*[:"'\x60]|glob\(|\bgo_(?:binary|test)\b|seedfall_test|\b(?:net|compat)_overlay =|--test_`)

// wordsOf returns the names and literals of a Go file, or the lines of a page's asset. Comments in Go are left out,
// since Bazel is sometimes the reason for a design.
func wordsOf(t *testing.T, path string) (words []string) {
	switch filepath.Ext(path) {
	case ".js", ".html", ".css":
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Split(string(content), "\n")
	case ".go":
		for node := range ast.Preorder(parseGo(t, path)) {
			switch node := node.(type) {
			case *ast.BasicLit:
				words = append(words, node.Value)
			case *ast.Ident:
				words = append(words, node.Name)
			}
		}
	}
	return words
}

func TestOnlyTheFrontendKnowsOfBazel(t *testing.T) {
	walkFiles(t, func(path string) {
		if topDir(path) == "bazel" || strings.HasSuffix(path, "_test.go") {
			return
		}
		for _, word := range wordsOf(t, path) {
			// The engine passes on the filter of Go tests in the variable that Bazel uses, whatever the front end.
			if ofBazel.MatchString(word) && (topDir(path) != "gocmd" || word != "TestFilterVariable") {
				t.Errorf("%s has %s; take it from the manifest's Frontend or Hints", path, word)
			}
		}
	})
}
