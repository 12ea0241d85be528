// Package amd64 is the CPU as a Linux program sees it: registers, signal frames, CPUID and the numbers of system calls.
// It also says what the kernel needs of a host to run such a program, which package ptrace provides.
package amd64

import "time"

// Top is the end of the addresses that a program may use. The host may keep pages of its own above it.
const Top = 0x6000_0000_0000

// MaxPages bounds both the offset and the length of a mapping of Pages.
const MaxPages = 1 << 44

// The bits of a mapping's protection.
const (
	Read = 1 << iota
	Write
	Execute
)

// Platform provides threads and memory, and nothing else. If the host fails it, every later call on it and its Tasks
// does nothing, and Err says why.
type Platform interface {
	// NewTask returns a Task with no memory and with zeros in its registers.
	NewTask() Task
	NewPages() Pages
	Err() error
}

// Task is one thread, and through it an address space. It runs only during Run.
type Task interface {
	// Registers may be changed until the next Run.
	Registers() *Registers
	FPU() FPU
	SetFPU(state *FPU)
	// Run goes on until the thread makes a system call, which the host does not serve, or faults. It may also stop, with
	// Unfinished, anywhere after it has used so much of the host's CPU.
	Run(patience time.Duration) Trap
	// Step is Run for one instruction.
	Step() Trap

	// Read and Write report whether all the memory was there, with the protection that they need.
	Read(addr uint64, into []byte) bool
	Write(spans ...Span) bool

	// Map replaces whatever is in a range. With no pages, the new memory is zeros.
	Map(addr, size uint64, protection int, pages Pages, offset uint64, shared bool)
	Unmap(addr, size uint64)
	Protect(addr, size uint64, protection int)
	// Discard forgets what has been stored into the private pages of a range.
	Discard(addr, size uint64)
	// Move moves all or part of what one Map has made.
	Move(from, size, to uint64)

	// Clone returns a Task with the same registers, in the same address space or in a copy of it.
	Clone(sameMemory bool) Task
	Close()
}

// Span is some bytes and their address.
type Span struct {
	Addr uint64
	Data []byte
}

// Pages is memory that several address spaces can map, and that starts as zeros. It may outlive its Platform.
type Pages interface {
	ReadAt(into []byte, offset int64)
	WriteAt(data []byte, offset int64)
	// Clear makes a range of whole pages zeros again.
	Clear(offset, size int64)
	// NextData skips whole pages that are known to be zeros. How many depends on the host, and must change nothing.
	NextData(offset int64) int64
	Free()
}

// Trap is why a Task has stopped.
type Trap struct {
	Cause Cause
	// Signal, Code and Addr describe a Fault, as in a siginfo_t.
	Signal, Code int32
	Addr         uint64
}

// Cause is a kind of Trap. Those after Fault depend on the host, and so must never lead to a verdict.
type Cause uint8

// The causes.
const (
	Call       Cause = iota // Registers has the call's number in Number
	Fault                   // an instruction has faulted
	Unfinished              // it is between two instructions
	TooLarge                // it uses too much of the host's memory
	Failed                  // the Platform has an error
)
