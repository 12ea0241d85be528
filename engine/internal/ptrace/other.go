//go:build !linux || !amd64

package ptrace

import (
	"fmt"
	"runtime"

	"github.com/seedfall/seedfall/engine/internal/amd64"
)

// Tracer does not exist on this host.
type Tracer struct{ amd64.Platform }

var errPlatform = fmt.Errorf("an image runs only on linux/amd64, and this host is %s/%s; use a Linux container or a remote executor",
	runtime.GOOS, runtime.GOARCH)

// Acquire fails.
func Acquire() (*Tracer, error) { return nil, errPlatform }

// Do is never called.
func (*Tracer) Do(uint64, func()) {}

// Release is never called.
func (*Tracer) Release() {}

// CPU is never called.
func (*Tracer) CPU() (string, error) { return "", errPlatform }
