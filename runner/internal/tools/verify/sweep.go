package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/input/seeds"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/sweep"
)

// This file hands runs to the Summary that judges a sweep, so that verify cannot approve what a sweep would reject.

// tally is a Summary that runs are added to as they end. What it says does not depend on their order.
type tally struct {
	mu sync.Mutex
	*report.Summary
}

func (v *verifier) expect() (err error) {
	v.tally.Summary, _, err = sweep.Expect(v.Manifest) // The runner judges golden files.
	return err
}

// addIfPassed adds a run if it passed, and reports whether it did.
func (t *tally) addIfPassed(r *engine.Result) bool {
	if r.Verdict != engine.Pass {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Add(r)
	return true
}

// runOwnSeeds runs the test's own seeds. It starts a new tally, so that properties are then judged on these seeds
// alone, as in the test.
func (v *verifier) runOwnSeeds(ctx context.Context) (Outcome, string, error) {
	if err := v.expect(); err != nil {
		return "", "", err
	}
	r, err := v.firstOf(ctx, len(v.ownSeeds), func(i int) *schedule.Schedule { return &schedule.Schedule{Seed: v.ownSeeds[i]} },
		func(r *engine.Result) bool { return !v.tally.addIfPassed(r) })
	if r != nil {
		return v.failWithSeed(r)
	}
	return Pass, fmt.Sprintf("%s pass (%s)", text.Count(len(v.ownSeeds), "seed"), text.List(seeds.Ranges(v.ownSeeds), 8)), err
}

// judgeProperties checks that the properties ran and held over all the seeds. Its detail is "" if there are none.
func (v *verifier) judgeProperties(context.Context) (Outcome, string, error) {
	v.Warnings = append(v.Warnings, v.tally.Notices()...)
	if code := v.tally.Status(); code != status.Pass {
		headline, _, _ := strings.Cut(v.tally.Text(), "\n")
		v.report = v.tally.Text()
		if unmet := v.tally.Unmet(); len(unmet) > 0 {
			headline = text.List(unmet, 3)
		}
		return outcomes[code], headline, nil
	}
	all := v.tally.PropertyStatuses()
	if len(all) == 0 {
		return Pass, "", nil
	}
	total := len(all)
	met := len(slices.DeleteFunc(all, func(s report.PropertyStatus) bool { return s.Shortfall != "" }))
	if met < total {
		return Pass, fmt.Sprintf("%d of %d met; the rest are waived or a third party's", met, total), nil
	}
	return Pass, fmt.Sprintf("%d of %d met", met, total), nil
}
