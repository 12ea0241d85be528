package amd64

import (
	"debug/elf"
	"encoding/binary"
	"sync"
	"unsafe"
)

// This file has the vDSO: the library through which a program reads a clock with no system call.

// VDSOSize is the size of the library, and so the offset of the page after it, which starts with its Clocks.
const VDSOSize = 4096

// Clocks is what the vDSO reads. Each reading takes one from Left, and gives a clock's nanoseconds less what is then left.
// With none left, it makes the system call.
type Clocks struct{ Wall, Monotonic, Left int64 }

const (
	vdsoCodeAt = 0x400

	vdsoClockGettime = "" +
		"\x83\xff\x01\x77\x13" + //           cmp edi, 1; ja slow
		"\x89\xf9\xe8\x44\x00\x00\x00" + //   mov ecx, edi; call read
		"\x78\x0a" + //                       js slow
		"\x48\x89\x06\x48\x89\x56\x08" + //   mov [rsi], rax; mov [rsi+8], rdx
		"\x31\xc0\xc3" + //                   xor eax, eax; ret
		"\xb8\xe4\x00\x00\x00\x0f\x05\xc3" // slow: mov eax, 228; syscall; ret

	vdsoGettimeofday = "" +
		"\x48\x85\xf6\x75\x23" + //           test rsi, rsi; jnz slow
		"\x48\x85\xff\x74\x1e" + //           test rdi, rdi; jz slow
		"\x31\xc9\xe8\x1f\x00\x00\x00" + //   xor ecx, ecx; call read
		"\x78\x15\x48\x89\x07" + //           js slow; mov [rdi], rax
		"\x48\x69\xc2\xd3\x4d\x62\x10" + //   imul rax, rdx, 2**38/1000 + 1
		"\x48\xc1\xe8\x26" + //               shr rax, 38
		"\x48\x89\x47\x08\x31\xc0\xc3" + //   mov [rdi+8], rax; xor eax, eax; ret
		"\xb8\x60\x00\x00\x00\x0f\x05\xc3" // slow: mov eax, 96; syscall; ret

	// vdsoRead gives clock number RCX as seconds in RAX and nanoseconds in RDX, or else sets the sign flag.
	vdsoRead = "" +
		"\x4c\x8d\x05\xa9\x0b\x00\x00" + //     lea r8, [the Clocks]
		"\x49\xff\x48\x10\x78\x15" + //         dec [r8+16]; js end
		"\x49\x8b\x04\xc8\x49\x2b\x40\x10" + // mov rax, [r8+8*rcx]; sub rax, [r8+16]
		"\x31\xd2\xb9\x00\xca\x9a\x3b" + //     xor edx, edx; mov ecx, 1e9
		"\x48\xf7\xf1\x48\x85\xc0" + //         div rcx; test rax, rax
		"\xc3" //                               end: ret
)

// vdsoTables is all of the library but its code.
type vdsoTables struct {
	Header   elf.Header64
	Segments [2]elf.Prog64
	Dynamic  [10]elf.Dyn64
	Symbols  [3]elf.Sym64
	// Hash has one bucket, with both symbols.
	Hash     [6]uint32
	Versions [4]uint16
	// Version is an Elf64_Verdef and its Elf64_Verdaux.
	Version struct {
		Revision, Flags, Index, Count uint16
		Hash, Aux, Next, Name, _      uint32
	}
	Names [68]byte
}

// VDSO returns the library's ELF file, which is also how it lies in memory.
var VDSO = sync.OnceValue(func() []byte {
	const versionIndex, versionHash, verdefSize = 2, 0x3ae75f6, 20
	var t vdsoTables
	end := 1
	name := func(text string) uint32 {
		start := end
		end += copy(t.Names[end:], text) + 1
		return uint32(start)
	}
	function := func(text string, offset int) elf.Sym64 {
		return elf.Sym64{Name: name(text), Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC), Shndx: 1, Value: uint64(vdsoCodeAt + offset)}
	}
	entry := func(tag elf.DynTag, value uintptr) elf.Dyn64 { return elf.Dyn64{Tag: int64(tag), Val: uint64(value)} }

	t.Header = elf.Header64{
		Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
		Type:  uint16(elf.ET_DYN), Machine: uint16(elf.EM_X86_64), Version: uint32(elf.EV_CURRENT), Ehsize: uint16(unsafe.Sizeof(t.Header)),
		Phoff: uint64(unsafe.Offsetof(t.Segments)), Phentsize: uint16(unsafe.Sizeof(t.Segments[0])), Phnum: uint16(len(t.Segments)),
	}
	dynamic, size := uint64(unsafe.Offsetof(t.Dynamic)), uint64(unsafe.Sizeof(t.Dynamic))
	t.Segments = [2]elf.Prog64{
		{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Filesz: VDSOSize, Memsz: VDSOSize, Align: VDSOSize},
		{Type: uint32(elf.PT_DYNAMIC), Flags: uint32(elf.PF_R), Off: dynamic, Vaddr: dynamic, Filesz: size, Memsz: size, Align: 8},
	}
	t.Dynamic = [10]elf.Dyn64{
		entry(elf.DT_SONAME, uintptr(name("linux-vdso.so.1"))), entry(elf.DT_HASH, unsafe.Offsetof(t.Hash)),
		entry(elf.DT_STRTAB, unsafe.Offsetof(t.Names)), entry(elf.DT_STRSZ, unsafe.Sizeof(t.Names)),
		entry(elf.DT_SYMTAB, unsafe.Offsetof(t.Symbols)), entry(elf.DT_SYMENT, elf.Sym64Size),
		entry(elf.DT_VERSYM, unsafe.Offsetof(t.Versions)), entry(elf.DT_VERDEF, unsafe.Offsetof(t.Version)), entry(elf.DT_VERDEFNUM, 1),
	}
	t.Symbols = [3]elf.Sym64{{}, function("__vdso_clock_gettime", 0), function("__vdso_gettimeofday", len(vdsoClockGettime))}
	t.Hash, t.Versions = [6]uint32{1, 3, 1, 0, 2, 0}, [4]uint16{0, versionIndex, versionIndex}
	v := &t.Version
	v.Revision, v.Index, v.Count, v.Hash, v.Aux, v.Name = 1, versionIndex, 1, versionHash, verdefSize, name("LINUX_2.6")

	page := make([]byte, VDSOSize)
	_, _ = binary.Encode(page[:vdsoCodeAt], binary.LittleEndian, &t) // They fit.
	copy(page[vdsoCodeAt:], vdsoClockGettime+vdsoGettimeofday+vdsoRead)
	return page
})
