package engine_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// TestScenarios runs the scripts in testdata/scenarios; -rewrite refreshes their output. A scenario is a world, as lines
// of these forms:
//
//	workload COMMAND     a program in testdata, with its arguments
//	node NAME COMMAND
//	plan JSON            keys of a plan.Plan; nodes that follow inherit its faults
//
// Its output is the start of seed 1's faults and of what processes did, and the verdict. Every kind of timed fault must be
// drawn in some scenario, and its schedule must repeat the run.
func TestScenarios(t *testing.T) {
	drawn := map[plan.Kind]bool{}
	datadriven.Walk(t, "testdata/scenarios", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			s := parseScenario(t, d.Input)
			r, events := s.traced(1, nil)
			if followed, _ := s.traced(1, r.Faults); followed.TraceHash != r.TraceHash {
				t.Errorf("%s: following the schedule gives another run: %s", d.Pos, describe(followed))
			}
			for _, f := range r.Faults {
				drawn[f.Kind] = true
			}
			return tellScenario(r, events)
		})
	})
	for _, kind := range plan.TimedKinds {
		if !drawn[kind] {
			t.Errorf("no scenario has the fault %s", kind)
		}
	}
}

func parseScenario(t *testing.T, script string) *scene {
	s := newScene(t, "probe pass")
	for line := range strings.Lines(script) {
		switch verb, rest, _ := strings.Cut(strings.TrimSpace(line), " "); verb {
		case "workload":
			s.Workload.Program = *s.program(rest)
		case "node":
			name, command, _ := strings.Cut(rest, " ")
			s.node(name, command)
		case "plan":
			decoder := json.NewDecoder(strings.NewReader(rest))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(s.Plan); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
		default:
			t.Fatalf("unknown line %q", line)
		}
	}
	return s
}

// tellScenario leaves out times, ports and sizes, which move with every change to the runtime.
func tellScenario(r *engine.Result, events []trace.Event) string {
	const most = 6
	var lines []string
	faults, unset := r.Faults, strings.NewReplacer(" for=0s", "", " by=0s", "", " amount=0", "", " cuts=[]", "")
	for _, e := range events {
		if len(lines) < most && (e.Kind == trace.Fault || e.Kind == trace.Process && len(lines) > 0) {
			line := fmt.Sprintf("%-8s %-9s %s", cmp.Or(e.Node, "*"), e.Type, string(e.Fault)+e.Name)
			if e.Type == trace.TypeFault {
				f := faults[0]
				faults, line = faults[1:], line+fmt.Sprintf(" for=%v by=%v amount=%d cuts=%v", f.For, f.By, f.Amount, f.Cuts)
			}
			lines = append(lines, strings.TrimSpace(unset.Replace(line)))
		}
	}
	return strings.Join(append(lines, string(r.Verdict)), "\n") + "\n"
}
