// Package manifest describes one test to the tools: its programs, its plan and its files, and how to spell a command
// for it. A front end fills it in. Package action documents the file from which Bazel's front end reads it.
package manifest

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// Version is the version of the format.
const Version = 1

// Manifest describes one test, and the command to run on it.
type Manifest struct {
	Version int  `json:"version"`
	Mode    Mode `json:"mode"`
	// Label names the test as a user would. Tools print it, and never parse it.
	Label string `json:"label"`
	Inputs
	Frontend `json:"frontend,omitzero"`
	// DefaultConfig is whether the test has no config of its own.
	DefaultConfig bool `json:"default_config,omitempty"`
	// CPU is a file that names the kind of CPU for which the results of images are cached.
	CPU string `json:"cpu,omitempty"`
	// Results are files that hold the results of seeds which have already run.
	Results []string `json:"results"`
	// Pins are the files of the test's pins, and PinResults the outcomes of playing them. The key of both is a pin's
	// path in the workspace.
	Pins       map[string]string `json:"pins"`
	PinResults map[string]string `json:"pin_results"`
	// Catalogs has the catalog of each binary that can state properties.
	Catalogs map[string]string `json:"catalogs,omitempty"`
	// Golden has the golden files, by their path in the test's package.
	Golden map[string]string `json:"golden,omitempty"`
	// Sources are the files to report coverage of, by their path in the workspace.
	Sources []string `json:"sources,omitempty"`
	// Reports has, for each binary, what overlays/compat said of its main package and then of the others.
	Reports map[string][]string `json:"reports,omitempty"`
	// Debugging is there for the mode Debug.
	Debugging Debugging `json:"debugging,omitzero"`
}

// Debugging is what the debugger needs besides the Inputs.
type Debugging struct {
	// Guests are those of the Inputs with probes, and Symbols the file that describes each.
	Guests  map[string]Guest  `json:"guests"`
	Symbols map[string]string `json:"symbols"`
	// Sources has the Go files outside the standard library, by the names that the guests have for them.
	Sources map[string]string `json:"sources"`
	// SDKFile is any file at the top of the Go SDK, or a link to one.
	SDKFile string `json:"sdk_file"`
}

// Mode names a command that works on one test.
type Mode string

// The modes.
const (
	Test    Mode = "test"
	Doctor  Mode = "doctor"
	Replay  Mode = "replay"
	Debug   Mode = "debug"
	Shrink  Mode = "shrink"
	Cause   Mode = "cause"
	Explore Mode = "explore"
	Verify  Mode = "verify"
	Pin     Mode = "pin"
	Update  Mode = "update"
)

// ToolModes are the modes that a user starts by name: all but Test.
var ToolModes = []Mode{Doctor, Replay, Debug, Shrink, Cause, Explore, Verify, Pin, Update}

// Inputs are the files that, with a seed, decide a run.
type Inputs struct {
	Guests map[string]Guest `json:"guests"`
	Plan   string           `json:"plan"`
	// Data maps a path on every simulated disk to a file or directory.
	Data map[string]string `json:"data"`
	// NoNet is whether the guests were built without the simulated network.
	NoNet bool `json:"no_net,omitempty"`
	// Test is set if one of the guests is a Go test binary. TestFilter, if set, selects some of its tests.
	Test       *GoTest `json:"test,omitempty"`
	TestFilter string  `json:"test_filter,omitempty"`
	// Engine and EngineWarnings are about how guests are loaded, and change no run.
	Engine         Engine         `json:"engine,omitempty"`
	EngineWarnings EngineWarnings `json:"engine_warnings,omitempty"`
	// Hints change no run either. They are here because the child process that loads the inputs prints messages too.
	Hints Hints `json:"hints,omitzero"`
}

// Guest is a prepared guest and the directory of its compiled code, or else a stored image.
type Guest struct {
	Wasm  string `json:"wasm"`
	Cache string `json:"cache"`
	Image string `json:"image,omitempty"`
}

// Program is the file that the engine loads.
func (g Guest) Program() string { return cmp.Or(g.Image, g.Wasm) }

// ReadPlan reads a plan that package config wrote, and so has already checked.
func ReadPlan(path string) (*plan.Plan, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var p plan.Plan
	if err := json.Unmarshal(content, &p); err != nil {
		return nil, status.Badf("%s: %w", path, err)
	}
	if p.Version != plan.Version {
		return nil, status.Badf("%s: this seedfall reads plans of version %d, not %d", path, plan.Version, p.Version)
	}
	return &p, nil
}

// Under joins dir and path, unless path is absolute or empty.
func Under(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
