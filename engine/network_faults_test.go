package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
)

// networkBug is a system of testdata/netbugs, and the one fault that its bug needs.
type networkBug struct {
	name     string
	workload string
	nodes    []string
	fault    func(*plan.Faults)
	failure  string
}

func nodeNames(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint("n", i+1))
	}
	return names
}

func electionBug(shape plan.Shape, size int, rule string) networkBug {
	names := strings.Join(nodeNames(size), " ")
	return networkBug{
		string(shape), "election-client " + names, slices.Repeat([]string{"voter " + rule + " " + names}, size),
		func(f *plan.Faults) { f.PartitionPerSec, f.PartitionShapes = 2, []plan.Shape{shape} }, "two leaders",
	}
}

var networkBugs = []networkBug{
	electionBug(plan.ShapeOneNode, 3, "unopposed"),
	electionBug(plan.ShapeHalves, 4, "half"),
	electionBug(plan.ShapeBridge, 5, "quorate"),
	electionBug(plan.ShapeMajoritiesRing, 5, "quorate"),
	electionBug(plan.ShapeRandomGroups, 5, "seconded"),
	{"one_way_cut", "publisher", []string{"subscriber"}, func(f *plan.Faults) { f.OneWayCutPerSec = 1 }, "updates were lost"},
	{"clog", "impatient-client", []string{"echo"}, func(f *plan.Faults) { f.ClogPerSec = 1.5 }, "reply to another request"},
	{"slow_link", "lessee", []string{"lessor"}, func(f *plan.Faults) { f.SlowLinkPerSec = 1.5 }, "holding an expired lease"},
	{"reset", "counter-client", []string{"counter"}, func(f *plan.Faults) { f.ResetPerSec = 100 }, "counted twice"},
	{"short_read", "framing-client", []string{"echo"}, func(f *plan.Faults) { f.ShortRead = 0.1 }, "garbled reply"},
	{"udp_loss", "udp-counter-client", []string{"udp-counter"}, func(f *plan.Faults) { f.UDPLoss = 0.2 }, "no answer"},
	{"udp_duplicate", "udp-counter-client", []string{"udp-counter"}, func(f *plan.Faults) { f.UDPDuplicate = 0.1 }, "counted twice"},
	{"udp_reorder", "gauge-client", []string{"gauge"}, func(f *plan.Faults) { f.UDPReorder = 0.1 }, "an old reading won"},
	{"latency", "replica-client", []string{"primary", "replica"}, func(f *plan.Faults) { f.Latency.Max = 20 * plan.Millisecond }, "stale read"},
}

// netScene runs roles of testdata/netbugs, on nodes named n1, n2 and so on.
func netScene(t testing.TB, workload string, nodes ...string) *scene {
	s := newScene(t, "netbugs "+workload)
	s.Duration = 3 * plan.Hour
	for i, name := range nodeNames(len(nodes)) {
		s.node(name, "netbugs "+nodes[i])
	}
	return s
}

func (b networkBug) scene(t *testing.T, env map[string]string, fault func(*plan.Faults)) *scene {
	s := netScene(t, b.workload, b.nodes...)
	fault(&s.Faults)
	s.Workload.Env = env
	for name, n := range s.Nodes {
		n.Env, n.Faults = env, s.Faults.NodeFaults
		s.Nodes[name] = n
	}
	return s
}

func TestNetworkFaultsCatchBugs(t *testing.T) {
	for _, bug := range networkBugs {
		t.Run(bug.name, func(t *testing.T) {
			bug.scene(t, nil, func(*plan.Faults) {}).passes(5)

			s := bug.scene(t, nil, bug.fault)
			failure := s.catches(30, bug.failure)
			if replayed, _ := s.traced(failure.Seed, failure.Faults); replayed.TraceHash != failure.TraceHash {
				t.Errorf("its schedule does not repeat %s", describe(failure))
			}

			const seeds = 300
			struck := bug.scene(t, map[string]string{"FIXED": "1"}, bug.fault).passes(seeds)
			total := 0
			for _, count := range struck {
				total += count
			}
			if total < seeds/2 && bug.name != "latency" {
				t.Errorf("the fixed version met only %v", struck)
			}
		})
	}
}

// TestNetworkSurvivesSnapshots restores worlds with packets on the wire and faults in force.
func TestNetworkSurvivesSnapshots(t *testing.T) {
	s := networkBug{workload: "counter-client", nodes: []string{"counter"}}.scene(t, map[string]string{"FIXED": "1"},
		func(f *plan.Faults) {
			f.PartitionPerSec, f.OneWayCutPerSec, f.ClogPerSec, f.SlowLinkPerSec, f.ResetPerSec = 0.1, 0.1, 0.2, 0.3, 1
			f.ShortRead, f.Until = 0.2, 10*plan.Second
		})
	for seed := range uint64(20) {
		want, w := s.run(seed), engine.New(s.setup(seed))
		if _, err := w.RunUntil(want.Time / 2); err != nil {
			t.Fatal(err)
		}
		snapshot := w.Snapshot()
		for _, got := range []*engine.Result{s.finish(w), s.finish(snapshot.Restore(nil))} {
			if got.TraceHash != want.TraceHash || got.Verdict != engine.Pass {
				t.Fatalf("got %s\nwant %s", describe(got), describe(want))
			}
		}
	}
}

// views returns how many nodes each node reaches under a partition, itself included, in ascending order.
func views(t *testing.T, f plan.Fault, names []string) (sizes []int) {
	cuts := func(from, to string) bool {
		return slices.ContainsFunc(f.Cuts, func(c plan.Cut) bool { return slices.Contains(c.From, from) && slices.Contains(c.To, to) })
	}
	for _, a := range names {
		size := 0
		for _, b := range names {
			if cuts(a, b) != cuts(b, a) {
				t.Fatalf("a partition goes one way: %v", f.Cuts)
			} else if !cuts(a, b) {
				size++
			}
		}
		sizes = append(sizes, size)
	}
	slices.Sort(sizes)
	return sizes
}

func TestPartitionShapes(t *testing.T) {
	for _, test := range []struct {
		shape plan.Shape
		size  int
		want  string
	}{
		{plan.ShapeOneNode, 4, "[1 3 3 3]"},
		{plan.ShapeHalves, 5, "[2 2 3 3 3]"},
		{plan.ShapeBridge, 2, "[1 1]"},
		{plan.ShapeBridge, 5, "[3 3 3 3 5]"},
		{plan.ShapeMajoritiesRing, 3, "[2 2 3]"},
		{plan.ShapeMajoritiesRing, 4, "[3 3 3 3]"},
		{plan.ShapeMajoritiesRing, 5, "[3 3 3 3 3]"},
		{plan.ShapeMajoritiesRing, 9, "[5 5 5 5 5 5 5 5 5]"},
		{plan.ShapeRandomGroups, 4, "[1 1 1 1] [1 1 2 2] [1 3 3 3] [2 2 2 2]"},
	} {
		s := netScene(t, "dial", slices.Repeat([]string{"echo"}, test.size)...)
		s.node("spare", "netbugs echo", func(n *plan.Node) { n.Standby = true })
		s.Faults.PartitionPerSec, s.Faults.PartitionShapes = 50, []plan.Shape{test.shape}
		var seen []string
		schedule, cutOff := s.run(1).Faults, 0
		for _, f := range schedule {
			seen = append(seen, fmt.Sprint(views(t, f, nodeNames(test.size))))
			if cuts := fmt.Sprint(f.Cuts); strings.Contains(cuts, "spare") {
				t.Fatalf("a node on standby is in %s", cuts)
			} else if strings.Contains(cuts, plan.WorkloadName) {
				cutOff++
			}
		}
		slices.Sort(seen)
		if got := strings.Join(slices.Compact(seen), " "); got != test.want {
			t.Errorf("%s of %d: nodes reach %s, want %s", test.shape, test.size, got, test.want)
		}
		if cutOff == 0 || cutOff > len(schedule)/2 {
			t.Errorf("%s of %d: %d of %d partitions cut the workload off", test.shape, test.size, cutOff, len(schedule))
		}
	}
}
