// Package guesttest builds guests for tests, with the Go toolchain and without Bazel.
package guesttest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/overlays/std"
)

// Link builds the main package in dir with the overlay of the standard library, and returns the linked program.
func Link(t testing.TB, dir string) []byte {
	t.Helper()
	return Build(t, dir, "-overlay", Overlay(t))
}

// Overlay returns the file that the go command's -overlay takes to build for the simulator.
func Overlay(t testing.TB) string {
	t.Helper()
	overlay, err := overlayFile()
	if err != nil {
		t.Fatal(err)
	}
	return overlay
}

// Build builds the main package in dir for wasip1, with the go command's flags.
func Build(t testing.TB, dir string, flags ...string) []byte {
	t.Helper()
	return build(t, dir, []string{"GOOS=wasip1", "GOARCH=wasm"}, flags...)
}

func build(t testing.TB, dir string, environ []string, flags ...string) []byte {
	t.Helper()
	out := filepath.Join(t.TempDir(), "guest")
	build := exec.Command("go", slices.Concat([]string{"build", "-trimpath", "-buildvcs=false", "-o", out}, flags)...)
	build.Dir, build.Env = dir, append(os.Environ(), environ...)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", dir, err, output)
	}
	linked, err := os.ReadFile(out)
	if err != nil {
		t.Fatal(err)
	}
	return linked
}

// Prepare builds the main package in dir as the rules would.
func Prepare(t testing.TB, dir string) []byte {
	t.Helper()
	prepared, err := engine.Prepare(Link(t, dir))
	if err != nil {
		t.Fatal(err)
	}
	return prepared
}

var loaded = struct {
	sync.Mutex
	guests map[string]*engine.Guest
}{guests: map[string]*engine.Guest{}}

// Load returns the guest of the main package in dir. It is shared by all tests of the process, which must not close it.
func Load(t testing.TB, dir string) *engine.Guest {
	t.Helper()
	return load(t, dir, func() []byte { return Link(t, dir) })
}

// load returns the guest of a name, which it links if this is the first time.
func load(t testing.TB, name string, link func() []byte) *engine.Guest {
	t.Helper()
	return loadOnce(t, name, func() ([]byte, error) { return engine.Prepare(link()) })
}

func loadOnce(t testing.TB, name string, prepare func() ([]byte, error)) *engine.Guest {
	t.Helper()
	loaded.Lock()
	defer loaded.Unlock()
	if loaded.guests[name] == nil {
		prepared, err := prepare()
		if err == nil {
			loaded.guests[name], err = engine.LoadGuest(prepared, "")
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return loaded.guests[name]
}

// overlayFile writes the overlay to the user's cache directory, where it can outlive a test and be found again.
var overlayFile = sync.OnceValues(func() (string, error) {
	output, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return "", err
	}
	goroot := strings.TrimSpace(string(output))
	overlay, err := std.Derive(os.DirFS(filepath.Join(goroot, "src")))
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	_, _ = io.WriteString(digest, goroot)
	for _, name := range slices.Sorted(maps.Keys(overlay)) {
		_, _ = fmt.Fprintf(digest, "%s %d %s", name, len(overlay[name]), overlay[name])
	}
	dir, err := cached(fmt.Sprintf("overlay-%x", digest.Sum(nil)), func(scratch, final string) error {
		text, err := overlay.Write(scratch, goroot)
		text = []byte(strings.ReplaceAll(string(text), filepath.Base(scratch), filepath.Base(final)))
		return errors.Join(err, os.WriteFile(filepath.Join(scratch, "overlay.json"), text, 0o644))
	})
	return filepath.Join(dir, "overlay.json"), err
})

// cached returns a directory of the cache. If it is missing, fill makes it under another name first.
func cached(name string, fill func(scratch, final string) error) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	root = filepath.Join(root, "seedfall-tests")
	final := filepath.Join(root, name)
	if _, err := os.Stat(final); err == nil {
		return final, nil
	}
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(root, "scratch")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := fill(scratch, final); err != nil {
		return "", err
	}
	// The rename fails if another process got there first, which is as good.
	_ = os.Rename(scratch, final)
	_, err = os.Stat(final)
	return final, err
}
