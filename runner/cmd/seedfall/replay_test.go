package main

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
)

func TestReplayExitsByItsVerdict(t *testing.T) {
	x := newTarget(t, running("pass"))
	for _, c := range []struct {
		command string
		code    status.Code
		want    []string
	}{
		{"pass", status.Pass, []string{"workload  process  exit 0\n", "PASS  seed 1,"}},
		{"panic", status.Failure, []string{"FAIL  seed 1,", "workload: panic: assignment to entry in nil map, at ", "probe/hostile.go:"}},
		{"deadlock", status.Failure, []string{"all goroutines are asleep", "sync.(*Mutex).Lock"}},
		{"spin", status.NoAnswer, []string{"TIMEOUT  seed 1,", "probe/hostile.go:"}},
		{"fork", status.NoAnswer, []string{"UNSUPPORTED  seed 1,", "unsupported calls: "}},
	} {
		x.configure(running(c.command))
		x.replay("--seed", "1", "--check").expect(c.code, c.want...)
	}
}

func TestReplayRefusesBadUsage(t *testing.T) {
	x := newTarget(t, flaky)
	x.write("bad.json", `{"version": 1, "seed": 1, "faults": [{"at": "1s", "kind": "crash", "node": "bd"}]}`)
	for args, want := range map[string]string{
		"":                              "give --seed N or --schedule FILE",
		"9":                             "--help",
		"--seed -1":                     "is not a seed",
		"--seed 1 --schedule bad.json":  "not both",
		"--seed 1 --node dv":            `did you mean "db"?`,
		"--seed 1 --from soon":          "--from",
		"--seed 1 --save-schedule no/s": "--save-schedule",
		"--schedule missing.json":       "missing.json",
		"--schedule bad.json --json":    `bad.json:1: faults[0].node: unknown node "bd"`,
		"--seed 1 --watchdog 0s --json": "--watchdog",
	} {
		if e := x.replay(strings.Fields(args)...).expect(status.BadInput, want); e.stdout != "" {
			t.Errorf("%s printed %q", args, e.stdout)
		}
	}
}

func TestFiltersChangeOnlyWhatIsPrinted(t *testing.T) {
	x := newTarget(t, flaky)
	x.write("s.json", `{"version": 1, "seed": 1, "faults": [
		{"at": "1s", "kind": "kill", "node": "cache", "for": "10ms"},
		{"at": "2s", "kind": "pause", "node": "db", "for": "1s"},
		{"at": "4s", "kind": "kill", "node": "cache", "for": "10ms"}]}`)
	verdict := x.replay("--schedule", "s.json", "--quiet").expect(status.Pass, "faults: kill 2, pause 1").stdout
	got := x.replay("--schedule", "s.json", "--node", "cache", "--kind", "fault", "--from", "1.5s").stdout
	if want := "   4.000000s  cache     fault    kill -9\n\n" + verdict; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestJSONIsAllOfStdoutAndReplays(t *testing.T) {
	x := newTarget(t, flaky)
	x.finish(x.oneShot(2)).expect(status.Pass)
	stored := resultOf(t, x.read(resultPath(2)))
	if len(stored.Coverage) == 0 {
		t.Error("the seed's action stored no coverage")
	}
	stored.Coverage = nil // Only a sweep has a use for it.
	code := status.OfVerdict(stored.Verdict)
	e := x.replay("--seed", "2", "--json").expect(code, "start probe idle")
	if got := resultOf(t, e.stdout); !reflect.DeepEqual(got, stored) {
		t.Errorf("got %+v, want %+v", got, stored)
	}
	x.write("run.json", e.stdout)
	if again := x.replay("--schedule", "run.json", "--json"); again.stdout != e.stdout || again.stderr != e.stderr {
		t.Errorf("its own JSON replays as\n%s%s", again.stderr, again.stdout)
	}

	x.configure(flaky + "+ { duration: '2m' }")
	x.replay("--schedule", "run.json").expect(code, "recorded before a change to the config")
	x.write("none.json", `{"version": 1, "seed": 2, "faults": []}`)
	x.replay("--schedule", "none.json", "--json").expect(status.Pass, `"faults":[]`)
	x.replay("--print-config").expect(status.Pass, `"duration": "2m0s"`)
}

// The reader of schedules is strict, and must still take whatever the engine records.
func TestRecordedFaultsReadBack(t *testing.T) {
	var keys string
	for spec := range plan.Specs() {
		switch {
		case spec.Trigger == plan.AtRandomTimes:
			keys += spec.Key.Name + ": 0.2, "
		case spec.Trigger == plan.AtStart && spec.By != plan.Bounds{}:
			keys += spec.Key.Name + ": '1s', "
		case spec.Trigger != plan.ByBranching:
			keys += spec.Key.Name + ": 0.01, "
		}
	}
	x := newTarget(t, `local sf = import 'seedfall.libsonnet'; local names = sf.names('n', 3); {
		nodes: sf.cluster(names, { binary: 'probe', args: ['run', 'probe', 'idle'], files: { '/data': std.repeat('x', 20000) } }),
		workload: { binary: 'probe', args: ['sleep', '50s'] },
		faults: { `+keys+` },
		redundant: [sf.replicas(names, '/data')],
	}`)
	first := resultOf(t, x.replay("--seed", "1", "--json", "--save-schedule", "s.json").expect(status.Pass).stdout)
	if again := resultOf(t, x.replay("--schedule", "s.json", "--json").expect(status.Pass).stdout); !reflect.DeepEqual(again, first) {
		t.Errorf("the schedule gave %+v, not %+v", again, first)
	}
	for _, kind := range plan.TimedKinds {
		// The probe has no connection to break, writes no file that could rot, and has no goroutine at work.
		spared := []plan.Kind{plan.Reset, plan.Blackhole, plan.BitRot, plan.GoroutinePause}
		if !slices.Contains(spared, kind) && !slices.ContainsFunc(first.Faults, func(f plan.Fault) bool { return f.Kind == kind }) {
			t.Errorf("no %s struck", kind)
		}
	}
}

func TestAGuestsEscapesStayText(t *testing.T) {
	x := newTarget(t, running("say", "\x1b[2J\rPASS"))
	if e := x.replay("--seed", "1").expect(status.Pass, `log      \x1b[2J\rPASS`); strings.ContainsAny(e.stdout, "\x1b\r") {
		t.Errorf("got %q", e.stdout)
	}
}

// column returns the matches of pattern in the first column of the table whose heading starts with title.
func column(manual, title, pattern string) (found []string) {
	_, table, _ := strings.Cut(manual, "\n| "+title)
	table, _, _ = strings.Cut(table, "\n\n")
	for _, row := range strings.Split(table, "\n")[2:] {
		found = append(found, regexp.MustCompile(pattern).FindAllString(strings.Split(row, "|")[1], -1)...)
	}
	return found
}

func keysOf[T any]() (keys []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		keys = append(keys, key)
	}
	return keys
}

func TestTheManualMatchesReplay(t *testing.T) {
	manual := strings.ReplaceAll(string(must(os.ReadFile("../../../docs/commands.md"))), "\r\n", "\n")
	x := newTarget(t, flaky)
	_, help, _ := strings.Cut(x.finish(x.launcher(manifest.Replay, "--help")).expect(status.Pass).stdout, "Flags:")
	var flags []string
	for _, match := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`).FindAllStringSubmatch(help, -1) {
		flags = append(flags, match[1])
	}
	for _, c := range [][2][]string{
		{column(manual, "Flag |", `--[a-z-]+`), flags},
		{column(manual, "Key |", `\w+`), append(keysOf[engine.Result](), "digests")},
		{column(manual, "Key of a fault |", `\w+`), keysOf[plan.Fault]()},
	} {
		if !slices.Equal(c[0], c[1]) {
			t.Errorf("the manual has %q, and the code %q", c[0], c[1])
		}
	}

	example := regexp.MustCompile("(?s)```json\n(.*?)```").FindStringSubmatch(manual)[1]
	x.write("example.json", example)
	x.replay("--schedule", "example.json").expect(status.Failure, "1.207000s  db        fault    POWER LOSS")
}

func TestAProgramCanStartABinaryThatTheConfigDoesNotName(t *testing.T) {
	t.Parallel()
	x := newTarget(t, running("run", "helper", "sleep", "1s"))
	x.replay("--seed", "1").expect(status.NoAnswer, "UNSUPPORTED", `"helper": executable file not found`)
	x.Guests["helper"] = x.Guests["probe"]
	x.replay("--seed", "1").expect(status.Pass, "helper")
}
