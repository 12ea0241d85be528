package kernel

import (
	"cmp"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// This file has the calls by which a native program handles, blocks, awaits and sends signals.

func init() {
	registerNative("rt_sigaction", nativeSigaction)
	registerNative("rt_sigprocmask", sysSigprocmask)
	registerNative("sigaltstack", sysSigaltstack)
	registerNative("rt_sigtimedwait", sysSigtimedwait)
	registerNative("rt_sigpending", func(t *Thread, a *Args) (int64, linux.Errno) {
		return 0, store(t.process.Memory, a[0], t.pendingSet()&t.mask)
	})
	registerNative("rt_sigsuspend", func(t *Thread, a *Args) (int64, linux.Errno) {
		if errno := t.maskDuringCall(a[0]); errno != 0 {
			return 0, errno
		}
		return t.block(t.ownKey())
	})
	registerNative("pause", func(t *Thread, _ *Args) (int64, linux.Errno) { return t.block(t.ownKey()) })
	registerNative("tkill", func(t *Thread, a *Args) (int64, linux.Errno) {
		return 0, killThread(t.process, 0, a.int(0), t.process.signalInfo(a.int(1), fromTkill))
	})
	registerNative("tgkill", func(t *Thread, a *Args) (int64, linux.Errno) {
		return 0, killThread(t.process, a.int(0), a.int(1), t.process.signalInfo(a.int(2), fromTkill))
	})
	registerNative("rt_sigqueueinfo", func(t *Thread, a *Args) (int64, linux.Errno) {
		info, errno := load[amd64.SignalInfo](t.process.Memory, a[2])
		if info.Signal = int32(a[1]); errno != 0 || a.int(0) <= 0 {
			return 0, cmp.Or(errno, linux.ESRCH)
		}
		return 0, kill(t.process, a.int(0), info)
	})
	registerNative("rt_tgsigqueueinfo", func(t *Thread, a *Args) (int64, linux.Errno) {
		info, errno := load[amd64.SignalInfo](t.process.Memory, a[3])
		if info.Signal = int32(a[2]); errno != 0 {
			return 0, errno
		}
		return 0, killThread(t.process, a.int(0), a.int(1), info)
	})
}

// killThread sends a signal to a thread of a process, or with a pid of 0 of any.
func killThread(p *Process, pid, id int, info amd64.SignalInfo) linux.Errno {
	if info.Signal < 0 || info.Signal > maxSignals || id <= 0 {
		return linux.EINVAL
	}
	for _, target := range p.Host.Processes {
		if target.native == nil || pid != 0 && pid != target.pid {
			continue
		}
		switch t := target.native.thread(id); {
		case t == nil:
			continue
		case !p.user.maySignal(&target.user):
			return linux.EPERM
		case info.Signal != 0:
			target.send(info, t)
		}
		return 0
	}
	return linux.ESRCH
}

func nativeSigaction(t *Thread, a *Args) (int64, linux.Errno) {
	p, signal := t.process, int32(a[0])
	if signal < 1 || signal > maxSignals || a[1] != 0 && unblockable&setOf(signal) != 0 {
		return 0, linux.EINVAL
	}
	n := p.native
	old := n.actions[signal]
	if a[1] != 0 {
		action, errno := load[sigaction](p.Memory, a[1])
		if errno != 0 {
			return 0, errno
		}
		if n.actions[signal] = action; n.ignores(signal) {
			for _, other := range n.threads {
				for found := true; found; {
					_, found = other.takeSignal(setOf(signal))
				}
			}
		}
	}
	return 0, storeIfAsked(p.Memory, a[2], old)
}

func sysSigprocmask(t *Thread, a *Args) (int64, linux.Errno) {
	old := t.mask
	if a[1] != 0 {
		set, errno := load[signalSet](t.process.Memory, a[1])
		masks := [...]signalSet{old | set, old &^ set, set}
		if errno != 0 || uint32(a[0]) >= uint32(len(masks)) {
			return 0, cmp.Or(errno, linux.EINVAL)
		}
		t.mask = masks[a.int(0)] &^ unblockable
	}
	return 0, storeIfAsked(t.process.Memory, a[2], old)
}

func sysSigaltstack(t *Thread, a *Args) (int64, linux.Errno) {
	const minSize = 2048
	old := t.describeStack()
	if a[0] != 0 {
		switch wanted, errno := load[amd64.Stack](t.process.Memory, a[0]); {
		case errno != 0:
			return 0, errno
		case old.Flags&stackInUse != 0:
			return 0, linux.EPERM
		case wanted.Flags&stackDisabled != 0:
			t.stack = amd64.Stack{}
		case wanted.Size < minSize:
			return 0, linux.ENOMEM
		default:
			t.stack = wanted
		}
	}
	return 0, storeIfAsked(t.process.Memory, a[1], old)
}

func sysSigtimedwait(t *Thread, a *Args) (int64, linux.Errno) {
	p := t.process
	set, errno := load[signalSet](p.Memory, a[0])
	if errno == 0 && a[2] != 0 {
		var length int64
		length, errno = loadTimeout(p.Memory, a[2])
		t.limitWait(length)
	}
	if errno != 0 {
		return 0, errno
	}
	if info, found := t.takeSignal(set); found {
		return int64(info.Signal), storeIfAsked(p.Memory, a[1], info)
	}
	if t.timedOut() {
		return 0, linux.EAGAIN
	}
	return t.block(waitKey{waitSignal, uint64(p.pid)})
}
