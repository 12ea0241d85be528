package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/internal/guesttest"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools"
)

// testdataGuest is a directory of engine/testdata, which the first test that needs it prepares.
type testdataGuest struct {
	name string
	sync.Once
	manifest.Guest
}

var forkbugs, service = testdataGuest{name: "forkbugs"}, testdataGuest{name: "service"}

func newBug(t testing.TB, config string) *target { return forkbugs.target(t, config) }

// target returns one that has the guest under the name probe.
func (g *testdataGuest) target(t testing.TB, config string) *target {
	t.Helper()
	g.Do(func() {
		x := &target{t: t, dir: filepath.Join(probe.dir, g.name)}
		x.write("linked.wasm", string(guesttest.Link(t, "../../../engine/testdata/"+g.name)))
		x.run("action", "prepare", "--wasm", "linked.wasm", "--out", "guest.wasm", "--cache", "cache").expect(status.Pass)
		g.Guest = manifest.Guest{Wasm: filepath.Join(x.dir, "guest.wasm"), Cache: filepath.Join(x.dir, "cache")}
	})
	x := &target{t: t, dir: t.TempDir(), Manifest: manifest.Manifest{
		Version: manifest.Version, Label: "@@//svc:sim",
		Inputs: manifest.Inputs{Plan: "plan.json", Guests: map[string]manifest.Guest{"probe": g.Guest}},
	}}
	x.configure(config)
	return x
}

func words(command string) string { return string(must(json.Marshal(strings.Fields(command)))) }

// alone is the config of a workload with no nodes.
func alone(command, more string) string {
	return fmt.Sprintf(`{ workload: { binary: 'probe', args: %s }, %s }`, words(command), more)
}

// counter is the config of a store and its client.
func counter(store, client, faults string) string {
	return fmt.Sprintf(`{
		nodes: { db: { binary: 'probe', args: %s } },
		workload: { binary: 'probe', args: %s },
		faults: { restart_delay: { min: '5ms', max: '20ms' }, torn_writes: true, %s },
	}`, words("serve "+store), words("client "+client), faults)
}

func (x *target) tool(mode manifest.Mode, args ...string) *ending {
	cmd := x.launcher(mode, args...)
	cmd.Env = append(cmd.Env, "BUILD_WORKSPACE_DIRECTORY="+x.dir)
	return x.finish(cmd)
}

func decode[T any](e *ending) (value T) {
	e.t.Helper()
	if err := json.Unmarshal([]byte(e.stdout), &value); err != nil {
		e.t.Fatalf("%v in %.200q", err, e.stdout)
	}
	return value
}

// failing returns the first seed that fails, and for which want is true unless it is nil.
func (x *target) failing(want func(*engine.Result) bool) (seed string, r *engine.Result) {
	x.t.Helper()
	for first := uint64(1); first < 5000; first = r.Seed + 1 {
		found := x.tool(manifest.Verify, "--first-seed", fmt.Sprint(first), "--rate", "1/1000", "--json").expect(status.Failure)
		if r = decode[struct{ Run *engine.Result }](found).Run; want == nil || want(r) {
			return fmt.Sprint(r.Seed), r
		}
	}
	x.t.Fatal("no seed fails as wanted")
	return "", nil
}

// alike runs a tool on one core and on several, with forks and without, and requires one answer.
func (x *target) alike(mode manifest.Mode, args ...string) *ending {
	x.t.Helper()
	first := x.tool(mode, append(args, "--json", "--jobs", "1")...)
	for _, more := range [][]string{{"--jobs", "5"}, {"--from-start"}} {
		if other := x.tool(mode, append(append(args, "--json"), more...)...); other.stdout != first.stdout {
			x.t.Fatalf("%s gave\n%s\nand with %q\n%s", mode, first.stderr, more, other.stderr)
		}
	}
	return first
}

func TestToolsRefuseBadFlags(t *testing.T) {
	x := newBug(t, alone("ladder", ""))
	for command, want := range map[string]string{
		"shrink":                                  "give --seed N or --schedule FILE",
		"shrink --seed 1 --schedule a":            "not both",
		"shrink --seed x":                         `"x" is not a seed`,
		"shrink --schedule absent.json":           "absent.json",
		"shrink --seed 1 --save-schedule no/such": "--save-schedule",
		"cause --seed 1 --futures 1":              "--futures must be",
		"cause --seed 1 --jobs 0":                 "--jobs must be",
		"explore --budget soon":                   "a time such as 90s",
		"explore --budget -5":                     "a time such as 90s",
		"explore --memory 1":                      "--memory must be",
		"explore --corpus plan.json":              "--corpus",
		"verify --rate 3/0":                       "--rate",
		"verify --seeds 9-1":                      "--seeds",
		"verify --rate NaN":                       "--rate",
		"verify --rate 1e-9":                      "needs more than",
		"verify --confidence 100%":                "--confidence",
		"verify --sabotage fsnyc":                 `did you mean "fsync"`,
		"pin --seed 1":                            "no failure to pin",
	} {
		args := strings.Fields(command)
		x.tool(manifest.Mode(args[0]), args[1:]...).expect(status.BadInput, want)
	}
	x.tool(manifest.Shrink, "--seed", "1").expect(status.Pass, "nothing to shrink")
	x.tool(manifest.Cause, "--seed", "1").expect(status.Pass, "nothing to explain")
}

func TestCtrlCKeepsWhatHasBeenFound(t *testing.T) {
	x := newBug(t, alone("ladder", ""))
	cmd := x.launcher(manifest.Explore, "--budget", "1h", "--seed", "1", "--keep-going", "--json")
	var stdout strings.Builder
	cmd.Stdout = &stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(x.dir, "explore-1.json")); err == nil {
			break
		}
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait() // The status is checked.
	e := &ending{t: t, code: status.Code(cmd.ProcessState.ExitCode()), stdout: stdout.String()}
	e.expect(status.Failure, `"stopped":"interrupted"`, "the top of the ladder")
}

func TestTheManualHasEveryFlagOfTheTools(t *testing.T) {
	manual := string(must(os.ReadFile("../../../docs/debugging.md")))
	for mode, command := range tools.Forking {
		command(&manifest.Manifest{}).Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(manual, "`--"+flag.Name) {
				t.Errorf("%s --%s is not in the manual", mode, flag.Name)
			}
		})
	}
}

func TestToolsSeeAGoldenMismatch(t *testing.T) {
	const differs = "/etc/hostname differs from name.golden"
	x := newBug(t, alone("ladder", "golden: { 'name.golden': { node: 'workload', path: '/etc/hostname' } }"))
	x.Golden = map[string]string{"name.golden": "name.golden"}
	x.write("name.golden", "another\n")
	x.tool(manifest.Verify, "--seed", "1").expect(status.Failure, "NOT verified", differs)
	for _, mode := range []manifest.Mode{manifest.Shrink, manifest.Cause, manifest.Explore} {
		x.tool(mode, "--seed", "1").expect(status.Failure, differs)
	}
}
