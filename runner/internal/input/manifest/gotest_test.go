package manifest

import (
	"fmt"
	"testing"

	"github.com/seedfall/seedfall/engine/plan"
)

func TestAGoTestIsStartedAsBazelWould(t *testing.T) {
	p := plan.Plan{
		Workload: plan.Workload{Program: plan.Program{Binary: "test", Args: []string{"-config"}, Env: map[string]string{"A": "config"}}},
		Nodes:    map[string]plan.Node{"db": {Program: plan.Program{Binary: "server"}}, "peer": {Program: plan.Program{Binary: "test"}}},
	}
	(&GoTest{Args: []string{"-rule"}, Env: map[string]string{"A": "rule", "B": "rule"}}).Apply(&p)
	got := fmt.Sprint(p.Workload.Program, p.Nodes["db"].Program, p.Nodes["peer"].Program)
	if want := "{test [-rule -config] map[A:config B:rule]} {server [] map[]} {test [-rule] map[A:rule B:rule]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
