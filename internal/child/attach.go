package child

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
)

// This file is the child's side of a Command. Two pipes connect it to its parent. The child writes events to the first,
// one on each line. On the second, the parent sends a byte to interrupt the child, and end of file means that the
// parent has gone.

// pipesVariable, in the environment, has the descriptors of the two pipes.
const pipesVariable = "SEEDFALL_PARENT_PIPES"

const (
	eventBegin         = "begin" // and then a run's id and name
	eventEnd           = "end"   // and then a run's id
	eventInterruptible = "interruptible"
	eventFinished      = "finished"
)

var interrupts = []os.Signal{os.Interrupt, syscall.SIGTERM}

// parent is set by Attach, before any run starts.
var parent struct {
	events      *os.File
	interrupted context.Context
	lastID      atomic.Uint64
}

// Attach reports whether this process is the child of a Command, and if so connects to its parent. The child must call
// Finished before it exits, or the parent takes the exit for a crash.
func Attach() bool {
	var events, control uintptr
	if _, err := fmt.Sscan(os.Getenv(pipesVariable), &events, &control); err != nil {
		return false
	}
	_ = os.Unsetenv(pipesVariable) // The name is valid. This process's own children have another parent.
	syscall.CloseOnExec(descriptor(events))
	syscall.CloseOnExec(descriptor(control))

	// A terminal sends Ctrl-C to both processes, but kill signals only one. So that it counts once either way, the
	// child ignores the signal and the parent forwards it.
	signal.Notify(make(chan os.Signal, 1), interrupts...)
	interrupted, interrupt := context.WithCancel(context.Background())
	parent.events, parent.interrupted = os.NewFile(events, "events"), interrupted
	go func() {
		for from := os.NewFile(control, "control"); ; interrupt() {
			if _, err := from.Read(make([]byte, 1)); err != nil {
				os.Exit(1)
			}
		}
	}()
	return true
}

// Finished tells the parent that the child is about to exit on purpose, so that its exit status is a real result.
func Finished() { sendEvent(eventFinished) }

// Watch puts a run under the parent's watchdog until end is called. It does nothing unless Attach has succeeded.
func Watch(name string) (end func()) {
	id := parent.lastID.Add(1)
	sendEvent(fmt.Sprint(eventBegin, " ", id, " ", strings.ReplaceAll(name, "\n", " ")))
	return func() { sendEvent(fmt.Sprint(eventEnd, " ", id)) }
}

// Interruptible returns a context that ends at the first Ctrl-C or SIGTERM. A second one ends the process at once.
func Interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	if parent.events == nil {
		ctx, stop := signal.NotifyContext(ctx, interrupts...)
		context.AfterFunc(ctx, stop)
		return ctx, stop
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(parent.interrupted, cancel)
	sendEvent(eventInterruptible)
	return ctx, cancel
}

func sendEvent(event string) {
	if parent.events == nil {
		return
	}
	if _, err := parent.events.WriteString(event + "\n"); err != nil {
		os.Exit(1) // The parent has gone.
	}
}
