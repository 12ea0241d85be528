package wire

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/net/http2/hpack"

	"github.com/seedfall/seedfall/engine/trace"
)

// The parts of RFC 9113 that it takes to follow requests.
const (
	preface     = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
	frameHeader = 9

	frameData         = 0x0
	frameHeaders      = 0x1
	frameReset        = 0x3
	frameSettings     = 0x4
	framePushPromise  = 0x5
	frameGoAway       = 0x7
	frameContinuation = 0x9

	flagEndStream  = 0x1
	flagEndHeaders = 0x4
	flagPadded     = 0x8
	flagPriority   = 0x20
)

// http2 reads HTTP/2, and gRPC on top of it.
type http2 struct {
	sides [2]framer
	// streams has the id of each request whose answer is not whole, and newest is the highest stream so far.
	streams map[uint32]int64
	newest  uint32
}

// framer is how far one side has come.
type framer struct {
	// started is whether it has sent its preface.
	started bool
	table   headerTable
	// open is a frame whose payload is passing. left bytes of that remain, of which the last padding are no content.
	open          frame
	left, padding int
}

type frame struct {
	length      int
	kind, flags byte
	stream      uint32
}

func newHTTP2() *http2 {
	return &http2{sides: [2]framer{{table: newHeaderTable()}, {table: newHeaderTable()}}, streams: map[uint32]int64{}}
}

func (h *http2) size() int {
	return int(h.sides[Client].table.limit+h.sides[Server].table.limit) + 32*len(h.streams)
}

func (h *http2) clone() protocol {
	c := *h
	c.streams = maps.Clone(h.streams)
	for side := range c.sides {
		c.sides[side].table = h.sides[side].table.clone()
	}
	return &c
}

func parseFrame(b []byte) (f frame, ok bool) {
	if len(b) < frameHeader {
		return f, false
	}
	return frame{int(binary.BigEndian.Uint32(b) >> 8), b[3], b[4], binary.BigEndian.Uint32(b[5:]) & (1<<31 - 1)}, true
}

func appendFrame(b []byte, kind, flags byte, stream uint32, payload []byte) []byte {
	b = append(binary.BigEndian.AppendUint32(b, uint32(len(payload))<<8|uint32(kind)), flags)
	return append(binary.BigEndian.AppendUint32(b, stream), payload...)
}

func (h *http2) step(c *connection, side Side, b []byte) (int, error) {
	s := &h.sides[side]
	if side == Client && !s.started {
		if s.started = bytes.HasPrefix(b, []byte(preface)); s.started {
			return len(preface), nil
		} else if len(b) >= len(preface) {
			return 0, errUnreadable
		}
		return 0, nil
	}
	if s.left > 0 {
		used := min(len(b), s.left)
		content := b[:min(used, max(s.left-s.padding, 0))]
		s.left -= used
		h.data(c, side, content)
		return used, nil
	}
	f, ok := parseFrame(b)
	switch {
	case !ok:
		return 0, nil
	case f.kind == frameData:
		return h.openData(c, side, f, b)
	case f.kind == frameHeaders:
		return h.headers(c, side, f, b)
	case f.kind == framePushPromise || f.kind == frameContinuation:
		return 0, errUnreadable
	case len(b) < frameHeader+f.length:
		return 0, nil
	case f.kind == frameReset && f.length == 4:
		h.reset(c, side, f.stream, binary.BigEndian.Uint32(b[frameHeader:]))
	}
	s.started = true
	return frameHeader + f.length, nil
}

func (h *http2) openData(c *connection, side Side, f frame, b []byte) (used int, err error) {
	s, used, padding := &h.sides[side], frameHeader, 0
	if f.flags&flagPadded != 0 && f.length > 0 {
		if len(b) == frameHeader {
			return 0, nil
		}
		used, padding = used+1, int(b[frameHeader])
	}
	s.open, s.left, s.padding = f, frameHeader+f.length-used, padding
	h.data(c, side, nil)
	return used, nil
}

// data takes in some of the frame that is open.
func (h *http2) data(c *connection, side Side, content []byte) {
	s := &h.sides[side]
	x := c.find(h.streams[s.open.stream])
	if x.keep(side, content); side == Server {
		h.answer(c, x, s.open.stream, s.left == 0 && s.open.flags&flagEndStream != 0)
	}
}

func (h *http2) answer(c *connection, x *exchange, stream uint32, last bool) {
	if c.answer(x, last); last {
		delete(h.streams, stream)
	}
}

// headerBlock joins a frame of headers and its continuations. used is 0 if b lacks some of them.
func headerBlock(first frame, b []byte) (block []byte, used int, err error) {
	for f, ok := first, true; ok && len(b) >= used+frameHeader+f.length; f, ok = parseFrame(b[used:]) {
		payload, from, padding := b[used+frameHeader:][:f.length], 0, 0
		if used == 0 && f.flags&flagPadded != 0 && f.length > 0 {
			from, padding = 1, int(payload[0])
		}
		if used == 0 && f.flags&flagPriority != 0 {
			from += 5
		}
		if from+padding > f.length || used > 0 && f.kind != frameContinuation {
			return nil, 0, errUnreadable
		}
		block, used = append(block, payload[from:f.length-padding]...), used+frameHeader+f.length
		if f.flags&flagEndHeaders != 0 {
			return block, used, nil
		}
	}
	return nil, 0, nil
}

func (h *http2) headers(c *connection, side Side, f frame, b []byte) (int, error) {
	block, used, err := headerBlock(f, b)
	if used == 0 {
		return 0, err
	}
	header, err := h.sides[side].table.decode(block)
	switch status := header.Get(":status"); {
	case err != nil || len(h.streams) > maxPending:
		return 0, errUnreadable
	case side == Client && f.stream > h.newest:
		h.request(c, f.stream, header)
	case side == Server && !strings.HasPrefix(status, "1"):
		x := c.find(h.streams[f.stream])
		x.Status, x.encoding[Server] = clip(cmp.Or(grpcStatus(header), status, x.Status)), cmp.Or(encodingOf(header), x.encoding[Server])
		x.Error = x.Error || status >= "4" || cmp.Or(header.Get("Grpc-Status"), "0") != "0"
		h.answer(c, x, f.stream, f.flags&flagEndStream != 0)
	}
	return used, nil
}

func encodingOf(header http.Header) string {
	return clip(cmp.Or(header.Get("Content-Encoding"), header.Get("Grpc-Encoding")))
}

func (h *http2) request(c *connection, stream uint32, header http.Header) {
	protocol := trace.HTTP2
	if strings.HasPrefix(header.Get("Content-Type"), "application/grpc") {
		protocol = trace.GRPC
	}
	x := c.begin(protocol, header.Get(":method"), cmp.Or(header.Get(":path"), header.Get(":authority")))
	maps.DeleteFunc(header, func(name string, _ []string) bool { return strings.HasPrefix(name, ":") })
	x.Headers, x.encoding[Client] = describeHeaders(header), encodingOf(header)
	x.stream, h.streams[stream], h.newest = stream, x.id, stream
}

func (h *http2) reset(c *connection, side Side, stream, code uint32) {
	x := c.find(h.streams[stream])
	if side == Server {
		x.Status, x.Error = strings.TrimSpace(fmt.Sprintf("%s RST_STREAM %d", x.Status, code)), true
		h.answer(c, x, stream, true)
		return
	}
	if x.canceledAt == 0 {
		x.canceledAt = c.ends[Client].sent
		x.stopWaiting(c.now)
	}
	// The server need not end a stream that its client has reset.
	if len(h.streams) > 2*len(c.pending) {
		maps.DeleteFunc(h.streams, func(_ uint32, id int64) bool { return c.find(id).id == 0 })
	}
}

func (h *http2) refusal(x *exchange, status int, handled bool) (frames []byte) {
	if server := &h.sides[Server]; !handled && server.left > 0 {
		return nil
	} else if !server.started {
		frames = appendFrame(frames, frameSettings, 0, 0, nil)
	}
	// A field that is never indexed leaves the client's table as it is.
	var block bytes.Buffer
	_ = hpack.NewEncoder(&block).WriteField(hpack.HeaderField{Name: ":status", Value: strconv.Itoa(status), Sensitive: true}) // A buffer takes any write.
	frames = appendFrame(frames, frameHeaders, flagEndHeaders|flagEndStream, x.stream, block.Bytes())
	// The client may send again those after the stream that GOAWAY names, so it must name the newest.
	return appendFrame(frames, frameGoAway, 0, 0, binary.BigEndian.AppendUint64(nil, uint64(h.newest)<<32))
}
