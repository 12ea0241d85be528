// Command server takes orders. It keeps accounts in PostgreSQL, caches their statements in Redis, and charges cards
// through a payment API.
//
//	PUT /customers/C/orders/ID  charges the customer for the order
//	GET /customers/C            returns the customer's statement
//	GET /outbox                 returns how many orders the payment API has yet to confirm
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
)

// bug is a mistake that the service can be told to make.
type bug string

const (
	// lostUpdate reads a balance without locking it, which READ COMMITTED does not make up for.
	lostUpdate bug = "lost_update"
	// repeatedCommit gives each attempt at an order a key of its own, so it repeats a commit whose answer was lost.
	repeatedCommit bug = "repeated_commit"
	// doubleCharge keeps the idempotency key of a payment only in memory, so a restart or the other server makes a new one.
	doubleCharge bug = "double_charge"
	// staleCache drops a cached statement after each change, and trusts whatever is in the cache.
	staleCache bug = "stale_cache"
)

const requestTimeout = 2 * time.Second

type service struct {
	db    *pgxpool.Pool
	cache *redis.Client
	bug   bug
}

func main() {
	// Without its timeout, a transaction whose client has vanished would hold its locks for hours.
	database := flag.String("db", "host=db user=postgres sslmode=disable connect_timeout=1 idle_in_transaction_session_timeout=1s", "PostgreSQL")
	cache := flag.String("cache", "cache:6379", "the address of Redis")
	mistake := flag.String("bug", "", "lost_update, repeated_commit, double_charge or stale_cache")
	payments := newRelay()
	flag.Parse()
	log.SetFlags(0)

	db, err := pgxpool.New(context.Background(), *database)
	if err != nil {
		log.Fatal(err)
	}
	s := &service{db, redis.NewClient(&redis.Options{Addr: *cache, ContextTimeoutEnabled: true}), bug(*mistake)}
	go payments.run(s)
	handle("PUT /customers/{customer}/orders/{order}", func(ctx context.Context, r *http.Request) ([]byte, error) {
		return nil, s.order(ctx, r.PathValue("customer"), r.PathValue("order"))
	})
	handle("GET /customers/{customer}", func(ctx context.Context, r *http.Request) ([]byte, error) {
		return s.statement(ctx, r.PathValue("customer"))
	})
	handle("GET /outbox", func(ctx context.Context, _ *http.Request) (count []byte, err error) {
		err = db.QueryRow(ctx, "SELECT count(*)::text FROM outbox").Scan(&count)
		return count, err
	})
	log.Fatal(http.ListenAndServe(":8080", nil))
}

func handle(pattern string, answer func(context.Context, *http.Request) ([]byte, error)) {
	http.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), requestTimeout)
		defer cancel()
		body, err := answer(ctx, r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write(body) // The client may have gone.
	})
}
