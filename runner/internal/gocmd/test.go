package gocmd

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/runner/internal/gocmd/cache"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/seeds"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/pin"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
	"github.com/seedfall/seedfall/runner/internal/tools/sweep"
)

// tester sweeps one test after another.
type tester struct {
	seeds       []uint64
	jobs        int
	check, json bool
	out         string
	stdout      io.Writer
	children    *pool.Pool
}

func testCommand(chosen *manifest.Engine) *cobra.Command {
	var f flags
	var spec string
	s := &tester{}
	cmd := &cobra.Command{
		Use:   "test [PACKAGES]",
		Short: "Sweep the Go tests of some packages, or a world of programs",
		Long: "Runs each seed that is not in the cache, plays the pins, and judges them all.\n\n" +
			"Exit status: 0 all passed, 1 a failure, 2 bad usage, config or code, 3 no answer.",
		Example: "  seedfall test ./...\n  seedfall test ./store --run Recovery --race --seeds 1-1000\n" +
			"  seedfall test --config sim.jsonnet --binary server=./cmd/server --binary client=./cmd/client",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if s.seeds, err = seeds.Parse(spec); err != nil {
				return status.Badf("--seeds: %w", err)
			}
			if err := session.CheckJobs(s.jobs); err != nil {
				return err
			}
			if err := f.check(args); err != nil {
				return err
			}
			ctx, stop := child.Interruptible(cmd.Context())
			defer stop()
			w, err := openWorkspace(ctx, &f, *chosen, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			defer w.close()
			s.stdout, s.children = cmd.OutOrStdout(), pool.New(s.jobs)
			defer s.children.Close()
			if err = s.testAll(ctx, w); ctx.Err() != nil {
				return errInterrupted
			}
			return err
		},
	}
	set := cmd.Flags()
	set.SortFlags = false
	f.bind(cmd)
	set.StringVar(&spec, "seeds", "1-100", "the `SEEDS` to run, such as 1-50,77")
	set.IntVar(&s.jobs, "jobs", runtime.GOMAXPROCS(0), "run `N` seeds at once, which changes no answer")
	set.BoolVar(&s.check, "check", false, "run each seed twice, and fail if the runs differ")
	set.BoolVar(&s.json, "json", false, "print each test's summary as a line of JSON, and all else on stderr")
	set.StringVar(&s.out, "out", "", "write the reports of each test to a directory in `DIR` (default: in the cache)")
	return cmd
}

// testAll goes on after a test that fails or does not build. Its status is that of a failure, if there is one, or else the lowest.
func (s *tester) testAll(ctx context.Context, w *workspace) error {
	targets, err := w.targets(ctx, w.builder)
	if err != nil {
		return err
	}
	worst, passed := status.Pass, 0
	for i, t := range targets {
		if i > 0 && !s.json {
			_, _ = fmt.Fprintln(s.stdout) // Printing the report would fail too.
		}
		t.Mode = manifest.Test
		if err = t.complete(ctx); err == nil {
			err = s.test(ctx, t)
		}
		if _, said := errors.AsType[status.Code](err); ctx.Err() != nil {
			return err
		} else if err != nil && !said && len(targets) > 1 {
			err = fmt.Errorf("%s: %w", t.Label, err)
		}
		switch code := report.Error(w, err); {
		case code == status.Pass:
			passed++
		case worst == status.Pass || code < worst:
			worst = code
		}
	}
	if len(targets) > 1 {
		_, _ = fmt.Fprintf(w, "\n%d of %d packages passed\n", passed, len(targets))
	}
	return worst.Err()
}

// key identifies all that decides a test's results.
func (t *target) key(kind string, more ...string) cache.Key {
	parts := append([]string{t.runner, filepath.Base(filepath.Dir(t.Plan)), t.TestFilter, fmt.Sprintf("%#v", t.Test)}, more...)
	for _, name := range slices.Sorted(maps.Keys(t.Guests)) {
		parts = append(parts, name, t.digests[t.Guests[name].Wasm])
	}
	for _, name := range slices.Sorted(maps.Keys(t.Data)) {
		parts = append(parts, name, t.digests[t.Data[name]])
	}
	return cache.KeyOf(kind, parts...)
}

func (s *tester) test(ctx context.Context, t *target) error {
	ran, err := s.runSeeds(ctx, t)
	if err == nil && t.TestFilter == "" {
		err = s.playPins(ctx, t)
	}
	if err != nil {
		return err
	}
	out, err := s.outputs(t)
	if err != nil {
		return err
	}
	words := s.stdout
	if s.json {
		words = t.workspace
	}
	t.progress.Say("judging %s", t.Label)
	var judged strings.Builder
	verdict := sweep.Judge(ctx, &t.Manifest, out, &judged, &judged)
	if _, said := errors.AsType[status.Code](verdict); verdict != nil && !said || ctx.Err() != nil {
		return verdict
	}
	t.progress.Clear()
	if _, err := fmt.Fprintf(words, "%s\n%s\n  %d run, %d cached. Reports: %s\n", text.Line(t.Label), strings.TrimRight(judged.String(), "\n"),
		ran, len(s.seeds)-ran, text.Line(out.Dir)); err != nil {
		return err
	}
	if s.json {
		if err := printCompact(s.stdout, filepath.Join(out.Dir, sweep.SummaryFile)); err != nil {
			return err
		}
	}
	return verdict
}

func printCompact(w io.Writer, file string) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return text.JSONEncoder(w).Encode(json.RawMessage(content))
}

// runSeeds runs those whose results are not in the cache, and returns how many that is.
func (s *tester) runSeeds(ctx context.Context, t *target) (int, error) {
	dir, err := t.cache.Entry(t.key("results", fmt.Sprint(s.check)), func(string) error { return nil })
	if err != nil {
		return 0, err
	}
	var missing []int
	for i, seed := range s.seeds {
		t.Results = append(t.Results, filepath.Join(dir, fmt.Sprint(seed, ".json")))
		if _, err := os.Stat(t.Results[i]); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, i)
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	bar := experiment.NewProgress(t.stderr, len(missing), 0)
	defer bar.Clear()
	var failed atomic.Int64
	experiment.Parallel(s.jobs, len(missing), func(i int) (more bool) {
		job := pool.Job{Inputs: t.Inputs, Digests: t.digests, Seed: s.seeds[missing[i]], Check: s.check, Coverage: true}
		outcome, err := s.children.Run(ctx, job, nil)
		if err == nil {
			report.Warn(t.workspace, outcome.Warnings...)
			err = t.cache.Add(t.Results[missing[i]], outcome.JSON)
		}
		if err != nil {
			stop(err)
			return false
		}
		if outcome.Verdict != engine.Pass {
			failed.Add(1)
		}
		bar.Say("%s: %d failed", t.Label, failed.Load())
		bar.Step()
		return true
	})
	return len(missing), context.Cause(ctx)
}

func (s *tester) playPins(ctx context.Context, t *target) error {
	const outcomeFile = "outcome.json"
	parts := func(files map[string]string) (digests []string, err error) {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			digest, err := cache.Digest(files[name])
			if err != nil {
				return nil, status.Badf("%w", err)
			}
			digests = append(digests, name, digest)
		}
		return digests, nil
	}
	golden, err := parts(t.Golden)
	t.PinResults = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(t.Pins)) {
		own, unreadable := parts(map[string]string{"": t.Pins[name]})
		if err := errors.Join(err, unreadable); err != nil {
			return err
		}
		dir, err := t.cache.Entry(t.key("pin", slices.Concat(own, golden)...), func(dir string) error {
			t.progress.Say("playing %s", name)
			job := pin.Job{Manifest: &t.Manifest, Pin: t.Pins[name], Out: filepath.Join(dir, outcomeFile), Jobs: s.jobs}
			return job.RunInChild(ctx, t.workspace)
		})
		if err != nil {
			return err
		}
		t.PinResults[name] = filepath.Join(dir, outcomeFile)
	}
	return nil
}

// outputs returns where a test's reports go. In the cache each run has a directory of its own, as two may go on at once.
func (s *tester) outputs(t *target) (out sweep.Outputs, err error) {
	if s.out == "" {
		out.Dir, err = t.cache.Entry(cache.KeyOf("reports", rand.Text()), func(string) error { return nil })
	} else {
		out.Dir = filepath.Join(s.out, unsafeInName.ReplaceAllString(t.Label, "_"))
		if err = sweep.RemoveOutputs(out.Dir); err == nil {
			err = os.MkdirAll(out.Dir, 0o777)
		}
		if err != nil {
			err = status.Badf("--out: %w", err)
		}
	}
	out.UserDir, out.JUnit = filepath.ToSlash(out.Dir), filepath.Join(out.Dir, "junit.xml")
	return out, err
}

var unsafeInName = regexp.MustCompile(`^\.+|[^\pL\pN.-]+`)
