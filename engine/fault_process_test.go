package engine_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// Each fixed version is the weakest that survives the fault, which shows that the three deaths differ.
func TestDeaths(t *testing.T) {
	for _, c := range []struct {
		kind         plan.Kind
		set          func(*plan.Faults)
		hosts        string
		buggy, fixed string
	}{
		{plan.Term, func(f *plan.Faults) { f.TermPerSec = 2 }, "a", "never", "term"},
		{plan.Kill, func(f *plan.Faults) { f.KillPerSec = 2 }, "a", "term", "write"},
		{plan.Crash, func(f *plan.Faults) { f.CrashPerSec = 2 }, "a", "write", "fsync"},
		{plan.CrashOnIO, func(f *plan.Faults) { f.CrashOnIO = 0.05 }, "a", "write", "fsync"},
		{plan.ClusterCrash, func(f *plan.Faults) { f.ClusterCrashPerSec, f.MaxDown = 1, 1 }, "a,b", "write", "fsync"},
	} {
		t.Run(string(c.kind), func(t *testing.T) {
			world := func(mode string) *scene {
				s := newScene(t, "probe count "+c.hosts+" 20")
				c.set(&s.Faults)
				for host := range strings.SplitSeq(c.hosts, ",") {
					s.node(host, "probe register "+mode)
				}
				return s
			}
			world(c.buggy).catches(20, "lost")
			if struck := world(c.fixed).passes(300); struck[c.kind] < 100 {
				t.Errorf("struck only %v", struck)
			}
		})
	}
}

func TestLeases(t *testing.T) {
	world := func(mode string, set func(*plan.Faults)) *scene {
		s := newScene(t, "probe lessor "+mode)
		set(&s.Faults)
		return s.node("a", "probe lessee").node("b", "probe lessee")
	}
	world("trusting", func(*plan.Faults) {}).passes(50)
	for kind, set := range map[plan.Kind]func(*plan.Faults){
		plan.Pause:      func(f *plan.Faults) { f.PausePerSec, f.PauseDuration.Max = 4, 200*plan.Millisecond },
		plan.Slow:       func(f *plan.Faults) { f.SlowPerSec, f.SlowFactor = 1, 300 },
		plan.ClockSkew:  func(f *plan.Faults) { f.ClockSkew = 50 * plan.Millisecond },
		plan.ClockDrift: func(f *plan.Faults) { f.ClockDrift = 0.02 },
		plan.ClockJump:  func(f *plan.Faults) { f.ClockJumpPerSec = 1 },
	} {
		t.Run(string(kind), func(t *testing.T) {
			world("trusting", set).catches(300, "two holders")
			if struck := world("fenced", set).passes(300); struck[kind] < 100 {
				t.Errorf("struck only %v", struck)
			}
		})
	}
}

func TestWallClockFollowsItsFaults(t *testing.T) {
	s := newScene(t, "probe sleep 3.5s").node("a", "probe clocks")
	r, events := s.traced(1, []plan.Fault{
		{Kind: plan.ClockSkew, Node: "a", By: 5 * plan.Second},
		{Kind: plan.ClockDrift, Node: "a", Amount: 100_000_000},
		{Kind: plan.ClockJump, Node: "a", At: 1500 * plan.Millisecond, By: -plan.Hour},
	})
	var offsets []plan.Duration
	for _, e := range events {
		if wall, err := strconv.ParseInt(e.Text, 10, 64); err == nil {
			const epoch = 1_893_456_000 * plan.Second
			offsets = append(offsets, plan.Duration(wall)-epoch-e.At-e.At/10)
		}
	}
	if r.Verdict != engine.Pass || len(offsets) != 4 {
		t.Fatal(describe(r), offsets)
	}
	for i, want := range []plan.Duration{5 * plan.Second, 5 * plan.Second, 5*plan.Second - plan.Hour, 5*plan.Second - plan.Hour} {
		if miss := offsets[i] - want; max(miss, -miss) > 100*plan.Microsecond {
			t.Errorf("reading %d is off by %s, want %s", i, offsets[i], want)
		}
	}
}

func TestMaxDown(t *testing.T) {
	s := newScene(t, "probe sleep 20s")
	s.Faults.CrashPerSec, s.Faults.KillPerSec, s.Faults.PausePerSec, s.Faults.MaxDown = 2, 2, 0.5, 2
	for _, name := range strings.Fields("a b c d e") {
		s.node(name, "probe idle")
	}
	_, events := s.traced(1, nil)
	down, most := map[string]bool{}, 0
	for _, e := range events {
		if e.Text == "resumed" || strings.HasPrefix(e.Text, "restart") {
			delete(down, e.Node)
		} else if e.Kind == trace.Fault {
			down[e.Node] = true
		}
		most = max(most, len(down))
	}
	if most != 2 {
		t.Errorf("at most %d nodes were down, want 2", most)
	}
}

func TestFaultsKeepToTheirWindowAndNodes(t *testing.T) {
	s := newScene(t, "probe sleep 10s")
	s.Faults.After, s.Faults.Until = 2*plan.Second, 6*plan.Second
	s.node("a", "probe idle", func(n *plan.Node) { n.Faults.KillPerSec = 5 }).node("b", "probe idle")
	struck := s.run(1).Faults
	for _, f := range struck {
		if f.Node != "a" || f.At < 2*plan.Second || f.At > 6010*plan.Millisecond {
			t.Errorf("struck %+v", f)
		}
	}
	if len(struck) < 3 {
		t.Errorf("struck only %v", struck)
	}
}

func TestSwarm(t *testing.T) {
	s := newScene(t, "probe sleep 10s")
	s.Swarm, s.Faults.ClockJumpPerSec, s.Faults.KillPerSec = true, 4, 4
	s.node("a", "probe idle")
	mixes := map[[2]bool]int{}
	for seed := range uint64(40) {
		struck := map[plan.Kind]bool{}
		for _, f := range s.run(seed).Faults {
			struck[f.Kind] = true
		}
		mixes[[2]bool{struck[plan.ClockJump], struck[plan.Kill]}]++
	}
	if len(mixes) != 4 {
		t.Errorf("want every mix of two kinds, got %v", mixes)
	}
}
