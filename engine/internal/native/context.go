package native

import (
	"unsafe"

	"github.com/seedfall/seedfall/engine/internal/ir"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// Context is what the host and the code share. It lies just below a guest's memory, where no address of the guest's
// can reach, and the native stack grows down from it.
type Context struct {
	// Probes are the further globals of a guest that has them. They come first, as the rest must be within a short offset.
	Probes [wasm.ProbeGlobals]uint64

	hostStack, hostFrame, guestStack, trapAt uintptr
	// Size is the size of memory. Nothing beyond it may be mapped, up to Reach.
	Size uint64
	// Arguments are those of the host call in progress.
	Arguments [ir.MaxArguments]uint64
	Globals   [wasm.Globals]uint64
}

const (
	// Reach is how far from the start of memory the code can point: an address and an offset of 32 bits each.
	Reach = 8<<30 + 64<<10
	// StackSize is the room that a Context and the stack need below memory, with something unmapped below that. A
	// goroutine's native frames are unwound at least once a quantum, so they stay far smaller.
	StackSize = 64 << 20

	contextSize      = int32(unsafe.Sizeof(Context{}))
	offsetHostStack  = unsafe.Offsetof(Context{}.hostStack)
	offsetHostFrame  = unsafe.Offsetof(Context{}.hostFrame)
	offsetGuestStack = unsafe.Offsetof(Context{}.guestStack)
	offsetTrapAt     = unsafe.Offsetof(Context{}.trapAt)
	offsetSize       = unsafe.Offsetof(Context{}.Size)

	globalSP, globalFuel = wasm.GlobalSP, wasm.GlobalFuel
)

// ContextIn returns the Context at the end of the StackSize bytes below a memory.
func ContextIn(below []byte) *Context {
	return (*Context)(unsafe.Pointer(&below[len(below)-int(contextSize)]))
}

func contextAt(offset uintptr) operand { return at(regMemory, int32(offset)-contextSize) }
func argumentAt(i int) operand         { return contextAt(unsafe.Offsetof(Context{}.Arguments) + 8*uintptr(i)) }

func globalAt(i int) operand {
	if i >= wasm.Globals {
		return contextAt(unsafe.Offsetof(Context{}.Probes) + 8*uintptr(i-wasm.Globals))
	}
	return contextAt(unsafe.Offsetof(Context{}.Globals) + 8*uintptr(i))
}

// Trap is something that wasm forbids.
type Trap int

// The traps.
const (
	OutOfBounds Trap = iota
	Unreachable
	DivisionByZero
	Overflow
	BadCall
	WrongType
	StackOverflow
	trapKinds
)

// String uses wazero's words, since they reach a result.
func (t Trap) String() string {
	return [...]string{
		"out of bounds memory access", "unreachable", "integer divide by zero", "integer overflow",
		"invalid table access", "indirect call type mismatch", "stack overflow",
	}[t]
}

// In describes a trap in a function. Where the stack ends depends on the compiler, so an overflow names none.
func (t Trap) In(function string) string {
	if t == StackOverflow {
		return t.String()
	}
	return t.String() + " in " + function
}
