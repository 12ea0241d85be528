package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/internal/guesttest"
	"github.com/seedfall/seedfall/overlays/compat"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
)

const sdkModule = "github.com/antithesishq/antithesis-sdk-go"

func TestEveryAntithesisSDKIsHeard(t *testing.T) {
	for _, version := range []string{"v0.3.8", "v0.4.4", "v0.5.0", "v0.6.0", "v0.7.0", "v0.8.0", "v0.9.0"} {
		t.Run(version, func(t *testing.T) {
			x := newSDKTarget(t, version, "")
			x.sweepWith(`args: ['wrong']`).expect(status.Failure, "violated: the answer is right", `{"answer":"wrong"}`)
			if report := x.sweepWith(`args: ['right']`).expect(status.Pass).stdout; strings.Contains(report, "WARNING") {
				t.Error(report)
			}
			x.sweepWith(`args: ['wrong'], env: { ANTITHESIS_SDK_LOCAL_OUTPUT: '/tmp/out' }`).expect(status.Pass, "SDK SENT NOTHING from probe")
		})
	}
}

func TestAnAntithesisSDKThatIsOffDoesNotPass(t *testing.T) {
	off := []string{`never ran: always_or_unreachable "the answer is right", at main.go:11`, "SDK IS TURNED OFF in probe"}
	newSDKTarget(t, "v0.9.0", "no_antithesis_sdk").sweepWith(`args: ['wrong']`).expect(status.Failure, off...)
	newSDKTarget(t, "v0.9.0-default-no-op", "").sweepWith(`args: ['wrong']`).expect(status.Failure, off...)
	newSDKTarget(t, "v0.9.0-default-no-op", "enable_antithesis_sdk").sweepWith(`args: ['wrong']`).expect(status.Failure, "violated: ")
}

func (x *target) sweepWith(workload string) *ending {
	x.configure(`{ workload: { binary: 'probe', ` + workload + ` } }`)
	return x.run("action", "sweep", "--manifest", "manifest.json", "--seeds", "1")
}

// newSDKTarget builds testdata/antithesis with a version of the SDK, as the rules would.
func newSDKTarget(t *testing.T, version, tag string) *target {
	x := &target{t: t, dir: t.TempDir(), Manifest: manifest.Manifest{
		Version: manifest.Version, Label: "//:sim", Catalogs: map[string]string{"probe": "catalog.json"},
		Inputs: manifest.Inputs{Plan: "plan.json", Guests: map[string]manifest.Guest{"probe": {Wasm: "probe.wasm", Cache: "cache"}}},
	}}
	x.write("main.go", string(must(os.ReadFile("testdata/antithesis/main.go.txt"))))
	x.copySDK(version, tag)
	x.write("linked.wasm", string(guesttest.Build(t, x.dir, "-overlay", guesttest.Overlay(t), "-tags", tag)))
	x.run("action", "prepare", "--wasm", "linked.wasm", "--out", "probe.wasm", "--cache", "cache").expect(status.Pass)
	x.run("action", "catalog", "--wasm", "linked.wasm", "--out", "catalog.json", "main.go").expect(status.Pass)
	return x
}

// copySDK gives the SDK's package internal, which may use cgo, the files that package compat chooses.
func (x *target) copySDK(version, tag string) {
	var module struct{ Dir string }
	sdk := filepath.Join(x.dir, "sdk")
	err := errors.Join(json.Unmarshal(x.goCommand("mod", "download", "-json", sdkModule+"@"+version), &module), os.CopyFS(sdk, os.DirFS(module.Dir)))
	if err != nil {
		x.t.Fatal(err)
	}
	x.write("go.mod", "module app\n\ngo 1.26.0\n\nrequire "+sdkModule+" "+version+"\n\nreplace "+sdkModule+" => ./sdk\n")
	x.write("sdk/go.mod", "module "+sdkModule+"\n\ngo 1.26.0\n") // Its tools need more.

	pkg := compat.Package{ImportPath: sdkModule + "/internal", Tags: []string{tag}, StdExport: func(path string) string {
		export := x.goCommand("list", "-trimpath", "-overlay", guesttest.Overlay(x.t), "-tags", tag, "-export", "-f", "{{.Export}}", path)
		return strings.TrimSpace(string(export))
	}}
	for _, path := range must(filepath.Glob(filepath.Join(sdk, "internal", "*.go"))) {
		if !strings.HasSuffix(path, "_test.go") {
			pkg.Sources = append(pkg.Sources, compat.Source{Path: path, Name: pkg.ImportPath + "/" + filepath.Base(path)})
		}
	}
	choice := must(compat.Choose(pkg))
	for _, source := range pkg.Sources {
		err = errors.Join(err, os.Remove(source.Path))
	}
	if err = errors.Join(err, choice.Write(filepath.Join(sdk, "internal"))); err != nil || choice.Report.Blocked() {
		x.t.Fatal(err, choice.Report.Explain(compat.RulesAdvice))
	}
}

func (x *target) goCommand(args ...string) []byte {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = x.dir, append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm"), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		x.t.Fatalf("go %q: %v\n%s", args, err, output)
	}
	return output
}
