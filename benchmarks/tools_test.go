//go:build unix

package benchmarks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
)

// tool builds a sibling target of the examples, and returns a function that runs it for its JSON.
func tool(b *testing.B, pkg, name string) func(args ...string) []byte {
	timed(b, "../bazelw", "build", "//"+pkg+":"+name)
	launcher, err := filepath.Abs(filepath.Join(examples, "bazel-bin", pkg, name))
	if err != nil {
		b.Fatal(err)
	}
	return func(args ...string) []byte { return launch(b, launcher, args...) }
}

// launch runs a tool on one core, and returns its JSON.
func launch(b *testing.B, launcher string, args ...string) []byte {
	command := exec.Command(launcher, append(args, "--json", "--jobs", "1")...)
	command.Dir, command.Env = b.TempDir(), append(os.Environ(), "GOMAXPROCS=1")
	answer, err := command.Output()
	if !json.Valid(answer) {
		b.Fatalf("%s %q: %v", filepath.Base(launcher), args, err)
	}
	return answer
}

// answer is what these benchmarks read of a tool's JSON.
type answer struct {
	Verdict engine.Verdict
	Message string
	Runs    int
	Faults  []plan.Fault
	// Run is the seed that verify has seen fail.
	Run *engine.Result
}

func parse(b *testing.B, content []byte) (a answer) {
	if err := json.Unmarshal(content, &a); err != nil {
		b.Fatal(err)
	}
	return a
}

// firstFailure returns the lowest seed of a test that fails, and for which want is true.
func firstFailure(b *testing.B, pkg, test string, want func(*engine.Result) bool) (seed string, r *engine.Result) {
	verify := tool(b, pkg, test+".verify")
	for first := uint64(1); ; first = r.Seed + 1 {
		if r = parse(b, verify("--first-seed", fmt.Sprint(first))).Run; r == nil {
			b.Fatalf("no seed from %d on fails", first)
		} else if want(r) {
			return fmt.Sprint(r.Seed), r
		}
	}
}

// BenchmarkForking compares each tool with itself under --from-start, on raft failures more than 10 seconds into a run. In
// one world faults strike from the start, and in the other only in the last quarter.
func BenchmarkForking(b *testing.B) {
	for _, test := range []string{"long_test", "late_test"} {
		b.Run(test, func(b *testing.B) { forking(b, test) })
	}
}

func forking(b *testing.B, test string) {
	seed, _ := firstFailure(b, "raft/ledger", test, func(r *engine.Result) bool { return r.Verdict == engine.Fail && r.Time > 10*plan.Second })
	for _, args := range [][]string{
		{"shrink", "--seed", seed, "--budget", "60"},
		{"cause", "--seed", seed, "--futures", "8", "--budget", "200"},
		{"explore", "--budget", "96", "--keep-going"},
	} {
		b.Run(args[0], func(b *testing.B) {
			run := tool(b, "raft/ledger", test+"."+args[0])
			var forked, replayed []byte
			withForks := cpu(func() { forked = run(args[1:]...) })
			replaying := cpu(func() { replayed = run(append(args[1:], "--from-start")...) })
			if !bytes.Equal(forked, replayed) {
				b.Fatalf("the answers differ:\n%s\n%s", forked, replayed)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(withForks)/float64(replaying), "x-from-start")
		})
	}
}

// BenchmarkShrinkNoSync shrinks a failure of bbolt's NoSync that has at least 30 faults.
func BenchmarkShrinkNoSync(b *testing.B) {
	seed, failed := firstFailure(b, "svc", "stormy_test", func(r *engine.Result) bool { return len(r.Faults) >= 30 })
	shrunk := parse(b, tool(b, "svc", "stormy_test.shrink")("--seed", seed))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(failed.Faults)), "faults-before")
	b.ReportMetric(float64(len(shrunk.Faults)), "faults-after")
	b.ReportMetric(float64(shrunk.Runs), "runs")
}
