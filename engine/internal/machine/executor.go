package machine

import (
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/waits"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// Executor is what a process runs on. It runs the program's code, and passes its system calls to a kernel.Process.
// The world knows it by this interface alone. CPU runs wasm, and package traced native programs.
type Executor interface {
	// Next returns when Step is due, or queue.Never. The disk goes on working for a process that is paused.
	Next(paused bool) plan.Duration
	// Step does what is due now. An error is the engine's own, and never the guest's doing.
	Step() error
	// Over reports whether the process can run no more. Either its kernel.Process has an End, or Halted says why.
	Over() bool
	Halted() Halt
	// Close frees the Executor. Reap the process first.
	Close()

	// WatchIdle makes Step return whenever the process has nothing to do, even if it could sleep and go on.
	WatchIdle(on bool)
	// Idle reports whether a process that is watched waits only for timers and for others, and since when.
	Idle() (since plan.Duration, idle bool)

	// SetRates changes the drifts of the machine's clocks, so that the process sees no jump.
	SetRates(drift, monotonicDrift int64)
	// Reseed draws anew, from the world's seed, all that the process will choose at random.
	Reseed()
	// Rescale draws anew how often it is preempted, if the config leaves that to the seed. Reseed must follow.
	Rescale(config *plan.Preempt)
	// StopPreempting makes it go on as under the strategy none.
	StopPreempting()

	// ResumeGoroutine ends the pause with a Salt, and reports whether there was one.
	ResumeGoroutine(salt uint32) bool

	// Dump ends the process by making it print its goroutines, into the kernel.Process's Report.
	Dump() error
	// DumpAll is Dump with room for thousands of goroutines, one by one. It reports whether that was enough.
	DumpAll() (whole bool, err error)
	// Census returns what the runtime counted when it last printed all goroutines, or zeros if it never did.
	Census() abi.Census

	// Look returns the goroutines that have leaked, and the others too if all is set or any waits for a mutex. It is
	// called between steps, or after an exit, and changes nothing. If whole is false, some may be missing.
	Look(all bool) (goroutines []waits.Goroutine, whole bool, err error)

	// Save copies the Executor between steps.
	Save() Saved
}

// Halt is why an Executor has stopped a process of its own accord. The zero Halt is that it has not.
type Halt struct {
	// Trap is set if the process did something that is forbidden, such as following a wild pointer.
	Trap string
	// Runaway is set if it computed for longer than limits.busy without waiting.
	Runaway bool
}

// Saved is a copy of an Executor, apart from its process. It never changes.
type Saved interface {
	// Size returns how much of its memory is in use.
	Size() int
	// Restore returns an Executor for process, which is a clone of the one that was saved.
	Restore(world World, process *kernel.Process) (Executor, error)
}
