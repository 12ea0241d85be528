//go:build sdk && linux

package sdktests

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/guesttest"
)

// diskRoot is where the SDK lies on the simulated disk.
const diskRoot = "/goroot"

// simulated is a package's test binary as a guest.
type simulated struct {
	pkg   string
	guest *engine.Guest
	data  map[string][]byte
	races plan.Races
}

func newSimulated(t *testing.T, pkg, dir string) *simulated {
	out := filepath.Join(dir, "test.wasm")
	goCommand(t, []string{"GOOS=wasip1", "GOARCH=wasm"},
		"test", "-c", "-trimpath", "-vet=off", "-overlay", guesttest.Overlay(t), "-o", out, pkg)
	return &simulated{pkg: pkg, guest: loadGuest(t, out), data: sdkFiles(t, pkg)}
}

func loadGuest(t *testing.T, file string) *engine.Guest {
	linked, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	prepared, err := engine.Prepare(linked)
	if err != nil {
		t.Fatal(err)
	}
	guest, err := engine.LoadGuest(prepared, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = guest.Close() })
	return guest
}

// sdkFiles returns the part of the SDK that a package's tests read.
func sdkFiles(t *testing.T, pkg string) map[string][]byte {
	sdk, files := os.DirFS(goCommand(t, nil, "env", "GOROOT")), map[string][]byte{}
	for _, root := range []string{"lib/time", "src/go.mod", "src/testdata", "src/" + pkg} {
		err := fs.WalkDir(sdk, root, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				files[path.Join(diskRoot, name)], err = fs.ReadFile(sdk, name)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return files
}

// start runs the binary in a world of its own, so that a test that hangs or crashes takes no other with it.
func (s *simulated) start(t *testing.T, args ...string) (*engine.Result, string) {
	p := plan.Default()
	p.Duration, p.Limits.Busy, p.Limits.Memory = 600*plan.Second, 30*plan.Second, plan.MaxMemory
	p.Workload.Program = plan.Program{
		Binary: "test", Args: args,
		Env: map[string]string{"GOROOT": diskRoot, "PWD": path.Join(diskRoot, "src", s.pkg)},
	}
	p.Races = s.races
	var output strings.Builder
	world := engine.New(engine.Setup{
		Plan: &p, Guests: map[string]*engine.Guest{"test": s.guest}, Data: s.data, Seed: 1,
		Trace: func(e trace.Event) {
			if e.Kind == trace.Log {
				output.WriteString(e.Text + "\n")
			}
		},
	})
	defer world.Close()
	result, err := world.Run()
	if err != nil {
		t.Fatalf("%s: %v", args, err)
	}
	return result, output.String()
}

func (s *simulated) list(t *testing.T) []string {
	result, output := s.start(t, "-test.list=.")
	if result.Verdict != engine.Pass {
		t.Fatalf("the tests cannot be listed: %s\n%s%s", result.Message, output, result.Stack)
	}
	return testNames(output)
}

// needsGo matches how a test says that it has no go command, or another program, to run.
var needsGo = regexp.MustCompile(`'go (build|run)'|"go": executable file not found|cannot find go tool|not found in \$PATH`)

func (s *simulated) run(t *testing.T, name string) outcome {
	result, output := s.start(t, testFlags(name)...)
	got := judge(name, output, result.Verdict == engine.Pass)
	if got.status != passed && needsGo.MatchString(output) {
		got.status = needsProgram
	}
	if got.status == failed {
		got.output = fmt.Sprintf("%s: %s (lacking: %v)\n%s%s", result.Verdict, result.Message, result.Unsupported, output, result.Stack)
	}
	return got
}
