package kernel

import (
	"cmp"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/bandwidth"
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// This file has the device under the file system, which matters only while it hangs or its bandwidth is limited. A call
// first waits out its latency. If it needs the device, it then takes its turn in one queue, first in and first out.

// drive is the state of that device.
type drive struct {
	// hangs counts the faults that hang it, and journalHangs those of them that block every change.
	hangs, journalHangs int
	throttles           []plan.Size
	// busyUntil is when its queue will be empty, unless it hangs.
	busyUntil plan.Duration
	// tickets counts the calls that have joined the queue.
	tickets uint64
}

// driveNeed is what a call needs of the drive.
type driveNeed uint8

const (
	needsNothing driveNeed = iota // the page cache serves it
	needsJournal                  // it is a change, which stays in the page cache
	needsRead                     // it has missed the page cache
	needsWrite                    // it is a sync, or has O_DIRECT, or has found too many dirty pages
)

// driveUse is a parked call's business with the drive.
type driveUse struct {
	need driveNeed
	// ticket is its place in the queue, or 0 until its latency is over.
	ticket uint64
	// bytes is how much it has to move. A sync works that out when it joins the queue.
	bytes int64
}

// whileHung is the time that a call is parked until, for as long as the drive hangs. No run gets that far.
const whileHung = queue.Never - 1

func (d drive) clone() drive {
	d.throttles = slices.Clone(d.throttles)
	return d
}

// DiskHangs reports whether a HangDisk is in force.
func (h *Host) DiskHangs() bool { return h.drive.hangs > 0 }

// HangDisk blocks the calls that need the device, and with journal every change, until a matching ResumeDisk.
func (h *Host) HangDisk(journal bool) {
	h.changeDrive(func(d *drive) { d.hangs, d.journalHangs = d.hangs+1, d.journalHangs+cBool(journal) })
}

// ResumeDisk undoes one HangDisk.
func (h *Host) ResumeDisk(journal bool) {
	h.changeDrive(func(d *drive) { d.hangs, d.journalHangs = d.hangs-1, d.journalHangs-cBool(journal) })
	if !h.DiskHangs() {
		h.releaseZombies()
	}
}

// ThrottleDisk limits the device to some bytes a second, until a matching UnthrottleDisk.
func (h *Host) ThrottleDisk(limit plan.Size) {
	h.changeDrive(func(d *drive) { d.throttles = append(d.throttles, limit) })
}

// UnthrottleDisk undoes one ThrottleDisk.
func (h *Host) UnthrottleDisk(limit plan.Size) {
	i := slices.Index(h.drive.throttles, limit)
	h.changeDrive(func(d *drive) { d.throttles = slices.Delete(d.throttles, i, i+1) })
}

func (h *Host) diskBandwidth() plan.Size {
	limit := h.Config.DiskBandwidth
	for _, throttle := range h.drive.throttles {
		limit = bandwidth.Least(limit, throttle)
	}
	return limit
}

// driveIsLimited reports whether a call that needs the device has to queue for it.
func (h *Host) driveIsLimited() bool { return h.DiskHangs() || h.diskBandwidth() > 0 }

// mustQueue reports whether a call has yet to take its turn in the queue.
func (h *Host) mustQueue(use driveUse) bool {
	switch {
	case use.need == needsNothing || use.ticket != 0:
		return false
	case use.need == needsJournal:
		return h.drive.journalHangs > 0
	}
	return h.driveIsLimited()
}

// changeDrive makes a change to the drive, and works out anew when each call in its queue is through.
func (h *Host) changeDrive(change func(*drive)) {
	type waiter struct {
		p    *Process
		call parked
	}
	var waiters []waiter
	limit := h.diskBandwidth()
	for _, p := range h.Processes {
		p.waits.timed.DeleteFunc(func(at plan.Duration, call parked) bool {
			if call.drive.ticket == 0 {
				return false
			}
			if limit > 0 && at != whileHung {
				call.drive.bytes = min(call.drive.bytes, bandwidth.Bytes(max(at-h.Env.Now, 0), limit))
			}
			waiters = append(waiters, waiter{p, call})
			return true
		})
	}
	slices.SortFunc(waiters, func(a, b waiter) int { return cmp.Compare(a.call.drive.ticket, b.call.drive.ticket) })
	change(&h.drive)
	h.drive.busyUntil = 0
	for _, w := range waiters {
		w.p.waits.park(h.takeTurn(w.call.drive), w.call, &w.p.End)
	}
}

// takeTurn puts a call at the end of the queue, and returns when it is through.
func (h *Host) takeTurn(use driveUse) plan.Duration {
	switch d, now := &h.drive, h.Env.Now; {
	case d.hangs > 0:
		return whileHung
	case use.need == needsJournal:
		return now
	default:
		d.busyUntil = min(max(d.busyUntil, now)+bandwidth.Time(use.bytes, h.diskBandwidth()), now+plan.MaxDuration)
		return d.busyUntil
	}
}

// joinDriveQueue parks a call whose latency is over until the drive has served it.
func (p *Process) joinDriveQueue(call parked) {
	h := p.Host
	if s, ok := call.then.(syncCall); ok {
		call.drive.bytes = h.cache.flush(h.Disk, s) + disk.PageSize // It also commits the journal.
	}
	h.drive.tickets++
	call.drive.ticket = h.drive.tickets
	p.waits.park(h.takeTurn(call.drive), call, &p.End)
}

// afterDisk is after, for a call that takes one of the disk's latencies and may need the drive.
func (p *Process) afterDisk(latency plan.Range, use driveUse, value int64, errno linux.Errno) (int64, linux.Errno) {
	d := max(p.Host.diskTime(latency), retryDelay(p, value, errno))
	if d <= 0 && !p.Host.mustQueue(use) {
		return value, errno
	}
	p.waits.park(p.Host.Env.Now+d, parked{token: p.caller, result: result(value, errno), drive: use}, &p.End)
	return abi.Parked, 0
}

// afterSync is later, for a sync.
func (p *Process) afterSync(s syncCall) (int64, linux.Errno) {
	d, use := p.Host.diskTime(p.Host.Config.FsyncLatency), driveUse{need: needsWrite}
	if d <= 0 && !p.Host.mustQueue(use) {
		return s.finish(p)
	}
	p.waits.park(p.Host.Env.Now+d, parked{token: p.caller, then: s, drive: use}, &p.End)
	return abi.Parked, 0
}
