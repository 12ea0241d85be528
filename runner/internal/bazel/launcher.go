package bazel

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
)

// A launcher is the runner under the name of a test or of one of its sibling targets, such as NAME.replay. The manifest
// beside it says what to do.

// Suffix turns the name of a launcher into that of its manifest.
const Suffix = ".seedfall.json"

// OfLauncher returns the manifest of a program that was started by this name, with its paths found in the runfiles.
// It returns nil if the program is not a launcher.
func OfLauncher(program string) (*manifest.Manifest, error) {
	if filepath.Base(program) == program {
		// Bazel starts a test of the root package by its bare name, with "." on the PATH.
		if found, err := exec.LookPath(program); err == nil || errors.Is(err, exec.ErrDot) {
			program = found
		}
	}
	program, err := filepath.Abs(program)
	if err != nil {
		return nil, err
	}
	path := strings.TrimSuffix(program, ".exe") + Suffix
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	m, err := Read(path)
	if err != nil {
		return nil, err
	}
	locate, err := runfiles(program)
	if err != nil {
		return nil, err
	}
	resolve(m, locate)
	if m.Mode == manifest.Test {
		m.EngineWarnings = manifest.WarnNever
	}
	if m.Test != nil {
		m.TestFilter = os.Getenv(engine.TestFilterVariable)
	}
	return m, nil
}
