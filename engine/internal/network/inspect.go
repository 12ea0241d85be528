package network

import (
	"cmp"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// Events are conditions of a socket, with the bits of poll(2).
type Events uint16

// The conditions.
const (
	In         Events = 0x1
	Out        Events = 0x4
	Error      Events = 0x8
	HangUp     Events = 0x10
	ReadHangUp Events = 0x2000
)

// Poll returns the conditions that hold now. If Out is not among them, an edge follows when it is.
func (n *Network) Poll(id ID) Events {
	s := n.find(id)
	var events Events
	set := func(e Events, holds bool) {
		if holds {
			events |= e
		}
	}
	switch {
	case s.state == Listening:
		set(In, len(s.pending) > 0 || s.readShut)
		return events
	case s.state == SynSent:
		return 0
	case s.kind == PipeReader:
		set(In, s.available() > 0)
		set(HangUp, s.readShut)
		return events
	case s.kind == PipeWriter:
		set(Error, s.writeShut)
	default:
		set(In, s.available() > 0 || s.inbox.head != nil)
		set(In|ReadHangUp, s.readShut)
		set(Error, s.err != 0)
		set(HangUp, s.readShut && s.writeShut || s.kind.listens() && s.state == Closed)
	}
	if s.writeShut || n.hasRoom(s) {
		return events | Out
	}
	n.block(s)
	return events
}

// hasRoom reports whether s has enough room to be worth waking a writer for.
func (n *Network) hasRoom(s *socket) bool {
	switch peer := n.find(s.peer); {
	case s.kind == TCP:
		return n.roomTCP(s) > 0 && s.unacknowledged() <= s.sendBuffer()*2/3
	case peer == nil:
		return true
	case s.kind.IsStream():
		return n.roomLocal(s, peer) >= min(atomicWrite, s.sendBuffer()/2)
	default:
		return !n.inboxIsFull(peer, s.sendBuffer())
	}
}

// block asks for an edge when s has room.
func (n *Network) block(s *socket) {
	if s.kind.IsStream() {
		s.blocked = true
	} else {
		n.wait(s, n.find(s.peer))
	}
}

// Sizes of buffers, from Linux's defaults.
const (
	// DefaultBuffer is net.core.rmem_default and wmem_default, and their maximums too.
	DefaultBuffer = 212992
	pipeBuffer    = 64 << 10
	// A TCP receive buffer grows from initialWindow to maxWindow, and the send buffer follows it.
	initialWindow = 128 << 10
	maxWindow     = 6 << 20
	minSendBuffer = 512 << 10
	maxSendBuffer = 4 << 20
)

func (s *socket) sendBuffer() int {
	switch {
	case s.options.SendBuffer != 0:
		return s.options.SendBuffer
	case s.kind == TCP:
		return min(max(2*s.tcp.widestWindow, minSendBuffer), maxSendBuffer)
	case s.kind.IsPipe():
		return pipeBuffer
	}
	return DefaultBuffer
}

func (s *socket) receiveBuffer() int {
	if s.kind == TCP {
		return cmp.Or(s.options.ReceiveBuffer, s.tcp.window, initialWindow)
	}
	return cmp.Or(s.options.ReceiveBuffer, DefaultBuffer)
}

// Info describes a socket.
type Info struct {
	State         State
	Local, Remote Address
	// Connected says whether Remote is still the socket's peer.
	Connected bool
	// Client is the socket that began a TCP connection, even if that is gone.
	Client                    ID
	SendBuffer, ReceiveBuffer int
	// Unacknowledged is how many bytes have been written that TCP's peer has not confirmed.
	Unacknowledged int
	// Backoff is how many retransmissions in a row have had no answer.
	Backoff                      int
	RoundTrip, RetransmitTimeout plan.Duration
}

// Info describes a socket.
func (n *Network) Info(id ID) Info {
	s := n.find(id)
	info := Info{
		State: s.state, Local: s.local, Remote: s.remote, Connected: s.synchronized(), Client: cmp.Or(s.tcp.origin, id),
		SendBuffer: s.sendBuffer(), ReceiveBuffer: s.receiveBuffer(),
	}
	if s.kind == TCP && info.Connected {
		latency := n.links[s.tcp.link].latency
		info.Unacknowledged, info.Backoff = s.unacknowledged(), s.tcp.backoff
		info.RoundTrip, info.RetransmitTimeout = latency.Min+latency.Max, n.retransmitTimeout(s)
	}
	return info
}

// Available returns how many bytes of a stream have arrived unread, or the length of the next message.
func (n *Network) Available(id ID) int { return n.find(id).available() }

// TakeError returns and clears the error that the next call would have got.
func (n *Network) TakeError(id ID) linux.Errno { return n.find(id).takeError() }

// Options returns a socket's settings.
func (n *Network) Options(id ID) Options { return n.find(id).options }

// SetOptions changes a socket's settings.
func (n *Network) SetOptions(id ID, options Options) {
	s := n.find(id)
	n.resumeKeepAlive(s)
	if options.KeepAlive && !s.options.KeepAlive {
		s.tcp.heardAt = n.now
	}
	s.options = options
	if s.kind == TCP && s.synchronized() {
		n.startKeepAlive(s)
	}
	n.unblock(s)
}

// IsOpen reports whether a socket is still there, which after a power loss it is not.
func (n *Network) IsOpen(id ID) bool { return n.find(id) != nil }
