package kernel

import (
	"fmt"

	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the faults that strike a send or a receive.

// datagramFate lets the faults of the sender, and then of the receiver, strike a datagram.
func (h *Host) datagramFate(to int) (fate network.Fate) {
	maybeInject := func(kind plan.Kind) *plan.Fault {
		if f := h.maybeInject(kind); f != nil {
			return f
		}
		return h.Env.Faults.MaybeInject(h.Env.Now, to, kind)
	}
	if maybeInject(plan.UDPLoss) != nil {
		h.Explain("datagram to " + h.Env.Names[to] + " lost")
		return network.Fate{Lost: true}
	}
	if fate.Duplicated = maybeInject(plan.UDPDuplicate) != nil; fate.Duplicated {
		h.Explain("datagram to " + h.Env.Names[to] + " duplicated")
	}
	if f := maybeInject(plan.UDPReorder); f != nil {
		// From 1 ms to 128 ms, and as likely to be in any one doubling as in another.
		details := faults.Details(f, "delay")
		least := int64(1000) << details.Intn(7)
		fate.Late = plan.Duration(details.Between(least, 2*least)) * plan.Microsecond
		h.Explain(fmt.Sprintf("datagram to %s held back for %v", h.Env.Names[to], fate.Late))
	}
	return fate
}

// shortenRead returns how much a read gets, of the size bytes that it could.
func shortenRead(h *Host, s *socket, size int) int {
	f := h.maybeInject(plan.ShortRead)
	if f == nil {
		return size
	}
	// Half of the cuts fall near the start, where the headers are.
	details, longest := faults.Details(f, "length"), size-1
	if details.Bool() {
		longest = min(longest, 8)
	}
	short := 1 + details.Intn(longest)
	h.Explain(fmt.Sprintf("short read from %s: %d of %d bytes", s.peer, short, size))
	if h.native != nil { // The rest arrives a moment later, which an edge-triggered epoll must hear of.
		h.native.interests.announce(h, s.key(), readiness(true, false))
	}
	return short
}
