package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unsafe"
)

var (
	counter int
	hoard   [][]byte
)

//go:noinline
func step(n int) int { return len(fmt.Sprint(n)) }

//go:noinline
func recurse(n int) int {
	var frame [64]int
	frame[n%len(frame)] = n
	return recurse(n+1) + frame[counter] //nolint:staticcheck // It is meant never to end.
}

func init() {
	commands["spin"] = func() {
		for {
			counter++
		}
	}
	commands["spin-calls"] = func() {
		for {
			counter += step(counter)
		}
	}
	commands["allocate"] = func() {
		for {
			hoard = append(hoard, make([]byte, 1<<20))
		}
	}
	commands["recurse"] = func() { recurse(0) }
	commands["flood"] = func() {
		for line := strings.Repeat("flood ", 100); ; {
			fmt.Println(line)
		}
	}
	commands["panic"] = func() {
		var m map[string]int
		m[os.Args[0]]++ //nolint:staticcheck // the line that panics
	}
	commands["deadlock"] = func() {
		var mu sync.Mutex
		mu.Lock()
		mu.Lock() // the line that deadlocks
	}
	commands["wild-read"] = func() { counter = *(*int)(unsafe.Add(unsafe.Pointer(&counter), 0xe0000000)) }
	commands["wild-copy"] = func() {
		hoard = append(hoard, slices.Clone(unsafe.Slice((*byte)(unsafe.Add(nil, 0xe0000000)), len(os.Args))))
	}
	commands["wild-call"] = func() {
		code := uintptr(len(os.Args)) << 40
		closure := &code
		(*(*func())(unsafe.Pointer(&closure)))()
	}
	commands["wild-pointers"] = wildPointers
	commands["fork"] = func() {
		_, err := syscall.ForkExec("/bin/true", nil, nil)
		check(err)
	}
}

// wildPointers makes every system call with arguments that are out of range, except those that end or block a process.
func wildPointers() {
	const exit, exitGroup, nanosleep, clockNanosleep, kill, tgkill, closeFile, dup3, mremap = 93, 94, 101, 115, 129, 131, 57, 24, 216
	const closeRange = 436
	wild := []uintptr{1, 2, 3, 4095, 0x7fffffff, 0xe0000000, 0xffffffff, 1 << 32, 1 << 62, 1 << 63, ^uintptr(0), ^uintptr(99)}
	pick := func() uintptr { return wild[rand.IntN(len(wild))] }
	for call := range uintptr(512) {
		switch call {
		case exit, exitGroup, nanosleep, clockNanosleep, kill, tgkill, closeFile, closeRange, dup3, mremap:
			continue
		}
		for range 64 {
			_, _, _ = syscall.Syscall6(call, pick(), pick(), pick(), pick(), pick(), pick())
		}
	}
	if _, _, errno := syscall.Syscall(syscall.SYS_WRITE, 1, 0xe0000000, 8); errno != syscall.EFAULT {
		fail("a write from a wild pointer gave %v", errno)
	}
}
