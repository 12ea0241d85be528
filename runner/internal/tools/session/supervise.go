package session

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// Supervised makes a command that opens a Runner do its work in a child process, in which each run is under a wall-clock
// watchdog. The whole command moves there, so its worlds still share memory and a fork costs no more.
func Supervised(cmd *cobra.Command) *cobra.Command {
	watchdog := cmd.Flags().Duration("watchdog", pool.DefaultWatchdog, "give up if one run takes this wall-clock `TIME`")
	work := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *watchdog <= 0 {
			return status.Badf("--watchdog must be positive")
		}
		if child.Attach() {
			err := work(cmd, args)
			child.Finished() // Not deferred: Go's exit status after a panic must not pass for the command's.
			return err
		}
		again := child.Command{Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(), Watchdog: *watchdog}
		code, err := again.Run(cmd.Context())
		if err == nil {
			return status.Code(code).Err()
		}
		experiment.NewProgress(cmd.ErrOrStderr(), 0, 0).Clear()
		if errors.Is(err, child.ErrOutputClosed) {
			return status.NoAnswer
		}
		return err
	}
	return cmd
}
