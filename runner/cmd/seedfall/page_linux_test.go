package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report/page"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// In sixWays, the first node to crash decides which of six failures a seed has.
const sixWays = `{
	nodes: {
		[file[0]]: { binary: 'probe', args: ['idle'], checker: { binary: 'probe', args: ['read', file] } }
		for file in ['index', 'journal', 'keys', 'lock', 'manifest', 'notes']
	},
	workload: { binary: 'probe', args: ['sleep', '20s'] },
	faults: { crash_per_sec: 1 },
}`

// paste runs a command in a shell, in which "bazel run" starts the target's launchers.
func (x *target) paste(command string) *ending {
	for _, mode := range manifest.ToolModes {
		x.launcher(mode)
	}
	const bazel = `bazel() { [[ $1 == run && $2 == //svc:sim.* && $3 == -- ]] && exec -a "$PWD/${2#*.}" "$0" "${@:4}"; exit 99; }; `
	cmd := x.command()
	shell := exec.Command("bash", "-c", bazel+command, cmd.Path)
	shell.Dir, shell.Env = cmd.Dir, cmd.Env
	return x.finish(shell)
}

var (
	pageData    = regexp.MustCompile(`id="report">(.*)`)
	jsonString  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	commandLine = regexp.MustCompile(`bazel run //svc:sim\.(\w+) .*`)
)

// commandsOf finds the commands in all the strings of a page, so that none can be added without being tested.
func commandsOf(html string) map[string]manifest.Mode {
	commands := map[string]manifest.Mode{}
	for _, quoted := range jsonString.FindAllString(pageData.FindStringSubmatch(html)[1], -1) {
		var text string
		must(0, json.Unmarshal([]byte(quoted), &text))
		for _, match := range commandLine.FindAllStringSubmatch(text, -1) {
			commands[match[0]] = manifest.Mode(match[1])
		}
	}
	return commands
}

func TestEveryCommandOfAPageRuns(t *testing.T) {
	t.Parallel()
	x := newTarget(t, sixWays).withProbes()
	seed := fmt.Sprint(x.sweep(24)[0])
	x.tool(manifest.Pin, "--seed", seed, "--out", "pin.json").expect(status.Pass)
	x.play("pin.json")
	x.judge().expect(status.Failure, "6 distinct failures")
	logs := filepath.Join(x.dir, "bazel-testlogs/svc/sim")
	must(0, os.MkdirAll(logs, 0o777))
	must(0, os.Rename(filepath.Join(x.dir, "outputs"), filepath.Join(logs, "test.outputs")))
	const awkward = "it's $HOME.json"
	x.replay("--seed", seed, "-q", "--save-schedule", awkward, "--report", "seed.html").expect(status.Failure)
	x.replay("--schedule", awkward, "-q", "--report", "schedule.html").expect(status.Failure)
	x.tool(manifest.Cause, "--schedule", awkward, "--budget", "8", "--report", "cause.html").expect(status.Failure)

	sweep := x.read("bazel-testlogs/svc/sim/test.outputs/report.html")
	var shown page.Page
	must(0, json.Unmarshal([]byte(pageData.FindStringSubmatch(sweep)[1]), &shown))
	if got := shown.Runs[5].NotShrunk; got != "a test shrinks only its first 5 failures" || shown.Runs[4].NotShrunk != "" {
		t.Errorf("the sixth failure was not shrunk because %q", got)
	}

	commands := map[string]manifest.Mode{}
	for _, html := range []string{sweep, x.read("seed.html"), x.read("schedule.html"), x.read("cause.html")} {
		maps.Copy(commands, commandsOf(html))
	}
	ran := map[manifest.Mode]int{}
	for _, command := range slices.Sorted(maps.Keys(commands)) {
		ran[commands[command]]++
		code, want := status.Failure, []string(nil)
		if commands[command] == manifest.Debug { // The page fills in the time of an event.
			command, code, want = command+"0.000100000s --eval node", status.Pass, []string{"FAIL", "workload"}
		}
		if e := x.paste(command).expect(code, want...); strings.Contains(e.stderr, "WARNING") {
			t.Errorf("%s: %s", command, e.stderr)
		}
	}
	// There are six seeds, five shrunk schedules, the pin's and the saved one. The page shows no timeline of the pin.
	if want := map[manifest.Mode]int{manifest.Debug: 12, manifest.Replay: 13, manifest.Shrink: 1}; !maps.Equal(ran, want) {
		t.Errorf("ran %v, want %v", ran, want)
	}
}
