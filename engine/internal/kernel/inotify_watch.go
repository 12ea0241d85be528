package kernel

import (
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/overlays/abi"
)

// watchTable has the inotify watches and queues of a machine.
type watchTable struct {
	// queues has one for each open inotify descriptor.
	queues map[inotify]*eventQueue
	// watches has each inode's watches, oldest first, and no empty list. An inode that has any is held once.
	watches map[disk.Ino][]inodeWatch
	// unlinked has the watched inodes that have no name left, but are still open.
	unlinked []disk.Ino
	// watchCount is the number of all watches, and queuedBytes the size of all queues.
	watchCount, queuedBytes int
	// lastCookie tied together the two events of the latest rename.
	lastCookie uint32
}

type inodeWatch struct {
	owner inotify
	// number is the watch descriptor.
	number int32
	mask   uint32
}

type eventQueue struct {
	events []fileEvent
	// size is how many bytes they take to read, and overflowed whether inOverflow is among them.
	size       int
	overflowed bool
	// inodes has what each watch descriptor is on.
	inodes     map[int32]disk.Ino
	lastNumber int32
}

// fileEvent is struct inotify_event.
type fileEvent struct {
	number       int32
	mask, cookie uint32
	name         string
}

const sizeofFileEvent = 16

// size counts the name's final NUL and its padding.
func (e *fileEvent) size() int {
	if e.name == "" {
		return sizeofFileEvent
	}
	return (2 + len(e.name)/sizeofFileEvent) * sizeofFileEvent
}

func (s watchTable) clone() watchTable {
	s.queues, s.watches, s.unlinked = maps.Clone(s.queues), maps.Clone(s.watches), slices.Clone(s.unlinked)
	for id, q := range s.queues {
		c := *q
		c.events, c.inodes = slices.Clone(q.events), maps.Clone(q.inodes)
		s.queues[id] = &c
	}
	for ino, watches := range s.watches {
		s.watches[ino] = slices.Clone(watches)
	}
	return s
}

// any reports whether an event could have a reader.
func (s *watchTable) any() bool { return s.watchCount > 0 }

// open makes the queue of a new descriptor.
func (s *watchTable) open(id inotify) linux.Errno {
	switch {
	case len(s.queues) >= maxInotifies:
		return linux.EMFILE
	case s.queues == nil:
		s.queues, s.watches = map[inotify]*eventQueue{}, map[disk.Ino][]inodeWatch{}
	}
	s.queues[id] = &eventQueue{inodes: map[int32]disk.Ino{}}
	return 0
}

// unread returns how many bytes of events wait in a queue.
func (s *watchTable) unread(id inotify) int { return s.queues[id].size }

// read moves as many whole events into b as fit.
func (s *watchTable) read(id inotify, b []byte, cost *cpuCost) (int64, linux.Errno) {
	q, used := s.queues[id], 0
	switch {
	case len(q.events) == 0:
		return 0, linux.EAGAIN
	case q.events[0].size() > len(b):
		return 0, linux.EINVAL
	}
	for ; len(q.events) > 0 && used+q.events[0].size() <= len(b); q.events = q.events[1:] {
		e := &q.events[0]
		record := b[used : used+e.size()]
		header := [...]uint32{uint32(e.number), e.mask, e.cookie, uint32(len(record) - sizeofFileEvent)}
		clear(record)
		copy(record[copy(record, bytesOf(&header)):], e.name)
		used, q.overflowed = used+len(record), q.overflowed && e.mask != inOverflow
		*e = fileEvent{}
	}
	q.size, s.queuedBytes = q.size-used, s.queuedBytes-used
	cost.addBytes(used)
	return int64(used), 0
}

// notifier changes a watchTable during one call: it adds and ends watches, and queues their events.
type notifier struct {
	table *watchTable
	// host has the disk, and the processes that wait for events.
	host *Host
	cost *cpuCost
}

// addWatch serves inotify_add_watch(2).
func (n notifier) addWatch(id inotify, ino disk.Ino, mask uint32) (int64, linux.Errno) {
	s := n.table
	q, watches := s.queues[id], s.watches[ino]
	if i := slices.IndexFunc(watches, id.owns); i >= 0 {
		if mask&inMaskCreate != 0 {
			return 0, linux.EEXIST
		}
		if mask&inMaskAdd == 0 {
			watches[i].mask = 0
		}
		watches[i].mask |= mask & inKeptFlags
		return int64(watches[i].number), 0
	}
	if s.watchCount >= maxWatches || q.lastNumber == 1<<31-1 {
		return 0, linux.ENOSPC
	}
	if len(watches) == 0 {
		n.host.Disk.Hold(ino)
	}
	s.watchCount++
	q.lastNumber++
	q.inodes[q.lastNumber], s.watches[ino] = ino, append(watches, inodeWatch{id, q.lastNumber, mask & inKeptFlags})
	n.noteIfUnlinked(ino) // It may be a working directory that has been removed.
	return int64(q.lastNumber), 0
}

// removeWatch serves inotify_rm_watch(2).
func (n notifier) removeWatch(id inotify, number int32) linux.Errno {
	ino := n.table.queues[id].inodes[number]
	if ino == 0 {
		return linux.EINVAL
	}
	n.endWatch(ino, id)
	return 0
}

// endWatch removes a descriptor's watch on an inode, and tells it so.
func (n notifier) endWatch(ino disk.Ino, id inotify) {
	s := n.table
	watches := s.watches[ino]
	i := slices.IndexFunc(watches, id.owns)
	n.push(id, fileEvent{number: watches[i].number, mask: inIgnored})
	delete(s.queues[id].inodes, watches[i].number)
	s.watchCount--
	if s.watches[ino] = slices.Delete(watches, i, i+1); len(watches) == 1 {
		delete(s.watches, ino)
		n.cost.addBytes(len(s.unlinked))
		s.unlinked = slices.DeleteFunc(s.unlinked, func(other disk.Ino) bool { return other == ino })
		n.host.Disk.Release(ino)
	}
}

// push queues an event, unless it repeats the last one that is unread.
func (n notifier) push(id inotify, e fileEvent) {
	const eventCost = 100 // nanoseconds
	n.cost.add(eventCost)
	s := n.table
	q := s.queues[id]
	if len(q.events) >= maxQueuedEvents || s.queuedBytes >= maxQueuedBytes {
		if q.overflowed {
			return
		}
		e, q.overflowed = fileEvent{number: -1, mask: inOverflow}, true
	} else if len(q.events) > 0 {
		if last := q.events[len(q.events)-1]; last.number == e.number && last.mask == e.mask && last.name == e.name {
			return
		}
	}
	e.name = strings.Clone(e.name) // It may be part of a long path.
	q.events = append(q.events, e)
	q.size, s.queuedBytes = q.size+e.size(), s.queuedBytes+e.size()
	n.host.announce(id.key(), abi.Readable)
}

// closeQueue ends the watches of a descriptor that has been closed, and drops its unread events.
func (n notifier) closeQueue(id inotify) {
	s := n.table
	q := s.queues[id]
	for _, number := range slices.Sorted(maps.Keys(q.inodes)) {
		n.endWatch(q.inodes[number], id)
	}
	s.queuedBytes -= q.size
	delete(s.queues, id)
}

// send gives an event to the watches on an inode that want it and have none of the flags in except.
func (n notifier) send(ino disk.Ino, e fileEvent, except uint32) {
	for i := 0; i < len(n.table.watches[ino]); i++ {
		w := n.table.watches[ino][i]
		if w.mask&e.mask&inAllEvents == 0 || w.mask&except != 0 {
			continue
		}
		e.number = w.number
		if n.push(w.owner, e); w.mask&inOneShot != 0 {
			n.endWatch(ino, w.owner)
			i--
		}
	}
}

// noteIfUnlinked notes a watched inode that has no name left, for reportDeleted.
func (n notifier) noteIfUnlinked(ino disk.Ino) {
	if s := n.table; len(s.watches[ino]) > 0 && n.host.Disk.Stat(ino).Links == 0 && !slices.Contains(s.unlinked, ino) {
		s.unlinked = append(s.unlinked, ino)
	}
}

// reportDeleted ends the watches on inodes that nothing else keeps. It follows whatever may have released one.
func (n notifier) reportDeleted() {
	const lookCost = 20 // nanoseconds
	s := n.table
	for i := 0; i < len(s.unlinked); i++ {
		n.cost.add(lookCost)
		if ino := s.unlinked[i]; n.host.Disk.Holds(ino) == 1 {
			for n.send(ino, fileEvent{mask: inDeleteSelf}, 0); len(s.watches[ino]) > 0; {
				n.endWatch(ino, s.watches[ino][0].owner)
			}
			i--
		}
	}
}
