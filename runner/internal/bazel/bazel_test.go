package bazel

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
)

func save(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReadRefuses(t *testing.T) {
	for content, want := range map[string]string{
		`{"version": 2, "plan": []}`: "version 1, not 2",
		`{"plan": "p"}`:              "version 1, not 0",
		`{"version": 1}`:             "names no plan",
		`{"version": 1,`:             "unexpected end",
	} {
		path := save(t, filepath.Join(t.TempDir(), "m.json"), content)
		if _, err := Read(path); status.Of(err) != status.BadInput || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}

func TestALauncherFindsItsRunfiles(t *testing.T) {
	const content = `{"version": 1, "label": "@@//svc:t", "plan": "_main/a b/plan.json"}`
	const listing = "_main/other /elsewhere\n _main/a\\sb/plan.json /out/a b/plan.json\n"
	for _, c := range []struct{ name, program, file, variable, want string }{
		{"beside it", "bin/t", "bin/t.runfiles/x", "", "bin/t.runfiles/_main/a b/plan.json"},
		{"around it", "t.runfiles/_main/t", "", "", "t.runfiles/_main/a b/plan.json"},
		{"in the environment", "bin/t", "tree/x", "tree", "tree/_main/a b/plan.json"},
		{"beside it, before another program's", "bin/t", "bin/t.runfiles/x", "bin", "bin/t.runfiles/_main/a b/plan.json"},
		{"listed", "bin/t.exe", "bin/t.exe.runfiles_manifest", "", "/out/a b/plan.json"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			t.Setenv("RUNFILES_MANIFEST_FILE", "")
			t.Setenv("TEST_SRCDIR", "")
			t.Setenv("RUNFILES_DIR", manifest.Under(dir, c.variable))
			program := filepath.Join(dir, c.program)
			if m, err := OfLauncher(program); m != nil || err != nil {
				t.Fatalf("with no manifest, got %+v, %v", m, err)
			}
			save(t, strings.TrimSuffix(program, ".exe")+Suffix, content)
			if c.file != "" {
				save(t, filepath.Join(dir, c.file), listing)
			}
			if m, err := OfLauncher(program); err != nil || m.Plan != manifest.Under(dir, c.want) || m.Label != "//svc:t" {
				t.Errorf("got %+v, %v", m, err)
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"version": 1, "label": "@@//a:b", "plan": "p", "guests": {"a": null}, "reports": {"a": ["r"]}, "results": ["1"]}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, content string) {
		m, err := Read(save(t, filepath.Join(t.TempDir(), "m.json"), content))
		if err != nil {
			if status.Of(err) != status.BadInput {
				t.Errorf("%v has status %d", err, status.Of(err))
			}
			return
		}
		if resolve(m, func(string) string { return "found" }); m.Version != manifest.Version || m.Plan != "found" {
			t.Errorf("got %+v", m)
		}
	})
}

func FuzzListedRunfiles(f *testing.F) {
	f.Add(" a\\\n\nb", "a b\\s\n", "/c d\\")
	escape := strings.NewReplacer(" ", `\s`, "\n", `\n`, `\`, `\b`)
	f.Fuzz(func(t *testing.T, others, name, place string) {
		if strings.HasSuffix(place, "\r") {
			t.Skip("Bazel has no escape for it")
		}
		listing := others + "\n " + escape.Replace(name) + " " + escape.Replace(place) + "\n"
		locate, err := listedRunfiles(save(t, filepath.Join(t.TempDir(), "MANIFEST"), listing))
		if err != nil {
			t.Fatal(err)
		}
		if got := locate(name); got != place {
			t.Errorf("%q is at %q, not %q", name, got, place)
		}
	})
}

func TestOutputsDir(t *testing.T) {
	for label, want := range map[string]string{
		"//a/b:c":     "bazel-testlogs/a/b/c/test.outputs",
		"//:c":        "bazel-testlogs/c/test.outputs",
		"@@dep+//a:c": "bazel-testlogs/external/dep+/a/c/test.outputs",
	} {
		if got := outputsDir(label); got != want {
			t.Errorf("%s: got %s, want %s", label, got, want)
		}
	}
}

func TestTheReplayCommandIsQuoted(t *testing.T) {
	got := frontendOf("//a b:it's $x").Commands.Replay(&engine.Result{Seed: 9, TestFilter: "A|{command}", Verdict: engine.Nondeterministic})
	if want := `TESTBRIDGE_TEST_ONLY='A|{command}' bazel run '//a b:it'\''s $x.replay' -- --seed 9 --check`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEveryHintIsGiven(t *testing.T) {
	for field, value := range reflect.ValueOf(Hints).Fields() {
		if value.IsZero() {
			t.Errorf("Hints.%s is empty", field.Name)
		}
	}
}
