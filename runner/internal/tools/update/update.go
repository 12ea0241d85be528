// Package update is the command that rewrites a test's golden files from one seed.
package update

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/seeds"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/golden"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Command returns the update command of a test.
func Command(m *manifest.Manifest) *cobra.Command {
	var seed string
	cmd := &cobra.Command{
		Use:     "update [--seed N]",
		Short:   "Rewrite the golden files of " + m.Label + " from one seed",
		Example: "  " + m.Commands.Line(manifest.Update, "--seed", "9"),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			number, err := seeds.One(seed)
			if err != nil {
				return status.Badf("--seed: %w", err)
			}
			return update(cmd.Context(), m, number, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&seed, "seed", "1", "take the outputs of seed `N`")
	return cmd
}

func update(ctx context.Context, m *manifest.Manifest, seed uint64, stdout, stderr io.Writer) error {
	if m.Package == nil {
		return status.Badf("golden files can be updated only by %s, in the repository that has %s", m.Hints.SourceCommand, m.Label)
	}
	p, err := manifest.ReadPlan(m.Plan)
	if err != nil {
		return err
	}
	if len(p.Golden) == 0 {
		return status.Badf("the config of %s has no golden, so there is nothing to update", m.Label)
	}
	children := pool.New(1)
	defer children.Close()
	outcome, err := children.Run(ctx, pool.Job{Inputs: m.Inputs, Seed: seed}, nil)
	if err != nil {
		return err
	}
	report.Warn(stderr, outcome.Warnings...)
	r, err := outcome.Result()
	if err != nil {
		return err
	}
	if r.Verdict != engine.Pass {
		_, err := io.WriteString(stdout, report.Run(r, m.Commands.Replay(r))+"\nNo file was updated.\n")
		return errors.Join(err, status.OfVerdict(r.Verdict).Err())
	}
	for _, name := range slices.Sorted(maps.Keys(r.Outputs)) {
		path := filepath.Join(m.Package.Dir, filepath.FromSlash(name))
		did, err := write(filepath.Join(m.Package.Workspace, path), r.Outputs[name])
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintln(stdout, did, text.Line(path)); err != nil {
			return err
		}
	}
	return nil
}

// write leaves a file alone if it already matches, so that its line ends survive. It returns "wrote" or "unchanged".
func write(path string, content []byte) (did string, _ error) {
	if old, err := os.ReadFile(path); err == nil && golden.Same(old, content) {
		return "unchanged", nil
	}
	return "wrote", text.WriteFile(path, content)
}
