package network

import "github.com/seedfall/seedfall/engine/internal/linux"

// This file has the faults that strike one connection.

// pickConnection returns the host's end of one of its TCP connections to other hosts, or nil.
func (n *Network) pickConnection(host int, pick uint32) *socket {
	var open []*socket
	for _, s := range n.sockets {
		if int(s.host) == host && s.kind == TCP && s.synchronized() && !s.orphan && !s.tcp.forgotten && n.links[s.tcp.link].to != s.host {
			open = append(open, s)
		}
	}
	if len(open) == 0 {
		return nil
	}
	return open[pick%uint32(len(open))]
}

// Reset breaks one of a host's TCP connections to other hosts, as a firewall between them would, and what is on
// the wire is lost. pick chooses which. It returns the host's end as it was, or false if there is no such connection.
func (n *Network) Reset(host int, pick uint32) (Info, bool) {
	s := n.pickConnection(host, pick)
	if s == nil {
		return Info{}, false
	}
	info := n.Info(s.id)
	if peer := n.peerOf(s); peer != nil && n.pathIsHealthy(s) {
		n.finish(peer, peer.resetError())
	}
	n.abort(s, s.resetError())
	return info, true
}

// Forget is like Reset, but tells neither end. Every packet of the connection is lost from now on, as when a NAT has
// dropped its entry, so each end stays open until a timer of its own gives up.
func (n *Network) Forget(host int, pick uint32) (Info, bool) {
	s := n.pickConnection(host, pick)
	if s == nil {
		return Info{}, false
	}
	if peer := n.peerOf(s); peer != nil {
		peer.tcp.forgotten = true
		n.resumeKeepAlive(peer)
	}
	s.tcp.forgotten = true
	n.resumeKeepAlive(s)
	n.forgets = true
	return n.Info(s.id), true
}

// isForgotten reports whether a packet belongs to a connection that Forget has struck.
func (n *Network) isForgotten(p *packet) bool {
	if !n.forgets {
		return false
	}
	from, to := n.find(p.from), n.find(p.to)
	return from != nil && from.tcp.forgotten || to != nil && to.tcp.forgotten
}

// resetError is what a reset makes the next call on s fail with.
func (s *socket) resetError() linux.Errno {
	switch s.state {
	case SynSent:
		return linux.ECONNREFUSED
	case CloseWait:
		return linux.EPIPE
	case TimeWait:
		return 0
	}
	return linux.ECONNRESET
}
