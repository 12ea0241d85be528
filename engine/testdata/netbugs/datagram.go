package main

import (
	"net"
	"os"
	"time"
)

// The systems in this file trust UDP.

func init() {
	roles["udp-counter"] = func([]string) {
		var t tally
		serveUDP(func(m message, reply func(message)) { reply(t.add(m)) })
	}
	roles["udp-counter-client"] = udpCounterClient
	roles["gauge"] = gauge
	roles["gauge-client"] = gaugeClient
	roles["subscriber"] = subscriber
	roles["publisher"] = publisher
}

// udpCounterClient waits for an answer to the only request that it sends. With the fix, it asks again.
func udpCounterClient([]string) {
	c := must(net.Dial("udp", server))
	eachRound(func(round int) {
		reply, err := call(c, message{number: round}, pace)
		for err != nil || reply.verb != round {
			if err == nil {
				reply, err = receive(c)
				continue
			}
			require(fixed, "no answer")
			reply, err = call(c, message{number: round}, pace)
		}
		require(reply.number == round, "counted twice")
	})
}

// gauge takes the last reading to arrive for the latest, and answers 0 with it.
func gauge([]string) {
	var latest int
	serveUDP(func(m message, reply func(message)) {
		switch {
		case m.number == 0:
			reply(message{number: latest})
		case !fixed || m.number > latest:
			latest = m.number
		}
	})
}

func gaugeClient([]string) {
	c := must(net.Dial("udp", server))
	eachRound(func(round int) {
		check(send(c, message{number: 2*round - 1}))
		check(send(c, message{number: 2 * round}))
		time.Sleep(time.Second)
		require(must(call(c, message{}, time.Second)).number == 2*round, "an old reading won")
	})
}

// subscriber sends heartbeats, each with how many updates it has had in order.
func subscriber([]string) {
	var had int
	go serveUDP(func(m message, _ func(message)) {
		if m.number == had+1 {
			had++
		}
	})
	c, to := must(net.ListenPacket("udp", ":0")), must(net.ResolveUDPAddr("udp", "workload"+port))
	for range time.Tick(pace) {
		must(c.WriteTo(message{number: had}.bytes(), to))
	}
}

// publisher thinks that a subscriber whom it hears can hear it. With the fix, it goes by what the heartbeats say.
func publisher([]string) {
	c := must(net.Dial("udp", server))
	next := 1
	serveUDP(func(heartbeat message, _ func(message)) {
		if fixed {
			next = heartbeat.number + 1
		}
		if next > rounds {
			require(heartbeat.number == rounds, "updates were lost")
			os.Exit(0)
		}
		check(send(c, message{number: next}))
		next++
	})
}
