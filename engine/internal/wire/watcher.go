// Package wire reads requests and their answers off TCP connections: HTTP/1.1, HTTP/2, gRPC, Redis and PostgreSQL, also
// within TLS if it is told the keys. It can act as a proxy too, which ends a connection at a request or at its answer.
//
// It is a state machine, and plain data. Its bytes are a guest's: whatever it cannot follow, or could not hold, makes it
// stop reading that connection.
package wire

import (
	"crypto/fips140"
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// Side is one end of a connection.
type Side uint8

// The sides.
const (
	Client Side = iota
	Server
)

// ID names a connection. Later connections have higher ones.
type ID uint64

const (
	// maxConnections bounds those that are watched. The oldest give way, as no one closes one that was never accepted.
	maxConnections = 1 << 16
	// maxHeld bounds the bytes that all connections hold together.
	maxHeld = 256 << 20
)

// Watcher follows the connections of one world. The zero Watcher is ready for use.
type Watcher struct {
	connections map[ID]*connection
	// byRandom finds a TLS connection by the random bytes of its ClientHello.
	byRandom map[[32]byte]ID
	opened   int64
	held     int
	ended    []trace.Exchange
}

// Clone returns an independent copy.
func (w *Watcher) Clone() *Watcher {
	c := *w
	c.connections, c.byRandom, c.ended = maps.Clone(w.connections), maps.Clone(w.byRandom), slices.Clone(w.ended)
	for id, original := range c.connections {
		c.connections[id] = original.clone()
	}
	return &c
}

// Open starts to watch a connection between two machines.
func (w *Watcher) Open(now plan.Duration, id ID, from, to string) {
	if w.connections == nil {
		w.connections, w.byRandom = map[ID]*connection{}, map[[32]byte]ID{}
	}
	if len(w.connections) == maxConnections {
		for _, old := range slices.Sorted(maps.Keys(w.connections))[:maxConnections/4] {
			w.drop(now, old)
		}
	}
	w.drop(now, id)
	w.opened++
	w.connections[id] = &connection{template: trace.Exchange{From: from, To: to, Connection: w.opened}}
}

// drop stops watching a connection, and ends its requests as they stand.
func (w *Watcher) drop(now plan.Duration, id ID) {
	c := w.connections[id]
	if c == nil {
		return
	}
	w.ended = c.settle(now, w.ended, true)
	w.held -= c.held
	if c.tls != nil {
		delete(w.byRandom, c.tls.clientRandom)
	}
	delete(w.connections, id)
}

// Proxy decides what becomes of a request that is being sent.
type Proxy func(*trace.Exchange) Fate

// Fate is what a proxy does to a request. The zero Fate passes it on.
type Fate struct {
	// Kind is plan.LostAnswer, plan.LostRequest, plan.LateRequest or plan.HTTPError.
	Kind   plan.Kind
	Mode   plan.Mode
	Status int
	Delay  plan.Duration
}

// Action is what the network must do with the bytes of one Send.
type Action struct {
	// Delay holds them back, and all that follow them.
	Delay plan.Duration
	// Cut drops them and ends the connection. The client then reads Last, and the end of the stream or a Reset.
	Cut, Reset bool
	Last       []byte
}

// Send takes in what one side writes, before the network has it.
func (w *Watcher) Send(now plan.Duration, id ID, side Side, data []byte, proxy Proxy) Action {
	c := w.connections[id]
	if c == nil {
		return Action{}
	}
	greeted := c.tls != nil && c.tls.greeted
	var action Action
	// GODEBUG=fips140=only in the runner's environment would refuse some ciphers, and so change which faults strike.
	fips140.WithoutEnforcement(func() { action = c.send(now, side, data, proxy) })
	if !greeted && c.tls != nil && c.tls.greeted {
		w.byRandom[c.tls.clientRandom] = id
	}
	size := c.size()
	if w.held-c.held+size > maxHeld {
		c.stopReading()
		size = c.size()
	}
	w.held, c.held = w.held-c.held+size, size
	w.settle(now, id, c)
	return action
}

// Read takes in that one side has read some bytes.
func (w *Watcher) Read(now plan.Duration, id ID, side Side, count int) {
	if c := w.connections[id]; c != nil {
		c.ends[side].read += int64(count)
		w.settle(now, id, c)
	}
}

// Close takes in that one side has closed its socket, or died.
func (w *Watcher) Close(now plan.Duration, id ID, side Side) {
	if c := w.connections[id]; c != nil {
		c.close(now, side)
		w.settle(now, id, c)
	}
}

func (w *Watcher) settle(now plan.Duration, id ID, c *connection) {
	w.ended = c.settle(now, w.ended, false)
	if len(c.pending) == 0 && (c.unreadable || c.ends[Client].closed) {
		w.drop(now, id)
	}
}

// Broken takes in that a fault has reset a connection, or made the network forget it.
func (w *Watcher) Broken(now plan.Duration, id ID, by plan.Kind) {
	if c := w.connections[id]; c != nil && c.fault == "" {
		c.fault, c.faultAt = by, now
	}
}

// Key takes in a line of the NSS key log format, from either end of a TLS connection.
func (w *Watcher) Key(label string, clientRandom, secret []byte) {
	if len(clientRandom) != 32 {
		return
	}
	if c := w.connections[w.byRandom[[32]byte(clientRandom)]]; c != nil && c.tls != nil {
		c.tls.learn(label, secret)
	}
}

// End ends the requests that are left when a run does.
func (w *Watcher) End(now plan.Duration) {
	for _, id := range slices.Sorted(maps.Keys(w.connections)) {
		w.drop(now, id)
	}
}

// Ended returns the requests that have ended since it was last called.
func (w *Watcher) Ended() []trace.Exchange {
	ended := w.ended
	w.ended = nil
	return ended
}
