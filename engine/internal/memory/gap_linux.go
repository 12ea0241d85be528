package memory

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapUncommitted replaces pages with accessible zeros, which the host accounts for only as they are touched. That is so
// of a sparse file in memory, even under `ulimit -d` or strict overcommit.
func mapUncommitted(pages []byte) error {
	fd, err := unix.MemfdCreate("seedfall-gap", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	if err = unix.Ftruncate(fd, int64(len(pages))); err == nil {
		_, err = unix.MmapPtr(fd, 0, unsafe.Pointer(&pages[0]), uintptr(len(pages)), protection(true), unix.MAP_SHARED|unix.MAP_FIXED)
	}
	return errors.Join(err, unix.Close(fd))
}
