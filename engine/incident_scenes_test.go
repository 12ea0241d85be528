package engine_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// TestIncidentScenes shows what programs print under the schedules in testdata/incident_scenes.txt; -rewrite refreshes that.
// A scene is a scenario, as for TestScenarios, and then a line "faults" and one fault on each line, as JSON.
func TestIncidentScenes(t *testing.T) {
	datadriven.RunTest(t, "testdata/incident_scenes.txt", func(t *testing.T, d *datadriven.TestData) string {
		world, faults, _ := strings.Cut(d.Input, "\nfaults")
		s, schedule := parseScenario(t, world), []plan.Fault{}
		for decoder := json.NewDecoder(strings.NewReader(faults)); decoder.More(); {
			var f plan.Fault
			if err := decoder.Decode(&f); err != nil {
				t.Fatalf("%s: %v", d.Pos, err)
			}
			schedule = append(schedule, f)
		}
		for name, n := range s.Nodes {
			n.Files, n.MayExitOnIOError = map[string]string{"/cold": strings.Repeat("x", 100<<10)}, d.HasArg("may_exit_on_io_error")
			s.Nodes[name] = n
		}
		setup, out := s.setup(1), strings.Builder{}
		setup.Schedule, setup.NoNet = schedule, d.HasArg("no_net")
		setup.Trace = func(e trace.Event) {
			switch {
			case e.Kind == trace.Log:
				fmt.Fprintln(&out, e.Text)
			case e.Type == trace.TypeKilled || e.Type == trace.TypeRestart:
				name, _, _ := strings.Cut(e.Name, ",")
				fmt.Fprintf(&out, "[%s %s: %s]\n", e.Node, e.Type, name)
			}
		}
		r := s.finish(engine.New(setup))
		return out.String() + string(r.Verdict)
	})
}
