// Command seedfall is the runner. A user starts it in a Go module. Bazel starts it for its actions, and under other names as each
// seedfall_test and its siblings.
package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/runner/internal/bazel"
	"github.com/seedfall/seedfall/runner/internal/bazel/action"
	bazelinit "github.com/seedfall/seedfall/runner/internal/bazel/scaffold"
	"github.com/seedfall/seedfall/runner/internal/gocmd"
	"github.com/seedfall/seedfall/runner/internal/input/config"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools"
	"github.com/seedfall/seedfall/runner/internal/tools/check"
	"github.com/seedfall/seedfall/runner/internal/tools/pin"
	"github.com/seedfall/seedfall/runner/internal/tools/scaffold"
	"github.com/seedfall/seedfall/runner/internal/tools/sweep"
)

func main() {
	switch child.Role() {
	case config.Role:
		config.Serve()
	case pool.Role:
		pool.Serve()
	case sweep.ShrinkRole:
		os.Exit(int(report.Error(os.Stderr, sweep.ServeShrink())))
	case pin.Role:
		os.Exit(int(report.Error(os.Stderr, pin.Serve())))
	default:
		os.Exit(int(report.Error(os.Stderr, run(os.Args[0], os.Args[1:]))))
	}
}

func run(program string, args []string) error {
	m, err := bazel.OfLauncher(program)
	if err != nil {
		return err
	}
	var chosen manifest.Engine
	cmd, err := choose(program, m, &chosen)
	if err != nil {
		return err
	}
	if bazel.IsCoverageMerge(args) {
		cmd = bazel.CoverageMergeCommand()
	}
	if len(args) > 0 && args[0] == action.Name {
		if args, err = action.ExpandFlagFiles(args); err != nil {
			return err
		}
	}
	cmd.PersistentFlags().Var(&chosen, "engine", "run programs on this `ENGINE`: auto, the fastest that the host has, or wazero")
	cmd.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.CompletionOptions.DisableDefaultCmd = true // Only the root has one: a shell sees a launcher as bazel.
	// Any error before a command starts is cobra's, about the command line.
	started := false
	cmd.PersistentPreRun = func(*cobra.Command, []string) {
		started = true
		if m != nil {
			m.Engine = cmp.Or(chosen, m.Engine)
		}
	}
	if err = cmd.Execute(); err != nil && !started {
		return status.Badf("%w; --help shows the usage", err)
	}
	return err
}

// choose returns the command for the name that the program was started by. m is nil unless that is a launcher's.
func choose(program string, m *manifest.Manifest, chosen *manifest.Engine) (*cobra.Command, error) {
	switch {
	case m == nil:
		return root(chosen), nil
	case m.Mode == manifest.Test:
		return bazel.TestCommand(m), nil
	}
	if cmd := tools.Command(m); cmd != nil {
		return cmd, nil
	}
	return nil, status.Badf("%s%s: unknown mode %s", program, bazel.Suffix, text.Quote(string(m.Mode)))
}

func root(chosen *manifest.Engine) *cobra.Command {
	cmd := &cobra.Command{
		Use:  "seedfall",
		Long: "seedfall tests Go services in a deterministic simulation. " + bazel.Usage + "\n\n" + gocmd.Usage,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Not a success: a test that has lost its manifest ends up here.
			cmd.SetOut(cmd.ErrOrStderr())
			if err := cmd.Help(); err != nil {
				return err
			}
			return status.BadInput
		},
	}
	self, inits := gocmd.Runner, []scaffold.Frontend{gocmd.Init, bazelinit.Init}
	if bazel.WorkDir() != "" {
		// bazel run starts it outside the user's module.
		self, inits = bazel.Runner, inits[1:]
	} else {
		cmd.AddCommand(gocmd.Commands(chosen)...)
	}
	cmd.AddCommand(action.Command(chosen), check.Command(self, bazel.WorkDir()), scaffold.Command(inits...), &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON schema of a config",
		Example: "  " + self + " schema > seedfall.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := config.Schema()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(schema)
			}
			return err
		},
	})
	cmd.InitDefaultCompletionCmd()
	if completion, _, err := cmd.Find([]string{"completion"}); err == nil {
		// Left alone, it would print its help into the user's script, and succeed.
		completion.RunE = func(*cobra.Command, []string) error {
			return status.Badf("name a shell: bash, zsh, fish or powershell")
		}
	}
	return cmd
}
