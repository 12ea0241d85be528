package report

import (
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/catalog"
	"github.com/seedfall/seedfall/runner/internal/status"
)

func wantSweep(t *testing.T, s *Summary, code status.Code, parts ...string) {
	t.Helper()
	junit, err := s.JUnit()
	if got := s.Status(); err != nil || got != code || strings.Contains(string(junit), "<failure") != (code == status.Failure) {
		t.Errorf("status %d, want %d; %v\n%s", got, code, err, junit)
	}
	for _, part := range parts {
		if !strings.Contains(s.Text(), part) {
			t.Errorf("%q is not in:\n%s", part, s.Text())
		}
	}
}

func TestPropertiesAreJudgedOverTheSweep(t *testing.T) {
	p, s := plan.Default(), &Summary{}
	s.Expect(&p, []*catalog.Catalog{{Own: []string{"a.go"}, Entries: []catalog.Entry{
		{Kind: engine.Always, Message: "cold path", Where: "a.go:1"},
		{Kind: engine.Sometimes, Message: "late", Where: "a.go:2"},
		{Kind: engine.Unreachable, Message: "bug", Where: "a.go:3"},
		{Kind: engine.Reachable, Message: "theirs", Where: "b.go:1", ThirdParty: true},
	}}})
	s.Add(&engine.Result{Seed: 1, Verdict: engine.Pass, Properties: []engine.Property{
		{Kind: engine.Sometimes, Message: "late", Ran: true},
		{Kind: engine.Sometimes, Message: "computed 1", Where: "a.go:9", Ran: true},
		{Kind: engine.Sometimes, Message: "computed 2", Where: "dep/a.go:9", Ran: true},
	}})
	wantSweep(t, s, status.Failure, "FAIL  1 seed passed, but 3 of the properties", `never ran: always "cold path", at a.go:1`,
		`never held: sometimes "late", at a.go:2`, "b.go:1 (third party)", "dep/a.go:9 (third party)")

	s.Add(&engine.Result{Seed: 2, Verdict: engine.Pass, Properties: []engine.Property{
		{Kind: engine.Sometimes, Message: "late", Ran: true, Held: true},
	}})
	p.Properties.Waive = []string{"co*", "l.te"}
	wantSweep(t, s, status.Pass, "PASS", "2 of 6 met", "a.go:1 (waived)")
}

func TestIdleSweepsSaySo(t *testing.T) {
	p, s := plan.Default(), &Summary{}
	p.Faults.PartitionPerSec, p.Faults.ClusterCrashPerSec = 1, 1
	s.Expect(&p, nil)
	s.Add(&engine.Result{Verdict: engine.Pass, Faults: []plan.Fault{{Kind: plan.ClusterCrash}}, Operations: &engine.Operations{Info: 4}})
	wantSweep(t, s, status.Pass, "NEVER FIRED: partition.", "NO OPERATION EVER SUCCEEDED", "UNCHECKED in 1 seed")
	s.Add(&engine.Result{Seed: 1, Verdict: engine.Pass, Operations: &engine.Operations{OK: 4, Checked: true, Incomplete: true}})
	wantSweep(t, s, status.Pass, "GAVE UP in 1 seed")
	p.Faults.AfterSetup = true
	wantSweep(t, s, status.Pass, "wait for SetupComplete")
}

func TestFaultsOfUDPAreMissedOnlyIfThereIsAny(t *testing.T) {
	p, s := plan.Default(), &Summary{}
	p.Faults.PartitionPerSec, p.Faults.UDPLoss = 1, 0.1
	p.Nodes = map[string]plan.Node{"a": {Faults: p.Faults.NodeFaults}}
	s.Expect(&p, nil)
	s.Add(&engine.Result{Verdict: engine.Pass})
	wantSweep(t, s, status.Pass, "NEVER FIRED: partition.")
	s.Add(&engine.Result{Seed: 1, Verdict: engine.Pass, SentUDP: true})
	wantSweep(t, s, status.Pass, "NEVER FIRED: partition, udp_loss.")
}

func TestASilentAntithesisSDKIsReported(t *testing.T) {
	p, s := plan.Default(), &Summary{}
	s.Expect(&p, []*catalog.Catalog{
		{Binary: "mine", SDK: &catalog.SDK{Off: true}, Entries: []catalog.Entry{{Kind: engine.Unreachable, Message: "bug", Where: "a.go:3", Off: true}}},
		{Binary: "mute", SDK: &catalog.SDK{}},
		{Binary: "heard", SDK: &catalog.SDK{}},
	})
	s.Add(&engine.Result{Seed: 1, Verdict: engine.Pass, AntithesisSDK: []string{"heard"}})
	wantSweep(t, s, status.Failure, `never ran: unreachable "bug", at a.go:3`, "TURNED OFF in mine", "enable_antithesis_sdk", "SENT NOTHING from mute")
	p.Properties.Waive = []string{"bug"}
	if wantSweep(t, s, status.Pass, "TURNED OFF in mine"); strings.Contains(s.Text(), "heard") {
		t.Error(s.Text())
	}
}

func TestTightLoopsAreNamed(t *testing.T) {
	p, s := plan.Default(), &Summary{}
	s.Expect(&p, nil)
	for seed, what := range []string{"connect db:80 gives ECONNREFUSED", "read db:80 gives EOF"} {
		s.Add(&engine.Result{Seed: uint64(seed), Verdict: engine.Pass, Loops: []engine.Loop{{Node: "a", What: what, Turns: 9, Until: plan.Second}}})
	}
	wantSweep(t, s, status.Pass, "A TIGHT LOOP in 2 seeds, such as seed 0 on a: connect db:80 gives ECONNREFUSED, 9 times from 0.000s to 1.000s")
	story := Run(&engine.Result{Verdict: engine.Timeout, Loops: []engine.Loop{{Node: "a", What: "openat /\x1b gives ENOENT"}}}, "")
	if !strings.Contains(story, `tight loop on a: openat /\x1b gives ENOENT`) || !strings.Contains(story, "limits.retries") {
		t.Error(story)
	}
}
