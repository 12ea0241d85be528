package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// This file has the three ways in which a call can wait, and the methods with which the world ends those waits.

// operation is the second half of a call that takes time. It is a value that never changes, as clones share it.
type operation interface {
	// finish gives the call's result. It may park again.
	finish(p *Process) (int64, linux.Errno)
}

// after makes the call return value or errno once d has passed, or later if the program is in a tight loop.
func (p *Process) after(d plan.Duration, value int64, errno linux.Errno) (int64, linux.Errno) {
	if d = max(d, retryDelay(p, value, errno)); d <= 0 {
		return value, errno
	}
	p.waits.park(p.Host.Env.Now+d, parked{token: p.caller, result: result(value, errno)}, &p.End)
	return abi.Parked, 0
}

// later finishes op once d has passed, and makes the call return what that gives.
func (p *Process) later(d plan.Duration, op operation) (int64, linux.Errno) {
	if d <= 0 {
		return op.finish(p)
	}
	p.waits.park(p.Host.Env.Now+d, parked{token: p.caller, then: op}, &p.End)
	return abi.Parked, 0
}

// retryOn makes the goroutine repeat its call once key is woken.
// A signal interrupts that wait for a Thread. A goroutine waits on, as if another thread had taken the signal.
func (p *Process) retryOn(key waitKey) (int64, linux.Errno) {
	if p.thread.interrupted() {
		return 0, errRestart
	}
	if p.thread != nil {
		p.thread.wait.key = key
	}
	p.waits.retryOn(key, p.caller, &p.End)
	return abi.Parked, 0
}

// alarm is an operation that wakes a key, which gives retryOn a timeout. Whoever still has time left waits again.
type alarm waitKey

func (a alarm) finish(p *Process) (int64, linux.Errno) {
	p.waits.wake(waitKey(a))
	return abi.Parked, 0
}

// setAlarm wakes key at the deadline of the call in progress.
func setAlarm(p *Process, deadline plan.Duration, key waitKey) {
	if p.thread != nil {
		p.thread.wait.deadline = deadline
		return
	}
	p.waits.dropStaleAlarms(&p.fds, p.pid)
	_, _ = p.later(deadline-p.Host.Env.Now, alarm(key)) // It only parks.
}

// NextCompletion returns when the next parked call is due, or queue.Never.
func (p *Process) NextCompletion() plan.Duration { return p.waits.nextDue() }

// Complete finishes the parked call that is due.
func (p *Process) Complete() {
	call := p.waits.takeDue()
	if p.Host.mustQueue(call.drive) {
		p.joinDriveQueue(call)
		return
	}
	if call.then != nil {
		p.caller = call.token
		if call.result = result(call.then.finish(p)); call.result == abi.Parked {
			return
		}
	}
	p.waits.resume(call.token, call.result)
}

// HasEvents reports whether abi.CallPoll has anything to return.
func (p *Process) HasEvents() bool { return len(p.waits.events) > 0 }
