// Package shrink makes a failing run as simple as it can be, while it still fails in the same way.
package shrink

import (
	"context"
	"crypto/sha256"
	"math/rand/v2"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

// Version is the version of a Summary as JSON.
const Version = 1

// Depth is how much Shrink may change.
type Depth int

// The depths. Each includes those before it.
const (
	Removal    Depth = iota // it leaves faults out
	Faults                  // it moves them to other times, nodes and seeds, and makes them shorter and milder
	Everything              // it overrides the config: preemption, the workload's size, and the duration
)

// Summary says how far a run was shrunk.
type Summary struct {
	Version int `json:"version"`
	// FromSeed, FromFaults and FromTime are the original run's seed, number of faults and virtual time.
	FromSeed   uint64        `json:"from_seed"`
	FromFaults int           `json:"from_faults"`
	FromTime   plan.Duration `json:"from_time"`
	// Minimal is whether leaving out any one fault has been seen to lose the failure.
	Minimal bool `json:"minimal"`
	// Stopped says why shrinking ended early, if it did.
	Stopped string `json:"stopped,omitempty"`
	// Original is how the original run failed, if the shrunk one says anything else.
	Original *Original `json:"original,omitempty"`
}

// Original is what the run that was shrunk said of its failure.
type Original struct {
	Node        string `json:"node,omitempty"`
	Message     string `json:"message"`
	Where       string `json:"where,omitempty"`
	Explanation string `json:"explanation,omitempty"`
}

type shrinker struct {
	runner *experiment.Runner
	depth  Depth
	// original is the failure to reproduce, and best the simplest run so far that does.
	original, best *engine.Result
	// keep, if set, is told of each new best.
	keep func(*engine.Result) error
	// minimal is the last best from which no one fault could be removed.
	minimal *engine.Result
	// refuted has the fingerprints of the candidates that were tried and lost the failure.
	refuted map[[sha256.Size]byte]bool
	// random is used only between runs, so that no answer depends on how many go on at once.
	random *rand.Rand
	// retries is how many nearby runs a change gets before it counts as losing the failure.
	retries int
	// calm is how long the workload takes without faults, and length the index of the argument that decides that, or -1.
	calm   plan.Duration
	length int
	// cutShort is whether search stopped to leave some of the budget to the later passes.
	cutShort bool
}

// Shrink returns the simplest run that it can find which fails with the same cause and message. If the budget runs out
// or ctx ends, it returns the best so far and no error.
func Shrink(ctx context.Context, runner *experiment.Runner, failed *engine.Result, depth Depth) (*engine.Result, Summary, error) {
	return shrink(ctx, runner, failed, depth, nil)
}

func shrink(ctx context.Context, runner *experiment.Runner, failed *engine.Result, depth Depth, keep func(*engine.Result) error) (*engine.Result, Summary, error) {
	s := &shrinker{
		runner: runner, depth: depth, original: failed, best: failed, keep: keep, length: -1,
		refuted: map[[sha256.Size]byte]bool{}, random: rand.New(rand.NewPCG(failed.Seed, 0)),
	}
	var err error
	for _, pass := range []struct {
		depth Depth
		run   func(context.Context) error
	}{
		{Removal, s.removeAll},
		{Removal, s.removeKinds},
		{Removal, s.removeGroups},
		{Everything, s.findLength},
		{Faults, s.search},
		{Faults, s.measureRetries},
		{Everything, s.removePreemption},
		{Everything, s.shrinkWorkload},
		{Faults, s.moveFaultsEarlier},
		{Faults, s.weakenFaults},
		{Everything, s.endPreemptionEarly},
		{Everything, s.cutDuration},
		{Removal, s.removeEach},
	} {
		if err == nil && depth >= pass.depth {
			err = pass.run(ctx)
		}
	}
	summary := Summary{Version: Version, FromSeed: failed.Seed, FromFaults: len(failed.Faults), FromTime: failed.Time}
	summary.Minimal = s.best == s.minimal || len(s.best.Faults) == 0
	if !failure.SameDetails(s.best, failed) {
		summary.Original = &Original{failed.Node, failed.Message, failed.Where, failed.Explanation}
	}
	if err == nil && s.cutShort {
		err = experiment.ErrBudget
	}
	if experiment.Stopped(err) {
		summary.Stopped, err = session.Reason(err), nil
	}
	return s.best, summary, err
}
