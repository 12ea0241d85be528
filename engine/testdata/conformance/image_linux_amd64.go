package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// These cases make the calls that only the programs of an image can.

const page = 4096

func call(number uintptr, args ...uintptr) (int, error) {
	var a [6]uintptr
	copy(a[:], args)
	value, _, errno := syscall.Syscall6(number, a[0], a[1], a[2], a[3], a[4], a[5])
	if errno != 0 {
		return 0, errno
	}
	return int(value), nil
}

// pinned has all that at has been given, so that it is on the heap and stays there.
var pinned []unsafe.Pointer

func at[T any](value *T) uintptr {
	pinned = append(pinned, unsafe.Pointer(value))
	return uintptr(unsafe.Pointer(value))
}

func bytesAt(addr, size int) []byte { return unsafe.Slice((*byte)(unsafe.Add(nil, addr)), size) }

func readCounter(fd int) (uint64, error) {
	b := make([]byte, 8)
	_, err := syscall.Read(fd, b)
	return binary.LittleEndian.Uint64(b), err
}

func addToCounter(fd int, n uint64) {
	must(syscall.Write(fd, binary.LittleEndian.AppendUint64(nil, n)))
}

func newCounter() int { return must(call(syscall.SYS_EVENTFD2, 0, syscall.O_NONBLOCK)) }

// ready returns how many events an epoll has at once.
func ready(epoll int) int { return must(syscall.EpollWait(epoll, make([]syscall.EpollEvent, 4), 0)) }

func epollOn(fd int, events uint32) int {
	epoll := must(syscall.EpollCreate1(0))
	check(syscall.EpollCtl(epoll, syscall.EPOLL_CTL_ADD, fd, &syscall.EpollEvent{Events: events}))
	return epoll
}

func init() {
	const readWrite, edge = syscall.PROT_READ | syscall.PROT_WRITE, 1 << 31

	roles["store"] = func([]string) { copy(must(syscall.Mmap(3, 0, page, readWrite, syscall.MAP_SHARED)), "child") }

	add("image/eventfd_adds_up", func() {
		fd := newCounter()
		wantErr(errOf(readCounter(fd)), syscall.EAGAIN)
		addToCounter(fd, 2)
		addToCounter(fd, 3)
		equal(must(readCounter(fd)), 5)
	})
	add("image/epoll_by_level_by_edge_and_once", func() {
		fd := newCounter()
		level, edged, once := epollOn(fd, syscall.EPOLLIN), epollOn(fd, syscall.EPOLLIN|edge), epollOn(fd, syscall.EPOLLIN|syscall.EPOLLONESHOT)
		all := func() [3]int { return [3]int{ready(level), ready(edged), ready(once)} }
		equal(all(), [3]int{0, 0, 0})
		addToCounter(fd, 1)
		equal(all(), [3]int{1, 1, 1})
		equal(all(), [3]int{1, 0, 0})
		addToCounter(fd, 1)
		equal(all(), [3]int{1, 1, 0})
		wantErr(syscall.EpollCtl(level, syscall.EPOLL_CTL_ADD, fd, &syscall.EpollEvent{}), syscall.EEXIST)
		check(syscall.Close(fd))
		equal(ready(level), 0)
	})
	add("image/epoll_refuses_a_file_on_the_disk", func() {
		fd := must(syscall.Open("file", syscall.O_CREAT, 0o600))
		wantErr(syscall.EpollCtl(must(syscall.EpollCreate1(0)), syscall.EPOLL_CTL_ADD, fd, &syscall.EpollEvent{}), syscall.EPERM)
	})
	add("image/timerfd_counts_its_periods", func() {
		const monotonic = 1
		fd, period := must(call(syscall.SYS_TIMERFD_CREATE, monotonic)), syscall.NsecToTimespec(10e6)
		must(call(syscall.SYS_TIMERFD_SETTIME, uintptr(fd), 0, at(&[2]syscall.Timespec{period, period})))
		time.Sleep(35 * time.Millisecond)
		assert(must(readCounter(fd)) >= 3, "three periods have passed")
		assert(must(readCounter(fd)) >= 1, "a read waits for the next")
	})
	add("image/the_vdso_agrees_with_the_system_calls", func() {
		var last atomic.Int64
		var group sync.WaitGroup
		for range 3 {
			group.Go(func() {
				runtime.LockOSThread()
				for i := range 300 {
					before, now := last.Load(), time.Now().UnixNano()
					if i%20 == 0 {
						var t syscall.Timespec
						must(call(syscall.SYS_CLOCK_GETTIME, 0, at(&t)))
						assert(t.Nano() >= now && t.Nano() < now+1e9, "the call gives a time just after the vDSO's")
					}
					var coarse syscall.Timeval
					check(syscall.Gettimeofday(&coarse))
					assert(now >= before && coarse.Nano() > now-1e3 && coarse.Nano() < now+1e9, "no thread sees the time go back")
					last.Store(now)
				}
			})
		}
		group.Wait()
		for start := time.Now(); time.Since(start) < time.Millisecond; {
		}
	})
	add("image/an_alarm_sends_its_signal", func() {
		alarms := make(chan os.Signal, 1)
		signal.Notify(alarms, syscall.SIGALRM)
		must(call(syscall.SYS_SETITIMER, 0, at(&[2]syscall.Timeval{1: {Usec: 5000}})))
		<-alarms
	})
	add("image/signalfd_reads_a_blocked_signal", func() {
		const block, setSize = 0, 8
		runtime.LockOSThread()
		set := at(new(uint64(1 << (syscall.SIGUSR1 - 1))))
		must(call(syscall.SYS_RT_SIGPROCMASK, block, set, 0, setSize))
		fd, info := must(call(syscall.SYS_SIGNALFD4, ^uintptr(0), set, setSize, syscall.O_NONBLOCK)), make([]byte, 128)
		wantErr(errOf(syscall.Read(fd, info)), syscall.EAGAIN)
		check(syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGUSR1))
		equal(must(syscall.Read(fd, info)), len(info))
		equal(syscall.Signal(info[0]), syscall.SIGUSR1)
	})
	add("image/futex_compares_times_out_and_wakes", func() {
		const wait, wake = 0, 1
		word := at(new(uint32(7)))
		wantErr(errOf(call(syscall.SYS_FUTEX, word, wait, 8)), syscall.EAGAIN)
		wantErr(errOf(call(syscall.SYS_FUTEX, word, wait, 7, at(&syscall.Timespec{Nsec: 1e6}))), syscall.ETIMEDOUT)
		go func() {
			for must(call(syscall.SYS_FUTEX, word, wake, 1)) == 0 {
				time.Sleep(time.Millisecond)
			}
		}()
		must(call(syscall.SYS_FUTEX, word, wait, 7))
	})
	add("image/a_System_V_segment_is_shared_by_its_attachments", func() {
		const remove = 0
		id := uintptr(must(call(syscall.SYS_SHMGET, 0, page, 0o600)))
		a, b := must(call(syscall.SYS_SHMAT, id)), must(call(syscall.SYS_SHMAT, id))
		must(call(syscall.SYS_SHMCTL, id, remove))
		copy(bytesAt(a, page), "shared")
		must(call(syscall.SYS_SHMDT, uintptr(a)))
		equal(string(bytesAt(b, 6)), "shared")
		must(call(syscall.SYS_SHMDT, uintptr(b)))
		wantErr(errOf(call(syscall.SYS_SHMAT, id)), syscall.EINVAL)
	})
	add("image/a_child_stores_into_a_shared_file", func() {
		const memfdCreate = 319
		f := os.NewFile(uintptr(must(call(memfdCreate, at(new(byte))))), "")
		check(f.Truncate(page))
		mapped, c := must(syscall.Mmap(int(f.Fd()), 0, page, readWrite, syscall.MAP_SHARED)), child("store")
		c.ExtraFiles = []*os.File{f}
		check(c.Run())
		read := make([]byte, 5)
		must(f.ReadAt(read, 0))
		equal([]string{string(mapped[:5]), string(read)}, []string{"child", "child"})
	})
	add("image/mremap_keeps_the_data", func() {
		const mayMove = 1
		old := must(syscall.Mmap(-1, 0, page, readWrite, syscall.MAP_PRIVATE|syscall.MAP_ANON))
		copy(old, "moved")
		grown := bytesAt(must(call(syscall.SYS_MREMAP, uintptr(unsafe.Pointer(&old[0])), page, 1<<20, mayMove)), 1<<20)
		equal(string(grown[:5])+string(grown[1<<20-1:]), "moved\x00")
	})
	add("image/a_bad_address_is_EFAULT_and_a_fault_reaches_its_handler", func() {
		wantErr(errOf(call(syscall.SYS_WRITE, 1, 8, 8)), syscall.EFAULT)
		defer func() { assert(recover() != nil, "a nil pointer panics") }()
		var none *atomic.Int32
		none.Add(1)
	})
	add("image/proc_describes_the_process", func() {
		equal(must(os.Readlink("/proc/self")), fmt.Sprint(os.Getpid()))
		equal(string(must(os.ReadFile("/proc/self/cmdline"))), strings.Join(os.Args, "\x00")+"\x00")
		equal(strings.Fields(string(must(os.ReadFile("/proc/self/stat"))))[3], fmt.Sprint(os.Getppid()))
		f := must(os.Create("file"))
		equal(must(os.Readlink(fmt.Sprint("/proc/self/fd/", f.Fd()))), must(os.Getwd())+"/file")
	})
	add("image/a_script_starts_its_interpreter", func() {
		check(os.WriteFile("script", fmt.Appendf(nil, "#!%s -script\n", self()), 0o700))
		c := child()
		c.Path, c.Args = "./script", []string{"ignored", "word"}
		equal(string(must(c.Output())), "[./script word]")
	})
}
