//go:build linux

package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var errBudget = errors.New("the budget is spent")

// process is a runner and its children, on one core, with a budget of CPU time. The runner has no such budget itself.
type process struct {
	*exec.Cmd
	// ctx ends, and the processes with it, when the budget is spent.
	ctx    context.Context
	cancel context.CancelCauseFunc

	mu sync.Mutex
	// seen has the last reading of each process, since one that has ended cannot be read.
	seen map[int]time.Duration
}

func newProcess(ctx context.Context, program string, args ...string) *process {
	p := &process{seen: map[int]time.Duration{}}
	p.ctx, p.cancel = context.WithCancelCause(ctx)
	p.Cmd = exec.CommandContext(p.ctx, program, args...)
	p.Env, p.SysProcAttr = append(os.Environ(), "GOMAXPROCS=1"), &syscall.SysProcAttr{Setpgid: true}
	p.Cancel = func() error { return syscall.Kill(-p.Process.Pid, syscall.SIGKILL) }
	return p
}

func (p *process) start(budget time.Duration) error {
	if err := p.Start(); err != nil {
		return err
	}
	go func() {
		// One core spends CPU time no faster than the clock runs.
		for left := budget; left > 0; left = budget - p.cpu() {
			select {
			case <-p.ctx.Done():
				return
			case <-time.After(left + 10*time.Millisecond):
			}
		}
		p.cancel(errBudget)
	}()
	return nil
}

func (p *process) stop() {
	p.cancel(nil)
	_ = p.Wait() // It was killed, or has been waited for.
}

// interruption returns errBudget or the like if that is why the process ended, and otherwise err.
func (p *process) interruption(err error) error {
	if p.ctx.Err() != nil {
		return context.Cause(p.ctx)
	}
	return err
}

// cpu returns the CPU time that the process group has used so far.
func (p *process) cpu() (total time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	entries, _ := os.ReadDir("/proc") // It is always there.
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || !inGroup(pid, p.Process.Pid) {
			continue
		}
		// This is the clock that clock_getcpuclockid(3) gives. /proc has only hundredths of a second.
		var used unix.Timespec
		if unix.ClockGettime(int32(^pid<<3|2), &used) == nil {
			p.seen[pid] = time.Duration(used.Nano())
		}
	}
	for _, used := range p.seen {
		total += used
	}
	return total
}

func inGroup(pid, group int) bool {
	its, err := syscall.Getpgid(pid)
	return err == nil && its == group
}
