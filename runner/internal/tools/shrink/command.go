package shrink

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

// Answer is the JSON of a shrunk run. It is a schedule too.
type Answer struct {
	session.FinalRun
	Shrink Summary `json:"shrink"`
}

// Command returns the shrink command of a test.
func Command(m *manifest.Manifest) *cobra.Command {
	var out string
	tool := session.Tool{
		Mode:  manifest.Shrink,
		Usage: "(--seed N | --schedule FILE)",
		Long: "Cuts a failing run down to the faults that matter, simplifies what is left, and saves its schedule.\n\n" +
			"Exit status: 0 the run passes, 1 it fails, 2 bad usage or config, 3 no answer.",
		Examples: []string{"--seed 9", "--schedule found.json --budget 5m --save-schedule small.json"},
		NeedsRun: true,
		SeedHelp: "shrink the run of seed `N`",
		Budget:   1000,
		Check:    func() error { return m.CheckOutput("--save-schedule", out) },
		Run:      func(ctx context.Context, s *session.Session) error { return run(ctx, s, out) },
	}
	cmd := tool.Command(m)
	cmd.Flags().StringVar(&out, "save-schedule", "", "write the schedule to `FILE` (default seed-N.shrunk.json)")
	return cmd
}

func run(ctx context.Context, s *session.Session, out string) error {
	given, err := s.RunGiven(ctx)
	if err != nil {
		return err
	}
	if given.Verdict == engine.Pass {
		return s.Answer(report.Run(given, "")+"\nThe run passes, so there is nothing to shrink.\n", s.FinalRun(given), status.Pass)
	}
	// The watchdog kills this process, so each improvement is saved at once, and the name of each run says where.
	out = cmp.Or(out, fmt.Sprintf("seed-%d.shrunk.json", given.Seed))
	command, err := s.Save(given, out)
	if err != nil {
		return err
	}
	ctx = experiment.WithLabel(ctx, "with the best schedule so far in %s", out)
	best, summary, err := shrink(ctx, s.Runner, given, Everything, func(best *engine.Result) error {
		_, err := s.Save(best, out)
		return err
	})
	if err != nil {
		return err
	}
	answer := Answer{s.FinalRun(best), summary}
	return s.Answer(answer.Text(command), answer, status.OfVerdict(best.Verdict))
}

// Text reports a shrunk run, and ends with the command that replays it.
func (a *Answer) Text(command string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "SHRUNK  seed %d, from %s to %d and from %s to %s, in %s\n", a.Shrink.FromSeed, text.Count(a.Shrink.FromFaults, "fault"),
		len(a.Faults), report.Time(a.Shrink.FromTime), report.Time(a.Time), text.Count(a.Runs, "run"))
	var notes []string
	if a.Shrink.Stopped != "" {
		notes = append(notes, "Stopped early: "+a.Shrink.Stopped+". A simpler run may exist.")
	} else if a.Shrink.Minimal && len(a.Faults) > 0 {
		notes = append(notes, "Without any one of these faults, the run does not fail in this way.")
	}
	if a.Seed != a.Shrink.FromSeed {
		notes = append(notes, fmt.Sprintf("These faults do the same to seed %d, which needs no others.", a.Seed))
	}
	if args := a.Overrides.Args; len(args) > 0 {
		notes = append(notes, "The workload's arguments are now: "+text.Line(strings.Join(args, " ")))
	}
	if d := a.Overrides.Duration; d > 0 {
		notes = append(notes, fmt.Sprintf("The config's duration is now %v. Take that out of the schedule if a fixed program needs longer.", d))
	}
	var needed []string
	until := a.Overrides.PreemptUntil
	for _, machine := range slices.Sorted(maps.Keys(until)) {
		if until[machine] > 0 {
			needed = append(needed, text.Line(machine)+" after "+report.Time(until[machine]))
		}
	}
	if calm := len(until) - len(needed); calm > 0 {
		needed = append([]string{text.Count(calm, "machine")}, needed...)
	}
	if len(needed) > 0 {
		notes = append(notes, "Preemption is off on "+text.List(needed, 5)+".")
	}
	b.WriteString(report.Paragraphs(report.Faults(a.Faults), strings.Join(notes, "\n"), a.Shrink.Original.text()))
	b.WriteString("\n" + report.Run(a.Result, command))
	return b.String()
}

// text shows the original failure, in case the shrunk run fails with other details. It returns "" for nil.
func (o *Original) text() string {
	const maxLines, longestLine = 6, 400
	if o == nil {
		return ""
	}
	lines := []string{
		"The shrunk run fails with another message or other details. The original had:",
		report.Headline(&engine.Result{Node: o.Node, Message: o.Message, Where: o.Where}),
	}
	for line := range strings.Lines(o.Explanation) {
		if len(lines) == 2+maxLines {
			lines = append(lines, "...")
			break
		}
		lines = append(lines, text.Line(text.Clip(strings.TrimSuffix(line, "\n"), longestLine)))
	}
	return strings.Join(lines, "\n  ")
}
