package network

import (
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// Three shortcuts make a message cost one event and two copies, and none of them shows from outside.
//
// A write goes straight into the receiver's buffer. Segments carry only offsets, and say how much of that buffer
// may be read.
//
// An acknowledgement that would cross a healthy link, to a sender who is not waiting for it, takes effect at once
// and is never a packet.
//
// The retransmission timer starts only when a packet is in fact lost or late.

// tcpState counts a connection's bytes from 0 in each direction. A FIN takes one offset, after the last byte.
type tcpState struct {
	link int32
	// listener is where a connection in SynReceived is headed.
	listener ID
	// connecting is set until Connect has said how the handshake ended, and used from the first Connect on.
	connecting, used bool
	// forgotten is set once the network drops all packets of the connection.
	forgotten bool
	// origin is 0 at the client's end, and at the other its socket. cut is set once a proxy has ended the connection.
	origin ID
	cut    bool

	acked, sent, written int64
	limit                int64 // the first offset that the peer has no room for
	widestWindow         int
	segments             int // on the wire
	finQueued            bool
	lingering            bool

	read, received int64
	advertised     int64 // the limit that the peer was last told
	window         int   // the receive buffer, once it has grown
	finReceived    bool
	// lastArrival is when the latest packet for this socket arrives. Those of one connection keep their order.
	lastArrival plan.Duration

	tcpTimers
}

const (
	// maxSegment is what segmentation offload sends, and receive offload hands over, in one piece.
	maxSegment = 64 << 10
	// maxSegments stands in for the congestion window. Further writes wait, and leave together.
	maxSegments = 256
)

// synchronized reports whether the handshake is over and the connection is not.
func (s *socket) synchronized() bool {
	switch s.state {
	case Established, FinWait1, FinWait2, CloseWait, LastAck, Closing:
		return true
	}
	return false
}

// end is the offset after everything that there is to send.
func (t *tcpState) end() int64 {
	if t.finQueued {
		return t.written + 1
	}
	return t.written
}

func (s *socket) unacknowledged() int { return int(max(s.tcp.written-s.tcp.acked, 0)) }

func (n *Network) roomTCP(s *socket) int {
	return n.capRoom(n.find(s.peer), s.sendBuffer()-s.unacknowledged())
}

func (n *Network) sendTCP(s *socket, data []byte) (int, linux.Errno) {
	switch {
	case s.tcp.cut:
		return len(data), 0
	case s.err != 0:
		return 0, s.takeError()
	case s.state == SynSent:
		return 0, linux.EAGAIN
	case s.writeShut || !s.synchronized():
		return 0, linux.EPIPE
	}
	count := min(len(data), n.roomTCP(s))
	if peer := n.peerOf(s); peer != nil {
		n.store(peer, data[:count])
	}
	s.tcp.written += int64(count)
	n.transmit(s)
	if count < len(data) {
		if s.blocked = true; count == 0 {
			return 0, linux.EAGAIN
		}
	}
	return count, 0
}

// transmit sends what the peer has room for. After a timeout, nothing new goes out until the old is acknowledged.
func (n *Network) transmit(s *socket) {
	t := &s.tcp
	for t.sent < t.end() && (t.acked == t.sent || t.backoff == 0 && t.segments < maxSegments) {
		start, end := t.sent, min(t.written, t.limit, t.sent+maxSegment)
		if l := n.link(t.link); l.bandwidth > 0 {
			end = max(start, min(end, t.acked+l.congestionWindow()))
		}
		if end == t.written {
			end = t.end()
		}
		if end <= start {
			if t.acked == t.sent {
				n.startRetransmit(s) // to probe the closed window
			}
			return
		}
		if t.acked == t.sent {
			n.stopRetransmit(s)
		}
		t.sent = end
		n.emit(s, segment, start, end)
	}
}

// emit sends a packet to the peer of s.
func (n *Network) emit(s *socket, kind packetKind, start, end int64) {
	t := &s.tcp
	p := packet{
		kind: kind, link: t.link, from: s.id, to: s.peer,
		start: start, end: end, fin: end > t.written, ack: t.received, limit: s.advertise(),
	}
	if end > start {
		t.segments++
	}
	n.sendTCPPacket(&p)
}

func (n *Network) sendTCPPacket(p *packet) {
	l := n.link(p.link)
	p.at = n.now + l.delay()
	if receiver := n.find(p.to); receiver != nil && l.from != l.to {
		p.at = max(p.at, receiver.tcp.lastArrival)
		receiver.tcp.lastArrival = p.at
	}
	if l.extra > 0 {
		n.expectRetransmit(p)
	}
	n.sendPacket(p)
}

func (n *Network) leaveWire(p *packet) {
	if p.end > p.start {
		if s := n.find(p.from); s != nil {
			s.tcp.segments--
		}
	}
}

// advertise returns the limit to tell the peer. It never moves back.
func (s *socket) advertise() int64 {
	s.tcp.advertised = max(s.tcp.advertised, s.tcp.read+int64(s.receiveBuffer()))
	return s.tcp.advertised
}

// acknowledge tells the peer of s what has arrived, and how much room there is.
func (n *Network) acknowledge(s *socket) {
	peer := n.peerOf(s)
	if peer == nil || !peer.synchronized() || !n.link(s.tcp.link).healthy() || s.tcp.forgotten ||
		peer.blocked || peer.tcp.lingering || peer.tcp.sent < peer.tcp.end() {
		n.emit(s, segment, 0, 0)
		return
	}
	n.receiveAck(peer, s.tcp.received, s.advertise())
}

// receiveAck takes in the acknowledgement that every packet carries. If that completes a close, s is destroyed.
func (n *Network) receiveAck(s *socket, ack, limit int64) {
	t := &s.tcp
	t.heardAt, t.unanswered = n.now, 0
	t.limit = max(t.limit, limit)
	t.widestWindow = max(t.widestWindow, int(limit-ack))
	if ack > t.acked {
		t.acked = ack
		if t.retransmitAt != 0 {
			// What is still outstanding may have been lost too, and nothing else will say so.
			if n.stopRetransmit(s); t.acked < t.sent {
				n.startRetransmit(s)
			}
		}
	}
	if t.acked > t.written {
		n.finAcknowledged(s)
		return
	}
	n.transmit(s)
	n.unblock(s)
}

// receiveTCP handles every TCP packet but a SYN.
func (n *Network) receiveTCP(p *packet) {
	s := n.find(p.to)
	switch {
	case s == nil || s.state == Closed || p.from != 0 && p.from != s.peer:
		n.answerWithReset(p)
	case p.kind == reset:
		n.finish(s, s.resetError())
	case s.state == SynSent:
		if p.kind == synAck {
			n.establish(s, p)
			n.emit(s, segment, 0, 0)
		}
	case s.state == SynReceived && !n.completeHandshake(s, p):
	default:
		n.receiveSegment(s, p)
	}
}

// answerWithReset answers a packet that belongs to no connection.
func (n *Network) answerWithReset(p *packet) {
	if p.kind != reset {
		n.sendTCPPacket(&packet{kind: reset, link: p.link ^ 1, from: p.to, to: p.from})
	}
}

func (n *Network) receiveSegment(s *socket, p *packet) {
	t := &s.tcp
	// A segment after a gap is dropped. Its sender's timer has run since the loss that made the gap.
	if p.start <= t.received && p.end > t.received {
		hasData := !p.fin || p.end-1 > t.received
		if hasData && s.readShut && s.writeShut {
			n.abort(s, linux.ECONNRESET)
			return
		}
		t.received = p.end
		if p.fin {
			n.receiveFin(s)
		}
		n.notify(s, In)
	}
	if p.kind != segment || p.end > p.start {
		n.acknowledge(s)
	}
	if s.synchronized() {
		n.receiveAck(s, p.ack, p.limit)
	}
}

// afterRead tells the sender when a read has made much more room than the sender knows of.
func (n *Network) afterRead(s *socket, count int) {
	t := &s.tcp
	t.read += int64(count)
	if !s.synchronized() || t.finReceived {
		return
	}
	if t.read == t.received && s.stream.size > s.receiveBuffer()/2 {
		// The reader keeps up and the sender has plenty more, so it is the window that holds them back.
		t.window = min(2*s.receiveBuffer(), maxWindow)
	}
	if size := int64(s.receiveBuffer()); t.read+size-t.advertised >= size/2 {
		n.acknowledge(s)
	} else if peer := n.find(s.peer); peer != nil && peer.blocked && s.stream.size == 0 {
		n.acknowledge(s) // capRoom held it back
	}
}
