package faults

import (
	"reflect"
	"testing"

	"github.com/seedfall/seedfall/engine/plan"
)

// drawn returns the kills and the failed fsyncs of 1,000 seconds with an fsync in each.
func drawn(f plan.NodeFaults) (kills, fsyncs []plan.Fault) {
	s := Draw(&plan.Plan{Nodes: map[string]plan.Node{"a": {Faults: f}}}, 1, []string{"a", plan.WorkloadName})
	s.Start(0)
	for now := plan.Second; now <= 1000*plan.Second; now += plan.Second {
		for s.Next() <= now {
			if due, _ := s.Take(); due.Kind == plan.Kill {
				kills = append(kills, due.Fault)
			}
		}
		s.MaybeInject(now, 0, plan.WriteEIO)
		if f := s.MaybeInject(now, 0, plan.FsyncEIO); f != nil {
			fsyncs = append(fsyncs, *f)
		}
	}
	return kills, fsyncs
}

func TestRatesAreMetAndKindsAreIndependent(t *testing.T) {
	kills, fsyncs := drawn(plan.NodeFaults{KillPerSec: 2, FsyncEIO: 0.5})
	if len(kills) < 1850 || len(kills) > 2150 || len(fsyncs) < 440 || len(fsyncs) > 560 {
		t.Errorf("%d kills and %d failed fsyncs, want about 2000 and 500", len(kills), len(fsyncs))
	}
	sameKills, sameFsyncs := drawn(plan.NodeFaults{KillPerSec: 2, FsyncEIO: 0.5, CrashPerSec: 3, WriteEIO: 0.5})
	if !reflect.DeepEqual(kills, sameKills) || !reflect.DeepEqual(fsyncs, sameFsyncs) {
		t.Error("adding other kinds moved these")
	}
}
