package main

import (
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

const patience = 200 * time.Millisecond

func init() {
	roles["snapshot-sender"], roles["snapshot-receiver"] = sendSnapshots, receiveSnapshots
	roles["pooled-client"] = pooledClient
	roles["idle-client"] = func([]string) {
		time.Sleep(patience)
		must(io.ReadAll(must(net.Dial("tcp", "n1"+port))))
	}
	roles["joiner"], roles["heartbeater"] = joiner, heartbeater
	roles["resolving-client"], roles["caching-client"], roles["retiring-client"] = resolvingClient, cachingClient, retiringClient
}

const snapshotSize = 256 << 10

func sendSnapshots([]string) {
	c, snapshot := must(net.Dial("tcp", "n1"+port)), make([]byte, snapshotSize)
	repeat(6, 100*time.Millisecond, func(int) {
		must(c.Write(snapshot))
		must(c.Read(snapshot[:1]))
	})
}

// receiveSnapshots gives the sender a second for a whole snapshot. The fix allows a second for each read.
func receiveSnapshots([]string) {
	c, buffer := must(must(net.Listen("tcp", port)).Accept()), make([]byte, snapshotSize)
	for {
		for got := 0; got < snapshotSize; {
			if got == 0 || fixed {
				check(c.SetReadDeadline(time.Now().Add(time.Second)))
			}
			n, err := c.Read(buffer[got:])
			if errors.Is(err, io.EOF) {
				return
			}
			require(err == nil, "a live sender was taken for dead")
			got += n
		}
		must(c.Write(buffer[:1]))
	}
}

// pooledClient keeps its connection after a request has timed out. The fix dials again.
func pooledClient([]string) {
	c := must(net.Dial("tcp", "n1"+port))
	repeat(8, 100*time.Millisecond, func(int) {
		eventually("no answer from a healthy server", func() bool {
			_, err := exchange(c, "", patience)
			if err != nil && fixed {
				_ = c.Close()
				c = must(net.Dial("tcp", "n1"+port))
			}
			return err == nil
		})
	})
}

// joiner starts a cluster of its own if the lookup of its seed fails. The fix does so only if there is no such name.
func joiner([]string) {
	repeat(8, 100*time.Millisecond, func(int) {
		_, err := net.LookupHost("n1")
		failure, failed := errors.AsType[*net.DNSError](err)
		require(!failed || fixed && !failure.IsNotFound, "started a second cluster")
	})
}

// heartbeater looks up a peer while it holds the lock that its heartbeats need. The fix locks afterwards.
func heartbeater([]string) {
	var mu sync.Mutex
	go repeat(1000, 100*time.Millisecond, func(int) {
		due := time.Now()
		mu.Lock()
		defer mu.Unlock()
		require(time.Since(due) < patience, "a heartbeat was late")
	})
	repeat(8, 110*time.Millisecond, func(int) {
		if !fixed {
			mu.Lock()
			defer mu.Unlock()
		}
		_, _ = net.LookupHost("n1")
	})
}

func lookUp(host string) (address string) {
	eventually("no address for "+host, func() bool {
		addresses, err := net.LookupHost(host)
		if err == nil {
			address = addresses[0]
		}
		return err == nil
	})
	return address
}

// resolvingClient looks up its server once. The fix does so for each connection.
func resolvingClient([]string) {
	address := lookUp("n1")
	repeat(8, 200*time.Millisecond, func(int) {
		eventually("n1 was out of reach", func() bool {
			if fixed {
				address = lookUp("n1")
			}
			_, err := ask(address, "", patience)
			return err == nil
		})
	})
}

// cachingClient looks up a server again only when its address stops answering. The fix also checks who answers.
func cachingClient(hosts []string) {
	addresses := map[string]string{}
	repeat(4, time.Second, func(int) {
		for _, host := range hosts {
			eventually(host+" was out of reach", func() bool {
				if addresses[host] == "" {
					addresses[host] = lookUp(host)
				}
				name, err := ask(addresses[host], "", patience)
				if err != nil || fixed && name != host {
					delete(addresses, host)
					return false
				}
				require(name == host, "a request went to the wrong node")
				return true
			})
		}
	})
}

// retiringClient never again uses an address that DNS has moved on from. The fix follows DNS back.
func retiringClient([]string) {
	current, retired := lookUp("n1"), map[string]bool{}
	repeat(16, 200*time.Millisecond, func(int) {
		eventually("n1 was out of reach", func() bool {
			if address := lookUp("n1"); address != current {
				retired[current], current = !fixed, address
			}
			require(!retired[current] || !answers(current), "a live server was refused as retired")
			return answers(current)
		})
	})
}

func answers(address string) bool {
	_, err := ask(address, "", patience)
	return err == nil
}
