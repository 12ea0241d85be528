package kernel

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/overlays/abi"
)

// Signals with a meaning of their own.
const (
	sigHUP  = 1
	sigINT  = 2
	SIGKILL = 9
	sigSEGV = 11
	sigPIPE = 13
	sigALRM = 14
	SIGTERM = 15
	sigCHLD = 17
	sigCONT = 18
	sigSTOP = 19

	maxSignals = 64
)

// fatalSignals end a Go program that has not asked for them. The runtime swallows the rest, SIGPIPE included.
const fatalSignals = 1<<sigHUP | 1<<sigINT | 1<<3 | 1<<4 | 1<<5 | 1<<6 | 1<<7 | 1<<8 | 1<<11 | 1<<SIGTERM | 1<<16 | 1<<31

// signalTable has what each signal does to a process: abi.SignalDefault, abi.SignalNotify or abi.SignalIgnore.
type signalTable [maxSignals + 1]uint8

// set serves abi.CallHandle.
func (t *signalTable) set(signal, disposition uint64) linux.Errno {
	if signal == 0 || signal > maxSignals || disposition > abi.SignalIgnore {
		return linux.EINVAL
	}
	t[signal] = uint8(disposition)
	return 0
}

// The codes of a siginfo_t that say who has sent it.
const (
	fromUser   = 0
	fromKernel = 0x80
	fromTimer  = -2
	fromTkill  = -6
)

// Signal sends the process a signal from outside its machine.
func (p *Process) Signal(signal int) {
	p.send(amd64.SignalInfo{Signal: int32(signal), Code: fromUser}, nil)
}

// raise sends the signal that the call in progress has earned.
func (p *Process) raise(signal int) { p.send(p.signalInfo(signal, fromUser), p.thread) }

// signalInfo describes a signal that the process sends.
func (p *Process) signalInfo(signal int, code int32) amd64.SignalInfo {
	return amd64.SignalInfo{Signal: int32(signal), Code: code, Source: uint64(p.pid) | uint64(p.user.uid.real)<<32}
}

// send sends a signal to the process, or to one of its threads.
func (p *Process) send(info amd64.SignalInfo, to *Thread) {
	signal := int(info.Signal)
	switch signal {
	case SIGKILL:
		p.End.set(End{Cause: Signalled, Code: signal})
		return
	case sigSTOP:
		setStopped(p, signal)
		return
	case sigCONT:
		setStopped(p, 0)
	}
	switch {
	case p.native != nil:
		p.native.queueSignal(p, info, to)
	case p.signals[signal] == abi.SignalNotify:
		p.waits.post(abi.Event{Kind: abi.EventSignal, Value: int64(signal)}, &p.End)
	case p.signals[signal] == abi.SignalDefault && uint64(fatalSignals)>>signal&1 != 0:
		p.End.set(End{Cause: Signalled, Code: signal})
	}
}

func init() {
	register("kill", func(p *Process, a *Args) (int64, linux.Errno) {
		return 0, kill(p, a.int(0), p.signalInfo(a.int(1), fromUser))
	})
	register("tgkill", func(p *Process, a *Args) (int64, linux.Errno) {
		return 0, kill(p, a.int(0), p.signalInfo(a.int(2), fromTkill))
	})
	register("rt_sigaction", sysSigaction)
	register("rt_sigprocmask", returns(0, 0))
}

// kill sends a signal to the processes that a pid stands for in kill(2).
func kill(p *Process, pid int, info amd64.SignalInfo) linux.Errno {
	if info.Signal < 0 || info.Signal > maxSignals {
		return linux.EINVAL
	}
	errno := linux.ESRCH
	p.cost.addBytes(64 * len(p.Host.Processes))
	for _, target := range p.Host.Processes {
		if slices.ContainsFunc(target.family.changes, func(c childChange) bool { return c.pid == pid && c.code < childStopped }) {
			errno = 0 // It has ended, and its parent has yet to wait for it.
		}
		switch {
		case !p.selects(pid, target.pid, target.family.group) || pid == -1 && target == p:
		case !p.user.maySignal(&target.user):
			errno = min(errno, linux.EPERM)
		case info.Signal == 0:
			errno = 0
		default:
			target.send(info, nil)
			errno = 0
		}
	}
	return errno
}

// sysSigaction serves programs that go behind the runtime's back to restore a default or to ignore a signal.
func sysSigaction(p *Process, a *Args) (int64, linux.Errno) {
	if a[2] != 0 {
		if errno := store(p.Memory, a[2], sigaction{}); errno != 0 {
			return 0, errno
		}
	}
	if a[1] == 0 {
		return 0, 0
	}
	switch action, errno := load[sigaction](p.Memory, a[1]); {
	case errno != 0:
		return 0, errno
	case action.Handler == handlerDefault:
		return 0, p.signals.set(a[0], abi.SignalDefault)
	case action.Handler == handlerIgnore:
		return 0, p.signals.set(a[0], abi.SignalIgnore)
	}
	p.Host.noteUnsupported("rt_sigaction with a handler")
	return 0, linux.ENOSYS
}
