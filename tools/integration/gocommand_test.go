//go:build integration

package integration

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// seedfall's exit statuses.
const (
	passed   = 0
	failed   = 1
	badInput = 2
	noAnswer = 3
)

func (m module) seedfall(t *testing.T, status int, command string) output {
	t.Helper()
	return run(t, string(m), status, append([]string{"seedfall"}, strings.Fields(command)...)...)
}

// files returns the content of each, by its path.
func (m module) files(t *testing.T) map[string]string {
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(string(m)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = m.read(t, name)
		}
		return err
	}))
	return files
}

func moduleOf(t *testing.T, files map[string]string) module {
	m := module(filepath.Join(t.TempDir(), "their module"))
	for name, text := range files {
		m.write(t, name, text)
	}
	return m
}

// TestGoCommand uses seedfall without Bazel.
func TestGoCommand(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("GOBIN", bin)
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("SEEDFALL_CACHE", t.TempDir())
	run(t, checkout, 0, "go", "install", "./runner/cmd/seedfall")

	t.Run("examples", testExamplesWithGo)
	t.Run("workspace", testWorkspace)
	t.Run("vendor", testVendor)
	t.Run("sim", testSimAsDependency)
	t.Run("mistakes", testMistakes)
	t.Run("interrupt", testInterrupt)
}

func testExamplesWithGo(t *testing.T) {
	remote, _ := publish(t)
	m := module(remote.path("e2e"))
	const store, raft = " --binary client=./svc/client --binary server=./svc/server", " --binary client=./svc/client --binary server=./raft/server"

	wantText(t, m.seedfall(t, passed, "test --config svc/sim.jsonnet --seeds 1-10"+store).stdout, "PASS  10 seeds", "10 run, 0 cached")
	wantText(t, m.seedfall(t, passed, "test --config svc/sim.jsonnet --seeds 1-10"+store).stdout, "PASS  10 seeds", " 0 run, 10 cached")
	m.write(t, "svc/sim.jsonnet", "\ufeff// A comment.\r\n"+m.read(t, "svc/sim.jsonnet"))
	wantText(t, m.seedfall(t, passed, "test --config svc/sim.jsonnet --seeds 1-12"+store).stdout, " 2 run, 10 cached")
	m.seedfall(t, passed, "test --config raft/sim.jsonnet --seeds 1-5"+raft)
	wantText(t, m.seedfall(t, failed, "test --config raft/ack_early.jsonnet --seeds 1-20"+raft).stdout, "acknowledged write")

	const buggy = " --config svc/nosync.jsonnet" + store
	failure := m.seedfall(t, failed, "test --seeds 1-5"+buggy).stdout
	found := regexp.MustCompile(`(?s)acknowledged write \S+ lost.*?seedfall (replay [^\n]* (--seed \d+))\n`).FindStringSubmatch(failure)
	if found == nil || strings.Contains(failure, "bazel") {
		t.Fatalf("no lost write with its command:\n%s", failure)
	}
	wantText(t, m.seedfall(t, failed, found[1]).stdout, "acknowledged write")
	wantText(t, m.seedfall(t, failed, "shrink "+found[2]+buggy).stdout, "seedfall replay"+buggy+" --schedule")
	wantText(t, m.seedfall(t, passed, "doctor"+buggy).stdout, "Nothing keeps")
	m.seedfall(t, passed, "pin "+found[2]+buggy)
	wantText(t, m.seedfall(t, failed, "test --seeds 1"+buggy).stdout, "svc/pins/nosync/seed-")
	m.edit(t, "svc/nosync.jsonnet", "'-nosync'", "")
	m.seedfall(t, passed, "test --seeds 1"+buggy)

	written := m.seedfall(t, passed, "init ./svc/server").stdout
	_, command, _ := strings.Cut(written, "  seedfall test ")
	wantText(t, m.seedfall(t, passed, "test --seeds 1-3 "+command).stdout, "PASS  3 seeds")
}

const library = "package lib\n\nfunc Answer() int { return 42 }\n"

const testOfEverything = `package app

import (
	_ "embed"
	"os"
	"testing"

	"example.com/lib"
)

//go:embed motto.txt
var motto string

func TestEverything(t *testing.T) {
	data, err := os.ReadFile("testdata/input")
	if err != nil || string(data) != motto || lib.Answer() != 42 || tagged {
		t.Fatalf("got %q, %v, %q, %d, %v", data, err, motto, lib.Answer(), tagged)
	}
}
`

func application(goMod string) map[string]string {
	return map[string]string{
		"app/go.mod": "module example.com/app\n\ngo 1.26\n" + goMod, "app/app_test.go": testOfEverything,
		"app/motto.txt": "same", "app/testdata/input": "same",
		"app/on.go":  "//go:build special\n\npackage app\n\nconst tagged = true\n",
		"app/off.go": "//go:build !special\n\npackage app\n\nconst tagged = false\n",
		"app/outer_test.go": "package app_test\n\nimport (\n\t\"embed\"\n\t\"fmt\"\n)\n\n//go:embed testdata\nvar files embed.FS\n\n" +
			"func Example() {\n\tfmt.Println(files.ReadFile(\"testdata/input\"))\n\t// Output: [115 97 109 101] <nil>\n}\n",
		"lib/go.mod": "module example.com/lib\n\ngo 1.26\n", "lib/lib.go": library,
	}
}

func testWorkspace(t *testing.T) {
	files := application("")
	files["go.work"] = "go 1.26\n\nuse (\n\t./app\n\t./lib\n)\n"
	m := moduleOf(t, files)
	const test = "test ./app/... --seeds 1-2"

	// Two runs share the cache.
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			if printed, err := m.shell("seedfall " + test); err != nil || !strings.Contains(printed, "Go tests: 2 passed") {
				t.Errorf("%v:\n%s", err, printed)
			}
		})
	}
	group.Wait()
	if !maps.Equal(m.files(t), files) {
		t.Error("the module's files have changed")
	}
	wantText(t, m.seedfall(t, passed, test+" --run Example").stdout, "Go tests: 1 passed")
	wantText(t, m.seedfall(t, passed, test+" --run Mistyped").stdout, `no Go test ran, as none matches "Mistyped"`)
	wantText(t, m.seedfall(t, failed, test+" --tags special").stdout, "42, true", "seedfall replay ./app --tags special --seed 1")

	// No change to an input leaves a stale pass.
	for name, text := range map[string]string{"app/motto.txt": "other", "app/testdata/input": "other", "lib/lib.go": strings.Replace(library, "42", "41", 1)} {
		m.write(t, name, text)
		m.seedfall(t, failed, test)
		m.write(t, name, files[name])
	}
	var summary struct{ Seeds, Passed int }
	out := m.seedfall(t, passed, test+" --json")
	check(t, json.Unmarshal([]byte(out.stdout), &summary))
	if wantText(t, out.stderr, " 0 run, 2 cached"); summary.Seeds != 2 || summary.Passed != 2 {
		t.Errorf("got %+v", summary)
	}
}

func testVendor(t *testing.T) {
	m := moduleOf(t, application("\nrequire example.com/lib v0.0.0\n\nreplace example.com/lib => ../lib\n"))
	app := module(m.path("app"))
	app.seedfall(t, passed, "test --seeds 1")
	run(t, string(app), 0, "go", "mod", "vendor")
	m.write(t, "lib/lib.go", "not Go")
	app.seedfall(t, passed, "test ./... --seeds 1")
}

func testSimAsDependency(t *testing.T) {
	m := moduleOf(t, map[string]string{"go.mod": "module example.com/app\n\ngo 1.26\n", "app_test.go": `package app

import (
	"testing"

	"github.com/seedfall/seedfall/sim"
)

func TestModes(t *testing.T) { sim.Sometimes(false, "the \"other\" mode runs") }
`})
	run(t, string(m), 0, "go", "mod", "edit", "-replace", "github.com/seedfall/seedfall="+checkout)
	for _, command := range []string{"mod tidy", "vet .", "test ."} {
		run(t, string(m), 0, append([]string{"go"}, strings.Fields(command)...)...)
	}
	if got := m.read(t, "go.mod"); strings.Count(got, " v") != 1 {
		t.Errorf("go.mod requires other modules:\n%s", got)
	}
	// The advice can be pasted.
	waiver := regexp.MustCompile(`properties: \{ waive.*`).FindString(m.seedfall(t, failed, "test --seeds 1").stdout)
	m.write(t, "sim.jsonnet", "{\n  workload: { binary: 'test' },\n  "+waiver+"\n}\n")
	wantText(t, m.seedfall(t, passed, "test . --config sim.jsonnet --seeds 1").stdout, "(waived)")
}

func testMistakes(t *testing.T) {
	m := moduleOf(t, map[string]string{
		"go.mod": "module example.com/app\n\ngo 1.26\n", "sim.jsonnet": "{ workload: { binary: 'other' } }",
		"bad/bad_test.go": "package bad\n\nvar _ = missing\n", "cmd/main.go": "package main\n\nfunc main() {}\n",
		"good/good_test.go": "package good\n\nimport \"testing\"\n\nfunc TestGood(*testing.T) {}\n",
	})
	for command, want := range map[string]string{
		"test ./... --seeds 1":                          "1 of 2 packages passed",
		"test ./bad":                                    "bad_test.go:3",
		"test ./cmd":                                    "there are no Go tests in ./cmd",
		"test ./absent":                                 "directory not found",
		"test ./good --seeds 9-1":                       "--seeds",
		"test ./good --data absent":                     "--data",
		"test --binary a=./cmd":                         "--binary needs a --config",
		"test --config sim.jsonnet --binary ./cmd":      "such as server=./cmd/server",
		"test --config sim.jsonnet --binary a=./good":   "is not a main package",
		"test --config sim.jsonnet --binary main=./cmd": "workload.binary",
		"replay ./... --seed 1":                         "works on one package",
	} {
		wantText(t, m.seedfall(t, badInput, command).String(), want)
	}
	wantText(t, module(t.TempDir()).seedfall(t, badInput, "test").stderr, "there is no go.mod")
}

func testInterrupt(t *testing.T) {
	t.Setenv("SEEDFALL_CACHE", t.TempDir())
	m := moduleOf(t, map[string]string{
		"go.mod": "module example.com/app\n\ngo 1.26\n", "app_test.go": "package app\n\nimport \"testing\"\n\nfunc TestGood(*testing.T) {}\n",
	})
	cmd := exec.Command("seedfall", "test", "--seeds", "1-100000", "--jobs", "1")
	cmd.Dir = string(m)
	check(t, cmd.Start())
	third := filepath.Join(os.Getenv("SEEDFALL_CACHE"), "entries", "results-*", "3.json")
	for deadline := time.Now().Add(5 * time.Minute); len(must(filepath.Glob(third))) == 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	check(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != noAnswer {
		t.Errorf("got %v", err)
	}
	wantText(t, m.seedfall(t, passed, "test --seeds 1-3").stdout, " 0 run, 3 cached")
}
