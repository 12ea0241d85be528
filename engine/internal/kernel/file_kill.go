package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// Linux copies a write into the page cache a page at a time, and gives up between two pages if a signal has killed the
// process. Here a write is made at once, and the CPU is then charged for the copy. No other call can be made until that
// time is up, so nobody has seen the write when a signal arrives within it, and the rest can be taken back.

// lastWrite is the latest write that went through the page cache.
type lastWrite struct {
	ino          disk.Ino
	offset, size int64
	began        plan.Duration
}

// split takes back what a process that has just been killed had no time to copy.
func (w lastWrite) split(h *Host, pages pageCopier) {
	if h.Env.Now-w.began >= plan.Duration(w.size/bytesPerNanosecond) {
		return
	}
	reached := w.offset + int64(h.Env.Now-w.began)*bytesPerNanosecond
	stop, end := (reached/disk.PageSize+1)*disk.PageSize, w.offset+w.size
	if h.Disk.SplitWrite(w.ino, stop) {
		pages.refresh(w.ino, stop, end)
		h.Record(trace.Fields{Type: trace.TypeSplitWrite, Path: h.Disk.Path(w.ino), Size: stop - w.offset, Offset: stop})
	}
}
