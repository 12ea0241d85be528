// Command unruly is a Linux program that does what its first argument says, to try the limits of an image.
package main

import (
	"fmt"
	"math/rand"
	"net"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

var counter atomic.Uint64

var modes = map[string]func(){
	// count never makes a call, and never comes back to the same state.
	"count": func() {
		runtime.LockOSThread()
		for {
			counter.Add(1)
		}
	},
	"spin": func() {
		for counter.Load() == 0 {
		}
	},
	"grow": func() {
		debug.SetGCPercent(-1)
		for {
			b := make([]byte, 1<<20)
			for i := range b {
				b[i] = 1
			}
		}
	},
	"fork": func() {
		for count := 0; ; count++ {
			pid, _, errno := syscall.RawSyscall(syscall.SYS_FORK, 0, 0, 0)
			if errno != 0 {
				fmt.Println(errno, "after", count/100*100)
				return
			}
			for pid == 0 {
				_, _, _ = syscall.RawSyscall(syscall.SYS_PAUSE, 0, 0, 0)
			}
		}
	},
	// look tries for a file, a port and a process of the host, which its arguments name.
	"look": func() {
		_, err := os.ReadFile(os.Args[2])
		fmt.Println("file:", err != nil)
		_, err = net.Dial("tcp", os.Args[3])
		fmt.Println("port:", err != nil)
		_, err = os.ReadDir("/proc/" + os.Args[4])
		fmt.Println("process:", err != nil)
		fmt.Println("variable:", os.Getenv("OF_THE_HOST") == "")
	},
	// chance prints all that would differ from one run to the next on a real machine.
	"chance": func() {
		var group sync.WaitGroup
		var done atomic.Bool
		for i := range 4 {
			group.Go(func() {
				runtime.LockOSThread()
				for range 3 {
					fmt.Println(i, syscall.Gettid(), time.Now().UnixNano(), rand.Int63(), unsafe.Pointer(new(int)))
				}
			})
		}
		time.AfterFunc(time.Millisecond, func() { done.Store(true) })
		for !done.Load() {
		}
		group.Wait()
		for key := range map[int]bool{1: true, 2: true, 3: true, 4: true} {
			fmt.Println(key, time.Now().UnixNano())
		}
	},
	// family restarts a child for ever, and says what became of each.
	"family": func() {
		for {
			fmt.Println("child:", exec.Command(os.Args[0], "sleep").Run())
		}
	},
	"sleep": func() { time.Sleep(time.Hour) },
}

func main() { modes[os.Args[1]]() }
