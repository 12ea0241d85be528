// Package cause finds the moments at which a failure became likely. From moments along the failing run it forks many
// futures: copies that go on with other random choices. It counts those that fail in the same way, and bisects wherever
// that share rises.
package cause

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/report/likelihood"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
	"github.com/seedfall/seedfall/runner/internal/tools/shrink"
)

// defaultFutures is how many futures a moment gets at least.
const defaultFutures = 8

const (
	// While it is unclear whether a rise is real, its ends get more futures, up to maxGrowth times the first number.
	maxGrowth = 48
	// leastRise is the smallest rise in the chance that a test waits for. At a fault that the failure needs, even a
	// smaller one is worth the wait.
	leastRise, leastRiseAtFault = 0.15, 0.05
	// gridPoints are spread evenly over the run.
	gridPoints = 8
	// maxSuspects bounds how many of the needed faults are sampled just before and just after.
	maxSuspects = 6
	// maxEvents bounds the events of a Jump, and those of one instant that are remembered.
	maxEvents = 4
)

type search struct {
	runner  *experiment.Runner
	failed  *engine.Result
	run     *schedule.Schedule
	futures int
	events  []trace.Event
	// moments are the times just before and just after each event. The last is after the end.
	moments []plan.Duration
	points  map[plan.Duration]*likelihood.Point
	// outcomes says, for each future of each point, whether it failed in the same way.
	outcomes map[plan.Duration][]bool
	// rises are the significant rises found so far. Those that are not final are still to be bisected.
	rises []rise
}

// rise is a span of time over which the chance of the failure goes up.
type rise struct {
	from, to plan.Duration
	final    bool
}

// Find measures the chance of a run's failure over time. If the budget runs out or ctx ends, it returns the chart so
// far and no error.
func Find(ctx context.Context, runner *experiment.Runner, failed *engine.Result, futures int) (*likelihood.Chart, error) {
	s := &search{
		runner: runner, failed: failed, run: schedule.Of(failed, schedule.Digests{}), futures: futures,
		points: map[plan.Duration]*likelihood.Point{}, outcomes: map[plan.Duration][]bool{},
	}
	c := emptyChart(failed)
	err := s.recordEvents(ctx)
	if err == nil {
		c.Needed, err = s.needed(ctx)
	}
	if err == nil {
		err = s.findRises(ctx, c.Needed)
	}
	for err == nil && slices.ContainsFunc(s.rises, func(r rise) bool { return !r.final }) {
		err = s.narrow(ctx)
	}
	if err == nil {
		err = s.fillChart(ctx)
	}
	if experiment.Stopped(err) {
		c.Stopped, err = session.Reason(err), nil
	}
	for _, at := range s.times() {
		c.Points = append(c.Points, *s.points[at])
	}
	slices.SortFunc(s.rises, func(a, b rise) int { return cmp.Compare(a.from, b.from) })
	for _, r := range s.rises {
		c.Jumps = append(c.Jumps, s.jump(r))
	}
	c.Runs = runner.Runs()
	return c, err
}

// emptyChart returns the chart of a run, with nothing on it.
func emptyChart(r *engine.Result) *likelihood.Chart {
	return &likelihood.Chart{
		Version: likelihood.Version, Seed: r.Seed, Verdict: r.Verdict, TraceHash: r.TraceHash, Message: r.Message, Time: r.Time,
		Points: []likelihood.Point{}, Jumps: []likelihood.Jump{}, Needed: []plan.Fault{},
	}
}

// recordEvents lists the run's events. A world cannot branch at time 0, so the first moment is a nanosecond later.
func (s *search) recordEvents(ctx context.Context) error {
	const longestText = 300
	s.moments = []plan.Duration{1}
	_, err := s.runner.Finish(ctx, s.runner.Start(s.run, func(e trace.Event) {
		if n := len(s.events); e.At > 0 && (n < maxEvents || s.events[n-maxEvents].At != e.At || e.Kind == trace.Fault) {
			e.Text = text.Clip(e.Text, longestText)
			s.events = append(s.events, e)
			s.moments = append(s.moments, e.At, e.At+1)
		}
	}))
	s.moments = append(s.moments, s.failed.Time+1)
	slices.Sort(s.moments)
	s.moments = slices.Compact(s.moments)
	return err
}

// needed returns the faults that shrinking keeps, as they struck in the run itself.
func (s *search) needed(ctx context.Context) ([]plan.Fault, error) {
	// Shrinking gets an eighth of the budget, and the chart the rest.
	if whole := s.runner.Budget; whole > 0 {
		s.runner.Budget = min(whole, s.runner.Runs()+1+whole/8)
		defer func() { s.runner.Budget = whole }()
	}
	small, summary, err := shrink.Shrink(ctx, s.runner, s.failed, shrink.Removal)
	return slices.DeleteFunc(append([]plan.Fault{}, s.failed.Faults...), func(f plan.Fault) bool {
		return !summary.Minimal || !slices.ContainsFunc(small.Faults, func(g plan.Fault) bool {
			return f.Kind == g.Kind && f.Node == g.Node && f.Op == g.Op && (f.Op != 0 || f.At == g.At)
		})
	}), err
}

func (s *search) times() []plan.Duration { return slices.Sorted(maps.Keys(s.points)) }

// sample forks more futures at a time, until it has that many. Every time uses the same salts, which reduces the noise
// in comparing two.
func (s *search) sample(ctx context.Context, at plan.Duration, futures int) error {
	p := likelihood.Point{At: at}
	if s.points[at] != nil {
		p = *s.points[at]
	}
	if p.Futures >= futures {
		return nil
	}
	s.runner.Progress.Say("forking at %s", report.Time(at))
	var err error
	if at > s.failed.Time {
		p.Futures, p.Failed = futures, futures // The run has ended, and has no other future.
		s.outcomes[at] = slices.Repeat([]bool{true}, futures)
	} else {
		err = s.fork(ctx, &p, futures-p.Futures)
	}
	if p.Futures > 0 {
		p.Estimate()
		s.points[at] = &p
	}
	return err
}

func (s *search) fork(ctx context.Context, p *likelihood.Point, more int) error {
	if !s.runner.FromStart {
		// Take one snapshot here first, or each parallel future would run up to this time by itself.
		w, err := s.runner.Fork(ctx, s.run, p.At)
		if err != nil {
			return err
		}
		w.Close()
	}
	failed, passed := make([]bool, more), make([]bool, more)
	done, err := s.runner.Each(ctx, more, func(ctx context.Context, i int) error {
		w, err := s.runner.Fork(ctx, s.run, p.At)
		if err != nil {
			return err
		}
		w.Branch(uint32(p.Futures + i + 1))
		r, err := s.runner.Finish(ctx, w)
		if err == nil {
			failed[i], passed[i] = failure.Same(r, s.failed), r.Verdict == engine.Pass
		}
		return err
	})
	s.outcomes[p.At] = append(s.outcomes[p.At], failed[:done]...)
	for i := range done {
		if p.Futures++; failed[i] {
			p.Failed++
		} else if !passed[i] {
			p.Other++
		}
	}
	return err
}

// risesBetween reports whether the chance goes up between two times. It forks only as many futures as it takes to tell.
func (s *search) risesBetween(ctx context.Context, from, to plan.Duration, least float64) (bool, error) {
	for t := (riseTest{least: least}); t.pairs < s.futures*maxGrowth; {
		for _, at := range []plan.Duration{from, to} {
			if len(s.outcomes[at]) > t.pairs {
				continue
			}
			// A few at a time, so that they can run at once.
			if err := s.sample(ctx, at, max(s.futures, t.pairs+max(4, t.pairs/8))); err != nil {
				return false, err
			}
		}
		if t.add(s.outcomes[from][t.pairs], s.outcomes[to][t.pairs]); t.rose() {
			return true, nil
		} else if t.pairs >= s.futures && t.hopeless() {
			break
		}
	}
	return false, nil
}

// findRises tests for a rise at each needed fault, and then over each stretch of the run between those that have one.
func (s *search) findRises(ctx context.Context, needed []plan.Fault) error {
	for _, f := range needed[max(0, len(needed)-maxSuspects):] {
		r := rise{f.At, f.At + 1, true}
		if f.At == 0 || slices.Contains(s.rises, r) {
			continue
		}
		if rose, err := s.risesBetween(ctx, r.from, r.to, leastRiseAtFault); err != nil {
			return err
		} else if rose {
			s.rises = append(s.rises, r)
		}
	}
	from := s.moments[0]
	for _, next := range append(slices.Clone(s.rises), rise{from: s.failed.Time + 1}) {
		if from < next.from {
			if rose, err := s.risesBetween(ctx, from, next.from, leastRise); err != nil {
				return err
			} else if rose {
				s.rises = append(s.rises, rise{from: from, to: next.from})
			}
		}
		from = next.to
	}
	return nil
}

// fillChart samples the moments of an even grid that have no point near them.
func (s *search) fillChart(ctx context.Context) error {
	step := (s.failed.Time + 1) / gridPoints
	for i := range plan.Duration(gridPoints) {
		k, _ := slices.BinarySearch(s.moments, step*i)
		if at := s.moments[k]; !slices.ContainsFunc(s.times(), func(t plan.Duration) bool { return max(t-at, at-t) < step/2 }) {
			if err := s.sample(ctx, at, s.futures); err != nil {
				return err
			}
		}
	}
	return nil
}

// narrow bisects the largest rise that is not final. If neither half has a significant rise, the rise is gradual, and
// it becomes final as it is.
func (s *search) narrow(ctx context.Context) error {
	height := func(r rise) float64 {
		if r.final {
			return -1
		}
		return s.points[r.to].Chance - s.points[r.from].Chance
	}
	r := slices.MaxFunc(s.rises, func(a, b rise) int { return cmp.Compare(height(a), height(b)) })
	var halves []rise
	if middle, splits := s.middle(r); splits {
		for _, half := range []rise{{from: r.from, to: middle}, {from: middle, to: r.to}} {
			if rose, err := s.risesBetween(ctx, half.from, half.to, leastRise); err != nil {
				return err
			} else if rose {
				halves = append(halves, half)
			}
		}
	}
	if len(halves) == 0 {
		halves = []rise{{r.from, r.to, true}}
	}
	i := slices.Index(s.rises, r)
	s.rises = slices.Replace(s.rises, i, i+1, halves...)
	return nil
}

// middle returns the moment at which to split a rise: beside a fault if there is one, as faults are the likely causes.
func (s *search) middle(r rise) (at plan.Duration, ok bool) {
	var inside []plan.Duration
	for _, f := range s.failed.Faults {
		for _, at := range []plan.Duration{f.At, f.At + 1} {
			if r.from < at && at < r.to {
				inside = append(inside, at)
			}
		}
	}
	if len(inside) == 0 {
		inside = s.inside(r)
	}
	if len(inside) == 0 {
		return 0, false
	}
	return inside[len(inside)/2], true
}

func (s *search) inside(r rise) []plan.Duration {
	first, _ := slices.BinarySearch(s.moments, r.from+1)
	end, _ := slices.BinarySearch(s.moments, r.to)
	return s.moments[first:end]
}

func (s *search) jump(r rise) likelihood.Jump {
	index := func(at plan.Duration) int {
		i, _ := slices.BinarySearchFunc(s.events, at, func(e trace.Event, at plan.Duration) int { return cmp.Compare(e.At, at) })
		return i
	}
	between := append([]trace.Event{}, s.events[index(r.from):index(r.to)]...)
	// Faults are what a reader looks for, so they are the last to be left out.
	for i := len(between) - 1; i >= 0 && len(between) > maxEvents; i-- {
		if between[i].Kind != trace.Fault {
			between = slices.Delete(between, i, i+1)
		}
	}
	return likelihood.Jump{
		Before: *s.points[r.from], After: *s.points[r.to], Events: between[:min(len(between), maxEvents)],
		Between: index(r.to) - index(r.from), Exact: len(s.inside(r)) == 0,
	}
}
