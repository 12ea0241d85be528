package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"sync"
	"syscall"
	"time"
	"weak"
)

func init() { scenes["innocent"], scenes["churn"], scenes["handover"] = innocent, churn, handover }

// waited returns a channel that a goroutine waits for.
func waited() chan int {
	c := make(chan int)
	go func() { <-c }()
	return c
}

var kept []any

// innocent has waiting goroutines that could yet be woken, each by way of another kind of root.
func innocent() {
	runtime.GC()
	type huge struct{ slots [20_000]chan int } // The runtime builds the mask of such a type on demand.
	big := new(huge)
	big.slots[19_999] = waited()
	queued := make(chan chan int, 1)
	queued <- waited()
	kept = append(kept, big, queued, map[string]chan int{"a": waited()})

	go func() { select {} }()
	go func() { <-time.After(time.Hour) }()
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		<-ctx.Done()
	}()
	go func() {
		c := make(chan os.Signal, 1)
		signal.Notify(c, syscall.SIGUSR1)
		<-c
	}()
	timed := waited()
	time.AfterFunc(time.Hour, func() { close(timed) })

	go func() {
		defer close(waited())
		hang()
	}()
	go func() {
		for range 2 {
			defer close(waited())
		}
		hang()
	}()
	go func() {
		onStack := [2]chan int{waited(), waited()}
		closeLater(&onStack)
	}()
	go reflect.MakeFunc(reflect.TypeOf(closeLater), func(args []reflect.Value) []reflect.Value {
		closeLater(args[0].Interface().(*[2]chan int))
		return nil
	}).Interface().(func(*[2]chan int))(&[2]chan int{waited(), waited()})

	// This sender can be reached, and so can what it sends.
	relay := make(chan chan int)
	go func() { relay <- waited() }()
	next, _ := iter.Pull(func(yield func(int) bool) {
		defer close(waited())
		yield(1)
	})
	next()
	kept = append(kept, relay, next)

	finalized, cleaned, weakly := waited(), waited(), waited()
	runtime.SetFinalizer(&finalized, func(c *chan int) { close(*c) })
	runtime.AddCleanup(new(account), func(c chan int) { close(c) }, cleaned)
	kept = append(kept, weak.Make(&weakly))
}

//go:noinline
func closeLater(channels *[2]chan int) {
	hang()
	close(channels[0])
	close(channels[1])
}

var turn, busy, token sync.Mutex

// handover has goroutines that wait for a mutex which they hold, and which another will unlock.
func handover() {
	go func() {
		turn.Lock()
		time.AfterFunc(time.Hour, turn.Unlock)
		turn.Lock()
	}()
	go func() {
		acquire(&busy)
		go func() {
			defer busy.Unlock()
			hang()
		}()
		busy.Lock()
	}()
	go func() {
		for _, delay := range []time.Duration{time.Millisecond, time.Hour} {
			func() {
				token.Lock()
				time.AfterFunc(delay, token.Unlock)
			}()
		}
		acquire(&token)
	}()
	go func() {
		routes.RLock()
		time.AfterFunc(0, routes.RUnlock)
		time.Sleep(3 * time.Millisecond)
		routes.RLock()
	}()
	go func() {
		time.Sleep(time.Millisecond)
		routes.RLock()
		time.AfterFunc(time.Millisecond, routes.Lock)
		hang()
	}()
}

//go:noinline
func acquire(m *sync.Mutex) { m.Lock() }

// churn never rests, so that a look finds it preempted, collecting garbage or in a system call. It ignores SIGINT, each of
// which has it looked at, and prints what its timing depends on.
func churn() {
	signal.Ignore(syscall.SIGINT)
	time.Sleep(time.Millisecond) // A node counts as booted once it is idle.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 4096)) }))
	shared := new(sync.RWMutex)
	for range 4 {
		go func() {
			for {
				c := waited()
				var garbage [][]byte
				for range rand.N(300) {
					shared.Lock()
					garbage = append(garbage, make([]byte, rand.N(8000)))
					shared.Unlock()
				}
				if response, err := http.Get(server.URL); err == nil {
					n, _ := io.Copy(io.Discard, response.Body)
					_ = response.Body.Close()
					fmt.Println(n, len(garbage), time.Now().UnixNano())
				}
				close(c)
			}
		}()
	}
	hang()
}
