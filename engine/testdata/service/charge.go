package main

import (
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/seedfall/seedfall/sim"
)

func init() {
	commands["payments"] = func(args []string) { flavour(args[0]).serve(payments()) }
	commands["shop"] = shop
	commands["relay"] = relay
}

// payments charges an order once for each key.
func payments() http.Handler {
	keys, paid := map[string]bool{}, map[string]bool{}
	return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if key, order := r.Header.Get("Key"), r.FormValue("order"); !keys[key] {
			sim.Always(!paid[order], "an order is charged once", "order", order)
			keys[key], paid[order] = true, true
		}
	})
}

// shop repeats each charge until it is confirmed. With "buggy", each attempt has a key of its own.
func shop(args []string) {
	f := flavour(args[0])
	client := http.Client{Transport: f.transport(), Timeout: time.Second}
	for n := range 30 {
		for confirmed := false; !confirmed; time.Sleep(200 * time.Millisecond) {
			request, _ := http.NewRequest(http.MethodPost, fmt.Sprint(f.url(host), "/v1/charges?order=o", n), nil)
			if request.Header.Set("Key", fmt.Sprint(n)); args[1] == "buggy" {
				request.Header.Set("Key", rand.Text())
			}
			if response, err := client.Do(request); err == nil {
				confirmed = response.StatusCode == http.StatusOK && response.Body.Close() == nil
			}
		}
	}
}

// relay charges for orders in batches, and notes on its disk how many are paid. With -forgetful, it has new keys after a restart.
func relay(args []string) {
	flags := flag.NewFlagSet("relay", flag.ExitOnError)
	forgetful, path := flags.Bool("forgetful", false, ""), flags.String("path", "/v1/charges", "")
	poll, delay := flags.Duration("poll", 200*time.Millisecond, ""), flags.Duration("delay", 0, "")
	think, batch := flags.Duration("think", 0, ""), flags.Int("batch", 1, "")
	_ = flags.Parse(args)
	time.Sleep(*delay)
	prefix, client := "", http.Client{Timeout: time.Second}
	if *forgetful {
		prefix = rand.Text()[:4]
	}
	ledger, err := os.OpenFile("/paid", os.O_CREATE|os.O_APPEND|os.O_WRONLY|os.O_SYNC, 0o644)
	for ; err == nil; time.Sleep(*poll) {
		size, _ := ledger.Seek(0, 2)
		paid := 0
		for ; paid < *batch && size < 50; paid++ {
			order := fmt.Sprint("o", int(size)+paid)
			request, _ := http.NewRequest(http.MethodPost, "https://"+host+*path+"?order="+order, nil)
			request.Header.Set("Key", prefix+order)
			response, err := client.Do(request)
			if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
				break
			}
			sim.Event("charged", "order", order)
			time.Sleep(*think)
		}
		_, err = ledger.WriteString(strings.Repeat(".", paid))
	}
	log.Fatal(err)
}
