package kernel

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file has the tree of processes: how one makes another, and how it learns of that one's end.

const (
	// initPID is the parent of a node's main process and of orphans. It reaps them at once.
	initPID = 1
	// maxTasks bounds the processes, threads and unreaped children of a machine.
	maxTasks = 1024
	// forkCost is the CPU time that making a process or starting a program takes.
	forkCost = 100 * plan.Microsecond
)

// family is the place of a process among the others.
type family struct {
	parent, group, session int
	// exitSignal goes to its parent when it ends, and orphanSignal to itself when its parent does. Either may be 0.
	exitSignal, orphanSignal int
	// vforker is the thread of its parent that waits until it execs or ends, or 0.
	vforker int
	// changes are those of its children that it has not waited for, oldest first and at most one for each.
	changes []childChange
	// childTime is the CPU time of those that it has waited for.
	childTime plan.Duration
}

// childChange is what wait reports.
type childChange struct {
	pid, group int
	uid        uint32
	code       int32
	// status is that of an exit, or else a signal.
	status int
	time   plan.Duration
}

// The codes of a childChange, and of SIGCHLD.
const (
	childExited    = 1
	childKilled    = 2
	childStopped   = 5
	childContinued = 6
)

// The options of wait4 and waitid.
const (
	waitNoHang    = 0x1
	waitStopped   = 0x2
	waitExited    = 0x4
	waitContinued = 0x8
	waitAndKeep   = 0x1000000
)

var childKey = waitKey{waitChild, 0}

func init() {
	register("wait4", sysWait4)
	register("waitid", sysWaitid)
	register("getppid", func(p *Process, _ *Args) (int64, linux.Errno) { return int64(p.family.parent), 0 })
	register("getpgid", ofNamed(func(f *family) int { return f.group }))
	register("getsid", ofNamed(func(f *family) int { return f.session }))
	register("setpgid", func(p *Process, a *Args) (int64, linux.Errno) { return 0, setGroup(p, a.int(0), a.int(1)) })
	register("setsid", func(p *Process, _ *Args) (int64, linux.Errno) { return int64(p.pid), startSession(p) })
}

// process returns the one with a pid, or nil.
func (h *Host) process(pid int) *Process {
	if i, found := slices.BinarySearchFunc(h.Processes, pid, func(p *Process, pid int) int { return cmp.Compare(p.pid, pid) }); found {
		return h.Processes[i]
	}
	return nil
}

// named returns the process that a call names, where 0 stands for the caller, or nil.
func (p *Process) named(pid int) *Process { return p.Host.process(cmp.Or(pid, p.pid)) }

// selects reports whether the first argument of kill or wait4 takes in a process.
func (p *Process) selects(wanted, pid, group int) bool {
	return wanted == pid || wanted == -1 || wanted == -group || wanted == 0 && group == p.family.group
}

func ofNamed(read func(*family) int) handler {
	return func(p *Process, a *Args) (int64, linux.Errno) {
		if target := p.named(a.int(0)); target != nil {
			return int64(read(&target.family)), 0
		}
		return 0, linux.ESRCH
	}
}

func setGroup(p *Process, pid, group int) linux.Errno {
	target := p.named(pid)
	switch {
	case group < 0:
		return linux.EINVAL
	case target == nil || target != p && target.family.parent != p.pid:
		return linux.ESRCH
	}
	return joinGroup(target, group)
}

// joinGroup moves a process to a group of its session, or with 0 to its own.
func joinGroup(p *Process, group int) linux.Errno {
	group = cmp.Or(group, p.pid)
	if group != p.pid && !slices.ContainsFunc(p.Host.Processes, func(other *Process) bool {
		return other.family.group == group && other.family.session == p.family.session
	}) {
		return linux.EPERM
	}
	p.family.group = group
	return 0
}

// startSession lets a node's main process succeed, as one would that a shell has started.
func startSession(p *Process) linux.Errno {
	if p.family.group == p.pid && p != p.Host.Processes[0] {
		return linux.EPERM
	}
	p.family.group, p.family.session = p.pid, p.pid
	return 0
}

// hasRoomForTask reports whether the machine can take another process or thread.
func (h *Host) hasRoomForTask() bool {
	count := 0
	for _, p := range h.Processes {
		count += max(len(p.Threads()), 1) + len(p.family.changes)
	}
	return count < maxTasks
}

// fork returns a child that has no memory and no program yet, and is not among the machine's processes.
func fork(p *Process) *Process {
	c := &Process{
		Host: p.Host, OOMExempt: p.OOMExempt, args: p.args, environ: p.environ, executable: p.executable, pid: p.Host.newID(),
		family: family{parent: p.pid, group: p.family.group, session: p.family.session, exitSignal: sigCHLD},
		user:   p.user, fds: p.fds.inherit(&p.cost), limits: p.limits, workDir: p.workDir,
	}
	c.reseed()
	p.Host.Disk.Hold(c.workDir.ino)
	p.cost.add(forkCost)
	return c
}

// adopt adds a child to the machine's processes.
func (h *Host) adopt(c *Process) {
	h.Processes = append(h.Processes, c)
	h.Record(trace.Fields{Type: trace.TypeFork, Number: int64(c.pid), Details: strconv.Itoa(c.family.parent)})
}

// leaveFamily tells the parent and the children of a process that has been reaped.
func leaveFamily(p *Process) {
	for _, c := range p.Host.Processes {
		if c.family.parent == p.pid {
			if c.family.parent = initPID; c.family.orphanSignal != 0 {
				c.send(p.signalInfo(c.family.orphanSignal, fromUser), nil)
			}
		}
	}
	if len(p.Host.Processes) > 0 && p.SawIOError {
		p.Host.Processes[0].SawIOError = true // The node's program may give up because of it.
	}
	switch p.End.Cause {
	case Exited, Crashed:
		tellParent(p, childExited, p.End.Code)
	case Signalled:
		tellParent(p, childKilled, p.End.Code)
	default:
		tellParent(p, childKilled, SIGKILL)
	}
}

// setStopped stops the process because of a signal, or with 0 lets it go on.
func setStopped(p *Process, signal int) {
	if p.Stopped == (signal != 0) {
		return
	}
	if p.Stopped = signal != 0; p.Stopped {
		tellParent(p, childStopped, signal)
	} else {
		tellParent(p, childContinued, sigCONT)
	}
}

func tellParent(p *Process, code int32, status int) {
	parent := p.Host.process(p.family.parent)
	if parent == nil {
		return
	}
	var action sigaction
	if parent.native != nil {
		action = parent.native.actions[sigCHLD]
	}
	ended, signal := code < childStopped, p.family.exitSignal
	change := childChange{p.pid, p.family.group, p.user.uid.real, code, status, p.CPUTime + p.family.childTime}
	f := &parent.family
	f.changes = slices.DeleteFunc(f.changes, func(c childChange) bool { return c.pid == p.pid })
	if !ended || action.Handler != handlerIgnore && action.Flags&noChildWait == 0 {
		f.changes = append(f.changes, change)
	}
	parent.waits.wake(childKey)
	if signal != 0 && (ended || action.Flags&noChildStop == 0) {
		parent.send(change.info(signal), nil)
	}
}

func (c childChange) info(signal int) amd64.SignalInfo {
	return amd64.SignalInfo{Signal: int32(signal), Code: c.code, Source: uint64(c.pid) | uint64(c.uid)<<32, Value: uint64(c.status)}
}

// awaitChild returns the oldest change that a call asks for. If its pid is 0, the call ends with the other results.
func awaitChild(p *Process, wanted, options int) (_ childChange, value int64, errno linux.Errno) {
	needs := [...]int{childExited: waitExited, childKilled: waitExited, childStopped: waitStopped, childContinued: waitContinued}
	f := &p.family
	p.cost.addBytes(16 * (len(f.changes) + len(p.Host.Processes)))
	for i, c := range f.changes {
		if !p.selects(wanted, c.pid, c.group) || options&needs[c.code] == 0 {
			continue
		}
		if options&waitAndKeep == 0 {
			if f.changes = slices.Delete(f.changes, i, i+1); c.code < childStopped {
				f.childTime += c.time
			}
		}
		return c, 0, 0
	}
	switch {
	case !slices.ContainsFunc(p.Host.Processes, func(c *Process) bool {
		return c.family.parent == p.pid && p.selects(wanted, c.pid, c.family.group)
	}):
		errno = linux.ECHILD
	case options&waitNoHang == 0:
		value, errno = p.retryOn(childKey)
	}
	return childChange{}, value, errno
}

func sysWait4(p *Process, a *Args) (int64, linux.Errno) {
	c, value, errno := awaitChild(p, a.int(0), a.int(2)&^waitAndKeep|waitExited)
	if c.pid == 0 {
		return value, errno
	}
	status := [...]int{childExited: c.status << 8, childKilled: c.status, childStopped: c.status<<8 | 0x7f, childContinued: 0xffff}[c.code]
	return int64(c.pid), cmp.Or(storeIfAsked(p.Memory, a[1], int32(status)), storeIfAsked(p.Memory, a[3], rusage{User: toTimeval(int64(c.time))}))
}

func sysWaitid(p *Process, a *Args) (int64, linux.Errno) {
	const all, byPID, byGroup = 0, 1, 2
	wanted := a.int(1)
	switch {
	case a.int(3)&(waitExited|waitStopped|waitContinued) == 0:
		return 0, linux.EINVAL
	case a.int(0) == all:
		wanted = -1
	case a.int(0) == byGroup && wanted >= 0:
		wanted = -wanted
	case a.int(0) != byPID || wanted <= 0:
		return 0, linux.EINVAL
	}
	c, value, errno := awaitChild(p, wanted, a.int(3))
	if value != 0 || errno != 0 {
		return value, errno
	}
	info := c.info(sigCHLD * cBool(c.pid != 0))
	return 0, cmp.Or(storeIfAsked(p.Memory, a[2], info), storeIfAsked(p.Memory, a[4], rusage{User: toTimeval(int64(c.time))}))
}
