package network

import (
	"net/netip"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
)

// The ports that a socket is given when it names none: net.ipv4.ip_local_port_range.
const (
	firstEphemeral = 32768
	ephemeralPorts = 60999 - firstEphemeral + 1
)

type portKey struct {
	host   int32
	number uint16
	kind   Kind
}

type port struct {
	users []ID
	// listeners are some of users, kept apart so that a SYN need not search the accepted connections.
	listeners []ID
	// reserved counts the users that were bound to the port, as opposed to being given it by Connect.
	reserved int
}

// tuple identifies one end of a TCP connection.
type tuple struct {
	host          int32
	local, remote netip.AddrPort
}

func (s *socket) tuple() tuple { return tuple{s.host, s.local.IP, s.remote.IP} }

func (s *socket) portKey(number uint16) portKey { return portKey{s.host, number, s.kind} }

func (s *socket) wildcard() netip.Addr {
	if s.ipv6 {
		return netip.IPv6Unspecified()
	}
	return netip.IPv4Unspecified()
}

func (n *Network) bindIP(s *socket, address netip.AddrPort) linux.Errno {
	ip, number := address.Addr(), address.Port()
	switch {
	case !ip.IsUnspecified() && !isGroup(ip) && n.route(s.host, ip) != s.host:
		return linux.EADDRNOTAVAIL
	case s.portIndex != 0 || s.state != Closed || ip.Is4() && s.options.V6Only:
		return linux.EINVAL
	case number == 0:
		if number = n.unusedPort(s); number == 0 {
			return linux.EADDRINUSE
		}
	case n.conflicts(s, address):
		return linux.EADDRINUSE
	}
	s.ownsIP, s.ownsPort = !ip.IsUnspecified(), true
	n.usePort(s, netip.AddrPortFrom(ip, number))
	return 0
}

// conflicts reports whether another socket keeps s from an address.
func (n *Network) conflicts(s *socket, address netip.AddrPort) bool {
	p := n.ports[s.portKey(address.Port())]
	return p != nil && slices.ContainsFunc(p.users, func(id ID) bool {
		other := n.find(id)
		ours, theirs := address.Addr(), other.local.IP.Addr()
		return other != s && (s.covers(ours, theirs) || other.covers(theirs, ours)) &&
			(!s.options.ReusePort || !other.options.ReusePort) &&
			(!s.options.ReuseAddr || !other.options.ReuseAddr || other.state == Listening)
	})
}

// ephemeralPort returns a port that suits, or 0.
func (n *Network) ephemeralPort(s *socket, suits func(number uint16, p *port) bool) uint16 {
	start := n.hosts[s.host].ports.Intn(ephemeralPorts)
	for i := range ephemeralPorts {
		// A stride with no factor in common with the range visits every port, and keeps used ones from clumping.
		number := uint16(firstEphemeral + (start+i*7919)%ephemeralPorts)
		if suits(number, n.ports[s.portKey(number)]) {
			return number
		}
	}
	return 0
}

func (n *Network) unusedPort(s *socket) uint16 {
	return n.ephemeralPort(s, func(_ uint16, p *port) bool { return p == nil })
}

// autobind gives s a port if it has none, and reports whether it now has one.
func (n *Network) autobind(s *socket) bool {
	if s.portIndex == 0 {
		if number := n.unusedPort(s); number != 0 {
			s.ownsPort = s.kind == TCP
			n.usePort(s, netip.AddrPortFrom(s.local.IP.Addr(), number))
		}
	}
	return s.portIndex != 0
}

func (n *Network) usePort(s *socket, address netip.AddrPort) {
	key := s.portKey(address.Port())
	p := n.ports[key]
	if p == nil {
		p = new(port)
		n.ports[key] = p
	}
	p.users = append(p.users, s.id)
	s.local.IP, s.portIndex = address, len(p.users)
	if s.ownsPort {
		p.reserved++
	}
}

func (n *Network) releasePort(s *socket) {
	if s.portIndex == 0 {
		return
	}
	key := s.portKey(s.local.IP.Port())
	p := n.ports[key]
	last := p.users[len(p.users)-1]
	p.users[s.portIndex-1], n.find(last).portIndex = last, s.portIndex
	p.users, s.portIndex = p.users[:len(p.users)-1], 0
	if s.ownsPort {
		p.reserved--
	}
	if len(p.users) == 0 {
		delete(n.ports, key)
	}
}

// bestSocket returns the one of candidates that is best placed to take a packet, or nil.
func (n *Network) bestSocket(candidates []ID, from, to netip.AddrPort) *socket {
	var best *socket
	var bestScore, ties uint64
	for _, id := range candidates {
		s := n.find(id)
		if !s.accepts(from, to) {
			continue
		}
		score := uint64(1)
		for _, specific := range [...]bool{s.state == Established, !s.local.IP.Addr().IsUnspecified(), !s.ipv6} {
			if score *= 2; specific {
				score++
			}
		}
		if score > bestScore {
			best, bestScore, ties = s, score, 1
		} else if score == bestScore {
			// SO_REUSEPORT spreads senders evenly, and each always to the same socket. Otherwise the newest wins.
			ties++
			if hash := (uint64(from.Port()) + 1) * (ties*0x9e3779b97f4a7c15 | 1) >> 32; !s.options.ReusePort || hash%ties == 0 {
				best = s
			}
		}
	}
	return best
}

func (s *socket) accepts(from, to netip.AddrPort) bool {
	return s.covers(s.local.IP.Addr(), to.Addr()) && (s.state != Established || s.remote.IP == from)
}

// destination checks that s can send to an address, and returns what it stands for.
func (n *Network) destination(s *socket, to netip.AddrPort) (netip.AddrPort, linux.Errno) {
	ip, bound := to.Addr(), s.local.IP.Addr()
	if ip.IsUnspecified() {
		if ip = bound; bound.IsUnspecified() {
			ip = loopbackLike(to.Addr())
		}
	}
	switch {
	case ip.Is4() && s.options.V6Only, ip.Is4() != bound.Is4() && bound != netip.IPv6Unspecified():
		return to, linux.ENETUNREACH
	case bound.IsLoopback() && !isGroup(ip) && n.route(s.host, ip) != s.host:
		return to, linux.EINVAL
	case isGroup(ip) && s.kind == TCP:
		return to, linux.ENETUNREACH
	case isBroadcast(ip) && !s.options.Broadcast:
		return to, linux.EACCES
	}
	return netip.AddrPortFrom(ip, to.Port()), 0
}
