package main

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report/summaryfile"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/shrink"
)

// leaky is a config whose node leaks a goroutine when it recovers from a crash, unless it is fixed.
func leaky(leaks, trait string) string {
	return fmt.Sprintf(`{
		nodes: { db: { binary: 'probe', args: ['recovers', '%s'] } },
		workload: { binary: 'probe', args: ['recovers', 'exits'] },
		faults: { crash_per_sec: 0.3, clock_jump_per_sec: 2, restart_delay: { min: '1ms', max: '10ms' } },
		%s
	}`, trait, leaks)
}

func TestALeakWarnsByDefault(t *testing.T) {
	t.Parallel()
	x := newBug(t, leaky("", "leaks"))
	x.sweep(5)
	t.Log(x.judge().expect(status.Pass, "WARNING: GOROUTINES CAN NEVER RUN AGAIN", "1 goroutine on db can never run again", "--seed").stdout)
	var summary summaryfile.Summary
	if err := json.Unmarshal([]byte(x.read("outputs/summary.json")), &summary); err != nil || len(summary.Leaks) != 1 {
		t.Fatal(err, summary.Leaks)
	}
	x.replay("--seed", fmt.Sprint(summary.Leaks[0].Seed), "-q").expect(status.Pass, "WARNING: 1 goroutine on db", summary.Leaks[0].Where)
}

func TestTheToolsWorkOnALeak(t *testing.T) {
	t.Parallel()
	const fail, message = "leaks: 'fail'", "goroutine leak in chan send"
	x := newBug(t, leaky(fail, "leaks"))
	seed, _ := x.failing(nil)
	shrunk := decode[shrink.Answer](x.tool(manifest.Shrink, "--seed", seed, "--json").expect(status.Failure))
	if shrunk.Class != engine.Leak || len(shrunk.Faults) != 1 {
		t.Errorf("%s under %+v", shrunk.Class, shrunk.Faults)
	}
	t.Log(x.tool(manifest.Explore).expect(status.Failure, message).stdout)
	x.tool(manifest.Pin, "--seed", seed).expect(status.Pass)
	file := "svc/pins/sim/seed-" + seed + ".json"
	x.play(file)
	x.tool(manifest.Verify).expect(status.Failure, "NOT verified", message)

	x.configure(leaky(fail, "fixed"))
	x.play(file)
	x.tool(manifest.Verify).expect(status.Pass)
}
