package amd64

import "encoding/binary"

// Registers is Linux's struct user_regs_struct.
type Registers struct {
	R15, R14, R13, R12, BP, BX, R11, R10, R9, R8, AX, CX, DX, SI, DI uint64
	// Number is that of the system call in progress.
	Number                uint64
	IP, CS, Flags, SP, SS uint64
	FSBase, GSBase        uint64
	DS, ES, FS, GS        uint64
}

// Args returns the arguments of the system call in progress.
func (r *Registers) Args() [6]uint64 { return [6]uint64{r.DI, r.SI, r.DX, r.R10, r.R8, r.R9} }

// Repeat makes the thread make its system call again.
func (r *Registers) Repeat() {
	const syscallLength = 2
	r.AX, r.IP = r.Number, r.IP-syscallLength
}

// FPU is the x87 and SSE state, as FXSAVE lays it out. The CPU that programs are shown has no more.
type FPU [512]byte

// Normalize clears what differs from one make of CPU to another, and what the host would refuse to load.
func (f *FPU) Normalize() {
	const lastInstruction, control, controlMask, end = 6, 24, 28, 416
	clear(f[lastInstruction:control])
	clear(f[control+2 : controlMask])
	binary.LittleEndian.PutUint32(f[controlMask:], 0xffff)
	clear(f[end:])
}

// ShowsFlags reports whether the instruction that starts with some bytes is SYSCALL, PUSHF or POPF.
func ShowsFlags(code [2]byte) bool {
	const pushFlags, popFlags, shortOperand = 0x9c, 0x9d, 0x66
	opcode := code[0]
	if opcode == shortOperand {
		opcode = code[1]
	}
	return code == [2]byte{0x0f, 0x05} || opcode == pushFlags || opcode == popFlags
}
