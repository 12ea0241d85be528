package page

import (
	"reflect"
	"slices"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

func twoNodes() *plan.Plan {
	p := plan.Default()
	p.Nodes = map[string]plan.Node{"a": {}, "b": {}}
	return &p
}

func TestSpans(t *testing.T) {
	r := &engine.Result{Time: 100, Faults: []plan.Fault{
		{At: 10, Kind: plan.Pause, Node: "a", For: 50},
		{At: 20, Kind: plan.Crash, Node: "a", For: 5},
		{At: 30, Kind: plan.Partition, For: 1000},
		{At: 60, Kind: plan.Slow, Node: "b", For: 10},
		{At: 80, Kind: plan.ClusterCrash},
	}}
	// Only what guests wrote has any text, as the wording of the rest must not matter.
	add := func(at plan.Duration, node string, f trace.Fields) {
		r.Tail = append(r.Tail, trace.Event{At: at, Node: node, Kind: f.Type.Kind(), Fields: f})
	}
	line := func(at plan.Duration, node string, what trace.Type, text string) {
		add(at, node, trace.Fields{Type: what})
		r.Tail[len(r.Tail)-1].Text = text
	}
	add(0, "a", trace.Fields{Type: trace.TypeStart})
	line(5, "b", trace.TypeLog, "POWER LOSS, says the program")
	add(6, "workload", trace.Fields{Type: trace.TypeStart})
	add(10, "a", trace.Fields{Type: trace.TypeFault, Fault: plan.Pause, Number: 1})
	add(20, "a", trace.Fields{Type: trace.TypeFault, Fault: plan.Crash})
	add(25, "a", trace.Fields{Type: trace.TypeRestart})
	add(30, "", trace.Fields{Type: trace.TypeFault, Fault: plan.Partition, Number: 2})
	line(40, "workload", trace.TypeHistory, `{"process":"w/1","type":"invoke","f":"put","key":"k","value":"x  #y"}`)
	line(41, "workload", trace.TypeHistory, `{"process":"w/2","type":"invoke","f":"get","key":"k"}`)
	add(42, "workload", trace.Fields{Type: trace.TypeSend, Address: "b:80"})
	line(45, "workload", trace.TypeHistory, `{"process":"w/1","type":"ok","f":"put"}`)
	add(50, "", trace.Fields{Type: trace.TypeFaultEnd, Fault: plan.Partition, Number: 2})
	add(60, "b", trace.Fields{Type: trace.TypeFault, Fault: plan.Slow, Number: 3})
	add(70, "b", trace.Fields{Type: trace.TypeFaultEnd, Fault: plan.Slow, Number: 3})
	add(80, "", trace.Fields{Type: trace.TypeFault, Fault: plan.ClusterCrash})
	add(85, "workload", trace.Fields{Type: trace.TypeTightLoop})
	add(90, "workload", trace.Fields{Type: trace.TypeExit, Number: 1})

	got := newTimeline(twoNodes(), r, nil)
	for name, pair := range map[string][2][]span{
		"lives": {got.Lives, {{1, 0, 20, 0, ""}, {2, 5, 80, -1, ""}, {3, 6, 90, 2, ""}, {1, 25, 80, 5, ""}}},
		"faults": {got.Faults, {
			{1, 10, 20, 3, "pause"}, {1, 20, 20, 4, "crash"}, {0, 30, 50, 6, "partition"}, {2, 60, 70, 12, "slow"}, {0, 80, 80, 14, "cluster_crash"},
		}},
		"operations": {got.Operations, {{3, 40, 45, 7, "ok"}, {3, 41, 100, 8, "info"}}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s: got %v, want %v", name, pair[0], pair[1])
		}
	}
	if to := got.Receiver[got.Text[9]]; got.Lanes[to] != "b" {
		t.Errorf("the message goes to lane %d", to)
	}
}

func TestALongTraceKeepsItsFaultsAndItsEnd(t *testing.T) {
	var recorded Recorder
	recorded.Add(trace.Event{Node: "a", Kind: trace.Fault, Text: "early"})
	recorded.Add(trace.Event{Node: "a", Kind: trace.Process, Text: "process 1 forks 2", Fields: trace.Fields{Type: trace.TypeFork}})
	for i := range maxEvents + 50 {
		recorded.Add(trace.Event{At: plan.Duration(i), Node: "a", Kind: trace.Log, Text: "chatter"})
	}
	got := newTimeline(twoNodes(), &engine.Result{}, &recorded)
	if len(got.Text) != maxEvents+1 || got.Dropped != 51 || got.Texts[0] != "early" || got.Delay[1] != 50 {
		t.Errorf("%d events, %d dropped, and the texts %q", len(got.Text), got.Dropped, got.Texts)
	}
}

// A guest chooses the lines of its history, and the addresses that it sends to.
func FuzzTimeline(f *testing.F) {
	for _, s := range []string{"b:80", "@a:b", "invoke  #1", `{"process":1,"type":"invoke","f":"put"}`} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		r := &engine.Result{Time: 100}
		for i, kind := range trace.Kinds {
			r.Tail = append(r.Tail, trace.Event{At: plan.Duration(i), Node: "a", Kind: kind, Text: s, Fields: trace.Fields{Type: trace.TypeSend, Address: s}})
		}
		got := newTimeline(twoNodes(), r, nil)
		for _, s := range slices.Concat(got.Lives, got.Faults, got.Operations) {
			if s.From > s.To || s.To > got.End || s.Lane >= len(got.Lanes) || s.Event >= len(got.Text) {
				t.Errorf("got the span %+v", s)
			}
		}
	})
}
