package session

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/input/seeds"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// Tool describes a command that forks runs.
type Tool struct {
	Mode manifest.Mode
	// Usage is the arguments in brief, and Examples are some in full.
	Usage, Long string
	Examples    []string
	// NeedsRun is whether --seed or --schedule is required.
	NeedsRun bool
	// SeedHelp describes --seed.
	SeedHelp string
	// Budget is the default number of runs, or 0 for any.
	Budget int
	// Check, if set, finds mistakes in the tool's own flags before anything is loaded.
	Check func() error
	Run   func(ctx context.Context, s *Session) error
}

type flags struct {
	seed, schedule  string
	json, fromStart bool
	budget          budget
	jobs, memory    int
}

// Command returns the tool's command, with the flags that all such tools share.
func (t *Tool) Command(m *manifest.Manifest) *cobra.Command {
	f := flags{budget: budget{runs: t.Budget}}
	run := m.Commands.Line(t.Mode)
	cmd := &cobra.Command{
		Use:         string(t.Mode) + " " + t.Usage,
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: run},
		Long:        t.Long,
		Example:     "  " + run + " " + strings.Join(t.Examples, "\n  "+run+" "),
		Args:        cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s := &Session{Manifest: m, Timed: f.budget.time > 0, json: f.json, stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr()}
			return t.start(cmd.Context(), &f, s)
		},
	}
	set := cmd.Flags()
	set.SortFlags = false
	set.StringVar(&f.seed, "seed", "", t.SeedHelp)
	set.StringVar(&f.schedule, "schedule", "", "start from the run in `FILE`: a schedule, or the output of --json")
	set.BoolVar(&f.json, "json", false, "print the answer as one JSON object, and all else on stderr")
	set.Var(&f.budget, "budget", "stop after this many runs, or this wall-clock time: `N|TIME`")
	set.IntVar(&f.jobs, "jobs", runtime.GOMAXPROCS(0), "do `N` runs at once, which changes no answer")
	set.IntVar(&f.memory, "memory", int(defaultMemory/plan.MiB), "keep snapshots in this many `MiB`, which changes no answer")
	set.BoolVar(&f.fromStart, "from-start", false, "replay every run from time 0 and fork none, which changes no answer")
	return cmd
}

// CheckRunFlags checks that at most one of --seed and --schedule is given, and at least one if a run is required.
func CheckRunFlags(seed, schedule string, required bool) error {
	switch {
	case required && seed == "" && schedule == "":
		return status.Badf("give --seed N or --schedule FILE; --help lists the flags")
	case seed != "" && schedule != "":
		return status.Badf("give --seed or --schedule, not both: a schedule holds its seed")
	}
	return nil
}

// CheckJobs checks the value of --jobs.
func CheckJobs(jobs int) error {
	const maxJobs = 1024
	if jobs < 1 || jobs > maxJobs {
		return status.Badf("--jobs must be from 1 to %d", maxJobs)
	}
	return nil
}

func (t *Tool) start(ctx context.Context, f *flags, s *Session) (err error) {
	const leastMemory, maxMemory = 256, 1 << 24
	if err := CheckRunFlags(f.seed, f.schedule, t.NeedsRun); err != nil {
		return err
	}
	if err := CheckJobs(f.jobs); err != nil {
		return err
	}
	if f.memory < leastMemory || f.memory > maxMemory {
		return status.Badf("--memory must be from %d to %d (MiB)", leastMemory, maxMemory)
	}
	if t.Check != nil {
		if err := t.Check(); err != nil {
			return err
		}
	}
	if err := s.readGiven(f); err != nil {
		return err
	}
	if s.Runner, err = Open(s.Manifest, s.stderr); err != nil {
		return err
	}
	s.Jobs, s.Memory, s.FromStart, s.Budget = f.jobs, plan.Size(f.memory)*plan.MiB, f.fromStart, f.budget.runs
	s.Progress = experiment.NewProgress(s.stderr, f.budget.runs, f.budget.time)
	defer s.Progress.Clear()

	ctx, stop := child.Interruptible(ctx)
	defer stop()
	if s.Timed {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.budget.time)
		defer cancel()
	}
	if err = t.Run(ctx, s); experiment.Stopped(err) {
		return fmt.Errorf("stopped before there was an answer: %s", Reason(err))
	}
	return err
}

// readGiven sets Digests, and Given from --seed or --schedule.
func (s *Session) readGiven(f *flags) (err error) {
	if s.Digests, err = schedule.DigestsOf(&s.Manifest.Inputs); err != nil {
		return err
	}
	if f.seed != "" {
		s.Given = &schedule.Schedule{}
		if s.Given.Seed, err = seeds.One(f.seed); err != nil {
			return status.Badf("--seed: %w", err)
		}
	} else if f.schedule != "" {
		p, err := manifest.ReadPlan(s.Manifest.Plan)
		if err != nil {
			return err
		}
		s.Given, err = schedule.Read(s.Manifest.UserPath(f.schedule), p)
		return err
	}
	return nil
}
