package network

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

// TestStreamsSurviveFaults checks that a stream is always a prefix of what was written, that EOF comes only after
// all of it, and that faults which heal lose nothing. Once everything is closed, nothing may be left behind.
func TestStreamsSurviveFaults(t *testing.T) {
	var read, broken int
	for seed := range uint64(400) {
		w := newWalk(t, seed)
		w.wander(300)
		w.finish()
		for _, e := range w.ends {
			if read += e.read; e.broken {
				broken++
			}
		}
	}
	if read < 100<<20 || broken < 100 {
		t.Errorf("the walks are too tame: %d bytes read, and %d connections broken", read, broken)
	}
}

// TestCloneBehavesLikeTheOriginal runs a clone to its end first, which would spoil anything that the two share.
func TestCloneBehavesLikeTheOriginal(t *testing.T) {
	for seed := range uint64(100) {
		undisturbed, original := newWalk(t, seed), newWalk(t, seed)
		undisturbed.wander(150)
		original.wander(150)
		clone := *original
		clone.net, clone.ends, clone.log = original.net.Clone(), slices.Clone(original.ends), slices.Clone(original.log)
		for _, w := range []*walk{undisturbed, &clone, original} {
			w.wander(150)
			w.finish()
			if !bytes.Equal(w.log, undisturbed.log) {
				t.Fatalf("seed %d: a clone and its original differ", seed)
			}
		}
	}
}

const walkHosts = 3

// walk does random things to a network. Like a Go program, once a call has given EAGAIN it waits for an edge.
type walk struct {
	t     *testing.T
	seed  uint64
	draws rng.Stream
	net   *Network
	// harsh allows what breaks connections: resets, power losses, early closes and very long outages.
	harsh                bool
	listeners, mailboxes [walkHosts]ID
	ends                 []end
	faults               []Impairment
	log                  []byte
}

// end is one end of a connection.
type end struct {
	id                 ID
	local, remote      netip.AddrPort
	written, read      int
	readable, writable bool
	shut, eof, broken  bool
}

// pattern is the bytes of every stream, each of which starts at an offset that its writer's address gives.
var pattern = func() []byte {
	b, draws := make([]byte, 8<<20), rng.New(0, "pattern")
	draws.Fill(b)
	return b
}()

var scratch = make([]byte, 1<<20)

func streamFrom(writer netip.AddrPort) []byte { return pattern[writer.Port():] }

func (w *walk) addressOf(host int, port uint16) Address {
	v4, _ := w.net.HostAddresses(host)
	return Address{IP: netip.AddrPortFrom(v4, port)}
}

func newWalk(t *testing.T, seed uint64) *walk {
	w := &walk{t: t, seed: seed, draws: rng.New(seed, "walk"), harsh: seed%2 == 1}
	config := Config{Seed: seed, Hosts: scriptHosts[:walkHosts], Latency: plan.DefaultFaults().Latency}
	if seed%8 < 2 {
		config.Bandwidth = []plan.Size{0, plan.MiB, 10 * plan.MiB}
	}
	w.net = New(config)
	for host := range walkHosts {
		w.boot(host)
	}
	return w
}

func (w *walk) require(holds bool, format string, args ...any) {
	if !holds {
		w.t.Fatalf("seed %d at %v: %s", w.seed, w.net.now, fmt.Sprintf(format, args...))
	}
}

func (w *walk) openTCP(host int) ID {
	id, _ := w.net.Open(host, TCP, false)
	if o := w.net.Options(id); w.draws.Bool() {
		o.SendBuffer, o.ReceiveBuffer = 4096<<w.draws.Intn(6), 4096<<w.draws.Intn(6)
		o.KeepAlive, o.KeepIdle, o.KeepInterval = true, 15*plan.Second, 15*plan.Second
		w.net.SetOptions(id, o)
	}
	return id
}

func (w *walk) boot(host int) {
	w.listeners[host] = w.openTCP(host)
	w.mailboxes[host], _ = w.net.Open(host, UDP, false)
	w.require(w.net.Bind(w.listeners[host], w.addressOf(host, 80)) == 0 && w.net.Listen(w.listeners[host], 2) == 0 &&
		w.net.Bind(w.mailboxes[host], w.addressOf(host, 53)) == 0, "cannot boot")
}

func (w *walk) wander(steps int) {
	for range steps {
		host, other := w.draws.Intn(walkHosts), w.draws.Intn(walkHosts)
		switch roll := w.draws.Intn(100); {
		case roll < 4 || len(w.ends) == 0:
			id := w.openTCP(host)
			w.net.Connect(id, w.addressOf(other, 80))
			w.add(id)
		case roll < 10:
			w.accept(host)
		case roll < 15:
			w.exchangeDatagram(host, other)
		case roll < 27:
			w.fault(host, other)
		case roll < 50:
			w.wait(plan.Duration(w.draws.Between(0, int64(100*plan.Microsecond)<<w.draws.Intn(14))))
		default:
			w.use(&w.ends[w.draws.Intn(len(w.ends))])
		}
		w.takeEdges()
	}
}

func (w *walk) add(id ID) {
	info := w.net.Info(id)
	w.ends = append(w.ends, end{id: id, local: info.Local.IP, remote: info.Remote.IP, readable: true, writable: true})
}

func (w *walk) accept(host int) {
	for id, err := w.net.Accept(w.listeners[host]); err == 0; id, err = w.net.Accept(w.listeners[host]) {
		w.add(id)
	}
}

func (w *walk) exchangeDatagram(host, other int) {
	fate := Fate{Lost: w.draws.Chance(0.2), Duplicated: w.draws.Bool(), Late: plan.Duration(w.draws.Intn(1e8))}
	size := w.draws.Intn(200)
	w.net.Send(w.mailboxes[host], pattern[size:2*size], new(w.addressOf(other, 53)), func(int) Fate { return fate })
	size, from, _ := w.net.Receive(w.mailboxes[host], scratch, false)
	w.require(bytes.Equal(scratch[:size], pattern[size:2*size]), "a datagram is corrupt")
	w.log = fmt.Appendln(w.log, "datagram", size, from)
}

func (w *walk) fault(host, other int) {
	switch roll := w.draws.Intn(20); {
	case roll < 10:
		fault := Impairment{Effect: Effect(roll % 4), Spans: []Span{{[]int{host}, []int{other}}}}
		if fault.Effect == Slow {
			fault.Delay = plan.Duration(w.draws.Intn(5e8))
		}
		if fault.Effect == Throttle {
			fault.Bandwidth = 8 * plan.KiB << w.draws.Intn(12)
		}
		w.net.Impair(fault)
		w.faults = append(slices.Clip(w.faults), fault)
	case roll < 14:
		w.heal(1)
	case roll < 17 || !w.harsh:
		w.heal(len(w.faults))
	case roll == 17 && w.draws.Bool():
		w.net.Forget(host, uint32(w.draws.Uint64()))
	case roll == 17:
		w.net.Reset(host, uint32(w.draws.Uint64()))
	case roll == 18:
		w.wait(plan.Duration(w.draws.Intn(1200)) * plan.Second)
	default:
		if w.draws.Bool() {
			w.net.Move(host, w.draws.Bool())
		}
		w.net.PowerOff(host)
		w.wait(plan.Duration(w.draws.Intn(1e9)))
		w.net.PowerOn(host)
		w.boot(host)
	}
}

// heal ends up to count of the newest faults.
func (w *walk) heal(count int) {
	kept := max(len(w.faults)-count, 0)
	for _, fault := range w.faults[kept:] {
		w.net.Heal(fault)
	}
	w.faults = w.faults[:kept]
}

func (w *walk) wait(d plan.Duration) {
	until := w.net.now + d
	for at, ok := w.net.Next(); ok && at <= until; at, ok = w.net.Next() {
		w.require(at >= w.net.now, "an event is due in the past, at %v", at)
		w.net.Step()
	}
	w.net.SetTime(until)
	w.takeEdges()
}

func (w *walk) takeEdges() {
	for _, edge := range w.net.Drain() {
		if i := slices.IndexFunc(w.ends, func(e end) bool { return e.id == edge.Socket }); i >= 0 {
			w.ends[i].readable = w.ends[i].readable || edge.Readable
			w.ends[i].writable = w.ends[i].writable || edge.Writable
		}
	}
}

func (w *walk) use(e *end) {
	switch roll, size := w.draws.Intn(50), 1+w.draws.Intn(1<<w.draws.Intn(21)); {
	case !w.net.IsOpen(e.id) || e.broken:
	case roll == 0 && w.net.Info(e.id).Connected:
		e.shut = w.net.Shutdown(e.id, false, true) == 0
	case roll == 1 && w.harsh:
		w.net.Close(e.id)
		e.id, e.shut = 0, true
	case roll < 25:
		w.write(e, size)
	default:
		w.read(e, size)
	}
}

func (w *walk) write(e *end, size int) {
	if data := streamFrom(e.local)[e.written:]; e.writable && !e.shut {
		count, err := w.net.Send(e.id, data[:min(size, len(data))], nil, nil)
		e.written, e.writable = e.written+count, err != linux.EAGAIN
		w.note(e, count, err)
	}
}

func (w *walk) read(e *end, size int) {
	if !e.readable || e.eof {
		return
	}
	count, _, err := w.net.Receive(e.id, scratch[:size], false)
	w.require(bytes.Equal(scratch[:count], streamFrom(e.remote)[e.read:][:count]), "wrong bytes after %d", e.read)
	e.read, e.readable, e.eof = e.read+count, err != linux.EAGAIN, count == 0 && err == 0
	w.note(e, count, err)
	if i := slices.IndexFunc(w.ends, func(o end) bool { return o.local == e.remote && o.remote == e.local }); i >= 0 {
		peer := w.ends[i]
		w.require(e.read <= peer.written, "read %d bytes of %d", e.read, peer.written)
		w.require(!e.eof || peer.shut && e.read == peer.written, "EOF after %d bytes of %d", e.read, peer.written)
	}
}

func (w *walk) note(e *end, count int, err linux.Errno) {
	e.broken = err != 0 && err != linux.EAGAIN
	w.require(w.harsh || !e.broken, "%v to %v broke with %v", e.local, e.remote, err)
	w.log = fmt.Appendln(w.log, w.net.now, e.local, count, err)
}

// finish heals the network, and has every end write a little more, shut down and read to the end.
func (w *walk) finish() {
	w.heal(len(w.faults))
	for round, busy := 0, true; busy; round++ {
		w.require(round < 5000, "a connection is stuck: %+v", w.ends)
		w.wait(plan.Second)
		for host := range walkHosts {
			w.accept(host)
		}
		busy = false
		for i := range w.ends {
			e := &w.ends[i]
			if !w.net.IsOpen(e.id) {
				continue
			}
			if w.write(e, 1); e.writable && !e.shut && !e.broken {
				e.shut = w.net.Shutdown(e.id, false, true) == 0
			}
			if !e.broken {
				w.read(e, len(scratch))
			}
			if e.broken || e.eof && e.shut {
				w.net.Close(e.id)
				e.id = 0
			}
			// An end whose peer has vanished or is cut off for good, with nothing left to send, rightly waits for ever.
			if s := w.net.find(e.id); s != nil && (!w.harsh || w.net.find(s.peer) != nil && !s.tcp.forgotten || s.tcp.acked < s.tcp.end()) {
				busy = true
			}
		}
	}
	w.closeAll()
}

func (w *walk) closeAll() {
	n := w.net
	for _, e := range w.ends {
		n.Close(e.id)
	}
	for host := range walkHosts {
		n.Close(w.listeners[host])
		n.Close(w.mailboxes[host])
	}
	w.wait(plan.Hour)
	_, due := n.Next()
	w.require(!due && len(n.vacant) == len(n.sockets) && len(n.ports)+len(n.connections)+n.dormant+n.heldBytes == 0,
		"something is left: %+v", n)
	for _, h := range n.hosts {
		w.require(h.sockets == 0 && h.buffered == 0 && h.inFlight == 0, "a host's accounts are wrong: %+v", h)
	}
}

// addressOf is for a host that has not moved.
func addressOf(host int, port uint16) Address {
	v4, _ := Addresses(host)
	return Address{IP: netip.AddrPortFrom(v4, port)}
}
