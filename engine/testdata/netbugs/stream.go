package main

import (
	"net"
	"time"
)

// The systems in this file trust TCP for more than it promises.

func init() {
	roles["echo"] = func([]string) { answerTCP(func(m message) message { return m }) }
	roles["framing-client"] = framingClient
	roles["impatient-client"] = impatientClient
	roles["counter"] = counter
	roles["counter-client"] = counterClient
	roles["lessor"] = lessor
	roles["lessee"] = lessee
	roles["primary"] = primary
	roles["replica"] = replica
	roles["replica-client"] = replicaClient
}

// framingClient takes one read for one message.
func framingClient([]string) {
	c := must(net.Dial("tcp", server))
	eachRound(func(round int) {
		check(send(c, message{number: round}))
		b := make([]byte, messageSize)
		for n := must(c.Read(b)); fixed && n < len(b); {
			n += must(c.Read(b[n:]))
		}
		require(parse(b).number == round, "garbled reply")
	})
}

// impatientClient goes on using a connection on which a reply is overdue.
func impatientClient([]string) {
	c := must(net.Dial("tcp", server))
	eachRound(func(round int) {
		reply, err := call(c, message{number: round}, pace)
		require(err != nil || reply.number == round, "reply to another request")
		if err != nil && fixed {
			check(c.Close())
			c = must(net.Dial("tcp", server))
		}
	})
}

// tally counts requests. With the fix, it knows one that it has seen before.
type tally struct{ count, last int }

func (t *tally) add(m message) message {
	if !fixed || m.number > t.last {
		t.count, t.last = t.count+1, m.number
	}
	return message{m.number, t.count}
}

func counter([]string) { answerTCP(new(tally).add) }

// counterClient sends a request again if its connection breaks, which is safe only if the server expects that.
func counterClient([]string) {
	increment := func(round int) (message, error) {
		c, err := net.Dial("tcp", server)
		if err != nil {
			return message{}, err
		}
		defer func() { check(c.Close()) }()
		return call(c, message{number: round}, time.Minute)
	}
	eachRound(func(round int) {
		reply, err := increment(round)
		for err != nil {
			reply, err = increment(round)
		}
		require(reply.number == round, "counted twice")
	})
}

const lease = time.Second

// lessor grants leases, and says when each ends only so that the lessee can be checked.
func lessor([]string) {
	answerTCP(func(message) message { return message{number: int(time.Now().Add(lease).UnixNano())} })
}

// lessee counts its lease from when the grant arrives, less a margin. With the fix, it counts from when it asked.
func lessee([]string) {
	const margin = 5 * time.Millisecond
	c := must(net.Dial("tcp", server))
	eachRound(func(int) {
		start := time.Now()
		grant := must(call(c, message{}, time.Minute))
		if !fixed {
			start = time.Now().Add(-margin)
		}
		require(start.Add(lease).UnixNano() <= int64(grant.number), "holding an expired lease")
	})
}

// replica keeps the highest number that it has been sent.
func replica([]string) {
	var highest int
	answerTCP(func(m message) message {
		highest = max(highest, m.number)
		return message{number: highest}
	})
}

// primary acknowledges a write that is still on its way to the replica.
func primary([]string) {
	var toReplica net.Conn
	answerTCP(func(m message) message {
		if toReplica == nil {
			toReplica = must(net.Dial("tcp", "n2"+port))
		}
		if check(send(toReplica, m)); fixed {
			must(receive(toReplica))
		}
		return m
	})
}

// replicaClient reads its writes from the replica, after a pause that is plenty in a data centre.
func replicaClient([]string) {
	writes, reads := must(net.Dial("tcp", server)), must(net.Dial("tcp", "n2"+port))
	eachRound(func(round int) {
		must(call(writes, message{number: round}, time.Minute))
		time.Sleep(2 * time.Millisecond)
		require(must(call(reads, message{}, time.Minute)).number == round, "stale read")
	})
}
