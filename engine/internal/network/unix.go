package network

import (
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
)

// Unix sockets and pipes never leave their host, so every call takes effect at once.

// atomicWrite is PIPE_BUF: a write to a pipe of at most this much is never split.
const atomicWrite = 4096

type nameKey struct {
	host int32
	// Each kind of socket has abstract names of its own.
	kind     Kind
	abstract string
	inode    uint64
}

func (a Address) key(host int32, kind Kind) nameKey {
	if a.Inode != 0 {
		return nameKey{host: host, inode: a.Inode}
	}
	return nameKey{host: host, kind: kind, abstract: a.Name}
}

// Pair makes two connected Unix sockets, or with PipeReader the reading and writing ends of a pipe.
func (n *Network) Pair(host int, kind Kind) (ID, ID, linux.Errno) {
	if n.hosts[host].sockets+2 > maxSockets {
		return 0, 0, linux.ENOBUFS
	}
	a, b := n.create(int32(host), kind, false), n.create(int32(host), kind, false)
	if kind == PipeReader {
		b.kind = PipeWriter
	}
	a.attach(b)
	b.attach(a)
	return a.id, b.id, 0
}

func (s *socket) attach(peer *socket) { s.state, s.peer, s.remote = Established, peer.id, peer.local }

// bindUnix makes up an abstract name if address has none.
func (n *Network) bindUnix(s *socket, address Address) linux.Errno {
	switch {
	case s.local.Name != "" && address.Name == "":
		return 0
	case s.local.Name != "":
		return linux.EINVAL
	case address.Name == "":
		for address.Name == "" || n.names[address.key(s.host, s.kind)] != 0 {
			address.Name = fmt.Sprintf("\x00%05x", n.hosts[s.host].ports.Intn(1<<20))
		}
	case address.Inode == 0 && n.names[address.key(s.host, s.kind)] != 0:
		return linux.EADDRINUSE
	}
	s.local = address
	n.names[address.key(s.host, s.kind)] = s.id
	if peer := n.peerOf(s); peer != nil {
		peer.remote = address
	}
	return 0
}

func (n *Network) lookUp(s *socket, address Address) (*socket, linux.Errno) {
	switch found := n.find(n.names[address.key(s.host, s.kind)]); {
	case found == nil:
		return nil, linux.ECONNREFUSED
	case found.kind != s.kind:
		return nil, linux.EPROTOTYPE
	case found.kind == UnixDatagram && found.peer != 0 && found.peer != s.id:
		return nil, linux.EPERM
	default:
		return found, 0
	}
}

func (n *Network) connectUnix(s *socket, to Address) linux.Errno {
	if to.Name == "" {
		if s.kind != UnixDatagram {
			return linux.EINVAL
		}
		s.state, s.peer, s.remote = Closed, 0, Address{}
		return 0
	}
	target, err := n.lookUp(s, to)
	switch {
	case err != 0:
		return err
	case s.kind == UnixDatagram:
		s.attach(target)
		return 0
	case target.state != Listening || target.readShut:
		return linux.ECONNREFUSED
	case len(target.pending) > target.backlog:
		n.wait(s, target)
		return linux.EAGAIN
	case s.state == Established:
		return linux.EISCONN
	case s.state != Closed:
		return linux.EINVAL
	}
	accepted := n.create(s.host, s.kind, false)
	if accepted == nil {
		return linux.ENOBUFS
	}
	accepted.local = target.local
	accepted.attach(s)
	s.attach(accepted)
	target.pending = append(target.pending, accepted.id)
	n.notify(target, In)
	n.notify(s, Out)
	return 0
}

// wait asks for s to be reported as writable once full, the socket that it could not send or connect to, has room.
func (n *Network) wait(s, full *socket) {
	if len(full.waiters) == cap(full.waiters) {
		full.waiters = slices.DeleteFunc(full.waiters, func(id ID) bool { return n.find(id) == nil })
	}
	if !slices.Contains(full.waiters, s.id) {
		full.waiters = append(full.waiters, s.id)
	}
}

func (n *Network) wakeWaiters(s *socket) {
	for _, id := range s.waiters {
		if waiter := n.find(id); waiter != nil {
			n.notify(waiter, Out)
		}
	}
	s.waiters = s.waiters[:0]
}

func (n *Network) roomLocal(s, peer *socket) int {
	return n.capRoom(peer, s.sendBuffer()-peer.stream.size)
}

func (n *Network) sendLocalStream(s *socket, data []byte, to *Address) (int, linux.Errno) {
	switch {
	case s.kind == PipeReader:
		return 0, linux.EBADF
	case to != nil && s.state == Established:
		return 0, linux.EISCONN
	case to != nil:
		return 0, linux.EOPNOTSUPP
	case s.state != Established:
		return 0, linux.ENOTCONN
	case len(data) == 0 && s.kind == PipeWriter:
		return 0, 0
	case s.writeShut:
		return 0, linux.EPIPE
	}
	peer := n.find(s.peer)
	count := min(len(data), n.roomLocal(s, peer))
	if count < len(data) {
		if s.blocked = true; count == 0 || s.kind == PipeWriter && len(data) <= atomicWrite {
			return 0, linux.EAGAIN
		}
	}
	if count > 0 {
		n.store(peer, data[:count])
		n.notify(peer, In)
	}
	return count, 0
}

func (n *Network) sendUnixMessage(s *socket, data []byte, to *Address) (int, linux.Errno) {
	target := n.find(s.peer)
	switch {
	case s.err != 0:
		return 0, s.takeError()
	case to != nil && s.kind == UnixDatagram:
		var err linux.Errno
		if target, err = n.lookUp(s, *to); err != 0 {
			return 0, err
		}
	case s.state != Established:
		return 0, linux.ENOTCONN
	}
	switch {
	case len(data) > s.sendBuffer()-32:
		return 0, linux.EMSGSIZE
	case s.writeShut || target != nil && target.readShut:
		return 0, linux.EPIPE
	case target == nil:
		s.state, s.peer, s.remote = Closed, 0, Address{}
		return 0, linux.ECONNREFUSED
	case n.inboxIsFull(target, s.sendBuffer()):
		if target.inbox.head == nil {
			return 0, linux.ENOBUFS // no read will make room
		}
		n.wait(s, target)
		return 0, linux.EAGAIN
	}
	n.enqueue(target, n.pool.message(s.local, Address{}, data))
	return len(data), 0
}

// closeLocal closes anything but a TCP socket.
func (n *Network) closeLocal(s *socket) {
	for _, id := range s.pending {
		unaccepted := n.find(id)
		if client := n.find(unaccepted.peer); client != nil {
			client.err = linux.ECONNRESET
		}
		n.closeLocal(unaccepted)
	}
	if peer := n.find(s.peer); peer != nil && s.kind != UnixDatagram {
		if !s.kind.IsPipe() && (s.stream.size > 0 || s.inbox.head != nil) {
			peer.err = linux.ECONNRESET
		}
		n.shut(peer, true, true)
	}
	n.wakeWaiters(s)
	n.destroy(s)
}

// Receiver returns the socket that a Unix socket's next send would reach, or 0, and how much waits to be read there: bytes
// of a stream, or else messages.
func (n *Network) Receiver(id ID, to *Address) (receiver ID, queued int) {
	s := n.find(id)
	target := n.find(s.peer)
	if to != nil && s.kind == UnixDatagram {
		target, _ = n.lookUp(s, *to)
	}
	if target == nil || s.kind.IsIP() {
		return 0, 0
	}
	for m := target.inbox.head; m != nil; m = m.next {
		queued++
	}
	return target.id, queued + target.stream.size
}
