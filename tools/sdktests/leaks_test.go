//go:build sdk && linux

package sdktests

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/guesttest"
)

// TestLeakKernels runs the leaks from real projects that the SDK tests its own profile with. The kernels print that
// profile, which is ignored: only seedfall's verdict counts.
func TestLeakKernels(t *testing.T) {
	const maxSeeds, leastFound = 100, 58
	dir := filepath.Join(goCommand(t, nil, "env", "GOROOT"), "src/runtime/testdata/testgoroutineleakprofile/goker")
	guest, chosen := guesttest.Load(t, dir), regexp.MustCompile(*only)
	var seeds []int
	kernels := slices.DeleteFunc(leakKernels(t, dir), func(name string) bool { return !chosen.MatchString(name) })
	for _, name := range kernels {
		p := plan.Default()
		p.Workload.Program = plan.Program{Binary: "goker", Args: []string{name}}
		p.Leaks, p.Preempt.Strategy = plan.LeaksFail, plan.PreemptRandom
		var r *engine.Result
		for seed := 1; seed <= maxSeeds && (r == nil || r.Class != engine.Leak); seed++ {
			world := engine.New(engine.Setup{Plan: &p, Guests: map[string]*engine.Guest{"goker": guest}, Seed: uint64(seed)})
			var err error
			r, err = world.Run()
			if world.Close(); err != nil || len(r.LeaksUnchecked) > 0 {
				t.Fatalf("%s, seed %d: %v %+v", name, seed, err, r)
			}
		}
		if r.Class == engine.Leak {
			seeds = append(seeds, int(r.Seed))
			t.Logf("%s: seed %d: %s at %s", name, r.Seed, r.Message, filepath.Base(r.Where))
		} else {
			t.Logf("%s: MISSED; the last seed: %s %s", name, r.Verdict, r.Message)
		}
	}
	if len(seeds) == 0 || len(seeds) < leastFound && *only == "" {
		t.Fatalf("only %d of %d were found", len(seeds), len(kernels))
	}
	slices.Sort(seeds)
	t.Logf("%d of %d were found, in a median of %d seeds and at most %d", len(seeds), len(kernels), seeds[len(seeds)/2], slices.Max(seeds))
}

// leakKernels returns the names that the program in dir takes as its argument.
func leakKernels(t *testing.T, dir string) (names []string) {
	files, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	registration := regexp.MustCompile(`register\("(\w+)"`)
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range registration.FindAllSubmatch(source, -1) {
			names = append(names, string(match[1]))
		}
	}
	return names
}
