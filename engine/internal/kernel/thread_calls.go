package kernel

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// This file has the calls that make and end the threads and processes of native programs, and those on a thread's own state.

// Flags of clone.
const (
	cloneSignal      = 0xff
	cloneMemory      = 0x100
	cloneWorkDir     = 0x200
	cloneFiles       = 0x400
	cloneHandlers    = 0x800
	cloneVfork       = 0x4000
	cloneThread      = 0x10000
	cloneSemaphores  = 0x40000
	cloneSetTLS      = 0x80000
	cloneTellParent  = 0x100000
	cloneClearID     = 0x200000
	cloneDetached    = 0x400000
	cloneUntraced    = 0x800000
	cloneTellChild   = 0x1000000
	cloneWholeThread = cloneMemory | cloneWorkDir | cloneFiles | cloneHandlers | cloneThread
)

func init() {
	registerNative("clone", sysClone)
	registerNative("fork", func(t *Thread, _ *Args) (int64, linux.Errno) { return sysClone(t, &Args{sigCHLD}) })
	registerNative("vfork", func(t *Thread, _ *Args) (int64, linux.Errno) {
		return sysClone(t, &Args{sigCHLD | cloneMemory | cloneVfork})
	})
	registerNative("exit", sysExit)
	registerNative("set_tid_address", func(t *Thread, a *Args) (int64, linux.Errno) {
		t.clearID = a[0]
		return int64(t.id), 0
	})
	registerNative("set_robust_list", func(t *Thread, a *Args) (int64, linux.Errno) {
		t.robustList = a[0]
		return 0, 0
	})
	registerNative("arch_prctl", sysArchPrctl)
	registerNative("prctl", sysPrctl)
	registerNative("sched_yield", func(t *Thread, _ *Args) (int64, linux.Errno) {
		t.process.cost.add(20 * plan.Microsecond) // Whoever it spins for gets that much further in each turn.
		return 0, 0
	})
	registerNative("getcpu", func(t *Thread, a *Args) (int64, linux.Errno) {
		return 0, cmp.Or(storeIfAsked(t.process.Memory, a[0], uint32(0)), storeIfAsked(t.process.Memory, a[1], uint32(0)))
	})
	registerNative("sched_getparam", func(t *Thread, a *Args) (int64, linux.Errno) { return 0, store(t.process.Memory, a[1], int32(0)) })
	registerNative("capget", func(t *Thread, a *Args) (int64, linux.Errno) {
		const version3 = 0x20080522
		all := uint32(-cBool(t.process.user.isRoot()))
		return 0, cmp.Or(store(t.process.Memory, a[0], uint32(version3)), storeIfAsked(t.process.Memory, a[1], [6]uint32{all, all}))
	})
	// With one thread running at a time on one CPU, these have nothing to do.
	for _, name := range []string{"membarrier", "sched_setscheduler", "sched_setparam", "sched_get_priority_min", "sched_get_priority_max", "personality", "capset"} {
		registerNative(name, nativeReturns(0, 0))
	}
	// Programs ask in order to learn whether the kernel has these, and do without.
	for _, name := range []string{"clone3", "rseq", "io_uring_setup", "get_mempolicy", "set_mempolicy", "mbind", "pkey_alloc", "openat2"} {
		registerNative(name, nativeReturns(0, linux.ENOSYS))
	}
}

func sysClone(t *Thread, a *Args) (int64, linux.Errno) {
	const optional = cloneSignal | cloneSemaphores | cloneSetTLS | cloneTellParent | cloneClearID | cloneDetached | cloneUntraced | cloneTellChild
	p, flags := t.process, uint32(a[0])
	stack, parentID, childID, tls := a[1], a[2], a[3], a[4]
	switch kind := flags &^ optional; {
	case flags&cloneSignal > maxSignals || flags&cloneSetTLS != 0 && tls > amd64.Top:
		return 0, linux.EINVAL
	case kind != cloneWholeThread && kind&^(cloneMemory|cloneVfork) != 0:
		p.Host.noteUnsupported(fmt.Sprintf("clone with the flags %#x", kind))
		return 0, linux.EINVAL
	case !p.Host.hasRoomForTask():
		return 0, linux.EAGAIN
	}
	c := &Thread{process: p, name: t.name, task: t.task.Clone(flags&cloneMemory != 0)}
	if c.mask = t.mask; flags&cloneThread != 0 {
		c.id, p.native.threads = p.Host.newID(), append(p.native.threads, c)
		p.cost.add(forkCost / 4)
	} else {
		forkNative(t, c, flags)
	}
	r := c.task.Registers()
	if r.AX, r.SP = 0, cmp.Or(stack, r.SP); flags&cloneSetTLS != 0 {
		r.FSBase = tls
	}
	if flags&cloneClearID != 0 {
		c.clearID = childID
	}
	if id := uint32(c.id); flags&cloneTellChild != 0 && p.native.space.covers(childID, 4, amd64.Write) {
		c.task.Write(amd64.Span{Addr: childID, Data: bytesOf(&id)})
	}
	if flags&cloneTellParent != 0 {
		store(p.Memory, parentID, uint32(c.id)) // Linux ignores an error too.
	}
	if flags&cloneVfork != 0 {
		c.process.family.vforker = t.id
		return abi.Parked, 0
	}
	return int64(c.id), 0
}

// forkNative makes c, a clone of t, the one thread of a new process.
func forkNative(t, c *Thread, flags uint32) {
	parent, child := t.process.native, fork(t.process)
	child.family.exitSignal = int(flags & cloneSignal)
	child.native = &nativeProcess{threads: []*Thread{c}, space: parent.space, actions: parent.actions, signalKeys: slices.Clip(parent.signalKeys)}
	if flags&cloneMemory == 0 {
		child.native.space = parent.space.fork()
	}
	child.native.space.users++
	c.process, c.id, c.stack = child, child.pid, t.stack
	child.Host.adopt(child)
}

func sysExit(t *Thread, a *Args) (int64, linux.Errno) {
	p := t.process
	if len(p.native.threads) == 1 {
		p.End.set(End{Cause: Exited, Code: int(uint8(a[0]))})
		return 0, 0
	}
	p.native.threads = slices.DeleteFunc(p.native.threads, func(other *Thread) bool { return other == t })
	t.end(true)
	return abi.Parked, 0
}

func sysArchPrctl(t *Thread, a *Args) (int64, linux.Errno) {
	const setGS, setFS, getFS, getGS = 0x1001, 0x1002, 0x1003, 0x1004
	r := t.task.Registers()
	base := &r.FSBase
	if a.int(0) == setGS || a.int(0) == getGS {
		base = &r.GSBase
	}
	switch a.int(0) {
	case setFS, setGS:
		if a[1] > amd64.Top {
			return 0, linux.EPERM
		}
		*base = a[1]
		return 0, 0
	case getFS, getGS:
		return 0, store(t.process.Memory, a[1], *base)
	}
	return 0, linux.EINVAL
}

func sysPrctl(t *Thread, a *Args) (int64, linux.Errno) {
	const (
		setOrphanSignal, getOrphanSignal, getDumpable, setDumpable, setKeepCaps, setName, getName = 1, 2, 3, 4, 8, 15, 16
		hasCapability, setTimerSlack, setNoNewPrivileges, setNoHugePages, getNoHugePages          = 23, 29, 38, 41, 42
		lastCapability                                                                            = 40
	)
	p := t.process
	switch a.int(0) {
	case setOrphanSignal:
		if a[1] > maxSignals {
			return 0, linux.EINVAL
		}
		p.family.orphanSignal = a.int(1)
	case getOrphanSignal:
		return 0, store(p.Memory, a[1], int32(p.family.orphanSignal))
	case setName:
		name, errno := p.Memory.cString(a[1])
		if errno != 0 {
			return 0, errno
		}
		t.name = threadName(name)
	case getName:
		var name [16]byte
		copy(name[:], t.name)
		return 0, store(p.Memory, a[1], name)
	case getDumpable, getNoHugePages:
		return 1, 0
	case hasCapability:
		if a[1] <= lastCapability {
			return 1, 0
		}
		return 0, linux.EINVAL
	case setDumpable, setKeepCaps, setTimerSlack, setNoNewPrivileges, setNoHugePages:
	default: // as from a kernel that was built without it
		return 0, linux.EINVAL
	}
	return 0, 0
}
