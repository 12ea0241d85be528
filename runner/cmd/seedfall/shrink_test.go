package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report/likelihood"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/shrink"
)

// noise is faults that no store minds.
const noise = `clock_jump_per_sec: 30, short_read: 0.2, pause_per_sec: 5, pause_duration: { min: '1ms', max: '20ms' },`

var (
	noSync   = counter("log skips-fsync", "-puts=64 -port=7000", noise+"crash_per_sec: 1")
	tornTail = counter("log keeps-torn-tail", "-puts=30", "crash_on_io: 0.015, clock_jump_per_sec: 10")
)

func TestShrinkKeepsOnlyWhatMatters(t *testing.T) {
	t.Parallel()
	x := newBug(t, noSync)
	seed, failed := x.failing(func(r *engine.Result) bool { return len(r.Faults) >= 30 })
	e := x.alike(manifest.Shrink, "--seed", seed).expect(status.Failure, "--schedule seed-"+seed+".shrunk.json")
	t.Log(e.stderr)
	got := decode[shrink.Answer](e)
	if len(got.Faults) != 1 || got.Faults[0].Kind != plan.Crash || got.Faults[0].For != plan.Millisecond || !got.Shrink.Minimal ||
		got.Time > failed.Time/2 || !strings.Contains(got.Message, "was lost") {
		t.Errorf("got %s", e.stderr)
	}
	x.write("answer.json", e.stdout)
	for _, file := range []string{"seed-" + seed + ".shrunk.json", "answer.json"} {
		x.replay("--schedule", file, "-q").expect(status.Failure, got.TraceHash)
	}

	cut := decode[shrink.Answer](x.alike(manifest.Shrink, "--seed", seed, "--budget", "4").expect(status.Failure, "budget is spent"))
	if cut.Runs != 4 || cut.Shrink.Minimal || len(cut.Faults) >= len(failed.Faults) {
		t.Errorf("with a budget of 4: %d runs, %d faults, %+v", cut.Runs, len(cut.Faults), cut.Shrink)
	}
}

// The store fails as soon as it restarts with a checker that exits 1, which a shrinker must not take for the lost write.
func TestShrinkKeepsTheSameFailure(t *testing.T) {
	t.Parallel()
	x := newBug(t, `{
		nodes: {
			a: { binary: 'probe', args: ['serve', 'log'], checker: { binary: 'probe', args: ['unknown'] } },
			db: { binary: 'probe', args: ['serve', 'log', 'skips-fsync'] },
		},
		workload: { binary: 'probe', args: ['client'] },
	}`)
	x.write("two.json", `{"version": 1, "seed": 1, "faults": [
		{"at": "10ms", "kind": "crash", "node": "a", "for": "170ms"},
		{"at": "100ms", "kind": "crash", "node": "db", "for": "1ms"}]}`)
	got := decode[shrink.Answer](x.tool(manifest.Shrink, "--schedule", "two.json", "--json").expect(status.Failure))
	if len(got.Faults) != 1 || got.Faults[0].Node != "db" || !strings.Contains(got.Message, "was lost") {
		t.Errorf("got %q under %+v", got.Message, got.Faults)
	}
}

// Each pause shifts all that follows, so a crash tears a write only if the pauses before it stay.
func TestShrinkLeavesFaultsThatOnlyLineOthersUp(t *testing.T) {
	t.Parallel()
	x := newBug(t, counter("log keeps-torn-tail", "", "crash_per_sec: 4, pause_per_sec: 30, pause_duration: { min: '5ms', max: '20ms' }"))
	var got shrink.Answer
	x.failing(func(r *engine.Result) bool {
		got = decode[shrink.Answer](x.tool(manifest.Shrink, "--seed", fmt.Sprint(r.Seed), "--json").expect(status.Failure))
		if t.Logf("seed %d: %d faults became %d of seed %d", r.Seed, len(r.Faults), len(got.Faults), got.Seed); len(got.Faults) != 2 {
			t.Fatalf("got %+v", got.Faults)
		}
		return got.Seed != r.Seed
	})
	x.replay("--schedule", fmt.Sprintf("seed-%d.shrunk.json", got.Shrink.FromSeed), "-q").expect(status.Failure, got.TraceHash)
}

func TestShrinkSimplifiesPreemptionAndTheWorkload(t *testing.T) {
	t.Parallel()
	x := newBug(t, alone("race", "preempt: { strategy: 'random' }"))
	seed, _ := x.failing(nil)
	race := decode[shrink.Answer](x.tool(manifest.Shrink, "--seed", seed, "--json").expect(status.Failure))
	if until := race.Overrides.PreemptUntil[plan.WorkloadName]; until == 0 || until > race.Time/10 {
		t.Errorf("the race needs preemption until %v of %v", until, race.Time)
	}
	x.replay("--schedule", "seed-"+seed+".shrunk.json", "-q").expect(status.Failure, race.TraceHash)

	x.configure(counter("log skips-fsync", "-puts=64 -port=7000 -audit", "crash_per_sec: 1") + ` + { preempt: { strategy: 'pct' } }`)
	seed, _ = x.failing(nil)
	lost := decode[shrink.Answer](x.tool(manifest.Shrink, "--seed", seed, "--json").expect(status.Failure, "Preemption is off on 2 machines."))
	if args := lost.Overrides.Args; len(args) == 0 || slices.Contains(args, "-puts=64") || !slices.Contains(args, "-port=7000") {
		t.Errorf("the workload is %q", args)
	}
	x.replay("--schedule", "seed-"+seed+".shrunk.json", "-q").expect(status.Failure, lost.TraceHash)
}

// A client that cannot reach db tries for ever, and so the run ends only at its duration.
func TestShrinkCutsTheDurationOfATimeout(t *testing.T) {
	t.Parallel()
	x := newBug(t, counter("log", "-puts=4", "")+` + { duration: '10s', nodes+: { db+: { restart: 'never' } } }`)
	x.write("kill.json", `{"version": 1, "seed": 1, "faults": [{"at": "10ms", "kind": "kill", "node": "db"}]}`)
	e := x.tool(manifest.Shrink, "--schedule", "kill.json", "--json").expect(status.NoAnswer, "duration is now ")
	got := decode[shrink.Answer](e)
	if got.Verdict != engine.Timeout || got.Overrides.Duration > plan.Second || got.Time > 2*plan.Second {
		t.Errorf("got %s", e.stderr)
	}
	x.replay("--schedule", "seed-1.shrunk.json", "-q").expect(status.NoAnswer, got.TraceHash)
	x.configure(counter("log", "-puts=4", ""))
	x.replay("--schedule", "seed-1.shrunk.json", "-q").expect(status.Pass)
}

func TestShrinkKeepsItsBestIfTheWatchdogStopsIt(t *testing.T) {
	x := newTarget(t, endlessUnlessCrashed)
	x.tool(manifest.Shrink, "--seed", "7", "--watchdog", "2s").expect(status.NoAnswer, "best schedule so far in seed-7.shrunk.json", "by the watchdog")
	x.replay("--schedule", "seed-7.shrunk.json", "-q").expect(status.Failure, "checker: giving up")
}

func TestAFailingTestShowsItsFailureShrunk(t *testing.T) {
	t.Parallel()
	x := newBug(t, noSync)
	x.sweep(4)
	x.judge().expect(status.Failure, "Shrunk from ", " faults to 1", "--schedule bazel-testlogs/svc/sim/test.outputs/seed-")
	seed, _ := x.failing(nil)
	x.replay("--schedule", "outputs/seed-"+seed+"/shrunk.json", "-q").expect(status.Failure, "faults: crash 1\n")
}

func TestCauseNamesBothCrashesOfATornTail(t *testing.T) {
	t.Parallel()
	x := newBug(t, tornTail)
	seed, _ := x.failing(nil)
	e := x.tool(manifest.Cause, "--seed", seed, "--json").expect(status.Failure)
	t.Log(e.stderr)
	c := decode[likelihood.Chart](e)
	if len(c.Needed) != 2 {
		t.Fatalf("got %s", e.stderr)
	}
	for _, crash := range c.Needed {
		if crash.Kind != plan.CrashOnIO || !slices.ContainsFunc(c.Jumps, func(j likelihood.Jump) bool {
			return j.Exact && j.Before.At == crash.At && j.Before.High < j.After.Low && strings.Contains(j.Events[len(j.Events)-1].Text, "POWER LOSS")
		}) {
			t.Errorf("no jump at %+v in %s", crash, e.stderr)
		}
	}
	if len(c.Jumps) != 2 {
		t.Errorf("want no other jump, got %s", e.stderr)
	}
	x.alike(manifest.Cause, "--seed", seed, "--budget", "150").expect(status.Failure, "Stopped early", `"runs":150`)
}

func TestCauseStopsOnceItHasNamedACrash(t *testing.T) {
	t.Parallel()
	x := newBug(t, counter("log skips-fsync", "", "crash_per_sec: 0.5"))
	seed, _ := x.failing(nil)
	e := x.alike(manifest.Cause, "--seed", seed).expect(status.Failure)
	t.Log(e.stderr)
	c := decode[likelihood.Chart](e)
	if len(c.Needed) != 1 || len(c.Jumps) != 1 || c.Jumps[0].Before.At != c.Needed[0].At || c.Runs > 150 {
		t.Errorf("got %s", e.stderr)
	}
}

func TestShrinkKeepsTheMessageAndQuotesOtherDetails(t *testing.T) {
	t.Parallel()
	onNode := func(command string) string {
		return alone("dice", fmt.Sprintf("nodes: { db: { binary: 'probe', args: %s } }", words(command)))
	}
	x := newBug(t, onNode("late"))
	x.write("jumps.json", `{"version": 1, "seed": 1, "faults": [
		{"at": "200ms", "kind": "clock_jump", "node": "db", "by": "1s"},
		{"at": "400ms", "kind": "clock_jump", "node": "db", "by": "1s"},
		{"at": "600ms", "kind": "clock_jump", "node": "db", "by": "1s"}]}`)
	e := x.tool(manifest.Shrink, "--schedule", "jumps.json", "--json").expect(status.Failure, "other details. The original had:")
	got := decode[shrink.Answer](e)
	if was := got.Shrink.Original; len(got.Faults) != 1 || !strings.Contains(got.Explanation, "1") ||
		!strings.Contains(was.Explanation, "3") || !strings.Contains(e.stderr, was.Explanation) {
		t.Errorf("got %s", e.stderr)
	}

	x.configure(onNode("late panics"))
	e = x.tool(manifest.Shrink, "--schedule", "jumps.json", "--json").expect(status.Failure)
	if got = decode[shrink.Answer](e); len(got.Faults) != 2 || got.Message != "panic: the clock keeps jumping" || got.Shrink.Original != nil {
		t.Errorf("got %s", e.stderr)
	}
}
