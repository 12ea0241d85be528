package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file has the ways in which a call on the disk ends: it waits out the disk's latency, unless the power fails.

// endDiskRead ends a call that only read from the disk: it returns value or errno after the read latency.
func endDiskRead(p *Process, value int64, errno linux.Errno) (int64, linux.Errno) {
	return p.after(p.Host.diskTime(p.Host.Config.ReadLatency), value, errno)
}

// failDiskCall ends a call that could not change the disk. ENOSPC goes into the trace.
func failDiskCall(p *Process, errno linux.Errno) (int64, linux.Errno) {
	if errno == linux.ENOSPC {
		p.SawIOError = p.SawIOError || p.Host.Disk.Filled()
		p.Host.Record(trace.Fields{Type: trace.TypeNoSpace})
	}
	return endDiskRead(p, 0, errno)
}

// endDiskChange ends a call that changed the disk: it records event, and returns value after the write latency.
func endDiskChange(p *Process, event trace.Fields, value int64) (int64, linux.Errno) {
	p.Host.Record(event)
	if diesDuringIO(p) {
		return 0, 0
	}
	return p.afterDisk(p.Host.Config.WriteLatency, driveUse{need: needsJournal}, value, 0)
}

// endNameChange ends a call that tried to make, move or remove a name, whether or not that worked.
func endNameChange(p *Process, errno linux.Errno, event trace.Fields) (int64, linux.Errno) {
	if errno != 0 {
		return failDiskCall(p, errno)
	}
	return endDiskChange(p, event, 0)
}

// diesDuringIO gives crash_on_io its chance at the call in progress, and reports whether the process is now over.
func diesDuringIO(p *Process) bool {
	p.ShowEvictions()
	if !p.End.Over() && p.Host.maybeInject(plan.CrashOnIO) != nil {
		p.End.set(End{Cause: PowerLost})
	}
	return p.End.Over()
}

// failIO records that the fault just injected fails an operation, and returns EIO.
func failIO(p *Process, operation string) linux.Errno {
	p.SawIOError = true
	p.Host.Explain(operation + " fails with EIO")
	return linux.EIO
}
