// Package replay is the command that runs one seed or schedule, and prints its trace.
package replay

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/input/seeds"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/report/page"
	"github.com/seedfall/seedfall/runner/internal/run/golden"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/run/story"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

type options struct {
	seed, schedule, saveSchedule    string
	json, check, quiet, printConfig bool
	requests                        bool
	watchdog                        time.Duration
	at, export, diff, report        string
	// diffFile is the path of --diff on the host.
	diffFile string
	filter
}

// Command returns the replay command of a test.
func Command(m *manifest.Manifest) *cobra.Command {
	var o options
	run := m.Commands.Line(manifest.Replay)
	cmd := &cobra.Command{
		Use:         "replay (--seed N | --schedule FILE)",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: run},
		Long: "Runs one seed or schedule, and prints its trace and its verdict.\n\n" +
			"Exit status: 0 pass, 1 failure found, 2 bad usage or config, 3 no answer.",
		Example: strings.Join([]string{
			"  " + run + " --seed 9",
			"  " + run + " --seed 9 --kind fault,log --from 1.2s --to 2s",
			"  " + run + " --seed 9 --requests --grep order-7",
			"  " + run + " --seed 9 --quiet --save-schedule faults.json",
			"  " + run + " --schedule faults.json",
			"  " + run + " --seed 9 --quiet --at 1.207s --node db --export disks",
		}, "\n"),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return o.run(cmd.Context(), m, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.seed, "seed", "", "run seed `N`")
	flags.StringVar(&o.schedule, "schedule", "", "run the seed and faults in `FILE`: a schedule, or the output of --json")
	flags.StringVar(&o.saveSchedule, "save-schedule", "", "write the run's schedule to `FILE`")
	flags.BoolVar(&o.check, "check", false, "run twice, and report the first event that differs")
	flags.BoolVar(&o.json, "json", false, "print the result as one JSON object, and all else on stderr")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "print no trace")
	flags.BoolVar(&o.requests, "requests", false, "print one line for each request, in place of the trace")
	o.bind(flags)
	flags.StringVar(&o.at, "at", "", "stop just before this virtual `TIME`, or at the \"end\", and print goroutines, sockets and files")
	flags.StringVar(&o.export, "export", "", "write each disk to `DIR`/NODE/live and DIR/NODE/durable, as of --at or the end")
	flags.StringVar(&o.diff, "diff", "", "print where the trace first differs from `FILE`: a saved trace, or a schedule")
	flags.StringVar(&o.report, "report", "", "write the run's timeline to `FILE`, as HTML")
	flags.DurationVar(&o.watchdog, "watchdog", pool.DefaultWatchdog, "give up after this wall-clock `TIME`")
	flags.BoolVar(&o.printConfig, "print-config", false, "print the evaluated config with every default, and run nothing")
	return cmd
}

func (o *options) run(ctx context.Context, m *manifest.Manifest, stdout, stderr io.Writer) error {
	if o.printConfig {
		content, err := os.ReadFile(m.Plan)
		if err == nil {
			_, err = stdout.Write(content)
		}
		return err
	}
	p, err := manifest.ReadPlan(m.Plan)
	if err != nil {
		return err
	}
	if err := o.validate(m, p); err != nil {
		return err
	}
	o.diffFile = m.UserPath(o.diff)
	var digests schedule.Digests
	if o.json || o.schedule != "" || o.saveSchedule != "" {
		if digests, err = schedule.DigestsOf(&m.Inputs); err != nil {
			return err
		}
	}
	job, err := o.job(m, p, digests, stderr)
	if err != nil {
		return err
	}

	if job.Inspect, err = o.inspectRequest(m); err != nil {
		return err
	}

	human := stdout
	if o.json {
		human = stderr
	}
	goldens, err := golden.Load(m, p)
	if err != nil {
		return err
	}
	recorded, told := &page.Recorder{}, &story.Recorder{}
	record, tell := told.Add, told.Tell
	if o.report != "" {
		record, tell = recorded.Add, recorded.Story
	}
	outcome, gap, err := o.simulate(ctx, job, p, record, human, stderr)
	if err != nil {
		return err
	}
	if o.at != "" {
		if err := o.printInside(outcome.Inside, gap, stdout); err != nil || outcome.JSON == nil {
			return err
		}
		gap = "\n"
	}
	result, err := outcome.Result()
	if err != nil {
		return err
	}
	goldens.Judge(result)
	if _, err := io.WriteString(human, gap+report.RunWithStory(result, tell(result), "")); err != nil {
		return err
	}
	if o.report != "" {
		if err := page.OfRun(m, p, result, recorded, o.schedule).Save(m.UserPath(o.report)); err != nil {
			return status.Badf("--report: %w", err)
		}
	}
	if o.saveSchedule != "" {
		if err := schedule.Of(result, digests).Write(m.UserPath(o.saveSchedule)); err != nil {
			return status.Badf("--save-schedule: %w", err)
		}
	}
	if o.json && o.at == "" {
		encoder := text.JSONEncoder(stdout)
		if err := encoder.Encode(struct {
			*engine.Result
			Digests schedule.Digests `json:"digests"`
		}{result, digests}); err != nil {
			return err
		}
	}
	return status.OfVerdict(result.Verdict).Err()
}

// validate finds bad flags before the run, which may be long.
func (o *options) validate(m *manifest.Manifest, p *plan.Plan) error {
	if err := session.CheckRunFlags(o.seed, o.schedule, true); err != nil {
		return err
	}
	if o.requests && (o.quiet || o.diff != "" || len(o.kinds) > 0) {
		return status.Badf("--requests prints only requests, so it does not go with --quiet, --diff or --kind")
	}
	if o.watchdog <= 0 {
		return status.Badf("--watchdog must be positive")
	}
	if err := cmp.Or(m.CheckOutput("--save-schedule", o.saveSchedule), m.CheckOutput("--report", o.report)); err != nil {
		return err
	}
	return o.filter.validate(p)
}

func (o *options) job(m *manifest.Manifest, p *plan.Plan, digests schedule.Digests, stderr io.Writer) (pool.Job, error) {
	job := pool.Job{Inputs: m.Inputs, Check: o.check, Watchdog: o.watchdog}
	if o.schedule == "" {
		var err error
		if job.Seed, err = seeds.One(o.seed); err != nil {
			return job, status.Badf("--seed: %w", err)
		}
		return job, nil
	}
	s, err := schedule.Read(m.UserPath(o.schedule), p)
	if err != nil {
		return job, err
	}
	if changed := s.Digests.Changed(digests); len(changed) > 0 {
		report.Warn(stderr, fmt.Sprintf("%s was recorded before a change to %s, so its faults may strike at other points",
			o.schedule, text.List(changed, 5)))
	}
	job.Seed, job.Follow, job.Schedule, job.Overrides = s.Seed, true, s.Faults, s.Overrides
	return job, nil
}

// simulate runs the job, and prints its trace or where that differs. gap is the blank line to print next, if any.
func (o *options) simulate(ctx context.Context, job pool.Job, p *plan.Plan, record func(trace.Event), human, stderr io.Writer) (outcome *pool.Outcome, gap string, err error) {
	children := pool.New(1)
	defer children.Close()
	var diff *differ
	if o.diff != "" {
		if diff, err = o.newDiffer(ctx, children, job, p); err != nil {
			return nil, "", err
		}
	}
	out := bufio.NewWriter(human) // It keeps the first error for Flush.
	width := report.NodeWidth(p)
	var listed requestList
	sink := func(e trace.Event) {
		record(e)
		switch {
		case o.requests:
			listed.add(e, &o.filter, width)
		case !o.shows(e):
		case diff != nil:
			diff.add(e)
		case !o.quiet:
			_, _ = out.WriteString(report.Event(e, width))
			gap = "\n"
		}
	}
	if o.quiet && o.report == "" && diff == nil {
		sink = nil
	}
	job.Requests = sink != nil
	if outcome, err = children.Run(ctx, job, sink); err == nil && diff != nil {
		err, gap = diff.print(out, width), "\n"
	}
	if o.requests {
		listed.print(out)
		gap = "\n"
	}
	if err := errors.Join(err, out.Flush()); err != nil {
		return nil, "", err
	}
	report.Warn(stderr, outcome.Warnings...)
	return outcome, gap, nil
}
