package build

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/seedfall/seedfall/runner/internal/status"
)

// SDK is what the go command says of itself, in the user's directory.
type SDK struct {
	GOROOT, GOTOOLDIR, GOVERSION, GOEXPERIMENT, GOFLAGS, GOMOD, GOWORK string
}

// FindSDK asks the go command, which may choose another toolchain for the user's module.
func FindSDK(ctx context.Context) (*SDK, error) {
	output, err := run(exec.CommandContext(ctx, "go", "env", "-json", "GOROOT", "GOTOOLDIR", "GOVERSION", "GOEXPERIMENT", "GOFLAGS", "GOMOD", "GOWORK"))
	if errors.Is(err, exec.ErrNotFound) {
		return nil, status.Badf("there is no go command on the PATH")
	} else if err != nil {
		return nil, err
	}
	var sdk SDK
	if err := json.Unmarshal(output, &sdk); err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	if sdk.Root() == "" {
		return nil, status.Badf("there is no go.mod or go.work here or above; run this in your module")
	}
	// Files are chosen by this program's own go/build and go/types.
	if version.Lang(sdk.GOVERSION) != version.Lang(runtime.Version()) {
		return nil, status.Badf("this module is built with %s, but seedfall was built with %s; install it again with GOTOOLCHAIN=%[1]s",
			sdk.GOVERSION, runtime.Version())
	}
	return &sdk, nil
}

// Root returns the directory of the user's workspace or module, or "" if there is neither.
func (s *SDK) Root() string {
	switch {
	case s.GOWORK != "" && s.GOWORK != "off":
		return filepath.Dir(s.GOWORK)
	case s.GOMOD != "" && s.GOMOD != os.DevNull:
		return filepath.Dir(s.GOMOD)
	}
	return ""
}

// Tags returns the build tags in GOFLAGS.
func (s *SDK) Tags() (tags []string) {
	for flag := range strings.FieldsSeq(s.GOFLAGS) {
		if list, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "tags="); ok {
			tags = strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
		}
	}
	return tags
}

// tool returns the command for one of the SDK's tools, or for a program with an absolute path, that builds for a guest.
func (s *SDK) tool(ctx context.Context, dir, name string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(name) {
		name = filepath.Join(s.GOTOOLDIR, name)
	}
	cmd := exec.CommandContext(ctx, name, args...)
	// With no GOROOT, the linker does not put the host's into the program.
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "GOROOT=", "GOEXPERIMENT="+s.GOEXPERIMENT, "PWD="+dir)
	return cmd
}

// run returns what a command prints. If the command fails, that is the error, and is taken for the user's mistake.
func run(cmd *exec.Cmd) ([]byte, error) {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return nil, status.Badf("%s", bytes.TrimSpace(append(output, complaints.Bytes()...)))
	}
	return output, err
}
