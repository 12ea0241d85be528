package main

import (
	"context"
	"maps"
	"os"
	"os/signal"
	"runtime/pprof"
	"sync"
	"syscall"
	"testing"
	"time"
)

func init() {
	maps.Copy(scenes, map[string]func(){
		"abandon": abandon, "fastest": fastest, "crowd": crowd, "chain": chain, "cond": cond, "group": group, "nil": nilChannel,
		"forgotten": forgotten, "inversion": inversion, "reread": reread, "relock": relock, "holder": holder, "ended": ended,
		"profile": profile, "tests": tests, "serve": serve, "hang": hang, "lock": lock, "forever": func() { select {} },
	})
}

//go:noinline
func abandon() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	reply := make(chan string)
	go func() { // abandon starts
		time.Sleep(10 * time.Millisecond)
		reply <- "late" // abandon blocks
	}()
	select {
	case <-reply:
	case <-ctx.Done():
	}
}

// fastest sends a variable of the closure that also holds the channel.
func fastest() {
	replies := make(chan string)
	for _, mirror := range []string{"east", "west", "north"} {
		go func() { replies <- mirror }() // fastest blocks
	}
	<-replies
}

func crowd() {
	for range 20_000 {
		go func() { <-make(chan int) }() // crowd blocks
	}
}

// chain has goroutines that only other leaked ones could wake.
func chain() {
	next := make(chan int)
	for range 5 {
		from, to := next, make(chan int)
		go func() { to <- <-from }() // chain blocks
		next = to
	}
}

func cond() {
	c := sync.NewCond(new(sync.Mutex))
	go func() {
		c.L.Lock()
		c.Wait() // cond blocks
	}()
}

func group() {
	var wg sync.WaitGroup
	wg.Add(1)
	go func() { wg.Wait() }() // group blocks
}

func nilChannel() {
	go func() { <-context.Background().Done() }() // nil blocks
}

type account struct {
	sync.Mutex
	_ *string // With a pointer, it shares no allocation with other small values.
}

func forgotten() {
	a := new(account)
	for range 2 {
		go func() { a.Lock() }() // forgotten blocks
	}
}

var (
	index, journal sync.Mutex
	routes         sync.RWMutex
)

func inversion() {
	go func() {
		index.Lock() // index is taken
		time.Sleep(time.Millisecond)
		journal.Lock() // inversion blocks
	}()
	go func() {
		journal.Lock() // journal is taken
		time.Sleep(time.Millisecond)
		index.Lock()
	}()
}

func reread() {
	go func() {
		routes.RLock() // routes is read
		time.Sleep(2 * time.Millisecond)
		routes.RLock() // reread blocks
	}()
	go func() {
		time.Sleep(time.Millisecond)
		routes.Lock() // routes is wanted
	}()
}

func relock() {
	go func() {
		index.Lock()
		lock()
	}()
}

func lock() {
	time.Sleep(time.Millisecond)
	index.Lock() // lock blocks
}

var requests = make(chan int)

// holder waits while it holds a mutex. That is no leak, as both can be reached.
func holder() {
	go func() {
		index.Lock() // holder takes
		<-requests   // holder blocks
	}()
}

func ended() {
	go func() { index.Lock() }() // ended takes
}

func profile() {
	time.Sleep(time.Second)
	if err := pprof.Lookup("goroutineleak").WriteTo(os.Stdout, 1); err != nil {
		panic(err)
	}
}

func tests() {
	os.Args = []string{"tests", "-test.v=test2json"}
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{
		{Name: "TestLeaky", F: func(t *testing.T) { t.Run("sub", func(*testing.T) { abandon() }) }},
		{Name: "TestTidy", F: func(*testing.T) { time.Sleep(time.Second) }},
	}, nil, nil)
}

// serve abandons its worker, but only when it is told to stop.
func serve() {
	jobs, stop := make(chan int), make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	go func() {
		for range jobs {
		}
	}()
	for {
		select {
		case <-stop:
			return
		case <-time.After(100 * time.Millisecond):
			jobs <- 1
		}
	}
}

func hang() {
	time.Sleep(time.Hour) // hang sleeps
}
