// Package abi is the contract between a guest's runtime and the engine.
//
// A guest has one import that matters, seedfall.call, which takes a linux/arm64 system call or one of the calls
// below. This file is compiled into both sides, so it imports nothing.
package abi

// Version changes whenever a guest and an engine from different releases would misunderstand each other.
const Version = 3

// Calls that only the runtime makes. They are numbered beyond Linux's.
const (
	// CallRefuel (site) says that fuel has run out. The rewriter inserts it, and calls asyncPreempt if the result is
	// not zero.
	CallRefuel = 1<<16 + iota
	// CallHello (version) is the first call. The engine refuses a guest with another Version.
	CallHello
	// CallGrow (end) extends the heap. The result is negative if the limit on memory forbids it.
	CallGrow
	// CallStrings (environment?, buffer, size) copies out the arguments or the environment, each ended by NUL, and
	// returns their size.
	CallStrings
	// CallRandom (buffer, size) seeds the runtime.
	CallRandom
	// CallPrint (buffer, size) is the runtime's own standard error.
	CallPrint
	// CallExit (code, crashed?) ends the process.
	CallExit
	// CallWatch (fd, token) asks for an EventReady whenever fd becomes readable or writable.
	CallWatch
	// CallUnwatch (fd) undoes CallWatch.
	CallUnwatch
	// CallHandle (signal, disposition) says what a signal does.
	CallHandle
	// CallPoll (events, capacity, deadline) waits for events until a monotonic time, or for ever if that is
	// negative, and returns how many there are.
	CallPoll
	// CallTell (what, ...) is the only call that the function at Shared.Look makes.
	CallTell
	// CallPause (goroutine, place) parks a goroutine that Shared.Pause has chosen. A place is as in a CallTell.
	CallPause
	// CallProbe (id, g, sp) is made by a probe, which only the debugger has the rewriter insert.
	CallProbe
)

// CallSpawn (Spawn) starts a child and returns its pid. It stands for fork and exec, since memory cannot be forked. Package
// syscall makes it like one of Linux's calls.
const CallSpawn = CallRefuel - 2

// Spawn is the argument of CallSpawn.
type Spawn struct {
	// These are addresses, as for execve and chdir. Dir may be 0.
	Path, Args, Environ, Dir uint64
	// Files is the address of the descriptors that become the child's from 0 on, 8 bytes each. -1 is none.
	Files, FileCount uint64
	// Groups is the address of those for setgroups.
	Groups, GroupCount uint64
	Flags, UID, GID    uint32
	// Group is for setpgid, and OrphanSignal for PR_SET_PDEATHSIG.
	Group, OrphanSignal, _ int32
}

// The Flags of a Spawn, which say what to call in the child.
const (
	SpawnSetsid = 1 << iota
	SpawnSetpgid
	SpawnSetgroups
	SpawnSetuid // and setgid
)

// What a CallTell tells. Each concerns the latest goroutine. A text is its length<<32 | its address, and a place is three
// arguments: the texts of a function and a file, and a line.
const (
	TellGoroutine = iota // (id, parent's id, when it parked, flags, text of its test)
	TellWait             // (key of its stack, text of the reason); if the result is not zero, the stack follows
	TellStart            // (place of its go statement)
	TellFrame            // (place), innermost first
	TellHolder           // (place, id of the newest goroutine at that time<<32 | id, flags) of the mutex that it waits for
	TellDone
)

// Flags of a CallTell.
const (
	Leaked     = 1 << iota // nothing that may run can reach what the goroutine waits for
	Reader                 // the holder has a read lock
	HandedOver             // a mutex that was locked at that place has been unlocked by another goroutine
)

// Sites at which fuel can run out.
const (
	SitePlain  = iota // where asyncPreempt cannot be called
	SiteLoop          // the head of a loop
	SiteAtomic        // after an atomic operation, such as taking or releasing a mutex
)

// MaxStop is the greatest id of a stop, which is a point where a goroutine can be paused. While Shared.Watch is set, a stop
// makes a CallRefuel though there is fuel left. Its site is its id<<32 | the address at which it counts arrivals.
const MaxStop = 1 << 30

// Results of a system call, besides a value or a negated error number.
const (
	// Parked means that the goroutine must wait for an EventDone with its token.
	Parked = -1 << 63
	// Retry, as the value of an EventDone, means that the call must be made again.
	Retry = Parked + 1
)

// Dispositions of a signal.
const (
	SignalDefault = iota
	SignalNotify
	SignalIgnore
)

// Event is something that CallPoll reports.
type Event struct {
	Kind  uint32
	Token uint32
	Value int64
}

// Kinds of Event.
const (
	EventDone   = iota // a parked call has its result
	EventReady         // Value has the bits Readable and Writable
	EventSignal        // Value is the signal
)

// Bits of an EventReady.
const (
	Readable = 1 << iota
	Writable
)

// SharedAddress is where Shared lives. The linker leaves 8 KiB free there, which only js/wasm uses.
const SharedAddress = 4096

// Shared is memory that both sides read without a call.
type Shared struct {
	// Registers carries a function's live locals into and out of runtime.asyncPreempt.
	Registers [MaxRegisters]uint64

	// True time is FuelEnd - fuel*FuelCost. The wall clock reads WallEnd - fuel*WallCost>>WallShift.
	FuelEnd, FuelCost int64
	WallEnd, WallCost int64
	// The monotonic clock reads MonotonicStart + Drifted(true time, MonotonicDrift). Both sides use that one formula, as
	// any difference in rounding could make the clock step back.
	MonotonicStart, MonotonicDrift int64

	// Look is the address of a function that tells the engine of leaked goroutines, and changes nothing. Its arguments are
	// the start and end of some zeros to work in, the g and the stack pointer of the suspended process, and whether to
	// tell of all goroutines. Blocked counts the goroutines that could be leaks.
	Look, Blocked uint64

	// Census is filled in whenever the runtime prints all goroutines.
	Census Census
	// MaxUngrouped is how many goroutines it may print one by one. With more, it prints each distinct stack once.
	MaxUngrouped uint64

	// Interrupt holds the Interrupt bits. The engine sets them and the runtime clears them.
	Interrupt uint32
	// Order is how the runtime picks the next goroutine.
	Order uint32
	// MaySwitch is non-zero if the asyncPreempt that is about to be called may switch goroutines.
	MaySwitch uint32
	// Watch is non-zero if stops must call the engine, and Pause if the asyncPreempt that is about to be called must pause.
	Watch, Pause uint32

	// Running is the address of the pointer to the running goroutine, and PreemptOffset that of its preempt flag.
	Running, PreemptOffset uint32
	// Random and CheapRandom are the addresses of the runtime's generators, which the engine overwrites to reseed them.
	Random, CheapRandom uint32
	// The counters of stops and the marks of coverage lie from Marks up to MarksEnd, after which the heap starts. The rewriter sets both.
	Marks, MarksEnd uint32
}

// Drifted returns how far a clock that gains some parts per billion advances in t nanoseconds.
//
//go:nosplit
func Drifted(t, partsPerBillion int64) int64 {
	if partsPerBillion == 0 {
		return t
	}
	return t + t/1e9*partsPerBillion + t%1e9*partsPerBillion/1e9
}

// Census says what a process's memory is used for. Sizes are in bytes.
type Census struct {
	Heap, Stacks, Goroutines uint64
	// Largest is the group of goroutines with equal stacks that takes the most memory.
	Largest struct{ FirstID, Goroutines, Stacks uint64 }
}

// RandomSize is how much of the generator at Shared.Random may hold any bytes: its buffer and its seed.
const RandomSize = 8 * (32 + 4)

// WallShift is the number of fractional bits in Shared.WallCost, which a drifting clock needs.
const WallShift = 16

// MaxRegisters is how many registers Go has on wasm: 16 for integers and 32 for floats.
const MaxRegisters = 48

// Bits of Shared.Interrupt.
const (
	InterruptPoll      = 1 << iota // another Quantum has passed: let the world catch up, and take in events
	InterruptSwitch                // run another goroutine; under OrderPriority, demote this one
	InterruptReshuffle             // draw new priorities
	InterruptDump                  // print every goroutine's stack and exit
)

// Quantum is the fuel between two InterruptPolls, and Slice what a goroutine may use before the next gets a turn.
const (
	Quantum = 1 << 16
	Slice   = 64 * Quantum
)

// Values of Shared.Order.
const (
	OrderFIFO = iota
	OrderRandom
	OrderPriority
)

// StackPreempt is the stack guard that asks a goroutine to yield, and StackGuardOffset is where a goroutine keeps
// its guard. Go's own value is near 2^32, where the check for a large frame wraps around and passes.
const (
	StackPreempt     = 0xbffffade
	StackGuardOffset = 16
)
