//go:build integration && long

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// monorepo returns a copy of testdata/monorepo. It needs Bazel 7, whose built-in rules are behind its protobuf and rules_cc.
func monorepo(t *testing.T) module {
	bin := strings.TrimSpace(run(t, checkout, 0, "tools/bazel-offline/setup", "7.7.1").stdout)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	m := module(t.TempDir())
	check(t, os.CopyFS(string(m), os.DirFS("testdata/monorepo")))
	t.Cleanup(func() { m.bazel(t, success, "clean", "--expunge") })

	run(t, checkout, 0, "cp", "-rn", "tools/bazel-offline/modules/rules_cc", m.path("modules"))
	m.write(t, "modules/protobuf/protoc.sh", fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", must(exec.LookPath(filepath.Join(bin, "../conda/env/bin/protoc")))))
	check(t, os.Chmod(m.path("modules/protobuf/protoc.sh"), 0o755))

	// go-jsonnet is the real module, less a download that only makes again a file which it has.
	source := strings.TrimSpace(run(t, checkout, 0, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/google/go-jsonnet").stdout)
	check(t, os.CopyFS(m.path("modules/jsonnet_go"), os.DirFS(source)))
	const astgen = "modules/jsonnet_go/astgen/BUILD.bazel"
	m.edit(t, astgen, regexp.MustCompile(`(?s)genrule\(.*?\n\)\n`).FindString(m.read(t, astgen)), "")

	remote, commit := publish(t)
	overrides := fmt.Sprintf("git_override(module_name = 'seedfall', remote = %q, commit = %q)\n", "file://"+remote, commit)
	for _, name := range []string{"jsonnet_go", "protobuf", "rules_cc"} {
		overrides += fmt.Sprintf("local_path_override(module_name = %q, path = %q)\n", name, "modules/"+name)
	}
	m.write(t, "MODULE.bazel", m.read(t, "MODULE.bazel")+overrides)
	m.write(t, ".bazelignore", "modules")
	m.write(t, ".bazelrc", module(checkout).read(t, ".bazelrc"))
	return m
}

// toolBuilds counts the configurations in which the targets want a tool of theirs.
func (m module) toolBuilds(t *testing.T, tool string) int {
	t.Helper()
	var graph struct{ Actions []json.RawMessage }
	query := fmt.Sprintf("outputs('.*-exec-.*/%s', deps(//:service + //:serve))", tool)
	check(t, json.Unmarshal([]byte(m.bazel(t, success, "aquery", withC, "--output=jsonproto", query).stdout), &graph))
	return len(graph.Actions)
}

const withC = "--repo_env=BAZEL_DO_NOT_DETECT_CPP_TOOLCHAIN=0"

func TestMonorepo(t *testing.T) {
	m := monorepo(t)
	// The plain go_test shows that the C is real.
	sweep := func(t *testing.T) { m.test(t, success, withC, "//:service", "//:unit", "//:double_test") }
	buildsToolsOnce := func(t *testing.T) {
		for _, tool := range []string{"run_protoc", "protoc-gen-go_/protoc-gen-go", "protoc-gen-go-grpc_/protoc-gen-go-grpc", "stamp"} {
			if n := m.toolBuilds(t, tool); n != 1 {
				t.Errorf("%s is built %d times", tool, n)
			}
		}
	}
	t.Run("newest", func(t *testing.T) {
		sweep(t)
		buildsToolsOnce(t)
		requests := m.bazel(t, success, "run", withC, "//:service.replay", "--", "--seed", "1", "--requests").stdout
		wantText(t, requests, "POST /monorepo.Sums/Work: OK in ", "> {1:10}  < {1:31}")
	})
	t.Run("seedfall last", func(t *testing.T) {
		const dep = "bazel_dep(name = \"seedfall\")\n"
		before, hashes := m.read(t, "MODULE.bazel"), m.hashes(t, ":service", 10)
		defer m.write(t, "MODULE.bazel", before)
		m.write(t, "MODULE.bazel", strings.Replace(before, dep, "", 1)+dep)
		sweep(t)
		m.wantHashes(t, ":service", hashes)
		if n := m.toolBuilds(t, "stamp"); n != 2 {
			t.Errorf("a tool is built %d times, and the manual says twice", n)
		}
	})
	t.Run("oldest", func(t *testing.T) {
		m.useOldestRules(t)
		sweep(t)
		buildsToolsOnce(t)
	})
}
