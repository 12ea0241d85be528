package manifest

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/overlays/compat"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Frontend is all that a tool knows of the build system that started it. It is plain data, so that it can be sent to
// a child process.
type Frontend struct {
	Commands Commands
	// WorkDir is the directory in which the user typed the command. Empty means this process's working directory.
	WorkDir string
	// Package is nil if the test's sources are not at hand, or are not the user's to change.
	Package *Package
}

// Package says where a test lies in the source tree.
type Package struct {
	// Workspace is the root of the tree on the host, and Dir the package's path below it, with forward slashes.
	Workspace, Dir string
	// Test is the test's name within the package.
	Test string
	// Markers are the names of the files that make a subdirectory a package of its own.
	Markers []string
}

// Path returns the package's directory on the host.
func (p *Package) Path() string { return filepath.Join(p.Workspace, filepath.FromSlash(p.Dir)) }

// UserPath resolves a path that the user typed.
func (f *Frontend) UserPath(path string) string { return Under(f.WorkDir, path) }

// CheckOutput fails if a flag names a file that cannot be written, so that a long run does not end in that error. The
// path may be empty.
func (f *Frontend) CheckOutput(flag, path string) error {
	if path == "" {
		return nil
	}
	path = f.UserPath(path)
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return status.Badf("%s: %w", flag, err)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return status.Badf("%s: %s is a directory", flag, path)
	}
	return nil
}

// Commands spells the commands that a user can paste into a shell. The zero value spells each as "".
type Commands struct {
	// Prefixes has, for each mode, the command up to where its flags go. They are already quoted for a shell.
	Prefixes map[Mode]string
	// Filtered turns {command} into one that runs only the Go tests which match {filter}.
	Filtered string
}

// Line returns the command that runs a mode with some arguments, or "" if the front end has none for it.
func (c Commands) Line(mode Mode, args ...string) string {
	line := c.Prefixes[mode]
	if line == "" {
		return ""
	}
	for _, arg := range args {
		line += " " + text.Shell(arg)
	}
	return line
}

// Replay returns the command that repeats a run from its seed, or "" if there is none.
func (c Commands) Replay(r *engine.Result) string {
	args := []string{"--seed", strconv.FormatUint(r.Seed, 10)}
	if r.Verdict == engine.Nondeterministic {
		args = append(args, "--check")
	}
	return c.LineFor(r, Replay, args...)
}

// LineFor is Line for a command that works on the run that gave r, and so needs the same filter of Go tests.
func (c Commands) LineFor(r *engine.Result, mode Mode, args ...string) string {
	line := c.Line(mode, args...)
	if line == "" || r.TestFilter == "" {
		return line
	}
	return strings.NewReplacer("{command}", line, "{filter}", text.Shell(r.TestFilter)).Replace(c.Filtered)
}

// Hints are the parts of messages that depend on the front end, mostly the names of its settings. Each comment shows
// the sentence that the hint completes.
type Hints struct {
	// "To choose wazero and hide this warning, ___"
	UseWazero string
	// "give large files as ___"
	Data string
	// "a config can import only the files in ___"
	Imports string
	// "___:14: sf.minority needs at least 3 nodes". It names the built-in library, so no user's file may have this name.
	Library string
	// "seeds: is ___, not a key of the config"
	Setting string
	// "out.golden is not in ___"
	GoldenFiles string
	// "In ___, add enable_antithesis_sdk"
	BuildTags string
	// "give the package a stand-in with ___"
	StandIn string
	// "TEST has ___, so every package is compiled from its wasip1 files"
	NoCompat string
	// "judge these SEEDS too, as the test does (___)"
	OwnSeeds string
	// "golden files can be updated only by ___". It is the command under which a test has a Package.
	SourceCommand string
	// "Add ___ to the pins of TEST". Its one %q takes a pattern of file names.
	PinPattern string
	// "Every test of TEST plays it, once that has ___". Its one %q takes the same pattern. It is empty if there is nothing to set.
	PinSetting string
}

// Advice returns the hints for a package that cannot be built.
func (h *Hints) Advice() compat.Advice {
	return compat.Advice{BuildTags: h.BuildTags, StandIn: h.StandIn}
}
