package kernel

import (
	"iter"
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/overlays/abi"
)

// descriptor is one entry of a descriptorTable.
type descriptor struct {
	// open is nil if the entry is free. Otherwise the entry is one of its refs.
	open    *description
	cloexec bool
	// token is what the Go runtime's poller knows the descriptor by, or 0 if it is not watched.
	token uint32
	// ready has the bits that the poller has not collected yet. While it has any, one abi.EventReady is queued.
	ready uint8
}

// descriptorTable has the file descriptors of a process.
type descriptorTable struct {
	// entries is indexed by descriptor. It never shrinks.
	entries []descriptor
	// No entry below lowestFree is free.
	lowestFree int
	// watched has exactly the descriptors that have a token, by key. Its slices are replaced, never changed.
	watched map[waitKey][]int
	// used counts the entries that are not free, and files the descriptions that they have.
	used, files int
	shortage    descriptorShortage
}

// clone copies each description only once, however many tables have it. copies remembers them from table to table.
func (t *descriptorTable) clone(copies map[*description]*description) descriptorTable {
	c := *t
	c.entries, c.watched = slices.Clone(t.entries), maps.Clone(t.watched)
	for i, fd := range t.entries {
		if fd.open != nil {
			c.entries[i].open = fd.open.clone(copies)
		}
	}
	return c
}

func (d *description) clone(copies map[*description]*description) *description {
	if copies[d] == nil {
		c := *d
		c.file = d.file.clone()
		copies[d] = &c
	}
	return copies[d]
}

// inherit returns the table of a child, whose descriptors are open on the same descriptions.
func (t *descriptorTable) inherit(cost *cpuCost) descriptorTable {
	c := descriptorTable{entries: slices.Clone(t.entries), lowestFree: t.lowestFree, used: t.used, files: t.files}
	for i, fd := range c.entries {
		if c.entries[i].token, c.entries[i].ready = 0, 0; fd.open != nil {
			fd.open.refs++
		}
	}
	cost.addBytes(16 * len(c.entries))
	return c
}

// size returns one more than the highest descriptor that has been open.
func (t *descriptorTable) size() int { return len(t.entries) }

// all yields the description of each open descriptor, in order.
func (t *descriptorTable) all() iter.Seq[*description] {
	return func(yield func(*description) bool) {
		for _, fd := range t.entries {
			if fd.open != nil && !yield(fd.open) {
				return
			}
		}
	}
}

// get returns what fd is open on.
func (t *descriptorTable) get(fd int) (*description, linux.Errno) {
	if fd < 0 || fd >= len(t.entries) || t.entries[fd].open == nil {
		return nil, linux.EBADF
	}
	return t.entries[fd].open, 0
}

// getFor is get for a descriptor that must be open for reading, or for writing.
func (t *descriptorTable) getFor(fd int, allowed func(*description) bool) (*description, linux.Errno) {
	d, errno := t.get(fd)
	if errno == 0 && !allowed(d) {
		return nil, linux.EBADF
	}
	return d, errno
}

// getDiskFile is get for a call on a file or a directory. For anything else, such as a socket, it returns the
// description, no diskFile, and the error notOnDisk.
func (t *descriptorTable) getDiskFile(fd int, notOnDisk linux.Errno) (*description, *diskFile, linux.Errno) {
	d, errno := t.get(fd)
	if errno != 0 || d.flags&oPath != 0 {
		return nil, nil, linux.EBADF
	}
	f, ok := d.file.(*diskFile)
	if !ok {
		return d, nil, notOnDisk
	}
	return d, f, 0
}

// getSeekable is getDiskFile for a call that takes an offset. It accepts a device too, which has no diskFile.
func (t *descriptorTable) getSeekable(fd int) (*description, *diskFile, linux.Errno) {
	d, f, errno := t.getDiskFile(fd, linux.ESPIPE)
	if errno == linux.ESPIPE {
		if _, ok := d.file.(device); ok {
			errno = 0
		}
	}
	return d, f, errno
}

// diskFileByID returns the file of the description with an id, or nil if that has been closed.
func (t *descriptorTable) diskFileByID(id uint64) *diskFile {
	for d := range t.all() {
		if d.id == id {
			f, _ := d.file.(*diskFile)
			return f
		}
	}
	return nil
}

// add gives d the lowest free descriptor that is at least from, and below limit. It takes no notice of a shortage.
func (t *descriptorTable) add(d *description, from int, cloexec bool, limit int, cost *cpuCost) (int64, linux.Errno) {
	fd := t.firstFree(from, cost)
	if fd >= limit {
		return 0, linux.EMFILE
	}
	if from <= t.lowestFree {
		t.lowestFree = fd + 1
	}
	if fd >= len(t.entries) {
		t.entries = append(t.entries, make([]descriptor, fd+1-len(t.entries))...)
	}
	if d.refs++; d.refs == 1 {
		t.files++
	}
	t.used++
	t.entries[fd] = descriptor{open: d, cloexec: cloexec}
	return int64(fd), 0
}

// firstFree returns the lowest free descriptor that is at least from, whatever the limit.
func (t *descriptorTable) firstFree(from int, cost *cpuCost) int {
	fd := max(from, t.lowestFree)
	for fd < len(t.entries) && t.entries[fd].open != nil {
		fd++
	}
	cost.addBytes(fd - max(from, t.lowestFree))
	return fd
}

// full reports whether add would fail. It is for a call that must give EMFILE before it has any effect.
func (t *descriptorTable) full(limit int, cost *cpuCost) bool {
	t.lowestFree = t.firstFree(0, cost)
	return t.lowestFree >= limit
}

// remove frees fd, and returns what it was open on. If that has no refs left, the caller must close its file.
func (t *descriptorTable) remove(fd int) (*description, linux.Errno) {
	d, errno := t.get(fd)
	if errno != 0 {
		return nil, errno
	}
	t.unwatch(fd)
	t.entries[fd], t.lowestFree = descriptor{}, min(t.lowestFree, fd)
	if d.refs--; d.refs == 0 {
		t.files--
	}
	t.used--
	return d, 0
}

// closesOnExec and setCloseOnExec read and set FD_CLOEXEC, of a descriptor that is open.
func (t *descriptorTable) closesOnExec(fd int) bool       { return t.entries[fd].cloexec }
func (t *descriptorTable) setCloseOnExec(fd int, on bool) { t.entries[fd].cloexec = on }

// watch adds fd to what the runtime's poller watches. As with epoll, a file on the disk cannot be watched.
func (t *descriptorTable) watch(fd int, token uint32) (*description, linux.Errno) {
	d, errno := t.get(fd)
	switch {
	case errno != 0:
		return nil, errno
	case d.key == waitKey{} || token == 0:
		return nil, linux.EPERM
	case t.entries[fd].token != 0:
		return nil, linux.EEXIST
	}
	if t.watched == nil {
		t.watched = map[waitKey][]int{}
	}
	t.entries[fd].token = token
	t.watched[d.key] = append(slices.Clip(t.watched[d.key]), fd)
	return d, 0
}

func (t *descriptorTable) unwatch(fd int) {
	d, errno := t.get(fd)
	if errno != 0 || t.entries[fd].token == 0 {
		return
	}
	t.entries[fd].token, t.entries[fd].ready = 0, 0
	if fds := t.watched[d.key]; len(fds) == 1 {
		delete(t.watched, d.key)
	} else {
		t.watched[d.key] = slices.DeleteFunc(slices.Clone(fds), func(other int) bool { return other == fd })
	}
}

// markReady sets bits on the watched descriptors with a key, and queues an event for each that has none queued. Until
// takeReady fills that event in, its Token is the descriptor.
func (t *descriptorTable) markReady(key waitKey, bits uint8, w *waits, end *End) {
	for _, fd := range t.watched[key] {
		if t.entries[fd].ready == 0 && bits != 0 {
			w.post(abi.Event{Kind: abi.EventReady, Token: uint32(fd)}, end)
		}
		t.entries[fd].ready |= bits
	}
}

// takeReady fills in an event that markReady queued. It gets no bits if its descriptor was closed meanwhile.
func (t *descriptorTable) takeReady(event *abi.Event) {
	fd := &t.entries[event.Token]
	event.Token, event.Value, fd.ready = fd.token, int64(fd.ready), 0
}
