package gazelle

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bazel-contrib/bazel-gazelle/v2/cmd/gazelle/update"
	"github.com/bazelbuild/bazel-gazelle/language"
	golang "github.com/bazelbuild/bazel-gazelle/language/go"
	"github.com/bazelbuild/bazel-gazelle/language/proto"
)

const (
	mainGo = "package main\n\nfunc main() {}\n"
	simple = "{ nodes: { db: { binary: 'server' } }, workload: { binary: 'client' } }"
	load   = `load("@seedfall//rules:defs.bzl", "seedfall_test")` + "\n"
)

// run runs gazelle twice on a repository with these files too, and returns svc's BUILD file on one line, and the log.
func run(t *testing.T, files map[string]string, args ...string) (build, logged string) {
	root := t.TempDir()
	for _, set := range []map[string]string{{
		"MODULE.bazel": "", "BUILD.bazel": "# gazelle:prefix example.com/m\n",
		"svc/server/main.go": mainGo, "svc/client/main.go": mainGo, "other/server/main.go": mainGo,
	}, files} {
		for name, content := range set {
			name = filepath.Join(root, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666)); err != nil {
				t.Fatal(err)
			}
		}
	}
	var out strings.Builder
	log.SetOutput(&out)
	defer log.SetOutput(os.Stderr)
	for round := range 2 {
		languages := []language.Language{proto.NewLanguage(), golang.NewLanguage(), NewLanguage()}
		if err := update.Run(t.Context(), languages, root, append([]string{"-repo_root", root}, args...)); err != nil {
			t.Fatal(err)
		}
		content, err := os.ReadFile(filepath.Join(root, "svc/BUILD.bazel"))
		if err != nil {
			t.Fatal(err, out.String())
		}
		if round > 0 && string(content) != build {
			t.Errorf("a second run changed\n%s\nto\n%s", build, content)
		}
		build = string(content)
	}
	return strings.Join(strings.Fields(build), " "), out.String()
}

func TestGazelle(t *testing.T) {
	const resolved = `binaries = { "client": "//svc/client", "server": "//svc/server", }`
	existing := func(attrs string) string {
		return load + "seedfall_test(\nname = \"mine\",\nconfig = \"a.seedfall.jsonnet\",\n" + attrs + "\n)\n"
	}
	for name, c := range map[string]struct {
		config, build string
		files         map[string]string
		args, want    []string
		lacks, logs   string
	}{
		"new":      {config: "\ufeff" + simple + "\r\n", want: []string{load[:20], `name = "a_seedfall_test"`, resolved}, lacks: "deps"},
		"pins":     {config: simple, want: []string{`pins = glob( ["pins/a_seedfall_test/*.json"], allow_empty = True, )`}},
		"own pins": {config: simple, build: existing(`pins = ["old.json"]`), want: []string{`pins = ["old.json"]`}, lacks: "glob"},
		"imports": {
			config: "(import 'lib/team.libsonnet') + (import 'seedfall.libsonnet').faults.clocks + { x: importstr 'data/x.txt' }",
			files: map[string]string{
				"svc/data/x.txt": "", "lib/team.libsonnet": "import 'base.libsonnet'", "lib/base.libsonnet": simple,
				"lib/BUILD.bazel": `filegroup(name = "lib", srcs = ["team.libsonnet"])`,
			},
			want: []string{resolved, `deps = [ ":data/x.txt", "//lib", "//lib:base.libsonnet", ]`},
		},
		"every program": {
			config: "{ nodes: { db: { checker: { binary: 'cli' + 'ent' } }, no: null }, admin: [{ binary: 'server' }] }",
			want:   []string{resolved},
		},
		"maintained": {
			config: simple, build: existing(`seeds = "7", binaries = {"old": ":old"}, deps = ["old.libsonnet"]`),
			want: []string{`name = "mine"`, `seeds = "7"`, resolved}, lacks: "old",
		},
		"kept": {config: simple, build: existing("# keep\nbinaries = {\"old\": \":old\"}"), want: []string{":old"}, lacks: "//svc"},
		"directive": {
			config: simple, build: "# gazelle:resolve seedfall server @etcd//server\n", want: []string{`"server": "@etcd//server"`},
		},
		"ambiguous": {
			config: simple, build: existing(`binaries = {"old": ":old"}`), files: map[string]string{"svc/v2/server/main.go": mainGo},
			want: []string{":old"}, logs: "any of [//svc/server //svc/v2/server]",
		},
		"go_test":      {config: "{ workload: { binary: 'test' } }", build: existing(`test = ":t"`), want: []string{":t"}, lacks: "binaries"},
		"broken":       {config: "{", build: existing(`deps = ["old"]`), want: []string{"old"}, logs: "svc/a.seedfall.jsonnet: left alone"},
		"deleted":      {build: existing(`seeds = "7"`), lacks: "seedfall_test"},
		"not its file": {build: load + `seedfall_test(name = "mine", config = "sim.jsonnet")`, want: []string{"sim.jsonnet"}},
		"endless": {
			config: "local f(n) = f(n + 1) tailstrict; f(0)", build: existing(`deps = ["old"]`),
			want: []string{"old"}, logs: "left alone: nests or recurses too deeply",
		},
		"deep": {config: "local f(n) = if n == 0 then " + simple + " else f(n - 1) tailstrict; f(5000)", want: []string{resolved}},
		"image": {
			config: "{ nodes: { db: { binary: 'redis' } }, workload: { binary: 'db' } }",
			files:  map[string]string{"db/BUILD.bazel": `seedfall_image(name = "redis")`, "db/main.go": mainGo},
			want:   []string{`"db": "//db"`, `"redis": "//db:redis"`},
		},
		"one directory": {
			config: "{ workload: { binary: 'tool' } }", files: map[string]string{"cmd/BUILD.bazel": `go_binary(name = "tool")`},
			args: []string{"svc"}, want: []string{`"tool": "//cmd:tool"`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := c.files
			if files == nil {
				files = map[string]string{}
			}
			for name, content := range map[string]string{"svc/a.seedfall.jsonnet": c.config, "svc/BUILD.bazel": c.build} {
				if content != "" {
					files[name] = content
				}
			}
			build, logged := run(t, files, c.args...)
			for _, want := range c.want {
				if !strings.Contains(build, want) {
					t.Errorf("%s is not in %s", want, build)
				}
			}
			if c.lacks != "" && strings.Contains(build, c.lacks) {
				t.Errorf("%s is in %s", c.lacks, build)
			}
			if !strings.Contains(logged, c.logs) || c.logs == "" && logged != "" {
				t.Errorf("logged %q, want %q", logged, c.logs)
			}
		})
	}
}
