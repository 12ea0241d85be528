package kernel

import (
	"encoding/binary"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
)

// This file passes descriptors through Unix sockets, with SCM_RIGHTS.

const (
	// maxRights is SCM_MAX_FD, and maxParcels bounds the messages with descriptors that are on their way on one machine.
	maxRights  = 253
	maxParcels = 4096

	msgCloseOnExec = 0x40000000
)

// parcel is the descriptors that were sent with some data.
type parcel struct {
	to network.ID
	// ahead is how much is to be read before that data, and size is its own. Both count bytes of a stream, or else messages.
	ahead, size int
	// Each of rights is one of its refs.
	rights []*description
}

// parcelTable has the parcels that have yet to be read, oldest first.
type parcelTable []parcel

func (t parcelTable) clone(copies map[*description]*description) parcelTable {
	t = slices.Clone(t)
	for i := range t {
		t[i].rights = slices.Clone(t[i].rights)
		for j, d := range t[i].rights {
			t[i].rights[j] = d.clone(copies)
		}
	}
	return t
}

// clip shortens a read from a stream, which ends with the first data that has descriptors.
func (t parcelTable) clip(id network.ID, size int) int {
	for _, p := range t {
		if p.to == id {
			return min(size, p.ahead+p.size)
		}
	}
	return size
}

// take notes that s has been read from, and returns the descriptors that came with that.
func (t *parcelTable) take(s *socket, length int) (rights []*description) {
	if !s.kind.IsStream() {
		length = 1
	}
	for i := range *t {
		if p := &(*t)[i]; p.to == s.id {
			if p.ahead -= length; p.ahead < 0 {
				rights = p.rights
			}
		}
	}
	*t = slices.DeleteFunc(*t, func(p parcel) bool { return p.ahead < 0 })
	return rights
}

func (s *socket) sendWithRights(p *Process, out outgoing) (int, linux.Errno) {
	var rights []*description
	errno := eachControl(out.control, func(kind sockopt, data []byte) linux.Errno {
		if kind != scmRights { // Credentials matter only with SO_PASSCRED, which is not supported.
			return 0
		}
		for ; len(data) >= 4; data = data[4:] {
			d, errno := p.fds.get(int(int32(binary.LittleEndian.Uint32(data))))
			if errno != 0 {
				return errno
			}
			rights = append(rights, d)
		}
		return 0
	})
	switch {
	case errno != 0:
		return 0, errno
	case len(rights) > maxRights:
		return 0, linux.EINVAL
	case len(p.Host.parcels) == maxParcels:
		return 0, linux.ENOBUFS
	}
	net := p.Host.net()
	to, ahead := net.Receiver(s.id, out.to)
	count, errno := net.Send(s.id, out.data, out.to, nil)
	size := count
	if !s.kind.IsStream() {
		size = 1
	}
	if errno == 0 && size > 0 && len(rights) > 0 {
		for _, d := range rights {
			d.refs++
		}
		p.Host.parcels = append(p.Host.parcels, parcel{to, ahead, size, rights})
	}
	return count, errno
}

// receiveRights opens a descriptor on as many of rights as there is room for, and drops the rest.
func receiveRights(p *Process, w *controlWriter, rights []*description, flags int) {
	var fds []int
	for _, d := range rights[:min(len(rights), max(len(w.room)-sizeofCmsghdr, 0)/4)] {
		fd, errno := duplicate(p, d, 0, flags&msgCloseOnExec != 0)
		if errno != 0 {
			break
		}
		fds = append(fds, int(fd))
	}
	if w.truncated = len(fds) < len(rights); len(fds) > 0 {
		w.put(scmRights, cInts(fds...))
	}
	dropDescriptions(p, rights)
}

func dropDescriptions(p *Process, rights []*description) {
	for _, d := range rights {
		d.refs--
		closeIfUnused(p, d)
	}
}

// dropParcels drops those whose socket has gone.
func dropParcels(p *Process) {
	var rights []*description
	p.Host.parcels = slices.DeleteFunc(p.Host.parcels, func(lost parcel) bool {
		if p.Host.Env.Net.IsOpen(lost.to) {
			return false
		}
		rights = append(rights, lost.rights...)
		return true
	})
	dropDescriptions(p, rights)
}
