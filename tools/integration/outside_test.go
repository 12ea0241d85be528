//go:build integration

package integration

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// publish commits the working tree to a new repository, and returns that and the commit.
func publish(t *testing.T) (remote module, commit string) {
	remote = module(t.TempDir())
	names := run(t, checkout, 0, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").stdout
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "\x00"), "\x00") {
		if text, err := os.ReadFile(filepath.Join(checkout, name)); !errors.Is(err, fs.ErrNotExist) {
			check(t, err)
			remote.write(t, name, string(text))
		}
	}
	git := func(args ...string) string {
		command := []string{"git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}
		return run(t, string(remote), 0, append(command, args...)...).stdout
	}
	git("init")
	git("add", ".")
	git("commit", "--no-verify", "-m", "The working tree")
	return remote, strings.TrimSpace(git("rev-parse", "HEAD"))
}

// outside returns a copy of e2e/ at another path, which takes seedfall by git_override.
func outside(t *testing.T) module {
	remote, commit := publish(t)
	m := module(filepath.Join(t.TempDir(), "their repository"))
	check(t, os.CopyFS(string(m), os.DirFS(remote.path("e2e"))))
	m.edit(t, "MODULE.bazel", "local_path_override(", "git_override(")
	m.edit(t, "MODULE.bazel", `path = "..",`, fmt.Sprintf("remote = %q, commit = %q,", "file://"+remote, commit))
	t.Cleanup(func() { m.bazel(t, success, "clean", "--expunge") })
	return m
}

func TestOutside(t *testing.T) {
	e2e.test(t, success, svc.label())
	hashes := e2e.hashes(t, svc, sweepSize)
	e2e.bazel(t, success, "shutdown")

	m := outside(t)
	m.edit(t, "svc/BUILD.bazel", `"1-200"`, `"1-100"`)
	t.Run("same traces", func(t *testing.T) {
		b := m.uncached(t, svc.label())
		b.wantSeeds(t, 100)
		if b.actions["GoStdlib"] == 0 || b.actions["GoLink"] < 2 || b.runners["worker"] != 100 {
			t.Errorf("the guests and seeds were not all built here: %v, in %v", b.actions, b.runners)
		}
		m.wantHashes(t, svc, hashes[:100])
	})
	t.Run("caching", func(t *testing.T) { testCaching(t, m, hashes) })
	t.Run("readme", func(t *testing.T) { testReadme(t, m) })
	t.Run("spaces", func(t *testing.T) { testSpaces(t, m) })
	t.Run("attributes", func(t *testing.T) { testAttributes(t, m) })
	t.Run("sources", func(t *testing.T) { testSources(t, m, hashes) })
	t.Run("other repository", func(t *testing.T) { testOtherRepository(t, m) })
	t.Run("bad input", func(t *testing.T) { testBadInput(t, m) })
	t.Run("start", func(t *testing.T) { testStart(t, m) })
	t.Run("tutorial", func(t *testing.T) { testTutorial(t, m) })
}

// uncached passes a test with no disk cache to take anything from. Bazel redoes every action when that flag changes.
func (m module) uncached(t *testing.T, args ...string) build {
	t.Helper()
	return m.test(t, success, append(args, "--disk_cache=")...)
}

func testCaching(t *testing.T, m module, hashes []string) {
	m.uncached(t, seedsFlag+"1-200", svc.label()).wantSeeds(t, 100)
	m.wantHashes(t, svc, hashes)
	m.edit(t, "svc/BUILD.bazel", `"1-100"`, `"1-200"`)
	m.uncached(t, svc.label()).wantSeeds(t, 0)

	m.write(t, "svc/sim.jsonnet", "// A comment.\n\n"+m.read(t, "svc/sim.jsonnet"))
	b := m.uncached(t, svc.label())
	b.wantSeeds(t, 0)
	if b.actions["SeedfallConfig"] != 1 {
		t.Errorf("the edited config was not evaluated: %v", b.actions)
	}

	m.edit(t, "raft/server/main.go", `"7000"`, `"7001"`)
	m.write(t, "svc/BUILD.bazel", m.read(t, "svc/BUILD.bazel")+"\nfilegroup(name = \"unrelated\")\n")
	m.uncached(t, svc.label()).wantSeeds(t, 0)

	// Guests do not vary with the flags of the build. The results have other paths, so seeds do run.
	m.uncached(t, "-c", "opt", "--stamp", "--strip=always", seedsFlag+"1-3", svc.label())
	m.wantHashes(t, svc, hashes[:3])

	m.uncached(t, svc.label()).wantSeeds(t, 0)
	m.edit(t, "svc/server/main.go", "serving %s on %s", "now serving %s on %s")
	m.uncached(t, svc.label()).wantSeeds(t, sweepSize)
	m.edit(t, "svc/server/main.go", "now serving", "serving")
}

func testBadInput(t *testing.T, m module) {
	const good = "{ workload: { binary: 'client' } }"
	for _, tc := range []struct {
		name, config, attrs, flag string
		want                      []string
	}{
		{
			name: "unknown key", config: good + " + { faults: { crash_per_second: 1 } }",
			want: []string{"bad/sim.jsonnet", "faults.crash_per_second", `"crash_per_sec"`},
		},
		{
			name: "wrong type", config: "{ workload: { binary: 'client', args: '-v' } }",
			want: []string{"bad/sim.jsonnet", "workload.args", "list"},
		},
		{
			name: "bad duration", config: good + " + { duration: '60 seconds' }",
			want: []string{"bad/sim.jsonnet", "duration", "60 seconds"},
		},
		{
			name: "rate out of range", config: good + " + { faults: { crash_on_io: 2 } }",
			want: []string{"bad/sim.jsonnet", "faults.crash_on_io"},
		},
		{
			name: "unknown binary", config: "{ workload: { binary: 'clinet' } }",
			want: []string{"bad/sim.jsonnet", "workload.binary", `"client"`},
		},
		{name: "syntax", config: "{\n workload: }", want: []string{"bad/sim.jsonnet:2"}},
		{name: "undeclared import", config: "import 'svc/sim.jsonnet'", want: []string{"svc/sim.jsonnet", "deps"}},
		{name: "seeds", config: good, attrs: `seeds = "1..9"`, want: []string{`"1..9" is not a seed or a range`}},
		{name: "seeds flag", config: good, flag: seedsFlag + "1-1000000000", want: []string{"at most 100000 seeds"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			m.write(t, "bad/sim.jsonnet", tc.config)
			m.write(t, "bad/BUILD.bazel", `load("@seedfall//rules:defs.bzl", "seedfall_test")
seedfall_test(name = "test", binaries = {"client": "//svc/client"}, config = "sim.jsonnet", `+tc.attrs+")\n")
			wantText(t, m.bazel(t, buildFailed, strings.Fields("test //bad:test "+tc.flag)...).stderr, tc.want...)
		})
	}
}
