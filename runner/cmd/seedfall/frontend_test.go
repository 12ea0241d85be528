package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools"
	"github.com/seedfall/seedfall/runner/internal/tools/sweep"
)

// asOtherFrontend, in the environment, makes the test binary a front end that is not Bazel. Its value is the path of a
// manifest.
const asOtherFrontend = "SEEDFALL_TEST_AS_OTHER_FRONTEND"

// otherFrontend is the least that a front end does: it makes a manifest, and hands it to a tool.
func otherFrontend(path string) error {
	var m manifest.Manifest
	if err := json.Unmarshal(must(os.ReadFile(path)), &m); err != nil {
		return err
	}
	m.Label = "./svc"
	m.Commands = manifest.Commands{Prefixes: map[manifest.Mode]string{}, Filtered: "{command} --run {filter}"}
	for _, mode := range manifest.ToolModes {
		m.Commands.Prefixes[mode] = "seedfall " + string(mode) + " --config sim.jsonnet"
	}
	for field, value := range reflect.ValueOf(&m.Hints).Elem().Fields() {
		value.SetString("<" + field.Name + ">")
	}
	m.Hints.PinPattern, m.Hints.PinSetting = "%q", "--pins %q"
	if m.Mode == manifest.Test {
		return sweep.Judge(context.Background(), &m, sweep.Outputs{Dir: "out", UserDir: "out", JUnit: "test.xml"}, os.Stdout, os.Stderr)
	}
	cmd := tools.Command(&m)
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	return cmd.Execute()
}

var ofBazel = regexp.MustCompile(`(?i:bazel|runfiles)|//svc|@seedfall|glob\(|the rule|_overlay|go_binary|seedfall_test`)

func (x *target) hasNoBazel(what, content string) {
	x.t.Helper()
	if found := ofBazel.FindString(content); found != "" {
		x.t.Errorf("%s has %q:\n%.4000s", what, found, content)
	}
}

// withoutBazel runs a command under the other front end, and checks that it prints nothing of Bazel.
func (x *target) withoutBazel(mode manifest.Mode, args ...string) *ending {
	x.t.Helper()
	x.Mode = mode
	x.write("other.json", string(must(json.Marshal(x.Manifest))))
	cmd := x.command(args...)
	cmd.Env = append(cmd.Env, asOtherFrontend+"=other.json")
	e := x.finish(cmd)
	x.hasNoBazel(fmt.Sprint(mode, args), e.stdout+e.stderr)
	return e
}

func TestAnotherFrontendSpellsEveryCommand(t *testing.T) {
	t.Parallel()
	const replay = "seedfall replay --config sim.jsonnet"
	x := newTarget(t, flaky)
	seed := fmt.Sprint(x.sweep(6)[0])
	for _, mode := range manifest.ToolModes {
		x.withoutBazel(mode, "--help").expect(status.Pass, "seedfall "+string(mode)+" --config sim.jsonnet --")
	}
	x.withoutBazel(manifest.Test).expect(status.Failure, replay+" --seed "+seed, replay+" --schedule out/seed-"+seed+"/shrunk.json")
	x.withoutBazel(manifest.Replay, "--seed", seed, "--report", "replay.html").expect(status.Failure)
	x.withoutBazel(manifest.Shrink, "--seed", seed, "--budget", "8", "--save-schedule", "a b.json").expect(status.Failure, replay+" --schedule 'a b.json'")
	x.withoutBazel(manifest.Cause, "--schedule", "a b.json", "--budget", "8", "--report", "cause.html").expect(status.Failure)
	x.withoutBazel(manifest.Explore, "--budget", "32").expect(status.Failure, replay+" --schedule explore-1.json")
	x.withoutBazel(manifest.Doctor).expect(status.BadInput, "./svc has <NoCompat>")
	for _, file := range []string{"test.xml", "out/summary.json", "out/report.html", "replay.html", "cause.html"} {
		content := x.read(file)
		if x.hasNoBazel(file, content); !strings.Contains(content, replay) {
			t.Errorf("%s has no command", file)
		}
	}

	x.withoutBazel(manifest.Pin, "--seed", seed).expect(status.BadInput, "<SourceCommand>")
	x.Package = &manifest.Package{Workspace: x.dir, Dir: "svc", Test: "sim"}
	x.withoutBazel(manifest.Pin, "--seed", seed).expect(status.Pass, `--pins "pins/sim/*.json"`)
	x.withoutBazel(manifest.Verify, "--seed", seed).expect(status.Failure, replay+" --seed "+seed, "DOES NOT PLAY THE PIN svc/pins/sim/")
}

func TestAnotherFrontendUpdatesGoldenFiles(t *testing.T) {
	x := newTarget(t, running("pass")+" + { golden: { 'name.golden': { node: 'workload', path: '/etc/hostname' } } }")
	x.withoutBazel(manifest.Replay, "--seed", "1").expect(status.Failure, "not in <GoldenFiles>", "seedfall update --config sim.jsonnet --seed 1")
	x.withoutBazel(manifest.Update).expect(status.BadInput, "only by <SourceCommand>")
	x.Package = &manifest.Package{Workspace: x.dir, Dir: "svc", Test: "sim"}
	x.withoutBazel(manifest.Update).expect(status.Pass, "wrote")
	x.Golden = map[string]string{"name.golden": "svc/name.golden"}
	x.withoutBazel(manifest.Replay, "--seed", "1").expect(status.Pass)
}
