// Package load drives key-value stores, and records what they answer as a history for the model kv.
package load

import (
	"context"
	"errors"
	"flag"
	"log"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seedfall/seedfall/e2e/corpus/kv"
	"github.com/seedfall/seedfall/sim"
)

var (
	length  = flag.Duration("for", 20*time.Second, "how long to send requests")
	rate    = flag.Int("rate", 50, "requests a second, however slow the answers")
	keys    = flag.Int("keys", 50, "how many keys they spread over")
	writes  = flag.Float64("writes", 0.5, "the share of them that write")
	padding = flag.Int("padding", 0, "the most bytes added to a value, so that files grow")
	timeout = flag.Duration("timeout", time.Second, "how long each may take")
)

// Main is the main function of a workload whose arguments are host names. It sends each request to a random one, and
// at the end waits for a write to succeed, and reads every key.
func Main(connect func(host string) kv.Store) {
	flag.Parse()
	log.SetFlags(0)
	var stores []kv.Store
	for _, host := range flag.Args() {
		stores = append(stores, connect(host))
	}

	var wg sync.WaitGroup
	var reads, acknowledged atomic.Int64
	requests := int(length.Seconds()) * *rate
	for id := range requests {
		store, key := stores[rand.N(len(stores))], keyName(rand.N(*keys))
		wg.Go(func() {
			if rand.Float64() < *writes {
				count(&acknowledged, put(store, key, id))
			} else {
				count(&reads, get(store, key))
			}
		})
		time.Sleep(rand.N(2 * time.Second / time.Duration(*rate)))
	}
	wg.Wait()

	sim.Eventually(func() bool { return probe(stores[rand.N(len(stores))]) }, 3*time.Minute, "a write succeeds again")
	for n := range *keys {
		for !get(stores[n%len(stores)], keyName(n)) {
			time.Sleep(200 * time.Millisecond)
		}
	}
	log.Printf("of %d requests, %d reads and %d writes succeeded", requests, reads.Load(), acknowledged.Load())
	sim.Sometimes(acknowledged.Load() > int64(float64(requests)**writes/4), "a quarter of the writes are acknowledged")
}

func count(n *atomic.Int64, ok bool) {
	if ok {
		n.Add(1)
	}
}

func keyName(n int) string { return "k" + strconv.Itoa(n) }

// value is the id and then filler that follows from it, so that the history need hold only the id.
func value(id int) string {
	filler := make([]byte, id*7919%(*padding+1))
	random := rand.New(rand.NewPCG(uint64(id), 0))
	for i := range filler {
		filler[i] = byte('a' + random.Uint64()%16)
	}
	return strconv.Itoa(id) + ":" + string(filler)
}

func put(store kv.Store, key string, id int) bool {
	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()
	op := sim.Invoke("put", key, strconv.Itoa(id))
	err := store.Put(ctx, key, value(id))
	switch {
	case err == nil:
		op.OK(strconv.Itoa(id))
	case errors.Is(err, kv.ErrNotSent):
		op.Fail()
	default:
		op.Info()
	}
	return err == nil
}

// probe writes a key that is no part of the history.
func probe(store kv.Store) bool {
	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()
	return store.Put(ctx, "probe", "probe") == nil
}

func get(store kv.Store, key string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()
	op := sim.Invoke("get", key, nil)
	got, err := store.Get(ctx, key)
	if err != nil {
		op.Fail()
		return false
	}
	name, _, _ := strings.Cut(got, ":")
	if id, err := strconv.Atoi(name); got != "" && (err != nil || got != value(id)) {
		log.Fatalf("%s holds %.40q, which nobody wrote", key, got)
	}
	op.OK(name)
	return true
}
