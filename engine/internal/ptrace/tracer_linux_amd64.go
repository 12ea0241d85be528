package ptrace

import (
	"fmt"
	"hash/crc32"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/seedfall/seedfall/engine/internal/amd64"
)

// Tracer is an amd64.Platform for one world at a time. Linux takes a tracee's orders only from the thread that traces it,
// so all that concerns a Task, except closing it, must be done inside Do.
type Tracer struct {
	work   chan func()
	zygote *task
	arena  *arena
	// tasks are those that have not been closed, but for the zygote.
	tasks      map[*task]struct{}
	trapsCPUID bool
	err        error
	placement  placement
	watchdog   watchdog
	// done has the end of each piece of work, and panicked that of the last.
	done     chan error
	panicked error
	ticker   *time.Ticker
}

// idle has the Tracers that worlds have finished with, since making a zygote takes milliseconds.
var idle struct {
	sync.Mutex
	tracers []*Tracer
}

// Acquire returns a Tracer that has no tasks.
func Acquire() (*Tracer, error) {
	idle.Lock()
	if last := len(idle.tracers) - 1; last >= 0 {
		t := idle.tracers[last]
		idle.tracers = idle.tracers[:last]
		idle.Unlock()
		return t, nil
	}
	idle.Unlock()

	t := &Tracer{work: make(chan func()), done: make(chan error), tasks: map[*task]struct{}{}, ticker: time.NewTicker(time.Hour)}
	go func() {
		runtime.LockOSThread() // It is never unlocked, so the thread ends with the goroutine.
		for f := range t.work {
			t.perform(f)
		}
	}()
	t.Do(0, t.startZygote)
	if err := t.err; err != nil {
		t.Release()
		return nil, err
	}
	return t, nil
}

// perform hands a panic to the goroutine that waits in Do.
func (t *Tracer) perform(f func()) {
	returned := false
	defer func() {
		if returned {
			t.done <- nil
		} else {
			t.done <- fmt.Errorf("%v\n\non the tracer's thread, in %s", recover(), debug.Stack())
		}
	}()
	f()
	returned = true
}

// Do calls f on the Tracer's thread, and meanwhile stops any task that has touched more than so many bytes of private memory.
func (t *Tracer) Do(memory uint64, f func()) {
	t.ticker.Reset(watchdogPeriod)
	defer t.ticker.Stop()
	for t.work <- f; ; {
		select {
		case t.panicked = <-t.done:
			if t.panicked != nil {
				panic(t.panicked)
			}
			return
		case <-t.ticker.C:
			t.watchdog.check(memory)
		}
	}
}

// Release closes the tasks that are left. The Tracer must not be used again.
func (t *Tracer) Release() {
	for task := range t.tasks {
		task.Close()
	}
	idle.Lock()
	defer idle.Unlock()
	if t.err == nil && t.panicked == nil && len(idle.tracers) < runtime.NumCPU() {
		idle.tracers = append(idle.tracers, t)
		return
	}
	if t.zygote != nil {
		t.zygote.Close()
	}
	close(t.work)
}

// Err implements amd64.Platform.
func (t *Tracer) Err() error {
	if err := t.arena.failure.Load(); err != nil {
		t.fail("provide memory", *err)
	}
	return t.err
}

// fail keeps the first error, and reports whether there is any.
func (t *Tracer) fail(doing string, err error) bool {
	if err != nil && t.err == nil {
		t.err = fmt.Errorf("the host cannot %s for a Linux program: %w", doing, err)
	}
	return t.err != nil
}

// NewTask implements amd64.Platform.
func (t *Tracer) NewTask() amd64.Task { return t.zygote.Clone(false) }

var cpuLines = regexp.MustCompile(`(?m)^(?:vendor_id|cpu family|model|flags)\s*: (.*)$`)

// CPU returns Baseline, or else a name for the host's kind of CPU, which programs then see as it is.
func (t *Tracer) CPU() (string, error) {
	if t.trapsCPUID {
		return Baseline, nil
	}
	info, err := os.ReadFile("/proc/cpuinfo")
	var parts []string
	for _, line := range cpuLines.FindAllSubmatch(info, 4) {
		parts = append(parts, string(line[1]))
	}
	if last := len(parts) - 1; last >= 0 {
		parts[last] = fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(parts[last])))
	}
	return strings.Join(parts, "-"), err
}
