// Netbugs is the guest of the network's tests: small systems with a bug that one kind of fault brings out, and
// scenes that check what a program sees of a fault.
//
//	netbugs ROLE [ARG...]
//
// With FIXED set, a system has no bug.
package main

import (
	"fmt"
	"net"
	"os"
	"time"
)

const (
	port = ":7000"
	// server is the address of the only node, in the systems that have one.
	server = "n1" + port
	// pace is the time between a client's rounds, and rounds how many it makes.
	pace   = 50 * time.Millisecond
	rounds = 8
)

var (
	roles = map[string]func(args []string){}
	fixed = os.Getenv("FIXED") != ""
)

func main() { roles[os.Args[1]](os.Args[2:]) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// require fails the run unless something holds.
func require(holds bool, format string, args ...any) {
	if !holds {
		fmt.Fprintf(os.Stderr, format+"\n", args...)
		os.Exit(1)
	}
}

// eachRound calls f with 1, 2, 3 and so on, at a steady pace.
func eachRound(f func(round int)) {
	for round := 1; round <= rounds; round++ {
		f(round)
		time.Sleep(pace)
	}
}

// serveTCP gives each connection to handle.
func serveTCP(handle func(net.Conn)) {
	for l := must(net.Listen("tcp", port)); ; {
		c := must(l.Accept())
		go func() {
			handle(c)
			check(c.Close())
		}()
	}
}
