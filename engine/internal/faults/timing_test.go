package faults

import (
	"testing"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// started returns a Source for three nodes that are each killed once a second.
func started(timing plan.Timing) *Source {
	node := plan.Node{Faults: plan.NodeFaults{KillPerSec: 1}}
	p := &plan.Plan{Nodes: map[string]plan.Node{"a": node, "b": node, "c": node}, Faults: plan.Faults{Timing: timing}}
	s := Draw(p, 1, p.Machines())
	s.Start(0)
	return s
}

// play calls tick once a second for 1,000 seconds, and returns the faults that strike.
func play(s *Source, tick func(now plan.Duration)) (struck []plan.Fault) {
	for now := plan.Second; now <= 1000*plan.Second; now += plan.Second {
		for s.Next() < now {
			if due, strikes := s.Take(); strikes {
				due.For = plan.Millisecond
				s.Struck(due.At, &due.Fault, due.Node)
				struck = append(struck, due.Fault)
			}
		}
		tick(now)
	}
	return struck
}

func TestAimedFaultsFollowTheirEvents(t *testing.T) {
	events := map[plan.Target]trace.Type{
		plan.AtWrite: trace.TypeStore,
		plan.AtSync:  trace.TypeFdatasync, plan.AtFile: trace.TypeRename, plan.AtSend: trace.TypeSend, plan.AtConnect: trace.TypeAccept,
	}
	for target, wanted := range events {
		s := started(plan.Timing{Aim: 1, AimAt: []plan.Target{target}})
		struck := play(s, func(now plan.Duration) {
			s.Notice(now, 1, wanted)
			for _, other := range events {
				if other != wanted {
					s.Notice(now, 0, other)
				}
			}
		})
		for _, f := range struck {
			if since := f.At % plan.Second; f.Node != "b" || since == 0 || since > 10*plan.Millisecond {
				t.Fatalf("aimed at %s: %+v", target, f)
			}
		}
		if len(struck) < 200 {
			t.Errorf("aimed at %s: only %d faults", target, len(struck))
		}
	}
}

func TestTheBusiestNodeIsTheOneThatSendsMostNow(t *testing.T) {
	s := started(plan.Timing{Aim: 1, AimAt: []plan.Target{plan.AtBusiest}})
	struck := play(s, func(now plan.Duration) {
		for range 1000 {
			s.Notice(now, 1+int(now/(500*plan.Second))%2, trace.TypeSend)
			s.Notice(now, 3, trace.TypeSend) // The workload is never a target.
		}
		s.Notice(now, 0, trace.TypeSend)
	})
	for _, f := range struck {
		if want := []string{"b", "c"}[f.At/(500*plan.Second)]; f.At > plan.Second && f.Node != want {
			t.Fatalf("%+v is not on %s", f, want)
		}
	}
}

func TestAFaultWaitsForAHeal(t *testing.T) {
	s := started(plan.Timing{Aim: 1, AimAt: []plan.Target{plan.AtHeal}})
	struck := play(s, func(now plan.Duration) {
		if now%(10*plan.Second) == 0 {
			s.Healed(now, "a")
		}
	})
	for _, f := range struck {
		if f.At%(10*plan.Second) > plan.Second {
			t.Fatalf("%+v is long after a heal", f)
		}
	}
	if len(struck) != 99 {
		t.Errorf("%d faults followed 99 heals", len(struck))
	}
}

func TestBurstsAndFlapsMultiplyTheRate(t *testing.T) {
	for _, c := range []struct {
		timing plan.Timing
		want   int
	}{{plan.Timing{}, 3000}, {plan.Timing{Burst: 0.5}, 6000}, {plan.Timing{Flap: 0.5}, 6000}, {plan.Timing{Burst: 0.5, Flap: 0.5}, 12000}} {
		if got := len(play(started(c.timing), func(plan.Duration) {})); got < c.want*9/10 || got > c.want*11/10 {
			t.Errorf("%+v: %d faults, want about %d", c.timing, got, c.want)
		}
	}
}

func TestALongTailIsSpreadOverEveryScale(t *testing.T) {
	s := started(plan.Timing{LongTail: 0.3, Longest: 1000 * plan.Second})
	var counts [4]int
	for salt := range uint32(10000) {
		length, scale := s.Length(&plan.Fault{Kind: plan.Partition, Salt: salt}, plan.Range{Min: 1, Max: plan.Second}), 0
		for ; length > plan.Second; length = (length + 9) / 10 {
			scale++
		}
		counts[scale]++
	}
	for scale, want := range [4]int{7000, 1000, 1000, 1000} {
		if counts[scale] < want*9/10 || counts[scale] > want*11/10 {
			t.Errorf("up to 1, 10, 100 and 1,000 s: %v", counts)
		}
	}
}

// That is what lets a schedule name a pause by its stop and its time.
func TestAStopThatWasRefusedStaysRefused(t *testing.T) {
	accepted := 0
	for salt := range uint32(200) {
		stream := Details(&plan.Fault{Salt: salt}, "stop")
		filter := drawFilter(&stream, salt%2 == 0)
		for id := range int64(50) {
			for count := uint32(1); count < 2*maxRareCount; count++ {
				if !filter.suits(Stop{id + 1, count + 1}) {
					continue
				}
				if accepted++; !filter.suits(Stop{id + 1, count}) {
					t.Fatalf("%+v takes stop %d only after %d arrivals", filter, id+1, count)
				}
			}
		}
	}
	if accepted == 0 {
		t.Error("no stop suited")
	}
}
