// Command payments stands in for a payment API, and checks that no order is charged twice.
//
//	POST /v1/charges  charges for an order, once for each Idempotency-Key
//	GET /v1/charges   lists the orders that are paid
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"slices"
	"sync"

	"github.com/seedfall/seedfall/sim"
)

var (
	mu   sync.Mutex
	keys = map[string]bool{}
	paid []string
)

func main() {
	http.HandleFunc("POST /v1/charges", charge)
	http.HandleFunc("GET /v1/charges", func(w http.ResponseWriter, _ *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_ = json.NewEncoder(w).Encode(paid) // The client may have gone.
	})
	log.Fatal(http.ListenAndServeTLS(":443", "/etc/seedfall/tls.crt", "/etc/seedfall/tls.key", nil))
}

func charge(w http.ResponseWriter, r *http.Request) {
	var body struct{ Order string }
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	mu.Lock()
	defer mu.Unlock()
	if key := r.Header.Get("Idempotency-Key"); !keys[key] {
		sim.Always(!slices.Contains(paid, body.Order), "an order is charged once", "order", body.Order)
		keys[key], paid = true, append(paid, body.Order)
		w.WriteHeader(http.StatusCreated)
	}
}
