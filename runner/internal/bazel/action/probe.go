package action

import (
	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/guest"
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
			return guest.Probe(wasm, archives, manifest.Guest{Wasm: out, Cache: cache}, table, *chosen)
		},
	}
	cmd.Flags().StringVar(&wasm, "wasm", "", "the linked guest")
	cmd.Flags().StringVar(&out, "out", "", "where to write the rewritten guest")
	cmd.Flags().StringVar(&cache, "cache", "", "the directory for its compiled code")
	cmd.Flags().StringVar(&table, "symbols", "", "where to write its symbols")
	return cmd
}
