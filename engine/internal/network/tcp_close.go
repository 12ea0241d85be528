package network

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
)

func (n *Network) shutdownTCP(s *socket, read, write bool) linux.Errno {
	switch s.state {
	case Listening:
		if read {
			n.stopListening(s)
		}
	case SynSent:
		n.finish(s, linux.ECONNRESET)
	case Closed, TimeWait:
		return linux.ENOTCONN
	default:
		n.shut(s, read, write)
		if write {
			n.sendFin(s)
		}
	}
	return 0
}

func (n *Network) closeTCP(s *socket) {
	if s.state == Listening {
		n.stopListening(s)
	}
	s.orphan = true
	switch {
	case s.state == TimeWait:
		n.discardInput(s)
	case !s.synchronized():
		n.destroy(s)
	case s.closeResets():
		n.abort(s, 0)
	default:
		s.readShut, s.writeShut, s.blocked, s.tcp.lingering = true, true, false, false
		if s.state == FinWait2 {
			n.expireLater(s)
		}
		n.sendFin(s)
	}
}

func (s *socket) closeResets() bool {
	return s.available() > 0 || s.options.Linger && s.options.LingerTime == 0
}

// CloseResets reports whether closing a socket now would reset its connection.
func (n *Network) CloseResets(id ID) bool {
	s := n.find(id)
	return s.kind == TCP && s.synchronized() && s.closeResets()
}

// Linger does the part of closing that SO_LINGER waits for. While it gives EAGAIN, the peer has yet to acknowledge
// the end of the stream, and an edge follows when it does.
func (n *Network) Linger(id ID) linux.Errno {
	s := n.find(id)
	if s.kind != TCP || !s.options.Linger || !s.synchronized() || s.closeResets() {
		return 0
	}
	s.readShut, s.writeShut, s.tcp.lingering = true, true, true
	n.sendFin(s)
	n.deliverLoopback()
	if s.synchronized() && s.state != FinWait2 {
		return linux.EAGAIN
	}
	return 0
}

// stopListening resets the connections that were never accepted.
func (n *Network) stopListening(s *socket) {
	for _, id := range s.pending {
		waiting := n.find(id)
		if waiting.orphan = true; waiting.synchronized() {
			n.abort(waiting, 0)
		} else {
			n.destroy(waiting)
		}
	}
	n.disconnect(s)
	s.pending = nil
	n.notify(s, In|Out)
}

func (n *Network) sendFin(s *socket) {
	switch s.state {
	case Established:
		s.state = FinWait1
	case CloseWait:
		s.state = LastAck
	default:
		return
	}
	s.tcp.finQueued = true
	n.transmit(s)
}

func (n *Network) receiveFin(s *socket) {
	s.tcp.finReceived, s.readShut = true, true
	switch s.state {
	case Established:
		s.state = CloseWait
	case FinWait1:
		s.state = Closing
	case FinWait2:
		n.enterTimeWait(s)
	}
}

func (n *Network) finAcknowledged(s *socket) {
	if s.tcp.lingering {
		n.notify(s, Out)
	}
	switch s.state {
	case FinWait1:
		if s.state = FinWait2; s.orphan {
			n.expireLater(s)
		}
	case Closing:
		n.enterTimeWait(s)
	case LastAck:
		n.finish(s, 0)
	}
}

func (n *Network) enterTimeWait(s *socket) {
	s.state = TimeWait
	n.stopTimers(s)
	n.expireLater(s)
}

// abort ends a connection, and tells the peer.
func (n *Network) abort(s *socket, err linux.Errno) {
	n.emit(s, reset, 0, 0)
	n.finish(s, err)
}

// finish ends a connection, and tells only the socket's owner. What had arrived can still be read.
func (n *Network) finish(s *socket, err linux.Errno) {
	if s.orphan {
		n.destroy(s)
		return
	}
	n.disconnect(s)
	if !s.ownsPort {
		n.releasePort(s)
	}
	s.err = err
	n.shut(s, true, true)
}

// disconnect takes s out of the tables that lead packets and timers to it.
func (n *Network) disconnect(s *socket) {
	switch s.state {
	case Closed:
	case Listening:
		p := n.ports[s.portKey(s.local.IP.Port())]
		p.listeners = slices.DeleteFunc(p.listeners, func(id ID) bool { return id == s.id })
	default:
		delete(n.connections, s.tuple())
		n.stopTimers(s)
		if peer := n.find(s.peer); peer != nil {
			n.resumeKeepAlive(peer)
			if peer.blocked && peer.synchronized() {
				n.startRetransmit(peer) // if capRoom held it back, it has nothing on the wire to tell it
			}
		}
	}
	s.state, s.peer = Closed, 0
}
