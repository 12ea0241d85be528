// Package debugtest builds programs for the debugger's tests.
package debugtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/guesttest"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugger"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
)

// Program is a main package, with and without probes.
type Program struct {
	// Linked and Archives are what symbols.Link takes.
	Linked   []byte
	Archives []string
	Plain    *engine.Guest
	Probed   *engine.Guest
	// Rewritten is what Probed was loaded from.
	Rewritten []byte
	Table     *symbols.Table
	Sources   debugger.Sources
}

var built = struct {
	sync.Mutex
	programs map[string]*Program
}{programs: map[string]*Program{}}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Build builds the program in a directory, once for all the tests of a process.
func Build(t testing.TB, dir string) *Program {
	t.Helper()
	built.Lock()
	defer built.Unlock()
	if p := built.programs[dir]; p != nil {
		return p
	}
	p := &Program{Linked: guesttest.Link(t, dir), Archives: guesttest.Archives(t, dir, false)}
	guest, table, err := symbols.Link(p.Linked, p.Archives)
	if err != nil {
		t.Fatal(err)
	}
	p.Rewritten = guest
	p.Plain = must(engine.LoadGuest(must(engine.Prepare(p.Linked))(t), ""))(t)
	p.Probed, p.Table = must(engine.LoadGuest(guest, ""))(t), must(symbols.Decode(table))(t)

	list := exec.Command("go", "list", "-f", "{{.ImportPath}}\n{{.Dir}}\n{{context.GOROOT}}")
	list.Dir, list.Env = dir, append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	places := strings.Split(string(must(list.Output())(t)), "\n")
	p.Sources = debugger.Sources{Files: map[string]string{}, GoRoot: places[2]}
	for _, file := range must(filepath.Glob(filepath.Join(places[1], "*.go")))(t) {
		p.Sources.Files[places[0]+"/"+filepath.Base(file)] = file
	}
	built.programs[dir] = p
	return p
}

// Binary is the name of the program in a plan.
const Binary = "program"

// Plan runs the program as the workload with some arguments, and as each of some nodes with its name as the argument.
func Plan(workload []string, nodes ...string) *plan.Plan {
	p := plan.Default()
	p.Workload.Program, p.Nodes = plan.Program{Binary: Binary, Args: workload}, map[string]plan.Node{}
	for _, name := range nodes {
		node := plan.DefaultNode(p.Faults.NodeFaults)
		node.Program = plan.Program{Binary: Binary, Args: []string{name}}
		p.Nodes[name] = node
	}
	return &p
}

// Open returns a debugger at the start of a run. The setup needs no guests.
func (p *Program) Open(t testing.TB, setup engine.Setup) *debugger.Debugger {
	t.Helper()
	setup.Guests = map[string]*engine.Guest{Binary: p.Probed}
	d := must(debugger.Open(t.Context(), setup, map[string]*symbols.Table{Binary: p.Table}, &p.Sources))(t)
	t.Cleanup(d.Close)
	return d
}

// Line returns the number of the line of main.go that ends with a comment.
func (p *Program) Line(t testing.TB, comment string) int {
	t.Helper()
	for _, path := range p.Sources.Files {
		for i, line := range strings.Split(string(must(os.ReadFile(path))(t)), "\n") {
			if strings.HasSuffix(strings.TrimSpace(line), "// "+comment) {
				return i + 1
			}
		}
	}
	t.Fatalf("no line ends with the comment %q", comment)
	return 0
}

// At returns that line as a location.
func (p *Program) At(t testing.TB, comment string) string {
	t.Helper()
	return "main.go:" + strconv.Itoa(p.Line(t, comment))
}
