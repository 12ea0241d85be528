// Package std derives the overlay of the standard library from a Go SDK.
//
// The packages that talk to the operating system are compiled from the SDK's own Linux files, over a runtime that
// passes Linux system calls to the engine. So the os, net and syscall of a guest are the ones that run in
// production. Only the runtime gets real changes, and a patch whose text is not found in the SDK is an error.
package std

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/overlays/abi"
)

// added has the files that are ours, laid out as in the SDK.
//
//go:embed all:_src
var added embed.FS

// linuxPackages are compiled from their Linux files.
var linuxPackages = []string{
	"crypto/internal/sysrand", "crypto/x509", "internal/poll", "internal/syscall/unix", "internal/testenv", "net",
	"net/http", "net/internal/socktest", "os", "os/exec", "os/exec/internal/fdtest", "os/signal", "os/user",
	"syscall", "testing", "time", "vendor/golang.org/x/net/nettest",
}

// Overlay is a change to an SDK's source: the new text of each file by its path under src, or nil to drop it.
type Overlay map[string][]byte

// Derive returns the overlay for the SDK whose src directory is sdk.
func Derive(sdk fs.FS) (Overlay, error) {
	tree := &tree{sdk: sdk, changed: Overlay{}}
	// Patches come first, as they know files by their stock names.
	if err := tree.patch(); err != nil {
		return nil, err
	}
	if err := tree.hideGOOS(); err != nil {
		return nil, err
	}
	for _, dir := range linuxPackages {
		if _, err := fs.Stat(sdk, dir); err != nil && path.Base(dir) == "socktest" {
			continue // Only net's own tests use it, so rules_go leaves it out of the SDK.
		}
		if err := tree.useLinuxFiles(dir); err != nil {
			return nil, err
		}
	}
	for name, text := range map[string]string{"abi.go": abi.Source, "abi_race.go": abi.RaceSource} {
		tree.changed["internal/runtime/syscall/linux/"+name] = []byte(strings.Replace(text, "package abi\n", "package linux\n", 1))
	}
	tree.changed["sync/atomic/seedfall_race.s"] = raceAtomics()
	return tree.changed, tree.changed.AddAll(added, "_src")
}

// AddAll adds the files under a directory, which is laid out as an SDK's src.
func (o Overlay) AddAll(files fs.FS, dir string) error {
	return fs.WalkDir(files, dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			o[strings.TrimPrefix(name, dir+"/")], err = fs.ReadFile(files, name)
		}
		return err
	})
}

// Write puts the overlay's files under dir, and returns the JSON that `go build -overlay` takes to apply them to
// the SDK at goroot.
func (o Overlay) Write(dir, goroot string) ([]byte, error) {
	replace := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(o)) {
		written := ""
		if o[name] != nil {
			written = filepath.Join(dir, filepath.FromSlash(name))
			if err := os.MkdirAll(filepath.Dir(written), 0o755); err != nil {
				return nil, err
			}
			if err := os.WriteFile(written, o[name], 0o644); err != nil {
				return nil, err
			}
		}
		replace[filepath.Join(goroot, "src", filepath.FromSlash(name))] = written
	}
	return json.MarshalIndent(struct{ Replace map[string]string }{replace}, "", "\t")
}

// tree is an SDK's source with the changes made so far.
type tree struct {
	sdk     fs.FS
	changed Overlay
}

func (t *tree) read(name string) ([]byte, error) {
	if text := t.changed[name]; text != nil {
		return text, nil
	}
	text, err := fs.ReadFile(t.sdk, name)
	if err != nil {
		return nil, unknownSDK("it has no src/%s", name)
	}
	return text, nil
}

// sources lists the Go and assembly files of a package.
func (t *tree) sources(dir string) ([]string, error) {
	entries, err := fs.ReadDir(t.sdk, dir)
	if err != nil {
		return nil, unknownSDK("it has no package %s", dir)
	}
	var names []string
	for _, entry := range entries {
		if ext := path.Ext(entry.Name()); ext == ".go" || ext == ".s" {
			names = append(names, path.Join(dir, entry.Name()))
		}
	}
	return names, nil
}

func unknownSDK(format string, args ...any) error {
	return fmt.Errorf("seedfall does not know the shape of this Go SDK: %s. It is tested with Go 1.26 and 1.27",
		fmt.Sprintf(format, args...))
}
