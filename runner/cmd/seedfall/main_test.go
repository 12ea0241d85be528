package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/internal/guesttest"
	"github.com/seedfall/seedfall/runner/internal/bazel"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// asCommand, in the environment, makes the test binary the seedfall command. These tests start it as Bazel would.
const asCommand = "SEEDFALL_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if path := os.Getenv(asOtherFrontend); path != "" && child.Role() == "" {
		os.Exit(int(report.Error(os.Stderr, otherFrontend(path))))
	}
	if os.Getenv(asCommand) != "" {
		main()
	}
	probe.dir = must(os.MkdirTemp("", "probe"))
	defer func() { _ = os.RemoveAll(probe.dir) }()
	m.Run()
}

// In flaky, a seed fails if db crashes while the workload sleeps, as about half do.
const flaky = `{
	nodes: {
		db: { binary: 'probe', args: ['idle'], checker: { binary: 'probe', args: ['exit', '3'] }, faults: { crash_per_sec: 0.1 } },
		cache: { binary: 'probe', args: ['idle'], faults: { kill_per_sec: 0.5, pause_per_sec: 0.5 } },
	},
	workload: { binary: 'probe', args: ['sleep', '7s'] },
}`

// running is a config whose workload is the probe with these arguments.
func running(args ...string) string {
	list, _ := json.Marshal(args)
	return fmt.Sprintf(`{ workload: { binary: 'probe', args: %s }, limits: { memory: '64MiB', busy: '50ms' } }`, list)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// probe is engine/testdata/probe, prepared by the first test that needs it.
var probe struct {
	dir, wasm string
}

func prepareProbe(t testing.TB) {
	x := &target{t: t, dir: probe.dir}
	x.write("linked.wasm", string(guesttest.Link(t, "../../../engine/testdata/probe")))
	x.run("action", "prepare", "--wasm", "linked.wasm", "--out", "out/probe.wasm", "--cache", "out/cache").expect(status.Pass)
	probe.wasm = x.read("out/probe.wasm")
}

// A target is a seedfall_test as the rules lay it out, in a directory that serves as exec root and as runfiles.
type target struct {
	t   testing.TB
	dir string
	manifest.Manifest
}

func newTarget(t testing.TB, config string) *target {
	t.Helper()
	if probe.wasm == "" {
		prepareProbe(t)
	}
	guest := manifest.Guest{Wasm: "probe.wasm", Cache: filepath.Join(probe.dir, "out/cache")}
	x := &target{t: t, dir: filepath.Join(t.TempDir(), "a dir"), Manifest: manifest.Manifest{
		Version: manifest.Version, Label: "@@//svc:sim",
		Inputs: manifest.Inputs{Plan: "plan.json", Guests: map[string]manifest.Guest{"probe": guest}},
	}}
	x.write("probe.wasm", probe.wasm)
	x.configure(config)
	return x
}

func (x *target) configure(config string) {
	x.t.Helper()
	x.write("sim.jsonnet", config)
	x.write("manifest.json", string(must(json.Marshal(x.Manifest))))
	x.run("action", "config", "--config", "sim.jsonnet", "--binary", "probe", "--out", x.Plan).expect(status.Pass)
}

func (x *target) write(name, content string) {
	x.t.Helper()
	path := filepath.Join(x.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		x.t.Fatal(err)
	}
}

func (x *target) read(name string) string {
	x.t.Helper()
	content, err := os.ReadFile(filepath.Join(x.dir, name))
	if err != nil {
		x.t.Fatal(err)
	}
	return string(content)
}

func (x *target) lacks(name string) {
	x.t.Helper()
	if _, err := os.Stat(filepath.Join(x.dir, name)); err == nil {
		x.t.Errorf("%s was written", name)
	}
}

func (x *target) command(args ...string) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()), args...)
	cmd.Dir, cmd.Env = x.dir, append(os.Environ(), asCommand+"=1", "RUNFILES_DIR="+x.dir)
	return cmd
}

func (x *target) run(args ...string) *ending { return x.finish(x.command(args...)) }

// launcher is the command under the name of a test or a sibling.
func (x *target) launcher(mode manifest.Mode, args ...string) *exec.Cmd {
	x.Mode = mode
	x.write(string(mode)+bazel.Suffix, string(must(json.Marshal(x.Manifest))))
	cmd := x.command(args...)
	cmd.Args[0] = filepath.Join(x.dir, string(mode))
	return cmd
}

func (x *target) replay(args ...string) *ending {
	cmd := x.launcher(manifest.Replay, args...)
	cmd.Dir, cmd.Env = x.t.TempDir(), append(cmd.Env, "BUILD_WORKING_DIRECTORY="+x.dir)
	return x.finish(cmd)
}

type ending struct {
	t              testing.TB
	args           []string
	code           status.Code
	stdout, stderr string
}

func (x *target) finish(cmd *exec.Cmd) *ending {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		x.t.Fatal(err)
	}
	return &ending{x.t, cmd.Args[1:], status.Code(cmd.ProcessState.ExitCode()), stdout.String(), stderr.String()}
}

// expect checks the exit status, and that the command printed each phrase.
func (e *ending) expect(code status.Code, phrases ...string) *ending {
	e.t.Helper()
	ok := e.code == code
	for _, phrase := range phrases {
		ok = ok && strings.Contains(e.stdout+e.stderr, phrase)
	}
	if !ok {
		e.t.Fatalf("%q: want %v and %q, got %v\nstdout:\n%.4000s\nstderr:\n%.4000s", e.args, code, phrases, e.code, e.stdout, e.stderr)
	}
	return e
}

func resultOf(t testing.TB, stored string) *engine.Result {
	t.Helper()
	var r engine.Result
	if err := json.Unmarshal([]byte(stored), &r); err != nil {
		t.Fatalf("%v in %.200q", err, stored)
	}
	return &r
}

func TestUsage(t *testing.T) {
	x := &target{t: t, dir: t.TempDir()}
	x.run("--help").expect(status.Pass, "bazel test")
	x.run("schema").expect(status.Pass, `"crash_per_sec"`)
	x.run().expect(status.BadInput, "bazel test")
	x.run("frobnicate").expect(status.BadInput, "unknown command")
	x.run("action", "seed", "--sead", "1").expect(status.BadInput, "unknown flag")
	x.run("action", "seed", "@missing").expect(status.BadInput, "missing")
	x.write("text.wasm", "not wasm")
	x.run("action", "prepare", "--wasm", "text.wasm", "--out", "out", "--cache", "cache").expect(status.BadInput, "text.wasm: ")
}

func TestABadConfigFailsTheBuild(t *testing.T) {
	x := &target{t: t, dir: t.TempDir()}
	x.write("svc/sim.jsonnet", "{ workload: import 'lib/w.libsonnet' }")
	x.write("bin/lib/w.libsonnet", "{\n  binary: 'clinet',\n}")
	x.write("flags", "--config\nsvc/sim.jsonnet\n--lib\nbin/lib/w.libsonnet\n--root\nbin\n--binary\nclient\n--out\nplan.json\n")
	got := x.run("action", "config", "@flags").expect(status.BadInput).stderr
	if want := `lib/w.libsonnet:2: workload.binary: unknown binary "clinet"; did you mean "client"?` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	x.lacks("plan.json")
}
