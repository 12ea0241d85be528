package ptrace

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const watchdogPeriod = 10 * time.Millisecond

// watchdog stops a task that runs for too long or grows too large. The Tracer's thread tells it what runs, and another
// goroutine checks.
type watchdog struct {
	// pid is that of the task that runs, or ran last. turn is odd while it runs, which it may for patience.
	pid, patience atomic.Int64
	turn          atomic.Uint64
	// tooLarge is the pid of a task and overdue a turn that it has stopped, or 0.
	tooLarge atomic.Int64
	overdue  atomic.Uint64

	// mu keeps pid from being reaped during a check.
	mu sync.Mutex
	// seenTurn is the turn at the last check, and seenCPU the time that the task had used when that turn was first seen.
	seenTurn uint64
	seenCPU  time.Duration
}

func (w *watchdog) enter(pid int, patience time.Duration) {
	w.pid.Store(int64(pid))
	w.patience.Store(int64(patience))
	w.turn.Add(1)
}

func (w *watchdog) leave() (tooLarge, overdue bool) {
	pid := w.pid.Load()
	return pid != 0 && w.tooLarge.Load() == pid, w.overdue.Load() == w.turn.Add(1)-1
}

func (w *watchdog) forget(pid int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pid.CompareAndSwap(int64(pid), 0)
	w.tooLarge.CompareAndSwap(int64(pid), 0)
}

func (w *watchdog) check(memory uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	turn, pid := w.turn.Load(), int(w.pid.Load())
	if pid == 0 {
		return
	}
	switch used := cpuTime(pid); {
	case privateMemory(pid) > memory:
		w.tooLarge.Store(int64(pid))
	case turn != w.seenTurn || turn%2 == 0:
		w.seenTurn, w.seenCPU = turn, used
		return
	case used-w.seenCPU >= time.Duration(w.patience.Load()):
		w.overdue.Store(turn)
	default:
		return
	}
	_ = unix.Kill(pid, unix.SIGSTOP) // It is our child, and has not been reaped.
}

// cpuTime and privateMemory return 0 if the host will not say. The runner's own watchdog then still ends the run.
func cpuTime(pid int) time.Duration {
	const scheduledTime = 2 // as in clock_getcpuclockid(3)
	var t unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|scheduledTime), &t)
	return time.Duration(t.Nano())
}

func privateMemory(pid int) uint64 {
	var size, resident, shared uint64
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if _, err := fmt.Sscan(string(text), &size, &resident, &shared); err != nil || shared > resident {
		return 0
	}
	return (resident - shared) * pageSize
}
