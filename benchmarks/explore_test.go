//go:build unix

package benchmarks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/internal/guesttest"
)

const (
	// trialCPU is what each method spends on each config, to choose its best.
	trialCPU = 15 * time.Second
	// searches is how many times each method then looks for a failure, and searchCPU is when a search counts as a miss.
	searches  = 20
	searchCPU = 10 * time.Second
)

// ledgerConfig is a config of e2e/raft/ledger that both methods may choose.
type ledgerConfig struct{ name, jsonnet string }

// ledgerConfigs are the example's own configs, and long.jsonnet with other lengths and partition rates.
func ledgerConfigs() (configs []ledgerConfig) {
	for _, name := range []string{"sim", "long", "late"} {
		configs = append(configs, ledgerConfig{name, fmt.Sprintf("import '%s.jsonnet'", name)})
	}
	for _, c := range []struct{ seconds, rate int }{{5, 1}, {45, 1}, {5, 3}, {15, 3}, {45, 3}, {15, 9}, {45, 9}, {15, 27}} {
		configs = append(configs, ledgerConfig{
			fmt.Sprintf("%ds-rate%d", c.seconds, c.rate),
			fmt.Sprintf("(import 'long.jsonnet') + { seconds:: %d, faults+: { partition_per_sec: %d } }", c.seconds, c.rate),
		})
	}
	return configs
}

// searchMethod is a way to look for a failure. Each is a tool that stops at the first, so both pay for starting up.
type searchMethod struct {
	name, mode string
	// args make search n independent of the others.
	args func(n int) []string
}

var searchMethods = []searchMethod{
	// The low rate only keeps verify from running out of seeds before its budget.
	{"plain", "verify", func(n int) []string { return []string{"--first-seed", strconv.Itoa(n * 1e6), "--rate", "1/100000"} }},
	{"explore", "explore", func(n int) []string { return []string{"--seed", strconv.Itoa(n)} }},
}

// BenchmarkExploreRaft compares explore with plain seeds by the CPU time to a failure of e2e/raft/ledger. A trial finds
// each method's best config. Both then search afresh under each of those, so that luck in the trial does not count.
func BenchmarkExploreRaft(b *testing.B) {
	const firstTrialSearch = 1000
	dir, configs := buildLedger(b), ledgerConfigs()
	searchers := map[string][]*searcher{}
	for _, c := range configs {
		for _, m := range searchMethods {
			searchers[c.name] = append(searchers[c.name], newSearcher(b, dir, c, m))
		}
	}
	best, most := make([]string, len(searchMethods)), make([]int, len(searchMethods))
	for _, c := range configs {
		b.Run("trial/"+c.name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			for i, s := range searchers[c.name] {
				finds := 0
				for left := trialCPU; ; finds++ {
					spent, failure := s.search(b, firstTrialSearch+finds, left)
					if left -= spent; failure == "" {
						break
					}
				}
				if b.ReportMetric(float64(finds), s.name+"-finds"); finds > most[i] {
					best[i], most[i] = c.name, finds
				}
			}
		})
	}
	for _, name := range slices.Compact(best) {
		b.Run("best/"+name, func(b *testing.B) { compareSearches(b, searchers[name]) })
	}
}

// compareSearches lets the searchers take turns, so that they suffer the same noise.
func compareSearches(b *testing.B, searchers []*searcher) {
	seconds, others := make([]sample, len(searchers)), make([][]string, len(searchers))
	for n := 1; n <= searches; n++ {
		for i, s := range searchers {
			spent, failure := s.search(b, n, searchCPU)
			if seconds[i] = append(seconds[i], spent.Seconds()); failure != "" && !strings.Contains(failure, "was made twice") {
				others[i] = append(others[i], failure)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, s := range searchers {
		slices.Sort(seconds[i])
		b.Logf("%s: %.2f; failures other than a payment made twice: %q", s.name, seconds[i], others[i])
		total := 0.0
		for _, spent := range seconds[i] {
			total += spent
		}
		b.ReportMetric(total/searches, s.name+"-mean-s")
		b.ReportMetric(seconds[i].median(), s.name+"-median-s")
		for _, limit := range []time.Duration{time.Second, 3 * time.Second, searchCPU} {
			found, _ := slices.BinarySearch(seconds[i], limit.Seconds())
			b.ReportMetric(float64(found), fmt.Sprintf("%s-found-in-%v", s.name, limit))
		}
	}
}

// buildLedger puts the runner, the ledger's guest and its configs in a directory, without Bazel.
func buildLedger(b *testing.B) (dir string) {
	const source = examples + "/raft/ledger"
	dir = b.TempDir()
	runner, linked := filepath.Join(dir, "seedfall"), filepath.Join(dir, "linked.wasm")
	timed(b, "go", "build", "-C", "..", "-o", runner, "./runner/cmd/seedfall")
	if err := errors.Join(os.CopyFS(dir, os.DirFS(source)), os.WriteFile(linked, guesttest.Link(b, source), 0o666)); err != nil {
		b.Fatal(err)
	}
	timed(b, runner, "action", "prepare", "--wasm", linked, "--out", filepath.Join(dir, "ledger.wasm"), "--cache", filepath.Join(dir, "cache"))
	return dir
}

// searcher is a method under one config.
type searcher struct {
	searchMethod
	launcher string
	// perRun is the CPU time of a run. It is 0 until a search has spent its budget.
	perRun time.Duration
}

// newSearcher lays out a launcher as the rules would, in a directory from buildLedger.
func newSearcher(b *testing.B, dir string, c ledgerConfig, m searchMethod) *searcher {
	name := c.name + "." + m.mode
	runner, launcher := filepath.Join(dir, "seedfall"), filepath.Join(dir, name)
	manifest := fmt.Sprintf(`{"version": 1, "mode": %q, "label": "//raft/ledger:seedfall_test", "plan": %q,
		"guests": {"ledger": {"wasm": "ledger.wasm", "cache": "cache"}}}`, m.mode, name+".plan")
	if err := errors.Join(
		os.Symlink(runner, launcher), os.Symlink(dir, launcher+".runfiles"),
		os.WriteFile(launcher+".seedfall.json", []byte(manifest), 0o666), os.WriteFile(launcher+".jsonnet", []byte(c.jsonnet), 0o666),
	); err != nil {
		b.Fatal(err)
	}
	args := []string{"action", "config", "--config", launcher + ".jsonnet", "--root", dir, "--binary", "ledger", "--out", launcher + ".plan"}
	for _, library := range []string{"sim", "long", "late"} {
		args = append(args, "--lib", filepath.Join(dir, library+".jsonnet"))
	}
	timed(b, runner, args...)
	return &searcher{searchMethod: m, launcher: launcher}
}

// search returns the CPU time in which search n finds a failure, and its message, or else limit and "". A tool cannot be
// given a budget of CPU time, so it gets the runs that should outlast the limit, and starts again with more if they do not.
func (s *searcher) search(b *testing.B, n int, limit time.Duration) (spent time.Duration, failure string) {
	const firstBudget = 16
	for budget := 0; ; {
		if budget = max(firstBudget, 2*budget); s.perRun > 0 {
			budget = max(budget, int(limit*5/4/s.perRun))
		}
		var content []byte
		spent = cpu(func() { content = launch(b, s.launcher, append(s.args(n), "--budget", strconv.Itoa(budget))...) })
		a := parse(b, content)
		if a.Run != nil {
			a.Message = a.Run.Message
		}
		switch found := a.Verdict == engine.Fail; {
		case !found && a.Runs < budget:
			b.Fatalf("%s, search %d: %s after %d runs: %s", filepath.Base(s.launcher), n, a.Verdict, a.Runs, a.Message)
		case spent >= limit:
			return limit, ""
		case found:
			return spent, a.Message
		}
		s.perRun = spent / time.Duration(budget)
	}
}
