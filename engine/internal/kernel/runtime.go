package kernel

import (
	"fmt"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/overlays/abi"
)

// Private reports whether a call concerns only the process itself. Such a call need not wait for the rest of the
// world, and must not, since the runtime makes it where it cannot be suspended.
func Private(number uint32) bool {
	return number >= abi.CallRefuel && number != abi.CallPoll && number != abi.CallExit
}

// runtimeCall serves the calls of package abi.
func runtimeCall(p *Process, number uint32, a *Args) (int64, linux.Errno) {
	switch number {
	case abi.CallHello:
		if a[0] != abi.Version {
			p.End.giveUp(fmt.Sprintf("the guest was built for version %d of the engine's interface, not %d", a[0], abi.Version))
		}
		return 0, 0
	case abi.CallGrow:
		return 0, growHeap(p, a[0])
	case abi.CallStrings:
		return copyStrings(p, a[0] != 0, a[1], a[2])
	case abi.CallRandom:
		return sysGetrandom(p, a)
	case abi.CallPrint:
		b, errno := p.Memory.bytes(a[0], a[1])
		if p.family.parent != initPID && !isConsole(&p.fds, stderr) {
			return p.Console.divert(b), errno
		}
		return p.Console.print(p.Host, &p.cost, runtimeErr, b), errno
	case abi.CallExit:
		cause := Exited
		if a[1] != 0 {
			cause = Crashed
		}
		p.End.set(End{Cause: cause, Code: int(uint8(a[0]))})
		return 0, 0
	case abi.CallWatch:
		return 0, watch(p, a.int(0), uint32(a[1]))
	case abi.CallUnwatch:
		p.fds.unwatch(a.int(0))
		return 0, 0
	case abi.CallHandle:
		return 0, p.signals.set(a[0], a[1])
	case abi.CallPoll:
		return p.waits.collect(p.Memory, &p.fds, a[0], a[1])
	}
	return 0, linux.ENOSYS
}

func copyStrings(p *Process, environment bool, addr, size uint64) (int64, linux.Errno) {
	list := p.args
	if environment {
		list = p.environ
	}
	text := strings.Join(list, "\x00") + "\x00"
	p.cost.addBytes(len(text))
	b, errno := p.Memory.bytes(addr, size)
	copy(b, text)
	return int64(len(text)), errno
}
