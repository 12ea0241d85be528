package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/pin"
)

var nativeProgram = sync.OnceValue(func() string {
	out := filepath.Join(probe.dir, "native")
	cmd := exec.Command("go", "build", "-o", out, "./testdata/native")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return must(out, cmd.Run())
})

// buildImage builds testdata/native as app.img. The settings, in JSON, go over the usual ones.
func (x *target) buildImage(settings string, flags ...string) *ending {
	x.write("spec.json", fmt.Sprintf(`{"files": {"/bin/app": %q}, "entrypoint": ["app"], "env": {"GREETING": "hello"},
		"user": "7:7", "workdir": "/data", %s}`, nativeProgram(), settings))
	return x.run(append([]string{"action", "image", "--spec", "spec.json", "--out", "app.img"}, flags...)...)
}

// newImage is a target whose binary, under the name probe, is an image. A seed fails if db loses power, as some do.
func newImage(t *testing.T) *target {
	x := &target{t: t, dir: t.TempDir(), Manifest: manifest.Manifest{
		Version: manifest.Version, Label: "@@//svc:sim", CPU: "cpu",
		Inputs: manifest.Inputs{Plan: "plan.json", Guests: map[string]manifest.Guest{"probe": {Image: "app.img"}}},
	}}
	x.run("action", "cpu", "--out", x.CPU).expect(status.Pass)
	x.buildImage(`"setup": ["app", "setup"]`, "--cpu", x.CPU).expect(status.Pass)
	x.configure(`{
		nodes: { db: { binary: 'probe', args: ['serve'] } },
		workload: { binary: 'probe', args: ['wait'] },
		faults: { crash_per_sec: 0.4, clock_jump_per_sec: 2 },
	}`)
	return x
}

func TestEveryToolWorksOnImages(t *testing.T) {
	t.Parallel()
	const seeds, bug = 8, "lock: file exists"
	x := newImage(t)
	failed := x.sweep(seeds)
	if len(failed) == 0 || len(failed) == seeds {
		t.Fatalf("of %d seeds, %v failed", seeds, failed)
	}
	x.judge("COVERAGE_DIR="+x.dir).expect(status.Failure, bug, "POWER LOSS")

	seed, stored := fmt.Sprint(failed[0]), resultOf(t, x.read(resultPath(failed[0])))
	x.replay("--seed", seed).expect(status.Failure, "hello, prepared by user 7", stored.TraceHash)
	shrunk := decode[engine.Result](x.alike(manifest.Shrink, "--seed", seed))
	if len(shrunk.Faults) != 1 || !strings.Contains(shrunk.Message, bug) {
		t.Errorf("shrunk to %q, with %v", shrunk.Message, shrunk.Faults)
	}
	x.tool(manifest.Cause, "--seed", seed, "--futures", "8").expect(status.Failure, bug, "POWER LOSS")
	x.tool(manifest.Explore, "--budget", "30").expect(status.Failure, bug)
	x.tool(manifest.Verify, "--rate", "1/20").expect(status.Failure, "NOT verified")
	x.tool(manifest.Pin, "--seed", seed).expect(status.Pass)
	if outcome := x.play("svc/pins/sim/seed-" + seed + ".json"); outcome.State != pin.Fail {
		t.Errorf("the pin gave %+v", outcome)
	}
}

func TestReplayLooksInsideAnImage(t *testing.T) {
	t.Parallel()
	x := newImage(t)
	x.configure(`{ nodes: { db: { binary: 'probe', args: ['serve'], env: { GREETING: 'hi' } } }, workload: { binary: 'probe', args: ['wait'] } }`)
	x.replay("--seed", "1", "--node", "db", "--kind", "log").expect(status.Pass, "hi, prepared by user 7")
	x.replay("--seed", "1", "--at", "1s", "--node", "db", "--export", "disks").expect(status.Pass, "db: running probe", "/data/lock")
	for name, want := range map[string]string{"live/data/lock": "held", "durable/data/lock": "", "durable/data/prepared": "by user 7"} {
		if got := x.read("disks/db/" + name); got != want {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
}

func TestAnImageIsTheSameWhereverItIsBuilt(t *testing.T) {
	t.Parallel()
	if one, other := newImage(t), newImage(t); one.read("app.img") != other.read("app.img") {
		t.Error("two builds differ")
	}
}

func TestNothingIsCachedForAnotherCPU(t *testing.T) {
	t.Parallel()
	x := newImage(t)
	x.write(x.CPU, "abacus")
	const want = `would be cached for "abacus"`
	x.run("action", "seed", "--manifest", "manifest.json", "--seed", "1", "--out", "out").expect(status.NoAnswer, want)
	x.run("action", "pin", "--manifest", "manifest.json", "--pin", "pin.json", "--out", "out").expect(status.NoAnswer, want)
	x.lacks("out")
	x.buildImage(`"setup": ["app", "setup"]`, "--cpu", x.CPU).expect(status.NoAnswer, want)
}

func TestABadImageFailsItsBuild(t *testing.T) {
	t.Parallel()
	x := &target{t: t, dir: t.TempDir()}
	x.write("notes.txt", strings.Repeat("not a layer\n", 100))
	for settings, want := range map[string][]string{
		`"layers": ["notes.txt"]`:     {"layer notes.txt: not a tar file"},
		`"user": "postgres"`:          {`user "postgres"`},
		`"entrypoint": ["/bin/none"]`: {"/bin/none"},
		`"setup": ["/bin/none"]`:      {"setup", "/bin/none"},
		`"setup": ["app", "typo"]`:    {`setup: "app typo" failed`, "no such command"},
	} {
		x.buildImage(settings).expect(status.BadInput, want...)
		x.lacks("app.img")
	}
}
