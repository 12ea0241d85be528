package main

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// sweep runs the seeds' actions, and returns the seeds that did not pass.
func (x *target) sweep(seeds int) (failed []int) {
	b := startWorker(x.t, 1)
	x.Results = nil
	for seed := 1; seed <= seeds; seed++ {
		if resultOf(x.t, b.seed(x, seed)).Verdict != engine.Pass {
			failed = append(failed, seed)
		}
		x.Results = append(x.Results, resultPath(seed))
	}
	return failed
}

func (x *target) judge(env ...string) *ending {
	cmd := x.launcher(manifest.Test)
	cmd.Env = append(cmd.Env, "XML_OUTPUT_FILE=test.xml", "TEST_UNDECLARED_OUTPUTS_DIR="+filepath.Join(x.dir, "outputs"))
	cmd.Env = append(cmd.Env, env...)
	return x.finish(cmd)
}

func TestAFailingSweepLeadsToItsReplay(t *testing.T) {
	x := newTarget(t, flaky)
	failed := x.sweep(20)
	if len(failed) == 0 || len(failed) == 20 {
		t.Fatalf("of 20 seeds, %v failed", failed)
	}
	report := x.judge().expect(status.Failure,
		fmt.Sprintf("FAIL  %d of 20 seeds, 1 distinct failure", len(failed)), "db: checker: giving up", "POWER LOSS")
	if report.stderr != "" {
		t.Errorf("the test warned: %s", report.stderr)
	}
	found, shrunk, _ := strings.Cut(report.stdout, "\n  Shrunk from ")
	if !strings.HasSuffix(shrunk, "shrunk.json\n") {
		t.Errorf("the report does not end with the command of a shrunk run:\n%s", report.stdout)
	}
	x.run("action", "sweep", "--manifest", "manifest.json", "--seeds", "1-20", "--jobs", "2").expect(status.Failure, found)

	var junit struct {
		Cases []struct{} `xml:"testsuite>testcase"`
	}
	content := x.read("test.xml")
	if err := xml.Unmarshal([]byte(content), &junit); err != nil || len(junit.Cases) != 20 || strings.Count(content, "<failure ") != len(failed) {
		t.Errorf("%v in\n%s", err, content)
	}

	command := regexp.MustCompile(`bazel run //svc:sim\.replay -- (.*)\n$`).FindStringSubmatch(found)
	if command == nil {
		t.Fatalf("the report does not end with a command:\n%s", found)
	}
	outputs := fmt.Sprintf("outputs/seed-%d/", failed[0])
	hash := resultOf(t, x.read(resultPath(failed[0]))).TraceHash
	x.replay(strings.Fields(command[1])...).expect(status.Failure, hash, x.read(outputs+"trace.txt"))
	x.replay("--schedule", outputs+"schedule.json").expect(status.Failure, hash)
	if log := x.read(outputs + "logs/db.log"); !strings.HasSuffix(log, "s  giving up\n") {
		t.Errorf("the log of db is %q", log)
	}
}

func TestTheTestsStatus(t *testing.T) {
	x := newTarget(t, running("pass"))
	x.judge().expect(status.BadInput, "has no seeds")
	x.sweep(3)
	x.judge().expect(status.Pass, "PASS  3 seeds")
	x.lacks("outputs/seed-1")
	if summary := x.read("outputs/summary.json"); !strings.Contains(summary, `"passed": 3`) {
		t.Errorf("the summary is %s", summary)
	}

	x.write(resultPath(2), "{}")
	x.judge().expect(status.NoAnswer, "2.json is not a result")

	x.configure(running("spin"))
	x.sweep(1)
	x.judge().expect(status.NoAnswer, "TIMEOUT  1 of 1 seed", "probe/hostile.go")
	if stack := x.read("outputs/seed-1/stack.txt"); !strings.Contains(stack, "probe/hostile.go") {
		t.Errorf("the stack is %q", stack)
	}
}

func TestTroubleWithOutputsLeavesTheVerdict(t *testing.T) {
	x := newTarget(t, running("panic"))
	x.sweep(1)
	x.configure(running("pass"))
	x.judge().expect(status.Failure, "nil map", "seed 1 is nondeterministic")
	x.configure(endless)
	x.judge("TEST_TIMEOUT=1").expect(status.Failure, "nil map", "no time for its whole trace")
}

func TestOnlyTheUsersOwnFaultsAreMissed(t *testing.T) {
	x := newTarget(t, running("pass")+" + { faults: { partition_per_sec: 0.000001 } }")
	x.sweep(1)
	x.judge().expect(status.Pass, "NEVER FIRED: partition")
	x.DefaultConfig = true
	got := x.judge().expect(status.Pass, "faults: none fired").stdout + x.read("outputs/summary.json")
	if strings.Contains(got, "partition") {
		t.Errorf("with the default config, got %s", got)
	}
}

func TestASweepAndASearchCountCausesAlike(t *testing.T) {
	t.Parallel()
	x := newBug(t, alone("mixed", ""))
	all := []string{"3 distinct failures", "index is corrupt", "queue is full", "no stock of apple", "no stock of pear", "no stock of plum"}
	x.sweep(24)
	x.judge().expect(status.Failure, all...)
	for _, file := range []string{"test.xml", "outputs/summary.json"} {
		for _, want := range all[1:] {
			if !strings.Contains(x.read(file), want) {
				t.Errorf("%q is not in %s", want, file)
			}
		}
	}
	x.tool(manifest.Explore, "--seed", "1", "--keep-going", "--budget", "64").expect(status.Failure, all...)
}
