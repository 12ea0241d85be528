package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/seedfall/seedfall/engine/trace"
)

// The codes with which a client's first message may start.
const (
	postgres3     = 3 << 16
	sslRequest    = 80877103
	gssEncRequest = 80877104
)

const (
	// maxMessage is the longest message that is decoded. Of a longer one only the start is looked at.
	maxMessage = 64 << 10
	// maxStatements bounds the prepared statements and portals that a connection remembers.
	maxStatements = 1024
)

// postgres reads version 3 of PostgreSQL's protocol. A request is a simple query, one execution of a statement, or
// a round trip that only prepares one.
type postgres struct {
	// started is whether the client's messages have a type yet, and negotiating whether the server owes it a yes or no.
	started, negotiating bool
	// skip is how much of a long message each side has still to send.
	skip       [2]int
	statements map[string]string
	portals    map[string]portal
	// queue has the requests that the server is not done with, in order. It has dealt with the first settled.
	queue   []queued
	settled int
	// preparing is the statement that has been parsed since the last execution or Sync, if any.
	preparing string
}

type portal struct{ statement, parameters string }

// queued is a request, or with the id 0 a bare Sync.
type queued struct {
	id int64
	// syncs is whether the server says ReadyForQuery after it. Only then is an implicit transaction committed.
	syncs bool
}

func (p *postgres) size() int { return (len(p.statements)+len(p.portals))*3*maxText + 16*cap(p.queue) }

func (p *postgres) clone() protocol {
	c := *p
	c.statements, c.portals, c.queue = maps.Clone(p.statements), maps.Clone(p.portals), slices.Clone(p.queue)
	return &c
}

func (p *postgres) step(c *connection, side Side, b []byte) (int, error) {
	const header = 5
	switch {
	case p.skip[side] > 0:
		used := min(len(b), p.skip[side])
		p.skip[side] -= used
		return used, nil
	case side == Client && !p.started:
		return p.start(b)
	case side == Server && p.negotiating:
		if p.negotiating = false; b[0] == 'S' && c.tls == nil {
			c.tls, c.template.TLS = &session{}, true
		} else if b[0] != 'N' {
			return 0, errUnreadable
		}
		return 1, nil
	case len(b) < header:
		return 0, nil
	}
	size := int(int32(binary.BigEndian.Uint32(b[1:]))) - 4
	kept := min(size, maxMessage)
	if size < 0 || len(p.queue) > maxPending {
		return 0, errUnreadable
	} else if len(b) < header+kept {
		return 0, nil
	}
	p.skip[side] = size - kept
	if side == Client {
		return header + kept, p.request(c, b[0], b[header:][:kept], kept == size)
	}
	p.answer(c, b[0], b[header:][:kept])
	return header + kept, nil
}

// start reads one of the messages that have no type.
func (p *postgres) start(b []byte) (int, error) {
	const header, longest = 8, 10000
	if len(b) < header {
		return 0, nil
	}
	switch size, code := binary.BigEndian.Uint32(b), binary.BigEndian.Uint32(b[4:]); {
	case size == header && (code == sslRequest || code == gssEncRequest):
		p.negotiating = true
	case size >= header && size <= longest && code&^0xffff == postgres3:
		p.started, p.skip[Client] = true, int(size-header)
		p.statements, p.portals = map[string]string{}, map[string]portal{}
	default:
		return 0, errUnreadable
	}
	return header, nil
}

// decode reports whether a message is well formed. Package pgproto3 trusts its peer, and panics on some that are not.
func decode(message interface{ Decode([]byte) error }, body []byte) (ok bool) {
	defer func() { ok = recover() == nil && ok }()
	return message.Decode(body[:len(body):len(body)]) == nil
}

// leadingStrings returns the two strings that a message starts with. That works on the start of a long one too.
func leadingStrings(body []byte) (first, second string) {
	a, rest, _ := bytes.Cut(body, []byte{0})
	b, _, _ := bytes.Cut(rest, []byte{0})
	return oneLine(a), oneLine(b)
}

func oneLine(b []byte) string {
	return clip(string(bytes.Join(bytes.Fields(b[:min(len(b), 8*maxText)]), []byte(" "))))
}

func (p *postgres) request(c *connection, kind byte, body []byte, whole bool) error {
	switch first, second := leadingStrings(body); kind {
	case 'Q':
		p.queue = append(p.queue, queued{beginStatement(c, first).id, true})
	case 'P':
		remember(p.statements, first, second)
		p.preparing = second
	case 'B':
		bound := portal{statement: p.statements[second], parameters: "..."}
		if bind := (pgproto3.Bind{}); whole && decode(&bind, body) {
			bound.parameters = describeValues(bind.Parameters)
		}
		if bound.statement == "" {
			bound.statement = "EXECUTE " + second
		}
		remember(p.portals, first, bound)
	case 'E':
		x := beginStatement(c, p.portals[first].statement)
		x.Body, p.queue, p.preparing = p.portals[first].parameters, append(p.queue, queued{id: x.id}), ""
	case 'C':
		if name, ok := strings.CutPrefix(first, "S"); ok {
			delete(p.statements, name)
		}
	case 'S', 'F':
		sync := queued{syncs: true}
		if p.preparing != "" {
			sync.id, p.preparing = beginStatement(c, "PREPARE "+p.preparing).id, ""
		}
		p.queue = append(p.queue, sync)
	case 'D', 'H', 'X', 'c', 'd', 'f', 'p':
	default:
		return errUnreadable
	}
	return nil
}

func remember[T string | portal](known map[string]T, name string, value T) {
	if _, replaces := known[name]; replaces || name == "" || len(known) < maxStatements {
		known[name] = value
	}
}

func beginStatement(c *connection, statement string) *exchange {
	first, rest, _ := strings.Cut(statement, " ")
	return c.begin(trace.Postgres, strings.ToUpper(first), rest)
}

func (p *postgres) answer(c *connection, kind byte, body []byte) {
	if p.settled == len(p.queue) {
		return
	}
	current := p.queue[p.settled]
	x := c.find(current.id)
	switch kind {
	case 'D':
		if row := (pgproto3.DataRow{}); len(x.Answer) <= maxText && decode(&row, body) {
			x.keep(Server, []byte(describeValues(row.Values)+" "))
		}
	case 'C', 'I', 's':
		if x.Status, _ = leadingStrings(body); x.Status == "" {
			x.Status = "OK"
		}
		if !current.syncs {
			p.settled++
		}
	case 'E':
		if current.id == 0 && p.settled > 0 { // The commit has failed.
			x = c.find(p.queue[p.settled-1].id)
		}
		var failure pgproto3.ErrorResponse
		if x.Error = true; decode(&failure, body) {
			x.Status, x.Answer = clip(failure.Severity+" "+failure.Code), clip(failure.Message)
		}
		c.answer(x, failure.Severity == "FATAL" || failure.Severity == "PANIC")
		return
	case 'Z':
		p.ready(c)
		return
	default:
		return
	}
	c.answer(x, false)
}

// ready ends the answers up to the next Sync. After an error, the server has skipped the rest of them.
func (p *postgres) ready(c *connection) {
	for syncs := false; !syncs && len(p.queue) > 0; p.queue = p.queue[1:] {
		x := c.find(p.queue[0].id)
		if syncs = p.queue[0].syncs; x.Status == "" && syncs {
			x.Status = "OK"
		} else if x.Status == "" {
			x.Status, x.Error = "skipped", true
		}
		c.answer(x, true)
	}
	p.settled = 0
}

// describeValues writes parameters or a row. Their types are not on the wire, so a binary value that could be an integer or a UUID is taken for one.
func describeValues(values [][]byte) string {
	if len(values) == 0 {
		return ""
	}
	var parts []string
	for _, v := range values[:min(len(values), maxText)] {
		switch v = v[:min(len(v), maxText)]; {
		case v == nil:
			parts = append(parts, "NULL")
		case isText(v):
			parts = append(parts, "'"+string(v)+"'")
		case len(v) == 2:
			parts = append(parts, strconv.Itoa(int(int16(binary.BigEndian.Uint16(v)))))
		case len(v) == 4:
			parts = append(parts, strconv.Itoa(int(int32(binary.BigEndian.Uint32(v)))))
		case len(v) == 8:
			parts = append(parts, strconv.FormatInt(int64(binary.BigEndian.Uint64(v)), 10))
		case len(v) == 16 && v[6]>>4 >= 1 && v[6]>>4 <= 8 && v[8]>>6 == 2: // The version and the variant of a UUID.
			parts = append(parts, fmt.Sprintf("%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:]))
		case !bytes.Contains(v, []byte{0}):
			parts = append(parts, fmt.Sprintf("%q", v))
		default:
			parts = append(parts, fmt.Sprintf("%#x", v))
		}
	}
	return clip("(" + strings.Join(parts, ", ") + ")")
}
