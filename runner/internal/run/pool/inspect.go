package pool

import (
	"encoding/json"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/run/export"
)

// Inspect asks a job to stop and look inside its world.
type Inspect struct {
	// At is when to stop. A run that ends sooner is looked at as it ended.
	At plan.Duration
	// Nodes are the machines to look at, or none for all.
	Nodes []string
	// Export, unless it is empty, is the directory that gets their disks.
	Export string
}

// inspect serves a job whose Inspect is set. The Outcome has no verdict and no JSON if the run was stopped before its end.
func inspect(setup engine.Setup, l *Inspect, warnings []string) (*Outcome, error) {
	world := engine.New(setup)
	defer world.Close()
	result, err := world.RunUntil(l.At)
	if err != nil {
		return nil, err
	}
	inside, err := world.Inspect(l.Nodes...)
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Warnings: warnings}
	if l.Export != "" {
		skipped, err := export.Write(l.Export, inside.Machines)
		if err != nil {
			return nil, err
		}
		outcome.Warnings = append(outcome.Warnings, skipped...)
	}
	if result != nil {
		outcome.Verdict = result.Verdict
		if outcome.JSON, err = json.Marshal(result); err != nil {
			return nil, err
		}
	}
	outcome.Inside, err = json.Marshal(inside)
	return outcome, err
}
