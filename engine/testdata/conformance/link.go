package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

func init() {
	add("link/hard_ones_share_a_file", func() {
		f := fileWith("f", "")
		check(os.Link("f", "g"))
		send(f, "data")
		equal(statOf("g").Nlink, 2)
		check(os.Remove("f"))
		equal(statOf("g").Nlink, 1)
		holds("g", "data")
	})
	add("link/a_hard_one_replaces_nothing_and_is_no_directory", func() {
		fileWith("f", "")
		makeDirs("d")
		wantErr(os.Link("f", "d"), syscall.EEXIST)
		wantErr(os.Link("d", "e"), syscall.EPERM)
	})
	add("link/a_rename_between_two_links_keeps_both", func() {
		fileWith("f", "")
		check(os.Link("f", "g"))
		check(os.Rename("f", "g"))
		equal(namesIn("."), []string{"f", "g"})
	})
	add("link/a_hard_one_to_a_symbolic_one_does_not_follow_it", func() {
		check(os.Symlink("missing", "s"))
		check(os.Link("s", "t"))
		equal(must(os.Readlink("t")), "missing")
	})
	add("link/stat_follows_and_lstat_does_not", func() {
		fileWith("file", "longer data")
		check(os.Symlink("file", "s"))
		equal([]int64{must(os.Stat("s")).Size(), statOf("s").Size}, []int64{11, 4})
		equal(modeOf("s"), fs.ModeSymlink|0o777)
		wantErr(errOf(os.Readlink("file")), syscall.EINVAL)
	})
	add("link/a_target_is_relative_to_the_link", func() {
		makeDirs("a/b")
		fileWith("a/f", "data")
		check(os.Symlink("../f", "a/b/s"))
		check(os.Symlink(must(filepath.Abs("a/b")), "deep"))
		holds("deep/s", "data")
		holds("deep/../f", "data")
		equal(must(filepath.EvalSymlinks("a/b/s")), "a/f")
	})
	add("link/creating_through_a_dangling_one_makes_its_target", func() {
		check(os.Symlink("f", "s"))
		wantErr(openError("s", os.O_CREATE|os.O_EXCL), syscall.EEXIST)
		fileWith("s", "data")
		holds("f", "data")
	})
	add("link/O_NOFOLLOW_and_loops_are_ELOOP", func() {
		fileWith("f", "")
		check(os.Symlink("f", "s"))
		check(os.Symlink("loop", "loop"))
		wantErr(openError("s", syscall.O_NOFOLLOW), syscall.ELOOP)
		wantErr(openError("loop", os.O_CREATE), syscall.ELOOP)
	})
	add("link/a_path_leads_through_at_most_forty", func() {
		fileWith("0", "data")
		for i := range 41 {
			check(os.Symlink(fmt.Sprint(i), fmt.Sprint(i+1)))
		}
		holds("20", "data")
		wantErr(openError("41", 0), syscall.ELOOP)
	})
	add("link/remove_and_rename_act_on_the_link", func() {
		makeDirs("d/e")
		check(os.Symlink("d", "s"))
		check(os.Rename("s", "t"))
		wantErr(syscall.Rmdir("t"), syscall.ENOTDIR)
		check(os.RemoveAll("t"))
		equal(namesIn("d"), []string{"e"})
	})
	add("link/chmod_acts_on_the_target", func() {
		fileWith("f", "")
		check(os.Symlink("f", "s"))
		check(os.Chmod("s", 0o600))
		equal(modeOf("f"), 0o600)
	})
}
