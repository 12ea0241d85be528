package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	writers = 4
	// The mean time between two writes of a writer, two transfers of the leadership, and two looks at a node.
	writeEvery    = 250 * time.Millisecond
	transferEvery = time.Second
	lookEvery     = 250 * time.Millisecond
	// patience is how long a cluster without faults has to recover. A leader may back off from a follower for 10 s.
	patience = 25 * time.Second
)

// cluster is the nodes, and what clients have seen of them.
type cluster struct {
	nodes []string

	mu   sync.Mutex
	seen map[uint64]sighting // by index
}

type sighting struct {
	node string
	hash uint64
}

func newCluster(nodes []string) *cluster {
	return &cluster{nodes: nodes, seen: map[uint64]sighting{}}
}

// connect returns a client for each node.
func (c *cluster) connect() (clients []*client) {
	for _, node := range c.nodes {
		clients = append(clients, &client{node: node})
	}
	return clients
}

// call checks the links in an answer against all that were seen before, and returns the last index among them.
func (c *cluster) call(to *client, request string) (index uint64, err error) {
	links, err := to.call(request)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range links {
		first, ok := c.seen[l.Index]
		if !ok {
			c.seen[l.Index] = sighting{to.node, l.Hash}
		} else if first.hash != l.Hash {
			log.Printf("%s has the hash %x, and %s has %x", first.node, first.hash, to.node, l.Hash)
			log.Fatalf("state machines diverge at index %d", l.Index)
		}
		index = l.Index
	}
	return index, err
}

// load runs the clients for some time. Any request may fail, as faults are in force.
func (c *cluster) load(length time.Duration) {
	for writer := range writers {
		clients, leader, serial := c.connect(), 0, 0
		go repeat(writeEvery, func() {
			request := "write"
			for range oneOf(1, 1, 2, 4, 16) {
				serial++
				request += fmt.Sprintf(" %d/%d", writer, serial)
			}
			if _, err := c.call(clients[leader], request); err != nil {
				leader = rand.N(len(clients))
			}
		})
	}
	operator := c.connect()
	go repeat(transferEvery, func() {
		request := "transfer " + c.nodes[rand.N(len(c.nodes))]
		for _, node := range operator { // All but the leader refuse.
			if _, err := c.call(node, request); err == nil {
				break
			}
		}
	})
	for _, node := range c.connect() {
		go repeat(lookEvery, func() { _, _ = c.call(node, "links") })
	}
	time.Sleep(length)
}

func repeat(every time.Duration, do func()) {
	for {
		time.Sleep(rand.N(2 * every))
		do()
	}
}

// audit checks that a write succeeds, and that every node then applies it.
func (c *cluster) audit() {
	clients := c.connect()
	var written uint64
	var refusals []string
	if !eventually(func() bool {
		refusals = nil
		for _, node := range clients {
			index, err := c.call(node, "write last")
			if written = index; err == nil {
				return true
			}
			refusals = append(refusals, err.Error())
		}
		return false
	}) {
		slices.Sort(refusals)
		log.Fatalf("every node refuses writes: %s", strings.Join(slices.Compact(refusals), "; "))
	}
	for _, node := range clients {
		var applied uint64
		if !eventually(func() bool {
			if index, _ := c.call(node, "links"); index > 0 {
				applied = index
			}
			return applied >= written
		}) {
			log.Printf("%s has applied index %d of %d", node.node, applied, written)
			log.Fatal("a node lags, and does not catch up")
		}
	}
}

func eventually(holds func() bool) bool {
	for start := time.Now(); !holds(); time.Sleep(lookEvery) {
		if time.Since(start) > patience {
			return false
		}
	}
	return true
}
