package main

import (
	"fmt"
	"strconv"
	"syscall"
	"time"
)

// multigrain reports whether the kernel is 6.13 or later. There, a file whose times have been read gets a finer time
// for its next change.
func multigrain() bool {
	var name syscall.Utsname
	check(syscall.Uname(&name))
	var release []byte
	for _, c := range name.Release {
		release = append(release, byte(c))
	}
	var major, minor int
	must(fmt.Sscanf(string(release), "%d.%d", &major, &minor))
	return major > 6 || major == 6 && minor >= 13
}

func init() {
	const files = 26
	add("file/quick_writes_share_a_time_that_lags_the_clock", func() {
		var before, after [files]time.Time
		for i := range files {
			before[i] = time.Now()
			fileWith(strconv.Itoa(i), "x")
			after[i] = time.Now()
		}
		shared, early := false, false
		for i := range files {
			stamp := modified(strconv.Itoa(i))
			shared = shared || i > 0 && stamp.Equal(modified(strconv.Itoa(i-1)))
			early = early || stamp.Before(before[i])
			assert(!stamp.After(after[i]) && before[i].Sub(stamp) < moment, "a time is at most a tick old")
		}
		assert(shared, "two files share a time")
		assert(early, "a file seems older than a reading of the clock that came before it")
	})
	add("file/a_write_can_leave_mtime_as_it_was_unless_times_are_multigrain", func() {
		f, unmoved := fileWith("f", ""), false
		for range files {
			before := modified("f")
			send(f, "x")
			unmoved = unmoved || modified("f").Equal(before)
		}
		// Not every file system of a later kernel has multigrain times.
		assert(unmoved || multigrain(), "a write goes unnoticed")
		before := modified("f")
		time.Sleep(moment)
		send(f, "x")
		assert(modified("f").After(before), "a write in a later tick is noticed")
	})
}
