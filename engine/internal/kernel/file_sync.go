package kernel

import (
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file has the calls that make changes durable, and those that only seem to.

func init() {
	register("fsync", func(p *Process, a *Args) (int64, linux.Errno) { return fsync(p, a.int(0), trace.TypeFsync) })
	register("fdatasync", func(p *Process, a *Args) (int64, linux.Errno) { return fsync(p, a.int(0), trace.TypeFdatasync) })
	register("sync", func(p *Process, _ *Args) (int64, linux.Errno) { return syncAll(p) })
	register("syncfs", func(p *Process, a *Args) (int64, linux.Errno) {
		if _, f, errno := p.fds.getDiskFile(a.int(0), 0); f == nil {
			return 0, errno
		}
		return syncAll(p)
	})
	// It writes no metadata and flushes no device's cache, so it promises nothing.
	register("sync_file_range", func(p *Process, a *Args) (int64, linux.Errno) {
		const allFlags = 7
		_, _, errno := p.fds.getDiskFile(a.int(0), linux.ESPIPE)
		if errno != linux.EBADF && (int64(a[1]|a[2]|(a[1]+a[2])) < 0 || a.int(3)&^allFlags != 0) {
			return 0, linux.EINVAL
		}
		return p.after(p.Host.diskTime(p.Host.Config.WriteLatency), 0, errno)
	})
	register("fadvise64", func(p *Process, a *Args) (int64, linux.Errno) {
		const lastAdvice = 5
		_, _, errno := p.fds.getSeekable(a.int(0))
		if errno == 0 && (int64(a[2]) < 0 || uint32(a[3]) > lastAdvice) {
			return 0, linux.EINVAL
		}
		return 0, errno
	})
	register("readahead", func(p *Process, a *Args) (int64, linux.Errno) {
		_, _, errno := p.fds.getDiskFile(a.int(0), linux.EINVAL)
		return 0, errno
	})
}

// syncCall is a sync in progress.
type syncCall struct {
	sync disk.Sync
	// ino is 0 for the whole disk.
	ino   disk.Ino
	event trace.Type
	path  string
	// id is that of the open file description that the call was made on, or 0.
	id uint64
	// value is what the call returns if the sync succeeds.
	value int64
}

// call names the sync in the note on a fault.
func (s syncCall) call() string {
	if s.event == trace.TypeSyncWrite {
		return "synchronous write"
	}
	return string(s.event)
}

// ofFile returns the sync with its file and description filled in.
func (s syncCall) ofFile(p *Process, d *description, f *diskFile) syncCall {
	s.ino, s.path, s.id = f.ino, f.path(p), d.id
	return s
}

func fsync(p *Process, fd int, event trace.Type) (int64, linux.Errno) {
	d, f, errno := p.fds.getDiskFile(fd, linux.EINVAL)
	if errno != 0 || p.Host.Disk.InMemory(f.ino) {
		return 0, errno
	}
	p.pages().writeBack(f.ino, 0, disk.MaxFileSize)
	if diesDuringIO(p) {
		return 0, 0
	}
	return startSync(p, syncCall{sync: p.Host.Disk.BeginSync(f.ino, event == trace.TypeFdatasync), event: event}.ofFile(p, d, f))
}

func syncAll(p *Process) (int64, linux.Errno) {
	p.Host.WriteBackMappings()
	if diesDuringIO(p) {
		return 0, 0
	}
	return p.afterSync(syncCall{sync: p.Host.Disk.BeginSyncAll()})
}

func startSync(p *Process, s syncCall) (int64, linux.Errno) {
	p.syncs.begin(p.Host.Disk, s.ino)
	return p.afterSync(s)
}

func (s syncCall) finish(p *Process) (int64, linux.Errno) {
	defer p.ShowEvictions()
	if s.ino == 0 {
		s.end(p)
		p.Host.Record(trace.Fields{Type: trace.TypeSync})
		return 0, 0
	}
	defer p.notifier().reportDeleted()
	defer p.syncs.end(p.Host.Disk, s.ino)

	var errno linux.Errno
	if fault := p.Host.maybeInject(plan.FsyncEIO); fault != nil {
		p.Host.Disk.FailSync(s.sync, disk.Random(faults.Details(fault, "pages")))
		errno = failIO(p, s.call()+" of "+s.path)
	} else {
		s.end(p)
		p.Host.Record(trace.Fields{Type: s.event, Path: s.path})
	}
	// A failure is reported once through each description that was open at the time.
	if failed := p.Host.Disk.FailedSyncs(s.ino); failed > 0 {
		if f := p.fds.diskFileByID(s.id); f != nil && f.failedSyncs != failed {
			f.failedSyncs, errno = failed, linux.EIO
		}
	}
	return s.value, errno
}

// end makes durable what the sync covers, unless it is sabotaged.
func (s syncCall) end(p *Process) {
	switch {
	case p.Host.Env.Sabotage == plan.SabotageFsync:
	case p.Host.Env.Sabotage == plan.SabotageDirsync && s.ino != 0 && p.Host.Disk.Type(s.ino) == disk.Directory:
	default:
		p.Host.Disk.EndSync(s.sync, p.Host.Env.Now)
	}
}

// pendingSyncs keeps the files that a process is syncing from being freed, should they be closed and removed meanwhile.
type pendingSyncs struct {
	// counts has how many syncs of each inode are in progress. Each of them holds the inode once.
	counts inodeCounts
}

func (s *pendingSyncs) clone() pendingSyncs { return pendingSyncs{maps.Clone(s.counts)} }

func (s *pendingSyncs) begin(d *disk.Disk, ino disk.Ino) {
	d.Hold(ino)
	s.counts.add(ino, 1)
}

func (s *pendingSyncs) end(d *disk.Disk, ino disk.Ino) {
	s.counts.add(ino, -1)
	d.Release(ino)
}

// release abandons the syncs when the process dies.
func (s *pendingSyncs) release(d *disk.Disk) {
	for _, ino := range slices.Sorted(maps.Keys(s.counts)) {
		for range s.counts[ino] {
			s.end(d, ino)
		}
	}
}
