package cause

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/report/likelihood"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

// Command returns the cause command of a test.
func Command(m *manifest.Manifest) *cobra.Command {
	var futures int
	var html pageFlags
	tool := session.Tool{
		Mode:  manifest.Cause,
		Usage: "(--seed N | --schedule FILE)",
		Long: "Forks futures from moments along a failing run, charts the chance of the failure, and names the events\n" +
			"at which it jumps.\n\nExit status: 0 the run passes, 1 it fails, 2 bad usage or config, 3 no answer.",
		Examples: []string{"--seed 9", "--schedule seed-9.shrunk.json --futures 100 --budget 10m"},
		NeedsRun: true,
		SeedHelp: "explain the run of seed `N`",
		Budget:   5000,
		Check: func() error {
			const least, most = 8, 100_000
			if futures < least || futures > most {
				return status.Badf("--futures must be from %d to %d", least, most)
			}
			return m.CheckOutput("--report", html.report)
		},
		Run: func(ctx context.Context, s *session.Session) error { return run(ctx, s, futures, &html) },
	}
	cmd := tool.Command(m)
	cmd.Flags().IntVar(&futures, "futures", defaultFutures, "fork at least `N` futures from each moment, and more while they leave doubt")
	cmd.Flags().StringVar(&html.report, "report", "", "write the chart and the run's timeline to `FILE`, as HTML")
	cmd.PreRun = func(*cobra.Command, []string) { html.schedule = cmd.Flag("schedule").Value.String() }
	return cmd
}

func run(ctx context.Context, s *session.Session, futures int, html *pageFlags) error {
	given, err := s.RunGiven(ctx)
	if err != nil {
		return err
	}
	if given.Verdict == engine.Pass {
		c := emptyChart(given)
		c.Runs = s.Runs()
		if err := html.save(ctx, s, c); err != nil {
			return err
		}
		return s.Answer(report.Run(given, "")+"\nThe run passes, so there is nothing to explain.\n", c, status.Pass)
	}
	c, err := Find(ctx, s.Runner, given, futures)
	if err == nil {
		err = html.save(ctx, s, c)
	}
	if err != nil {
		return err
	}
	return s.Answer(describe(c, given), c, status.OfVerdict(given.Verdict))
}

func describe(c *likelihood.Chart, failed *engine.Result) string {
	parts := []string{report.Headline(failed), bars(c)}
	for i, j := range c.Jumps {
		parts = append(parts, fmt.Sprintf("%d. %s", i+1, describeJump(&j)))
	}
	if len(c.Jumps) == 0 {
		parts = append(parts, "No rise is too large to be luck. More --futures or --budget may show one.")
	}
	if len(c.Needed) > 0 {
		parts = append(parts, "These faults are enough for the failure, and none of them can be left out:\n"+report.Faults(c.Needed))
	}
	if c.Stopped != "" {
		parts = append(parts, "Stopped early: "+c.Stopped+".")
	}
	return fmt.Sprintf("CAUSE  seed %d, %s in %s\n", c.Seed, text.Count(len(c.Jumps), "jump"), text.Count(c.Runs, "run")) +
		report.Paragraphs(parts...)
}

func estimate(p *likelihood.Point) string {
	return fmt.Sprintf("%.0f%% (%.0f-%.0f%%)", 100*p.Chance, 100*p.Low, 100*p.High)
}

// bars draws the chart as text, with a line for each point. It leaves out points that are close to the one before,
// unless they are the ends of a jump.
func bars(c *likelihood.Chart) string {
	const width = 30
	var b strings.Builder
	fmt.Fprintf(&b, "%9s  %-*s  %s\n", "time", width+2, "chance of this failure", "(95% interval)")
	var shown *likelihood.Point
	for i := range c.Points {
		p := &c.Points[i]
		after := slices.IndexFunc(c.Jumps, func(j likelihood.Jump) bool { return j.After.At == p.At })
		before := slices.ContainsFunc(c.Jumps, func(j likelihood.Jump) bool { return j.Before.At == p.At })
		if after < 0 && !before && shown != nil && p.At-shown.At < c.Time/(2*gridPoints) {
			continue
		}
		shown = p
		fmt.Fprintf(&b, "%9s  |%-*s|  %s of %d", report.Time(p.At), width, strings.Repeat("#", int(p.Chance*width+0.5)), estimate(p), p.Futures)
		if after >= 0 {
			fmt.Fprintf(&b, "  <- %d", after+1)
		}
		b.WriteString("\n")
	}
	return b.String()
}

func describeJump(j *likelihood.Jump) string {
	line := fmt.Sprintf("From %s to %s", estimate(&j.Before), estimate(&j.After))
	span := fmt.Sprintf("between %s and %s", report.Time(j.Before.At), report.Time(j.After.At))
	switch {
	case j.Between == 0:
		return line + " " + span + ", with no event: a random choice, a delay, or a fault that did not come."
	case j.Exact:
		line += ", at:\n"
	default:
		line += fmt.Sprintf(" %s, over %s such as:\n", span, text.Count(j.Between, "event"))
	}
	for _, e := range j.Events {
		line += report.Event(e, 0)
	}
	return line
}
