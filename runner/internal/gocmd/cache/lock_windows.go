package cache

import (
	"os"

	"golang.org/x/sys/windows"
)

func lock(f *os.File, flags uint32) error {
	return windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, &windows.Overlapped{})
}

func lockShared(f *os.File) error { return lock(f, 0) }

// tryExclusive gives up the shared lock, and reports whether it has an exclusive one instead.
func tryExclusive(f *os.File) bool {
	return windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, &windows.Overlapped{}) == nil &&
		lock(f, windows.LOCKFILE_EXCLUSIVE_LOCK|windows.LOCKFILE_FAIL_IMMEDIATELY) == nil
}
