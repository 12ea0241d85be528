package network

import (
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
)

// maxAddresses is how many numbers have an address in Subnet4.
const maxAddresses = 255 * hostsPerOctet

// addressBook is what hosts have done to the addresses that they started with. An address is known by its number.
type addressBook struct {
	// holders has the host, or noHost, of each address that a host has left or taken.
	holders map[int32]int32
	// vacant has those whose holder is noHost, in the order in which they were left.
	vacant []departure
	// unpublished has each address that DNS has stopped giving, in order of time.
	unpublished []departure
	// added counts the addresses that have been handed out since the start.
	added int32
}

type departure struct {
	at            plan.Duration
	host, address int32
}

func (b addressBook) clone() addressBook {
	b.holders, b.vacant, b.unpublished = maps.Clone(b.holders), slices.Clone(b.vacant), slices.Clone(b.unpublished)
	return b
}

// Move gives a host other addresses. With reuse they are those that another host left last, if there are any, and Move
// returns that host's name. The caller must then call PowerOff, before anything else happens. DNS learns at PowerOn.
func (n *Network) Move(host int, reuse bool) (previous string) {
	b, h := &n.addresses, &n.hosts[host]
	old, taken := h.address, -1
	for i := len(b.vacant) - 1; reuse && i >= 0 && taken < 0; i-- {
		if int(b.vacant[i].host) != host {
			taken = i
		}
	}
	if taken < 0 && len(n.hosts)+int(b.added) == maxAddresses {
		taken = 0
	}
	if taken < 0 {
		h.address = int32(len(n.hosts)) + b.added
		b.added++
	} else {
		h.address, previous = b.vacant[taken].address, n.config.Hosts[b.vacant[taken].host]
		b.vacant = slices.Delete(b.vacant, taken, taken+1)
	}
	if b.holders == nil {
		b.holders = map[int32]int32{}
	}
	b.holders[old], b.holders[h.address] = noHost, int32(host)
	b.vacant = append(b.vacant, departure{n.now, int32(host), old})
	n.reroute(int32(host))
	return previous
}

// HasMoved reports whether a host has had a Move, and no PowerOn since.
func (n *Network) HasMoved(host int) bool { return n.hosts[host].address != n.hosts[host].published }

// reroute leads the connections of other hosts to whoever now has the address of their peer.
func (n *Network) reroute(moved int32) {
	for _, s := range n.sockets {
		if s.kind != TCP || s.host == moved || !s.remote.IP.IsValid() {
			continue
		}
		if to := n.route(s.host, s.remote.IP.Addr()); to != n.links[s.tcp.link].to {
			// What it has on the old link is lost.
			if s.tcp.link = n.linkBetween(s.host, to); s.awaitsAnswer() {
				n.startRetransmit(s)
			}
		}
	}
}

// isMisaddressed reports whether a packet has reached a host that left the packet's address while that was on its way.
func (n *Network) isMisaddressed(p *packet) bool {
	if n.addresses.holders == nil {
		return false
	}
	if l := &n.links[p.link]; p.kind == datagram {
		to := p.message.to.IP.Addr()
		return !isGroup(to) && n.route(l.from, to) != l.to
	}
	sender := n.find(p.from)
	return sender != nil && sender.kind == TCP && p.kind != reset && sender.tcp.link != p.link
}

func (n *Network) publish(host int32) {
	if h := &n.hosts[host]; h.published != h.address {
		n.addresses.unpublished = append(n.addresses.unpublished, departure{n.now, host, h.published})
		h.published = h.address
	}
}

// publishedAt returns the address that DNS had for a host at a time.
func (n *Network) publishedAt(host int32, at plan.Duration) int32 {
	address := n.hosts[host].published
	for _, d := range slices.Backward(n.addresses.unpublished) {
		if d.at <= at {
			break
		}
		if d.host == host {
			address = d.address
		}
	}
	return address
}
