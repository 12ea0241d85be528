// Package compiler builds the Go compiler again from the user's own SDK, for the race detector and the debugger.
//
// The compiler knows exactly which accesses to check and on which lines they are, but refuses -race for wasm. It also
// knows where each statement and each variable is, but Go's tables for wasm have only one entry for all the statements
// between two calls. So neither can be had from the linked program.
package compiler

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/overlays/debuginfo"
	"github.com/seedfall/seedfall/overlays/std"
)

// added has the files of the compiler that are ours, laid out as in the SDK.
//
//go:embed all:_src
var added embed.FS

func addedFiles() std.Overlay {
	overlay := std.Overlay{compile + "seedfall/debuginfo/debuginfo.go": []byte(debuginfo.Source)}
	_ = overlay.AddAll(added, "_src") // Embedded files can always be read.
	return overlay
}

// compilerOverlay returns the overlay for the SDK whose src directory is sdk.
func compilerOverlay(sdk fs.FS) (std.Overlay, error) {
	overlay := addedFiles()
	for _, e := range slices.Concat(raceEdits, debugEdits) {
		text, edited := overlay[e.file]
		if !edited {
			text, _ = fs.ReadFile(sdk, e.file) // A file that is missing lacks the text too.
		}
		if !bytes.Contains(text, []byte(e.old)) {
			return nil, fmt.Errorf("the race detector and the debugger do not know the shape of this Go SDK: src/%s lacks %q. They are tested with Go 1.26 and 1.27",
				e.file, strings.TrimSpace(e.old))
		}
		overlay[e.file] = bytes.Replace(text, []byte(e.old), []byte(e.new), 1)
	}
	return overlay, nil
}

// Build writes the compiler of the SDK at goroot, for this host, to the file out. It can also be given to the go
// command's -toolexec, which then compiles with it, unless it is named compile: a long command line would then reach
// it in a file. cache is a GOCACHE, or "" for the user's.
func Build(ctx context.Context, goroot, cache, out string) error {
	overlay, err := compilerOverlay(os.DirFS(filepath.Join(goroot, "src")))
	if err != nil {
		return err
	}
	// The profile would make it a little quicker, and much slower to build.
	_, err = goCommand(ctx, goroot, cache, overlay, []string{"GOOS=", "GOARCH="}, "build", "-pgo=off", "-o", out, "cmd/compile")
	return err
}

// Digest identifies the changes to the compiler, for whoever keeps one.
func Digest() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, raceEdits, debugEdits, addedFiles())))
}
