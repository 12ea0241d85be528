package amd64

import "unsafe"

// SignalInfo is siginfo_t.
type SignalInfo struct {
	Signal, Errno, Code, _ int32
	// Source is the sender's pid and uid, a timer's id and overruns, or the address of a fault.
	Source uint64
	// Value is what sigqueue or a timer sends along, or the status of a child.
	Value uint64
	_     [12]uint64
}

// Stack is stack_t.
type Stack struct {
	Base     uint64
	Flags, _ int32
	Size     uint64
}

// Holds reports whether a stack pointer is on the stack.
func (s Stack) Holds(sp uint64) bool { return sp > s.Base && sp-s.Base <= s.Size }

// SignalFrame is struct rt_sigframe: what a handler finds on its stack.
type SignalFrame struct {
	Restorer uint64
	Context  Context
	Info     SignalInfo
}

// Context is struct ucontext.
type Context struct {
	Flags, _ uint64
	Stack    Stack
	general  [18]uint64
	segments uint64
	_, _, _  uint64
	// FaultAddr is CR2, and FPU the address of the saved FPU.
	FaultAddr, FPU uint64
	_              [8]uint64
	Mask           uint64
}

// inContext lists the registers in the order of a Context.
func (r *Registers) inContext() [18]*uint64 {
	return [...]*uint64{
		&r.R8, &r.R9, &r.R10, &r.R11, &r.R12, &r.R13, &r.R14, &r.R15, &r.DI, &r.SI, &r.BP, &r.BX, &r.DX, &r.AX, &r.CX, &r.SP, &r.IP, &r.Flags,
	}
}

// Bits of Registers.Flags.
const (
	trapFlag      = 0x100
	directionFlag = 0x400
	resumeFlag    = 0x10000
	// userFlags are those that a program can set.
	userFlags = 0x40dd5
)

// redZone is the part of the stack below its pointer that a function may use.
const redZone = 128

// PlaceFrame returns where a signal's frame and the FPU go, on the stack in use or at the top of another.
func PlaceFrame(sp uint64, other *Stack) (frame, fpu uint64) {
	if sp -= redZone; other != nil {
		sp = other.Base + other.Size
	}
	fpu = (sp - uint64(len(FPU{}))) &^ 63
	return (fpu-uint64(unsafe.Sizeof(SignalFrame{})))&^15 - 8, fpu
}

// Enter saves the registers in a frame that is to be stored at addr, and points them at a handler.
func (f *SignalFrame) Enter(r *Registers, addr, handler uint64) {
	r.Flags &^= resumeFlag
	for i, register := range r.inContext() {
		f.Context.general[i] = *register
	}
	f.Context.segments = r.CS | r.SS<<48
	r.DI, r.SI, r.DX = uint64(f.Info.Signal), addr+uint64(unsafe.Offsetof(f.Info)), addr+uint64(unsafe.Offsetof(f.Context))
	r.AX, r.SP, r.IP, r.Flags = 0, addr, handler, r.Flags&^(directionFlag|trapFlag)
}

// Restore undoes Enter, with any changes that the handler has made.
func (c *Context) Restore(r *Registers) {
	flags := r.Flags
	for i, register := range r.inContext() {
		*register = c.general[i]
	}
	r.Flags = flags&^userFlags | r.Flags&userFlags
}
