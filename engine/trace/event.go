package trace

import "github.com/seedfall/seedfall/engine/plan"

// Event is one line of a trace.
type Event struct {
	At plan.Duration `json:"at"`
	// Node is empty for an event of the whole world.
	Node string `json:"node"`
	Kind Kind   `json:"kind"`
	// Text is for people, and its wording may change: programs should read Fields. But for TypeLog and TypeHistory it is
	// exactly what the guest wrote, which may be any bytes.
	Text string `json:"text"`
	Fields
	// Exchange is set for the Kind Request.
	Exchange Exchange `json:"exchange,omitzero"`
}

// Fields say what happened. Each Type uses the few that its comment names. Strings may hold a guest's words.
type Fields struct {
	Type Type `json:"type,omitempty"`

	Path    string `json:"path,omitempty"`
	NewPath string `json:"new_path,omitempty"`
	// Address is a socket's peer, or where it listens: "host:port", a path, or "@name".
	Address string `json:"address,omitempty"`
	Size    int64  `json:"size,omitempty"`
	Offset  int64  `json:"offset,omitempty"`

	Name    string `json:"name,omitempty"`
	Details string `json:"details,omitempty"`
	Number  int64  `json:"number,omitempty"`

	Fault    plan.Kind `json:"fault,omitempty"`
	Property string    `json:"property,omitempty"`
}

// Type says exactly what an event is. Later releases may add more.
type Type string

// Events of the Kind Process. In those that start a process, Name is the binary and Details its arguments.
const (
	TypeStart   Type = "start"
	TypeRestart Type = "restart"
	TypeChecker Type = "checker"
	TypeFinally Type = "finally"

	TypeExit        Type = "exit"   // Number is the status
	TypeKilled      Type = "killed" // Name is the signal
	TypeCrash       Type = "crash"  // a panic or a fatal error
	TypeOutOfMemory Type = "out_of_memory"
	TypeDeadlock    Type = "deadlock"
	TypeRunaway     Type = "runaway"
	TypeUnsupported Type = "unsupported" // Details says what

	// These are about a child of a node's program, whose pid is Number.
	TypeFork     Type = "fork"      // Details is its parent's pid
	TypeExec     Type = "exec"      // of Path, with the arguments Details; the node's program can do so too
	TypeChildEnd Type = "child_end" // Name is its program, and Details says how it has ended

	TypeGraceOver      Type = "grace_over" // it has ignored SIGTERM for Number nanoseconds
	TypeTightLoop      Type = "tight_loop" // Details is the step that repeats
	TypeSharedStartEnd Type = "shared_start_end"
)

// Events of the Kind Fault. Each has the field Fault. A fault that lasts has a Number, which its end repeats.
const (
	TypeFault        Type = "fault"         // one of the run's schedule
	TypeOrderedFault Type = "ordered_fault" // one that the workload asked for
	TypeFaultEnd     Type = "fault_end"
)

// Events of the Kind Admin.
const (
	TypeAction       Type = "action" // Name is a plan.Verb
	TypeSignal       Type = "signal" // Name is the signal
	TypeDiskReplaced Type = "disk_replaced"
	TypeFaultsStop   Type = "faults_stop"
)

// Events of the Kind Disk. All have a Path, but for TypeSync and TypeNoSpace.
const (
	TypeWrite      Type = "write"       // Size bytes at Offset
	TypeSplitWrite Type = "split_write" // a signal stopped it at Offset, after Size bytes
	TypeStore      Type = "store"       // Size bytes through a mapping, the first at Offset
	TypeTruncate   Type = "truncate"    // to Size
	TypeAllocate   Type = "allocate"    // Size bytes at Offset
	TypeZero       Type = "zero"        // Size bytes at Offset

	TypeCreate   Type = "create"
	TypeMkdir    Type = "mkdir"
	TypeRemove   Type = "remove"
	TypeRename   Type = "rename"   // to NewPath
	TypeExchange Type = "exchange" // with NewPath
	TypeLink     Type = "link"     // as NewPath
	TypeSymlink  Type = "symlink"  // which points to NewPath

	TypeChmod    Type = "chmod"
	TypeChown    Type = "chown"
	TypeSetTimes Type = "set_times"

	TypeFsync     Type = "fsync"
	TypeFdatasync Type = "fdatasync"
	TypeMsync     Type = "msync"
	TypeSyncWrite Type = "sync_write" // the sync that ends a write under O_SYNC or O_DSYNC
	TypeSync      Type = "sync"
	TypeNoSpace   Type = "no_space"
)

// Events of the Kind Net. All have an Address.
const (
	TypeListen     Type = "listen"
	TypeConnect    Type = "connect" // Number is the local port, for TCP
	TypeAccept     Type = "accept"
	TypeSend       Type = "send" // Size bytes
	TypeShutdown   Type = "shutdown"
	TypeClose      Type = "close"
	TypeAbort      Type = "abort" // a close that resets the connection
	TypeReset      Type = "reset"
	TypeRefused    Type = "refused"
	TypeTimedOut   Type = "timed_out"
	TypeBrokenPipe Type = "broken_pipe"
)

// Events of the Kind Request. Their node is the caller.
const (
	TypeRequest    Type = "request"     // it is being sent, so its Exchange may lack the body
	TypeRequestEnd Type = "request_end" // its Outcome is known
)

// Events of the Kinds Log, History and Check.
const (
	TypeLog     Type = "log"
	TypeHistory Type = "history"

	TypeEvent         Type = "event"     // a guest's own, with its Name and Details
	TypeHeld          Type = "held"      // the property Name, of the kind Property, has held for the first time
	TypeViolation     Type = "violation" // Name is the run's message
	TypeKnob          Type = "knob"      // Name has the option Number
	TypeRace          Type = "race"      // Name is the file and line of the later access
	TypeSetupComplete Type = "setup_complete"
)

// StartsProcess reports whether the event is the start of a process.
func (t Type) StartsProcess() bool {
	return t == TypeStart || t == TypeRestart || t == TypeChecker || t == TypeFinally
}

// IsAboutChild reports whether the event is a fork, an exec or the end of a child. A node can have thousands in one life.
func (t Type) IsAboutChild() bool { return t == TypeFork || t == TypeExec || t == TypeChildEnd }

// IsChildFailure reports whether the event is the end of a child that did not exit with status 0.
func (f *Fields) IsChildFailure() bool { return f.Type == TypeChildEnd && f.Details != "exit 0" }

// EndsProcess reports whether the event is the end of a process. A power loss ends one with no such event.
func (t Type) EndsProcess() bool {
	switch t {
	case TypeExit, TypeKilled, TypeCrash, TypeOutOfMemory, TypeDeadlock, TypeRunaway, TypeUnsupported:
		return true
	}
	return false
}
