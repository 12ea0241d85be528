package compiler

import (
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

// GoFlags returns the flags with which the go command builds so, given what Build wrote.
func (o Options) GoFlags(compiler string, tags ...string) []string {
	var flags []string
	if o.Race {
		// This leaves out the checks of unsafe pointers that -race would turn on.
		flags, tags = append(flags, "-race", "-d=checkptr=0"), append([]string{"race"}, tags...)
	}
	if o.Debug {
		// The go command cannot tell this compiler from the SDK's, so the digest keeps its cache up to date.
		flags = append(flags, "-d=seedfall=v"+Digest())
	}
	return []string{"-toolexec", `"` + compiler + `"`, "-gcflags", "all=" + strings.Join(flags, " "), "-tags", strings.Join(tags, ",")}
}

// BuildStandardLibrary fills pkg as the directory of that name in an SDK: with the simulator's standard library, the SDK's
// headers, and its tools with compiler among them.
func (o Options) BuildStandardLibrary(goroot, cache, compiler, pkg string, tags []string) error {
	overlay, err := std.Derive(os.DirFS(filepath.Join(goroot, "src")))
	if err != nil {
		return err
	}
	// rules_go's runner of tests needs the last two packages.
	args := slices.Concat([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, o.GoFlags(compiler, tags...),
		[]string{"std", "cmd/internal/cov", "cmd/internal/bio"})
	listed, err := goCommand(goroot, cache, overlay, []string{"GOOS=wasip1", "GOARCH=wasm"}, args...)
	if err != nil {
		return err
	}
	files := map[string]string{} // where to copy each file from
	for line := range strings.Lines(listed) {
		if name, archive, _ := strings.Cut(strings.TrimSpace(line), " "); archive != "" {
			files[filepath.Join("wasip1_wasm", name+".a")] = archive
		}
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
func goCommand(goroot, cache string, overlay std.Overlay, env []string, args ...string) (string, error) {
	scratch, err := os.MkdirTemp("", "seedfall-race")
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
	cmd := exec.Command(filepath.Join(goroot, "bin", "go"), slices.Insert(args, 1, "-trimpath", "-overlay", filepath.Join(scratch, "overlay.json"))...)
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
		return "", fmt.Errorf("go %s, for the race detector or the debugger: %w\n%s", args[0], err, &complaints)
	}
	return string(output), nil
}
