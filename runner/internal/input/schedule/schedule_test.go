package schedule

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
)

var world = &plan.Plan{Nodes: map[string]plan.Node{"db": {}, "cache": {}}}

func encoded(t *testing.T, s *Schedule) string {
	t.Helper()
	content, err := s.encode()
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// TestRead shows each input's mistakes, or else the schedule as it would be saved; -rewrite refreshes the script.
func TestRead(t *testing.T) {
	datadriven.RunTest(t, "testdata/read", func(t *testing.T, d *datadriven.TestData) string {
		s, err := parse("s.json", d.Input, world)
		if err == nil {
			return encoded(t, s)
		}
		if status.Of(err) != status.BadInput {
			t.Errorf("%v has status %d", err, status.Of(err))
		}
		return err.Error()
	})
}

func save(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

var sample = &Schedule{
	Seed:    1<<63 + 1,
	Digests: Digests{Plan: "aa", Guests: map[string]string{"server": "bb"}},
	Faults: []plan.Fault{
		{At: 1, Kind: plan.Crash, Node: "db", For: plan.Hour + 1, Salt: 1<<32 - 1, Note: "\"\n\x1b"},
		{At: 2, Kind: plan.SlowLink, Node: "db", For: 3, By: 5, Cuts: []plan.Cut{{From: []string{"db"}, To: []string{"cache"}}}},
		{Kind: plan.CrashOnIO, Node: "cache", Op: 12},
	},
}

func TestAFileReadsBackHoweverItWasSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.json")
	if err := sample.Write(path); err != nil {
		t.Fatal(err)
	}
	windows := "\ufeff\r\n" + strings.ReplaceAll(encoded(t, sample), "\n", "\r\n\r\n")
	for _, path := range []string{path, save(t, path+".txt", windows)} {
		if got, err := Read(path, world); err != nil || !reflect.DeepEqual(got, sample) {
			t.Errorf("%s: got %+v, %v", path, got, err)
		}
	}
}

func TestFilesThatAreRefused(t *testing.T) {
	dir := t.TempDir()
	huge := save(t, filepath.Join(dir, "huge"), "")
	if err := os.Truncate(huge, int64(maxFileSize)+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		huge:                          "larger than 64 MiB",
		filepath.Join(dir, "missing"): "",
		save(t, filepath.Join(dir, "deep"), strings.Repeat("[", 1<<20)):                          "max depth",
		save(t, filepath.Join(dir, "utf16"), "\xff\xfe{\x00"):                                    "UTF-8",
		save(t, filepath.Join(dir, "wrong"), `{"faults": [`+strings.Repeat("0,", 100_000)+"0]}"): "want an object",
	} {
		_, err := Read(path, world)
		if status.Of(err) != status.BadInput || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), want) ||
			strings.Count(err.Error(), "\n") >= maxProblems {
			t.Errorf("%s: got %v, want a brief mistake that names the file and says %q", path, err, want)
		}
	}
}

func TestChanged(t *testing.T) {
	dir := t.TempDir()
	inputs := &manifest.Inputs{Plan: save(t, filepath.Join(dir, "plan"), "1"), Guests: map[string]manifest.Guest{
		"server": {Wasm: save(t, filepath.Join(dir, "server"), "2")},
		"client": {Wasm: save(t, filepath.Join(dir, "client"), "3")},
	}}
	before, err := DigestsOf(inputs)
	if err != nil {
		t.Fatal(err)
	}
	save(t, inputs.Plan, "4")
	save(t, inputs.Guests["server"].Wasm, "5")
	after, err := DigestsOf(inputs)
	if got := before.Changed(after); err != nil || !slices.Equal(got, []string{"the config", "the binary server"}) {
		t.Errorf("got %q, %v", got, err)
	}
	if got := (Digests{}).Changed(after); got != nil {
		t.Errorf("a schedule with no digests is stale for %q", got)
	}
}

func FuzzParse(f *testing.F) {
	content, err := sample.encode()
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(content))
	f.Add(`{"version":1,"seed":1,"verdict":"pass","faults":[{"kind":"slow","at":"1s","node":"db","for":"1s","amount":3},]}`)
	f.Fuzz(func(t *testing.T, source string) {
		s, err := parse("s.json", source, world)
		if err != nil {
			return
		}
		saved := encoded(t, s)
		if again, err := parse("s.json", saved, world); err != nil || encoded(t, again) != saved {
			t.Errorf("%s read back as %+v, %v", saved, again, err)
		}
	})
}
