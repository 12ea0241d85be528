package kernel

import (
	"math/bits"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/overlays/abi"
)

// This file delivers signals to native programs. A thread takes them only at a system call or a fault.

// sigaction is struct sigaction, as the kernel has it.
type sigaction struct {
	Handler, Flags, Restorer uint64
	Mask                     signalSet
}

// Values of sigaction.Handler, and bits of its Flags.
const (
	handlerDefault = 0
	handlerIgnore  = 1

	noChildStop  = 0x1
	noChildWait  = 0x2
	onOtherStack = 0x8000000
	restartCalls = 0x10000000
	noDefer      = 0x40000000
	resetHandler = 0x80000000
)

// signalSet has bit n-1 for the signal n.
type signalSet uint64

func setOf(signal int32) signalSet { return 1 << (signal - 1) }

const (
	unblockable signalSet = 1<<(SIGKILL-1) | 1<<(sigSTOP-1)
	// By default SIGCHLD, SIGCONT, SIGURG and SIGWINCH do nothing, and SIGTSTP, SIGTTIN and SIGTTOU stop a process.
	harmless signalSet = 1<<(sigCHLD-1) | 1<<(sigCONT-1) | 1<<22 | 1<<27
	stopping signalSet = 1<<19 | 1<<20 | 1<<21
)

// signalQueue has pending signals, oldest first.
type signalQueue struct {
	set   signalSet
	infos []amd64.SignalInfo
}

// add drops a signal that is pending already, unless it is a real-time one and there is room.
func (q *signalQueue) add(info amd64.SignalInfo) {
	const firstRealTime, maxQueued = 32, 1024
	if q.set&setOf(info.Signal) == 0 || info.Signal >= firstRealTime && len(q.infos) < maxQueued {
		q.set, q.infos = q.set|setOf(info.Signal), append(q.infos, info)
	}
}

// take removes the lowest signal of a set.
func (q *signalQueue) take(among signalSet) (info amd64.SignalInfo, found bool) {
	if q.set&among == 0 {
		return info, false
	}
	signal := int32(bits.TrailingZeros64(uint64(q.set&among))) + 1
	is := func(info amd64.SignalInfo) bool { return info.Signal == signal }
	i := slices.IndexFunc(q.infos, is)
	info, q.infos = q.infos[i], slices.Concat(q.infos[:i], q.infos[i+1:])
	if !slices.ContainsFunc(q.infos, is) {
		q.set &^= setOf(signal)
	}
	return info, true
}

// threadSignals is a Thread's part in signals.
type threadSignals struct {
	mask    signalSet
	pending signalQueue
	// usualMask is what mask goes back to after the call in progress, if masked is set.
	usualMask signalSet
	masked    bool
	// stack is that of sigaltstack. Its Size is 0 if there is none.
	stack amd64.Stack
}

func (n *nativeProcess) ignores(signal int32) bool {
	handler := n.actions[signal].Handler
	return handler == handlerIgnore || handler == handlerDefault && harmless&setOf(signal) != 0
}

// queueSignal gives a signal to a thread, or with nil to the first that does not block it.
func (n *nativeProcess) queueSignal(p *Process, info amd64.SignalInfo, to *Thread) {
	takes := func(t *Thread) bool { return t.mask&setOf(info.Signal) == 0 }
	if i := slices.IndexFunc(n.threads, takes); to == nil && i >= 0 {
		to = n.threads[i]
	}
	switch {
	case to == nil:
		n.pending.add(info)
	case !takes(to):
		to.pending.add(info)
	case n.ignores(info.Signal):
		return
	case n.actions[info.Signal].Handler == handlerDefault:
		takeDefaultAction(p, info.Signal)
		return
	default:
		to.pending.add(info)
		to.wake()
		return
	}
	p.waits.wake(waitKey{waitSignal, uint64(p.pid)})
	for _, key := range n.signalKeys {
		p.Host.announce(key, abi.Readable)
	}
}

func takeDefaultAction(p *Process, signal int32) {
	if stopping&setOf(signal) != 0 {
		setStopped(p, int(signal))
	} else {
		p.End.set(End{Cause: Signalled, Code: int(signal)})
	}
}

func (t *Thread) pendingSet() signalSet { return t.pending.set | t.process.native.pending.set }

// interrupted reports whether it has a signal to take. It is false for nil, which stands for a goroutine.
func (t *Thread) interrupted() bool { return t != nil && t.pendingSet()&^t.mask != 0 }

func (t *Thread) takeSignal(among signalSet) (amd64.SignalInfo, bool) {
	if info, found := t.pending.take(among); found {
		return info, true
	}
	return t.process.native.pending.take(among)
}

// maskDuringCall blocks the set at addr until the call ends. It does nothing for an addr of 0, or for nil.
func (t *Thread) maskDuringCall(addr uint64) linux.Errno {
	if t == nil || addr == 0 || t.masked {
		return 0
	}
	mask, errno := load[signalSet](t.process.Memory, addr)
	if errno == 0 {
		t.usualMask, t.mask, t.masked = t.mask, mask&^unblockable, true
	}
	return errno
}

func (t *Thread) restoreMask() {
	if t.masked {
		t.mask, t.masked = t.usualMask, false
	}
}

// deliver acts on every signal that the thread does not block. interruption is the error of a call that one has ended, or 0.
func (t *Thread) deliver(interruption linux.Errno) {
	p, r := t.process, t.task.Registers()
	for !p.End.Over() {
		info, found := t.takeSignal(^t.mask)
		if !found {
			break
		}
		switch action := p.native.actions[info.Signal]; {
		case p.native.ignores(info.Signal):
		case action.Handler == handlerDefault:
			takeDefaultAction(p, info.Signal)
		default:
			if interruption == errRestart && action.Flags&restartCalls != 0 {
				r.Repeat()
			} else if interruption != 0 {
				r.AX = uint64(result(0, linux.EINTR))
			}
			interruption = 0
			t.enterHandler(info, action)
		}
	}
	if t.restoreMask(); interruption == errRestart || interruption == errRestartUnlessHandled {
		r.Repeat()
	}
}

// Flags of an amd64.Stack.
const stackInUse, stackDisabled = 1, 2

// describeStack returns the stack of sigaltstack, as that reports it.
func (t *Thread) describeStack() amd64.Stack {
	s := t.stack
	s.Flags = int32(stackInUse*cBool(s.Holds(t.task.Registers().SP)) | stackDisabled*cBool(s.Size == 0))
	return s
}

func (t *Thread) enterHandler(info amd64.SignalInfo, action sigaction) {
	p, r := t.process, t.task.Registers()
	frame := amd64.SignalFrame{Restorer: action.Restorer, Info: info}
	frame.Context.Stack, frame.Context.Mask = t.describeStack(), uint64(t.mask)
	if t.masked {
		frame.Context.Mask, t.masked = uint64(t.usualMask), false
	}
	var other *amd64.Stack
	if action.Flags&onOtherStack != 0 && frame.Context.Stack.Flags == 0 {
		other = &t.stack
	}
	at, fpu := amd64.PlaceFrame(r.SP, other)
	if frame.Context.FPU = fpu; info.Code > 0 && info.Signal != sigCHLD {
		frame.Context.FaultAddr = info.Source
	}
	frame.Enter(r, at, action.Handler)
	whole, errno := p.Memory.room(at, fpu+uint64(len(amd64.FPU{}))-at)
	if errno != 0 {
		p.End.set(End{Cause: Signalled, Code: sigSEGV})
		return
	}
	state := t.task.FPU()
	clear(whole)
	copy(whole, bytesOf(&frame))
	copy(whole[fpu-at:], state[:])
	p.Memory.filled(whole)
	if t.mask |= action.Mask &^ unblockable; action.Flags&noDefer == 0 {
		t.mask |= setOf(info.Signal)
	}
	if action.Flags&resetHandler != 0 {
		p.native.actions[info.Signal].Handler = handlerDefault
	}
}

// returnFromHandler is rt_sigreturn.
func (t *Thread) returnFromHandler() {
	p, r := t.process, t.task.Registers()
	context, errno := load[amd64.Context](p.Memory, r.SP)
	if errno == 0 && context.FPU != 0 {
		var state amd64.FPU
		state, errno = load[amd64.FPU](p.Memory, context.FPU)
		t.task.SetFPU(&state)
	}
	if errno != 0 {
		p.End.set(End{Cause: Signalled, Code: sigSEGV})
	}
	context.Restore(r)
	t.mask = signalSet(context.Mask) &^ unblockable
}

// fault emulates the instruction that has faulted, or else forces its signal on the thread.
func (t *Thread) fault(trap amd64.Trap) {
	p, r := t.process, t.task.Registers()
	if trap.Signal == sigSEGV && trap.Code == fromKernel {
		code, errno := p.Memory.bytes(r.IP, 3)
		if errno != 0 {
			code, _ = p.Memory.bytes(r.IP, 2) // The mapping may end there.
		}
		if amd64.Emulate(r, code, p.Host.Clock.Monotonic(p.Host.Env.Now)) {
			return
		}
	}
	if action := p.native.actions[trap.Signal]; action.Handler > handlerIgnore && t.mask&setOf(trap.Signal) == 0 {
		t.enterHandler(amd64.SignalInfo{Signal: trap.Signal, Code: trap.Code, Source: trap.Addr}, action)
	} else {
		p.End.set(End{Cause: Signalled, Code: int(trap.Signal)})
	}
}
