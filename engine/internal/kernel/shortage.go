package kernel

import (
	"strings"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the faults that leave a machine short of descriptors or of memory.

// descriptorShortage holds a process to the descriptors that it had when the shortage began. Closing one makes room for
// another.
type descriptorShortage struct {
	// faults counts those in force. With none, the rest means nothing.
	faults int
	// descriptors bounds those of the process, with EMFILE, and files what they are open on, with ENFILE.
	descriptors, files int
}

// UseUpDescriptors leaves the process no more descriptors than it has, or with ofMachine no more open files. That
// lasts until there has been a FreeDescriptors for each.
func (p *Process) UseUpDescriptors(ofMachine bool) {
	s := &p.fds.shortage
	if s.faults++; s.faults == 1 {
		s.descriptors, s.files = maxDescriptors+1, maxDescriptors+1
	}
	if ofMachine {
		s.files = min(s.files, p.fds.files)
	} else {
		s.descriptors = min(s.descriptors, p.fds.used)
	}
}

// FreeDescriptors undoes one UseUpDescriptors, and reports whether that was the last.
func (p *Process) FreeDescriptors() bool {
	p.fds.shortage.faults--
	return p.fds.shortage.faults == 0
}

// refusal returns the error that a shortage gives for one more descriptor, on a new file or on one that is open.
func (t *descriptorTable) refusal(newFile bool) linux.Errno {
	switch s := &t.shortage; {
	case s.faults == 0:
	case t.used >= s.descriptors:
		return linux.EMFILE
	case newFile && t.files >= s.files:
		return linux.ENFILE
	}
	return 0
}

// refuseOpen returns the error that a shortage gives for opening the path at addr.
func refuseOpen(p *Process, addr uint64) linux.Errno {
	errno := p.fds.refusal(true)
	if errno == 0 {
		return 0
	}
	switch path, _ := p.Memory.cString(addr); {
	case path == ChannelPath: // Without it, the program's assertions would go unheard.
		return 0
	case !strings.HasPrefix(path, "/etc/"): // The standard library opens those behind a program's back.
		p.SawIOError = true
	}
	return errno
}

// memoryShortage holds the heap of any process on a machine to a size, on pain of death.
type memoryShortage struct {
	// faults counts those in force. With none, the ceiling means nothing.
	faults  int
	ceiling uint64
}

// HeapSize returns the most memory that the process has needed, not counting its mappings.
// That of a native program depends on the host, so it is given a made-up size.
func (p *Process) HeapSize() plan.Size {
	if p.native != nil {
		return 16 * plan.MiB
	}
	return plan.Size(p.Memory.Space.HeapSize())
}

// UseUpMemory has the OOM killer end any process whose heap grows beyond ceiling. That lasts until there has been a
// FreeMemory for each.
func (h *Host) UseUpMemory(ceiling plan.Size) {
	s := &h.memory
	if s.faults++; s.faults == 1 || uint64(ceiling) < s.ceiling {
		s.ceiling = uint64(ceiling)
	}
}

// FreeMemory undoes one UseUpMemory, and reports whether that was the last.
func (h *Host) FreeMemory() bool {
	h.memory.faults--
	return h.memory.faults == 0
}

// OOMKill ends the process as the OOM killer does, when it needs size bytes.
func (p *Process) OOMKill(size plan.Size) {
	p.End.set(End{Cause: Signalled, Code: SIGKILL, OOMSize: size})
}

// growHeap serves abi.CallGrow.
func growHeap(p *Process, end uint64) linux.Errno {
	grows := end > p.Memory.Space.HeapSize()
	if !p.Memory.Space.Grow(end) {
		p.OutOfMemory = true
		return linux.ENOMEM
	}
	if s := &p.Host.memory; grows && s.faults > 0 && end > s.ceiling && !p.OOMExempt && !p.Host.Env.Faults.AtMaxDown {
		p.OOMKill(plan.Size(end))
	}
	return 0
}
