package kernel

// A thread that waits for a write to the device cannot be interrupted, even by SIGKILL, and its process keeps its
// descriptors until the last thread has gone. So a process that dies while the disk hangs can leave a zombie: its sockets
// stay open, its locks stay held, and its parent goes on waiting. A read that misses the page cache can be interrupted.

// StuckOnDisk reports whether the process would leave a zombie if it died now.
func (p *Process) StuckOnDisk() bool {
	if !p.Host.DiskHangs() {
		return false
	}
	for at, call := range p.waits.timed.All() {
		if call.drive.need != needsRead && (at == whileHung || p.Host.mustQueue(call.drive)) {
			return true
		}
	}
	return false
}

// HasZombies reports whether a process that has been reaped has yet to close its descriptors.
func (h *Host) HasZombies() bool { return len(h.zombies) > 0 }

func (h *Host) releaseZombies() {
	for _, p := range h.zombies {
		closeAll(p)
	}
	h.zombies = nil
}
