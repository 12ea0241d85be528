// Package bazel is the front end for Bazel: it turns what the rules wrote, and the environment that Bazel sets, into a
// manifest. Nothing outside this directory knows of labels, runfiles or Bazel's commands.
package bazel

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/overlays/compat"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Runner is how a user starts the runner itself, up to where its arguments go.
const Runner = "bazel run @seedfall --"

// Usage tells a user who started the runner itself how to run a test.
const Usage = "Under Bazel, sweeps and replays are targets:\n\n" +
	"  bazel test //svc:seedfall_test\n" +
	"  bazel run //svc:seedfall_test.replay -- --seed 9"

// Hints name the attributes and flags of the rules.
var Hints = manifest.Hints{
	UseWazero:     "pass --@seedfall//rules:engine=wazero to Bazel",
	Data:          "the rule's data",
	Imports:       "the rule's deps",
	Library:       "@seedfall//configs:seedfall.libsonnet",
	Setting:       "an attribute of the seedfall_test rule",
	GoldenFiles:   "the rule's golden attribute",
	BuildTags:     compat.RulesAdvice.BuildTags,
	StandIn:       compat.RulesAdvice.StandIn,
	NoCompat:      "compat_overlay = False",
	OwnSeeds:      "bazel run passes the rule's seeds",
	SourceCommand: "bazel run",
	PinPattern:    "glob([%q])",
	PinSetting:    "pins = glob([%q]),",
}

// Read reads a manifest that the rules wrote, and adds how Bazel spells things. It leaves the paths as they are.
func Read(path string) (*manifest.Manifest, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, status.Badf("%w", err)
	}
	var m manifest.Manifest
	err = json.Unmarshal(content, &m)
	switch {
	case m.Version != manifest.Version && (err == nil || m.Version != 0):
		return nil, status.Badf("%s: this seedfall reads manifests of version %d, not %d; build the target again",
			path, manifest.Version, m.Version)
	case err != nil:
		return nil, status.Badf("%s: %w", path, err)
	case m.Plan == "" && m.Mode != manifest.Doctor:
		return nil, status.Badf("%s names no plan", path)
	case m.Engine != "" && m.Engine != manifest.Auto && m.Engine != manifest.Wazero:
		return nil, status.Badf("%s: engine must be auto or wazero, not %q", path, m.Engine)
	}
	if rest := strings.TrimLeft(m.Label, "@"); strings.HasPrefix(rest, "//") {
		m.Label = rest
	}
	m.Frontend, m.Hints = frontendOf(m.Label), Hints
	return &m, nil
}

// WorkDir returns the directory in which the user typed bazel run, which starts a program somewhere else.
func WorkDir() string { return os.Getenv("BUILD_WORKING_DIRECTORY") }

// frontendOf describes the test with a label. The manifests of actions have no label, and so get no commands.
func frontendOf(label string) manifest.Frontend {
	f := manifest.Frontend{WorkDir: WorkDir()}
	if label == "" {
		return f
	}
	f.Commands = manifest.Commands{Prefixes: map[manifest.Mode]string{}, Filtered: engine.TestFilterVariable + "={filter} {command}"}
	for _, mode := range manifest.ToolModes {
		f.Commands.Prefixes[mode] = "bazel run " + text.Shell(label+"."+string(mode)) + " --"
	}
	// Only bazel run names the workspace, and a label that starts with a repository lies outside it.
	workspace := os.Getenv("BUILD_WORKSPACE_DIRECTORY")
	if target, local := strings.CutPrefix(label, "//"); local && workspace != "" {
		dir, name, _ := strings.Cut(target, ":")
		f.Package = &manifest.Package{Workspace: workspace, Dir: dir, Test: name, Markers: []string{"BUILD", "BUILD.bazel"}}
	}
	return f
}
