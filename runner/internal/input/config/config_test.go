package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/google/go-jsonnet"

	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
)

func TestMain(m *testing.M) {
	if child.Role() == Role {
		Serve()
	}
	m.Run()
}

var (
	binaries   = []string{"server", "client"}
	fileHeader = regexp.MustCompile(`(?m)^-- (\S+) --\n`)
)

var hints = manifest.Hints{
	Data: "the rule's data", Imports: "the rule's deps", Library: "@seedfall//configs:seedfall.libsonnet",
	Setting: "an attribute of the seedfall_test rule",
}

// sourcesOf saves a config as svc/sim.jsonnet. A line "-- NAME --" starts a library; one under bin/ is generated.
func sourcesOf(t testing.TB, input string) Sources {
	t.Helper()
	dir := t.TempDir()
	paths := []string{filepath.Join(dir, "svc/sim.jsonnet")}
	for _, header := range fileHeader.FindAllStringSubmatch(input, -1) {
		paths = append(paths, filepath.Join(dir, header[1]))
	}
	for i, content := range fileHeader.Split(input, -1) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(paths[i]), 0o777), os.WriteFile(paths[i], []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return Sources{Config: paths[0], Libraries: paths[1:], Roots: []string{dir, filepath.Join(dir, "bin")}, Binaries: binaries, Hints: hints}
}

func mustCompile(t *testing.T, input string) []byte {
	t.Helper()
	canonical, err := compile(sourcesOf(t, input), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return canonical
}

// TestScripts runs testdata; -rewrite refreshes it. Each command's input is a config.
//
//	compile [PATH]...   its mistakes, or else the values of its plan at each PATH, such as nodes.db.args
//	eval                its value, as an expression that may use the library as sf
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "eval" {
				return eval(t, d.Input)
			}
			sources := sourcesOf(t, d.Input)
			canonical, err := compile(sources, io.Discard)
			if err != nil {
				return strings.ReplaceAll(filepath.ToSlash(err.Error()), filepath.ToSlash(sources.Roots[0])+"/", "")
			}
			if again := mustCompile(t, string(canonical)); !bytes.Equal(again, canonical) {
				t.Errorf("as a config, the plan\n%s\ngives another:\n%s", canonical, again)
			}
			out := "ok\n"
			for _, arg := range d.CmdArgs {
				out += arg.Key + ": " + lookUp(t, canonical, arg.Key) + "\n"
			}
			return out
		})
	})
}

func eval(t *testing.T, expression string) string {
	vm := jsonnet.MakeVM()
	vm.Importer(newImporter(sourcesOf(t, "local sf = import 'seedfall.libsonnet'; "+expression)))
	value, err := evaluate(vm, "svc/sim.jsonnet", &hints)
	if err != nil {
		message, _, _ := strings.Cut(err.Error(), "\n")
		return regexp.MustCompile(`:\d+:`).ReplaceAllString(message, ":N:")
	}
	out, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func lookUp(t *testing.T, value json.RawMessage, path string) string {
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		if err := json.Unmarshal(value, &object); err != nil {
			t.Fatal(err)
		}
		value = object[key]
	}
	var b bytes.Buffer
	if json.Compact(&b, value) != nil {
		return "absent"
	}
	return b.String()
}

const small = `{
  nodes: { db: { binary: 'server', files: { '/etc/db.conf': |||
    a = 1
    b = 2
  ||| } } },
  workload: { binary: 'client' },
  duration: '90s',
}
`

// Seeds are cached by the plan, so it must change only with the meaning.
func TestPlanIsCanonical(t *testing.T) {
	want := mustCompile(t, small)
	for name, input := range map[string]string{
		"comments":    "// Why.\n\n" + strings.ReplaceAll(small, "},\n", "},  # Because.\n\n"),
		"BOM":         "\ufeff" + small,
		"CRLF":        strings.ReplaceAll(small, "\n", "\r\n"),
		"CR":          strings.ReplaceAll(small, "\n", "\r"),
		"other units": strings.Replace(small, "90s", "1m30s", 1),
		"defaults":    small + "+ { version: 1, links: [], swarm: null, faults: { crash_per_sec: -0 }, limits: { disk: '1024 MiB' } }",
		"a library":   "import 'lib/x.libsonnet'\n-- lib/x.libsonnet --\n" + small,
	} {
		if got := mustCompile(t, input); !bytes.Equal(got, want) {
			t.Errorf("%s changed the plan to\n%s", name, got)
		}
	}
	if bytes.Equal(want, mustCompile(t, strings.Replace(small, "b = 2", "b = 3", 1))) {
		t.Error("a change of meaning left the plan as it was")
	}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		name, input, want string
		limit             time.Duration
	}{
		{"recursion", "local f(n) = 1 + f(n + 1); f(0)", "does it recurse for ever?", time.Minute},
		{"tail recursion", "local f(n) = f(n + 1) tailstrict; f(0)", "recurses too deeply", time.Minute},
		{"a value that holds itself", "{ a: self }", "does it recurse for ever?", time.Minute},
		{"a file that imports itself", "import 'sim.jsonnet'", "does it recurse for ever?", time.Minute},
		{"a long computation", "local f(n) = if n == 0 then 1 else f(n - 1) + f(n - 1); f(99)", "loop for ever", 300 * time.Millisecond},
		{"nesting", strings.Repeat("[", 200_000), "too deeply", time.Minute},
		{"memory", "std.length(std.range(1, 2e9))", "more than 1 GiB of memory", time.Minute},
		{"a large source", small + strings.Repeat(" ", 16<<20), "larger than 16 MiB", time.Minute},
		{"a large value", "[importstr 'x' for _ in std.range(1, 17)]\n-- x --\n" + strings.Repeat("x", 1<<20), "more than 16 MiB", time.Minute},
		{"nodes", "{ nodes: { ['n' + i]: {} for i in std.range(0, 1000) } }", "1001 nodes are more than 1000", time.Minute},
		{"mistakes", "{ ['k' + i]: 1 for i in std.range(1, 5000) }", "and at least 1950 more problems", time.Minute},
		{"UTF-16", "\xff\xfe{\x00}\x00", "save the file as UTF-8", time.Minute},
		{"an escape sequence", `error '\u001b[2J'`, `\x1b[2J`, time.Minute},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := compileWithin(c.limit, sourcesOf(t, c.input), io.Discard)
			mistake, _ := errors.AsType[Error](err)
			if !strings.HasPrefix(string(mistake), "svc/sim.jsonnet") || !strings.Contains(string(mistake), c.want) || len(mistake) > 8<<10 {
				t.Errorf("got %v, want a brief mistake that names the file and says %q", err, c.want)
			}
		})
	}
}

func TestCompileGivesTheChildsPlanAndTraces(t *testing.T) {
	var log strings.Builder
	got, err := Compile(sourcesOf(t, "std.trace('here', "+small+")"), &log)
	if err != nil || !bytes.Equal(got, mustCompile(t, small)) || !strings.Contains(log.String(), "svc/sim.jsonnet:1 here") {
		t.Errorf("got the error %v, the log %q and the plan\n%s", err, log.String(), got)
	}
}

func TestEveryPresetIsValid(t *testing.T) {
	var presets []string
	if err := json.Unmarshal([]byte(eval(t, "std.objectFields(sf.faults)")), &presets); err != nil || len(presets) == 0 {
		t.Fatal(presets, err)
	}
	seen := map[string]bool{string(mustCompile(t, small)): true}
	for _, preset := range presets {
		for _, factor := range []int{1, 2000} {
			faults := fmt.Sprintf("sf.scale(sf.faults.%s, %d)", preset, factor)
			canonical := string(mustCompile(t, "local sf = import 'seedfall.libsonnet'; "+small+"+ { faults: "+faults+" }"))
			if factor == 1 && seen[canonical] {
				t.Errorf("%s does nothing new", preset)
			}
			seen[canonical] = true
		}
	}
}

// The source is only parsed, since evaluating it may never end.
func FuzzLocate(f *testing.F) {
	f.Add(small)
	f.Add(`local f(a=[1]) = { [x]: a for x in [] }; { nodes+: if true then { ['db']: { args: [] + [f()[1:]] } }, assert super.a }`)
	f.Fuzz(func(t *testing.T, source string) {
		root, err := jsonnet.SnippetToAST("sim.jsonnet", source)
		if err != nil {
			return
		}
		l := &locator{config: "sim.jsonnet", mentions: map[step][]mention{}}
		l.walk(l.config, root, nil)
		if got := l.find(to("nodes", "db", "args").index(0)); got.file != l.config || got.line > 1+strings.Count(source, "\n") {
			t.Errorf("got %v", got)
		}
	})
}
