package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/report/page"
	"github.com/seedfall/seedfall/runner/internal/report/summaryfile"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
)

// SummaryFile and pageFile are the reports among a test's outputs.
const SummaryFile, pageFile = "summary.json", "report.html"

// maxRuns is how many failures report.html shows in full. It lists the rest.
const maxRuns = 50

// shrunkRun runs a shrunk schedule again to record its timeline. If time runs out, the page shows only the end of the
// trace.
func shrunkRun(ctx context.Context, runner *experiment.Runner, r *engine.Result, from page.Source) *page.Run {
	recorded := &page.Recorder{}
	if _, err := runner.Finish(ctx, runner.Watch(schedule.Of(r, schedule.Digests{}), recorded.Add)); err != nil {
		recorded = nil
	}
	return page.NewRun(from, runner.Setup.Plan, r, recorded)
}

// shrunkRuns is what came of shrinking a test's failures. err is why some may be missing.
type shrunkRuns struct {
	runs map[*report.Failure]*page.Run
	err  error
}

// whyNot explains a missing run, of the failure at an index. The error's own text stays out, as it may name the host's paths.
func (s shrunkRuns) whyNot(index, tried int) string {
	switch {
	case index >= tried:
		return fmt.Sprintf("a test shrinks only its first %d failures", tried)
	case s.err != nil:
		return "shrinking stopped with an error, which the test's log gives"
	}
	return "the test's timeout left no time for it"
}

// writeReports writes summary.json and report.html. traces are by seed, for those that were run again.
func writeReports(dir string, m *manifest.Manifest, judged *report.Summary, collector *summaryfile.Collector,
	traces map[uint64]*page.Recorder, shrunk shrunkRuns,
) error {
	p, err := manifest.ReadPlan(m.Plan)
	if err != nil {
		return err
	}
	html := &page.Page{Label: judged.Label, Summary: collector.Summary(judged)}
	failures := judged.Failures()
	for i, f := range failures[:min(len(failures), maxRuns)] {
		from := page.Source{Commands: m.Commands}
		run := page.NewRun(from, p, f.First, traces[f.First.Seed])
		if run.Shrunk = shrunk.runs[f]; run.Shrunk != nil {
			html.Summary.Failures[i].ShrunkCommand = run.Shrunk.Command
		} else if run.NotShrunk = whyUnshrinkable(f.First); run.NotShrunk == "" {
			run.NotShrunk, run.ShrinkCommand = shrunk.whyNot(i, len(judged.Detailed())), from.Line(f.First, manifest.Shrink)
		}
		html.Runs = append(html.Runs, run)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return errors.Join(html.Summary.Save(filepath.Join(dir, SummaryFile)), html.Save(filepath.Join(dir, pageFile)))
}
