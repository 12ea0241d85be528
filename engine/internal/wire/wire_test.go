package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/http2/hpack"

	"github.com/seedfall/seedfall/engine/trace"
)

// A conversation is what the client and the server send in turn, starting with the client.
type conversation struct {
	turns []string
	want  []string
}

// play sends a conversation in pieces whose sizes come from cut, on a new copy of the Watcher each time, and closes both ends.
func play(turns []string, cut func(size int) int, proxy Proxy) (got []string) {
	w := &Watcher{}
	w.Open(0, 1, "app", "db")
	for i, turn := range turns {
		for side, rest := Side(i%2), []byte(turn); len(rest) > 0; w = w.Clone() {
			size := cut(len(rest))
			w.Send(0, 1, side, rest[:size], proxy)
			w.Read(0, 1, 1-side, size)
			w.Key("CLIENT_RANDOM", bytes.Repeat([]byte("r"), 32), make([]byte, 48))
			rest = rest[size:]
		}
	}
	w.Close(0, 1, Server)
	w.Close(0, 1, Client)
	for _, x := range w.Ended() {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s: %s %s %s", x.Protocol, x.Line(), x.Outcome, x.Status, x.Contents())))
	}
	if w.held != 0 || len(w.connections)+len(w.byRandom) > 0 {
		got = append(got, "the connection is still held")
	}
	return got
}

func pass(*trace.Exchange) Fate { return Fate{} }

func message(kind string, fields ...string) string {
	body := strings.Join(fields, "")
	return kind + string(binary.BigEndian.AppendUint32(nil, uint32(4+len(body)))) + body
}

func values(list ...string) string {
	b := binary.BigEndian.AppendUint16(nil, uint16(len(list)))
	for _, v := range list {
		b = append(binary.BigEndian.AppendUint32(b, uint32(len(v))), v...)
	}
	return string(b)
}

func execute(statement string, parameters ...string) string {
	return message("B", "\x00", statement, "\x00\x00\x00", values(parameters...), "\x00\x00") + message("E", "\x00\x00\x00\x00\x00")
}

var (
	startup     = message("", "\x00\x03\x00\x00user\x00app\x00\x00")
	ready       = message("Z", "I")
	syncMessage = message("S")
	duplicate   = message("E", "SERROR\x00C23505\x00Mduplicate key\x00\x00")
)

// peer writes the frames of one side of HTTP/2.
type peer struct {
	block   bytes.Buffer
	encoder *hpack.Encoder
}

func newPeer(tableSize uint32) *peer {
	p := &peer{}
	p.encoder = hpack.NewEncoder(&p.block)
	p.encoder.SetMaxDynamicTableSize(tableSize)
	return p
}

// headers splits them over two frames.
func (p *peer) headers(stream uint32, flags byte, fields ...string) string {
	p.block.Reset()
	for pair := range slices.Chunk(fields, 2) {
		_ = p.encoder.WriteField(hpack.HeaderField{Name: pair[0], Value: pair[1]})
	}
	b := p.block.Bytes()
	return frameOf(frameHeaders, flags, stream, string(b[:1])) + frameOf(frameContinuation, flagEndHeaders, stream, string(b[1:]))
}

func frameOf(kind, flags byte, stream uint32, payload string) string {
	return string(appendFrame(nil, kind, flags, stream, []byte(payload)))
}

func grpcConversation() conversation {
	client, server := newPeer(200), newPeer(4096)
	call := func(stream uint32, id string) string {
		return client.headers(stream, 0, ":method", "POST", ":path", "/shop.Orders/Get", "content-type", "application/grpc", "x-id", id)
	}
	settings := frameOf(frameSettings, 0, 0, "")
	return conversation{
		[]string{
			"", settings,
			preface + settings + call(1, "a") + call(3, "b") + frameOf(frameData, flagEndStream|flagPadded, 1, "\x02\x00\x00\x00\x00\x08\n\x02o7\x12\x02\x08\x0apd"),
			server.headers(3, flagEndStream, ":status", "200", "grpc-status", "5", "grpc-message", "no%20order") +
				server.headers(1, 0, ":status", "200") + frameOf(frameData, 0, 1, "\x00\x00\x00\x00\x02\x08\x01") + server.headers(1, flagEndStream, "grpc-status", "0"),
			call(5, "a") + frameOf(frameReset, 0, 5, "\x00\x00\x00\x08") + call(7, "b"), frameOf(frameReset, 0, 7, "\x00\x00\x00\x07"),
		},
		[]string{
			`grpc POST /shop.Orders/Get: answered NotFound (no order) > X-Id: b`,
			`grpc POST /shop.Orders/Get: answered OK > X-Id: a {1:"o7" 2:{1:10}}  < {1:1}`,
			`grpc POST /shop.Orders/Get: unanswered  > X-Id: a`,
			`grpc POST /shop.Orders/Get: answered RST_STREAM 7 > X-Id: b`,
		},
	}
}

var conversations = map[string]conversation{
	"grpc": grpcConversation(),
	"http": {
		[]string{
			"PUT /a HTTP/1.1\r\nExpect: 100-continue\r\nAuthorization: secret\r\nTransfer-Encoding: chunked\r\n\r\n", "HTTP/1.1 100 Continue\r\n\r\n",
			"2;x=y\r\nab\r\n1\r\nc\r\n0\r\nSum: 1\r\n\r\nHEAD /b HTTP/1.1\r\n\r\nGET /c HTTP/1.1\r\n\r\nGET /d HTTP/1.0\n\n",
			"HTTP/1.1 204 No Content\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nHTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 1\r\n\r\n\x1f" +
				"HTTP/1.0 500 Oops\r\n\r\n" + strings.Repeat("z", 600),
		},
		[]string{
			"http/1.1 PUT /a: answered 204 > Expect: 100-continue abc", "http/1.1 HEAD /b: answered 200", "http/1.1 GET /c: answered 200 < (gzip)",
			"http/1.1 GET /d: answered 500 < " + strings.Repeat("z", maxText) + "...",
		},
	},
	"websocket": {
		[]string{"GET /ws HTTP/1.1\r\nUpgrade: websocket\r\n\r\n", "HTTP/1.1 101 Switching\r\n\r\n\x81\x01a", "GET /no HTTP/1.1\r\n\r\n"},
		[]string{"http/1.1 GET /ws: answered 101 > Upgrade: websocket"},
	},
	"cut answer": {
		[]string{"GET / HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"},
		[]string{"http/1.1 GET /: partial 200 < half"},
	},
	"redis": {
		[]string{
			"*2\r\n$4\r\nauth\r\n$6\r\nsecret\r\n*3\r\n$3\r\nset\r\n$1\r\nk\r\n$4\r\na\r\nb\r\n*2\r\n$7\r\nHGETALL\r\n$1\r\nh\r\n*2\r\n$3\r\nGET\r\n$1\r\nx\r\n",
			"-WRONGPASS try again\r\n+OK\r\n>2\r\n+invalidate\r\n*0\r\n|1\r\n+ttl\r\n:3\r\n%1\r\n$1\r\nf\r\n*2\r\n:1\r\n_\r\n$-1\r\n",
			"*2\r\n$9\r\nSUBSCRIBE\r\n$1\r\nc\r\n", ">1\r\n+subscribe\r\n>1\r\n+message\r\n", "*1\r\n$4\r\nPING\r\n", "+PONG\r\n",
		},
		[]string{
			"redis AUTH: answered WRONGPASS < try again", "redis SET k a\r\nb: answered OK", "redis HGETALL h: answered OK < ttl 3 f 1 (nil)",
			"redis GET x: answered OK < (nil)", "redis SUBSCRIBE c: answered OK < subscribe",
		},
	},
	"postgres": {
		[]string{
			message("", "\x04\xd2\x16\x2f"), "N", startup, message("R", "\x00\x00\x00\x00") + ready,
			message("Q", "begin\x00"), message("C", "BEGIN\x00") + ready,
			message("P", "s1\x00", "SELECT a\n\tFROM t WHERE k = $1\x00\x00\x00") + syncMessage, message("1") + ready,
			execute("s1", "o7", "\x00\x00\x00\x2a") + execute("s1") + execute("s9") + syncMessage,
			message("D", values("x", "\x00\x00\x00\x00\x00\x00\x01\x00")) + message("C", "SELECT 1\x00") + duplicate + ready,
			execute("s1", "\x55\x0e\x84\x00\xe2\x9b\x41\xd4\xa7\x16\x44\x66\x55\x44\x00\x00", "a\nb", "\x00") + syncMessage, message("C", "SELECT 0\x00") + duplicate + ready,
			message("Q", "COPY t "+strings.Repeat(" ", 2*maxMessage)+"\x00"), message("D", "\x00\x01\xff\xff\xff\x00") + message("C", "COPY 1\x00") + ready,
			message("Q", "commit\x00"),
		},
		[]string{
			"postgres BEGIN: answered BEGIN", "postgres PREPARE SELECT a FROM t WHERE k = $1: answered OK",
			"postgres SELECT a FROM t WHERE k = $1: answered SELECT 1 > ('o7', 42)  < ('x', 256)",
			"postgres SELECT a FROM t WHERE k = $1: answered ERROR 23505 < duplicate key", "postgres EXECUTE s9: answered skipped",
			`postgres SELECT a FROM t WHERE k = $1: answered ERROR 23505 > (550e8400-e29b-41d4-a716-446655440000, "a\nb", 0x00)  < duplicate key`,
			"postgres COPY t: answered COPY 1", "postgres COMMIT: unanswered",
		},
	},
	"endless line":  {turns: []string{strings.Repeat("A", 2*maxUnit)}},
	"server speaks": {turns: []string{"", "220 mail ready\r\n", "EHLO me\r\n\r\n"}},
	"TLS with the wrong key": {turns: []string{
		"\x16\x03\x01\x00\x28\x01" + strings.Repeat("r", 39),
		"\x16\x03\x03\x00\x29\x02" + strings.Repeat("s", 37) + "\x00\xc0\x2b" + "\x14\x03\x03\x00\x01\x01" + "\x17\x03\x03\x00\x20" + strings.Repeat("x", 32),
	}},
}

func TestConversationsHoweverTheyAreCut(t *testing.T) {
	for name, c := range conversations {
		for seed := range uint64(30) {
			random := rand.New(rand.NewPCG(seed, 0))
			got := play(c.turns, func(size int) int {
				if seed == 0 {
					return size
				}
				return min(size, 1+random.IntN(int(seed)+size/20))
			}, pass)
			// Answers that arrive together end in the order of their requests.
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(c.want))) {
				t.Fatalf("%s, seed %d:\ngot  %q\nwant %q", name, seed, got, c.want)
			}
		}
	}
}

func TestWhatAllConnectionsHoldIsBounded(t *testing.T) {
	var w Watcher
	unfinished := bytes.Repeat([]byte("A"), maxUnit)
	for id := range ID(maxConnections + 10) {
		if w.Open(0, id+1, "a", "b"); id < 2*maxHeld/maxUnit {
			w.Send(0, id+1, Client, unfinished, pass)
		}
		if w.held > maxHeld || len(w.connections) > maxConnections {
			t.Fatalf("%d connections hold %d bytes", len(w.connections), w.held)
		}
	}
}

func TestAHeadThatTricklesIsGivenUp(t *testing.T) {
	for lines, want := range map[int]int{100: 1, 5000: 0} {
		head := "GET / HTTP/1.1\r\n" + strings.Repeat("A: b\r\n", lines) + "\r\n"
		if got := play([]string{head}, func(int) int { return 1 }, pass); len(got) != want {
			t.Errorf("%d lines: got %q", lines, got)
		}
	}
}

func FuzzConversation(f *testing.F) {
	for _, c := range conversations {
		if joined := strings.Join(c.turns, "\xfe\xfe"); len(joined) < maxMessage {
			f.Add(joined, uint8(7), uint8(0))
			f.Add(joined, uint8(200), uint8(3))
		}
	}
	f.Add(startup+execute("", "a")+syncMessage+"\xfe\xfe"+ready+message("D", values("x"))+duplicate+ready, uint8(9), uint8(1))
	fates := []Fate{{}, {Kind: "lost_answer", Mode: "close"}, {Kind: "http_error", Mode: "handled", Status: 502}, {Kind: "http_error", Mode: "unhandled", Status: 503}}
	f.Fuzz(func(t *testing.T, turns string, size, fate uint8) {
		proxy := func(*trace.Exchange) Fate { return fates[int(fate)%len(fates)] }
		for _, line := range play(strings.Split(turns, "\xfe\xfe"), func(left int) int { return min(left, 1+int(size)) }, proxy) {
			if len(line) > 7*maxText || line == "the connection is still held" {
				t.Errorf("got %q", line)
			}
		}
	})
}
