package memory

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

func addressOf(b []byte) uintptr { return uintptr(unsafe.Pointer(&b[0])) }

// reserve returns address space that is not yet accessible.
func reserve(size uint64) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

func unreserve(buffer []byte) error {
	return windows.VirtualFree(addressOf(buffer), 0, windows.MEM_RELEASE)
}

// protect commits pages when they are first made accessible. Only package native relies on their ever ceasing to be.
func protect(pages []byte, accessible bool) error {
	if !accessible {
		return nil
	}
	_, err := windows.VirtualAlloc(addressOf(pages), uintptr(len(pages)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

// decommit makes pages zeros again.
func decommit(pages []byte, accessible bool) error {
	if err := windows.VirtualFree(addressOf(pages), uintptr(len(pages)), windows.MEM_DECOMMIT); err != nil {
		return err
	}
	return protect(pages, accessible)
}

// Windows cannot map a file over part of a reservation.

func unnamedFile() (*os.File, error)      { return nil, errors.ErrUnsupported }
func mapPrivately([]byte, *os.File) error { return errors.ErrUnsupported }
