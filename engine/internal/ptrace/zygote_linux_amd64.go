package ptrace

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/seedfall/seedfall/engine/internal/amd64"
)

const (
	pageSize = 4096
	// stub is where a task makes the Tracer's own calls. Its code is SYSCALL and INT3.
	stub     = amd64.Top + 1<<20
	stubCode = "\x0f\x05\xcc"
	// hostTop is the end of the addresses that Linux hands out unasked.
	hostTop = 1<<47 - pageSize
	// arenaFD is a task's one descriptor.
	arenaFD = 0
)

// startZygote makes the task that all others are cloned from.
func (t *Tracer) startZygote() {
	a, err := theArena()
	if t.fail("create shared memory", errors.Join(err, muteStops())) {
		return
	}
	t.arena = a
	t.placement.start()
	pid, err := syscall.ForkExec("/proc/self/exe", []string{"seedfall-guest"}, &syscall.ProcAttr{
		Files: []uintptr{arenaFD: uintptr(a.fd)},
		// A session of its own keeps a terminal's signals away.
		Sys: &syscall.SysProcAttr{Ptrace: true, Setsid: true, Pdeathsig: syscall.SIGKILL},
	})
	if err != nil {
		t.err = fmt.Errorf("an image needs ptrace, which this host forbids (%w). Allow it in the container's seccomp profile, "+
			"set kernel.yama.ptrace_scope to 0 or 1, and do not run seedfall under strace -f or an emulator", err)
		return
	}
	z := &task{tracer: t, pid: pid, cpu: unbound}
	t.zygote = z
	z.wait()
	z.ptrace(unix.PTRACE_SETOPTIONS, 0, unix.PTRACE_O_EXITKILL|unix.PTRACE_O_TRACESYSGOOD)
	z.transfer(unix.PTRACE_GETREGS, unsafe.Pointer(&z.registers))
	z.makeStub()
	z.empty()
	z.confine()
	z.registers = amd64.Registers{CS: z.registers.CS, SS: z.registers.SS, Flags: z.registers.Flags}
	// If the host runs short of memory, it should lose a guest before the runner. Not every sandbox allows the request.
	_ = os.WriteFile("/proc/"+strconv.Itoa(pid)+"/oom_score_adj", []byte("1000"), 0)
}

// muteStops keeps Linux from sending this process a SIGCHLD at each stop of a tracee, which would cost more than the stop.
var muteStops = sync.OnceValue(func() error {
	const noChildStop, maskSize = 1, 8
	var action struct{ handler, flags, restorer, mask uint64 }
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGCHLD), 0, uintptr(unsafe.Pointer(&action)), maskSize, 0, 0)
	if action.flags |= noChildStop; errno == 0 {
		_, _, errno = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGCHLD), uintptr(unsafe.Pointer(&action)), 0, maskSize, 0, 0)
	}
	return errorOf(errno)
})

// makeStub maps the stub, with a call from where the program was about to start.
func (t *task) makeStub() {
	poke := func(addr uint64) {
		_, err := unix.PtracePokeText(t.pid, uintptr(addr), []byte(stubCode))
		t.tracer.fail("write to a process", err)
	}
	poke(t.registers.IP)
	_, errno := t.callFrom(t.registers.IP, unix.SYS_MMAP, stub, pageSize, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_FIXED, math.MaxUint64)
	t.tracer.fail("map memory", errorOf(errno))
	poke(stub)
	t.writeFilter()
	// The stub is not yet executable, so this call too is made from the program's start.
	_, errno = t.callFrom(t.registers.IP, unix.SYS_MPROTECT, stub, pageSize, unix.PROT_READ|unix.PROT_EXEC)
	t.tracer.fail("map code", errorOf(errno))
}

// empty unmaps all but the stub, and closes all descriptors but the arena's.
func (t *task) empty() {
	t.Unmap(0, stub)
	if _, errno := t.call(unix.SYS_MUNMAP, stub+pageSize, hostTop-stub-pageSize); errno != 0 {
		// A kernel may have sealed its vDSO. That stays, out of the way, and no program is told where it is.
		maps, err := os.ReadFile("/proc/" + strconv.Itoa(t.pid) + "/maps")
		t.tracer.fail("list a process's memory", err)
		for line := range strings.Lines(string(maps)) {
			var from, to uint64
			if _, err := fmt.Sscanf(line, "%x-%x", &from, &to); err == nil && from > stub {
				_, _ = t.call(unix.SYS_MUNMAP, from, to-from) // Only sealed pages refuse.
			}
		}
	}
	_, _ = t.call(unix.SYS_CLOSE_RANGE, arenaFD+1, math.MaxUint32) // An old kernel lacks it, and no guest could use them.
}

// filterAt is where the stub has a struct sock_fprog, followed by its instructions.
const filterAt = stub + 64

// writeFilter stores the seccomp filter. Tracing alone stops every call but those through the vsyscall page.
func (t *task) writeFilter() {
	const number, architecture = 0, 4 // offsets in struct seccomp_data
	const load, jumpIfEqual, finish = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	allowed := []uint32{unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE, unix.SYS_MREMAP, unix.SYS_CLONE}
	filter := []unix.SockFilter{
		{Code: load, K: architecture}, {Code: jumpIfEqual, K: unix.AUDIT_ARCH_X86_64, Jf: uint8(len(allowed) + 1)}, {Code: load, K: number},
	}
	for i, call := range allowed {
		filter = append(filter, unix.SockFilter{Code: jumpIfEqual, K: call, Jt: uint8(len(allowed) - i)})
	}
	filter = append(filter, unix.SockFilter{Code: finish, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}, unix.SockFilter{Code: finish, K: unix.SECCOMP_RET_ALLOW})
	header := [2]uint64{uint64(len(filter)), filterAt + 16}
	if !t.Write(
		amd64.Span{Addr: filterAt, Data: unsafe.Slice((*byte)(unsafe.Pointer(&header)), unsafe.Sizeof(header))},
		amd64.Span{Addr: header[1], Data: unsafe.Slice((*byte)(unsafe.Pointer(&filter[0])), len(filter)*int(unsafe.Sizeof(filter[0])))},
	) {
		t.tracer.fail("write to a process", unix.EFAULT)
	}
}

// confine traps the instructions that would show the host, and installs the filter. Clones inherit all of it.
func (t *task) confine() {
	const setCPUID = 0x1012
	_, errno := t.call(unix.SYS_ARCH_PRCTL, setCPUID, 0)
	if t.tracer.trapsCPUID = errno == 0; t.tracer.trapsCPUID {
		// Linux changes this setting at each switch between threads that differ in it, which in a virtual machine costs as
		// much as the rest of a stop. Go asks CPUID only while a program starts, so the Tracer's thread can do without.
		_, _, _ = unix.RawSyscall(unix.SYS_ARCH_PRCTL, setCPUID, 0, 0)
	}
	t.must("trap RDTSC", unix.SYS_PRCTL, unix.PR_SET_TSC, unix.PR_TSC_SIGSEGV)
	t.must("drop privileges", unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1)
	// Without this flag, some kernels slow a filtered process down to keep it from speculating.
	t.must("install a seccomp filter", unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, filterAt)
}
