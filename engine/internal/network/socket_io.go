package network

import "github.com/seedfall/seedfall/engine/internal/linux"

// This file has what sending and receiving have in common for all kinds of socket.

// Send writes one message, or as much of a stream as there is room for. to is nil for the socket's peer. fateOf, which
// may be nil, decides which faults hit each UDP datagram that leaves the host.
func (n *Network) Send(id ID, data []byte, to *Address, fateOf FateFunc) (count int, err linux.Errno) {
	switch s := n.find(id); s.kind {
	case TCP:
		count, err = n.sendTCP(s, data)
	case UDP:
		count, err = n.sendUDP(s, data, to, &Envelope{Hops: DefaultHops}, fateOf)
	case UnixDatagram, UnixPacket:
		count, err = n.sendUnixMessage(s, data, to)
	default:
		count, err = n.sendLocalStream(s, data, to)
	}
	n.deliverLoopback()
	return count, err
}

// Receive reads into dst. For a message it returns the whole length, even if dst is shorter, and the sender.
// With peek, what it reads stays there.
func (n *Network) Receive(id ID, dst []byte, peek bool) (int, Address, linux.Errno) {
	s := n.find(id)
	if !s.kind.IsStream() {
		return n.receiveMessage(s, dst, peek)
	}
	count := min(len(dst), s.available())
	if s.available() == 0 {
		return 0, Address{}, s.whyEmpty()
	}
	s.stream.peek(dst[:count])
	if peek {
		return count, Address{}, 0
	}
	s.stream.discard(&n.pool, count)
	n.hosts[s.host].buffered -= count
	if s.kind == TCP {
		n.afterRead(s, count)
		n.deliverLoopback()
	} else if peer := n.find(s.peer); peer != nil {
		n.unblock(peer)
	}
	return count, Address{}, 0
}

// available is how many bytes the next Receive could return.
func (s *socket) available() int {
	switch {
	case s.kind == TCP:
		return min(int(s.tcp.received-s.tcp.read), s.stream.size)
	case s.inbox.head != nil:
		return len(s.inbox.head.data)
	}
	return s.stream.size
}

// whyEmpty is the result of reading when there is nothing to read. 0 is the end of the stream.
func (s *socket) whyEmpty() linux.Errno {
	switch {
	case s.kind == PipeWriter:
		return linux.EBADF
	case s.tcp.finReceived:
		return 0
	case s.err != 0:
		return s.takeError()
	case s.kind == UnixStream && s.state != Established:
		return linux.EINVAL
	case s.readShut && s.kind != UDP && s.kind != UnixDatagram: // Datagrams have no end.
		return 0
	case s.kind.listens() && (s.state == Closed || s.state == Listening):
		return linux.ENOTCONN
	}
	return linux.EAGAIN
}

func (n *Network) receiveMessage(s *socket, dst []byte, peek bool) (int, Address, linux.Errno) {
	m := s.inbox.head
	if m == nil || s.err != 0 {
		return 0, Address{}, s.whyEmpty()
	}
	copy(dst, m.data)
	length, from := len(m.data), m.from
	if !peek {
		n.hosts[s.host].buffered -= m.cost()
		n.pool.recycle(s.inbox.pop())
		n.wakeWaiters(s)
	}
	return length, from, 0
}

// Post puts a message in a socket's inbox, unless that is full.
func (n *Network) Post(id ID, data []byte) linux.Errno {
	s := n.find(id)
	if n.inboxIsFull(s, s.receiveBuffer()) {
		return linux.ENOBUFS
	}
	n.enqueue(s, n.pool.message(Address{}, Address{}, data))
	return 0
}

// inboxIsFull lets each socket of a host that is over maxBuffered hold one message, until the host is at twice that.
func (n *Network) inboxIsFull(s *socket, capacity int) bool {
	buffered := n.hosts[s.host].buffered
	return s.inbox.cost >= capacity || s.inbox.head != nil && buffered > maxBuffered || buffered > 2*maxBuffered
}

func (n *Network) enqueue(s *socket, m *message) {
	s.inbox.push(m)
	n.hosts[s.host].buffered += m.cost()
	n.notify(s, In)
}

// store appends to the stream that s reads.
func (n *Network) store(s *socket, data []byte) {
	s.stream.write(&n.pool, data)
	n.hosts[s.host].buffered += len(data)
}

// capRoom returns how much may be written to reader: room, or less if the reader's host is near maxBuffered.
func (n *Network) capRoom(reader *socket, room int) int {
	if reader != nil {
		room = min(room, max(maxBuffered-n.hosts[reader.host].buffered, minBuffer-reader.stream.size))
	}
	return max(room, 0)
}

// unblock reports s as writable, if a writer found it full and there is room again.
func (n *Network) unblock(s *socket) {
	if s.blocked && n.hasRoom(s) {
		s.blocked = false
		n.notify(s, Out)
	}
}
