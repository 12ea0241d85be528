//go:build integration

package integration

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
)

// testSpaces has a space in the name of each file. Bazel's own launcher cannot run a test that has one in its label.
func testSpaces(t *testing.T, m module) {
	m.write(t, "spaces/some data.txt", "text")
	m.write(t, "spaces/my lib.libsonnet", m.read(t, "svc/sim.jsonnet"))
	m.write(t, "spaces/my sim.jsonnet", "(import 'my lib.libsonnet') + { nodes+: { db+: { args+: ['-nosync'] } } }")
	m.write(t, "spaces/BUILD.bazel", `load("@seedfall//rules:defs.bzl", "seedfall_test")
seedfall_test(
    name = "test",
    binaries = {"client": "//svc/client", "server": "//svc/server"},
    config = "my sim.jsonnet",
    data = ["some data.txt"],
    deps = ["my lib.libsonnet"],
    seeds = "1-4",
)`)
	report := m.test(t, testFailed, "//spaces:test").String()
	command := regexp.MustCompile(`(?m)^ *bazel run .* --seed \d+$`).FindString(report)
	printed, _ := m.shell(command)
	wantText(t, printed, "FAIL  seed ", "acknowledged write")
}

// testSources takes seedfall from a release's archive, and then not at all, which must leave the module's own program as it is.
func testSources(t *testing.T, m module, hashes []string) {
	program := func() string {
		m.bazel(t, success, "build", "//svc/server")
		return m.read(t, "bazel-bin/svc/server/server_/server")
	}
	override := regexp.MustCompile(`(?s)bazel_dep\(name = "seedfall"\)\n.*?\n\)\n`).FindString(m.read(t, "MODULE.bazel"))
	source, _ := publish(t)
	release := run(t, string(source), 0, "bash", "tools/release", "1.2.3", "out").stdout
	release = strings.Replace(release, "URL OF ", "file://"+source.path("out")+"/", 1)
	m.edit(t, "MODULE.bazel", override, release)
	m.test(t, success, seedsFlag+"1-20", svc.label())
	m.wantHashes(t, svc, hashes[:20])

	with := program()
	m.edit(t, "MODULE.bazel", release, "")
	if program() != with {
		t.Error("seedfall changes the module's own program")
	}
	m.edit(t, "MODULE.bazel", "\ngo_sdk = ", override+"\ngo_sdk = ")
}

// testOtherRepository runs a go_test of another module, which must start beside its data.
func testOtherRepository(t *testing.T, m module) {
	// It lies within the module, as Bazel's sandbox hides the rest of /tmp.
	defer func() { check(t, errors.Join(os.RemoveAll(m.path("other")), os.RemoveAll(m.path("theirs")))) }()
	for name, text := range map[string]string{
		"MODULE.bazel": `module(name = "other")` + "\n" + `bazel_dep(name = "rules_go", version = "0.60.0")`,
		"p/BUILD.bazel": `load("@rules_go//go:def.bzl", "go_test")` + "\n" +
			`go_test(name = "p_test", srcs = ["p_test.go"], data = ["input"], visibility = ["//visibility:public"])`,
		"p/input": "",
		"p/p_test.go": `package p; import ("os"; "testing")
			func TestInput(t *testing.T) { if _, err := os.Stat("input"); err != nil { t.Fatal(err) } }`,
	} {
		m.write(t, "other/"+name, text)
	}
	before := m.read(t, "MODULE.bazel")
	m.write(t, "MODULE.bazel", before+`bazel_dep(name = "other")`+"\n"+`local_path_override(module_name = "other", path = "other")`)
	defer m.write(t, "MODULE.bazel", before)
	m.write(t, "theirs/BUILD.bazel", `load("@seedfall//rules:defs.bzl", "seedfall_test")`+"\n"+
		`seedfall_test(name = "sim", test = "@other//p:p_test", seeds = "1-2", tags = ["manual"])`)
	m.test(t, success, "//theirs:sim")
}

func TestRaisedVersionsAreDocumented(t *testing.T) {
	page := module(checkout).read(t, "docs/rules.md")
	for _, match := range regexp.MustCompile(`(?m)^\t(\S+) (v\S+)`).FindAllStringSubmatch(module(checkout).read(t, "go.mod"), -1) {
		wantText(t, page, "| `"+match[1]+"` | "+match[2]+" |")
	}
	for _, match := range regexp.MustCompile(`bazel_dep\(name = "(.*)", version = "(.*)"\)`).FindAllStringSubmatch(module(checkout).read(t, "MODULE.bazel"), -1) {
		wantText(t, page, "`"+match[1]+"` "+match[2])
	}
}

// testAttributes checks where the attributes that are common to all tests end up.
func testAttributes(t *testing.T, m module) {
	m.write(t, "common/BUILD.bazel", `load("@seedfall//rules:defs.bzl", "seedfall_test")
seedfall_test(
    name = "test",
    size = "large",
    binaries = {"client": "//svc/client"},
    exec_properties = {"pool": "roomy"},
    seeds = "1",
    tags = ["mine"],
    visibility = ["//svc:__pkg__"],
)`)
	declared := func(name string) string {
		return m.bazel(t, success, "query", "--output=build", "//common:"+name).stdout
	}
	wantText(t, declared("test"), `size = "large"`, `tags = ["mine", "seedfall"]`, `visibility = ["//svc:__pkg__"]`)
	wantText(t, declared("test.replay"), `tags = ["manual", "mine"]`, `visibility = ["//svc:__pkg__"]`)
	for _, mnemonic := range []string{"SeedfallSeed", "TestRunner"} {
		wantText(t, m.bazel(t, success, "aquery", "mnemonic("+mnemonic+", //common:test)").stdout, "pool: roomy")
	}
}
