package main

import (
	"syscall"
	"time"
	"unsafe"
)

const (
	pollIn         = 0x1
	pollOut        = 0x4
	pollError      = 0x8
	pollHangUp     = 0x10
	pollInvalid    = 0x20
	pollReadNormal = 0x40
	pollReadHangUp = 0x2000
)

// ppoll waits for events on any of fds, and returns what each has. A signal of the runtime's may interrupt it natively.
func ppoll(timeout *syscall.Timespec, events int16, fds ...rawSocket) (results []int16) {
	entries := make([]struct {
		fd             int32
		wanted, result int16
	}, len(fds)+1)
	for i, fd := range fds {
		entries[i].fd, entries[i].wanted, entries[i].result = int32(fd), events, -1
	}
	n, errno := uintptr(0), syscall.EINTR
	for errno == syscall.EINTR {
		n, _, errno = syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&entries[0])), uintptr(len(fds)), uintptr(unsafe.Pointer(timeout)), 0, 0, 0)
	}
	check(errnoError(0, 0, errno))
	for _, entry := range entries[:len(fds)] {
		if results = append(results, entry.result); entry.result != 0 {
			n--
		}
	}
	equal(n, 0)
	return results
}

func timeoutOf(d time.Duration) *syscall.Timespec { return new(syscall.NsecToTimespec(int64(d))) }

func rawPipe() (r, w rawSocket) {
	var fds [2]int
	check(syscall.Pipe(fds[:]))
	return rawSocket(fds[0]), rawSocket(fds[1])
}

func init() {
	add("poll/each_kind_of_descriptor", func() {
		r, w := rawPipe()
		file := rawSocket(fdOf(fileWith("f", "")))
		equal(ppoll(timeoutOf(0), pollIn|pollOut, r, w, file, -1, 999), []int16{0, pollOut, pollIn | pollOut, 0, pollInvalid})
		send(w, "x")
		equal(ppoll(nil, pollReadNormal, r, w), []int16{pollReadNormal, 0})
		closeAll(w)
		equal(ppoll(nil, pollIn, r), []int16{pollIn | pollHangUp})
		r, w = rawPipe()
		closeAll(r)
		equal(ppoll(nil, 0, w), []int16{pollError})
	})
	add("poll/a_timeout_passes_and_what_is_left_is_reported", func() {
		r, w := rawPipe()
		start, timeout := time.Now(), timeoutOf(moment)
		equal(ppoll(timeout, pollIn, r), []int16{0})
		ppoll(timeoutOf(moment), 0)
		assert(time.Since(start) >= 2*moment && timeout.Nano() == 0, "all the time has passed")
		defer meanwhile(func() error { return sendError(w) })()
		timeout = timeoutOf(time.Minute)
		equal(ppoll(timeout, pollIn, r), []int16{pollIn})
		assert(timeout.Sec > 0 && timeout.Sec < 60, "a moment has passed")
	})
	add("poll/any_descriptor_wakes_every_goroutine", func() {
		stop, stopper := rawPipe()
		done := make(chan []int16)
		for range 3 {
			own, _ := rawPipe()
			go func() { done <- ppoll(nil, pollIn, own, stop, stop) }()
		}
		defer meanwhile(stopper.Close)()
		for range 3 {
			equal(<-done, []int16{0, pollHangUp, pollHangUp})
		}
	})
	add("poll/an_event_that_is_not_wanted_does_not_end_the_wait", func() {
		c, s := rawPair()
		defer meanwhile(func() error { return sendError(c) })()
		start := time.Now()
		equal(ppoll(timeoutOf(3*moment), pollReadHangUp, s), []int16{0})
		assert(time.Since(start) >= 3*moment, "all the time has passed")
	})
	add("poll/the_life_of_a_connection", func() {
		l, c := rawListener(1), newRawSocket(syscall.SOCK_STREAM|syscall.SOCK_NONBLOCK)
		equal(ppoll(timeoutOf(0), pollIn, l), []int16{0})
		wantErr(c.connect(l.address()), syscall.EINPROGRESS)
		equal(ppoll(nil, pollIn|pollOut, c), []int16{pollOut})
		equal(ppoll(nil, pollIn, l), []int16{pollIn})
		s, chunk := l.accept(), make([]byte, 1<<16)
		for ppoll(timeoutOf(moment), pollOut, c)[0] != 0 {
			must(c.Write(chunk))
		}
		go func() {
			for must(s.Read(chunk)) > 0 {
			}
			closeAll(s)
		}()
		equal(ppoll(nil, pollOut, c), []int16{pollOut})
		check(syscall.Shutdown(int(c), syscall.SHUT_WR))
		equal(ppoll(nil, pollIn|pollReadHangUp, c), []int16{pollIn | pollReadHangUp | pollHangUp})
	})
	add("poll/bad_arguments", func() {
		bad := syscall.Timespec{Nsec: 1e9}
		wantErr(errnoError(syscall.Syscall6(syscall.SYS_PPOLL, 0, 0, uintptr(unsafe.Pointer(&bad)), 0, 0, 0)), syscall.EINVAL)
		wantErr(errnoError(syscall.Syscall6(syscall.SYS_PPOLL, 8, 1, 0, 0, 0, 0)), syscall.EFAULT)
		wantErr(errnoError(syscall.Syscall6(syscall.SYS_PPOLL, 8, 1<<30, 0, 0, 0, 0)), syscall.EINVAL)
	})
	add("poll/select", func() {
		r, w := rawPipe()
		set := func(fds ...rawSocket) *syscall.FdSet {
			var s syscall.FdSet
			for _, fd := range fds {
				s.Bits[fd/64] |= 1 << (fd % 64)
			}
			return &s
		}
		readers, writers := set(r), set(r, w)
		equal(must(syscall.Select(64, readers, writers, nil, nil)), 1)
		equal([]*syscall.FdSet{readers, writers}, []*syscall.FdSet{set(), set(w)})
		equal(must(syscall.Select(64, set(r), nil, set(r), &syscall.Timeval{Usec: 1000})), 0)
		wantErr(errOf(syscall.Select(64, set(63), nil, nil, nil)), syscall.EBADF)
		defer meanwhile(func() error { return sendError(w) })()
		readers = set(r)
		equal(must(syscall.Select(64, readers, nil, nil, nil)), 1)
		equal(readers, set(r))
	})
}
