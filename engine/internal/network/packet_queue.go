package network

import "slices"

// packetQueue is a heap of the packets on the wire, by when they arrive. It does not use container/heap, which
// allocates for every element.
type packetQueue []packet

func (p *packet) before(other *packet) bool {
	return p.at < other.at || p.at == other.at && p.serial < other.serial
}

func (q *packetQueue) push(p *packet) {
	*q = append(*q, *p)
	heap, i := *q, len(*q)-1
	for ; i > 0 && p.before(&heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = *p
}

func (q *packetQueue) pop() packet {
	heap, last := *q, len(*q)-1
	first, i := heap[0], 0
	for child := 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&heap[last]) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i] = heap[last]
	*q = heap[:last]
	return first
}

func clonePackets(packets []packet) []packet {
	packets = slices.Clone(packets)
	for i := range packets {
		if m := packets[i].message; m != nil {
			packets[i].message = m.clone()
		}
	}
	return packets
}
