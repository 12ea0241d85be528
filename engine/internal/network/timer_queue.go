package network

import "github.com/seedfall/seedfall/engine/plan"

// Network.timers is a heap that is written out here, because container/heap allocates for every element.

// timer is a socket's earliest deadline. A socket has at most one in the heap, so closed ones leave nothing behind.
type timer struct {
	at   plan.Duration
	slot uint32
}

func (t timer) before(other timer) bool {
	return t.at < other.at || t.at == other.at && t.slot < other.slot
}

// setTimer moves the timer of s. A time of 0 removes it.
func (n *Network) setTimer(s *socket, at plan.Duration) {
	switch {
	case at != 0 && s.timer == 0:
		n.timers = append(n.timers, timer{})
		n.sift(len(n.timers)-1, timer{at, s.id.slot()})
	case at != 0:
		n.sift(s.timer-1, timer{at, s.id.slot()})
	case s.timer != 0:
		hole, last := s.timer-1, len(n.timers)-1
		moved := n.timers[last]
		n.timers, s.timer = n.timers[:last], 0
		if hole != last {
			n.sift(hole, moved)
		}
	}
}

// sift puts t in the heap, which has a hole at i.
func (n *Network) sift(i int, t timer) {
	for ; i > 0 && t.before(n.timers[(i-1)/2]); i = (i - 1) / 2 {
		n.place(i, n.timers[(i-1)/2])
	}
	for child := 2*i + 1; child < len(n.timers); i, child = child, 2*child+1 {
		if child+1 < len(n.timers) && n.timers[child+1].before(n.timers[child]) {
			child++
		}
		if !n.timers[child].before(t) {
			break
		}
		n.place(i, n.timers[child])
	}
	n.place(i, t)
}

func (n *Network) place(i int, t timer) {
	n.timers[i] = t
	n.sockets[t.slot].timer = i + 1
}
