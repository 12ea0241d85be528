//go:build long && linux

package librarytests

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/guesttest"
	"github.com/seedfall/seedfall/internal/image/builder"
)

// cgoImage builds a main package of testdata with the host's C compiler, and packs it with those of the host's libraries that match.
func cgoImage(t *testing.T, path, wanted string) *engine.Guest {
	guesttest.NeedImages(t)
	program := filepath.Join(t.TempDir(), "program")
	goCommand(t, "testdata", []string{"CGO_ENABLED=1", "CGO_CFLAGS=-O0"}, "build", "-buildvcs=false", "-o", program, path)
	libraries, err := exec.Command("ldd", program).Output()
	check(t, err)
	spec := builder.Spec{Files: map[string]string{"/bin/program": program}, Entrypoint: []string{"program"}, WorkDir: "/data"}
	for _, library := range regexp.MustCompile(wanted).FindAllString(string(libraries), -1) {
		spec.Files[library] = library
	}
	m, err := builder.Build(&spec, builder.DefaultLimits)
	check(t, err)
	guest, err := engine.LoadGuest(guesttest.Store(t, m), "")
	check(t, err)
	t.Cleanup(func() { _ = guest.Close() })
	return guest
}

// lostCommit reports whether some start of testdata/sqlite found fewer rows than had been committed.
func lostCommit(t *testing.T, output string) bool {
	committed := 0
	for line := range strings.Lines(output) {
		var word string
		var rows int
		if _, err := fmt.Sscan(line, &word, &rows); err != nil || word == "found" && rows < committed {
			return true // The first case is SQLite's own complaint about its file.
		}
		committed = max(committed, rows)
	}
	if committed == 0 {
		t.Fatal("nothing was committed")
	}
	return false
}

// TestSQLite runs a Go binary that needs cgo as an image, under power losses.
func TestSQLite(t *testing.T) {
	const seeds = 20
	guests := map[string]*engine.Guest{"sqlite": cgoImage(t, "./sqlite", `/\S+`), "probe": guesttest.Load(t, "../../engine/testdata/probe")}
	for _, c := range []struct {
		synchronous, journal string
		durable              bool
	}{{"EXTRA", "DELETE", true}, {"FULL", "WAL", true}, {"OFF", "WAL", false}} {
		p := plan.Default()
		p.Faults.CrashPerSec, p.Faults.TornWrites = 1, true
		p.Workload.Program = plan.Program{Binary: "probe", Args: []string{"sleep", "5s"}}
		db := plan.DefaultNode(p.Faults.NodeFaults)
		db.Program = plan.Program{Binary: "sqlite", Args: []string{c.synchronous, c.journal}}
		p.Nodes = map[string]plan.Node{"db": db}
		losses := 0
		for seed := range uint64(seeds) {
			setup := engine.Setup{Plan: &p, Guests: guests, Seed: seed}
			result, output := run(t, setup)
			if lostCommit(t, output) {
				losses++
			}
			if c.durable && (losses > 0 || result.Verdict != engine.Pass) || len(result.Unsupported) > 0 {
				t.Fatalf("%+v, seed %d: %s: %s (lacking: %v)\n%s", c, seed, result.Verdict, result.Message, result.Unsupported, output)
			}
			if again, _ := run(t, setup); again.TraceHash != result.TraceHash {
				t.Fatalf("%+v: seed %d does not repeat", c, seed)
			}
		}
		if t.Logf("%+v: %d of %d seeds lose a commit", c, losses, seeds); !c.durable && losses == 0 {
			t.Error("some should")
		}
	}
}

func TestAMissingLibraryIsNamed(t *testing.T) {
	p := plan.Default()
	p.Workload.Binary = "sqlite"
	result, _ := run(t, engine.Setup{Plan: &p, Guests: map[string]*engine.Guest{"sqlite": cgoImage(t, "./sqlite", `/\S+/ld-linux\S+`)}})
	if want := regexp.MustCompile(`lib\w+\.so\S*: cannot open shared object file`); result.Verdict == engine.Pass || !want.MatchString(result.Message) {
		t.Errorf("got %s: %s", result.Verdict, result.Message)
	}
}
