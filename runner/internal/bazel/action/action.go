package action

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/bazel"
	"github.com/seedfall/seedfall/runner/internal/input/config"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/guest"
)

// Name is the subcommand that holds the actions.
const Name = "action"

// Command returns the actions. chosen is the value of --engine, once flags are parsed.
func Command(chosen *manifest.Engine) *cobra.Command {
	cmd := &cobra.Command{
		Use:    Name,
		Short:  "What Bazel runs; not for people",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(*cobra.Command, []string) error { return status.Badf("name an action") },
	}
	cmd.AddCommand(prepareCommand(chosen), catalogCommand(), configCommand(), seedCommand(chosen), pinCommand(chosen), sweepCommand(chosen))
	cmd.AddCommand(imageCommand(), cpuCommand(), probeCommand(chosen))
	return cmd
}

// ExpandFlagFiles replaces each @FILE with the lines of FILE.
func ExpandFlagFiles(args []string) ([]string, error) {
	var expanded []string
	for _, arg := range args {
		path, isFile := strings.CutPrefix(arg, "@")
		if !isFile {
			expanded = append(expanded, arg)
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, status.Badf("%w", err)
		}
		for line := range strings.Lines(string(content)) {
			expanded = append(expanded, strings.TrimRight(line, "\r\n"))
		}
	}
	return expanded, nil
}

func prepareCommand(chosen *manifest.Engine) *cobra.Command {
	var wasm, out, cache, name string
	cmd := &cobra.Command{
		Use:   "prepare --wasm FILE --out FILE --cache DIR",
		Short: "Rewrite and precompile a guest",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if wasm == "" || out == "" || cache == "" {
				return status.Badf("--wasm, --out and --cache are required")
			}
			fallback, err := guest.Prepare(wasm, manifest.Guest{Wasm: out, Cache: cache}, *chosen)
			if fallback != "" {
				report.Warn(cmd.ErrOrStderr(), pool.FallbackWarning(cmp.Or(name, wasm), fallback, &bazel.Hints))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&wasm, "wasm", "", "the linked guest")
	cmd.Flags().StringVar(&out, "out", "", "where to write the rewritten guest")
	cmd.Flags().StringVar(&cache, "cache", "", "the directory for its compiled code")
	cmd.Flags().StringVar(&name, "name", "", "what a warning calls the guest")
	return cmd
}

func configCommand() *cobra.Command {
	sources := config.Sources{Hints: bazel.Hints}
	var out string
	cmd := &cobra.Command{
		Use:   "config --config FILE --out FILE",
		Short: "Evaluate and check a config",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if sources.Config == "" || out == "" {
				return status.Badf("--config and --out are required")
			}
			canonical, err := config.CompileAndExplain(sources, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return text.WriteFile(out, canonical)
		},
	}
	cmd.Flags().StringVar(&sources.Config, "config", "", "the jsonnet file")
	cmd.Flags().StringArrayVar(&sources.Libraries, "lib", nil, "a file that it may import")
	cmd.Flags().StringArrayVar(&sources.Roots, "root", nil, "a directory that names of files are relative to")
	cmd.Flags().StringArrayVar(&sources.Binaries, "binary", nil, "the name of a binary")
	cmd.Flags().StringVar(&out, "out", "", "where to write the plan")
	return cmd
}
