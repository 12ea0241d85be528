package network

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/bandwidth"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

// link is the way from one host to another. Links are made when first used, in pairs: the way back from link i is
// link i^1.
type link struct {
	from, to int32
	latency  plan.Range
	draws    rng.Stream
	// lastDatagram is when the latest datagram arrives. Datagrams keep their order unless a fault says otherwise.
	lastDatagram plan.Duration
	heldBytes    int
	// capacity is its bandwidth when nothing throttles it. queue is nil unless packets wait for bandwidth.
	capacity plan.Size
	queue    *linkQueue

	// What the impairments added up to, as of epoch.
	epoch        uint32
	cut, clogged bool
	extra        plan.Duration
	bandwidth    plan.Size
}

// healthy takes no notice of bandwidth, as a packet with no data needs next to none.
func (l *link) healthy() bool { return !l.cut && !l.clogged && l.extra == 0 }

// linkBetween returns the index of a link.
func (n *Network) linkBetween(from, to int32) int32 {
	if i, ok := n.linkIndex[[2]int32{from, to}]; ok {
		return i
	}
	i := int32(len(n.links))
	n.links = append(n.links, n.newLink(from, to), n.newLink(to, from))
	n.linkIndex[[2]int32{to, from}] = i ^ 1
	n.linkIndex[[2]int32{from, to}] = i
	return i
}

func (n *Network) newLink(from, to int32) link {
	l := link{from: from, to: to}
	if from == to || from == noHost || to == noHost {
		return l
	}
	a, b := n.config.Hosts[from], n.config.Hosts[to]
	l.latency, l.draws = n.config.Latency, rng.New(n.config.Seed, "latency", a, b)
	l.capacity = bandwidth.Least(n.hosts[from].bandwidth, n.hosts[to].bandwidth)
	l.bandwidth = l.capacity
	has := func(set []string, name string) bool { return len(set) == 0 || slices.Contains(set, name) }
	for _, rule := range n.config.Links {
		if has(rule.From, a) && has(rule.To, b) || has(rule.From, b) && has(rule.To, a) {
			l.latency = rule.Latency
		}
	}
	return l
}

// link returns a link, up to date. The pointer is good until the next linkBetween.
func (n *Network) link(i int32) *link {
	l := &n.links[i]
	if l.epoch != n.epoch {
		n.applyImpairments(l)
	}
	return l
}

// delay draws how long a packet takes to cross l.
func (l *link) delay() plan.Duration {
	return plan.Duration(l.draws.Between(int64(l.latency.Min), int64(l.latency.Max))) + l.extra
}
