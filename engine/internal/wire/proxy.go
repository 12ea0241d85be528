package wire

import (
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has what a proxy does. It only ever ends a connection, after one last answer of its own. So it never has to
// renumber TLS records or rewrite HTTP/2's compressed headers.

// refuser is a protocol in which a proxy can answer.
type refuser interface {
	// refusal returns the answer with an HTTP status, or nil if none can come next. With handled, it is to replace the server's.
	refusal(x *exchange, status int, handled bool) []byte
}

// checkpoint is the state of a connection before a Send.
type checkpoint struct {
	sent [2]int64
	// plain is how much plain text the server had sent, and sealer encrypts what would come next.
	plain  int64
	sealer direction
}

func (c *connection) checkpoint() checkpoint {
	server := &c.ends[Server]
	at := checkpoint{sent: [2]int64{c.ends[Client].sent, server.sent}, plain: server.parsed + int64(len(server.unparsed))}
	if c.tls != nil {
		at.sealer = c.tls.directions[Server]
	}
	return at
}

// passRequests asks the proxy about each request that the current Send has begun.
func (c *connection) passRequests(proxy Proxy, before *checkpoint) (action Action) {
	var refused *exchange
	for id := c.first; id <= c.begun && refused == nil; id++ {
		x := c.find(id)
		x.fate = proxy(&x.Exchange)
		if x.fate.Kind != "" {
			x.Fault, x.FaultAt, action.Delay = x.fate.Kind, c.now, max(action.Delay, x.fate.Delay)
		}
		if x.fate.Kind == plan.LostRequest || x.fate.Mode == plan.ModeUnhandled {
			refused = x
		}
	}
	if refused == nil {
		return action
	}
	for id := c.first; id <= c.begun; id++ {
		c.find(id).sentAt = never
	}
	c.cut, action = true, Action{Cut: true, Reset: refused.fate.Mode == plan.ModeReset}
	if refused.fate.Kind == plan.HTTPError && len(c.ends[Server].unparsed) == 0 {
		action.Last = c.refuse(refused, before, nil)
	}
	return action
}

// cutAtAnswer drops the current Send, which has the start of an answer that is to be lost or replaced.
func (c *connection) cutAtAnswer(before *checkpoint, plain []byte) Action {
	x := c.find(c.struck)
	action := Action{Cut: true, Reset: x.fate.Mode == plan.ModeReset}
	if earlier := c.struckAt - before.plain; x.fate.Kind == plan.HTTPError && earlier >= 0 {
		action.Last = c.refuse(x, before, plain[:earlier])
	}
	// Earlier answers in the same send go with the proxy's own, if there is one.
	c.cut = true
	for i := range c.pending {
		other := &c.pending[i]
		at := int64(never)
		if action.Last != nil && other.precedesCut {
			at = x.insteadAt
		}
		if other.answerTo > before.sent[Server] {
			other.answerTo = at
		}
		if other.answerFrom > before.sent[Server] {
			other.answerFrom = at
		}
	}
	return action
}

// refuse returns the bytes that give the client some plain text and then the proxy's answer, or nil if that cannot be done.
func (c *connection) refuse(x *exchange, before *checkpoint, earlier []byte) []byte {
	r, ok := c.protocol.(refuser)
	if !ok {
		return nil
	}
	refusal := r.refusal(x, x.fate.Status, x.fate.Mode == plan.ModeHandled)
	if refusal == nil {
		return nil
	}
	last := append(earlier[:len(earlier):len(earlier)], refusal...)
	if c.tls != nil {
		last = c.tls.encrypt(before.sealer, last)
	}
	if last != nil {
		x.Instead, x.insteadAt = x.fate.Status, before.sent[Server]+int64(len(last))
	}
	return last
}
