package main

import (
	"os"
	"sync/atomic"
	"syscall"
)

// The commands of fcntl for locks that belong to an open file description.
const ofdGet, ofdSet, ofdWait = 36, 37, 38

func openTwice() (a, b *os.File) { return fileWith("f", "0123456789"), reopen("f", os.O_RDWR) }

func tryFlock(f *os.File, how int) error { return syscall.Flock(fdOf(f), how|syscall.LOCK_NB) }

func lockRange(f *os.File, command int, kind int16, start, length int64) error {
	return syscall.FcntlFlock(f.Fd(), command, &syscall.Flock_t{Type: kind, Start: start, Len: length})
}

// obstacleAt returns what stands in the way of a write lock on one byte.
func obstacleAt(f *os.File, command int, offset int64) syscall.Flock_t {
	lock := syscall.Flock_t{Type: syscall.F_WRLCK, Start: offset, Len: 1}
	check(syscall.FcntlFlock(f.Fd(), command, &lock))
	return lock
}

// waitsFor checks that acquire returns only after release.
func waitsFor(acquire, release func() error) {
	var released atomic.Bool
	defer meanwhile(func() error { released.Store(true); return release() })()
	check(acquire())
	assert(released.Load(), "the lock was waited for")
}

func init() {
	add("lock/flock_excludes_another_open", func() {
		a, b := openTwice()
		check(tryFlock(a, syscall.LOCK_EX))
		check(tryFlock(a, syscall.LOCK_EX))
		wantErr(tryFlock(b, syscall.LOCK_SH), syscall.EWOULDBLOCK)
		check(tryFlock(a, syscall.LOCK_UN))
		check(tryFlock(b, syscall.LOCK_EX))
	})
	add("lock/a_failed_upgrade_loses_a_shared_flock", func() {
		a, b := openTwice()
		check(tryFlock(a, syscall.LOCK_SH))
		check(tryFlock(b, syscall.LOCK_SH))
		wantErr(tryFlock(a, syscall.LOCK_EX), syscall.EWOULDBLOCK)
		check(tryFlock(b, syscall.LOCK_EX))
	})
	add("lock/flock_lasts_until_the_last_close", func() {
		a, b := openTwice()
		check(tryFlock(a, syscall.LOCK_EX))
		dup := must(syscall.Dup(fdOf(a)))
		check(a.Close())
		wantErr(tryFlock(b, syscall.LOCK_EX), syscall.EWOULDBLOCK)
		check(syscall.Close(dup))
		check(tryFlock(b, syscall.LOCK_EX))
	})
	add("lock/flock_waits", func() {
		a, b := openTwice()
		check(tryFlock(a, syscall.LOCK_EX))
		waitsFor(func() error { return syscall.Flock(fdOf(b), syscall.LOCK_EX) }, a.Close)
	})
	add("lock/flock_works_on_a_directory", func() {
		check(tryFlock(reopen(".", os.O_RDONLY), syscall.LOCK_EX))
		wantErr(tryFlock(reopen(".", os.O_RDONLY), syscall.LOCK_EX), syscall.EWOULDBLOCK)
	})
	add("lock/flock_and_fcntl_ignore_each_other_and_writes", func() {
		a, b := openTwice()
		check(tryFlock(a, syscall.LOCK_EX))
		check(lockRange(b, ofdSet, syscall.F_WRLCK, 0, 0))
		send(a, "x")
	})
	add("lock/a_process_never_excludes_itself", func() {
		a, b := openTwice()
		check(lockRange(a, syscall.F_SETLK, syscall.F_WRLCK, 0, 0))
		check(lockRange(b, syscall.F_SETLKW, syscall.F_WRLCK, 0, 0))
		equal(obstacleAt(b, syscall.F_GETLK, 0).Type, syscall.F_UNLCK)
	})
	add("lock/any_close_drops_a_POSIX_lock", func() {
		a, b := openTwice()
		check(lockRange(a, syscall.F_SETLK, syscall.F_WRLCK, 2, 3))
		equal(obstacleAt(b, ofdGet, 4), syscall.Flock_t{Type: syscall.F_WRLCK, Start: 2, Len: 3, Pid: int32(os.Getpid())})
		must(os.ReadFile("f"))
		equal(obstacleAt(b, ofdGet, 4).Type, syscall.F_UNLCK)
	})
	add("lock/OFD_ranges_conflict_where_they_overlap", func() {
		a, b := openTwice()
		check(lockRange(a, ofdSet, syscall.F_RDLCK, 0, 5))
		check(lockRange(b, ofdSet, syscall.F_RDLCK, 0, 5))
		check(lockRange(b, ofdSet, syscall.F_WRLCK, 5, 0))
		wantErr(lockRange(b, ofdSet, syscall.F_WRLCK, 4, 1), syscall.EAGAIN)
		wantErr(lockRange(a, syscall.F_SETLK, syscall.F_RDLCK, 1<<40, 1), syscall.EAGAIN)
	})
	add("lock/ranges_merge_and_split", func() {
		a, b := openTwice()
		check(lockRange(a, ofdSet, syscall.F_WRLCK, 0, 5))
		check(lockRange(a, ofdSet, syscall.F_WRLCK, 10, -5))
		equal(obstacleAt(b, ofdGet, 7), syscall.Flock_t{Type: syscall.F_WRLCK, Len: 10, Pid: -1})
		check(lockRange(a, ofdSet, syscall.F_UNLCK, 3, 2))
		equal(obstacleAt(b, ofdGet, 7), syscall.Flock_t{Type: syscall.F_WRLCK, Start: 5, Len: 5, Pid: -1})
		equal(obstacleAt(b, ofdGet, 3).Type, syscall.F_UNLCK)
	})
	add("lock/OFD_waits", func() {
		a, b := openTwice()
		check(lockRange(a, ofdSet, syscall.F_WRLCK, 0, 0))
		waitsFor(func() error { return lockRange(b, ofdWait, syscall.F_RDLCK, 0, 1) },
			func() error { return lockRange(a, ofdSet, syscall.F_RDLCK, 0, 0) })
	})
	add("lock/bad_requests_are_refused", func() {
		a, _ := openTwice()
		wantErr(lockRange(reopen("f", os.O_RDONLY), syscall.F_SETLK, syscall.F_WRLCK, 0, 0), syscall.EBADF)
		wantErr(lockRange(a, syscall.F_SETLK, syscall.F_WRLCK, -1, 0), syscall.EINVAL)
		wantErr(tryFlock(a, 0), syscall.EINVAL)
	})
}
