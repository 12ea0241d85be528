// The runtime's interface to the operating system, which here is the engine.

package runtime

import (
	"internal/runtime/syscall/linux"
	"unsafe"
)

// GOOS is what the rest of the program is told. The runtime's own uses are renamed to stock_GOOS.
const GOOS string = "linux"

// errno is the result of a WASI function, which stock declarations mention.
type errno = uint32

//go:wasmimport seedfall call
func simHost(number uint32, a1, a2, a3, a4, a5, a6 uint64, token uint32) int64

// simFuel returns the fuel that is left. The rewriter makes it a read of a global.
//
//go:wasmimport seedfall fuel
func simFuel() int64

//go:nosplit
func simShared() *linux.Shared {
	return (*linux.Shared)(add(nil, linux.SharedAddress))
}

// simCall makes one of the runtime's own calls, which never park. It does not grow the stack, so an argument may
// be an address on it.
//
//go:nosplit
func simCall(number uint32, a1, a2, a3 uintptr) int64 {
	return simHost(number, uint64(a1), uint64(a2), uint64(a3), 0, 0, 0, 0)
}

func osinit() {
	simCall(linux.CallHello, linux.Version, 0, 0)
	simShared().Running = uint32(uintptr(unsafe.Pointer(&m0.curg)))
	simShared().PreemptOffset = uint32(unsafe.Offsetof(g0.preempt))
	// Only the rewriter calls asyncPreempt, so the linker has to be given a reason to keep it.
	simKeep = asyncPreempt
	simOfferLook()
	stock_osinit()
	simShared().Random = uint32(uintptr(unsafe.Pointer(&m0.chacha8)))
	simShared().CheapRandom = uint32(uintptr(unsafe.Pointer(&m0.cheaprand)))
	if uintptr(simShared().Marks) < firstmoduledata.end {
		throw("seedfall: the marks of coverage overlap the program's data")
	}
	bloc = memRound(uintptr(simShared().MarksEnd))
}

var simKeep func()

//go:nosplit
func exit(code int32) {
	simCall(linux.CallExit, uintptr(code), uintptr(getg().m.dying), 0)
}

//go:nosplit
func write1(fd uintptr, p unsafe.Pointer, n int32) int32 {
	if fd == 2 {
		return int32(simCall(linux.CallPrint, uintptr(p), uintptr(n), 0))
	}
	// debug.SetCrashOutput and debug.WriteHeapDump name a file, but a dying runtime cannot wait for a disk.
	return n
}

// usleep spins, as it is called only to wait for other threads, of which there are none.
//
//go:nosplit
func usleep(usec uint32) {
	for end := nanotime() + int64(usec)*1000; nanotime() < end; {
	}
}

func readRandom(r []byte) int {
	return int(simCall(linux.CallRandom, uintptr(unsafe.Pointer(&r[0])), uintptr(len(r)), 0))
}

func goenvs() {
	argslice = simStrings(0)
	envs = simStrings(1)
}

func simStrings(environment uintptr) []string {
	text := make([]byte, simCall(linux.CallStrings, environment, 0, 0))
	simCall(linux.CallStrings, environment, uintptr(unsafe.Pointer(&text[0])), uintptr(len(text)))
	var list []string
	start := 0
	for i, c := range text {
		if c == 0 {
			list = append(list, string(text[start:i]))
			start = i + 1
		}
	}
	return list
}

//go:nosplit
func nanotime1() int64 {
	s := simShared()
	return s.MonotonicStart + linux.Drifted(s.FuelEnd-simFuel()*s.FuelCost, s.MonotonicDrift)
}

func walltime() (sec int64, nsec int32) {
	s := simShared()
	t := s.WallEnd - simFuel()*s.WallCost>>linux.WallShift
	return t / 1e9, int32(t % 1e9)
}

// sbrk asks the engine for memory instead of using memory.grow, since mappings lie above the heap.
func sbrk(n uintptr) unsafe.Pointer {
	start := bloc
	end := start + memRound(n)
	if end < start || end > blocMax && simCall(linux.CallGrow, end, 0, 0) < 0 {
		return nil
	}
	bloc, blocMax = end, max(end, blocMax)
	return add(nil, start)
}
