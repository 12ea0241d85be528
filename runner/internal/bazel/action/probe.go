package action

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
)

func probeCommand(chosen *manifest.Engine) *cobra.Command {
	var wasm, out, cache, table string
	cmd := &cobra.Command{
		Use:   "probe --wasm FILE --out FILE --cache DIR --symbols FILE ARCHIVE...",
		Short: "Rewrite and precompile a guest for the debugger",
		RunE: func(_ *cobra.Command, archives []string) error {
			if wasm == "" || out == "" || cache == "" || table == "" {
				return status.Badf("--wasm, --out, --cache and --symbols are required")
			}
			linked, err := os.ReadFile(wasm)
			if err != nil {
				return status.Badf("%w", err)
			}
			guest, described, err := symbols.Link(linked, archives)
			if err != nil {
				return status.Badf("%s: %w", wasm, err)
			}
			if err := errors.Join(text.WriteFile(out, guest), text.WriteFile(table, described), os.MkdirAll(cache, 0o777)); err != nil {
				return err
			}
			// If it falls back to wazero, the debugger says so when it starts.
			if _, err := chosen.Options().Precompile(guest, cache); err != nil {
				return fmt.Errorf("compiling %s: %w", wasm, err)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&wasm, "wasm", "", "the linked guest")
	cmd.Flags().StringVar(&out, "out", "", "where to write the rewritten guest")
	cmd.Flags().StringVar(&cache, "cache", "", "the directory for its compiled code")
	cmd.Flags().StringVar(&table, "symbols", "", "where to write its symbols")
	return cmd
}
