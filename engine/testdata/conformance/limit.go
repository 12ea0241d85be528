package main

import (
	"os"
	"syscall"
)

func setLimit(resource int, current uint64) {
	var limit syscall.Rlimit
	check(syscall.Getrlimit(resource, &limit))
	limit.Cur = current
	check(syscall.Setrlimit(resource, &limit))
}

func init() {
	add("limit/RLIMIT_NOFILE_binds_every_way_to_a_descriptor", func() {
		const limit = 32
		fileWith("f", "") // The runtime opens descriptors of its own for the first file.
		l, c := rawListener(1), newRawSocket(syscall.SOCK_STREAM)
		check(c.connect(l.address()))
		setLimit(syscall.RLIMIT_NOFILE, limit)
		for last := 0; last < limit-1; {
			last = must(syscall.Dup(int(c)))
		}
		wantErr(errOf(syscall.Dup(int(c))), syscall.EMFILE)
		wantErr(syscall.Dup3(int(c), limit, 0), syscall.EBADF)
		wantErr(errnoError(syscall.Syscall(syscall.SYS_FCNTL, uintptr(c), syscall.F_DUPFD, limit)), syscall.EINVAL)
		wantErr(errOf(syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM, 0)), syscall.EMFILE)
		wantErr(openError("new", os.O_CREATE), syscall.EMFILE)
		absent("new")
		_, _, err := syscall.Accept(int(l))
		wantErr(err, syscall.EMFILE)

		check(syscall.Close(limit - 1))
		wantErr(syscall.Pipe(make([]int, 2)), syscall.EMFILE)
		equal(l.accept(), limit-1) // The connection went on waiting.
		setLimit(syscall.RLIMIT_NOFILE, limit+1)
		equal(must(syscall.Dup(int(c))), limit)
		setLimit(syscall.RLIMIT_NOFILE, 4)
		send(rawSocket(limit), "still open")
	})
	add("limit/limits_are_checked_and_remembered", func() {
		wantErr(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 65, Max: 64}), syscall.EINVAL)
		wantErr(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: 1 << 40}), syscall.EPERM)
		for resource, want := range map[int]syscall.Rlimit{syscall.RLIMIT_NOFILE: {Cur: 50, Max: 60}, syscall.RLIMIT_CORE: {}} {
			var got syscall.Rlimit
			check(syscall.Setrlimit(resource, &want))
			check(syscall.Getrlimit(resource, &got))
			equal(got, want)
		}
	})
	add("limit/RLIMIT_FSIZE_stops_a_file", func() {
		f, long := fileWith("f", ""), fileWith("long", "0123456789")
		setLimit(syscall.RLIMIT_FSIZE, 5)
		equal(must(syscall.Write(fdOf(f), []byte("12345678"))), 5)
		wantErr(sendError(f), syscall.EFBIG)
		wantErr(f.Truncate(6), syscall.EFBIG)
		wantErr(syscall.Fallocate(fdOf(f), 0, 0, 6), syscall.EFBIG)
		check(long.Truncate(8))
		holds("f", "12345")
	})
}
