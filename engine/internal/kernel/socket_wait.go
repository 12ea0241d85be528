package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// socketWait is what a blocking call on a socket carries from one attempt to the next.
type socketWait struct {
	// done is how many bytes it has moved.
	done int
	// deadline is 0 if there is none.
	deadline plan.Duration
	// alarmed is whether an alarm has been set for the deadline.
	alarmed bool
}

// socketCaller is a goroutine or a thread, among those of all the processes that share a socket.
type socketCaller struct {
	pid   int
	token uint32
}

func (w socketWait) isOver(now plan.Duration) bool { return w.deadline != 0 && now >= w.deadline }

// resume starts an attempt at a blocking call. If the goroutine is repeating the call, it returns what await stored.
// Otherwise it returns a new socketWait that ends after timeout, or never if that is 0.
func (s *socket) resume(p *Process, timeout plan.Duration) (wait socketWait, resumed bool) {
	if wait, resumed = s.waiting[socketCaller{p.pid, p.caller}]; resumed {
		delete(s.waiting, socketCaller{p.pid, p.caller})
		p.waits.countSuspended(-1)
	} else if timeout != 0 {
		wait.deadline = p.Host.Env.Now + p.Host.trueDuration(int64(timeout))
	}
	return wait, resumed
}

// await repeats the call in progress when something happens to the socket, or at its deadline.
func (s *socket) await(p *Process, wait socketWait) (int64, linux.Errno) {
	switch {
	case !p.thread.interrupted():
	case wait.done > 0:
		return int64(wait.done), 0
	case wait.deadline != 0:
		return 0, linux.EINTR
	default:
		return 0, errRestart
	}
	if wait.deadline != 0 && !wait.alarmed {
		wait.alarmed = true
		setAlarm(p, wait.deadline, s.key())
	}
	if wait != (socketWait{}) {
		if s.waiting == nil {
			s.waiting = map[socketCaller]socketWait{}
		}
		s.waiting[socketCaller{p.pid, p.caller}] = wait
		p.waits.countSuspended(1)
	}
	return p.retryOn(s.key())
}
