package kernel

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file reads a Linux program for amd64, and lays it out in a new address space. No address is random.

const (
	// relocatedBase is where a position-independent program goes. No segment of any reaches past maxSegmentEnd.
	relocatedBase = 0x5555_5555_4000
	maxSegmentEnd = 1 << 40
	maxSegments   = 128

	stackTop = amd64.Top - disk.PageSize
	// The stack is as large as RLIMIT_STACK, within these bounds.
	minStack, maxStack = 2 * maxArgumentBytes, 1 << 30
)

// elfFile is a program or a dynamic linker whose headers have been checked.
type elfFile struct {
	ino    disk.Ino
	header elf.Header64
	// segments are those to load, which lie between the addresses low and high.
	segments        []elf.Prog64
	low, high       uint64
	interpreter     string
	executableStack bool
}

func readELF(d *disk.Disk, ino disk.Ino, path string) (*elfFile, *execError) {
	refuse := func(cause string) (*elfFile, *execError) { return nil, &execError{linux.ENOEXEC, path, cause} }
	f := &elfFile{ino: ino, low: maxSegmentEnd}
	h := &f.header
	read := func(offset uint64, into []byte) bool {
		return offset < disk.MaxFileSize && d.Read(ino, int64(offset), into) == len(into)
	}
	switch {
	case !read(0, bytesOf(h)) || string(h.Ident[:len(elf.ELFMAG)]) != elf.ELFMAG:
		return refuse("is neither a Linux program nor a script that starts with #!")
	case elf.Machine(h.Machine) != elf.EM_X86_64 || elf.Class(h.Ident[elf.EI_CLASS]) != elf.ELFCLASS64:
		return refuse(fmt.Sprintf("is built for %s, and an image must be for linux/amd64",
			strings.ToLower(strings.TrimPrefix(elf.Machine(h.Machine).String(), "EM_"))))
	case elf.Type(h.Type) != elf.ET_EXEC && elf.Type(h.Type) != elf.ET_DYN || h.Phnum > maxSegments || uintptr(h.Phentsize) != unsafe.Sizeof(elf.Prog64{}):
		return refuse("is an ELF file, but not a program")
	}
	for i := range uint64(h.Phnum) {
		var s elf.Prog64
		if !read(h.Phoff+i*uint64(h.Phentsize), bytesOf(&s)) {
			return refuse("is cut short")
		}
		switch elf.ProgType(s.Type) {
		case elf.PT_LOAD:
			if max(s.Vaddr, s.Memsz, s.Off) >= maxSegmentEnd/2 || s.Filesz > s.Memsz || (s.Vaddr-s.Off)%disk.PageSize != 0 {
				return refuse("has a segment that cannot be loaded")
			}
			f.segments = append(f.segments, s)
			f.low, f.high = min(f.low, s.Vaddr&^(disk.PageSize-1)), max(f.high, wholePages(s.Vaddr+s.Memsz))
		case elf.PT_INTERP:
			name := make([]byte, min(s.Filesz, pathMax))
			if !read(s.Off, name) {
				return refuse("is cut short")
			}
			f.interpreter, _, _ = strings.Cut(string(name), "\x00")
		case elf.PT_GNU_STACK:
			f.executableStack = elf.ProgFlag(s.Flags)&elf.PF_X != 0
		default:
		}
	}
	if f.low >= f.high || !f.relocatable() && f.low < lowestAddress {
		return refuse("has a segment that cannot be loaded")
	}
	return f, nil
}

func (f *elfFile) relocatable() bool { return elf.Type(f.header.Type) == elf.ET_DYN }

// load maps the segments, from base on if the file can be relocated. It returns how far they have been moved.
func (f *elfFile) load(l layout, base uint64) (bias uint64) {
	if f.relocatable() {
		bias = base - f.low
	}
	for _, s := range f.segments {
		protection := 0
		for flag, bit := range [...]int{elf.PF_X: amd64.Execute, elf.PF_W: amd64.Write, elf.PF_R: amd64.Read} {
			if int(s.Flags)&flag != 0 {
				protection |= bit
			}
		}
		start, dataEnd := (bias+s.Vaddr)&^(disk.PageSize-1), bias+s.Vaddr+s.Filesz
		zeros := start
		if s.Filesz > 0 {
			zeros = wholePages(dataEnd)
			l.placeCopy(region{addr: start, size: zeros - start, protection: protection, offset: s.Off &^ (disk.PageSize - 1)}, f.ino)
			if s.Memsz > s.Filesz && protection&amd64.Write != 0 && dataEnd < zeros {
				l.task.Write(amd64.Span{Addr: dataEnd, Data: make([]byte, zeros-dataEnd)})
			}
		}
		if end := wholePages(bias + s.Vaddr + s.Memsz); end > zeros {
			l.place(region{addr: zeros, size: end - zeros, protection: protection})
		}
	}
	return bias
}

// headersAt returns the address of the program headers, before relocation.
func (f *elfFile) headersAt() uint64 {
	for _, s := range f.segments {
		if f.header.Phoff-s.Off < s.Filesz {
			return s.Vaddr + f.header.Phoff - s.Off
		}
	}
	return 0
}

// loadProgram fills the empty address space of a thread, and points it at the first instruction.
func loadProgram(t *Thread, next *program) {
	p, l, main := t.process, t.layout(), next.main
	stack := region{size: wholePages(min(max(p.limits.get(limitStack).Current, minStack), maxStack)), protection: amd64.Read | amd64.Write}
	if stack.addr, stack.name = stackTop-stack.size, "[stack]"; main.executableStack {
		stack.protection |= amd64.Execute
	}
	l.place(stack)
	p.Host.native.vdso.place(l)
	bias := main.load(l, relocatedBase)
	l.heapStart, l.heapEnd = bias+main.high, bias+main.high
	entry, linker := bias+main.header.Entry, uint64(0)
	if f := next.interpreter; f != nil {
		base, _ := l.findRoom(f.high - f.low) // Each of the two is much smaller than the address space.
		linker = f.load(l, base)
		entry = linker + f.header.Entry
	}

	// The keys of the auxiliary vector.
	const (
		headers, headerSize, headerCount, pageSize, linkerBase, programEntry = 3, 4, 5, 6, 7, 9
		uid, euid, gid, egid, platform, features, clockRate                  = 11, 12, 13, 14, 15, 16, 17
		secure, random, execName, library                                    = 23, 25, 31, 33
	)
	var seed [16]byte
	p.random.Fill(seed[:])
	pointers, data := packStrings(slices.Concat([]string{string(seed[:]), "x86_64"}, next.args, next.environ, []string{next.path}))
	args, environ := pointers[2:][:len(next.args)], pointers[2+len(next.args):][:len(next.environ)]
	user := &p.user
	words := slices.Concat([]uint64{uint64(len(args))}, args, []uint64{0}, environ, []uint64{
		0, headers, bias + main.headersAt(), headerSize, uint64(main.header.Phentsize), headerCount, uint64(main.header.Phnum),
		pageSize, disk.PageSize, linkerBase, linker, programEntry, bias + main.header.Entry,
		uid, uint64(user.uid.real), euid, uint64(user.uid.effective), gid, uint64(user.gid.real), egid, uint64(user.gid.effective),
		secure, uint64(cBool(user.uid.real != user.uid.effective || user.gid.real != user.gid.effective)),
		platform, pointers[1], features, amd64.Features, clockRate, uint64(plan.Second / clockTick),
		random, pointers[0], execName, pointers[len(pointers)-1], library, vdsoAt, 0, 0,
	})
	vector, _ := binary.Append(nil, binary.LittleEndian, words) // They have a fixed size.
	r := t.task.Registers()
	r.IP, r.SP = entry, (pointers[0]-uint64(len(vector)))&^15
	l.task.Write(amd64.Span{Addr: r.SP, Data: vector}, amd64.Span{Addr: pointers[0], Data: data})
}

// packStrings lays out strings, each with a NUL, to end at the top of the stack.
func packStrings(list []string) (addresses []uint64, data []byte) {
	data = []byte(strings.Join(list, "\x00") + strings.Repeat("\x00", 9))
	at := stackTop - uint64(len(data))
	for _, text := range list {
		addresses, at = append(addresses, at), at+uint64(len(text))+1
	}
	return addresses, data
}
