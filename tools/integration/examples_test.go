//go:build integration

package integration

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
)

const (
	svc  target = "svc:seedfall_test"
	raft target = "raft:seedfall_test"
	// sweepSize is how many seeds the examples ask for.
	sweepSize = 200
)

var e2e = module(filepath.Join(checkout, "e2e"))

func TestExamples(t *testing.T) {
	t.Cleanup(func() { e2e.bazel(t, success, "shutdown") })
	e2e.test(t, success, "--build_tests_only", "//...")
	t.Run("go_test", testGoTest)
	t.Run("doctor", testDoctor)
	t.Run("checks", testChecks)
	t.Run("tools", testTools)
	t.Run("races", testRaces)
	t.Run("images", testImages)

	for example, buggy := range map[target]target{svc: "svc:nosync_test", raft: "raft:ack_early_test"} {
		t.Run(filepath.Dir(example.path()), func(t *testing.T) {
			wantText(t, e2e.read(t, "bazel-testlogs/"+example.path()+"/test.log"), "PASS  200 seeds")
			hashes := e2e.hashes(t, example, sweepSize)
			if distinct := len(slices.Compact(slices.Sorted(slices.Values(hashes)))); distinct != sweepSize {
				t.Errorf("%d seeds gave only %d traces", sweepSize, distinct)
			}
			t.Run("buggy", func(t *testing.T) { testBuggyVersion(t, buggy) })
			t.Run("cores", func(t *testing.T) { testCores(t, example, hashes) })
			t.Run("modes", func(t *testing.T) { testModes(t, example, hashes) })
		})
	}
}

var replayCommand = regexp.MustCompile(`(?m)^ *bazel (run \S+ -- --seed (\d+))$`)

// testBuggyVersion checks that a planted bug is caught, cached and reproduced.
func testBuggyVersion(t *testing.T, buggy target) {
	report := e2e.test(t, testFailed, buggy.label()).String()
	wantText(t, report, "FAIL  ", "acknowledged write")
	e2e.test(t, testFailed, buggy.label()).wantSeeds(t, 0)
	logs := "bazel-testlogs/" + buggy.path()
	wantText(t, e2e.read(t, logs+"/test.xml"), "<failure", "acknowledged write")

	commands := replayCommand.FindAllStringSubmatch(report, 2)
	if len(commands) == 0 {
		t.Fatalf("no command was printed:\n%s", report)
	}
	for _, command := range commands {
		stored := parseResult(t, e2e.read(t, buggy.resultFile(must(strconv.Atoi(command[2])))))
		if stored.Verdict != engine.Fail {
			t.Errorf("seed %d has the verdict %s", stored.Seed, stored.Verdict)
		}
		replay := e2e.bazel(t, 1, strings.Fields(command[1])...)
		wantText(t, replay.stdout, "FAIL  seed "+command[2], stored.TraceHash, stored.Message)

		schedule := e2e.path(logs + "/test.outputs/seed-" + command[2] + "/schedule.json")
		followed := e2e.bazel(t, 1, "run", buggy.label()+".replay", "--", "--quiet", "--schedule", schedule)
		wantText(t, followed.stdout, stored.TraceHash)
	}
	testPageCommands(t, buggy)
}

// testPageCommands pastes what report.html offers for the first failure, shrunk, into a shell.
func testPageCommands(t *testing.T, buggy target) {
	var page struct {
		Runs []struct {
			Shrunk struct{ Message, Command string }
		}
	}
	html := e2e.read(t, "bazel-testlogs/"+buggy.path()+"/test.outputs/report.html")
	check(t, json.Unmarshal([]byte(regexp.MustCompile(`id="report">(.*)`).FindStringSubmatch(html)[1]), &page))
	shrunk := page.Runs[0].Shrunk
	printed, _ := e2e.shell(shrunk.Command)
	wantText(t, printed, "FAIL  ", shrunk.Message)
}

// testCores runs seeds in fresh processes, with few cores and with many. The sweep ran them on pooled instances.
func testCores(t *testing.T, example target, hashes []string) {
	e2e.bazel(t, success, "build", example.label()+".replay")
	launchers := [][]string{{"env", "GOMAXPROCS=1"}, {"env", "GOMAXPROCS=16"}}
	if _, err := exec.LookPath("taskset"); err == nil {
		launchers = append(launchers, []string{"taskset", "--cpu-list", firstCore(t)})
	}
	for _, launcher := range launchers {
		for _, seed := range []int{1, sweepSize} {
			replay := []string{e2e.path("bazel-bin/" + example.path() + ".replay"), "--json", "--quiet", "--seed", strconv.Itoa(seed)}
			got := parseResult(t, run(t, string(e2e), 0, slices.Concat(launcher, replay)...).stdout).TraceHash
			if got != hashes[seed-1] {
				t.Errorf("seed %d under %v has the trace hash %s, want %s", seed, launcher, got, hashes[seed-1])
			}
		}
	}
}

// firstCore is one that this process may use.
func firstCore(t *testing.T) string {
	list := run(t, "", 0, "taskset", "--cpu-list", "--pid", strconv.Itoa(os.Getpid())).stdout
	return regexp.MustCompile(`: (\d+)`).FindStringSubmatch(list)[1]
}

// testModes runs seeds again in each way that Bazel can run an action.
func testModes(t *testing.T, example target, hashes []string) {
	const seeds = 4
	for _, mode := range []struct {
		flags  string
		worker bool
	}{
		{"--strategy=SeedfallSeed=sandboxed", false},
		{"--strategy=SeedfallSeed=local", false},
		{"--worker_multiplex", true},
		{"--worker_sandboxing --experimental_worker_multiplex_sandboxing", true},
		{"--noworker_multiplex", true},
		{"--@seedfall//rules:check", true},
	} {
		for seed := range seeds {
			check(t, os.Remove(e2e.path(example.resultFile(seed+1))))
		}
		args := []string{"--modify_execution_info=SeedfallSeed=+no-cache", seedsFlag + "1-" + strconv.Itoa(seeds), example.label()}
		b := e2e.test(t, success, slices.Concat(strings.Fields(mode.flags), args)...)
		b.wantSeeds(t, seeds)
		if (b.runners["worker"]+b.runners["multiplex-worker"] == seeds) != mode.worker {
			t.Errorf("with %s, actions ran in %v", mode.flags, b.runners)
		}
		e2e.wantHashes(t, example, hashes[:seeds])
	}
}
