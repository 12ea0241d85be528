package wire

import (
	"errors"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

const (
	// maxUnit bounds what must be held to be parsed, such as the headers of a request. Bodies are not held.
	maxUnit = 128 << 10
	// maxRetried bounds the bytes that are parsed in vain for one unit, as when it is sent a byte at a time.
	maxRetried = 32 << 20
	// maxPending bounds the requests of a connection that have not ended.
	maxPending = 4096
)

// errUnreadable says that a connection cannot be followed any further.
var errUnreadable = errors.New("not a known protocol")

// protocol reads one connection, and tells it of requests and answers.
type protocol interface {
	// step parses the next unit of what one side has sent, and returns its length, or 0 if b is too short for it.
	step(c *connection, side Side, b []byte) (int, error)
	// size is about how many bytes it holds.
	size() int
	clone() protocol
}

// connection is one TCP connection. Offsets count the bytes that a side has sent.
type connection struct {
	// template has what all its requests share.
	template trace.Exchange
	ends     [2]end
	// protocol is nil until the client has sent enough to tell, and tls unless the connection is encrypted.
	protocol   protocol
	tls        *session
	unreadable bool
	// pending is in the order of the requests, which have counted from 1 up to begun.
	pending []exchange
	begun   int64
	// cut is set once a proxy has ended it. The server's later answers are still read, and reach no one.
	cut bool
	// fault is the one that has broken it at faultAt, if any.
	fault   plan.Kind
	faultAt plan.Duration
	// held is its size when the Watcher last looked.
	held int

	// now is the time of the current Send, and first the id of the first request that it may begin.
	now   plan.Duration
	first int64
	// answering has the requests whose answers reach to the end of the unit that is being parsed.
	answering []int64
	// struck is the request at whose answer the current Send is to be cut, and struckAt where that starts in the plain text.
	struck, struckAt int64
}

type end struct {
	// sent is the offset up to which its bytes have been looked at, and read how many of the other's it has read.
	sent, read int64
	// unparsed is the start of a unit of plain text, and parsed the length of all before that.
	unparsed []byte
	parsed   int64
	retried  int
	closed   bool
}

func (c *connection) clone() *connection {
	d := *c
	d.pending, d.tls = slices.Clone(c.pending), c.tls.clone()
	for side := range d.ends {
		d.ends[side].unparsed = slices.Clone(c.ends[side].unparsed)
	}
	if c.protocol != nil {
		d.protocol = c.protocol.clone()
	}
	return &d
}

func (c *connection) size() int {
	size := cap(c.ends[Client].unparsed) + cap(c.ends[Server].unparsed) + len(c.pending)*5*maxText + c.tls.size()
	if c.protocol != nil {
		size += c.protocol.size()
	}
	return size
}

// stopReading leaves only the requests whose answers are whole, since nothing can be said of the others.
func (c *connection) stopReading() {
	c.unreadable, c.protocol, c.ends[Client].unparsed, c.ends[Server].unparsed = true, nil, nil, nil
	c.pending = slices.DeleteFunc(c.pending, func(x exchange) bool { return !x.answerWhole })
	c.tls.forget()
}

func (c *connection) send(now plan.Duration, side Side, data []byte, proxy Proxy) Action {
	if c.unreadable || c.cut && side == Client {
		return Action{}
	}
	c.now, c.first, c.struck = now, c.begun+1, 0
	before := c.checkpoint()
	plain, err := c.take(side, data)
	var action Action
	if side == Client {
		action = c.passRequests(proxy, &before)
	} else if c.struck != 0 && !c.cut {
		action = c.cutAtAnswer(&before, plain)
	}
	if err != nil {
		c.stopReading()
	}
	return action
}

// take reads what a side has sent, and returns its plain text.
func (c *connection) take(side Side, data []byte) (plain []byte, err error) {
	e := &c.ends[side]
	if c.tls == nil && side == Client && c.protocol == nil && len(e.unparsed) == 0 && len(data) > 0 && data[0] == recordHandshake {
		c.tls, c.template.TLS = &session{}, true
	}
	if c.tls == nil {
		e.sent += int64(len(data))
		return data, c.parse(side, data)
	}
	start := e.sent
	err = c.tls.decrypt(side, data, func(text []byte, used int) error {
		e.sent, plain = start+int64(used), append(plain, text...)
		return c.parse(side, text)
	})
	e.sent = start + int64(len(data))
	return plain, err
}

// parse takes in plain text.
func (c *connection) parse(side Side, text []byte) (err error) {
	e := &c.ends[side]
	if len(e.unparsed) > 0 {
		e.unparsed = append(e.unparsed, text...)
		text = e.unparsed
	}
	whole := len(text)
	if c.protocol == nil && side == Client {
		if c.protocol, err = detect(text); c.protocol != nil {
			err = c.parse(Server, nil) // It may have spoken first.
		}
	}
	for used := -1; err == nil && c.protocol != nil && used != 0 && len(text) > 0; {
		used, err = c.protocol.step(c, side, text)
		text, e.parsed = text[used:], e.parsed+int64(used)
		for _, id := range c.answering {
			c.find(id).answerTo = e.parsed
		}
		c.answering = nil
	}
	if len(text) < whole {
		e.retried = 0
	}
	if e.retried += len(text); len(text) > maxUnit || e.retried > maxRetried || len(c.pending) > maxPending {
		return errUnreadable
	}
	if len(text) < whole || len(e.unparsed) == 0 {
		e.unparsed = append([]byte(nil), text...)
	}
	return err
}

// detect returns the protocol that a client's first bytes belong to, or nil if they are too few.
func detect(b []byte) (protocol, error) {
	switch {
	case len(b) == 0:
		return nil, nil
	case b[0] == '*':
		return &redis{}, nil
	case b[0] == 0:
		return &postgres{}, nil
	case b[0] < 'A' || b[0] > 'Z':
		return nil, errUnreadable
	case len(b) < len("PRI "):
		return nil, nil
	case string(b[:4]) == "PRI ":
		return newHTTP2(), nil
	}
	return &http1{}, nil
}

func (c *connection) close(now plan.Duration, side Side) {
	c.now, c.ends[side].closed = now, true
	if h, ok := c.protocol.(*http1); ok && side == Server {
		h.serverClosed(c)
	}
	for i := 0; side == Client && i < len(c.pending); i++ {
		c.pending[i].stopWaiting(now)
	}
}
