package main

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/internal/guesttest"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools"
)

// newHog is a target whose binary, under the name probe, is testdata/hog.
func newHog(t testing.TB, config string) *target {
	x := &target{t: t, dir: t.TempDir(), Manifest: manifest.Manifest{
		Version: manifest.Version, Label: "@@//svc:sim",
		Inputs: manifest.Inputs{Plan: "plan.json", Guests: map[string]manifest.Guest{"probe": {Wasm: "probe.wasm", Cache: "cache"}}},
	}}
	x.write("linked.wasm", string(guesttest.Link(t, "testdata/hog")))
	x.run("action", "prepare", "--wasm", "linked.wasm", "--out", "probe.wasm", "--cache", "cache").expect(status.Pass)
	x.configure(config)
	return x
}

func (e *ending) silent() *ending {
	e.t.Helper()
	if e.expect(status.Pass); strings.Contains(e.stderr, "warning") {
		e.t.Errorf("%q warned: %s", e.args, e.stderr)
	}
	return e
}

func TestFallingBackToWazeroIsReportedAndChangesNoResult(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("this host has only wazero")
	}
	x := newHog(t, running("1"))
	x.finish(x.oneShot(1)).silent()
	stored, replayed := x.read(resultPath(1)), x.replay("--seed", "1", "-q", "--json").silent().stdout

	const portable = "runs on wazero, which gives the same results several times more slowly, because SEEDFALL_PORTABLE is set"
	prepare := x.command("action", "prepare", "--wasm", "linked.wasm", "--out", "other.wasm", "--cache", "slow", "--name=@@//svc:hog")
	prepare.Env = append(prepare.Env, "SEEDFALL_PORTABLE=1")
	x.finish(prepare).expect(status.Pass, "//svc:hog "+portable)

	x.run("action", "prepare", "--wasm", "linked.wasm", "--out", "probe.wasm", "--cache", "wazero", "--engine", "wazero").silent()
	x.Guests["probe"] = manifest.Guest{Wasm: "probe.wasm", Cache: "wazero"}
	x.configure(running("1"))
	// Only wazero finds its code in that cache, so silence shows that it was used.
	x.replay("--seed", "1", "-q", "--engine", "auto").expect(status.Pass, "precompiled for another CPU or engine")
	if got := x.replay("--seed", "1", "-q", "--json", "--engine", "wazero").silent().stdout; got != replayed {
		t.Errorf("wazero gave\n%s, not\n%s", got, replayed)
	}
	x.tool(manifest.Shrink, "--seed", "1", "--engine", "wazero").silent()
	x.finish(x.oneShot(1, "--engine=wazero")).silent()
	x.Engine = manifest.Wazero
	x.configure(running("1"))
	startWorker(t, 1).seed(x, 1)
	x.replay("--seed", "1", "-q").silent()
	x.replay("--seed", "1", "-q", "--engine=auto").expect(status.Pass, "precompiled for another CPU or engine")

	x.Engine = ""
	x.configure(running("1"))
	x.write("wazero/amd64", "damaged")
	const failed = "probe runs on wazero, which gives the same results several times more slowly, because the faster compiler failed: "
	x.replay("--seed", "1", "-q").expect(status.Pass, failed)
	x.tool(manifest.Cause, "--seed", "1").expect(status.Pass, failed)
	b := startWorker(t, 2)
	b.send(x.request(1))
	b.send(x.request(2))
	if said := b.receive().Output + b.receive().Output; strings.Count(said, failed) != 1 {
		t.Errorf("a worker with two children said %q", said)
	}
	if got := x.read(resultPath(1)); got != stored {
		t.Errorf("after falling back the result is\n%s, not\n%s", got, stored)
	}
}

func TestEveryCommandTakesAnEngine(t *testing.T) {
	x := &target{t: t, dir: t.TempDir()}
	x.Version, x.Plan = manifest.Version, "plan.json"
	modes := []manifest.Mode{manifest.Test, manifest.Doctor, manifest.Replay, manifest.Update}
	for mode := range tools.Forking {
		modes = append(modes, mode)
	}
	for _, mode := range modes {
		x.tool(mode, "--engine", "v8").expect(status.BadInput, "write auto or wazero")
	}
	x.run("schema", "--engine", "wazero").expect(status.Pass)
	x.Engine = "v8"
	x.write("manifest.json", string(must(json.Marshal(x.Manifest))))
	x.finish(x.oneShot(1)).expect(status.BadInput, `manifest.json: engine must be auto or wazero, not "v8"`)
}
