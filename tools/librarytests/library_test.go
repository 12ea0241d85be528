//go:build long && linux

// Package librarytests runs libraries that depend on the details of Linux in the simulator. They are required by the
// module in testdata. See docs/performance.md.
package librarytests

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// run returns the result of a seed, and all that its programs printed.
func run(t *testing.T, setup engine.Setup) (*engine.Result, string) {
	var output strings.Builder
	setup.Trace = func(e trace.Event) {
		if e.Kind == trace.Log {
			output.WriteString(e.Text + "\n")
		}
	}
	world := engine.New(setup)
	defer world.Close()
	result, err := world.Run()
	check(t, err)
	return result, output.String()
}

func TestQUIC(t *testing.T) {
	guests := map[string]*engine.Guest{"quic": build(t, "example.com/libraries/quic", false)}
	for _, address := range []string{"server:443", "[fd00::1]:443"} {
		for _, chance := range []plan.Chance{0, 0.02} {
			p := plan.Default()
			p.Faults.UDPLoss, p.Faults.UDPDuplicate, p.Faults.UDPReorder = chance, chance, chance
			p.Workload.Program = plan.Program{Binary: "quic", Args: []string{"echo", address}}
			server := plan.DefaultNode(p.Faults.NodeFaults)
			server.Program = plan.Program{Binary: "quic", Args: []string{"serve", ":443"}}
			p.Nodes = map[string]plan.Node{"server": server}
			struck := 0
			for seed := range uint64(10) {
				result, output := run(t, engine.Setup{Plan: &p, Guests: guests, Seed: seed})
				// quic-go prints a warning for whatever it has to do without.
				if result.Verdict != engine.Pass || len(result.Unsupported) > 0 || output != "echoed 1048576 bytes, GSO true\n" {
					t.Fatalf("%s, faults %v, seed %d: %s: %s (lacking: %v)\n%s",
						address, chance, seed, result.Verdict, result.Message, result.Unsupported, output)
				}
				struck += len(result.Faults)
			}
			if t.Logf("%s: 10 seeds pass, with %d faults", address, struck); (struck > 0) != (chance > 0) {
				t.Errorf("the chance of a fault was %v", chance)
			}
		}
	}
}

var testEnd = regexp.MustCompile(`(?m)^\s*--- (PASS|FAIL|SKIP): (\S+) \(`)

// outcomes returns how each test and subtest ended, by name.
func outcomes(output string) map[string]string {
	ends := map[string]string{}
	for _, match := range testEnd.FindAllStringSubmatch(output, -1) {
		ends[match[2]] = match[1]
	}
	return ends
}

// TestFsnotify requires each of fsnotify's own tests to end as it does natively.
func TestFsnotify(t *testing.T) {
	const path = "github.com/fsnotify/fsnotify"
	guest := build(t, path, true)
	source, data := goCommand(t, "testdata", nil, "list", "-f={{.Dir}}", path), map[string][]byte{}
	check(t, fs.WalkDir(os.DirFS(source), "testdata", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data["/src/"+name], err = os.ReadFile(filepath.Join(source, name))
		}
		return err
	}))
	p := plan.Default()
	p.Duration, p.Limits.Busy = 600*plan.Second, 60*plan.Second
	p.Workload.Program = plan.Program{Binary: "test", Args: []string{"-test.v"}, Env: map[string]string{"PWD": "/src"}}
	result, output := run(t, engine.Setup{Plan: &p, Guests: map[string]*engine.Guest{"test": guest}, Data: data, Seed: 1})
	simulated := outcomes(output)

	// Some tests fail for root, so the exit status says nothing.
	command := exec.Command("go", "test", "-v", "-vet=off", "-parallel=8", path)
	command.Dir = "testdata"
	nativeOutput, _ := command.CombinedOutput()
	native := outcomes(string(nativeOutput))
	if len(native) == 0 {
		t.Fatalf("no test ran natively:\n%s", nativeOutput)
	}

	// A node runs as root, who may watch a directory that nobody may read.
	failsForRoot := []string{"TestAdd", "TestAdd/permission_denied"}
	counts := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(native)) {
		got, want := simulated[name], native[name]
		if counts[got]++; got != "PASS" {
			t.Logf("%s: %s, and natively %s", name, got, want)
		}
		if got != "PASS" && (got != "SKIP" || want != "SKIP") && !slices.Contains(failsForRoot, name) {
			t.Errorf("%s should pass", name)
		}
	}
	if t.Logf("of %d tests and subtests: %v", len(native), counts); t.Failed() {
		t.Logf("%s: %s (lacking: %v)\n%s", result.Verdict, result.Message, result.Unsupported, output)
	}
}
