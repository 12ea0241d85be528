package network

import (
	"net/netip"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// ID names a socket. It is never 0. Methods take the IDs of open sockets, except that Close ignores one that a
// power loss has taken.
type ID uint64

func (id ID) slot() uint32 { return uint32(id) }

// Kind is a kind of socket.
type Kind uint8

// The kinds.
const (
	TCP Kind = iota + 1
	UDP
	UnixStream
	UnixDatagram
	UnixPacket
	PipeReader
	PipeWriter
	// Mailbox receives only what Post gives it.
	Mailbox
)

// IsStream reports whether the kind carries bytes rather than messages.
func (k Kind) IsStream() bool { return k == TCP || k == UnixStream || k.IsPipe() }

// IsPipe reports whether the kind is an end of a pipe.
func (k Kind) IsPipe() bool { return k == PipeReader || k == PipeWriter }

// IsIP reports whether the kind has IP addresses.
func (k Kind) IsIP() bool { return k == TCP || k == UDP }

func (k Kind) listens() bool { return k == TCP || k == UnixStream || k == UnixPacket }

// State is a state of TCP, numbered as in TCP_INFO. Other kinds are only ever Closed, Listening or Established.
type State uint8

// The states.
const (
	Established State = iota + 1
	SynSent
	SynReceived
	FinWait1
	FinWait2
	TimeWait
	Closed
	CloseWait
	LastAck
	Listening
	Closing
)

// Options are the settings of a socket. An accepted socket inherits its listener's.
type Options struct {
	ReuseAddr, ReusePort, V6Only, Broadcast, MulticastLoop bool
	// SendBuffer and ReceiveBuffer are in bytes. 0 is the default, which for TCP grows with use.
	SendBuffer, ReceiveBuffer int
	// Linger with a LingerTime of 0 makes Close reset the connection.
	Linger                 bool
	LingerTime             plan.Duration
	KeepAlive              bool
	KeepIdle, KeepInterval plan.Duration
	KeepCount              int
	UserTimeout            plan.Duration
	SynRetries             int
}

type socket struct {
	id    ID // 0 while the slot is vacant
	host  int32
	kind  Kind
	ipv6  bool
	state State
	// edges has In and Out, if they have become true since the last Drain.
	edges   Events
	options Options
	// err is given to the next call, once.
	err linux.Errno

	local, remote Address
	peer          ID
	// portIndex is the socket's place among its port's users, from 1.
	portIndex int
	// ownsPort and ownsIP are set if Bind chose them. The socket then keeps them when a connection ends.
	ownsPort, ownsIP bool

	readShut, writeShut bool
	// orphan is set when no descriptor refers to the socket, or ever will.
	orphan bool
	// blocked is set when a writer has found no room, and so wants an edge when there is some.
	blocked bool
	stream  buffer
	inbox   inbox

	backlog int
	pending []ID // connections to accept
	waiters []ID // Unix sockets that found this one full
	groups  []netip.Addr

	timer int // its place in Network.timers, from 1
	tcp   tcpState
}

func (s *socket) clone() socket {
	c := *s
	c.stream, c.inbox = s.stream.clone(), s.inbox.clone()
	c.pending, c.waiters, c.groups = slices.Clone(s.pending), slices.Clone(s.waiters), slices.Clone(s.groups)
	return c
}

func (s *socket) takeError() linux.Errno {
	err := s.err
	s.err = 0
	return err
}

// find returns nil for a socket that is gone.
func (n *Network) find(id ID) *socket {
	if id == 0 || n.sockets[id.slot()].id != id {
		return nil
	}
	return n.sockets[id.slot()]
}

// peerOf returns the other end of a socket, or nil if that is gone or has another peer by now.
func (n *Network) peerOf(s *socket) *socket {
	if peer := n.find(s.peer); peer != nil && peer.peer == s.id {
		return peer
	}
	return nil
}

// create returns nil if the host has too many sockets.
func (n *Network) create(host int32, kind Kind, ipv6 bool) *socket {
	if n.hosts[host].sockets >= maxSockets {
		return nil
	}
	n.hosts[host].sockets++
	if len(n.vacant) == 0 {
		n.vacant = append(n.vacant, uint32(len(n.sockets)))
		n.sockets = append(n.sockets, new(socket))
	}
	slot := n.vacant[len(n.vacant)-1]
	n.vacant = n.vacant[:len(n.vacant)-1]
	n.opened = max(n.opened+1, 1)
	s := n.sockets[slot]
	*s = socket{id: ID(n.opened)<<32 | ID(slot), host: host, kind: kind, ipv6: ipv6, state: Closed}
	s.options = Options{
		MulticastLoop: true, KeepIdle: 2 * plan.Hour, KeepInterval: 75 * plan.Second, KeepCount: 9, SynRetries: 6,
	}
	if kind.IsIP() {
		s.local.IP = netip.AddrPortFrom(s.wildcard(), 0)
	}
	return s
}

// destroy removes every trace of s, and tells nobody.
func (n *Network) destroy(s *socket) {
	if s.kind == TCP {
		n.disconnect(s)
	}
	n.releasePort(s)
	if key := s.local.key(s.host, s.kind); s.local.Name != "" && n.names[key] == s.id {
		delete(n.names, key)
	}
	n.discardInput(s)
	n.hosts[s.host].sockets--
	n.vacant = append(n.vacant, s.id.slot())
	*s = socket{}
}

func (n *Network) discardInput(s *socket) {
	n.hosts[s.host].buffered -= s.stream.size + s.inbox.cost
	s.stream.discard(&n.pool, s.stream.size)
	s.inbox = inbox{}
}

// Open makes a socket. ipv6 is for TCP and UDP.
func (n *Network) Open(host int, kind Kind, ipv6 bool) (ID, linux.Errno) {
	s := n.create(int32(host), kind, ipv6)
	if s == nil {
		return 0, linux.ENOBUFS
	}
	return s.id, 0
}

// Close gives up a socket. TCP goes on sending what has been written.
func (n *Network) Close(id ID) {
	switch s := n.find(id); {
	case s == nil:
	case s.kind == TCP:
		n.closeTCP(s)
		n.deliverLoopback()
	default:
		n.closeLocal(s)
	}
}

// Bind gives a socket its address.
func (n *Network) Bind(id ID, address Address) linux.Errno {
	s := n.find(id)
	if s.kind.IsIP() {
		return n.bindIP(s, address.IP)
	}
	return n.bindUnix(s, address)
}

// maxBacklog is net.core.somaxconn.
const maxBacklog = 4096

// Listen makes a socket take connections. As on Linux, one more than backlog can wait.
func (n *Network) Listen(id ID, backlog int) linux.Errno {
	s := n.find(id)
	switch {
	case !s.kind.listens():
		return linux.EOPNOTSUPP
	case s.state == Listening:
	case s.state != Closed || s.tcp.used || s.kind != TCP && s.local.Name == "":
		return linux.EINVAL
	case s.kind == TCP:
		if err := n.listenTCP(s); err != 0 {
			return err
		}
	}
	if backlog < 0 || backlog > maxBacklog {
		backlog = maxBacklog
	}
	s.state, s.backlog = Listening, backlog
	return 0
}

// Accept takes the oldest waiting connection.
func (n *Network) Accept(id ID) (ID, linux.Errno) {
	s := n.find(id)
	switch {
	case !s.kind.listens():
		return 0, linux.EOPNOTSUPP
	case s.state != Listening || s.readShut && len(s.pending) == 0:
		return 0, linux.EINVAL
	case len(s.pending) == 0:
		return 0, linux.EAGAIN
	}
	accepted := s.pending[0]
	s.pending = s.pending[1:]
	n.wakeWaiters(s)
	return accepted, 0
}

// Connect starts a connection, or fixes the peer of a datagram socket, which the zero Address undoes. For TCP it
// gives EINPROGRESS, then EALREADY until the handshake has ended, and then how it ended.
func (n *Network) Connect(id ID, to Address) linux.Errno {
	switch s := n.find(id); s.kind {
	case TCP:
		defer n.deliverLoopback()
		return n.connectTCP(s, to.IP)
	case UDP:
		return n.connectUDP(s, to.IP)
	default:
		return n.connectUnix(s, to)
	}
}

// Shutdown ends reading, writing or both.
func (n *Network) Shutdown(id ID, read, write bool) linux.Errno {
	s := n.find(id)
	if s.kind == TCP {
		defer n.deliverLoopback()
		return n.shutdownTCP(s, read, write)
	}
	n.shut(s, read, write)
	if peer := n.find(s.peer); peer != nil && s.kind.listens() {
		n.shut(peer, write, read)
	}
	if s.kind == UDP && s.state != Established {
		return linux.ENOTCONN
	}
	return 0
}

func (n *Network) shut(s *socket, read, write bool) {
	s.readShut, s.writeShut = s.readShut || read, s.writeShut || write
	n.notify(s, In|Out)
}
