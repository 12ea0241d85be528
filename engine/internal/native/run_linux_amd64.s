#include "go_asm.h"
#include "textflag.h"

// func enter(code, memory, value uintptr) uintptr
TEXT ·enter(SB), NOSPLIT, $0-32
	MOVQ code+0(FP), AX
	MOVQ memory+8(FP), R15
	MOVQ value+16(FP), DX
	CALL AX
	MOVQ AX, ret+24(FP)
	RET

// The offsets of three registers in Linux's ucontext_t, and of the address in its siginfo_t.
#define SAVED_RDX 136
#define SAVED_RCX 152
#define SAVED_RIP 168
#define FAULT_ADDRESS 16

// onFault is called by the kernel with a siginfo_t in SI and a ucontext_t in DX. If a guest faulted, it resumes
// at the start of its Text.
TEXT ·onFault(SB), NOSPLIT|NOFRAME, $0-0
	LEAQ ·texts(SB), R8
	MOVQ $const_maxTexts, R9

search:
	MOVQ 8(R8), R10
	MOVQ 0(R8), R11
	MOVQ SAVED_RIP(DX), CX
	SUBQ R11, CX
	CMPQ CX, R10
	JCS  guest
	ADDQ $16, R8
	DECQ R9
	JNZ  search
	MOVQ ·goHandler(SB), CX
	JMP  CX

guest:
	ADDQ R11, CX
	MOVQ CX, SAVED_RDX(DX)
	MOVQ FAULT_ADDRESS(SI), CX
	MOVQ CX, SAVED_RCX(DX)
	MOVQ R11, SAVED_RIP(DX)
	RET

// func faultHandler() uintptr
TEXT ·faultHandler(SB), NOSPLIT, $0-8
	LEAQ ·onFault(SB), AX
	MOVQ AX, ret+0(FP)
	RET
