package network

import (
	"cmp"
	"net/netip"

	"github.com/seedfall/seedfall/engine/internal/linux"
)

func (n *Network) listenTCP(s *socket) linux.Errno {
	if !n.autobind(s) || n.conflicts(s, s.local.IP) {
		return linux.EADDRINUSE
	}
	p := n.ports[s.portKey(s.local.IP.Port())]
	p.listeners = append(p.listeners, s.id)
	return 0
}

func (n *Network) connectTCP(s *socket, to netip.AddrPort) linux.Errno {
	switch {
	case !to.IsValid():
		n.reopen(s)
		return 0
	case s.state == SynSent:
		return linux.EALREADY
	case s.tcp.connecting && s.state == Closed:
		err := cmp.Or(s.takeError(), linux.ECONNABORTED)
		n.reopen(s)
		return err
	case s.tcp.connecting:
		s.tcp.connecting = false
		return 0
	case s.state != Closed || s.tcp.used:
		return linux.EISCONN
	}
	to, err := n.destination(s, to)
	if err != 0 {
		return err
	}
	local := netip.AddrPortFrom(n.source(s, to.Addr()), s.local.IP.Port())
	// A connection in TIME_WAIT gives way, as with net.ipv4.tcp_tw_reuse.
	isFree := func(local netip.AddrPort) bool {
		old := n.find(n.connections[tuple{s.host, local, to}])
		return local != to && (old == nil || old.state == TimeWait)
	}
	if s.portIndex == 0 {
		local = netip.AddrPortFrom(local.Addr(), n.ephemeralPort(s, func(number uint16, p *port) bool {
			return (p == nil || p.reserved == 0) && isFree(netip.AddrPortFrom(local.Addr(), number))
		}))
	}
	if local.Port() == 0 || !isFree(local) {
		return linux.EADDRNOTAVAIL
	}
	n.addConnection(s, local, to)
	s.state, s.tcp.connecting, s.err = SynSent, true, 0
	s.tcp.link = n.linkBetween(s.host, n.route(s.host, to.Addr()))
	n.emit(s, syn, 0, 0)
	return linux.EINPROGRESS
}

// addConnection makes s one end of a connection. If the host still has an older connection between the same addresses,
// the peer must have forgotten that one, so it is reset.
func (n *Network) addConnection(s *socket, local, remote netip.AddrPort) {
	if s.portIndex == 0 {
		n.usePort(s, local)
	}
	s.local.IP, s.remote.IP, s.tcp.used = local, remote, true
	if old := n.find(n.connections[s.tuple()]); old != nil {
		n.finish(old, old.resetError())
	}
	n.connections[s.tuple()] = s.id
}

// reopen breaks off whatever s is doing, and makes it fit to connect again.
func (n *Network) reopen(s *socket) {
	switch {
	case s.state == Listening:
		n.stopListening(s)
	case s.synchronized():
		n.abort(s, linux.ECONNRESET)
	case s.state != Closed:
		n.finish(s, 0)
	}
	n.discardInput(s)
	s.tcp, s.remote = tcpState{}, Address{}
	s.readShut, s.writeShut, s.blocked = false, false, false
	if !s.ownsIP {
		s.local.IP = netip.AddrPortFrom(s.wildcard(), s.local.IP.Port())
	}
}

func (n *Network) receiveSyn(p *packet) {
	client := n.find(p.from)
	if client == nil || client.state != SynSent || client.tcp.link != p.link {
		return // it has given up, and would only reset the answer
	}
	if s := n.find(client.peer); s != nil && s.state == SynReceived {
		n.emit(s, synAck, 0, 0)
		return
	}
	host, from, to := n.links[p.link].to, client.local.IP, client.remote.IP
	var listener *socket
	if port := n.ports[portKey{host, to.Port(), TCP}]; port != nil {
		listener = n.bestSocket(port.listeners, from, to)
	}
	if listener == nil {
		n.sendTCPPacket(&packet{kind: reset, link: p.link ^ 1, to: p.from})
		return
	}
	var s *socket
	if len(listener.pending) <= listener.backlog {
		s = n.create(host, TCP, listener.ipv6)
	}
	if s == nil {
		n.startRetransmit(client)
		return
	}
	s.state, s.options, s.orphan = SynReceived, listener.options, true
	s.tcp.link, s.tcp.listener, s.tcp.origin = p.link^1, listener.id, client.id
	s.peer, client.peer = client.id, s.id
	n.addConnection(s, to, from)
	n.emit(s, synAck, 0, 0)
}

// completeHandshake queues s for Accept, and reports whether it could: the listener may be gone or full.
func (n *Network) completeHandshake(s *socket, p *packet) bool {
	listener := n.find(s.tcp.listener)
	switch {
	case listener == nil || listener.state != Listening:
		n.abort(s, 0)
		return false
	case len(listener.pending) > listener.backlog:
		n.expectRetransmit(p)
		return false
	}
	s.orphan = false
	n.establish(s, p)
	listener.pending = append(listener.pending, s.id)
	n.notify(listener, In)
	return true
}

func (n *Network) establish(s *socket, p *packet) {
	s.state, s.tcp.limit, s.tcp.heardAt = Established, p.limit, n.now
	n.stopRetransmit(s)
	n.startKeepAlive(s)
	n.notify(s, Out)
}
