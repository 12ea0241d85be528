package verify

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/input/seeds"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

type flags struct {
	rate, confidence, firstSeed, seeds string
	sabotage                           []string
}

// Command returns the verify command of a test.
func Command(m *manifest.Manifest) *cobra.Command {
	var f flags
	v := &verifier{Proof: Proof{Version: Version}}
	tool := session.Tool{
		Mode:  manifest.Verify,
		Usage: "[--seed N | --schedule FILE]",
		Long: "Proves a fix: the failing run, the pins and enough fresh seeds pass, the properties are met, and runs\n" +
			"repeat. Prints Markdown.\n\n" +
			"Exit status: 0 verified, 1 a check failed, 2 bad usage or config, 3 no answer.",
		Examples: []string{"--seed 9 --rate 3/200", "--schedule seed-9.shrunk.json --sabotage=fsync,amnesia"},
		SeedHelp: "start with seed `N`, which used to fail",
		Check:    func() error { return f.apply(v) },
		Run: func(ctx context.Context, s *session.Session) error {
			if v.Session, v.Proof.Digests = s, s.Digests; f.firstSeed == "" {
				v.FirstSeed = freshSeed(s.Digests)
			}
			if err := v.prove(ctx); err != nil {
				return err
			}
			v.Markdown = markdown(m.Label, &v.Proof)
			words := v.Markdown
			if v.Run != nil {
				words += "\n" + fenced(report.Run(v.Run, v.replay))
			} else if v.report != "" {
				words += "\n" + fenced(v.report)
			}
			return s.Answer(words, &v.Proof, codes[v.Verdict])
		},
	}
	cmd := tool.Command(m)
	set := cmd.Flags()
	set.StringVar(&f.rate, "rate", "1%", "the `SHARE` of seeds that the bug failed, such as 3/200, 1.5% or 0.015")
	set.StringVar(&f.confidence, "confidence", "95%", "the `SHARE` of such bugs that the fresh seeds must meet")
	set.StringVar(&f.firstSeed, "first-seed", "", "start the fresh seeds at `N` (default: a number that changes with the code)")
	set.IntVar(&v.twice, "twice", 10, "run `N` of them twice, and compare the runs")
	set.StringVar(&f.seeds, "seeds", "", "judge these `SEEDS` too, as the test does ("+m.Hints.OwnSeeds+")")
	set.StringSliceVar(&f.sabotage, "sabotage", nil, "require the test to notice each of these `KINDS`: fsync, dirsync, amnesia")
	return cmd
}

func (f *flags) apply(v *verifier) (err error) {
	var ok bool
	if v.Rate, ok = share(f.rate); !ok {
		return status.Badf("--rate: %s is not a share above 0 and up to 1; write it as 3/200, 1.5%% or 0.015", text.Quote(f.rate))
	}
	if v.Confidence, ok = share(f.confidence); !ok || v.Confidence == 1 {
		return status.Badf("--confidence: %s is not a share between 0 and 1; write it as 95%% or 0.95", text.Quote(f.confidence))
	}
	needed := seedsFor(v.Rate, v.Confidence)
	if needed > seeds.Max {
		return status.Badf("--rate %s needs more than %d seeds; pin the bug, or use explore", f.rate, seeds.Max)
	}
	v.Seeds = int(needed)
	const maxTwice = 1000
	if v.twice < 0 || v.twice > maxTwice {
		return status.Badf("--twice must be from 0 to %d", maxTwice)
	}
	v.twice = min(v.twice, v.Seeds)
	for _, name := range f.sabotage {
		if complaint := schedule.CheckSabotage(plan.Sabotage(name)); complaint != "" {
			return status.Badf("--sabotage: %s", complaint)
		}
		v.sabotage = append(v.sabotage, plan.Sabotage(name))
	}
	if f.seeds != "" {
		if v.ownSeeds, err = seeds.Parse(f.seeds); err != nil {
			return status.Badf("--seeds: %w", err)
		}
	}
	if f.firstSeed != "" {
		if v.FirstSeed, err = seeds.One(f.firstSeed); err != nil {
			return status.Badf("--first-seed: %w", err)
		}
	}
	return nil
}

// share reads a fraction, a percentage or a number, which must be above 0 and at most 1.
func share(s string) (float64, bool) {
	part, whole, isFraction := strings.Cut(s, "/")
	if percent, ok := strings.CutSuffix(s, "%"); ok {
		part, whole = percent, "100"
	} else if !isFraction {
		whole = "1"
	}
	above, aboveErr := strconv.ParseFloat(part, 64)
	below, belowErr := strconv.ParseFloat(whole, 64)
	return above / below, aboveErr == nil && belowErr == nil && above/below > 0 && above/below <= 1
}

// freshSeed returns the first fresh seed. It is beyond any sweep's seeds and changes with the code, so a fix cannot
// have been tuned to pass it.
func freshSeed(d schedule.Digests) uint64 {
	sum := sha256.Sum256(fmt.Append(nil, d))
	return seeds.Max * (1 + uint64(binary.BigEndian.Uint16(sum[:])))
}

// markdown formats a proof as a table. It escapes every character of a guest's text that could be taken for markup.
func markdown(label string, p *Proof) string {
	escape := func(s string) string {
		var b strings.Builder
		for _, r := range text.Line(s) {
			if strings.ContainsRune("\\`*_[]<>|&~$", r) {
				b.WriteByte('\\')
			}
			b.WriteRune(r)
		}
		return b.String()
	}
	var b strings.Builder
	title := map[Outcome]string{Pass: "verified", Fail: "NOT verified", Unknown: "no answer"}[p.Verdict]
	fmt.Fprintf(&b, "### seedfall: %s, %s\n\n| Check | Outcome | Detail |\n|---|---|---|\n", escape(label), title)
	for _, c := range p.Checks {
		fmt.Fprintf(&b, "| %s | %s | %s |\n", escape(c.Name), c.Outcome, escape(c.Detail))
	}
	for _, warning := range p.Warnings {
		fmt.Fprintf(&b, "\n%s\n", escape(warning))
	}
	const brief = 12
	fmt.Fprintf(&b, "\n%s of config `%.*s`", text.Count(p.Runs, "run"), brief, p.Digests.Plan)
	for _, name := range slices.Sorted(maps.Keys(p.Digests.Guests)) {
		fmt.Fprintf(&b, ", %s `%.*s`", escape(name), brief, p.Digests.Guests[name])
	}
	return b.String() + ".\n"
}

// fenced makes text a block of code, with a fence that is longer than any in it.
func fenced(s string) string {
	fence := "```"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence + "\n" + s + fence + "\n"
}
