package network

import (
	"net/netip"

	"github.com/seedfall/seedfall/engine/internal/linux"
)

// The limits of an IP packet.
const (
	EthernetMTU = 1500
	LoopbackMTU = 65536
	DefaultHops = 64

	// maxSegmentsSent is how many datagrams one send may be cut into.
	maxSegmentsSent = 64
)

// Envelope is what the sender of a UDP datagram chooses, besides its destination.
type Envelope struct {
	// Source, if it is valid, takes the place of the socket's address.
	Source netip.Addr
	// Class is the type of service or the traffic class, with the bits of ECN. Hops is the TTL or the hop limit.
	// Hosts share a subnet, so both arrive as they were sent.
	Class, Hops uint8
	// DontFragment refuses a datagram that does not fit in one packet.
	DontFragment bool
	// Segment, unless it is 0, cuts the data into datagrams of that size.
	Segment int
}

// Arrival is what the receiver of a UDP datagram can learn, besides its sender.
type Arrival struct {
	// To is where it was sent. Local differs if that is a group, and is then the address from which to answer.
	To, Local   netip.Addr
	Class, Hops uint8
	// Loopback is whether it came in on that interface.
	Loopback bool
}

// NextArrival describes the datagram that Receive would return. Its To is not valid if there is none.
func (n *Network) NextArrival(id ID) Arrival {
	s := n.find(id)
	m := s.inbox.head
	if m == nil || s.kind != UDP {
		return Arrival{}
	}
	to := m.to.IP.Addr()
	a := Arrival{To: to, Local: to, Class: m.class, Hops: m.hops, Loopback: to.IsLoopback()}
	if isGroup(to) {
		a.Loopback = a.Loopback || m.from.IP.Addr().IsLoopback()
		if a.Local = n.ownAddress(s.host, to); a.Loopback {
			a.Local = loopbackLike(to)
		}
	}
	return a
}

// Peer returns the address that a socket is connected to.
func (n *Network) Peer(id ID) Address { return n.find(id).remote }

// checkEnvelope checks that size bytes can go from s to an address in the way that e asks.
func (n *Network) checkEnvelope(s *socket, to netip.Addr, size int, e *Envelope) linux.Errno {
	if *e == (Envelope{Class: e.Class, Hops: e.Hops}) {
		return 0
	}
	const headers4, headers6 = 20 + 8, 40 + 8
	local := n.route(s.host, to) == s.host
	room := EthernetMTU
	if local {
		room = LoopbackMTU
	}
	if to.Is4() {
		room -= headers4
	} else {
		room -= headers6
	}
	foreign := e.Source.IsValid() && n.route(s.host, e.Source) != s.host
	switch {
	case foreign && to.Is4():
		return linux.ENETUNREACH
	case foreign, e.Source.IsLoopback() && !local && !isGroup(to):
		return linux.EINVAL
	case e.Segment > 0 && size > e.Segment*maxSegmentsSent:
		return linux.EINVAL
	case e.Segment > 0 && min(size, e.Segment) > room, e.Segment == 0 && e.DontFragment && size > room:
		return linux.EMSGSIZE
	}
	return 0
}
