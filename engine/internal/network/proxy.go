package network

import (
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has what a proxy can do to a TCP connection.

// Takes returns how many of some bytes a Send on a TCP socket would use up now: those that it has room for, or all if it
// would fail for good.
func (n *Network) Takes(id ID, size int) int {
	switch s := n.find(id); {
	case s.state == SynSent:
		return 0
	case s.tcp.cut || s.err != 0 || s.writeShut || !s.synchronized():
		return size
	default:
		return min(size, n.roomTCP(s))
	}
}

// Delay holds back what a socket sends from now on, until some time has passed.
func (n *Network) Delay(id ID, by plan.Duration) {
	if peer := n.peerOf(n.find(id)); peer != nil {
		peer.tcp.lastArrival = max(peer.tcp.lastArrival, n.now+by)
	}
}

// Cut ends the connection of a socket. Whatever either end sends from now on vanishes. Each reads what the other has sent
// so far, and then the end of the stream. The client reads last before that, or else gets a reset.
func (n *Network) Cut(id ID, last []byte, reset bool) {
	s := n.find(id)
	ends := []*socket{s}
	if peer := n.peerOf(s); peer != nil {
		ends = append(ends, peer)
	}
	for _, end := range ends {
		end.tcp.cut = true
		p := packet{kind: lastWord, link: end.tcp.link ^ 1, to: end.id, fin: true}
		if end.tcp.origin == 0 {
			p.fin, p.message = !reset, n.pool.message(Address{}, Address{}, last)
		}
		n.sendTCPPacket(&p)
	}
}

// receiveLastWord closes one end of a connection that has been Cut.
func (n *Network) receiveLastWord(p *packet) {
	defer n.pool.recycle(p.message)
	s := n.find(p.to)
	if s == nil || !s.tcp.cut || s.state == Closed || s.state == TimeWait {
		return
	}
	var err linux.Errno
	if t := &s.tcp; !t.finReceived {
		if p.message != nil {
			n.store(s, p.message.data)
		}
		if t.received, t.finReceived = t.read+int64(s.stream.size), p.fin; !p.fin {
			err = linux.ECONNRESET
		}
	}
	n.finish(s, err)
}
