// Package web carries a kv.Store over HTTP.
package web

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"

	"github.com/seedfall/seedfall/e2e/corpus/kv"
)

const port = "8080"

// Serve answers requests from store, until the process ends.
func Serve(store kv.Store) {
	handle(store)
	log.Fatal(http.ListenAndServe(":"+port, nil))
}

func handle(store kv.Store) {
	http.HandleFunc("GET /{key}", func(w http.ResponseWriter, r *http.Request) {
		value, err := store.Get(r.Context(), r.PathValue("key"))
		reply(w, value, err)
	})
	http.HandleFunc("PUT /{key}", func(w http.ResponseWriter, r *http.Request) {
		value, err := io.ReadAll(r.Body)
		if err == nil {
			err = store.Put(r.Context(), r.PathValue("key"), string(value))
		}
		reply(w, "", err)
	})
}

// ServeDisk is the main function of a server whose store is in /data. It has the flag -sync.
func ServeDisk(open func(dir string, sync bool) (kv.Store, error)) {
	sync := flag.Bool("sync", true, "acknowledge a write only once it is on disk")
	flag.Parse()
	log.SetFlags(0)
	store, err := open("/data", *sync)
	if err != nil {
		log.Fatalf("cannot open the store: %v", err)
	}
	Serve(store)
}

func reply(w http.ResponseWriter, body string, err error) {
	if err != nil {
		log.Print(err)
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, body) // The client may have gone.
}

// Host is the store that a machine of this name serves.
type Host string

// Get implements kv.Store.
func (h Host) Get(ctx context.Context, key string) (string, error) {
	return h.do(ctx, http.MethodGet, key, "")
}

// Put implements kv.Store.
func (h Host) Put(ctx context.Context, key, value string) error {
	_, err := h.do(ctx, http.MethodPut, key, value)
	return err
}

func (h Host) do(ctx context.Context, method, key, body string) (string, error) {
	url := "http://" + net.JoinHostPort(string(h), port) + "/" + key
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	resp, err := http.DefaultClient.Do(req)
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return "", errors.Join(kv.ErrNotSent, err)
	}
	if err != nil {
		return "", err
	}
	defer func() { _ = resp.Body.Close() }()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", resp.Status, answer)
	}
	return string(answer), err
}
