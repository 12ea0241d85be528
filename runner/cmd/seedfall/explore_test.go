package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/explore"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

type explored struct {
	session.FinalRun
	Explore explore.Summary
}

// Plain seeds would need a million runs.
func TestExploreClimbsSixRungs(t *testing.T) {
	for _, command := range []string{"ladder", "rungs", "climb"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			x := newBug(t, alone(command, ""))
			var runs []int
			for seed := 1; seed <= 20; seed++ {
				e := x.tool(manifest.Explore, "--seed", fmt.Sprint(seed), "--budget", "2000", "--json")
				if e.code == status.Failure {
					runs = append(runs, decode[explored](e.expect(status.Failure, "the top of the ladder")).Runs)
				}
			}
			slices.Sort(runs)
			if t.Logf("found after %v runs", runs); len(runs) < 19 {
				t.Errorf("only %d of 20 searches found it", len(runs))
			}
		})
	}
}

func TestWhatExploreFindsReplays(t *testing.T) {
	t.Parallel()
	x := newBug(t, alone("ladder", ""))
	found := decode[explored](x.alike(manifest.Explore).expect(status.Failure, "--schedule explore-1.json"))
	x.replay("--schedule", "explore-1.json", "-q").expect(status.Failure, found.TraceHash)
	x.tool(manifest.Shrink, "--schedule", "explore-1.json").expect(status.Failure, "the top of the ladder")
	x.tool(manifest.Pin, "--schedule", "explore-1.json").expect(status.NoAnswer, "wrong reason")

	x.configure(counter("log", "-puts=5", "crash_per_sec: 5, crash_on_io: 0.02"))
	x.alike(manifest.Explore, "--budget", "100").expect(status.Pass, "no failure", `"runs":100`)
}

func TestACorpusCarriesProgressOver(t *testing.T) {
	t.Parallel()
	x := newBug(t, alone("ladder", ""))
	first := decode[explored](x.tool(manifest.Explore, "--corpus", "corpus", "--json").expect(status.Failure))
	kept := must(os.ReadDir(filepath.Join(x.dir, "corpus")))
	x.write("corpus/broken.json", "{")
	e := x.tool(manifest.Explore, "--corpus", "corpus", "--json", "--seed", "2", "--budget", fmt.Sprint(len(kept)))
	again := decode[explored](e.expect(status.Pass, "left out of the corpus", "broken.json"))
	// Only the failing run is not in it.
	if missing := first.Explore.Blocks - again.Explore.Blocks; len(kept) > 10 || missing > 8 {
		t.Errorf("%d schedules reach %d of %d blocks", len(kept), again.Explore.Blocks, first.Explore.Blocks)
	}
}
