package network

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// Fate is what faults do to one datagram.
type Fate struct {
	Lost, Duplicated bool
	// Late holds the datagram back for this long, so that later ones can overtake it.
	Late plan.Duration
}

// FateFunc decides the Fate of a datagram that is on its way to a host.
type FateFunc func(to int) Fate

// The largest payloads that fit in an IP packet.
const (
	maxDatagram4 = 65507
	maxDatagram6 = 65527
)

func (n *Network) connectUDP(s *socket, to netip.AddrPort) linux.Errno {
	if !to.IsValid() {
		s.state, s.remote = Closed, Address{}
		if !s.ownsIP {
			s.local.IP = netip.AddrPortFrom(s.wildcard(), s.local.IP.Port())
		}
		if !s.ownsPort {
			n.releasePort(s)
			s.local.IP = netip.AddrPortFrom(s.local.IP.Addr(), 0)
		}
		return 0
	}
	to, err := n.destination(s, to)
	if err != 0 {
		return err
	}
	if !n.autobind(s) {
		return linux.EAGAIN
	}
	s.state, s.remote.IP = Established, to
	s.local.IP = netip.AddrPortFrom(n.source(s, to.Addr()), s.local.IP.Port())
	return 0
}

// SendDatagram is Send for a UDP socket, with a choice of Envelope.
func (n *Network) SendDatagram(id ID, data []byte, to *Address, e Envelope, fateOf FateFunc) (int, linux.Errno) {
	count, err := n.sendUDP(n.find(id), data, to, &e, fateOf)
	n.deliverLoopback()
	return count, err
}

func (n *Network) sendUDP(s *socket, data []byte, address *Address, e *Envelope, fateOf FateFunc) (int, linux.Errno) {
	to := s.remote.IP
	if address != nil {
		var err linux.Errno
		if to, err = n.destination(s, address.IP); err != 0 {
			return 0, err
		}
	}
	switch {
	case !to.IsValid():
		return 0, linux.EDESTADDRREQ
	case address != nil && to.Port() == 0:
		return 0, linux.EINVAL
	case len(data) > maxDatagram6 || len(data) > maxDatagram4 && to.Addr().Is4():
		return 0, linux.EMSGSIZE
	case s.err != 0:
		return 0, s.takeError()
	case s.writeShut:
		return 0, linux.EPIPE
	case !n.autobind(s):
		return 0, linux.EAGAIN
	}
	if err := n.checkEnvelope(s, to.Addr(), len(data), e); err != 0 {
		return 0, err
	}
	from := netip.AddrPortFrom(cmp.Or(e.Source, n.source(s, to.Addr())), s.local.IP.Port())
	m := message{from: Address{IP: from}, to: Address{IP: to}, class: e.Class, hops: e.Hops}
	for rest := data; ; {
		size := min(cmp.Or(e.Segment, len(rest)), len(rest))
		m.data, rest = rest[:size], rest[size:]
		if n.sendToHosts(s, &m, fateOf); len(rest) == 0 {
			return len(data), 0
		}
	}
}

// sendToHosts sends a copy of m to each host that its destination stands for.
func (n *Network) sendToHosts(s *socket, m *message, fateOf FateFunc) {
	ip := m.to.IP.Addr()
	if !isGroup(ip) {
		n.sendToHost(s, n.route(s.host, ip), m, fateOf)
		return
	}
	localOnly := m.from.IP.Addr().IsLoopback() || ip.IsInterfaceLocalMulticast()
	for host := range int32(len(n.hosts)) {
		if host == s.host && (s.options.MulticastLoop || !ip.IsMulticast()) || host != s.host && !localOnly {
			n.sendToHost(s, host, m, fateOf)
		}
	}
}

func (n *Network) sendToHost(s *socket, host int32, m *message, fateOf FateFunc) {
	if host == noHost {
		return
	}
	var fate Fate
	if fateOf != nil && host != s.host {
		fate = fateOf(int(host))
	}
	p := packet{kind: datagram, link: n.linkBetween(s.host, host), from: s.id}
	l := n.link(p.link)
	// The latency is drawn whatever the fate, so that removing a fault leaves the other datagrams' alone.
	l.lastDatagram = max(n.now+l.delay(), l.lastDatagram)
	if fate.Lost {
		return
	}
	p.at, p.message = l.lastDatagram+fate.Late, n.pool.duplicate(m)
	n.sendPacket(&p)
	if fate.Duplicated {
		p.message = n.pool.duplicate(m)
		n.sendPacket(&p)
	}
}

func (n *Network) receiveDatagram(p *packet) {
	m := p.message
	from, to := m.from.IP, m.to.IP
	var bound []ID
	if port := n.ports[portKey{n.links[p.link].to, to.Port(), UDP}]; port != nil {
		bound = port.users
	}
	if isGroup(to.Addr()) {
		// As with IP_MULTICAST_ALL, once one socket on the port has joined a group, they all hear it.
		joined := isBroadcast(to.Addr()) || to.Addr() == allHosts4 || to.Addr() == netip.IPv6LinkLocalAllNodes() ||
			slices.ContainsFunc(bound, func(id ID) bool { return slices.Contains(n.find(id).groups, to.Addr()) })
		for _, id := range bound {
			if s := n.find(id); joined && s.accepts(from, to) && !n.inboxIsFull(s, s.receiveBuffer()) {
				n.enqueue(s, n.pool.duplicate(m))
			}
		}
		n.pool.recycle(m)
		return
	}
	switch s := n.bestSocket(bound, from, to); {
	case s == nil && to == Resolver:
		n.answerQuery(p)
	case s == nil:
		back := p.link ^ 1
		n.sendPacket(&packet{kind: unreachable, link: back, at: n.now + n.link(back).delay(), to: p.from, message: m})
	case n.inboxIsFull(s, s.receiveBuffer()):
		n.pool.recycle(m)
	default:
		n.enqueue(s, m)
	}
}

func (n *Network) receiveUnreachable(p *packet) {
	if s := n.find(p.to); s != nil && s.remote.IP == p.message.to.IP {
		s.err = linux.ECONNREFUSED
		n.notify(s, In|Out)
	}
	n.pool.recycle(p.message)
}

var allHosts4 = netip.MustParseAddr("224.0.0.1")

// maxGroups is net.ipv4.igmp_max_memberships.
const maxGroups = 20

// Join makes a UDP socket a member of a multicast group.
func (n *Network) Join(id ID, group netip.Addr) linux.Errno {
	s := n.find(id)
	switch {
	case !group.IsMulticast():
		return linux.EINVAL
	case slices.Contains(s.groups, group):
		return linux.EADDRINUSE
	case len(s.groups) == maxGroups:
		return linux.ENOBUFS
	}
	s.groups = append(s.groups, group)
	return 0
}

// Leave undoes Join.
func (n *Network) Leave(id ID, group netip.Addr) linux.Errno {
	s := n.find(id)
	i := slices.Index(s.groups, group)
	if i < 0 {
		return linux.EADDRNOTAVAIL
	}
	s.groups = slices.Delete(s.groups, i, i+1)
	return 0
}
