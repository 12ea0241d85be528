package network

import (
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// Linux's defaults. With them a dial gives up after 127 seconds, and a write after about 15 minutes.
const (
	synTimeout     = plan.Second
	minTimeout     = 200 * plan.Millisecond
	maxTimeout     = 120 * plan.Second
	closingTimeout = 60 * plan.Second // TIME_WAIT, and FIN_WAIT2 once the socket is closed
	synAckRetries  = 5
	dataRetries    = 15
	orphanRetries  = 8
	orphanProbes   = 10 // of a closed window: until the timeout has reached maxTimeout
)

// tcpTimers holds deadlines, which are 0 when not set.
type tcpTimers struct {
	retransmitAt, keepAliveAt, expireAt plan.Duration
	// stalledAt is when the retransmission timer started, and backoff how often it has fired since.
	stalledAt plan.Duration
	backoff   int
	// heardAt is when the peer last sent anything, and unanswered how many probes have gone out since.
	heardAt    plan.Duration
	unanswered int
	// dormant is set while every keep-alive probe would be answered. None is then sent, so an idle connection costs no
	// events.
	dormant bool
}

func (n *Network) reschedule(s *socket) {
	var first plan.Duration
	for _, at := range [...]plan.Duration{s.tcp.retransmitAt, s.tcp.keepAliveAt, s.tcp.expireAt} {
		if at != 0 && (first == 0 || at < first) {
			first = at
		}
	}
	n.setTimer(s, first)
}

// expire handles one deadline of s that has come.
func (n *Network) expire(s *socket) {
	switch t := &s.tcp; n.now {
	case t.expireAt:
		n.finish(s, 0)
	case t.retransmitAt:
		n.retransmit(s)
	default:
		n.keepAlive(s)
	}
}

func (n *Network) expireLater(s *socket) {
	s.tcp.expireAt = n.now + closingTimeout
	n.reschedule(s)
}

func (n *Network) stopTimers(s *socket) {
	if s.tcp.dormant {
		n.dormant--
	}
	s.tcp.tcpTimers = tcpTimers{}
	n.setTimer(s, 0)
}

// expectRetransmit is called for a packet that is lost or late. It starts the retransmission timers of its sender, and
// of the socket that waits for the acknowledgement in it.
func (n *Network) expectRetransmit(p *packet) {
	for _, id := range [...]ID{p.from, p.to} {
		if s := n.find(id); s != nil && s.kind == TCP && s.awaitsAnswer() {
			n.startRetransmit(s)
		}
	}
}

func (s *socket) awaitsAnswer() bool {
	return s.handshaking() || s.synchronized() && (s.tcp.acked < s.tcp.end() || s.blocked)
}

func (s *socket) handshaking() bool { return s.state == SynSent || s.state == SynReceived }

func (n *Network) retransmitTimeout(s *socket) plan.Duration {
	timeout := synTimeout
	if !s.handshaking() {
		timeout = minTimeout + 2*n.links[s.tcp.link].latency.Max
	}
	return min(min(timeout, maxTimeout)<<min(s.tcp.backoff, 10), maxTimeout)
}

func (n *Network) startRetransmit(s *socket) {
	if s.tcp.retransmitAt == 0 {
		s.tcp.stalledAt = n.now
		n.armRetransmit(s)
	}
}

func (n *Network) armRetransmit(s *socket) {
	t := &s.tcp
	t.retransmitAt = n.now + n.retransmitTimeout(s)
	if s.options.UserTimeout > 0 {
		t.retransmitAt = min(t.retransmitAt, t.stalledAt+s.options.UserTimeout)
	}
	n.reschedule(s)
}

func (n *Network) stopRetransmit(s *socket) {
	if s.tcp.retransmitAt != 0 {
		s.tcp.retransmitAt, s.tcp.backoff = 0, 0
		n.reschedule(s)
	}
}

func (n *Network) retransmit(s *socket) {
	t := &s.tcp
	switch {
	case !s.awaitsAnswer():
		n.stopRetransmit(s)
		return
	case n.givesUp(s):
		n.finish(s, linux.ETIMEDOUT)
		return
	}
	t.backoff++
	n.armRetransmit(s)
	switch {
	case s.state == SynSent:
		n.emit(s, syn, 0, 0)
	case s.state == SynReceived:
		n.emit(s, synAck, 0, 0)
	case t.acked < t.sent:
		n.emit(s, segment, t.acked, t.sent)
	default:
		t.unanswered++
		n.emit(s, probe, 0, 0)
	}
}

func (n *Network) givesUp(s *socket) bool {
	t := &s.tcp
	switch {
	case s.options.UserTimeout > 0 && n.now-t.stalledAt >= s.options.UserTimeout:
		return true
	case s.state == SynSent:
		return t.backoff >= s.options.SynRetries
	case s.state == SynReceived:
		return t.backoff >= synAckRetries
	case s.options.UserTimeout > 0:
		return false
	case s.orphan && t.acked < t.sent:
		return t.backoff >= orphanRetries
	case s.orphan:
		return t.backoff >= orphanProbes
	case t.acked < t.sent:
		return t.backoff >= dataRetries
	}
	// A peer that answers may keep its window closed for ever.
	return t.unanswered >= dataRetries
}

func (n *Network) startKeepAlive(s *socket) {
	s.tcp.keepAliveAt = 0
	if s.options.KeepAlive {
		s.tcp.keepAliveAt = max(s.tcp.heardAt+s.options.KeepIdle, n.now+1)
	}
	n.reschedule(s)
}

func (n *Network) keepAlive(s *socket) {
	t, o := &s.tcp, &s.options
	idle := n.now - t.heardAt
	peer := n.peerOf(s)
	switch {
	case peer != nil && peer.synchronized() && t.unanswered == 0 && idle <= o.KeepIdle && n.pathIsHealthy(s):
		t.keepAliveAt, t.dormant = 0, true
		n.dormant++
	case idle < o.KeepIdle:
		t.keepAliveAt = t.heardAt + o.KeepIdle
	case t.acked < t.end():
		t.keepAliveAt = n.now + o.KeepIdle // it is for retransmission to give up
	case o.UserTimeout > 0 && idle >= o.UserTimeout && t.unanswered > 0, o.UserTimeout == 0 && t.unanswered >= o.KeepCount:
		n.abort(s, linux.ETIMEDOUT)
		return
	default:
		t.unanswered++
		t.keepAliveAt = n.now + o.KeepInterval
		n.emit(s, probe, 0, 0)
	}
	n.reschedule(s)
}

// resumeKeepAlive restarts a dormant keep-alive, as if every probe so far had been sent and answered.
func (n *Network) resumeKeepAlive(s *socket) {
	if t := &s.tcp; t.dormant {
		t.dormant = false
		n.dormant--
		t.heardAt = n.now - max(n.now-t.heardAt, 0)%s.options.KeepIdle
		n.startKeepAlive(s)
	}
}
