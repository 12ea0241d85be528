package network

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/bandwidth"
	"github.com/seedfall/seedfall/engine/plan"
)

// Effect is what an Impairment does to packets.
type Effect uint8

// The effects.
const (
	Cut      Effect = iota // drops them
	Clog                   // holds them back until it is healed
	Slow                   // delays them
	Throttle               // makes them queue for bandwidth
)

// Span is the links from each of some hosts to each of some others, in that direction only.
type Span struct{ From, To []int }

// Impairment is a fault on some links. Impairments may overlap, and a link is healthy once all of its own are healed.
type Impairment struct {
	Effect Effect
	Spans  []Span
	// Delay is for Slow, and Bandwidth for Throttle.
	Delay     plan.Duration
	Bandwidth plan.Size
}

// impairment never changes, so clones share it.
type impairment struct {
	effect    Effect
	delay     plan.Duration
	bandwidth plan.Size
	spans     [][2]hostSet
}

type hostSet []uint64

func (n *Network) hostSet(hosts []int) hostSet {
	set := make(hostSet, len(n.hosts)/64+1)
	for _, host := range hosts {
		set[host/64] |= 1 << (host % 64)
	}
	return set
}

func (s hostSet) has(host int32) bool { return host != noHost && s[host/64]>>(host%64)&1 == 1 }

func (n *Network) compile(fault Impairment) impairment {
	compiled := impairment{effect: fault.Effect, delay: min(fault.Delay, plan.MaxDuration), bandwidth: fault.Bandwidth}
	for _, span := range fault.Spans {
		compiled.spans = append(compiled.spans, [2]hostSet{n.hostSet(span.From), n.hostSet(span.To)})
	}
	return compiled
}

func (a impairment) equal(b impairment) bool {
	return a.effect == b.effect && a.delay == b.delay && a.bandwidth == b.bandwidth && slices.EqualFunc(a.spans, b.spans, func(x, y [2]hostSet) bool {
		return slices.Equal(x[0], y[0]) && slices.Equal(x[1], y[1])
	})
}

// Impair starts a fault. Cuts and clogs also strike the packets that are already on their way.
func (n *Network) Impair(fault Impairment) {
	n.epoch++
	n.impairments = append(n.impairments, n.compile(fault))
	if fault.Effect == Throttle {
		n.repaceQueues()
	}
	for i := 0; n.dormant > 0 && i < len(n.sockets); i++ {
		if s := n.sockets[i]; s.tcp.dormant && !n.pathIsHealthy(s) {
			n.resumeKeepAlive(s)
		}
	}
}

// Heal undoes one Impair of the same fault.
func (n *Network) Heal(fault Impairment) {
	if i := slices.IndexFunc(n.impairments, n.compile(fault).equal); i >= 0 {
		n.impairments = slices.Delete(n.impairments, i, i+1)
		n.releaseHeld()
		if fault.Effect == Throttle {
			n.repaceQueues()
		}
	}
}

// releaseHeld lets through what was held on links that are no longer clogged.
func (n *Network) releaseHeld() {
	n.epoch++
	n.held = slices.DeleteFunc(n.held, func(p packet) bool {
		l := n.link(p.link)
		if l.clogged {
			return false
		}
		l.heldBytes -= p.cost()
		n.heldBytes -= p.cost()
		n.hosts[l.from].inFlight += p.cost()
		p.at = n.now
		n.packets.push(&p)
		return true
	})
}

// applyImpairments works out what the current impairments add up to on a link.
func (n *Network) applyImpairments(l *link) {
	l.epoch, l.cut, l.clogged, l.extra, l.bandwidth = n.epoch, false, false, 0, l.capacity
	if l.from == l.to {
		return
	}
	for _, fault := range n.impairments {
		if slices.ContainsFunc(fault.spans, func(s [2]hostSet) bool { return s[0].has(l.from) && s[1].has(l.to) }) {
			l.cut = l.cut || fault.effect == Cut
			l.clogged = l.clogged || fault.effect == Clog
			l.extra = min(l.extra+fault.delay, plan.MaxDuration)
			l.bandwidth = bandwidth.Least(l.bandwidth, fault.bandwidth)
		}
	}
}

func (n *Network) pathIsHealthy(s *socket) bool {
	return !s.tcp.forgotten && n.link(s.tcp.link).healthy() && n.link(s.tcp.link^1).healthy()
}
