// Package network is the network of one world, as a state machine: every host's sockets and pipes, the packets
// between them, and the faults on their links.
//
// Nothing here blocks. A call that would gives EAGAIN, and Drain later names the socket. The caller owns the
// clock: it calls SetTime before it acts, and Step whenever Next is due.
//
// The network may cut, clog, slow or throttle a link, reset, forget, delay or cut a connection, lose, duplicate or reorder a
// datagram, move a host to another address, and make DNS slow, failing or stale. It never corrupts data, and a stream
// never has a gap.
package network

import (
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

// Config is what never changes about a Network.
type Config struct {
	Seed uint64
	// Hosts are the names of the hosts. Everywhere else a host is its index here.
	Hosts []string
	// Latency is the one-way delay between two hosts, unless one of Links matches them.
	Latency plan.Range
	Links   []plan.Link
	// Bandwidth, unless it is nil, has the limit of each host's links.
	Bandwidth []plan.Size
	// DNS makes the Resolver know the names of the hosts.
	DNS bool
}

// Network is the state of a world's network. Use Clone to copy one.
type Network struct {
	config Config
	now    plan.Duration
	hosts  []host

	sockets []*socket // by ID.slot
	// vacant has the slots of sockets that are free.
	vacant []uint32
	opened uint32 // how many sockets there have ever been

	ports       map[portKey]*port
	connections map[tuple]ID
	names       map[nameKey]ID

	links       []link
	linkIndex   map[[2]int32]int32
	impairments []impairment
	epoch       uint32 // advances whenever impairments change
	// held has the packets that clogged links are holding back, and heldBytes their cost.
	held      []packet
	heldBytes int

	addresses addressBook
	dnsFaults []DNSFault

	packets  packetQueue
	loopback []packet // empty between calls
	serial   uint64
	timers   []timer
	dormant  int  // how many sockets have a dormant keep-alive
	forgets  bool // whether any connection has been forgotten

	// changed has the sockets with edges that Drain has yet to report.
	changed []ID
	drained []Ready
	pool    pool
}

type host struct {
	off      bool
	sockets  int
	buffered int // bytes that wait for this host's sockets to read them
	inFlight int // the cost of the packets that it has on the wire
	ports    rng.Stream
	// address is the number of its addresses, and published the one that DNS has. They differ from a Move until PowerOn.
	address, published int32
	bandwidth          plan.Size
}

// Bounds on what one host can make the simulator hold.
const (
	maxSockets  = 1 << 17
	maxBuffered = 128 << 20
	maxInFlight = 32 << 20
	// minBuffer is what a stream may still hold once its host is over maxBuffered, so that it never stalls for good.
	minBuffer = 4096
)

// New returns a healthy network whose hosts are all powered on.
func New(config Config) *Network {
	n := &Network{
		config:      config,
		hosts:       make([]host, len(config.Hosts)),
		ports:       map[portKey]*port{},
		connections: map[tuple]ID{},
		names:       map[nameKey]ID{},
		linkIndex:   map[[2]int32]int32{},
	}
	for i := range n.hosts {
		n.hosts[i].address, n.hosts[i].published = int32(i), int32(i)
	}
	for i, limit := range config.Bandwidth {
		n.hosts[i].bandwidth = limit
	}
	n.config.Bandwidth = nil // Clones would share it.
	n.Reseed(config.Seed)
	return n
}

// Clone returns a network that behaves as n would, and shares nothing with it that can change.
func (n *Network) Clone() *Network {
	c := *n
	c.hosts = slices.Clone(n.hosts)
	c.sockets = make([]*socket, len(n.sockets))
	copies := make([]socket, len(n.sockets))
	for i, s := range n.sockets {
		copies[i] = s.clone()
		c.sockets[i] = &copies[i]
	}
	c.vacant = slices.Clone(n.vacant)
	c.ports = make(map[portKey]*port, len(n.ports))
	for key, p := range n.ports {
		c.ports[key] = &port{slices.Clone(p.users), slices.Clone(p.listeners), p.reserved}
	}
	c.connections = maps.Clone(n.connections)
	c.names = maps.Clone(n.names)
	c.links = slices.Clone(n.links)
	for i := range c.links {
		c.links[i].queue = c.links[i].queue.clone()
	}
	c.addresses, c.dnsFaults = n.addresses.clone(), slices.Clone(n.dnsFaults)
	c.linkIndex = maps.Clone(n.linkIndex)
	c.impairments = slices.Clone(n.impairments)
	c.held = clonePackets(n.held)
	c.packets = clonePackets(n.packets)
	c.timers = slices.Clone(n.timers)
	c.changed = slices.Clone(n.changed)
	c.loopback, c.drained, c.pool = nil, nil, pool{}
	return &c
}

// Reseed draws ports and latencies from another seed from now on.
func (n *Network) Reseed(seed uint64) {
	n.config.Seed = seed
	for i, name := range n.config.Hosts {
		n.hosts[i].ports = rng.New(seed, "ports", name)
	}
	for i := range n.links {
		l := &n.links[i]
		l.draws = n.newLink(l.from, l.to).draws
	}
}

// SetTime says when the calls that follow happen.
func (n *Network) SetTime(now plan.Duration) { n.now = now }

// Next returns when Step is next due. It is false if nothing will happen unprompted.
func (n *Network) Next() (plan.Duration, bool) {
	switch {
	case n.packetIsNext():
		return n.packets[0].at, true
	case len(n.timers) > 0:
		return n.timers[0].at, true
	}
	return 0, false
}

// Step moves the time to Next and runs that one event.
func (n *Network) Step() {
	switch {
	case n.packetIsNext():
		p := n.packets.pop()
		n.now = p.at
		if p.kind == tick {
			n.serveQueue(&p)
		} else {
			n.arrive(&p)
		}
	case len(n.timers) > 0:
		n.now = n.timers[0].at
		n.expire(n.sockets[n.timers[0].slot])
	}
	n.deliverLoopback()
}

func (n *Network) packetIsNext() bool {
	return len(n.packets) > 0 && (len(n.timers) == 0 || n.packets[0].at <= n.timers[0].at)
}

// Ready says that a socket has just become readable or writable. As with edge-triggered epoll, it is reported once for
// each change, and comments in this package call that an edge.
type Ready struct {
	Host               int
	Socket             ID
	Readable, Writable bool
}

// Drain returns the edges since it was last called, one for each socket. The next call overwrites the slice.
func (n *Network) Drain() []Ready {
	n.drained = n.drained[:0]
	for _, id := range n.changed {
		if s := n.find(id); s != nil {
			n.drained = append(n.drained, Ready{int(s.host), id, s.edges&In != 0, s.edges&Out != 0})
			s.edges = 0
		}
	}
	n.changed = n.changed[:0]
	return n.drained
}

func (n *Network) notify(s *socket, edges Events) {
	if s.edges == 0 {
		n.changed = append(n.changed, s.id)
	}
	s.edges |= edges
}

// PowerOff makes a host's sockets vanish without a word to their peers. What it has already sent still arrives.
func (n *Network) PowerOff(host int) {
	n.hosts[host].off = true
	for _, s := range n.sockets {
		if s.id != 0 && int(s.host) == host {
			n.destroy(s)
		}
	}
}

// PowerOn makes a host answer packets again, and tells DNS if it has moved.
func (n *Network) PowerOn(host int) {
	n.hosts[host].off = false
	n.publish(int32(host))
}
