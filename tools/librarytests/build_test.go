//go:build long && linux

package librarytests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/internal/guesttest"
)

// goCommand runs the go command in dir, with more environment, and returns its output.
func goCommand(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.Command("go", args...)
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), &complaints
	output, err := command.Output()
	check(t, err, "go ", args, "\n", complaints.String())
	return strings.TrimSpace(string(output))
}

func check(t *testing.T, err error, context ...any) {
	t.Helper()
	if err != nil {
		t.Fatal(err, " ", fmt.Sprint(context...))
	}
}

// build makes a guest of a main package, or with test of a package's tests.
func build(t *testing.T, path string, test bool) *engine.Guest {
	dir := guesttest.Workspace(t, "testdata", path, test)
	wasm := func(verb []string, args ...string) string {
		return goCommand(t, dir, []string{"GOOS=wasip1", "GOARCH=wasm", "GOWORK=" + filepath.Join(dir, "go.work")},
			slices.Concat(verb, []string{"-trimpath", "-buildvcs=false", "-overlay", guesttest.Overlay(t)}, args)...)
	}
	out := filepath.Join(dir, "guest.wasm")
	if test {
		renameTests(t, filepath.Join(dir, path))
		wasm([]string{"test", "-c", "-vet=off"}, "-o", out, path)
	} else {
		wasm([]string{"build"}, "-o", out, path)
	}
	linked, err := os.ReadFile(out)
	check(t, err)
	prepared, err := engine.Prepare(linked)
	check(t, err)
	guest, err := engine.LoadGuest(prepared, "")
	check(t, err)
	t.Cleanup(func() { _ = guest.Close() })
	return guest
}

var fromTestFile = regexp.MustCompile(`(?m)^//line .*_test\.go:1:1$`)

// renameTests gives back the suffix by which go test knows the files of tests, which compat names by number.
func renameTests(t *testing.T, dir string) {
	names, err := filepath.Glob(filepath.Join(dir, "*.go"))
	check(t, err)
	for _, name := range names {
		text, err := os.ReadFile(name)
		check(t, err)
		if fromTestFile.Match(text) {
			check(t, os.Rename(name, strings.TrimSuffix(name, ".go")+"_test.go"))
		}
	}
}
