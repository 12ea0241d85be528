package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report/summaryfile"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/sweep"
)

func TestReplayLooksInside(t *testing.T) {
	x := newTarget(t, `{ nodes: { db: { binary: 'probe', args: ['clutter'] } }, workload: { binary: 'probe', args: ['sleep', '2s'] } }`)
	out := x.replay("--seed", "1", "--at", "1s", "--export", "disks").expect(status.Pass,
		"write /data/log", "INSIDE  at 1.000000s", "db: running probe", "main.clutter  ", "workload: running probe", "LISTEN",
		"2 B differ, from offset 6; the last 5 B are not durable", "its removal is not durable", "its name is not durable").stdout
	if strings.Contains(out, "PASS") || strings.Contains(out, "/etc/passwd") {
		t.Errorf("got %s", out)
	}
	if live, durable := x.read("disks/db/live/data/log"), x.read("disks/db/durable/data/log"); live != "012345xx89 more" || durable != "0123456789" {
		t.Errorf("the log is %q, and %q is durable", live, durable)
	}
	x.lacks("disks/db/live/data/gone")
	x.lacks("disks/db/durable/data/new")

	var inside engine.Inspection
	out = x.replay("--seed", "1", "--at", "end", "--node", "db", "--json").expect(status.Pass, "PASS").stdout
	if err := json.Unmarshal([]byte(out), &inside); err != nil || len(inside.Machines) != 1 || len(inside.Machines[0].Connections) != 3 {
		t.Errorf("%v in %s", err, out)
	}

	x.replay("--seed", "1", "--export", "disks").expect(status.BadInput, "disks is not empty")
	x.replay("--seed", "1", "--at", "soon").expect(status.BadInput, `--at: "soon" is not a time`)
	x.replay("--seed", "1", "--at", "1s", "--report", "r.html").expect(status.BadInput, "stops the run")
	x.configure(running("crowd", "10"))
	x.replay("--seed", "1", "--at", "1s").expect(status.Pass, "[sleep] and 7 more:")
	x.configure(running("spin"))
	x.replay("--seed", "1", "--at", "10ms").expect(status.Pass, "probe/hostile.go")
	x.replay("--seed", "1", "--at", "1h").expect(status.NoAnswer, "workload: down", "TIMEOUT")
}

func TestAnExportStaysInItsDirectory(t *testing.T) {
	outside := t.TempDir()
	if err := os.WriteFile(filepath.Join(outside, "secret"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	x := newTarget(t, running("litter", outside))
	got := x.replay("--seed", "1", "--at", "end", "--export", "disks").expect(status.Pass,
		"lacks /data/dangling: it is a link", "lacks /data/loop", `lacks /data/\xff`, `\x1b[2J\n`)
	if strings.Contains(got.stdout+got.stderr, "\x1b") {
		t.Error("a guest's escape reached the terminal")
	}
	if entries := must(os.ReadDir(outside)); len(entries) != 1 {
		t.Errorf("the host's directory now has %v", entries)
	}
	const data = "disks/workload/live/data/"
	for _, name := range []string{"absolute/planted", "a/b/relative/planted", "up/data/twin"} {
		if got := x.read(data + name); got != "planted" {
			t.Errorf("%s has %q", name, got)
		}
	}
	x.lacks(data + "socket")
	if size := must(os.Stat(filepath.Join(x.dir, data, "sparse"))).Size(); size != 1<<33+3 {
		t.Errorf("the sparse file has %d bytes", size)
	}
	top := must(filepath.EvalSymlinks(filepath.Join(x.dir, "disks")))
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if end := must(filepath.EvalSymlinks(path)); !strings.HasPrefix(end, top) {
			t.Errorf("%s leads to %s", path, end)
		}
		if mode := must(entry.Info()).Mode(); mode.IsRegular() && mode&^0o666 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestReplayShowsWhereTracesDiffer(t *testing.T) {
	x := newTarget(t, running("say", "one"))
	saved := x.replay("--seed", "1").expect(status.Pass).stdout
	x.write("saved.txt", "\ufeff"+strings.ReplaceAll(saved, "\n", "\r\n"))
	x.replay("--seed", "1", "--diff", "saved.txt").expect(status.Pass, "This run has the same 3 events as saved.txt")
	x.configure(running("say", "two"))
	x.replay("--seed", "1", "--diff", "saved.txt", "--kind", "log").expect(status.Pass, "first differ at event 1", "log      one\n-", "log      two\n+")

	x.configure(`{ nodes: { db: { binary: 'probe', args: ['idle'] } }, workload: { binary: 'probe', args: ['sleep', '2s'] } }`)
	x.write("kill.json", `{"version": 1, "seed": 1, "faults": [{"at": "1s", "kind": "kill", "node": "db", "for": "1ms"}]}`)
	x.replay("--seed", "1", "--diff", "kill.json").expect(status.Pass, "first differ at event 3", "-   1.000000s  db        fault    kill -9")
	x.replay("--seed", "1", "--diff", "sim.jsonnet").expect(status.BadInput, "sim.jsonnet")
	x.write("notes.txt", "no trace")
	x.replay("--seed", "1", "--diff", "notes.txt").expect(status.BadInput, "neither a schedule nor a trace")
}

func TestASweepLeavesItsReports(t *testing.T) {
	x := newTarget(t, flaky)
	failed := x.sweep(10)
	x.judge().expect(status.Failure)
	stored, html := x.read("outputs/summary.json"), x.read("outputs/report.html")
	var summary summaryfile.Summary
	if err := json.Unmarshal([]byte(stored), &summary); err != nil {
		t.Fatal(err)
	}
	f, curve := summary.Failures[0], summary.Utilization.Curve
	if summary.Version != summaryfile.Version || summary.Passed != 10-len(failed) || f.Rate != float64(len(failed))/10 ||
		f.Command != fmt.Sprint("bazel run //svc:sim.replay -- --seed ", failed[0]) || len(summary.Faults) != 3 || curve[len(curve)-1].Blocks == 0 {
		t.Errorf("got %s", stored)
	}
	if strings.Count(html, `"tail":false`) != 2 || f.ShrunkCommand == "" || !strings.Contains(html, "POWER LOSS: ") || strings.Contains(html+stored, x.dir) {
		t.Error("the page lacks the whole trace, or has a path of the host")
	}
	x.judge().expect(status.Failure)
	if x.read("outputs/summary.json") != stored || x.read("outputs/report.html") != html {
		t.Error("the same results gave other reports")
	}

	x.replay("--seed", fmt.Sprint(failed[0]), "--quiet", "--report", "run.html").expect(status.Failure)
	timeline := regexp.MustCompile(`id="timeline-0">.*`).FindString(html)
	if timeline == "" || !strings.Contains(x.read("run.html"), timeline) {
		t.Error("replay's page has another timeline than the sweep's")
	}
	x.finish(x.launcher(manifest.Cause, "--seed", fmt.Sprint(failed[0]), "--budget", "100", "--report", "cause.html")).expect(status.Failure)
	if got := x.read("cause.html"); !strings.Contains(got, timeline) || !strings.Contains(got, `"futures":`) {
		t.Error("cause's page lacks the timeline or the chart")
	}

	// Under a test filter the test runs the seeds itself, several at once, and must collect them in order all the same.
	t.Chdir(x.dir)
	t.Setenv(asCommand, "1")
	var seen summaryfile.Collector
	options := sweep.Options{Seeds: []uint64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, Jobs: 3, Collector: &seen}
	judged := must(sweep.Run(t.Context(), &x.Manifest, options, t.Output()))
	if got := seen.Summary(judged).Utilization; !reflect.DeepEqual(got, summary.Utilization) {
		t.Errorf("got %+v, want %+v", got, summary.Utilization)
	}
}
