package child

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Command is a child that does a whole command's work, and may have many runs in progress at once. It suits work whose
// runs share memory, as forks of a world do. The child calls Attach, and then Watch for each run.
type Command struct {
	// Role is the child's Role. If it is empty, the child gets this process's own command line.
	Role           string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Watchdog is the wall-clock time that any one run may take.
	Watchdog time.Duration
}

// Run runs the child, and returns its exit status. It returns an error instead, which names the runs that were cut
// short, if the watchdog fires, the child dies or ctx ends. The child is gone when Run returns.
func (c *Command) Run(ctx context.Context) (code int, err error) {
	self, err := executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, self)
	if cmd.Args = os.Args; c.Role != "" {
		cmd.Args = []string{"seedfall", roleFlag + c.Role}
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = c.Stdin, c.Stdout, c.Stderr, attributes()
	events, control, err := startWithPipes(cmd)
	if err != nil {
		return 0, err
	}
	s := &supervisor{limit: c.Watchdog, process: cmd.Process, control: control, running: map[uint64]*watched{}}
	s.follow(events)
	s.stopForwarding()
	if !s.finished {
		_ = cmd.Process.Kill() // It is dead already, unless reading the pipe failed.
	}
	waitErr := cmd.Wait()
	_, _ = events.Close(), control.Close() // Nobody is at their other ends.

	s.mu.Lock()
	defer s.mu.Unlock()
	during := s.abandonRuns()
	state := cmd.ProcessState
	switch {
	case state == nil:
		return 0, waitErr
	case s.overdue != "":
		return 0, fmt.Errorf("%s: %w", s.overdue, Overdue(c.Watchdog))
	case s.finished && state.Exited():
		return state.ExitCode(), nil
	case ctx.Err() != nil:
		return 0, fmt.Errorf("%sstopped with no verdict: %w", during, context.Cause(ctx))
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() && status.Signal() == syscall.SIGPIPE {
		return 0, ErrOutputClosed
	}
	return 0, fmt.Errorf("%sthe simulator died, with no verdict: %w", during, &Crash{Status: state.String()})
}

// ErrOutputClosed says that a child ended because nobody reads its output any more, as after "| head".
var ErrOutputClosed = errors.New("the output was closed")

// Overdue is the error of a run that the watchdog has stopped. It matches ErrWatchdog.
type Overdue time.Duration

func (o Overdue) Error() string {
	return fmt.Sprintf("stopped by the watchdog after %v of wall-clock time, with no verdict", time.Duration(o))
}

func (Overdue) Unwrap() error { return ErrWatchdog }

// startWithPipes starts a child, and returns this side of the pipes that Attach opens.
func startWithPipes(cmd *exec.Cmd) (events, control *os.File, err error) {
	events, childEvents, err := pipe()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = childEvents.Close() }() // The child has its own copy.
	childControl, control, err := pipe()
	if err != nil {
		return nil, nil, errors.Join(err, events.Close())
	}
	defer func() { _ = childControl.Close() }()
	cmd.Env = append(os.Environ(), fmt.Sprintf("%s=%d %d", pipesVariable, inherit(cmd, childEvents), inherit(cmd, childControl)))
	if err := cmd.Start(); err != nil {
		return nil, nil, errors.Join(err, events.Close(), control.Close())
	}
	return events, control, nil
}

// supervisor is the parent's view of a Command's child.
type supervisor struct {
	limit   time.Duration
	process *os.Process
	control io.Writer
	// signals is set once the child can be interrupted.
	signals  chan os.Signal
	finished bool

	mu      sync.Mutex
	running map[uint64]*watched
	// overdue names the first run that took too long.
	overdue string
}

type watched struct {
	name  string
	timer *time.Timer
}

// follow reads the child's events until it has gone.
func (s *supervisor) follow(events io.Reader) {
	for lines := bufio.NewScanner(&batchReader{from: events}); lines.Scan(); {
		kind, rest, _ := strings.Cut(lines.Text(), " ")
		number, name, _ := strings.Cut(rest, " ")
		id, _ := strconv.ParseUint(number, 10, 64) // Only the events of runs have one.
		switch kind {
		case eventBegin:
			s.begin(id, name)
		case eventEnd:
			s.end(id)
		case eventInterruptible:
			s.forwardInterrupt()
		case eventFinished:
			s.finished = true
		}
	}
}

func (s *supervisor) begin(id uint64, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[id] = &watched{name, time.AfterFunc(s.limit, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.running[id] != nil && s.overdue == "" {
			s.overdue = name
			_ = s.process.Kill() // It fails only if the child is already dead.
		}
	})}
}

func (s *supervisor) end(id uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if run := s.running[id]; run != nil {
		run.timer.Stop()
		delete(s.running, id)
	}
}

// abandonRuns stops watching the runs that never ended, and returns their names as a prefix for an error message.
func (s *supervisor) abandonRuns() string {
	var names []string
	for _, id := range slices.Sorted(maps.Keys(s.running)) {
		s.running[id].timer.Stop()
		names = append(names, s.running[id].name)
	}
	clear(s.running)
	if len(names) == 0 {
		return ""
	}
	return strings.Join(names, " and ") + ": "
}

// forwardInterrupt passes the next Ctrl-C on to the child. A second one ends this process, and with it the child.
func (s *supervisor) forwardInterrupt() {
	if s.signals != nil {
		return
	}
	s.signals = make(chan os.Signal, 1)
	signal.Notify(s.signals, interrupts...)
	go func() {
		if _, ok := <-s.signals; ok {
			signal.Stop(s.signals)
			_, _ = s.control.Write([]byte{0}) // It fails only if the child is already dead.
		}
	}()
}

func (s *supervisor) stopForwarding() {
	if s.signals != nil {
		signal.Stop(s.signals)
		close(s.signals)
	}
}

// batchReader lets events collect between reads. A run can take less than a millisecond, and waking this process at
// its start and at its end would add to that.
type batchReader struct {
	from io.Reader
	// drained is whether the last read found little.
	drained bool
}

func (b *batchReader) Read(p []byte) (int, error) {
	if b.drained {
		time.Sleep(5 * time.Millisecond)
	}
	n, err := b.from.Read(p)
	b.drained = n < len(p)/2
	return n, err
}
