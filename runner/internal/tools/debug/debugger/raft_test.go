//go:build long && unix

package debugger_test

import (
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/guesttest"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugger"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugtest"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

// These tests measure the figures of docs/performance.md on the programs of e2e/raft.

const (
	examples   = "../../../../../e2e"
	raftServer = "github.com/seedfall/seedfall/e2e/raft/server"
	raftModule = "github.com/hashicorp/raft"
)

func isRaft(p *symbols.Package) bool {
	return p.Path == raftModule || p.Path == "main" && slices.ContainsFunc(p.Files, func(f string) bool { return strings.Contains(f, "raft/server") })
}

// raftRun is the world of e2e/raft/sim.jsonnet, with enough keys to take ten seconds.
type raftRun struct {
	*debugger.Debugger
	plain engine.Setup
}

func openRaft(t *testing.T, w *witnesses) raftRun {
	root := guesttest.Workspace(t, examples, raftServer, false)
	if w != nil {
		w.addTo(filepath.Join(root, raftModule))
		w.addTo(filepath.Join(root, raftServer))
	}
	server, client := debugtest.Build(t, filepath.Join(root, raftServer)), debugtest.Build(t, examples+"/svc/client")
	p := plan.Default()
	p.Duration, p.Nodes = 120*plan.Second, map[string]plan.Node{}
	p.Faults.CrashPerSec, p.Faults.CrashOnIO, p.Faults.TornWrites, p.Faults.PartitionPerSec, p.Faults.Until = 0.05, 0.002, true, 0.2, 20*plan.Second
	p.Workload.Program = plan.Program{Binary: "client", Args: []string{"-keys=100", "-url=http://kv1:8080,http://kv2:8080,http://kv3:8080"}}
	for _, name := range []string{"kv1", "kv2", "kv3"} {
		node := plan.DefaultNode(p.Faults.NodeFaults)
		node.Program = plan.Program{Binary: "server", Args: []string{"-dir=/data", "-peers=kv1,kv2,kv3", "-name=" + name}}
		p.Nodes[name] = node
	}
	plain := engine.Setup{Plan: &p, Guests: map[string]*engine.Guest{"server": server.Plain, "client": client.Plain}}
	var result *engine.Result
	for result == nil || result.Time < 9500*plan.Millisecond || result.Time > 10500*plan.Millisecond {
		plain.Seed++
		result = run(plain)
	}
	probed := plain
	probed.Guests = map[string]*engine.Guest{"server": server.Probed, "client": client.Probed}
	d := must(debugger.Open(t.Context(), probed, map[string]*symbols.Table{"server": server.Table, "client": client.Table}, &server.Sources))
	t.Cleanup(d.Close)
	if d.Line.Result.TraceHash != result.TraceHash || result.Verdict != engine.Pass {
		t.Fatalf("the trace hash is %s with probes, and without them: %+v", d.Line.Result.TraceHash, result)
	}
	t.Logf("seed %d: %v, %d faults, %d statements", plain.Seed, result.Time, len(result.Faults), d.Line.Whole.Last)
	return raftRun{d, plain}
}

func TestNoVariableOfRaftIsWrong(t *testing.T) {
	w := &witnesses{}
	d := openRaft(t, w)
	for _, stops := range []int{200, 20_000} {
		chosen := randomStops(d.Debugger, stops, isRaft)
		compared := compareWithWitnesses(t, d.Debugger, w, chosen)
		if t.Logf("%d values compared at %d stops", compared, len(chosen)); compared < stops {
			t.Error("too few were compared")
		}
	}
}

// cpu returns the CPU time that f takes on one core.
func cpu(f func()) time.Duration {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	used := func() time.Duration {
		var usage syscall.Rusage
		check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	f()
	return used() - before
}

func TestFiguresOfRaft(t *testing.T) {
	d := openRaft(t, nil)
	stops := randomStops(d.Debugger, 200, isRaft)
	var all, lost, partly int
	var replays []time.Duration
	costs := map[debugger.Stride][]time.Duration{}
	for i, count := range stops {
		check(d.GotoProbe(count))
		before := state(d.Debugger)
		for _, v := range must(d.Frame()).Variables() {
			if all++; errors.Is(v.Err(), value.ErrOptimisedOut) {
				lost++
			} else if v.Partial() {
				partly++
			}
		}
		for _, stride := range []debugger.Stride{debugger.Over, debugger.Into} {
			check(d.GotoProbe(count))
			var err error
			costs[stride] = append(costs[stride], cpu(func() { err = d.Step(stride, debugger.Backward) }))
			if stride == debugger.Into && err == nil {
				if check(d.Step(stride, debugger.Forward)); state(d.Debugger) != before {
					t.Errorf("at statement %d, back and forward again gives another state", count)
				}
			}
		}
		if i%20 == 0 {
			replays = append(replays, cpu(func() { run(d.plain) }))
		}
	}
	t.Logf("of %d variables at %d stops, %d are optimised out and %d partly", all, len(stops), lost, partly)
	slices.Sort(replays)
	replay := replays[len(replays)/2]
	for stride, name := range []string{"rev step", "rev next"} {
		list := slices.Sorted(slices.Values(costs[debugger.Stride(stride)]))
		var sum time.Duration
		for _, cost := range list {
			sum += cost
		}
		share := func(cost time.Duration) float64 { return float64(cost) / float64(replay) }
		t.Logf("%s, as a share of a replay of %v: median %.3f, mean %.3f, 95th percentile %.3f, worst %.3f",
			name, replay, share(list[len(list)/2]), share(sum)/float64(len(list)), share(list[len(list)*95/100]), share(list[len(list)-1]))
	}
	probed := cpu(func() { check(d.Line.Replay(nil)) })
	check(d.GotoProbe(stops[len(stops)/2]))
	must(d.Break(must(d.Locate("raft.Raft.processRPC")), nil))
	must(d.Continue(debugger.Forward, nil))
	watch := cpu(func() { must(d.Watch(must(value.Parse("r.commitIndex")))) })
	t.Logf("in replays: a run with probes %.1f, a watch %.1f", float64(probed)/float64(replay), float64(watch)/float64(replay))
}
