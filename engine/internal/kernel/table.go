package kernel

import (
	"slices"
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// Args are the arguments of a call.
type Args [6]uint64

// int reads an argument that C declares as int, such as a file descriptor.
func (a *Args) int(i int) int { return int(int32(a[i])) }

// handler serves one system call. Its value is ignored unless its error is 0.
type handler func(p *Process, a *Args) (int64, linux.Errno)

var table [len(linux.CallNames)]handler

// register enters a system call in the table, from an init function.
func register(name string, h handler) {
	number := slices.Index(linux.CallNames[:], name)
	if number < 0 || table[number] != nil {
		panic("kernel: unknown or repeated system call " + name)
	}
	table[number] = h
}

// returns is the handler of a call that has nothing to do but answer.
func returns(value int64, errno linux.Errno) handler {
	return func(*Process, *Args) (int64, linux.Errno) { return value, errno }
}

// Call serves a call from the goroutine that token stands for. It returns the result as the guest takes it, and
// the CPU time that the call took.
func (p *Process) Call(number uint32, a *Args, token uint32) (int64, plan.Duration) {
	if len(p.Console.diverted) > 0 && !Private(number) {
		flushDiverted(p)
	}
	p.caller, p.cost = token, callCost
	var value int64
	switch {
	case number >= abi.CallRefuel:
		p.cost = 0
		value = result(runtimeCall(p, number, a))
	case number == abi.CallSpawn:
		value = p.serve(callClone, sysSpawn, a)
	case int(number) < len(table) && table[number] != nil:
		value = p.serve(number, table[number], a)
	default:
		value = p.refuse(linux.CallNames[:], uint64(number))
	}
	return value, plan.Duration(p.cost)
}

// serve runs the handler of the call that has a number in linux.CallNames.
func (p *Process) serve(number uint32, h handler, a *Args) int64 {
	if p.Host.refusal.what != "" {
		p.Host.refusal.forgetUnlessCleanup(number)
	}
	p.retries.begin(number, a)
	value, errno := h(p, a)
	if len(p.Host.watches.unlinked) > 0 {
		p.notifier().reportDeleted()
	}
	return result(p.after(0, value, errno)) // It may be a turn of a tight loop.
}

// refuse answers a call that has no handler.
func (p *Process) refuse(names []string, number uint64) int64 {
	if number < uint64(len(names)) && names[number] != "" {
		p.Host.noteUnsupported(names[number])
	} else {
		p.Host.noteUnsupported("system call " + strconv.FormatUint(number, 10))
	}
	return result(0, linux.ENOSYS)
}

func result(value int64, errno linux.Errno) int64 {
	if errno != 0 {
		return -int64(errno)
	}
	return value
}
