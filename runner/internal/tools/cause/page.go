package cause

import (
	"context"

	"github.com/seedfall/seedfall/runner/internal/report/likelihood"
	"github.com/seedfall/seedfall/runner/internal/report/page"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

// pageFlags are --report, and the --schedule that the page's command repeats.
type pageFlags struct{ report, schedule string }

// save writes the chart beside the run's timeline, if that was asked for. The chart of a search that was stopped is
// worth keeping too.
func (f *pageFlags) save(ctx context.Context, s *session.Session, c *likelihood.Chart) error {
	if f.report == "" {
		return nil
	}
	recorded := &page.Recorder{}
	result, err := s.Finish(context.WithoutCancel(ctx), s.Start(s.Given, recorded.Add))
	if err != nil {
		return err
	}
	html := page.OfRun(s.Manifest, s.Setup.Plan, result, recorded, f.schedule)
	html.Runs[0].Cause = c
	if err := html.Save(s.Manifest.UserPath(f.report)); err != nil {
		return status.Badf("--report: %w", err)
	}
	return nil
}
