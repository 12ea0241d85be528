package ptrace

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// placement keeps the Tracer's thread and the task that it resumes on one CPU. Only one of them runs at a time, and left
// alone Linux would wake each on another, idle CPU, which costs several times as much as a switch. Where the host refuses,
// all is only slower.
type placement struct {
	allowed unix.CPUSet
	cpu     int
	resumes uint
}

const (
	unbound = -1
	// stay is the number of resumes after which Linux may choose another CPU, as it will if this one is shared.
	stay = 4096
)

func (p *placement) start() {
	_ = unix.SchedGetaffinity(0, &p.allowed)
	p.cpu = unbound
}

// bring comes before each resume.
func (p *placement) bring(t *task) {
	switch p.resumes++; {
	case p.resumes%stay == 0:
		_ = unix.SchedSetaffinity(0, &p.allowed)
		p.cpu = unbound
		return
	case p.cpu == unbound:
		var cpu uint32
		_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
		p.cpu = int(cpu)
		p.bind(0)
	}
	if t.cpu != p.cpu && t.pid != 0 {
		t.cpu = p.cpu
		p.bind(t.pid)
	}
}

func (p *placement) bind(pid int) {
	var one unix.CPUSet
	one.Set(p.cpu)
	_ = unix.SchedSetaffinity(pid, &one)
}
