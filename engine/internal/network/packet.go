package network

import "github.com/seedfall/seedfall/engine/plan"

type packetKind uint8

const (
	segment packetKind = iota // data, a FIN, or only an acknowledgement
	probe                     // asks for an acknowledgement
	syn
	synAck
	reset
	lastWord // is from a proxy, which sits beside the receiver, so no fault of the link strikes it
	datagram
	unreachable // ICMP's answer to a datagram for a closed port
	tick        // is no packet, but the time at which the first of a linkQueue is through
)

type packet struct {
	at     plan.Duration
	serial uint64
	// from and to are sockets, which may be gone by the time that the packet arrives.
	from, to ID
	// A segment covers the offsets from start up to end. The bytes are not here: see tcp.go.
	start, end int64
	// ack is the next offset that the sender expects, and limit the first that it has no room for.
	ack, limit int64
	message    *message
	link       int32
	kind       packetKind
	fin        bool
	// paced is set once the packet has had its share of the link's bandwidth.
	paced bool
}

func (p *packet) cost() int {
	if p.message != nil {
		return p.message.cost()
	}
	return 128
}

// sendPacket puts a packet on the wire, to arrive at p.at. As on Linux, a packet from a host to itself arrives before
// the call that sent it returns.
func (n *Network) sendPacket(p *packet) {
	if l := &n.links[p.link]; l.from == l.to {
		n.loopback = append(n.loopback, *p)
	} else {
		n.sendLater(p)
	}
}

// sendLater is sendPacket for a packet that arrives at p.at even if it stays on its host.
func (n *Network) sendLater(p *packet) {
	l := &n.links[p.link]
	if l.to == noHost || n.hosts[l.from].inFlight > maxInFlight {
		n.drop(p)
		return
	}
	n.serial++
	p.serial = n.serial
	n.hosts[l.from].inFlight += p.cost()
	n.packets.push(p)
}

// deliverLoopback delivers the loopback packets, and those that they cause.
func (n *Network) deliverLoopback() {
	for i := 0; i < len(n.loopback); i++ {
		p := n.loopback[i]
		n.deliver(&p)
	}
	n.loopback = n.loopback[:0]
}

// Bounds on what clogs hold back. They drop the rest, as a switch with a full queue does.
const (
	maxHeldPerLink = 4 << 20
	maxHeld        = 128 << 20
)

// arrive decides the fate of a packet at the far end of its link.
func (n *Network) arrive(p *packet) {
	l := n.link(p.link)
	n.hosts[l.from].inFlight -= p.cost()
	switch {
	case p.kind == lastWord:
		n.deliver(p)
	case n.isForgotten(p) || n.isMisaddressed(p):
		n.drop(p)
	case !p.paced && !l.cut && (l.bandwidth > 0 || l.queue != nil):
		n.joinQueue(p)
	case l.clogged && !l.cut && l.heldBytes < maxHeldPerLink && n.heldBytes < maxHeld:
		l.heldBytes += p.cost()
		n.heldBytes += p.cost()
		p.paced = true
		n.held = append(n.held, *p)
		n.expectRetransmit(p)
	case l.cut || l.clogged || n.hosts[l.to].off:
		n.drop(p)
	default:
		n.deliver(p)
	}
}

func (n *Network) drop(p *packet) {
	n.leaveWire(p)
	n.expectRetransmit(p)
	n.pool.recycle(p.message)
}

func (n *Network) deliver(p *packet) {
	n.leaveWire(p)
	switch p.kind {
	case datagram:
		n.receiveDatagram(p)
	case unreachable:
		n.receiveUnreachable(p)
	case syn:
		n.receiveSyn(p)
	case lastWord:
		n.receiveLastWord(p)
	default:
		n.receiveTCP(p)
	}
}
