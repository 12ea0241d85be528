//go:build unix

package cache

import (
	"os"

	"golang.org/x/sys/unix"
)

func lockShared(f *os.File) error { return unix.Flock(int(f.Fd()), unix.LOCK_SH) }

// tryExclusive gives up the shared lock, and reports whether it has an exclusive one instead.
func tryExclusive(f *os.File) bool { return unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil }
