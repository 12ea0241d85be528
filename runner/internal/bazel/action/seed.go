package action

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"path"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/bazel"
	"github.com/seedfall/seedfall/runner/internal/bazel/worker"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/seeds"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// seedFlags are the arguments of one action, from a flag file or a work request.
type seedFlags struct {
	manifest, seed, out string
	check               bool
	watchdog            time.Duration
	// engine is the process's --engine, which overrides the manifest.
	engine manifest.Engine
}

func (f *seedFlags) bind(flags *pflag.FlagSet) {
	flags.StringVar(&f.manifest, "manifest", "", "the guests, plan and data")
	flags.StringVar(&f.seed, "seed", "", "the seed, or several such as 1-50")
	flags.StringVar(&f.out, "out", "", "where to write the results, a line each")
	flags.BoolVar(&f.check, "check", false, "run it twice, and fail if the runs differ")
	flags.DurationVar(&f.watchdog, "watchdog", pool.DefaultWatchdog, "the wall-clock time after which to give up")
}

func seedCommand(chosen *manifest.Engine) *cobra.Command {
	var flags seedFlags
	var persistent bool
	cmd := &cobra.Command{
		Use:   "seed --manifest FILE --seed N --out FILE",
		Short: "Run one seed, or many as a persistent worker",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			children := pool.New(runtime.GOMAXPROCS(0))
			defer children.Close()
			if !persistent {
				flags.engine = *chosen
				return flags.run(cmd.Context(), children, nil, cmd.ErrOrStderr())
			}
			return worker.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), func(ctx context.Context, request worker.Request) (int, string) {
				var log strings.Builder
				code := report.Error(&log, work(ctx, children, *chosen, &request, &log))
				return int(code), log.String()
			})
		},
	}
	flags.bind(cmd.Flags())
	cmd.Flags().BoolVar(&persistent, "persistent_worker", false, "answer Bazel's work requests")
	return cmd
}

// work serves one request of the persistent worker.
func work(ctx context.Context, children *pool.Pool, chosen manifest.Engine, request *worker.Request, log io.Writer) error {
	flags := seedFlags{engine: chosen}
	set := pflag.NewFlagSet("seed", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	flags.bind(set)
	if err := set.Parse(request.Arguments); err != nil {
		return status.Badf("%w", err)
	}
	if set.NArg() > 0 {
		return status.Badf("unexpected argument %s", text.Quote(set.Arg(0)))
	}
	return flags.run(ctx, children, request, log)
}

// run runs the seeds. The request is nil in one-shot mode.
func (f *seedFlags) run(ctx context.Context, children *pool.Pool, request *worker.Request, log io.Writer) error {
	if f.manifest == "" || f.seed == "" || f.out == "" {
		return status.Badf("--manifest, --seed and --out are required")
	}
	if f.watchdog <= 0 {
		return status.Badf("--watchdog must be positive")
	}
	list, err := seeds.Parse(f.seed)
	if err != nil {
		return status.Badf("--seed: %w", err)
	}
	job := pool.Job{Check: f.check, Coverage: true, Watchdog: f.watchdog}
	if request != nil {
		job.Dir = request.SandboxDir
	}
	m, err := bazel.Read(manifest.Under(job.Dir, f.manifest))
	if err != nil {
		return err
	}
	if err := checkCPU(manifest.Under(job.Dir, m.CPU)); err != nil {
		return err
	}
	job.Inputs = m.Inputs
	job.Engine = cmp.Or(f.engine, m.Engine)
	if request != nil {
		job.Digests = digests(&m.Inputs, request.Inputs)
	} else {
		job.EngineWarnings = manifest.WarnIfNew
	}
	var results []byte
	for _, job.Seed = range list {
		outcome, err := children.Run(ctx, job, nil)
		if err != nil {
			return err
		}
		report.Warn(log, outcome.Warnings...)
		if outcome.Verdict == engine.Nondeterministic {
			result, err := outcome.Result()
			if err != nil {
				return err
			}
			_, _ = io.WriteString(log, report.Run(result, m.Commands.Replay(result))) // The status tells enough.
			return status.NoAnswer
		}
		results = append(results, outcome.JSON...)
	}
	return text.WriteFile(manifest.Under(job.Dir, f.out), results)
}

// digests gives each file and directory that a job reads a digest, from those of the request's inputs.
func digests(wanted *manifest.Inputs, inputs []worker.Input) map[string]string {
	found := map[string]string{wanted.Plan: ""}
	for _, guest := range wanted.Guests {
		found[guest.Program()] = ""
	}
	for _, file := range wanted.Data {
		found[file] = ""
	}
	for _, input := range inputs {
		// Bazel lists a directory as the files in it.
		for name := input.Path; name != "." && name != "/"; name = path.Dir(name) {
			if sofar, ok := found[name]; ok {
				found[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(sofar+input.Path[len(name):]+"\x00"+orUnique(input.Digest))))
			}
		}
	}
	for name, digest := range found {
		found[name] = orUnique(digest)
	}
	return found
}

// orUnique makes sure that a file with no digest is never taken for one that is already loaded.
func orUnique(digest string) string {
	if digest == "" {
		return rand.Text()
	}
	return digest
}
