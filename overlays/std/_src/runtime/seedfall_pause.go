// Pausing one goroutine. The engine chooses it at one of the rewriter's stops, by setting Shared.Pause and having
// asyncPreempt called.

package runtime

import "internal/runtime/syscall/linux"

// simPausing carries the arguments of simPause, since mcall takes none.
var simPausing struct{ pc, waiter uintptr }

// simPause runs on g0. The goroutine stays as if it had been preempted until the engine sends an EventDone.
func simPause(gp *g) {
	function, file, line := simCallBefore(simPausing.pc)
	if simHost(linux.CallPause, gp.goid, simText(function), simText(file), uint64(line), 0, 0, uint32(simPausing.waiter)) != linux.Parked {
		gogo(&gp.sched)
	}
	simParked++
	gp.waitreason = waitReasonPreempted
	gp.m.waitTraceBlockReason = traceBlockPreempted
	gp.m.waitTraceSkip = 0
	park_m(gp)
}

// simCallBefore returns where the call that returns to pc is. It passes over what was inlined from the standard library.
func simCallBefore(pc uintptr) (function, file string, line int) {
	f := findfunc(pc)
	if !f.valid() {
		return "", "", 0
	}
	inlined, frame := newInlineUnwinder(f, max(pc-1, f.entry()))
	for inlined.isInlined(frame) && simIsStandard(inlined.srcFunc(frame).name()) {
		frame = inlined.next(frame)
	}
	file, line = inlined.fileLine(frame)
	return inlined.srcFunc(frame).name(), file, line
}

func simIsStandard(function string) bool {
	for _, prefix := range [...]string{"sync.", "sync/", "internal/", "time.", "os.", "net.", "net/", "io.", "context.", "syscall."} {
		if len(function) > len(prefix) && function[:len(prefix)] == prefix {
			return true
		}
	}
	return false
}
