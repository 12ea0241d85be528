package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

// Version is the version of a Summary as JSON.
const Version = 1

// Summary is what a search covered and found.
type Summary struct {
	Version int `json:"version"`
	// Seed is the search's own.
	Seed          uint64  `json:"seed"`
	Blocks        int     `json:"blocks"`
	TotalBlocks   int     `json:"total_blocks"`
	Signals       int     `json:"signals"`
	Moments       int     `json:"moments"`
	LastDiscovery int     `json:"last_news"`
	Failures      []Saved `json:"failures"`
	Stopped       string  `json:"stopped,omitempty"`
}

// Saved is a distinct failure, and the file of its schedule.
type Saved struct {
	Verdict  engine.Verdict `json:"verdict"`
	Message  string         `json:"message"`
	Runs     int            `json:"runs"`
	Schedule string         `json:"schedule"`
	// OtherMessages are those of its runs that differ from Message in more than numbers.
	OtherMessages []string `json:"other_messages,omitempty"`
}

type command struct {
	out, corpus string
	keepGoing   bool

	*session.Session
	// saved and replays have each failure's file, and the command that replays it.
	saved, replays []string
}

// Command returns the explore command of a test.
func Command(m *manifest.Manifest) *cobra.Command {
	c := &command{}
	tool := session.Tool{
		Mode:  manifest.Explore,
		Usage: "[--budget N|TIME]",
		Long: "Searches for failures, branching from the moments at which runs reached rare code or properties.\n\n" +
			"Exit status: 0 none found, 1 failure found, 2 bad usage or config, 3 no answer.",
		Examples: []string{"--budget 2000", "--budget 8h --keep-going --corpus corpus"},
		SeedHelp: "seed the search with `N` (default 1, or a fresh one if the budget is a time)",
		Budget:   10_000,
		Check:    func() error { return m.CheckOutput("--save-schedule", c.out) },
		Run:      c.run,
	}
	cmd := tool.Command(m)
	cmd.Flags().StringVar(&c.out, "save-schedule", "", "write a failure's schedule to `FILE` (default explore-N.json)")
	cmd.Flags().StringVar(&c.corpus, "corpus", "", "start from the schedules in `DIR`, and add those that reach something new")
	cmd.Flags().BoolVar(&c.keepGoing, "keep-going", false, "spend the whole budget, and save each distinct failure")
	return cmd
}

func (c *command) run(ctx context.Context, s *session.Session) error {
	c.Session = s
	o := Options{Seed: 1, KeepGoing: c.keepGoing}
	if s.Timed {
		o.Seed = uint64(rand.Uint32())
	}
	if s.Given != nil && s.Given.Faults == nil {
		o.Seed = s.Given.Seed
	} else if s.Given != nil {
		o.Start = append(o.Start, s.Given)
	}
	c.out = cmp.Or(c.out, fmt.Sprintf("explore-%d.json", o.Seed))
	o.OnFailure = func(r *engine.Result) error { return c.save(context.WithoutCancel(ctx), r) }
	if c.corpus != "" {
		if err := c.openCorpus(&o); err != nil {
			return status.Badf("--corpus: %w", err)
		}
	}
	found, err := Explore(ctx, s.Runner, o)
	if err != nil {
		return err
	}
	if found.Last == nil {
		return errors.New("stopped before the first run ended: " + found.Stopped)
	}
	return c.answer(o.Seed, found)
}

// openCorpus reads a directory of schedules. Each is run again to learn what it reaches now, so a corpus stays useful
// after the code changes.
func (c *command) openCorpus(o *Options) error {
	dir := c.Manifest.UserPath(c.corpus)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		s, err := schedule.Read(filepath.Join(dir, entry.Name()), c.Setup.Plan)
		if err != nil {
			c.Warn("left out of the corpus: %v", err)
			continue
		}
		o.Start = append(o.Start, s)
	}
	o.OnDiscovery = func(r *engine.Result) error {
		return schedule.Of(r, c.Digests).Write(filepath.Join(dir, r.TraceHash+".json"))
	}
	return err
}

// save writes a failure's schedule as soon as it is found, and checks that replaying it from the start gives the same
// trace.
func (c *command) save(ctx context.Context, r *engine.Result) error {
	path := c.out
	if n := len(c.saved); n > 0 {
		path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, filepath.Ext(path)), n+1, filepath.Ext(path))
	}
	replay, err := c.Save(r, path)
	if err != nil {
		return err
	}
	again, err := c.Run(ctx, schedule.Of(r, c.Digests))
	if err != nil {
		return err
	}
	if again.TraceHash != r.TraceHash {
		return fmt.Errorf("%s does not repeat the run that it records, which is a bug in seedfall: the trace hash was %s, and is now %s",
			path, r.TraceHash, again.TraceHash)
	}
	if c.saved, c.replays = append(c.saved, path), append(c.replays, replay); c.keepGoing {
		c.Note("found %s; saved as %s", report.Headline(r), path)
	}
	return nil
}

func (c *command) answer(seed uint64, found *Findings) error {
	summary := Summary{
		Version: Version, Seed: seed, Blocks: found.Blocks, Signals: found.Signals, Moments: found.Moments,
		LastDiscovery: found.LastDiscovery, Failures: []Saved{}, Stopped: found.Stopped,
	}
	for _, guest := range c.Setup.Guests {
		summary.TotalBlocks += guest.BlockCount()
	}
	ending, stories := found.Last, ""
	for i, f := range found.Failures {
		// A bug in the program comes before a run with no answer.
		if i == 0 || ending.Verdict != engine.Fail && f.First.Verdict == engine.Fail {
			ending = f.First
		}
		saved := Saved{Verdict: f.First.Verdict, Message: f.First.Message, Runs: f.Runs, Schedule: c.saved[i]}
		variants := f.variants.Besides(f.First)
		for _, v := range variants {
			saved.OtherMessages = append(saved.OtherMessages, v.Message)
		}
		summary.Failures = append(summary.Failures, saved)
		stories += "\n" + report.Run(f.First, c.replays[i]) +
			report.Paragraphs(report.Variants(variants, func(v failure.Variant) string { return text.Count(v.Count, "run") }))
	}
	outcome := "no failure"
	if len(found.Failures) > 0 {
		outcome = text.Count(len(found.Failures), "distinct failure")
	}
	notes := fmt.Sprintf("reached: %d of %d blocks and %s; the last news came in run %d\n",
		found.Blocks, summary.TotalBlocks, text.Count(found.Signals, "signal"), found.LastDiscovery)
	if found.Unlisted > 0 {
		notes += fmt.Sprintf("not listed: %s that failed for yet other causes\n", text.Count(found.Unlisted, "run"))
	}
	if found.Stopped != "" {
		notes += "stopped: " + found.Stopped
	}
	words := fmt.Sprintf("EXPLORED  %s from --seed %d, %s\n", text.Count(c.Runs(), "run"), seed, outcome) + report.Paragraphs(notes) + stories
	return c.Answer(words, struct {
		session.FinalRun
		Explore Summary `json:"explore"`
	}{c.FinalRun(ending), summary}, status.OfVerdict(ending.Verdict))
}
