package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/bazel/worker"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
)

func seedArgs(seed int, extra ...string) []string {
	return append([]string{"--manifest", "manifest.json", "--seed", strconv.Itoa(seed), "--out", resultPath(seed)}, extra...)
}

func resultPath(seed int) string { return fmt.Sprintf("seeds/%d.json", seed) }

func (x *target) oneShot(seed int, extra ...string) *exec.Cmd {
	x.write("flags", strings.Join(seedArgs(seed, extra...), "\n"))
	return x.command("action", "seed", "@flags")
}

// workerClient is Bazel's end of a persistent worker. Each request's target is its sandbox.
type workerClient struct {
	t         testing.TB
	worker    *exec.Cmd
	requests  *json.Encoder
	responses *json.Decoder
}

// startWorker starts a worker that runs this many seeds at once.
func startWorker(t testing.TB, cores int) *workerClient {
	cmd := (&target{dir: t.TempDir()}).command("action", "seed", "--persistent_worker")
	cmd.Env, cmd.Stderr = append(cmd.Env, fmt.Sprint("GOMAXPROCS=", cores)), os.Stderr
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			_ = cmd.Process.Kill() // It may be in a seed that never ends.
		}
		closeErr := in.Close()
		if rest, err := io.ReadAll(out); errors.Join(closeErr, err, cmd.Wait()) != nil || len(rest) > 0 {
			t.Errorf("the worker ended with %v, after %q", cmd.ProcessState, rest)
		}
	})
	return &workerClient{t, cmd, json.NewEncoder(in), json.NewDecoder(out)}
}

func (x *target) request(seed int, extra ...string) worker.Request {
	return worker.Request{ID: seed, Arguments: seedArgs(seed, extra...), SandboxDir: x.dir, Inputs: []worker.Input{
		{Path: "probe.wasm", Digest: "probe"},
		{Path: x.Plan, Digest: fmt.Sprintf("%x", sha256.Sum256([]byte(x.read(x.Plan))))},
	}}
}

func (b *workerClient) send(request worker.Request) {
	if err := b.requests.Encode(request); err != nil {
		b.t.Fatal(err)
	}
}

func (b *workerClient) receive() (response worker.Response) {
	if err := b.responses.Decode(&response); err != nil {
		b.t.Fatal(err)
	}
	return response
}

// succeed takes a response that must be silent. So the seed's guest was precompiled, and its simulator lived.
func (b *workerClient) succeed() {
	b.t.Helper()
	if response := b.receive(); response != (worker.Response{ID: response.ID}) {
		b.t.Fatalf("got %+v", response)
	}
}

// seed runs one seed, and returns what is stored of it.
func (b *workerClient) seed(x *target, seed int) string {
	b.t.Helper()
	b.send(x.request(seed))
	b.succeed()
	return x.read(resultPath(seed))
}

func TestAResultDependsOnItsSeedAlone(t *testing.T) {
	const seeds = 4
	x, elsewhere := newTarget(t, flaky), newTarget(t, flaky)
	want, hashes := map[int]string{}, map[string]bool{}
	for seed := 1; seed <= seeds; seed++ {
		x.finish(x.oneShot(seed)).expect(status.Pass)
		want[seed] = x.read(resultPath(seed))
		hashes[resultOf(t, want[seed]).TraceHash] = true
	}
	if len(hashes) != seeds {
		t.Errorf("%d seeds have the hashes %v", seeds, hashes)
	}
	same := func(how string, seed int, got string) {
		t.Helper()
		if got != want[seed] {
			t.Errorf("%s, seed %d gave\n%s, not\n%s", how, seed, got, want[seed])
		}
	}

	for i, cores := range []string{"1", "8"} {
		cmd := elsewhere.oneShot(i+1, "--check")
		cmd.Env = append(cmd.Env, "GOMAXPROCS="+cores, "TZ=Asia/Tokyo")
		elsewhere.finish(cmd).expect(status.Pass)
		same("at another path on "+cores+" cores", i+1, elsewhere.read(resultPath(i+1)))
	}

	single := startWorker(t, 1)
	same("as a worker's first run", 1, single.seed(x, 1))
	for seed := 99; seed > seeds; seed-- {
		single.seed(x, seed)
	}
	for seed := seeds; seed > 0; seed-- {
		single.seed(x, seed)
	}
	same("after a hundred runs", 1, single.seed(x, 1))

	multiplex := startWorker(t, 3)
	for seed := range want {
		multiplex.send(elsewhere.request(seed))
	}
	for range want {
		multiplex.succeed()
	}
	for seed := range want {
		same("late in a worker's life", seed, x.read(resultPath(seed)))
		same("in a multiplex worker", seed, elsewhere.read(resultPath(seed)))
	}
}

func TestAWorkerOutlivesHostileGuests(t *testing.T) {
	b, x, bystander := startWorker(t, 1), newTarget(t, running("pass")), newTarget(t, flaky)
	want := b.seed(bystander, 1)
	for _, c := range []struct {
		command string
		verdict engine.Verdict
		message string
	}{
		{"spin", engine.Timeout, "limits.busy"},
		{"spin-calls", engine.Timeout, "limits.busy"},
		{"flood", engine.Timeout, "limits.busy"},
		{"allocate", engine.Fail, "limits.memory"},
		{"recurse", engine.Fail, "limits.memory"},
		{"wild-read", engine.Fail, "out of bounds"},
		{"wild-pointers", engine.Pass, ""},
		{"fork", engine.Unsupported, ""},
	} {
		x.configure(running(c.command))
		stored := b.seed(x, 1)
		if r := resultOf(t, stored); r.Verdict != c.verdict || !strings.Contains(r.Message, c.message) || len(stored) > 1<<20 {
			t.Errorf("%s: got %s, %q, in %d bytes", c.command, r.Verdict, r.Message, len(stored))
		}
		if got := b.seed(bystander, 1); got != want {
			t.Errorf("after %s, another seed gave\n%s, not\n%s", c.command, got, want)
		}
	}
}

// endless computes for far longer than any test waits.
const endless = `{ workload: { binary: 'probe', args: ['spin'] }, duration: '1000h', limits: { busy: '1000h' } }`

func TestASeedWithNoVerdictLeavesNothingToCache(t *testing.T) {
	b, x := startWorker(t, 1), newTarget(t, endless)
	x.finish(x.oneShot(1, "--watchdog=300ms")).expect(status.NoAnswer, "seed 1: stopped by the watchdog")

	b.send(x.request(1, "--watchdog=300ms"))
	if got := b.receive(); got.ExitCode != int(status.NoAnswer) || !strings.Contains(got.Output, "watchdog") {
		t.Errorf("with a watchdog, got %+v", got)
	}
	b.send(x.request(1))
	b.send(worker.Request{ID: 1, Cancel: true})
	if got := b.receive(); !got.WasCancelled || got.ID != 1 {
		t.Errorf("once cancelled, got %+v", got)
	}
	b.send(x.request(1, "--frobnicate"))
	if got := b.receive(); got.ExitCode != int(status.BadInput) {
		t.Errorf("with a bad flag, got %+v", got)
	}
	x.lacks(resultPath(1))

	x.configure(running("pass"))
	if r := resultOf(t, b.seed(x, 1)); r.Verdict != engine.Pass {
		t.Errorf("the next seed gave %+v", r)
	}
}

func TestAWorkerNoticesARebuiltGuest(t *testing.T) {
	b, x := startWorker(t, 1), newTarget(t, running("pass"))
	b.seed(x, 1)
	x.write("probe.wasm", "damaged")
	b.seed(x, 2) // The digest is the same, so the file is not read.
	request := x.request(3)
	request.Inputs[0].Digest = "rebuilt"
	b.send(request)
	if got := b.receive(); got.ExitCode == 0 || !strings.Contains(got.Output, "loading probe") {
		t.Errorf("got %+v", got)
	}
}

func TestData(t *testing.T) {
	const config = `{ workload: { binary: 'probe', args: ['pass'], files: { '/conf/a': '' } }, limits: { disk: '1MiB' } }`
	x := newTarget(t, config)
	x.write("tree/sub/small", "x")
	x.write("large", strings.Repeat("x", 2<<20))
	if err := os.Symlink("../large", filepath.Join(x.dir, "tree/link")); err != nil {
		t.Skip(err)
	}
	for _, c := range []struct {
		name, host string
		code       status.Code
		want       string
	}{
		{"/conf", "tree/sub", status.Pass, ""},
		{"/d", "tree", status.BadInput, `with "/d/link", the files do not fit in limits.disk`},
		{"/conf", "tree/sub/small", status.BadInput, `"/conf" cannot be both a file and a directory`},
		{"/conf/a", "tree/sub", status.BadInput, `"/conf/a" cannot be both a file and a directory`},
		{"/dev", "tree/sub", status.BadInput, "not on the disk"},
	} {
		x.Data = map[string]string{c.name: c.host}
		x.configure(config)
		x.finish(x.oneShot(1)).expect(c.code, c.want)
	}
	x.Data, x.Guests = nil, map[string]manifest.Guest{}
	x.configure(config)
	x.finish(x.oneShot(1)).expect(status.BadInput, `unknown binary "probe"`)
}
