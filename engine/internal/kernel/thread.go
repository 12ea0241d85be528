package kernel

import (
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// Thread is one of a native program's. Its executor takes it round: Run until it makes a call, Serve that, and if it then
// waits, go on when Process.WakeThreads says so or its deadline has come.
type Thread struct {
	State ThreadState
	// Due is when its next step is, and Busy how long it has computed since it last waited. Both are the executor's.
	Due, Busy plan.Duration
	// Spinning is whether Run has left it in a loop that only another thread or a signal can end.
	Spinning bool

	process *Process
	id      int
	name    string
	task    amd64.Task
	wait    threadWait
	threadSignals
	// When it ends, the futex at clearID is cleared and woken, and those on robustList are abandoned. Either may be 0.
	clearID, robustList uint64
}

// ThreadState says what a Thread's next step is.
type ThreadState uint8

// The states.
const (
	Ready   ThreadState = iota // Run
	Calling                    // Serve
	Waiting                    // none, or at its Deadline Serve
)

// threadWait is what the call in progress carries from one attempt to the next.
type threadWait struct {
	repeated bool
	// key is what it waits for now. It is zero if no signal can end the wait.
	key waitKey
	// deadline is 0 if there is none.
	deadline plan.Duration
	futex    futexWait
}

// These errors never reach a program. They say that a signal has interrupted a call, which is made again unless a handler
// runs, or with errRestart also after one that has SA_RESTART.
const (
	errRestart              linux.Errno = 512
	errRestartUnlessHandled linux.Errno = 514
)

func threadName(name string) string {
	const longest = 15
	return name[:min(len(name), longest)]
}

func (t *Thread) String() string {
	if t.id == t.process.pid {
		return fmt.Sprintf("process %d (%s)", t.id, t.name)
	}
	return fmt.Sprintf("thread %d (%s) of process %d", t.id, t.name, t.process.pid)
}

func (t *Thread) activity() string {
	if number := t.task.Registers().Number; t.State == Waiting && number < uint64(len(nativeCallNames())) {
		return "waits in " + nativeCallNames()[number]
	}
	return "runs"
}

// Deadline returns when the call that it waits in is to be served again in any case, or queue.Never.
func (t *Thread) Deadline() plan.Duration {
	if t.wait.deadline == 0 || t.wait.key == (waitKey{}) {
		return queue.Never
	}
	return t.wait.deadline
}

// Idle reports whether it waits for others or for time to pass, and not for the disk.
func (t *Thread) Idle() bool { return t.State == Waiting && t.wait.key != waitKey{} }

// enter makes it the thread whose call is in progress, until leave.
func (t *Thread) enter() {
	p := t.process
	p.Host.native.remote.begin(t)
	p.thread, p.caller, p.Memory = t, uint32(t.id), Memory{remote: &p.Host.native.remote}
}

func (t *Thread) leave() { t.process.thread, t.process.Memory = nil, Memory{} }

// Run runs the program's code until it makes a call, faults, or is Spinning.
func (t *Thread) Run() amd64.Cause {
	p := t.process
	if t.interrupted() {
		t.enter()
		t.deliver(0)
		if t.leave(); p.End.Over() || p.Stopped {
			return amd64.Fault
		}
	}
	p.Host.native.vdso.refresh(p.Host)
	trap := t.compute()
	switch trap.Cause {
	case amd64.Call:
		t.State = Calling
	case amd64.Fault:
		t.enter()
		t.fault(trap)
		t.leave()
	default:
	}
	return trap.Cause
}

// Serve makes one attempt at the thread's call, and returns the CPU time that it took.
func (t *Thread) Serve() plan.Duration {
	p, r := t.process, t.task.Registers()
	t.enter()
	defer t.leave()
	if p.cost = callCost; t.State == Waiting {
		p.waits.cancel(t.wait.key, p.caller)
	}
	t.wait.key = waitKey{}
	switch {
	case !t.wait.repeated && t.interrupted(): // The signal has come just before the call.
		r.Repeat()
		t.State = Ready
	case r.Number == callSigreturn:
		t.returnFromHandler()
		t.State = Ready
	default:
		t.wait.repeated = t.conclude(serveNative(t, r))
	}
	return plan.Duration(p.cost)
}

// conclude takes in the result of an attempt, and reports whether the call goes on.
func (t *Thread) conclude(value int64) bool {
	if value == abi.Parked || t.process.End.Over() {
		t.State = Waiting
		return true
	}
	t.process.Host.native.futexes.remove(t)
	t.task.Registers().AX, t.State, t.wait = uint64(value), Ready, threadWait{}
	switch errno := linux.Errno(-max(min(value, 0), -4096)); errno {
	case errRestart, errRestartUnlessHandled, linux.EINTR:
		t.deliver(errno)
	default:
		t.restoreMask()
	}
	return false
}

// WakeThreads takes in the waits that have ended, and visits their threads.
func (p *Process) WakeThreads(visit func(*Thread)) {
	for i := 0; i < len(p.waits.events); i++ {
		event := p.waits.events[i]
		t := p.native.thread(int(event.Token))
		if t == nil || t.State != Waiting {
			continue
		}
		if event.Value == abi.Retry {
			t.State, t.wait.key = Calling, waitKey{}
		} else {
			t.enter()
			t.conclude(event.Value)
			t.leave()
		}
		visit(t)
	}
	p.waits.events = p.waits.events[:0]
}

// thread returns the one with an id, or nil.
func (n *nativeProcess) thread(id int) *Thread {
	if i := slices.IndexFunc(n.threads, func(t *Thread) bool { return t.id == id }); i >= 0 {
		return n.threads[i]
	}
	return nil
}

// wake makes it repeat its call, if it waits in one that can be interrupted.
func (t *Thread) wake() {
	if w := &t.process.waits; t.Idle() && w.cancel(t.wait.key, uint32(t.id)) {
		w.resume(uint32(t.id), abi.Retry)
	}
}

// ownKey is what it waits for when only its deadline, a signal or wake can end the wait.
func (t *Thread) ownKey() waitKey { return waitKey{waitThread, uint64(t.id)} }

// limitWait sets the deadline, so many nanoseconds from the call's first attempt.
func (t *Thread) limitWait(length int64) {
	if h := t.process.Host; !t.wait.repeated {
		t.wait.deadline = max(h.Env.Now+h.trueDuration(max(length, 0)), 1)
	}
}

func (t *Thread) timedOut() bool {
	return t.wait.deadline != 0 && t.process.Host.Env.Now >= t.wait.deadline
}

// block is retryOn for a call that gives EINTR after any handler.
func (t *Thread) block(key waitKey) (int64, linux.Errno) {
	if t.interrupted() {
		return 0, errRestartUnlessHandled
	}
	return t.process.retryOn(key)
}

// end closes the thread. watched is whether its memory lives on, so that others may wait for it there.
func (t *Thread) end(watched bool) {
	p := t.process
	t.enter()
	p.Host.native.futexes.remove(t)
	abandonFutexes(t)
	if watched && t.clearID != 0 && store(p.Memory, t.clearID, uint32(0)) == 0 {
		p.Host.native.futexes.wake(t.futexKey(t.clearID), 1, anyBits)
	}
	t.leave()
	t.task.Close()
}
