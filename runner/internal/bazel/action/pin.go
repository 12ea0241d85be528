package action

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/bazel"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/pin"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

func pinCommand(chosen *manifest.Engine) *cobra.Command {
	var manifestPath, pinPath, out string
	cmd := &cobra.Command{
		Use:   "pin --manifest FILE --pin FILE --out FILE",
		Short: "Play a pin",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if manifestPath == "" || pinPath == "" || out == "" {
				return status.Badf("--manifest, --pin and --out are required")
			}
			m, err := bazel.Read(manifestPath)
			if err != nil {
				return err
			}
			if err := checkCPU(m.CPU); err != nil {
				return err
			}
			m.Engine, m.EngineWarnings = cmp.Or(*chosen, m.Engine), manifest.WarnIfNew
			job := pin.Job{Manifest: m, Pin: pinPath, Out: out, Jobs: 1} // Bazel reserves one core for an action.
			return job.Run(cmd.Context(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&manifestPath, "manifest", "", "the guests, plan and data")
	cmd.Flags().StringVar(&pinPath, "pin", "", "the pin")
	cmd.Flags().StringVar(&out, "out", "", "where to write what came of it")
	return session.Supervised(cmd)
}
