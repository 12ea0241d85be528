package wire

import (
	"bufio"
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/engine/trace"
)

// http1 reads HTTP/1.0 and HTTP/1.1. Package net/http parses each head. Its readers of bodies block, so those are followed here.
type http1 struct {
	bodies [2]body
	// unanswered has the requests whose answers have yet to start, in order.
	unanswered []asked
	// upgrading is set while the client may have gone over to another protocol.
	upgrading bool
}

type asked struct {
	id     int64
	method string
}

// body is how far one side is in the message of a request.
type body struct {
	id    int64
	state bodyState
	left  int64
}

type bodyState uint8

const (
	noBody bodyState = iota
	sized
	untilClose
	chunkSize
	chunkData // and the end of its line
	trailers
)

func (h *http1) size() int { return 0 }

func (h *http1) clone() protocol {
	c := *h
	c.unanswered = slices.Clone(h.unanswered)
	return &c
}

func (h *http1) step(c *connection, side Side, b []byte) (int, error) {
	if body := &h.bodies[side]; body.state != noBody {
		x := c.find(body.id)
		used, err := body.step(x, side, b)
		if side == Client {
			x.truncated = body.state != noBody
		} else if used > 0 {
			c.answer(x, body.state == noBody)
		}
		return used, err
	}
	if b[0] == '\r' || b[0] == '\n' {
		return 1, nil
	}
	if side == Client && h.upgrading {
		return 0, nil
	}
	head, err := headOf(b)
	if head == nil {
		return 0, err
	}
	if side == Client {
		return len(head), h.request(c, head)
	}
	return len(head), h.response(c, head)
}

// headOf returns the lines up to the first that is empty, or nil. It fails early on what is not HTTP.
func headOf(b []byte) ([]byte, error) {
	size := 0
	for line := range bytes.Lines(b) {
		switch size += len(line); {
		case line[len(line)-1] != '\n':
		case size == len(line) && !bytes.Contains(line, []byte("HTTP/1.")):
			return nil, errUnreadable
		case len(line) == 1 || len(line) == 2 && line[0] == '\r':
			return b[:size], nil
		}
	}
	return nil, nil
}

func readerOf(head []byte) *bufio.Reader {
	return bufio.NewReaderSize(bytes.NewReader(head), len(head))
}

func (h *http1) request(c *connection, head []byte) error {
	r, err := http.ReadRequest(readerOf(head))
	if err != nil || len(h.unanswered) == maxPending {
		return errUnreadable
	}
	x := c.begin(trace.HTTP1, r.Method, r.RequestURI)
	x.Headers, x.encoding[Client] = describeHeaders(r.Header), clip(r.Header.Get("Content-Encoding"))
	h.unanswered, h.bodies[Client] = append(h.unanswered, asked{x.id, x.Method}), bodyOf(x.id, r.TransferEncoding, r.ContentLength)
	x.truncated, h.upgrading = h.bodies[Client].state != noBody, r.Method == http.MethodConnect || r.Header.Get("Upgrade") != ""
	return nil
}

func (h *http1) response(c *connection, head []byte) error {
	if len(h.unanswered) == 0 {
		return errUnreadable
	}
	next := h.unanswered[0]
	r, err := http.ReadResponse(readerOf(head), &http.Request{Method: next.method}) //nolint:bodyclose // It is in memory.
	if err != nil {
		return errUnreadable
	}
	switches := r.StatusCode == http.StatusSwitchingProtocols || next.method == http.MethodConnect && r.StatusCode/100 == 2
	if r.StatusCode/100 == 1 && !switches {
		return nil
	}
	x := c.find(next.id)
	x.Status, x.encoding[Server] = strconv.Itoa(r.StatusCode), clip(r.Header.Get("Content-Encoding"))
	x.Error = r.StatusCode >= http.StatusBadRequest
	if h.unanswered = h.unanswered[1:]; r.Body != http.NoBody && !switches {
		h.bodies[Server] = bodyOf(next.id, r.TransferEncoding, r.ContentLength)
	}
	if c.answer(x, h.bodies[Server].state == noBody); switches {
		return errUnreadable
	}
	h.upgrading = h.upgrading && len(h.unanswered) > 0
	return nil
}

func bodyOf(id int64, transferEncoding []string, length int64) body {
	switch {
	case len(transferEncoding) > 0:
		return body{id: id, state: chunkSize}
	case length < 0:
		return body{id: id, state: untilClose}
	case length > 0:
		return body{id, sized, length}
	}
	return body{}
}

func (s *body) step(x *exchange, side Side, b []byte) (int, error) {
	switch s.state {
	case untilClose:
		x.keep(side, b)
		return len(b), nil
	case sized, chunkData:
		used := min(int64(len(b)), s.left)
		content, next := used, noBody
		if s.state == chunkData {
			content, next = min(used, max(s.left-2, 0)), chunkSize
		}
		x.keep(side, b[:content])
		if s.left -= used; s.left == 0 {
			s.state = next
		}
		return int(used), nil
	}
	line, _, whole := bytes.Cut(b, []byte("\n"))
	if !whole {
		return 0, nil
	}
	digits, _, _ := strings.Cut(string(line), ";")
	size, err := strconv.ParseUint(strings.TrimSpace(digits), 16, 60)
	switch {
	case s.state == trailers && len(bytes.TrimSpace(line)) == 0:
		s.state = noBody
	case s.state == trailers:
	case err != nil:
		return 0, errUnreadable
	case size == 0:
		s.state = trailers
	default:
		s.state, s.left = chunkData, int64(size)+2
	}
	return len(line) + 1, nil
}

// serverClosed ends an answer that has no length.
func (h *http1) serverClosed(c *connection) {
	if body := &h.bodies[Server]; body.state == untilClose {
		c.find(body.id).answerWhole = true
	}
}

func (h *http1) refusal(x *exchange, status int, handled bool) []byte {
	if !handled && (h.bodies[Server].state != noBody || len(h.unanswered) == 0 || h.unanswered[0].id != x.id) {
		return nil // It would pass for the answer to an earlier request.
	}
	return fmt.Appendf(nil, "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", status, http.StatusText(status))
}

// dullHeaders say nothing of what a request means, or are secret.
var dullHeaders = []string{
	"Accept", "Accept-Encoding", "Authorization", "Connection", "Content-Encoding", "Content-Length", "Content-Type", "Cookie", "Grpc-Accept-Encoding",
	"Grpc-Encoding", "Grpc-Timeout", "Host", "Proxy-Authorization", "Te", "User-Agent", "X-Api-Key",
}

func describeHeaders(header http.Header) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if !slices.Contains(dullHeaders, name) {
			parts = append(parts, name+": "+strings.Join(header[name], ", "))
		}
	}
	return clip(strings.Join(parts, "; "))
}
