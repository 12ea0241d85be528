package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-dap"

	"github.com/seedfall/seedfall/internal/guesttest"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/prompt"
)

// withProbes gives a target what the mode debug needs.
func (x *target) withProbes() *target {
	args := []string{"action", "probe", "--wasm", probe.dir + "/linked.wasm", "--out", "probed.wasm", "--cache", "probed", "--symbols", "symbols"}
	x.run(append(args, guesttest.Archives(x.t, "../../../engine/testdata/probe", false)...)...).expect(status.Pass)
	x.Debugging = manifest.Debugging{
		Guests: map[string]manifest.Guest{"probe": {Wasm: "probed.wasm", Cache: "probed"}}, Symbols: map[string]string{"probe": "symbols"},
	}
	return x
}

func (x *target) debug(stdin string, args ...string) *ending {
	cmd := x.launcher(manifest.Debug, args...)
	cmd.Stdin = strings.NewReader(stdin)
	return x.finish(cmd)
}

func TestDebug(t *testing.T) {
	t.Parallel()
	x := newTarget(t, flaky).withProbes()
	seed := fmt.Sprint(x.sweep(6)[0])
	hash := resultOf(t, x.replay("--seed", seed, "--json", "--save-schedule", "run.json").stdout).TraceHash

	x.debug("", "--seed", seed, "--eval", "stack").expect(status.Pass, "FAIL  seed "+seed, hash, "  db  goroutine 1  main.", "os.Exit")
	x.debug("", "--schedule", "run.json", "--at", "50ms", "--eval", "node workload", "--eval", "goroutines").expect(status.Pass, hash, "> 0.050000000s", "sleep")
	x.Package = &manifest.Package{Workspace: x.dir, Dir: "svc", Test: "sim"}
	x.withoutBazel(manifest.Pin, "--seed", seed).expect(status.Pass)
	x.debug("", "--pin", "svc/pins/sim/seed-"+seed+".json", "--eval", "stack").expect(status.Pass, "FAIL  seed ", "os.Exit")

	// A script may come as an editor saves it, and goes on after a mistake.
	x.debug("\ufeffprint )\r\n\r\n# a comment\r\nprint 6*7\r\nexit\r\nprint 1/0\r\n", "--seed", seed).expect(status.BadInput, "is not a Go expression", "\n42\n(seedfall) exit\n")

	var requests bytes.Buffer
	for _, command := range []string{"initialize", "configurationDone", "disconnect"} {
		if err := dap.WriteProtocolMessage(&requests, &dap.Request{ProtocolMessage: dap.ProtocolMessage{Type: "request"}, Command: command}); err != nil {
			t.Fatal(err)
		}
	}
	answers := bufio.NewReader(strings.NewReader(x.debug(requests.String(), "--seed", seed, "--dap").expect(status.Pass, `"event":"stopped"`).stdout))
	for _, err := answers.Peek(1); err == nil; _, err = answers.Peek(1) {
		must(dap.ReadProtocolMessage(answers))
	}
	x.debug("GET / HTTP/1.1\r\n\r\n", "--seed", seed, "--dap").expect(status.BadInput, "does not speak the Debug Adapter Protocol")

	for message, args := range map[string][]string{
		"give one of --seed":          {"--seed", "1", "--pin", "x"},
		"--seed: ":                    {"--seed", "x"},
		"missing.json":                {"--pin", "missing.json"},
		`--at: "soon" is not a time`:  {"--seed", "1", "--at", "soon"},
		"--at: the run ends at":       {"--seed", "1", "--at", "1h"},
		"--listen needs --dap":        {"--seed", "1", "--listen", "4711"},
		"or a loopback address":       {"--seed", "1", "--dap", "--listen", "port"},
		"give --dap or --eval, not b": {"--seed", "1", "--dap", "--eval", "stack"},
	} {
		x.debug("", args...).expect(status.BadInput, message)
	}
}

func TestTheManualHasTheDebuggersCommandsAndFlags(t *testing.T) {
	manual := string(must(os.ReadFile("../../../docs/debugger.md")))
	x := newTarget(t, flaky)
	_, help, _ := strings.Cut(x.debug("", "--help").expect(status.Pass).stdout, "Flags:")
	for _, name := range append(regexp.MustCompile(`  --[a-z]+\b`).FindAllString(help, -1), prompt.Names()...) {
		if name = strings.TrimSpace(name); name != "--help" && !regexp.MustCompile("(?m)^\\|[^|]*`"+name+"[` ]").MatchString(manual) {
			t.Errorf("no table of the manual has %s", name)
		}
	}
}
