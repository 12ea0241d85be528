package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

func init() {
	commands["lost-update"] = lostUpdate
	commands["early-publish"] = earlyPublish
	commands["loop-race"] = loopRace
	commands["starve"] = starve
	commands["choices"] = choices
	commands["churn"] = churn
	commands["clocks"] = clocks
	commands["signals"] = func() {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGHUP, syscall.SIGTERM)
		for s := range signals {
			fmt.Println("got", s)
		}
	}
}

func work(calls int) {
	for i := range calls {
		counter += descend(i)
	}
}

//go:noinline
func descend(n int) int { return n & 1 }

// lostUpdate checks under one lock and acts under another, unless its argument is "fixed".
func lostUpdate() {
	var mu sync.Mutex
	var wg sync.WaitGroup
	balance := 0
	for range 2 {
		wg.Go(func() {
			for range 200 {
				mu.Lock()
				read := balance
				if os.Args[2] != "fixed" {
					mu.Unlock()
					mu.Lock() // The gap is the bug.
				}
				balance = read + 1
				mu.Unlock()
			}
		})
	}
	if wg.Wait(); balance != 400 {
		fail("lost update")
	}
}

// earlyPublish has a bug of depth 2. A job is published before it is complete, which matters only if the publisher
// stops in between, and stays stopped while a reader has a conversation with a third goroutine.
func earlyPublish() {
	questions := make(chan int)
	go func() {
		for range questions {
		}
	}()
	for range 20 {
		var published, complete atomic.Bool
		var wg sync.WaitGroup
		wg.Go(func() {
			published.Store(true)
			work(200)
			complete.Store(true)
		})
		wg.Go(func() {
			seen := published.Load()
			for question := range 24 {
				questions <- question
			}
			if seen && !complete.Load() {
				fail("used a job that is not complete")
			}
		})
		wg.Wait()
	}
}

// loopRace fails if another goroutine runs in the middle of a loop that has no calls.
func loopRace() {
	var wg sync.WaitGroup
	for id := range 2 {
		wg.Go(func() {
			counter = id
			for i, sum := 0, 0.5; i < 100_000; i++ {
				if sum += 1; counter != id || sum != float64(i)+1.5 {
					fail("interrupted at %d with sum %v", i, sum)
				}
			}
		})
	}
	wg.Wait()
}

// starve keeps goroutines busy for ever, and ends only if a timer and the network get a turn.
func starve() {
	ping, pong := make(chan int), make(chan int)
	go func() {
		for ping <- 0; ; {
			ping <- <-pong
		}
	}()
	go func() {
		for {
			pong <- <-ping
		}
	}()
	go commands["spin-calls"]()
	time.Sleep(time.Millisecond)
	(&peer{host: "db"}).ask("1")
}

// choices prints all that a seed decides inside a process.
func choices() {
	order := ""
	for key := range map[string]int{"a": 0, "b": 0, "c": 0, "d": 0, "e": 0, "f": 0, "g": 0, "h": 0, "i": 0} {
		order += key
	}
	fmt.Println("map", order)
	ready, picks := make(chan struct{}), ""
	close(ready)
	for range 32 {
		select {
		case <-ready:
			picks += "0"
		case <-ready:
			picks += "1"
		}
	}
	fmt.Println("select", picks)
	fmt.Println("rand", rand.Uint64())
	zero := float64(counter)
	fmt.Printf("nan %x %x\n", math.Float64bits(zero/zero), math.Float32bits(float32(math.Sqrt(zero-1))))
}

// churn keeps the scheduler and the garbage collector busy beside a register, with pointers live in loops.
func churn() {
	type link struct {
		next *link
		n    int
	}
	for range 3 {
		go func() {
			for ; ; time.Sleep(rand.N(200 * time.Millisecond)) {
				var head *link
				for n := range 2000 {
					head = &link{head, n}
				}
				sum := 0
				for l := head; l != nil; l = l.next {
					sum += l.n
				}
				func() {
					defer func() { fmt.Println(recover(), time.Now().UnixNano()) }()
					panic(sum)
				}()
				if sum != 1999*1000 {
					fail("the list sums to %d", sum)
				}
				if rand.N(8) == 0 {
					runtime.GC()
				}
			}
		}()
	}
	register()
}

// clocks fails if the monotonic clock goes back, and prints the wall clock every second.
func clocks() {
	start, last := time.Now(), time.Duration(0)
	for tick := 0; ; tick++ {
		if tick%100 == 0 {
			fmt.Println(time.Now().UnixNano())
		}
		time.Sleep(10 * time.Millisecond)
		if elapsed := time.Since(start); elapsed < last+10*time.Millisecond {
			fail("the monotonic clock went from %v to %v", last, elapsed)
		} else {
			last = elapsed
		}
	}
}
