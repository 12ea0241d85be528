package browsertest

import (
	"fmt"
	"math"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/report/page"
	"github.com/seedfall/seedfall/runner/internal/report/summaryfile"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// A story is a run of ten seconds, in which the node loses power at 3s and is cut off from 6s to 7s.
type story struct {
	plan     *plan.Plan
	result   *engine.Result
	recorded page.Recorder
}

func newStory(node, words string, events int) *story {
	p := plan.Default()
	p.Nodes = map[string]plan.Node{node: {}}
	s := &story{plan: &p, result: &engine.Result{
		Seed: math.MaxUint64, Verdict: engine.Fail, Class: engine.Exit, Node: node, Message: words, Time: 10 * plan.Second,
		Faults: []plan.Fault{{At: 3 * plan.Second, Kind: plan.Crash, Node: node}, {At: 6 * plan.Second, Kind: plan.Partition, For: plan.Second}},
	}}
	landmarks := map[int]trace.Event{
		0:               {Node: node, Kind: trace.Process, Text: "start " + words, Fields: trace.Fields{Type: trace.TypeStart}},
		events * 3 / 10: {Node: node, Kind: trace.Fault, Text: "POWER LOSS: " + words, Fields: trace.Fields{Type: trace.TypeFault, Fault: plan.Crash}},
		events * 4 / 10: {Node: node, Kind: trace.Process, Text: "restart " + words, Fields: trace.Fields{Type: trace.TypeRestart}},
		events * 6 / 10: {Kind: trace.Fault, Text: "partition " + words, Fields: trace.Fields{Type: trace.TypeFault, Fault: plan.Partition, Number: 1}},
		events * 7 / 10: {Kind: trace.Fault, Text: "partition healed", Fields: trace.Fields{Type: trace.TypeFaultEnd, Fault: plan.Partition, Number: 1}},
	}
	for i := range events {
		e, ok := landmarks[i]
		if !ok {
			e = []trace.Event{
				{Node: plan.WorkloadName, Kind: trace.History, Text: fmt.Sprintf(`{"process":%d,"type":"invoke","f":"put","value":%q}`, i/5, words)},
				{Node: plan.WorkloadName, Kind: trace.Net, Text: "send 9 B to " + node + ":80", Fields: trace.Fields{Type: trace.TypeSend, Address: node + ":80"}},
				{Node: node, Kind: trace.Disk, Text: fmt.Sprint("write /", words, " at ", i)},
				{Node: plan.WorkloadName, Kind: trace.History, Text: fmt.Sprintf(`{"process":%d,"type":"ok","f":"put"}`, i/5)},
				{Node: node, Kind: trace.Log, Text: fmt.Sprint(words, " line ", i, ".")},
			}[i%5]
		}
		e.At = s.result.Time * plan.Duration(i) / plan.Duration(events)
		s.recorded.Add(e)
	}
	return s
}

// firstFlag is the middle of the flag of a story's power loss, in the window. It is the leftmost solid red of the picture.
const firstFlag = `(() => {
	const canvas = $("canvas"), { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
	for (let x = 132; x < width; x++) for (let y = 0; y < height; y++) {
		const [red, green, , alpha] = data.subarray(4 * (y * width + x));
		if (red > 190 && green < 60 && alpha === 255) return [box("canvas").x + x + 4, box("canvas").y + y + 4];
	}
})()`

// withHistory is a story that has nothing but these lines of a history, one each second from 1s on.
func withHistory(lines ...string) *story {
	s := newStory("db", "no order works", 0)
	s.result.Faults = nil
	for i, line := range lines {
		s.recorded.Add(trace.Event{At: plan.Duration(i+1) * plan.Second, Node: plan.WorkloadName, Kind: trace.History, Text: line})
	}
	return s
}

// twoFailures is a sweep whose second failure is the usual story, and has a shrunk run that names another key.
func twoFailures() *page.Page {
	s, shrunk := newStory("db", "lost k0", 1000), newStory("db", "lost k3", 500)
	shrunk.result.Faults = shrunk.result.Faults[:1]
	p := s.sweep("//svc:sim", &engine.Result{Seed: 1, Verdict: engine.Fail, Class: engine.Panic, Message: "out of range"})
	p.Runs[1].Shrunk = page.OfRun(manifestOf(p.Label), shrunk.plan, shrunk.result, &shrunk.recorded, "out/it's shrunk.json").Runs[0]
	return p
}

// sweep is the page of the story's run and some others.
func (s *story) sweep(label string, others ...*engine.Result) *page.Page {
	judged := &report.Summary{Label: label, Commands: manifestOf(label).Commands}
	var seen summaryfile.Collector
	for _, r := range append(others, s.result) {
		judged.Add(r)
		seen.Add(r)
	}
	p := &page.Page{Label: label, Summary: seen.Summary(judged)}
	for _, f := range judged.Failures() {
		recorded := map[*engine.Result]*page.Recorder{s.result: &s.recorded}[f.First]
		p.Runs = append(p.Runs, page.NewRun(page.Source{Commands: judged.Commands}, s.plan, f.First, recorded))
	}
	return p
}

func (s *story) alone() *page.Page {
	return page.OfRun(manifestOf("//svc:sim"), s.plan, s.result, &s.recorded, "")
}

func manifestOf(label string) *manifest.Manifest {
	m := &manifest.Manifest{Label: label}
	m.Commands.Prefixes = map[manifest.Mode]string{}
	for _, mode := range []manifest.Mode{manifest.Replay, manifest.Debug} {
		m.Commands.Prefixes[mode] = "bazel run " + text.Shell(label+"."+string(mode)) + " --"
	}
	return m
}
