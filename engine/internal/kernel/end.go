package kernel

import "github.com/seedfall/seedfall/engine/plan"

// End is why a process is over. The zero End is that of a process that still runs.
type End struct {
	Cause Cause
	// Code is the exit status, or the signal.
	Code int
	// Detail says what is not supported.
	Detail string
	// OOMSize is the memory that it needed, if the signal came from the OOM killer.
	OOMSize plan.Size
}

// Cause is a kind of End.
type Cause int

// The causes.
const (
	Running     Cause = iota // it has not ended
	Exited                   // by its own choice
	Crashed                  // by the Go runtime: a panic or a fatal error
	Signalled                // by a signal that it does not handle
	PowerLost                // by crash_on_io; the world does the rest
	Unsupported              // by a limit of the simulator
	Replaced                 // only its program has, by exec: Process.Replace must follow
)

// Over reports whether the process has ended.
func (e *End) Over() bool { return e.Cause != Running }

// set ends the process, unless it has ended already: the first cause counts.
func (e *End) set(to End) {
	if !e.Over() {
		*e = to
	}
}

// giveUp ends the run as unsupported, when the guest asks for something that the simulator could only get wrong.
func (e *End) giveUp(detail string) { e.set(End{Cause: Unsupported, Detail: detail}) }

// giveUpEvenIfOver is giveUp for a problem that is found late, and may be the reason why the process has just ended.
func (e *End) giveUpEvenIfOver(detail string) {
	if e.Cause != Unsupported {
		*e = End{Cause: Unsupported, Detail: detail}
	}
}
