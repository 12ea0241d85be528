package engine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// incident is a system of testdata/incidents, and the fault that its bug needs.
type incident struct {
	kind     plan.Kind
	workload string
	nodes    []string
	// harmless, if set, turns on other faults, which the bug needs too but survives by themselves.
	fault, harmless func(*plan.Faults)
	failure         string
}

func moving(f *plan.Faults) { f.NewAddressPerSec = 0.7 }

var incidents = []incident{
	{plan.LinkThrottle, "snapshot-sender", []string{"snapshot-receiver"}, func(f *plan.Faults) { f.LinkThrottlePerSec = 1.5 }, nil, "taken for dead"},
	{plan.DiskThrottle, "sleep 2s", []string{"compactor"}, func(f *plan.Faults) { f.DiskThrottlePerSec = 1 }, nil, "outlasted the election timeout"},
	{plan.DNSFail, "joiner", []string{"namer"}, func(f *plan.Faults) { f.DNSFailPerSec = 1 }, nil, "second cluster"},
	{plan.DNSSlow, "heartbeater", []string{"namer"}, func(f *plan.Faults) { f.DNSSlowPerSec = 1 }, nil, "heartbeat was late"},
	{plan.DNSStale, "retiring-client", []string{"namer"}, func(f *plan.Faults) { f.DNSStalePerSec = 0.2 }, moving, "refused as retired"},
	{plan.NewAddress, "resolving-client", []string{"namer"}, moving, func(f *plan.Faults) { f.KillPerSec = 0.3 }, "out of reach"},
	{plan.ReusedAddress, "caching-client n1 n2", []string{"namer", "namer"}, func(f *plan.Faults) { f.ReusedAddressPerSec = 0.5 }, moving, "wrong node"},
	{plan.Blackhole, "pooled-client", []string{"namer"}, func(f *plan.Faults) { f.BlackholePerSec = 1.5 }, nil, "no answer"},
	{plan.DiskHang, "store-client", []string{"store"}, func(f *plan.Faults) { f.DiskHangPerSec = 1 }, nil, "passed its health check"},
	{plan.FDExhaustion, "caller", []string{"acceptor"}, func(f *plan.Faults) { f.FDExhaustionPerSec = 0.8 }, nil, "too many open files"},
	{plan.OOM, "indexer-client", []string{"indexer"}, func(f *plan.Faults) { f.OOMPerSec = 1.5 }, nil, "record was lost"},
}

// incidentScene runs roles of testdata/incidents, on nodes named n1, n2 and so on.
func incidentScene(t testing.TB, set func(*plan.Faults), workload string, nodes ...string) *scene {
	s := newScene(t, "incidents "+workload)
	if s.Duration = 3 * plan.Hour; set != nil {
		set(&s.Faults)
	}
	for i, name := range nodeNames(len(nodes)) {
		s.node(name, "incidents "+nodes[i])
	}
	return s
}

func (s *scene) fixed() *scene {
	s.Workload.Env = map[string]string{"FIXED": "1"}
	for name, n := range s.Nodes {
		n.Env = s.Workload.Env
		s.Nodes[name] = n
	}
	return s
}

func (c *incident) scene(t *testing.T) *scene {
	return incidentScene(t, func(f *plan.Faults) {
		if c.fault(f); c.harmless != nil {
			c.harmless(f)
		}
	}, c.workload, c.nodes...)
}

func (s *scene) repeats(r *engine.Result) {
	s.t.Helper()
	if replayed, _ := s.traced(r.Seed, r.Faults); replayed.TraceHash != r.TraceHash {
		s.t.Errorf("its schedule does not repeat %s", describe(r))
	}
}

func TestIncidentsCatchBugs(t *testing.T) {
	for _, c := range incidents {
		t.Run(string(c.kind), func(t *testing.T) {
			incidentScene(t, c.harmless, c.workload, c.nodes...).passes(20)
			s := c.scene(t)
			s.repeats(s.catches(30, c.failure))
			const seeds = 100
			if struck := c.scene(t).fixed().passes(seeds); struck[c.kind] < seeds/2 {
				t.Errorf("the fixed version met only %v", struck)
			}
		})
	}
}

// allIncidents has every fault of this file overlap with itself, the others, and deaths.
func allIncidents(t *testing.T) *scene {
	s := incidentScene(t, func(f *plan.Faults) {
		for _, c := range incidents {
			c.fault(f)
		}
		f.KillPerSec, f.CrashPerSec, f.ClogPerSec, f.PausePerSec = 0.5, 0.2, 0.3, 0.1
		f.LinkBandwidth, f.DiskBandwidth, f.Until = plan.MiB, 10*plan.MiB, 4*plan.Second
	}, "caching-client n1 n2", "namer", "namer", "busy", "grower")
	s.Finally = s.program("incidents caching-client n1 n2 n3")
	return s.fixed()
}

func TestIncidentsOverlapAndRepeat(t *testing.T) {
	s := allIncidents(t)
	for seed := range uint64(20) {
		r := s.run(seed)
		if r.Verdict != engine.Pass {
			t.Fatal(describe(r))
		}
		s.repeats(r)

		w := engine.New(s.setup(seed))
		if _, err := w.RunUntil(plan.Duration(seed+1) * 200 * plan.Millisecond); err != nil {
			t.Fatal(err)
		}
		snapshot := w.Snapshot()
		if original, copied := s.finish(w), s.finish(snapshot.Restore(nil)); original.TraceHash != r.TraceHash || copied.TraceHash != r.TraceHash {
			t.Errorf("pausing or copying changed %s", describe(r))
		}
	}
}

func TestACopyOfAnIncidentSharesNothingMutable(t *testing.T) {
	c := copyCheck{t, map[string]bool{}, map[string]bool{}}
	for _, s := range []*scene{allIncidents(t), incidents[0].scene(t).fixed()} {
		for seed := range uint64(2) {
			_, events := s.traced(seed, nil)
			c.run(s.setup(seed), events, 30)
		}
	}
}

func TestIncidentsKeepToMaxDown(t *testing.T) {
	s := incidentScene(t, func(f *plan.Faults) {
		f.NewAddressPerSec, f.ReusedAddressPerSec, f.DiskHangPerSec, f.OOMPerSec, f.MaxDown = 0.5, 0.5, 0.1, 1, 1
	}, "sleep 15s", "grower", "grower", "grower")
	causes := map[string]bool{}
	for seed := range uint64(4) {
		_, events := s.traced(seed, nil)
		dead, hung := map[string]bool{}, map[string]bool{}
		for _, e := range events {
			switch {
			case e.Type == trace.TypeKilled:
				cause, _, _ := strings.Cut(e.Name, ",")
				dead[e.Node], causes[cause] = true, true
			case e.Type == trace.TypeRestart:
				dead[e.Node] = false
			case e.Fault == plan.DiskHang:
				hung[e.Node], causes["hang"] = e.Type == trace.TypeFault, true
			}
			if down := slices.DeleteFunc(nodeNames(3), func(n string) bool { return !dead[n] && !hung[n] }); len(down) > 1 {
				t.Fatalf("seed %d: %v are down at %s", seed, down, e.At)
			}
		}
	}
	if len(causes) != 3 {
		t.Errorf("nodes went down only by %v", causes)
	}
}

// Names come from DNS if the plan may need that, whichever faults a seed or a schedule has.
func TestWhereNamesComeFrom(t *testing.T) {
	for want, set := range map[string]func(*plan.Node){
		"10.0.0.1: [n1] ":  func(n *plan.Node) { n.Faults.BlackholePerSec = 1 },
		"10.0.0.1: [n1.] ": func(n *plan.Node) { n.Faults.NewAddressPerSec = 1e-9 },
	} {
		s := incidentScene(t, nil, "lookups 10.0.0.1").node("n1", "incidents namer", set)
		s.Swarm = true
		for seed := range uint64(4) {
			for _, schedule := range [][]plan.Fault{nil, {}} {
				if _, events := s.traced(seed, schedule); !strings.Contains(format(events), want) {
					t.Errorf("want %q in\n%s", want, format(events))
				}
			}
		}
	}
}
