package network

import (
	"github.com/seedfall/seedfall/engine/internal/bandwidth"
	"github.com/seedfall/seedfall/engine/plan"
)

// A link with limited bandwidth has one queue, first in and first out, for all that crosses it. The queue is at the
// link's far end, so a change of bandwidth also applies to what has been sent already.

const (
	// fullPayload is the data in a full Ethernet frame of TCP, and frameHeaders the rest of it.
	fullPayload, frameHeaders = 1448, 66
	// maxQueued bounds the cost of a queue's packets. It drops those that come while it is full.
	maxQueued = 512 << 10
	// queueShare is how much one connection keeps in a queue, once its congestion window has settled.
	queueShare = 256 << 10
	// pieceTime is about how often a large segment hands the receiver more of its data.
	pieceTime = 4 * plan.Millisecond
)

// linkQueue is never empty.
type linkQueue struct {
	packets []packet
	cost    int
	// The first packet is getting through at pace. When the tick with this serial comes, a segment is through up to end.
	pace   plan.Size
	serial uint64
	end    int64
}

func (q *linkQueue) clone() *linkQueue {
	if q == nil {
		return nil
	}
	c := *q
	c.packets = clonePackets(q.packets)
	return &c
}

// congestionWindow returns how much a connection may have unacknowledged on a link with limited bandwidth.
func (l *link) congestionWindow() int64 {
	return queueShare + bandwidth.Bytes(2*(l.latency.Max+l.extra), l.bandwidth)
}

// joinQueue makes a packet that has arrived wait for its link's bandwidth.
func (n *Network) joinQueue(p *packet) {
	l := &n.links[p.link]
	if l.queue == nil {
		l.queue = new(linkQueue)
	}
	q := l.queue
	if q.cost >= maxQueued {
		n.drop(p)
		return
	}
	n.hosts[l.from].inFlight += p.cost()
	q.packets, q.cost = append(q.packets, *p), q.cost+p.cost()
	if len(q.packets) == 1 {
		n.paceFirst(p.link)
	}
	// The round trip that TCP measures grows with the queue, so waiting here makes it send nothing again. But
	// TCP_USER_TIMEOUT counts, and so does the fixed timeout of a SYN.
	if s := n.find(p.from); s != nil && (s.handshaking() || s.options.UserTimeout > 0) {
		n.expectRetransmit(p)
	}
}

// paceFirst plans the tick for the first packet of a link's queue, or for the next piece of it.
func (n *Network) paceFirst(index int32) {
	l := n.link(index)
	q := l.queue
	p, size := &q.packets[0], int64(0)
	q.pace, q.end = l.bandwidth, p.end
	if p.message != nil {
		size = int64(len(p.message.data))
	} else if p.end > p.start && q.pace > 0 {
		// What is sent again and has arrived meanwhile costs nothing: selective acknowledgements would have spared it.
		start := p.start
		if receiver := n.find(p.to); receiver != nil {
			start = min(max(start, receiver.tcp.received), p.end)
		}
		size = min(p.end-start, max(bandwidth.Bytes(pieceTime, q.pace), fullPayload))
		q.end = start + size
	}
	size += frameHeaders * max(1, (size+fullPayload-1)/fullPayload)
	n.serial++
	q.serial = n.serial
	n.packets.push(&packet{kind: tick, link: index, serial: q.serial, at: n.now + bandwidth.Time(size, q.pace)})
}

// serveQueue lets through what a tick stands for, unless a later tick has taken its place.
func (n *Network) serveQueue(t *packet) {
	l := &n.links[t.link]
	q := l.queue
	if q == nil || q.serial != t.serial {
		return
	}
	p := q.packets[0]
	if q.end < p.end {
		// The piece is a packet of its own.
		p.end, p.fin, q.packets[0].start = q.end, false, q.end
		n.hosts[l.from].inFlight += p.cost()
		if sender := n.find(p.from); sender != nil {
			sender.tcp.segments++
		}
	} else {
		q.packets[0] = packet{}
		q.packets, q.cost = q.packets[1:], q.cost-p.cost()
	}
	p.paced, p.serial = true, t.serial
	if len(q.packets) == 0 {
		l.queue = nil
	}
	if n.arrive(&p); len(q.packets) > 0 {
		n.paceFirst(t.link)
	}
}

// repaceQueues starts again on the first packet of each queue whose link has gained or lost bandwidth.
func (n *Network) repaceQueues() {
	for i := range int32(len(n.links)) {
		if q := n.links[i].queue; q != nil && q.pace != n.link(i).bandwidth {
			n.paceFirst(i)
		}
	}
}
