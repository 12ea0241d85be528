// Package probe is the contract between the engine and the debugger.
//
// The debugger runs a program that the rewriter has given a probe at each statement. A probe counts itself, and may call
// the host. It spends no fuel and writes no memory, so the run is exactly that of the program without probes.
package probe

import "time"

// Function is one of a linked program, as it is before it is rewritten.
type Function struct {
	// Name is as the compiler spells it.
	Name string
	// Entry is its PC. The low 16 bits of a PC count within a function.
	Entry uint64
	// Opcodes has the first byte of each instruction but the final end.
	Opcodes []byte
	// Constant returns the operand of an instruction, if that is an i64.const.
	Constant func(instruction int) (value int64, ok bool)
}

// Site is where a probe goes.
type Site struct {
	// Instruction is the index of the one that follows it.
	Instruction int
	ID          uint32
	// Locals are the wasm locals that it reports, at most MaxLocals.
	Locals []int
}

// MaxLocals bounds what one probe reports.
const MaxLocals = 24

// Planner returns a function's Sites, in order of instruction.
type Planner func(Function) []Site

// Mask chooses the functions whose probes call the host. Many functions share each bit.
type Mask uint64

// Everywhere chooses them all.
const Everywhere = ^Mask(0)

// MaskOf returns the bit of the function that has a PC.
func MaskOf(pc uint64) Mask { return 1 << (pc >> 16 % 64) }

// Tracer follows the probes of one world. Its functions are called in the middle of a step, so they may read processes, and
// must do nothing else to the world.
type Tracer struct {
	// Count is how many probes all processes have passed. It is the same in every run of a seed, wherever that pauses.
	Count uint64
	// Until is a Count at which the probe calls whatever the Mask is.
	Until uint64
	// Mask is asked whenever a process starts to run, and after each Hit.
	Mask func(Identity) Mask
	// Hit is given a value that is valid until it returns.
	Hit func(*Hit)
}

// Hit is a process at a probe.
type Hit struct {
	Process Process
	Site    uint32
	// G is the address of the running goroutine's g, and SP its stack pointer.
	G, SP  uint64
	Locals *[MaxLocals]uint64
	// At is the virtual time. A process may be ahead of its world.
	At time.Duration
}

// Identity names one run of a program on a node. It is the same in every copy of a world.
type Identity struct {
	Node string
	PID  int
}

// Process is a running program, seen from outside. Nothing that it offers changes the run.
type Process interface {
	Identity() Identity
	// Read returns some of its memory, which the caller must not change or keep.
	Read(address, size uint64) ([]byte, bool)
	// Suspended returns where it will go on: on which g, and with which stack pointer. A return address lies just below that.
	Suspended() (g, sp uint64)
	// Unwind returns up to limit frames, from a function with a stack pointer, whose callee has the return address pc.
	Unwind(tables Tables, pc, sp uint64, limit int) []Frame
}

// Tables has addresses from the runtime's moduledata: pcHeader, gofunc and minpc.
type Tables struct{ Lines, FuncData, FirstPC uint64 }

// Frame is a call that has a part of a stack to itself.
type Frame struct {
	// PC is where it will go on. Its frame is Size bytes from SP.
	PC, SP, Size uint64
	// Calls has the calls that were inlined at PC, the innermost first, and then the function itself.
	Calls []Call
}

// Call is a line of a function.
type Call struct {
	Function, File string
	Line           int
}

// Running is a node's process. Process is nil unless it is a Go program that was built for the simulator.
type Running struct {
	Node, Binary string
	Process      Process
}
