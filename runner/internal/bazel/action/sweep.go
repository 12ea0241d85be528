package action

import (
	"cmp"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/bazel"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/seeds"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/sweep"
)

func sweepCommand(chosen *manifest.Engine) *cobra.Command {
	var path, launcher, spec string
	var options sweep.Options
	cmd := &cobra.Command{
		Use:   "sweep (--manifest FILE | --launcher FILE) --seeds 1-200",
		Short: "Run and judge a sweep with no Bazel actions, for benchmarks",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Seeds, err = seeds.Parse(spec); err != nil {
				return status.Badf("--seeds: %w", err)
			}
			if options.Jobs < 1 {
				return status.Badf("--jobs must be at least 1")
			}
			m, err := open(path, launcher)
			if err != nil {
				return err
			}
			m.Engine = cmp.Or(*chosen, m.Engine)
			start := time.Now()
			summary, err := sweep.Run(cmd.Context(), m, options, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			took := time.Since(start)
			if _, err := cmd.OutOrStdout().Write([]byte(summary.Text())); err != nil {
				return err
			}
			cmd.PrintErrf("took %v with --jobs %d, loading included: %.0f seeds a second, %.0fx real time\n",
				took.Round(time.Millisecond), options.Jobs,
				float64(len(options.Seeds))/took.Seconds(), summary.Seconds()/took.Seconds())
			return summary.Status().Err()
		},
	}
	cmd.Flags().StringVar(&path, "manifest", "", "a manifest whose paths are relative to the working directory")
	cmd.Flags().StringVar(&launcher, "launcher", "", "a built launcher, such as bazel-bin/svc/seedfall_test.replay")
	cmd.Flags().StringVar(&spec, "seeds", "1-100", "the seeds")
	cmd.Flags().IntVar(&options.Jobs, "jobs", runtime.GOMAXPROCS(0), "how many seeds to run at once")
	cmd.Flags().BoolVar(&options.Check, "check", false, "run each seed twice, and compare the runs")
	return cmd
}

func open(path, launcher string) (*manifest.Manifest, error) {
	if (path == "") == (launcher == "") {
		return nil, status.Badf("give one of --manifest and --launcher")
	}
	if path != "" {
		return bazel.Read(path)
	}
	m, err := bazel.OfLauncher(launcher)
	if m == nil && err == nil {
		err = status.Badf("%s is not a launcher: there is no %s beside it", launcher, bazel.Suffix)
	}
	return m, err
}
