package memory

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From Linux 6.7 the kernel can keep track of written pages by itself: a userfaultfd protects them in its asynchronous
// mode, and the page map's PAGEMAP_SCAN lists those that have lost the protection.

func ioctl(fd uintptr, request uintptr, argument unsafe.Pointer) (int, bool) {
	n, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument))
	return int(n), errno == 0
}

var userFaults = sync.OnceValues(func() (fd uintptr, ok bool) {
	const userModeOnly, request, api, unpopulated, asynchronous = 1, 0xc018aa3f, 0xaa, 1 << 13, 1 << 15
	fd, _, errno := unix.Syscall(unix.SYS_USERFAULTFD, unix.O_CLOEXEC|userModeOnly, 0, 0)
	if errno != 0 {
		return 0, false
	}
	_, ok = ioctl(fd, request, unsafe.Pointer(&[3]uint64{api, unpopulated | asynchronous}))
	return fd, ok
})

func addressOf(b []byte) uint64 { return uint64(uintptr(unsafe.Pointer(&b[0]))) }

// trackWrites reports whether scanWritten will work on pages.
func trackWrites(pages []byte) bool {
	const request, writeProtect = 0xc020aa00, 2
	fd, ok := userFaults()
	if ok {
		_, ok = ioctl(fd, request, unsafe.Pointer(&[4]uint64{addressOf(pages), uint64(len(pages)), writeProtect}))
	}
	return ok
}

// scanWritten visits the ranges of pages that have been written, and reports whether it could.
func scanWritten(pages []byte, forget bool, visit func(from, to uint64)) bool {
	const request, protectMatching, requireAsynchronous, written, present, swapped = 0xc0606610, 1, 2, 2, 8, 16
	type scan struct {
		size, flags, start, end, walkEnd      uint64
		ranges                                *[256][3]uint64
		room, maxPages                        uint64
		inverted, allOf, anyOf, distinguished uint64
	}
	f, err := pageMap()
	if err != nil {
		return false
	}
	var ranges [256][3]uint64
	base := addressOf(pages)
	arg := scan{
		size: uint64(unsafe.Sizeof(scan{})), flags: requireAsynchronous, start: base, end: base + uint64(len(pages)),
		ranges: &ranges, room: uint64(len(ranges)), allOf: written, anyOf: present | swapped, distinguished: written,
	}
	if forget {
		arg.flags |= protectMatching
	}
	for ; arg.start < arg.end; arg.start = arg.walkEnd {
		n, ok := ioctl(f.Fd(), request, unsafe.Pointer(&arg))
		if !ok {
			return false
		}
		for _, r := range ranges[:n] {
			visit(r[0]-base, r[1]-base)
		}
	}
	return true
}

// discard makes pages zeros again, and goes on tracking writes to them.
func discard(pages []byte) error { return unix.Madvise(pages, unix.MADV_DONTNEED) }
