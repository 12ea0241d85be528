package main

import (
	"strings"
	"testing"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools"
)

// endlessUnlessCrashed fails as soon as db crashes, and otherwise computes for far longer than any test waits.
const endlessUnlessCrashed = `{
	nodes: { db: { binary: 'probe', args: ['idle'], checker: { binary: 'probe', args: ['exit', '3'] }, faults: { crash_per_sec: 100 } } },
	workload: { binary: 'probe', args: ['spin'] }, duration: '1000h', limits: { busy: '1000h' },
}`

const stopped = ": stopped by the watchdog after 200ms of wall-clock time, with no verdict"

func TestTheWatchdogStopsEveryTool(t *testing.T) {
	x := newTarget(t, endless)
	for mode := range tools.Forking {
		run := "run 1, seed 7"
		if mode == manifest.Explore {
			run = "run 1, seed " // It draws its own.
		}
		e := x.tool(mode, "--seed", "7", "--json", "--jobs", "1", "--watchdog", "200ms").expect(status.NoAnswer, run, stopped)
		if e.stdout != "" {
			t.Errorf("%s answered %s", mode, e.stdout)
		}
		x.tool(mode, "--seed", "7", "--watchdog", "0").expect(status.BadInput, "--watchdog must be positive")
	}
	x.lacks("seed-7.shrunk.json")
	x.lacks("svc/pins")
}

func TestAPinThatTheWatchdogStopsLeavesNothingToCache(t *testing.T) {
	x := newTarget(t, flaky)
	seed, _ := x.failing(nil)
	x.tool(manifest.Pin, "--seed", seed, "--out", "a.json").expect(status.Pass)
	x.configure(strings.Replace(flaky, "['sleep', '7s']", "['spin']", 1) +
		" + { duration: '1000h', limits: { busy: '1000h' }, nodes+: { db+: { checker: { binary: 'probe', args: ['pass'] } } } }")
	x.run("action", "pin", "--manifest", "manifest.json", "--pin", "a.json", "--out", "pin.out", "--watchdog", "200ms").
		expect(status.NoAnswer, "pin a.json, run 1, seed ", stopped)
	x.lacks("pin.out")
}
