package pin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

// Command returns the pin command of a test.
func Command(m *manifest.Manifest) *cobra.Command {
	var out string
	tool := session.Tool{
		Mode:  manifest.Pin,
		Usage: "(--seed N | --schedule FILE)",
		Long: "Writes a failure into the source tree as a regression test, with its faults anchored to what the program does.\n" +
			"Run it before the bug is fixed.\n\nExit status: 0 pinned, 2 bad usage or a run that passes, 3 it cannot be pinned.",
		Examples: []string{"--seed 9", "--schedule explore-1.json --out svc/pins/torn_tail.json"},
		NeedsRun: true,
		SeedHelp: "pin the failure of seed `N`",
		Budget:   5000,
		Check:    func() error { return m.CheckOutput("--out", out) },
		Run:      func(ctx context.Context, s *session.Session) error { return run(ctx, s, out) },
	}
	cmd := tool.Command(m)
	cmd.Flags().StringVar(&out, "out", "", "write the pin to `FILE` (default pins/TEST/seed-N.json in the test's package)")
	return cmd
}

// defaultPlace returns where a seed's pin goes, and the pattern that finds it from the test's package.
func defaultPlace(m *manifest.Manifest, seed uint64) (file, pattern string, err error) {
	if m.Package == nil {
		return "", "", status.Badf("give --out FILE: %s is not in a workspace that %s has named", m.Label, m.Hints.SourceCommand)
	}
	file = filepath.Join(m.Package.Path(), "pins", m.Package.Test, fmt.Sprintf("seed-%d.json", seed))
	if _, err := os.Stat(file); err == nil {
		return "", "", status.Badf("%s exists; name it with --out to replace it", file)
	}
	return file, PatternOf(m.Package.Test), nil
}

func run(ctx context.Context, s *session.Session, out string) (err error) {
	file, advice := s.Manifest.UserPath(out), "Add it to the pins of "+s.Manifest.Label+"."
	if out == "" {
		var pattern string
		if file, pattern, err = defaultPlace(s.Manifest, s.Given.Seed); err != nil {
			return err
		}
		advice = "Every test of " + s.Manifest.Label + " plays it."
		if setting := s.Manifest.Hints.PinSetting; setting != "" {
			advice = fmt.Sprintf("Every test of %s plays it, once that has\n\n  %s", s.Manifest.Label, fmt.Sprintf(setting, pattern))
		}
	}
	if s.Given.Overrides.Sabotage != "" {
		return status.Badf("the schedule sabotages the nodes, so its failure is no bug to pin")
	}
	given, err := s.RunGiven(ctx)
	if err != nil {
		return err
	}
	if given.Verdict != engine.Fail && given.Verdict != engine.Timeout {
		return status.Badf("the run's verdict is %s, so there is no failure to pin", given.Verdict)
	}
	if !reflect.ValueOf(given.Overrides).IsZero() {
		s.Warn("a pin is played under the config itself, without the schedule's overrides")
	}
	pin, err := Make(ctx, s.Runner, given)
	if err != nil {
		return err
	}
	pin.Digests = s.Digests
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return status.Badf("%w", err)
	}
	if err := pin.Write(file); err != nil {
		return status.Badf("%w", err)
	}
	var faults []string
	for _, a := range pin.Faults {
		faults = append(faults, text.Line(a.Strike.Note))
	}
	for _, effect := range pin.Effects {
		faults = append(faults, "which must bring about `"+text.Line(effect)+"`")
	}
	headline := report.Headline(given)
	if pin.Failure.Message != given.Message {
		headline += "\nShrunk, it reads: " + report.Headline(&engine.Result{Node: pin.Failure.Node, Message: pin.Failure.Message})
	}
	words := fmt.Sprintf("PINNED  %s, which fails in %d of %s\n", text.Line(file), pin.Failed, text.Count(pin.Tries, "variation")) +
		report.Paragraphs(headline, strings.Join(faults, "\n"), advice)
	return s.Answer(words, struct {
		*schedule.Pin
		File string `json:"file"`
		Runs int    `json:"runs"`
	}{pin, file, s.Runs()}, status.Pass)
}
