// Package verify gathers the evidence that a bug is fixed: its run passes, so does a sweep of enough fresh seeds, runs
// repeat, and the test would have noticed otherwise.
package verify

import (
	"context"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/pin"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

// Version is the version of a Proof as JSON.
const Version = 1

// Proof is what verify has checked.
type Proof struct {
	Version int `json:"version"`
	// Verdict is the Outcome of the first check that did not pass.
	Verdict Outcome `json:"verdict"`
	Checks  []Check `json:"checks"`
	// Seeds is how many fresh seeds run, from FirstSeed on. They are enough to find, with this Confidence, a bug that
	// fails this Rate of all seeds.
	Seeds      int              `json:"seeds"`
	FirstSeed  uint64           `json:"first_seed"`
	Rate       float64          `json:"rate"`
	Confidence float64          `json:"confidence"`
	Runs       int              `json:"runs"`
	Digests    schedule.Digests `json:"digests"`
	// Warnings are signs that the checks, or the test, prove less than they seem to.
	Warnings []string `json:"warnings,omitempty"`
	// Run is the one that made a check fail, if any did.
	Run      *engine.Result `json:"run,omitempty"`
	Markdown string         `json:"markdown"`
}

// Check is one step of a Proof.
type Check struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail"`
}

// Outcome is how a Check went.
type Outcome string

// The outcomes.
const (
	Pass    Outcome = "pass"
	Fail    Outcome = "fail"
	Unknown Outcome = "unknown"
)

var (
	outcomes = map[status.Code]Outcome{status.Pass: Pass, status.Failure: Fail, status.NoAnswer: Unknown}
	codes    = map[Outcome]status.Code{Pass: status.Pass, Fail: status.Failure, Unknown: status.NoAnswer}
)

// seedsFor returns how many seeds must pass before a bug that fails a share of them would have shown, with some confidence.
func seedsFor(rate, confidence float64) float64 {
	// Rounding must not ask for one more when the quotient is whole.
	return max(1, math.Ceil(math.Log1p(-confidence)/math.Log1p(-rate)-1e-9))
}

type verifier struct {
	*session.Session
	Proof
	twice    int
	sabotage []plan.Sabotage
	// ownSeeds are the test's, if they are known.
	ownSeeds []uint64
	tally    tally
	// replay repeats Proof.Run, if a seed is enough for that.
	replay string
	// report is the sweep's report, if every seed passed but the sweep as a whole did not.
	report string
}

type step struct {
	name  string
	check func(ctx context.Context) (Outcome, string, error)
}

func (v *verifier) steps() (steps []step) {
	if v.Given != nil {
		steps = append(steps, step{"The failing run", v.runGiven})
	}
	pins := v.findPins()
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		steps = append(steps, step{"Pin " + name, func(ctx context.Context) (Outcome, string, error) { return v.playPin(ctx, pins[name]) }})
	}
	steps = append(steps, step{"Fresh seeds", v.runFreshSeeds})
	if len(v.ownSeeds) > 0 {
		steps = append(steps, step{"The test's seeds", v.runOwnSeeds})
	}
	steps = append(steps, step{"Properties", v.judgeProperties})
	if v.twice > 0 {
		steps = append(steps, step{"Determinism", v.runTwice})
	}
	for _, s := range v.sabotage {
		steps = append(steps, step{"Sabotage: " + string(s), func(ctx context.Context) (Outcome, string, error) { return v.runSabotaged(ctx, s) }})
	}
	return steps
}

// findPins returns the files of the pins to play, by name, and warns of those that the test does not play.
func (v *verifier) findPins() map[string]string {
	pins := map[string]string{}
	maps.Copy(pins, v.Manifest.Pins)
	for _, u := range pin.FindUnplayed(v.Manifest, v.Setup.Plan, v.Proof.Digests) {
		v.Warnings = append(v.Warnings, fmt.Sprintf("WARNING: THE TEST DOES NOT PLAY THE PIN %s. Add %s to the pins of %s.",
			u.Name, fmt.Sprintf(v.Manifest.Hints.PinPattern, u.Pattern), v.Manifest.Label))
		if u.Own {
			pins[u.Name] = u.File
		}
	}
	return pins
}

// prove makes each check in turn, until one does not pass.
func (v *verifier) prove(ctx context.Context) error {
	if err := v.expect(); err != nil {
		return err
	}
	v.Verdict = Pass
	for _, s := range v.steps() {
		v.Progress.Say("%s", s.name)
		before := v.Runner.Runs()
		outcome, detail, err := s.check(ctx)
		if experiment.Stopped(err) {
			outcome, detail = Unknown, fmt.Sprintf("stopped after %s: %s", text.Count(v.Runner.Runs()-before, "run"), session.Reason(err))
		} else if err != nil {
			return err
		}
		if outcome == Pass && detail == "" {
			continue
		}
		if v.Checks = append(v.Checks, Check{s.name, outcome, detail}); outcome != Pass {
			v.Verdict = outcome
			break
		}
	}
	v.Runs = v.Runner.Runs()
	return nil
}

// failWith ends a check because of a run that did not pass.
func (v *verifier) failWith(r *engine.Result, what string) (Outcome, string, error) {
	v.Run = r
	return outcomes[status.OfVerdict(r.Verdict)], fmt.Sprintf("%s gives %s: %s", what, r.Verdict, report.Headline(r)), nil
}

func (v *verifier) failWithSeed(r *engine.Result) (Outcome, string, error) {
	v.replay = v.Manifest.Commands.Replay(r)
	return v.failWith(r, fmt.Sprintf("seed %d", r.Seed))
}

func (v *verifier) runGiven(ctx context.Context) (Outcome, string, error) {
	var r *engine.Result
	if _, err := v.Each(ctx, 1, func(ctx context.Context, _ int) (err error) {
		r, err = v.Runner.Run(ctx, v.Given)
		return err
	}); err != nil {
		return "", "", err
	}
	switch {
	case v.Given.Faults == nil && !v.tally.addIfPassed(r):
		return v.failWithSeed(r)
	case r.Verdict != engine.Pass:
		return v.failWith(r, "the schedule")
	case v.Given.Faults == nil:
		return Pass, fmt.Sprintf("seed %d passes, under %s", r.Seed, text.Count(len(r.Faults), "fault")), nil
	case len(r.Faults) < len(v.Given.Faults):
		return Pass, fmt.Sprintf("the schedule passes, but only %d of its %s struck, so that says little", len(r.Faults),
			text.Count(len(v.Given.Faults), "fault")), nil
	}
	return Pass, fmt.Sprintf("the schedule passes, and its %s struck", text.Count(len(r.Faults), "fault")), nil
}

func (v *verifier) playPin(ctx context.Context, file string) (Outcome, string, error) {
	p, err := schedule.ReadPin(file, v.Setup.Plan)
	if err != nil {
		return "", "", err
	}
	o, err := pin.Check(ctx, v.Runner, p)
	switch {
	case err != nil:
		return "", "", err
	case o.State == pin.Stale:
		return Unknown, "stale: " + o.Why, nil
	case o.State == pin.Fail:
		v.Run = o.Run
		return Fail, fmt.Sprintf("variation %d gives %s%s", o.Tries, report.Headline(o.Run), o.OtherFailureNote()), nil
	}
	return Pass, fmt.Sprintf("%s pass; %d failed when it was made", text.Count(o.Tries, "variation"), p.Failed), nil
}

// freshRuns returns a function that gives the schedule of the i'th fresh seed.
func (v *verifier) freshRuns(o plan.Overrides) func(i int) *schedule.Schedule {
	return func(i int) *schedule.Schedule { return &schedule.Schedule{Seed: v.FirstSeed + uint64(i), Overrides: o} }
}

// firstOf does n runs, and returns the result of the first that matches.
func (v *verifier) firstOf(ctx context.Context, n int, run func(i int) *schedule.Schedule, match func(*engine.Result) bool) (*engine.Result, error) {
	v.Progress.Expect(v.Runner.Runs() + n + 2*v.twice)
	results := make([]*engine.Result, n)
	i, err := v.First(ctx, n, func(ctx context.Context, i int) (bool, error) {
		r, err := v.Runner.Run(ctx, run(i))
		if err == nil && match(r) {
			results[i] = r
		}
		return results[i] != nil, err
	})
	if i < 0 {
		return nil, err
	}
	return results[i], nil
}

func (v *verifier) runFreshSeeds(ctx context.Context) (Outcome, string, error) {
	r, err := v.firstOf(ctx, v.Seeds, v.freshRuns(plan.Overrides{}), func(r *engine.Result) bool { return !v.tally.addIfPassed(r) })
	if r != nil {
		return v.failWithSeed(r)
	}
	return Pass, fmt.Sprintf("%s from %d on pass; a bug that fails %.4g%% of seeds would have shown, with %.6g%% confidence",
		text.Count(v.Seeds, "seed"), v.FirstSeed, 100*v.Rate, 100*v.Confidence), err
}

func (v *verifier) runTwice(ctx context.Context) (Outcome, string, error) {
	results := make([]*engine.Result, 2*v.twice)
	if _, err := v.Each(ctx, len(results), func(ctx context.Context, i int) (err error) {
		results[i], err = v.Runner.Run(ctx, &schedule.Schedule{Seed: v.FirstSeed + uint64(i/2)})
		return err
	}); err != nil {
		return "", "", err
	}
	for pair := range slices.Chunk(results, 2) {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			return Unknown, fmt.Sprintf("two runs of seed %d differ, which is a bug in seedfall; see %s --seed %[1]d --check",
				pair[0].Seed, v.Manifest.Commands.Line(manifest.Replay)), nil
		}
	}
	return Pass, text.Count(v.twice, "seed") + " ran twice, with the same trace", nil
}

// runSabotaged breaks the nodes on purpose, and passes if some fresh seed then fails.
func (v *verifier) runSabotaged(ctx context.Context, s plan.Sabotage) (Outcome, string, error) {
	r, err := v.firstOf(ctx, v.Seeds, v.freshRuns(plan.Overrides{Sabotage: s}), func(r *engine.Result) bool { return r.Verdict == engine.Fail })
	if r == nil {
		return Fail, fmt.Sprintf("none of %s failed, so the test does not notice this loss; it may need more crashes or more checks",
			text.Count(v.Seeds, "seed")), err
	}
	return Pass, fmt.Sprintf("caught within %s: %s", text.Count(int(r.Seed-v.FirstSeed)+1, "seed"), report.Headline(r)), nil
}
