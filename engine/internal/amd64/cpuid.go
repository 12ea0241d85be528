package amd64

import (
	"bytes"
	"encoding/binary"
)

// Programs are shown one CPU on every host: x86-64-v2, with AES and carry-less multiplication. It lacks RDRAND, which no
// seed decides, and AVX, whose state differs in size from host to host. It calls itself an AMD, since glibc then learns the
// sizes of caches with a few questions and not hundreds, each of which is a trap.
const (
	// Features is EDX of leaf 1, which Linux also passes as AT_HWCAP: up to CMOV, PAT, CLFLUSH, MMX, FXSR, SSE and SSE2.
	Features = 0x078bfbff
	// MoreFeatures is ECX of leaf 1: SSE3, PCLMULQDQ, SSSE3, CMPXCHG16B, SSE4.1, SSE4.2, POPCNT and AES.
	MoreFeatures = 1<<0 | 1<<1 | 1<<9 | 1<<13 | 1<<19 | 1<<20 | 1<<23 | 1<<25
	// Name is the CPU's brand.
	Name = "seedfall x86-64-v2"
	// CyclesPerNanosecond is the rate of the time stamp counter.
	CyclesPerNanosecond = 2
)

const extended = 0x8000_0000

// cpuid returns EAX, EBX, ECX and EDX.
func cpuid(leaf uint32) (out [4]uint32) {
	const auth, enti, camd = 0x68747541, 0x69746e65, 0x444d4163
	switch leaf {
	case 0:
		return [4]uint32{1, auth, camd, enti}
	case 1:
		const family16, lineOf64 = 0x00100f00, 8 << 8
		return [4]uint32{family16, 1<<16 | lineOf64, MoreFeatures, Features}
	case extended:
		return [4]uint32{extended + 8, auth, camd, enti}
	case extended + 1:
		const lahf, syscall, noExecute, longMode = 1, 1 << 11, 1 << 20, 1 << 29
		return [4]uint32{2: lahf, 3: syscall | noExecute | longMode}
	case extended + 2, extended + 3, extended + 4:
		var brand [48]byte
		copy(brand[:], Name)
		for i := range out {
			out[i] = binary.LittleEndian.Uint32(brand[16*int(leaf-extended-2)+4*i:])
		}
	case extended + 5: // Two caches of 32 KiB.
		return [4]uint32{2: 0x20080140, 3: 0x20080140}
	case extended + 6: // One of 512 KiB, and one of 8 MiB.
		return [4]uint32{2: 0x02006140, 3: 0x00408140}
	case extended + 8: // 48 bits of addresses.
		return [4]uint32{0x3030}
	}
	return out
}

// Emulate does what the instruction at the start of code would, if that is one that the host has been told to trap: one
// that reads the time stamp counter, or CPUID.
func Emulate(r *Registers, code []byte, nanoseconds int64) (done bool) {
	const cpuidCode, rdtsc, rdtscp = "\x0f\xa2", "\x0f\x31", "\x0f\x01\xf9"
	cycles := uint64(nanoseconds) * CyclesPerNanosecond
	switch {
	case bytes.HasPrefix(code, []byte(cpuidCode)):
		out := cpuid(uint32(r.AX))
		r.AX, r.BX, r.CX, r.DX, r.IP = uint64(out[0]), uint64(out[1]), uint64(out[2]), uint64(out[3]), r.IP+uint64(len(cpuidCode))
	case bytes.HasPrefix(code, []byte(rdtsc)):
		r.AX, r.DX, r.IP = cycles&(1<<32-1), cycles>>32, r.IP+uint64(len(rdtsc))
	case bytes.HasPrefix(code, []byte(rdtscp)):
		r.AX, r.DX, r.CX, r.IP = cycles&(1<<32-1), cycles>>32, 0, r.IP+uint64(len(rdtscp))
	default:
		return false
	}
	return true
}
