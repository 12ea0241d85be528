package kernel

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// This file has System V's shared memory. A segment outlasts its processes, until it is removed or the power fails.

// maxSegmentCount is kernel.shmmni.
const maxSegmentCount = 4096

// segment is one of its object's users until it is removed. Its id is the object's.
type segment struct {
	object  *memoryObject
	state   segmentState
	removed bool
}

// segmentState is struct shmid64_ds.
type segmentState struct {
	Key                                    int32
	UID, GID, CreatorUID, CreatorGID, Mode uint32
	_                                      [3]uint64
	Size                                   uint64
	_, _, ChangedAt                        int64
	Creator, LastUser                      int32
	Attached                               uint64
	_                                      [2]uint64
}

func init() {
	registerNative("shmget", sysShmget)
	registerNative("shmat", sysShmat)
	registerNative("shmdt", sysShmdt)
	registerNative("shmctl", sysShmctl)
}

// findSegment returns nil if none matches. One that has been removed lasts while it is attached.
func (n *nativeHost) findSegment(match func(*segment) bool) *segment {
	n.segments = slices.DeleteFunc(n.segments, func(s *segment) bool { return s.object.users == 0 })
	if i := slices.IndexFunc(n.segments, match); i >= 0 {
		return n.segments[i]
	}
	return nil
}

func (n *nativeHost) segmentByID(id int) *segment {
	return n.findSegment(func(s *segment) bool { return s.object.id == uint64(id) })
}

// forgetSegments follows a power loss.
func (h *Host) forgetSegments() {
	if n := h.native; n != nil {
		for _, s := range n.segments {
			if s.object.users > 0 {
				n.free(s.object)
			}
		}
		n.segments = nil
	}
}

func sysShmget(t *Thread, a *Args) (int64, linux.Errno) {
	const private, create, exclusive, hugePages = 0, 0o1000, 0o2000, 0o4000
	p, key, size, flags := t.process, int32(a[0]), a[1], a.int(2)
	n := p.Host.native
	p.cost.addBytes(64 * len(n.segments))
	switch s := n.findSegment(func(s *segment) bool { return s.state.Key == key && key != private }); {
	case s != nil && flags&create != 0 && flags&exclusive != 0:
		return 0, linux.EEXIST
	case s != nil && size > s.state.Size:
		return 0, linux.EINVAL
	case s != nil:
		return int64(s.object.id), 0
	case key != private && flags&create == 0:
		return 0, linux.ENOENT
	case size == 0 || size > amd64.MaxPages:
		return 0, linux.EINVAL
	case flags&hugePages != 0:
		return 0, linux.ENOMEM
	case len(n.segments) == maxSegmentCount:
		return 0, linux.ENOSPC
	}
	uid, gid := p.user.uid.effective, p.user.gid.effective
	s := &segment{object: n.newObject(), state: segmentState{
		Key: key, UID: uid, GID: gid, CreatorUID: uid, CreatorGID: gid, Mode: uint32(flags & 0o777),
		Size: size, ChangedAt: p.Host.wallTime() / 1e9, Creator: int32(p.pid),
	}}
	s.object.use()
	n.segments = append(n.segments, s)
	return int64(s.object.id), 0
}

func sysShmat(t *Thread, a *Args) (int64, linux.Errno) {
	const readOnly = 0o10000
	l, s := t.layout(), t.process.Host.native.segmentByID(a.int(0))
	if s == nil {
		return 0, linux.EINVAL
	}
	r := region{size: wholePages(s.state.Size), protection: amd64.Read | amd64.Write, object: s.object, shared: true, name: "/SYSV"}
	if r.readOnly = a[2]&readOnly != 0; r.readOnly {
		r.protection = amd64.Read
	}
	var errno linux.Errno
	if r.addr, errno = l.choose(a[1], r.size, mapFixedNoReplace*cBool(a[1] != 0)); errno != 0 {
		return 0, linux.EINVAL
	}
	s.state.LastUser = int32(t.process.pid)
	l.place(r)
	return int64(r.addr), 0
}

func sysShmdt(t *Thread, a *Args) (int64, linux.Errno) {
	l := t.layout()
	if i := l.search(a[0]); i < len(l.regions) && l.regions[i].addr == a[0] {
		if s := t.process.Host.native.findSegment(func(s *segment) bool { return s.object == l.regions[i].object }); s != nil {
			l.unmap(a[0], wholePages(s.state.Size))
			return 0, 0
		}
	}
	return 0, linux.EINVAL
}

func sysShmctl(t *Thread, a *Args) (int64, linux.Errno) {
	const remove, set, get, lock, unlock = 0, 1, 2, 11, 12
	p, s := t.process, t.process.Host.native.segmentByID(a.int(0))
	if s == nil {
		return 0, linux.EINVAL
	}
	switch a.int(1) & 0xff {
	case remove:
		if !s.removed {
			s.removed, s.state.Key = true, 0
			s.object.release(p)
		}
	case set:
		wanted, errno := load[segmentState](p.Memory, a[2])
		if errno != 0 {
			return 0, errno
		}
		s.state.UID, s.state.GID, s.state.Mode = wanted.UID, wanted.GID, wanted.Mode&0o777
	case get:
		s.state.Attached = uint64(s.object.users - cBool(!s.removed))
		return 0, store(p.Memory, a[2], s.state)
	case lock, unlock:
	default:
		return 0, linux.EINVAL
	}
	return 0, 0
}
