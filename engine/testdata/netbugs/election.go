package main

import (
	"net"
	"time"
)

// In an election each node votes for the first candidate that it hears from. The bugs are in the count.

// The verbs. A message's number is the round.
const (
	stand = iota
	solicit
	yes
	no
)

// winningRules say whether a candidate has won, from the votes that it got and the size of the cluster.
var winningRules = map[string]func(ayes, noes, size int) bool{
	"majority": func(ayes, _, size int) bool { return 2*ayes > size },
	// Silent nodes are taken for dead.
	"unopposed": func(_, noes, _ int) bool { return noes == 0 },
	// Half is taken for a majority.
	"half": func(ayes, _, size int) bool { return 2*ayes >= size },
	// A node with company takes itself for the healthy side.
	"seconded": func(ayes, noes, _ int) bool { return ayes > 1 && noes == 0 },
	// A majority answered, and most of those agreed. This is safe only if the network splits cleanly.
	"quorate": func(ayes, noes, size int) bool { return 2*(ayes+noes) > size && ayes > noes },
}

func init() {
	roles["voter"] = func(args []string) { voter(args[0], args[1:]) }
	roles["election-client"] = electionClient
}

func verbOf(agreed bool) int {
	if agreed {
		return yes
	}
	return no
}

func voter(rule string, nodes []string) {
	if fixed {
		rule = "majority"
	}
	voted := map[int]bool{}
	serveUDP(func(m message, reply func(message)) {
		if m.verb == solicit {
			reply(message{verbOf(!voted[m.number]), m.number})
			voted[m.number] = true
			return
		}
		go func() {
			votes := poll(nodes, message{solicit, m.number}, pace/4)
			reply(message{verbOf(winningRules[rule](votes[yes], votes[no], len(nodes))), m.number})
		}()
	})
}

var addresses = map[string]*net.UDPAddr{}

// poll sends a request to some nodes, and counts the verbs of the replies that come in time.
func poll(nodes []string, request message, patience time.Duration) (counts [no + 1]int) {
	c := must(net.ListenUDP("udp", nil))
	defer func() { check(c.Close()) }()
	for _, node := range nodes {
		if addresses[node] == nil {
			addresses[node] = must(net.ResolveUDPAddr("udp", node+port))
		}
		must(c.WriteTo(request.bytes(), addresses[node]))
	}
	check(c.SetReadDeadline(time.Now().Add(patience)))
	for range nodes {
		if reply, err := receive(c); err == nil {
			counts[reply.verb]++
		}
	}
	return counts
}

// electionClient has two nodes stand in each round, one after the other.
func electionClient(nodes []string) {
	eachRound(func(round int) {
		first := round % len(nodes)
		second := (first + 1 + round/len(nodes)%(len(nodes)-1)) % len(nodes)
		var winners int
		for _, candidate := range []int{first, second} {
			winners += poll(nodes[candidate:][:1], message{stand, round}, pace)[yes]
		}
		require(winners < 2, "two leaders")
	})
}
