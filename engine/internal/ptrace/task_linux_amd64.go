package ptrace

import (
	"fmt"
	"math"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/seedfall/seedfall/engine/internal/amd64"
)

// task is an amd64.Task. Its process is stopped, except inside resume.
type task struct {
	tracer *Tracer
	// pid is 0 if the process is gone, or could not be made.
	pid       int
	registers amd64.Registers
	// cpu is the one that it is bound to.
	cpu int
}

func errorOf(errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}

func (t *task) ptrace(request int, addr, data uintptr) {
	if t.tracer.err == nil {
		_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(t.pid), addr, data, 0, 0)
		t.tracer.fail("trace a process", errorOf(errno))
	}
}

// transfer makes a request whose data is an address.
func (t *task) transfer(request int, data unsafe.Pointer) {
	if t.tracer.err == nil {
		_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(t.pid), 0, uintptr(data), 0, 0)
		t.tracer.fail("trace a process", errorOf(errno))
	}
}

// wait returns the signal with which the process has stopped, or 0 if the Tracer has failed.
func (t *task) wait() unix.Signal {
	for t.tracer.err == nil {
		var status unix.WaitStatus
		switch _, err := unix.Wait4(t.pid, &status, unix.WALL, nil); {
		case err == unix.EINTR:
		case err != nil:
			t.tracer.fail("wait", err)
		case status.Stopped():
			return status.StopSignal()
		default:
			t.pid = 0
			t.tracer.err = fmt.Errorf("the host ended a process of a Linux program (%v), perhaps for want of memory", status.Signal())
		}
	}
	return 0
}

// resume runs the process from some registers until it stops, and updates them.
func (t *task) resume(request int, r *amd64.Registers) unix.Signal {
	t.tracer.placement.bring(t)
	r.Number = math.MaxUint64 // Otherwise the host could take the thread for one in a call that it must restart.
	t.transfer(unix.PTRACE_SETREGS, unsafe.Pointer(r))
	t.ptrace(request, 0, 0)
	signal := t.wait()
	t.transfer(unix.PTRACE_GETREGS, unsafe.Pointer(r))
	return signal
}

func (t *task) Run(patience time.Duration) amd64.Trap { return t.run(unix.PTRACE_SYSEMU, patience) }
func (t *task) Step() amd64.Trap                      { return t.run(unix.PTRACE_SYSEMU_SINGLESTEP, math.MaxInt64) }

func (t *task) run(request int, patience time.Duration) amd64.Trap {
	const callStop, stepped = unix.SIGTRAP | 0x80, 2
	// resumeFlag is set after some of the host's interrupts.
	const resumeFlag = 1 << 16
	for {
		t.tracer.watchdog.enter(t.pid, patience)
		signal := t.resume(request, &t.registers)
		t.registers.Flags &^= resumeFlag
		switch tooLarge, overdue := t.tracer.watchdog.leave(); {
		case t.tracer.err != nil:
			return amd64.Trap{Cause: amd64.Failed}
		case tooLarge:
			return amd64.Trap{Cause: amd64.TooLarge}
		case signal == callStop:
			return amd64.Trap{Cause: amd64.Call}
		case signal == unix.SIGSTOP && overdue:
			return amd64.Trap{Cause: amd64.Unfinished}
		}
		var info amd64.SignalInfo
		t.transfer(unix.PTRACE_GETSIGINFO, unsafe.Pointer(&info))
		switch signal {
		case unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE, unix.SIGTRAP:
			if request == unix.PTRACE_SYSEMU_SINGLESTEP && signal == unix.SIGTRAP && info.Code == stepped {
				return amd64.Trap{Cause: amd64.Unfinished}
			}
			if info.Code > 0 {
				return amd64.Trap{Cause: amd64.Fault, Signal: info.Signal, Code: info.Code, Addr: info.Source}
			}
		default: // Someone on the host has sent it, or the watchdog too late, and it is dropped.
		}
	}
}

// callFrom has the host serve a call, made by a copy of stubCode at addr.
func (t *task) callFrom(addr, number uint64, args ...uint64) (uint64, unix.Errno) {
	const userCode, userStack, interruptsOn = 0x33, 0x2b, 0x202
	var a [6]uint64
	copy(a[:], args)
	r := amd64.Registers{IP: addr, AX: number, DI: a[0], SI: a[1], DX: a[2], R10: a[3], R8: a[4], R9: a[5], CS: userCode, SS: userStack, Flags: interruptsOn}
	for t.tracer.err == nil {
		signal := t.resume(unix.PTRACE_CONT, &r)
		interrupted := -r.AX >= 512 && -r.AX <= 516 // The host's own codes for "restart", when a stray signal has come.
		switch {
		case r.IP == addr+uint64(len(stubCode)) && -r.AX < 4096:
			return 0, unix.Errno(-r.AX)
		case r.IP == addr+uint64(len(stubCode)):
			return r.AX, 0
		case signal == unix.SIGSEGV || signal == unix.SIGILL:
			t.tracer.fail("run a stub", unix.EFAULT)
		case interrupted:
			r.IP, r.AX = addr, number
		}
	}
	return 0, 0
}

func (t *task) call(number uint64, args ...uint64) (uint64, unix.Errno) {
	return t.callFrom(stub, number, args...)
}

// must is call for one that only a host in trouble would refuse.
func (t *task) must(doing string, number uint64, args ...uint64) uint64 {
	value, errno := t.call(number, args...)
	t.tracer.fail(doing, errorOf(errno))
	return value
}

func (t *task) Registers() *amd64.Registers { return &t.registers }

func (t *task) FPU() (state amd64.FPU) {
	t.transfer(unix.PTRACE_GETFPREGS, unsafe.Pointer(&state))
	state.Normalize()
	return state
}

func (t *task) SetFPU(state *amd64.FPU) {
	state.Normalize()
	t.transfer(unix.PTRACE_SETFPREGS, unsafe.Pointer(state))
}

// Clone makes a sibling on the host, so that the runner is the parent of every task and no other process must reap one.
func (t *task) Clone(sameMemory bool) amd64.Task {
	flags := uint64(unix.CLONE_PARENT | unix.CLONE_PTRACE | unix.CLONE_FILES | unix.CLONE_FS)
	if sameMemory {
		flags |= unix.CLONE_VM
	}
	clone := &task{tracer: t.tracer, pid: int(t.must("start a process", unix.SYS_CLONE, flags)), registers: t.registers}
	clone.cpu, t.tracer.tasks[clone] = t.cpu, struct{}{}
	clone.wait()
	return clone
}

func (t *task) Close() {
	delete(t.tracer.tasks, t)
	if t.pid == 0 {
		return
	}
	t.tracer.watchdog.forget(t.pid)
	_ = unix.Kill(t.pid, unix.SIGKILL) // It is our child, and has not been reaped.
	for {
		var status unix.WaitStatus
		if _, err := unix.Wait4(t.pid, &status, unix.WALL, nil); err != unix.EINTR && (err != nil || !status.Stopped()) {
			break
		}
	}
	t.pid = 0
}
