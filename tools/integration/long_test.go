//go:build integration && long

package integration

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestOldestBazel(t *testing.T) {
	const version, seeds = "7.7.1", 20
	e2e.test(t, success, upTo(seeds), svc.label())
	hashes := e2e.hashes(t, svc, seeds)
	e2e.bazel(t, success, "shutdown")

	t.Setenv("PATH", strings.TrimSpace(run(t, checkout, 0, "tools/bazel-offline/setup", version).stdout)+":"+os.Getenv("PATH"))
	m := outside(t)
	wantText(t, m.bazel(t, success, "--version").stdout, version)
	m.test(t, success, upTo(seeds), svc.label())
	m.wantHashes(t, svc, hashes)
	testTutorial(t, m)
}

// useOldestRules asks for the rules_go and gazelle that seedfall does.
func (m module) useOldestRules(t *testing.T) {
	for _, name := range []string{"rules_go", "gazelle"} {
		dep := regexp.MustCompile(`bazel_dep\(name = "` + name + `".*`)
		m.edit(t, "MODULE.bazel", dep.FindString(m.read(t, "MODULE.bazel")), dep.FindString(module(checkout).read(t, "MODULE.bazel")))
	}
}

// TestOldestRulesGoAndGazelle compares no hashes, since each version of rules_go links a slightly different program.
func TestOldestRulesGoAndGazelle(t *testing.T) {
	m := outside(t)
	m.useOldestRules(t)
	m.test(t, success, "--check_direct_dependencies=error", upTo(20), svc.label(), "//queue:seedfall_test")
	wantText(t, m.test(t, testFailed, "//svc:nosync_test").String(), "acknowledged write")
	testOtherRepository(t, m)
	testGazelle(t, m)
}

func TestCoverage(t *testing.T) {
	t.Cleanup(func() { e2e.bazel(t, success, "shutdown") })
	// Bazel would download its tool for combining reports, even if it is not to run. Any program can stand in.
	e2e.bazel(t, success, "coverage", "--combined_report=none", "--coverage_report_generator=@seedfall//runner/cmd/seedfall", upTo(20), svc.label())
	wantText(t, e2e.read(t, "bazel-testlogs/"+svc.path()+"/coverage.dat"), "SF:svc/server/main.go\n", "SF:svc/client/main.go\n", ",1\n", ",0\n")
}

func TestPortableExamples(t *testing.T) {
	t.Cleanup(func() { e2e.bazel(t, success, "shutdown") })
	labels := strings.Fields(e2e.bazel(t, success, "query", `attr(tags, seedfall, tests(//... - //selftest/...)) - attr(tags, manual, //...)`).stdout)
	if len(labels) < 2 {
		t.Fatalf("the examples are %q", labels)
	}
	for _, label := range labels {
		t.Run(label, func(t *testing.T) {
			replay := []string{"run", label + ".replay", "--", "--json", "--quiet", "--seed", "1"}
			fast := e2e.bazel(t, success, replay...).stdout
			t.Setenv("SEEDFALL_PORTABLE", "1")
			if portable := e2e.bazel(t, success, replay...).stdout; portable != fast {
				t.Errorf("without fast paths the hash is %s, and with them %s", parseResult(t, portable).TraceHash, parseResult(t, fast).TraceHash)
			}
		})
	}
}

func TestGazelle(t *testing.T) { testGazelle(t, outside(t)) }

// testGazelle sets the extension up as its page says, and runs the test that it writes.
func testGazelle(t *testing.T, m module) {
	m.write(t, "BUILD.bazel", blocksOf(t, "docs/rules.md#gazelle")[0].text+"\n# gazelle:prefix github.com/seedfall/seedfall/e2e\n")
	m.write(t, "svc/fresh.seedfall.jsonnet", "import 'sim.jsonnet'")
	m.bazel(t, success, "run", "//:gazelle")
	m.test(t, success, upTo(5), "//svc:fresh_seedfall_test")
}
