package main

import (
	"bytes"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
)

func init() {
	add("file/reads_end_at_EOF", func() {
		f := fileWith("f", "hello")
		equal(readOnce(f, 3), "hel")
		equal(readOnce(f, 9), "lo")
		wantErr(readError(f), io.EOF)
	})
	add("file/a_large_one_reads_back", func() {
		data := numbered(1<<20 + 17)
		check(os.WriteFile("f", data, 0o644))
		assert(bytes.Equal(must(os.ReadFile("f")), data), "the same bytes are read")
	})
	add("file/a_missing_one_is_ENOENT", func() {
		wantErr(openError("f", os.O_RDONLY), syscall.ENOENT)
		wantErr(openError("d/f", os.O_CREATE), syscall.ENOENT)
		wantErr(openError("", os.O_CREATE), syscall.ENOENT)
	})
	add("file/O_EXCL_refuses_one_that_exists", func() {
		reopen("f", os.O_CREATE|os.O_EXCL)
		wantErr(openError("f", os.O_CREATE|os.O_EXCL), syscall.EEXIST)
	})
	add("file/O_TRUNC_empties_it_for_everyone", func() {
		f := fileWith("f", "data")
		reopen("f", os.O_WRONLY|os.O_TRUNC)
		wantErr(readError(f), io.EOF)
	})
	add("file/O_APPEND_ignores_the_offset", func() {
		fileWith("f", "ab")
		f := reopen("f", os.O_RDWR|os.O_APPEND)
		send(f, "c")
		equal(offsetOf(f), 3)
		must(syscall.Pwrite(fdOf(f), []byte("d"), 0))
		holds("f", "abcd")
	})
	add("file/concurrent_appends_do_not_overlap", func() {
		var group sync.WaitGroup
		for _, text := range []string{"aaa", "bbb", "ccc"} {
			f := reopen("f", os.O_CREATE|os.O_WRONLY|os.O_APPEND)
			group.Go(func() {
				for range 20 {
					send(f, text)
				}
			})
		}
		group.Wait()
		text := string(must(os.ReadFile("f")))
		equal([]int{len(text), strings.Count(text, "aaa"), strings.Count(text, "bbb")}, []int{180, 20, 20})
	})
	add("file/O_SYNC_and_O_DSYNC_write", func() {
		send(reopen("f", os.O_CREATE|os.O_WRONLY|os.O_SYNC), "ab")
		send(reopen("f", os.O_WRONLY|os.O_APPEND|syscall.O_DSYNC), "cd")
		holds("f", "abcd")
	})
	add("file/the_access_mode_is_enforced", func() {
		fileWith("f", "data")
		wantErr(errOf(reopen("f", os.O_RDONLY).WriteString("x")), syscall.EBADF)
		wantErr(readError(reopen("f", os.O_WRONLY)), syscall.EBADF)
		wantErr(reopen("f", os.O_RDONLY).Truncate(0), syscall.EINVAL)
	})
	add("file/pread_and_pwrite_leave_the_offset", func() {
		f, b := fileWith("f", "abcdef"), make([]byte, 3)
		must(f.WriteAt([]byte("X"), 2))
		must(f.ReadAt(b, 1))
		equal(string(b), "bXd")
		equal(offsetOf(f), 0)
		wantErr(errOf(syscall.Pread(fdOf(f), b, -1)), syscall.EINVAL)
	})
	add("file/vectors_are_filled_in_order", func() {
		f, a, b := fileWith("f", ""), make([]byte, 3), make([]byte, 5)
		equal(vectored(syscall.SYS_WRITEV, f, 0, []byte("ab"), nil, []byte("cd")), 4)
		equal(vectored(syscall.SYS_PWRITEV, f, 4, []byte("e"), []byte("f")), 2)
		equal(vectored(syscall.SYS_PREADV, f, 1, a, b), 5)
		equal(string(a)+string(b[:2]), "bcdef")
		equal(vectored(syscall.SYS_READV, f, 0, a[:1], b), 2)
		equal(string(a[:1])+string(b[:1]), "ef")
	})
	add("file/seeking_past_the_end_changes_nothing", func() {
		f := fileWith("f", "abc")
		equal(must(f.Seek(10, io.SeekEnd)), 13)
		equal(statOf("f").Size, 3)
		wantErr(errOf(f.Seek(-14, io.SeekCurrent)), syscall.EINVAL)
	})
	add("file/a_hole_is_zeros_and_takes_no_space", func() {
		f, b := fileWith("f", ""), []byte("xxx")
		must(f.WriteAt([]byte("a"), 1<<30))
		must(f.ReadAt(b, 1<<30-2))
		equal(string(b), "\x00\x00a")
		assert(statOf("f").Blocks*512 < 4<<20, "the file is sparse")
	})
	add("file/SEEK_DATA_and_SEEK_HOLE", func() {
		const data, hole = 3, 4
		f := fileWith("f", "")
		must(f.WriteAt([]byte("a"), 8<<20))
		equal(must(f.Seek(0, data)), 8<<20)
		equal(must(f.Seek(8<<20, hole)), 8<<20+1)
		wantErr(errOf(f.Seek(8<<20+1, data)), syscall.ENXIO)
	})
	add("file/what_was_truncated_comes_back_as_zeros", func() {
		f := fileWith("f", "abcdef")
		check(f.Truncate(2))
		check(os.Truncate("f", 4))
		holds("f", "ab\x00\x00")
		wantErr(os.Truncate("f", -1), syscall.EINVAL)
	})
	add("file/truncating_leaves_the_offset", func() {
		f := fileWith("f", "")
		send(f, "abc")
		check(f.Truncate(0))
		send(f, "d")
		holds("f", "\x00\x00\x00d")
	})
	add("file/fallocate_extends_and_keeps_data", func() {
		f := fileWith("f", "ab")
		check(syscall.Fallocate(fdOf(f), 0, 0, 4))
		holds("f", "ab\x00\x00")
		wantErr(syscall.Fallocate(fdOf(f), 0, 0, 0), syscall.EINVAL)
	})
	add("file/fallocate_can_keep_the_size", func() {
		check(syscall.Fallocate(fdOf(fileWith("f", "ab")), 1, 0, 1<<20))
		equal(statOf("f").Size, 2)
		assert(statOf("f").Blocks*512 >= 1<<20, "the space is taken")
	})
	add("file/fallocate_punches_holes", func() {
		check(syscall.Fallocate(fdOf(fileWith("f", "abcdef")), 3, 1, 2))
		holds("f", "a\x00\x00def")
	})
	add("file/dup_shares_the_offset_and_open_does_not", func() {
		f := fileWith("f", "abcd")
		dup := rawSocket(must(syscall.Dup(fdOf(f))))
		equal(readOnce(f, 2), "ab")
		equal(readOnce(dup, 2), "cd")
		equal(readOnce(reopen("f", os.O_RDONLY), 2), "ab")
	})
	add("file/a_closed_descriptor_is_EBADF_and_is_reused", func() {
		fd := must(syscall.Open("f", syscall.O_CREAT, 0o644))
		check(syscall.Close(fd))
		wantErr(syscall.Fsync(fd), syscall.EBADF)
		equal(must(syscall.Open("f", 0, 0)), fd)
	})
	add("file/a_removed_one_lives_while_it_is_open", func() {
		f := fileWith("f", "old")
		check(os.Remove("f"))
		fileWith("f", "new")
		check(f.Sync())
		equal(readOnce(f, 9), "old")
		equal(must(f.Stat()).Sys().(*syscall.Stat_t).Nlink, 0)
	})
	add("file/every_kind_of_sync_succeeds", func() {
		f := fileWith("f", "data")
		check(f.Sync())
		check(syscall.Fdatasync(fdOf(f)))
		check(syscall.SyncFileRange(fdOf(f), 0, 0, 7))
		check(reopen("f", os.O_RDONLY).Sync())
		check(reopen(".", os.O_RDONLY).Sync())
	})
	add("file/a_pipe_cannot_seek_or_sync", func() {
		_, w := newPipe()
		wantErr(errOf(w.Seek(0, 0)), syscall.ESPIPE)
		wantErr(w.Sync(), syscall.EINVAL)
	})
	add("file/it_has_no_deadlines", func() {
		wantErr(fileWith("f", "").SetDeadline(statTime(0)), os.ErrNoDeadline)
	})
	add("file/copying_moves_both_offsets", func() {
		data := numbered(600 << 10)
		from, to := fileWith("from", string(data)), fileWith("to", "")
		must(from.Seek(5, io.SeekStart))
		equal(must(io.Copy(to, from)), int64(len(data)-5))
		equal([]int64{offsetOf(from), offsetOf(to)}, []int64{int64(len(data)), int64(len(data) - 5)})
		assert(bytes.Equal(must(os.ReadFile("to")), data[5:]), "the copy is the same")
	})
	add("file/sendfile_takes_an_offset", func() {
		from, offset := fileWith("from", "abcdef"), int64(2)
		equal(must(syscall.Sendfile(fdOf(fileWith("to", "")), fdOf(from), &offset, 3)), 3)
		equal([]int64{offset, offsetOf(from)}, []int64{5, 0})
		holds("to", "cde")
	})
	add("file/sendfile_fills_a_socket", func() {
		data := numbered(5 << 20)
		f := fileWith("f", string(data))
		client, server := tcpPair()
		defer meanwhile(func() error { _, err := client.ReadFrom(f); closeAll(client); return err })()
		assert(bytes.Equal(must(io.ReadAll(server)), data), "the same bytes arrive")
	})
	add("file/dev_null_is_empty", func() {
		f := reopen(os.DevNull, os.O_RDWR|os.O_TRUNC)
		send(f, "gone")
		wantErr(readError(f), io.EOF)
		equal(must(f.Stat()).Mode().Type(), os.ModeDevice|os.ModeCharDevice)
	})
	add("file/dev_zero_and_dev_full", func() {
		equal(readOnce(reopen("/dev/zero", os.O_RDONLY), 3), "\x00\x00\x00")
		wantErr(errOf(reopen("/dev/full", os.O_WRONLY).WriteString("x")), syscall.ENOSPC)
	})
	add("file/dev_urandom_varies", func() {
		f := reopen("/dev/urandom", os.O_RDONLY)
		first, second := readOnce(f, 16), readOnce(f, 16)
		assert(len(first) == 16 && first != second, "two reads differ")
	})
	add("file/dev_stderr_takes_a_line", func() { send(reopen("/dev/stderr", os.O_WRONLY), "a line\n") })
	add("file/the_executable_exists", func() {
		assert(must(os.Stat(must(os.Executable()))).Mode()&0o100 != 0, "it may be run")
		equal(must(os.Executable()), os.Args[0])
	})
}
