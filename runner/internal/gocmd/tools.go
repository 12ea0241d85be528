package gocmd

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools"
)

// Commands returns test and the tools. chosen is the value of --engine, once flags are parsed.
func Commands(chosen *manifest.Engine) []*cobra.Command {
	commands := []*cobra.Command{testCommand(chosen)}
	for _, mode := range manifest.ToolModes {
		commands = append(commands, toolCommand(mode, chosen))
	}
	return commands
}

// manifestVariable names a file with the manifest. A tool that starts itself again under a watchdog then need not build again.
const manifestVariable = "SEEDFALL_BUILT_MANIFEST"

// toolCommand gives a tool the flags that name a test, and builds that before the tool starts.
func toolCommand(mode manifest.Mode, chosen *manifest.Engine) *cobra.Command {
	var f flags
	// The tool keeps this manifest, which for now only serves its help.
	m := &manifest.Manifest{Mode: mode, Label: "a test", Frontend: manifest.Frontend{Commands: f.commands("./svc")}}
	m.Hints = hints
	cmd := tools.Command(m)
	_, usage, _ := strings.Cut(cmd.Use, " ")
	cmd.Use, cmd.Annotations = strings.TrimSpace(string(mode)+" [PACKAGE] "+usage), nil
	if cmd.Short == "" {
		cmd.Short = summaries[mode]
	}
	f.bind(cmd)
	work := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if built := os.Getenv(manifestVariable); built != "" {
			content, err := os.ReadFile(built)
			if err == nil {
				err = json.Unmarshal(content, m)
			}
			if err != nil {
				return err
			}
			return work(cmd, nil)
		}
		if err := f.check(args); err != nil {
			return err
		}
		w, err := openWorkspace(cmd.Context(), &f, *chosen, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		defer w.close()
		if err := w.buildFor(cmd, m); err != nil {
			return err
		}
		return work(cmd, nil)
	}
	return cmd
}

// summaries are for the list of commands, where a tool has none of its own.
var summaries = map[manifest.Mode]string{
	manifest.Replay:  "Run one seed, and print its trace",
	manifest.Debug:   "Open a run in the debugger",
	manifest.Shrink:  "Make a failure as simple as it can be",
	manifest.Cause:   "Find the moment and the faults that made a run fail",
	manifest.Explore: "Search for failures, guided by coverage",
	manifest.Verify:  "Prove a fix",
	manifest.Pin:     "Keep a failure as a regression test",
}

// buildFor fills in a tool's manifest, from the one test that the flags must name.
func (w *workspace) buildFor(cmd *cobra.Command, m *manifest.Manifest) error {
	ctx, stop := child.Interruptible(cmd.Context())
	defer stop()
	defer w.progress.Clear()
	targets, err := w.targets(ctx, w.builder)
	if err != nil {
		return err
	}
	if len(targets) > 1 {
		return status.Badf("%s works on one package, and %d have tests, such as %s and %s", m.Mode, len(targets), targets[0].Label, targets[1].Label)
	}
	t := targets[0]
	if t.Mode = m.Mode; t.Mode == manifest.Doctor {
		err = t.findReports(ctx)
	} else {
		err = t.complete(ctx)
	}
	if ctx.Err() != nil {
		return errInterrupted
	} else if err != nil {
		return err
	}
	*m = t.Manifest
	content, err := json.Marshal(m)
	if err != nil {
		return err
	}
	file, err := w.store("manifest.json", content)
	if err != nil {
		return err
	}
	return os.Setenv(manifestVariable, file)
}
