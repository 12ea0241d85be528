package compiler

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/overlays/std"
)

// Options say what the compiler is used for.
type Options struct {
	// Race instruments the code for the race detector.
	Race bool
	// Debug leaves the code as it is, and adds a debuginfo.Package to each archive.
	Debug bool
}

// RaceTag is the build tag of the race detector.
const RaceTag = "race"

// CompilerFlags returns those for what Build wrote.
func (o Options) CompilerFlags() (flags []string) {
	if o.Race {
		// This leaves out the checks of unsafe pointers that -race would turn on.
		flags = append(flags, "-race", "-d=checkptr=0")
	}
	if o.Debug {
		// The go command cannot tell this compiler from the SDK's, so the digest keeps its cache up to date.
		flags = append(flags, "-d=seedfall=v"+Digest())
	}
	return flags
}

// GoFlags returns the flags with which the go command builds so, given what Build wrote. The zero Options need no compiler.
func (o Options) GoFlags(compiler string, tags ...string) []string {
	if o.Race {
		tags = append([]string{RaceTag}, tags...)
	}
	flags := []string{"-tags", strings.Join(tags, ",")}
	if o == (Options{}) {
		return flags
	}
	return append(flags, "-toolexec", `"`+compiler+`"`, "-gcflags", "all="+strings.Join(o.CompilerFlags(), " "))
}

// IsInternal reports whether only the standard library itself may import one of its packages.
func IsInternal(path string) bool {
	return strings.HasPrefix(path, "vendor/") || slices.Contains(strings.Split(path, "/"), "internal")
}

// Archives builds some packages of the simulator's standard library and all that they import. It returns the files that hold
// them, by import path, which are in the go command's cache.
func (o Options) Archives(ctx context.Context, goroot, cache, compiler string, tags, packages []string) (map[string]string, error) {
	overlay, err := std.Derive(os.DirFS(filepath.Join(goroot, "src")))
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, o.GoFlags(compiler, tags...), packages)
	listed, err := goCommand(ctx, goroot, cache, overlay, []string{"GOOS=wasip1", "GOARCH=wasm"}, args...)
	archives := map[string]string{}
	for line := range strings.Lines(listed) {
		if name, archive, _ := strings.Cut(strings.TrimSpace(line), " "); archive != "" {
			archives[name] = archive
		}
	}
	return archives, err
}

// BuildStandardLibrary fills pkg as the directory of that name in an SDK: with the simulator's standard library, the SDK's
// headers, and its tools with compiler among them.
func (o Options) BuildStandardLibrary(goroot, cache, compiler, pkg string, tags []string) error {
	// rules_go's runner of tests needs the last two packages.
	archives, err := o.Archives(context.Background(), goroot, cache, compiler, tags, []string{"std", "cmd/internal/cov", "cmd/internal/bio"})
	if err != nil {
		return err
	}
	files := map[string]string{} // where to copy each file from
	for name, archive := range archives {
		files[filepath.Join("wasip1_wasm", name+".a")] = archive
	}
	for _, dir := range []string{"include", filepath.Join("tool", runtime.GOOS+"_"+runtime.GOARCH)} {
		entries, err := os.ReadDir(filepath.Join(goroot, "pkg", dir))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			switch name := filepath.Join(dir, entry.Name()); strings.TrimSuffix(entry.Name(), ".exe") {
			case "compile":
				files[name] = compiler
			case "cgo", "cover", "fix", "preprofile", "vet": // They are large, and no guest needs them.
			default:
				files[name] = filepath.Join(goroot, "pkg", name)
			}
		}
	}
	for name, from := range files {
		if err := copyFile(from, filepath.Join(pkg, name)); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, content, 0o755))
}

// goCommand runs a subcommand of the SDK's go command with an overlay, and returns what it prints.
func goCommand(ctx context.Context, goroot, cache string, overlay std.Overlay, env []string, args ...string) (string, error) {
	scratch, err := os.MkdirTemp("", "seedfall-sdk")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	replacements, err := overlay.Write(filepath.Join(scratch, "src"), goroot)
	if err == nil {
		err = os.WriteFile(filepath.Join(scratch, "overlay.json"), replacements, 0o644)
	}
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(goroot, "bin", "go"), slices.Insert(args, 1, "-trimpath", "-overlay", filepath.Join(scratch, "overlay.json"))...)
	cmd.Dir = scratch
	cmd.Env = slices.Concat(os.Environ(), env, []string{
		"GOROOT=" + goroot, "GOFLAGS=", "GOTOOLCHAIN=local", "GO111MODULE=off", "CGO_ENABLED=0",
		// The go command refuses to overlay files under the module cache, where a downloaded SDK is.
		"GOMODCACHE=" + filepath.Join(scratch, "modules"),
		// In Bazel's sandbox each file of the SDK is a link.
		"GODEBUG=embedfollowsymlinks=1",
	})
	if cache != "" {
		cmd.Env = append(cmd.Env, "GOCACHE="+cache)
	}
	var complaints strings.Builder
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s, in the Go SDK: %w\n%s", args[0], err, &complaints)
	}
	return string(output), nil
}
