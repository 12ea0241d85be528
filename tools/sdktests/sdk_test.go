//go:build sdk && linux

// Package sdktests runs the Go SDK's own tests simulated and natively, and compares them one by one. It takes too
// long for CI. See docs/performance.md.
package sdktests

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	keep = flag.String("keep", "", "a `directory` in which test binaries and native outcomes outlive the run")
	only = flag.String("only", "", "a `regexp` for the SDK's tests to run")
)

var (
	// systemPackages prove the kernel and the overlay. A test of theirs that skips itself counts against those.
	systemPackages = []string{"os", "io/fs", "net", "net/http", "sync", "time"}
	// codePackages prove the rewriter, the compiler and the intrinsics, as far as their tests apply to wasm.
	codePackages = []string{
		"runtime", "reflect", "math", "math/big", "encoding/json", "bytes", "strings",
		"crypto/sha256", "crypto/sha1", "crypto/sha512", "crypto/md5", "crypto/aes", "crypto/cipher", "hash/crc32",
		"crypto/rsa", "crypto/ecdh", "crypto/ecdsa", "crypto/elliptic",
	}
)

// outcome is how one test ended.
type outcome struct {
	status status
	output string
}

type status string

const (
	passed       status = "passes"
	skipped      status = "is skipped"
	failed       status = "fails"
	needsProgram status = "needs another program"
)

// judge reads the output of a test binary that ran one test.
func judge(name, output string, exitedWell bool) outcome {
	switch {
	case !exitedWell:
		return outcome{failed, output}
	case strings.Contains(output, "--- PASS: "+name+" ("):
		return outcome{passed, output}
	}
	return outcome{skipped, output}
}

func testFlags(name string) []string {
	return []string{"-test.short", "-test.v", "-test.run=^" + name + "$"}
}

func TestSDK(t *testing.T) {
	manual, err := os.ReadFile("../../docs/compatibility.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, pkg := range slices.Concat(systemPackages, codePackages) {
		// A slash would make a level of its own for -run.
		t.Run(strings.ReplaceAll(pkg, "/", "_"), func(t *testing.T) { compare(t, pkg, string(manual)) })
	}
}

// compare requires each test that passes natively to pass simulated, or to be explained in the manual.
func compare(t *testing.T, pkg, manual string) {
	dir := t.TempDir()
	if *keep != "" {
		dir = filepath.Join(*keep, pkg)
	}
	chosen := regexp.MustCompile(*only)
	sim, host := newSimulated(t, pkg, dir), newNative(t, pkg, dir)
	simulatedTests, nativeTests := sim.list(t), host.list(t)

	var compared, agreed, programs, absent int
	for _, name := range nativeTests {
		if !chosen.MatchString(name) {
			continue
		}
		if !slices.Contains(simulatedTests, name) {
			absent++
			continue
		}
		got := sim.run(t, name)
		if got.status == needsProgram {
			programs++
			continue
		}
		if got.status == skipped && slices.Contains(codePackages, pkg) {
			absent++
			continue
		}
		if want := host.run(t, name); want != passed {
			if got.status == failed {
				t.Logf("%s fails, and natively it %s", name, want)
			}
			continue
		}
		compared++
		switch listed := regexp.MustCompile("(?m)^\\| `" + pkg + "` \\|.*`" + name + "`").MatchString(manual); {
		case got.status == passed:
			agreed++
			if listed {
				t.Errorf("%s passes, but the manual says that it does not", name)
			}
		case !listed:
			t.Errorf("%s %s, but passes natively:\n%s", name, got.status, excerpt(got.output))
		}
	}
	t.Logf("%d of %d pass; left out are %d that need another program and %d that are not for wasm",
		agreed, compared, programs, absent)
	if agreed*100 < compared*95 && *only == "" {
		t.Error("that is under 95%")
	}
}

// excerpt leaves out the subtests that went well, and all but the start of a long story.
func excerpt(output string) string {
	const most = 30
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "=== ") || strings.Contains(line, "--- PASS: ")
	})
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("and %d more lines", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}

// testNames picks the tests, examples and fuzz targets out of what -test.list prints.
func testNames(output string) []string {
	return regexp.MustCompile(`(?m)^(Test|Example|Fuzz)\w*$`).FindAllString(output, -1)
}

// goCommand runs the go command, with more environment, and returns its output.
func goCommand(t *testing.T, env []string, args ...string) string {
	t.Helper()
	command := exec.Command("go", args...)
	command.Env = append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output))
}
