package wire

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// maxText bounds each text of a request.
const maxText = 512

// never is the offset of bytes that a proxy has dropped.
const never = math.MaxInt64

// exchange is a request that has not ended. An offset says how much the other side must read to have the bytes in question,
// and is 0 until they have been sent.
type exchange struct {
	trace.Exchange
	id   int64
	fate Fate
	// stream is its number in HTTP/2.
	stream uint32
	// truncated is set while a request that cannot be handled without its body lacks some of that.
	truncated bool
	// encoding is that of the body and of the answer, if they are not fit to show.
	encoding [2]string

	// sentAt is the offset of the request, and canceledAt that of the client's word that it wants no answer.
	sentAt, canceledAt int64
	// answerFrom is the offset of the answer's first byte, and answerTo that of its end so far.
	answerFrom, answerTo int64
	answerWhole          bool
	// precedesCut is whether the answer so far comes before that of a request which a proxy strikes.
	precedesCut bool
	// insteadAt is the offset of the answer that a proxy has made up.
	insteadAt int64

	// waited is set once the caller has stopped waiting. It had then read up to readTo.
	waited bool
	readTo int64
}

// begin adds a request. The pointer is valid until the next.
func (c *connection) begin(protocol trace.Protocol, method, target string) *exchange {
	c.begun++
	x := exchange{Exchange: c.template, id: c.begun, sentAt: c.unitOffset(Client)}
	x.Protocol, x.Method, x.Target, x.Start = protocol, clip(method), clip(target), c.now
	c.pending = append(c.pending, x)
	return &c.pending[len(c.pending)-1]
}

// find returns a request. For one that has ended, it returns one that no one reads.
func (c *connection) find(id int64) *exchange {
	if i, ok := slices.BinarySearchFunc(c.pending, id, func(x exchange, id int64) int { return cmp.Compare(x.id, id) }); ok {
		return &c.pending[i]
	}
	return &exchange{}
}

// answer notes that the unit which is being parsed belongs to the answer of a request, and whether it is the last.
func (c *connection) answer(x *exchange, last bool) {
	at := c.unitOffset(Server)
	if c.cut {
		at = never
	} else if c.tls == nil {
		c.answering = append(c.answering, x.id)
	}
	if x.answerFrom == 0 {
		x.answerFrom = at
		if c.struck == 0 && (x.fate.Kind == plan.LostAnswer || x.fate.Mode == plan.ModeHandled) {
			c.struck, c.struckAt = x.id, c.ends[Server].parsed
		}
	}
	x.answerTo, x.answerWhole, x.precedesCut = at, last, c.struck == 0
}

// unitOffset returns the offset of the first byte of the unit that is being parsed. A TLS record can only be read whole.
func (c *connection) unitOffset(side Side) int64 {
	if c.tls != nil {
		return c.ends[side].sent
	}
	return c.ends[side].parsed + 1
}

// stopWaiting notes that the caller has its answer, or has given up.
func (x *exchange) stopWaiting(now plan.Duration) {
	if !x.waited {
		x.waited, x.Took = true, now-x.Start
	}
}

// settle moves to ended the requests of which nothing more can be learnt, or all of them.
func (c *connection) settle(now plan.Duration, ended []trace.Exchange, all bool) []trace.Exchange {
	client, server := &c.ends[Client], &c.ends[Server]
	kept := c.pending[:0]
	for i := range c.pending {
		x := &c.pending[i]
		if !x.waited {
			x.readTo = client.read
		}
		if x.answerWhole && x.readTo >= x.answerTo || x.insteadAt != 0 && x.readTo >= x.insteadAt {
			x.stopWaiting(now)
		}
		serverDone := x.answerWhole || server.closed || x.sentAt == never || x.canceledAt != 0 && server.read >= x.canceledAt
		switch {
		case !all && (!x.waited || !serverDone):
			kept = append(kept, *x)
		case !x.truncated || x.answerFrom != 0 || x.Fault != "":
			done := x.finished(now, server.read, serverDone)
			if done.Fault == "" && done.Outcome != trace.Answered && c.faultAt <= done.Start+done.Took {
				done.Fault, done.FaultAt = c.fault, c.faultAt
			}
			ended = append(ended, done)
		}
	}
	clear(c.pending[len(kept):])
	c.pending = kept
	return ended
}

func (x *exchange) finished(now plan.Duration, serverRead int64, serverDone bool) trace.Exchange {
	switch {
	case !x.waited && (!serverDone || x.answerWhole && x.answerTo != never):
		x.Outcome = trace.Pending
	case x.answerWhole && x.readTo >= x.answerTo:
		x.Outcome = trace.Answered
	case x.answerFrom != 0 && x.readTo >= x.answerFrom:
		x.Outcome = trace.Partial
	case x.answerFrom != 0:
		x.Outcome = trace.AnswerLost
	case serverRead >= x.sentAt:
		x.Outcome = trace.Unanswered
	default:
		x.Outcome = trace.Undelivered
	}
	x.stopWaiting(now)
	if x.readTo < x.insteadAt {
		x.Instead = 0
	}
	x.Body, x.Answer = shown(x.Protocol, x.encoding[Client], x.Body), shown(x.Protocol, x.encoding[Server], x.Answer)
	return x.Exchange
}

// shown returns the start of a body as text.
func shown(protocol trace.Protocol, encoding, body string) string {
	switch {
	case encoding != "" && encoding != "identity" && body != "":
		return "(" + encoding + ")"
	case protocol == trace.GRPC:
		return clip(describeMessages([]byte(body)))
	}
	return body
}

// keep adds to the start of a body what there is room for.
func (x *exchange) keep(side Side, more []byte) {
	body := &x.Body
	if side == Server {
		body = &x.Answer
	}
	*body = extended(*body, "", more)
}

// extended returns a clipped text with as much more as there is room for.
func extended(text, separator string, more []byte) string {
	if len(text) > maxText {
		return text
	}
	return clip(text + separator + string(more[:min(len(more), maxText+1)]))
}

// clip returns a copy of the start of a text, which ends in "..." if there was more.
func clip(text string) string {
	if len(text) > maxText {
		return text[:maxText] + "..."
	}
	return strings.Clone(text)
}
