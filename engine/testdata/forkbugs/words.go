package main

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/seedfall/seedfall/sim"
)

// say prints its arguments as lines, and fails.
func say() { fail("%s", strings.Join(os.Args[2:], "\n")) }

// trail logs why it fails, and then a stack that is longer than the tail of a trace.
func trail() {
	fmt.Println("the journal is corrupt")
	var descend func(depth int)
	descend = func(depth int) {
		if depth == 0 {
			debug.PrintStack()
			os.Exit(1)
		}
		descend(depth - 1)
	}
	descend(30)
}

type logger struct{}

func (logger) Panicf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func relay() {
	defer func() { panic(recover()) }()
	logger{}.Panicf("no leader") // The line that gives up.
}

// mixed has three bugs. Two end in a line of JSON, and one is a panic with several messages.
func mixed() {
	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	fruit := []string{"apple", "pear", "plum"}[rand.N(3)]
	time.Sleep(rand.N(time.Minute / 2))
	switch rand.N(4) {
	case 0:
		log.Error("the index is corrupt", "item", fruit)
	case 1:
		log.Error("the queue is full", "item", fruit, "waiting", rand.N(100))
	default:
		panic("no stock of " + fruit)
	}
	os.Exit(1)
}

// late fails if the clock jumps, and its details count the jumps.
func late() {
	jumps := 0
	for range 100 {
		before := time.Now().Round(0)
		time.Sleep(10 * time.Millisecond)
		if time.Now().Round(0).Sub(before).Abs() > 20*time.Millisecond {
			jumps++
		}
	}
	if has("panics") && jumps > 0 {
		panic(map[bool]string{false: "the clock jumped", true: "the clock keeps jumping"}[jumps > 1])
	}
	sim.Always(jumps == 0, "the clock is steady", "jumps", jumps)
}

// picky states a property that holds in about half of the seeds, or in none.
func picky() { sim.Sometimes(!has("never") && rand.N(2) == 0, "a refund is paid") }
