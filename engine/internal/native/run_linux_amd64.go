package native

import (
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"
)

// Supported reports whether this host can run Code. Every CPU with BMI2 has the other instructions that it uses.
func Supported() bool {
	return cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT && cpu.X86.HasSSE41
}

// Text is Code that is ready to run.
type Text struct {
	*Code
	mapping []byte
	entry   *textRange
}

// textRange tells the handler of SIGSEGV where some Text is. It is free while its size is 0.
type textRange struct{ start, size atomic.Uintptr }

const maxTexts = 1024

var (
	texts   [maxTexts]textRange
	textsMu sync.Mutex
	// goHandler is the runtime's handler of SIGSEGV, which gets every fault that is not a guest's.
	goHandler uintptr //nolint:unused // onFault reads it.
)

// enter jumps to code with r15 at memory and rdx set to value, and returns what the code leaves in rax.
//
//go:noescape
func enter(code, memory, value uintptr) uintptr

// onFault is a signal handler, and faultHandler returns its address.
func onFault() //nolint:unused // The kernel calls it.
func faultHandler() uintptr

var handleFaults = sync.OnceValue(func() error {
	var action struct{ handler, flags, restorer, mask uintptr }
	sigaction := func(set, get unsafe.Pointer) error {
		if _, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGSEGV), uintptr(set), uintptr(get), 8, 0, 0); errno != 0 {
			return errno
		}
		return nil
	}
	if err := sigaction(nil, unsafe.Pointer(&action)); err != nil {
		return err
	}
	goHandler, action.handler = action.handler, faultHandler()
	return sigaction(unsafe.Pointer(&action), nil)
})

// Map makes the Code executable.
func (c *Code) Map() (*Text, error) {
	if err := handleFaults(); err != nil {
		return nil, err
	}
	const hugePage = 2 << 20
	mapping, err := unix.Mmap(-1, 0, (len(c.text)+hugePage-1)&^(hugePage-1), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // It is only advice.
	copy(mapping, c.text)
	if err := unix.Mprotect(mapping, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		return nil, errors.Join(err, unix.Munmap(mapping))
	}
	mapped := *c
	mapped.text = mapping[:len(c.text)]
	t := &Text{Code: &mapped, mapping: mapping}

	textsMu.Lock()
	defer textsMu.Unlock()
	for i := range texts {
		if texts[i].size.Load() == 0 {
			t.entry = &texts[i]
			t.entry.start.Store(t.Address())
			t.entry.size.Store(uintptr(len(mapping)))
			return t, nil
		}
	}
	return nil, errors.Join(errors.New("too many guests are loaded"), unix.Munmap(mapping))
}

// Address returns where the Text starts.
func (t *Text) Address() uintptr { return uintptr(unsafe.Pointer(&t.mapping[0])) }

// Close frees the Text.
func (t *Text) Close() error {
	t.entry.size.Store(0)
	return unix.Munmap(t.mapping)
}

// Run calls the guest's start, or its resume, and host whenever the guest makes its host call. If the guest traps,
// function is where, and otherwise it is -1.
func (t *Text) Run(c *Context, resume bool, host func() uint64) (trap Trap, function int) {
	base, memory, entry := t.Address(), uintptr(unsafe.Pointer(c))+uintptr(contextSize), t.start
	if resume {
		entry = t.resume
	}
	trap = Trap(enter(base+entryCall, memory, base+uintptr(entry)))
	for trap == hostCall {
		trap = Trap(enter(base+entryReturn, memory, uintptr(host())))
	}
	if trap == returned {
		return 0, -1
	}
	return trap, max(0, t.functionAt(int32(c.trapAt-base)))
}
