package web

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"os/signal"
	"syscall"

	"github.com/seedfall/seedfall/e2e/corpus/kv"
)

// ClosingStore is a store that wants to be closed.
type ClosingStore interface {
	kv.Store
	io.Closer
}

// ServeUntilStopped answers requests from store, over HTTP/1 and HTTP/2. On SIGTERM it finishes those under way, and
// closes the store. It takes the results of opening the store.
func ServeUntilStopped(store ClosingStore, err error) {
	log.SetFlags(0)
	if err != nil {
		log.Fatalf("cannot open the store: %v", err)
	}
	handle(store)
	server := &http.Server{Addr: ":" + port, Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() {
		if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
			log.Fatal(err)
		}
	}()
	stopped, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer cancel()
	<-stopped.Done()
	if err := errors.Join(server.Shutdown(context.Background()), store.Close()); err != nil {
		log.Fatalf("cannot close the store: %v", err)
	}
}
