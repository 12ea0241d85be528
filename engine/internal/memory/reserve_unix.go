//go:build unix

package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const anonymous = unix.MAP_PRIVATE | unix.MAP_ANON | unix.MAP_NORESERVE

func protection(accessible bool) int {
	if accessible {
		return unix.PROT_READ | unix.PROT_WRITE
	}
	return unix.PROT_NONE
}

// reserve returns address space that is not yet accessible.
func reserve(size uint64) ([]byte, error) {
	return unix.Mmap(-1, 0, int(size), unix.PROT_NONE, anonymous)
}

func unreserve(buffer []byte) error { return unix.Munmap(buffer) }

func protect(pages []byte, accessible bool) error {
	return unix.Mprotect(pages, protection(accessible))
}

// decommit maps fresh zeros over pages, which unlike MADV_DONTNEED means the same on every Unix.
func decommit(pages []byte, accessible bool) error {
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&pages[0]), uintptr(len(pages)), protection(accessible), anonymous|unix.MAP_FIXED)
	return err
}

// unnamedFile returns an empty file that goes when it is closed.
func unnamedFile() (*os.File, error) {
	f, err := os.CreateTemp("", "seedfall")
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}

// mapPrivately makes accessible pages a copy of the start of a file.
func mapPrivately(pages []byte, f *os.File) error {
	_, err := unix.MmapPtr(int(f.Fd()), 0, unsafe.Pointer(&pages[0]), uintptr(len(pages)), protection(true), unix.MAP_PRIVATE|unix.MAP_FIXED)
	return err
}
