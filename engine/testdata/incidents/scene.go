package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"time"
)

// A scene prepares for a second, during which a test's schedule sets up its faults. It prints lines of the form
// "NAME: RESULT".

func init() {
	roles["disk-calls"], roles["descriptor-calls"], roles["lookups"], roles["hold"] = diskCalls, descriptorCalls, lookups, hold
	roles["flood"], roles["upload"] = flood, upload
}

// timed does a step at once, beside any others, and prints how long that took.
func timed(name string, step func()) {
	go func() {
		start := time.Now()
		step()
		fmt.Printf("%s: %v\n", name, time.Since(start).Round(100*time.Millisecond))
	}()
	time.Sleep(6 * time.Millisecond)
}

func open(path string, flags int) *os.File {
	return must(os.OpenFile(path, os.O_RDWR|os.O_CREATE|flags, 0o644))
}

// diskCalls needs 100 KiB in /cold.
func diskCalls([]string) {
	data := make([]byte, 100<<10)
	warm, cold, direct, log, other := open("/warm", 0), open("/cold", 0), open("/warm", syscall.O_DIRECT), open("/log", 0), open("/other", 0)
	must(warm.Write(data))
	time.Sleep(time.Second)
	timed("cached read", func() { must(warm.ReadAt(data, 0)) })
	timed("stat", func() { must(os.Stat("/warm")) })
	timed("write", func() { must(other.Write(data)) })
	timed("mkdir", func() { check(os.MkdirAll("/dir", 0o755)) })
	timed("large sync", func() { check(warm.Sync()) })
	timed("same sync", func() { check(warm.Sync()) })
	timed("small sync", func() { commit(log, []byte("entry")) })
	timed("cold read", func() { must(cold.ReadAt(data, 0)) })
	timed("direct read", func() { must(direct.ReadAt(data, 0)) })
	time.Sleep(time.Hour)
}

// flood writes and never syncs.
func flood([]string) {
	f, data := open("/flood", 0), make([]byte, 1<<20)
	time.Sleep(time.Second)
	for _, mib := range []int{60, 20} {
		start := time.Now()
		repeat(mib, 0, func(int) { must(f.Write(data)) })
		fmt.Printf("%d MiB: %v\n", mib, time.Since(start).Round(time.Second))
	}
}

// upload times a short request to each host, and then one that is 60 KB long.
func upload(hosts []string) {
	for _, host := range hosts {
		for _, size := range []int{1, 60_000} {
			start := time.Now()
			must(ask(host, strings.Repeat("x", size), time.Hour))
			fmt.Printf("%d bytes to %s: %v\n", size, host, time.Since(start).Round(100*time.Millisecond))
		}
	}
}

func descriptorCalls([]string) {
	try := func(name string, err error) {
		errno, _ := errors.AsType[syscall.Errno](err)
		fmt.Printf("%s: %s\n", name, map[syscall.Errno]string{0: "ok", syscall.EMFILE: "EMFILE", syscall.ENFILE: "ENFILE"}[errno])
	}
	errorOf := func(_ int, err error) error { return err }
	spare, l := open("/spare", 0), must(net.Listen("tcp", port))
	client := must(net.Dial("tcp", "127.0.0.1"+port))
	defer func() { _ = client.Close() }()
	accept := func() error { _, err := l.Accept(); return err }
	time.Sleep(time.Second)
	try("create", errorOf(syscall.Open("/new", syscall.O_CREAT, 0o644)))
	_, err := os.Stat("/new")
	fmt.Println("created:", err == nil)
	try("socket", errorOf(syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)))
	try("pipe", syscall.Pipe(make([]int, 2)))
	try("inotify", errorOf(syscall.InotifyInit1(0)))
	try("accept", accept())
	try("dup", errorOf(syscall.Dup(1)))
	check(spare.Close())
	try("accept after a close", accept())
	try("package sim", errorOf(syscall.Open("/dev/seedfall", syscall.O_RDWR, 0)))
	time.Sleep(time.Hour)
}

func lookups(names []string) {
	time.Sleep(time.Second)
	for _, name := range names {
		start := time.Now()
		lookUp := net.LookupHost
		if net.ParseIP(name) != nil {
			lookUp = net.LookupAddr
		}
		found, err := lookUp(name)
		if failure, failed := errors.AsType[*net.DNSError](err); failed && failure.IsTimeout {
			found = []string{"timeout"}
		} else if failed {
			found = []string{failure.Err}
		}
		fmt.Printf("%s: %v after %v\n", name, found, time.Since(start).Round(100*time.Millisecond))
	}
}

// hold sends n1 a line after a second, and waits for the end of the connection.
func hold([]string) {
	c := must(net.Dial("tcp", "n1"+port))
	time.Sleep(time.Second)
	start := time.Now()
	_, err := exchange(c, "put", time.Hour)
	fmt.Printf("connection: %v after %v\n", err, time.Since(start).Round(100*time.Millisecond))
	eventually("n1 was out of reach", func() bool { return answers("n1") })
	fmt.Printf("back: after %v\n", time.Since(start).Round(time.Second))
}
