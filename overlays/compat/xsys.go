package compat

import (
	"regexp"
	"slices"
)

// Besides the Antithesis SDK, golang.org/x/sys is the only library that this package knows by name.
const (
	unixPath = "golang.org/x/sys/unix"
	cpuPath  = "golang.org/x/sys/cpu"
)

func targetsOf(importPath string) []Target {
	switch importPath {
	case unixPath:
		return []Target{linuxARM64}
	case cpuPath:
		// It describes the processor, which really is wasm. Its Linux files would probe for features of another.
		return []Target{wasip1}
	}
	return Targets
}

// entryPoint matches the declaration of one of x/sys/unix's assembly functions. They have files to themselves.
var entryPoint = regexp.MustCompile(`(?m)^func (Raw)?Syscall(6|NoError)?\([^{\n]*$`)

// routeToSyscall replaces the assembly entry points of x/sys/unix with package syscall's.
func routeToSyscall(files []*file) []*file {
	files = slices.DeleteFunc(files, func(f *file) bool { return entryPoint.Match(f.text) })
	const name = unixPath + "/seedfall_entry_points.go"
	return append(files, newFile(Source{Path: name, Name: name}, []byte(entryPoints)))
}

// Callers pass pointers to their stacks as uintptr, which a growing stack would leave dangling. So the first four
// are not wrappers but other names for syscall's functions, which never grow the stack. The compiler keeps the
// uintptr arguments of a function with no body alive. The last two have no counterpart in syscall, so they move
// their pointer arguments to the heap.
const entryPoints = `package unix

import (
	"syscall"
	_ "unsafe"
)

//go:linkname Syscall syscall.Syscall
func Syscall(trap, a1, a2, a3 uintptr) (r1, r2 uintptr, err syscall.Errno)

//go:linkname Syscall6 syscall.Syscall6
func Syscall6(trap, a1, a2, a3, a4, a5, a6 uintptr) (r1, r2 uintptr, err syscall.Errno)

//go:linkname RawSyscall syscall.RawSyscall
func RawSyscall(trap, a1, a2, a3 uintptr) (r1, r2 uintptr, err syscall.Errno)

//go:linkname RawSyscall6 syscall.RawSyscall6
func RawSyscall6(trap, a1, a2, a3, a4, a5, a6 uintptr) (r1, r2 uintptr, err syscall.Errno)

//go:uintptrescapes
func SyscallNoError(trap, a1, a2, a3 uintptr) (r1, r2 uintptr) {
	return rawResult(syscall.Syscall(trap, a1, a2, a3))
}

//go:uintptrescapes
func RawSyscallNoError(trap, a1, a2, a3 uintptr) (r1, r2 uintptr) {
	return rawResult(syscall.RawSyscall(trap, a1, a2, a3))
}

func rawResult(r1, r2 uintptr, err syscall.Errno) (uintptr, uintptr) {
	if err != 0 {
		return -uintptr(err), r2
	}
	return r1, r2
}
`
