package guesttest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/overlays/compiler"
)

// RaceFlags returns the go command's flags that build for the simulator, with the race detector.
func RaceFlags(t testing.TB) []string {
	t.Helper()
	return flagsFor(t, compiler.Options{Race: true})
}

func flagsFor(t testing.TB, options compiler.Options) []string {
	t.Helper()
	built, err := ownCompiler()
	if err != nil {
		t.Fatal(err)
	}
	return append(options.GoFlags(built), "-overlay", Overlay(t))
}

// Archives compiles the main package in dir for the debugger, and returns the files of all its packages.
func Archives(t testing.TB, dir string, race bool) []string {
	t.Helper()
	flags := flagsFor(t, compiler.Options{Race: race, Debug: true})
	list := exec.Command("go", slices.Concat([]string{"list", "-trimpath", "-buildvcs=false", "-export", "-deps", "-f", "{{.Export}}"}, flags)...)
	var complaints strings.Builder
	list.Dir, list.Env, list.Stderr = dir, append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm"), &complaints
	output, err := list.Output()
	if err != nil {
		t.Fatalf("compiling %s for the debugger: %v\n%s", dir, err, &complaints)
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' || r == '\r' })
}

// LoadRace is Load with the race detector.
func LoadRace(t testing.TB, dir string) *engine.Guest {
	t.Helper()
	return load(t, dir+" with -race", func() []byte { return Build(t, dir, RaceFlags(t)...) })
}

// ownCompiler builds the compiler once for each SDK and each version of package compiler. That takes about a minute.
var ownCompiler = sync.OnceValues(func() (string, error) {
	output, err := exec.Command("go", "env", "GOROOT", "GOVERSION").Output()
	if err != nil {
		return "", err
	}
	goroot, version, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	const name = "own_compiler.exe" // Windows needs the extension, and no other system minds it.
	dir, err := cached("compiler-"+version+"-"+compiler.Digest(), func(scratch, _ string) error {
		return compiler.Build(context.Background(), strings.TrimSpace(goroot), "", filepath.Join(scratch, name))
	})
	return filepath.Join(dir, name), err
})
