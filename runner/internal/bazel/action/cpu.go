package action

import (
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

var hostCPU = sync.OnceValues(engine.HostCPU)

func cpuCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "cpu --out FILE",
		Short: "Name the kind of CPU that an image sees on this machine",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if out == "" {
				return status.Badf("--out is required")
			}
			kind, err := hostCPU()
			if err != nil {
				return err
			}
			return text.WriteFile(out, []byte(kind))
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "where to write it")
	return cmd
}

// checkCPU fails unless this machine has the kind of CPU that a file names. The file is part of the action's cache key,
// but another machine may have written it. An empty path stands for an action that runs no image.
func checkCPU(path string) error {
	if path == "" {
		return nil
	}
	want, err := os.ReadFile(path)
	if err != nil {
		return status.Badf("%w", err)
	}
	kind, err := hostCPU()
	if err == nil && kind != string(want) {
		err = fmt.Errorf("an image sees the CPU %s on this machine, but the result would be cached for %s. "+
			"Run images on one kind of machine; if this machine's CPU has changed, run bazel clean", text.Quote(kind), text.Quote(string(want)))
	}
	return err
}
