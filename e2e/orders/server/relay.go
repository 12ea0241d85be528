package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// relay takes orders from the outbox to the payment API. It may send one several times, so each has an idempotency key.
type relay struct {
	url                  string
	poll, lease, timeout time.Duration
	batch, workers       int
	settleTogether       bool

	// keys has those that the bug doubleCharge has made up, by order.
	keys sync.Map
}

// newRelay declares the relay's flags.
func newRelay() *relay {
	r := &relay{}
	flag.StringVar(&r.url, "payments", "https://api.example.com", "the payment API")
	flag.DurationVar(&r.poll, "poll", 200*time.Millisecond, "the pause between looks at the outbox")
	flag.DurationVar(&r.lease, "lease", time.Second, "how long other servers leave alone an order that this one has taken")
	flag.DurationVar(&r.timeout, "timeout", 500*time.Millisecond, "how long to wait for the payment API")
	flag.IntVar(&r.batch, "batch", 5, "the most orders to take at once")
	flag.IntVar(&r.workers, "workers", 1, "how many of them to send at once")
	flag.BoolVar(&r.settleTogether, "settle_together", false, "remove a batch from the outbox with one statement, once all of it is sent")
	return r
}

// run ignores errors: an order stays in the outbox until it is known to be paid, and comes up again when its lease ends.
func (r *relay) run(s *service) {
	for ; ; time.Sleep(r.poll) {
		orders := r.take(s)
		paid := make([]string, len(orders))
		var group sync.WaitGroup
		for worker := range r.workers {
			group.Go(func() {
				for i := worker; i < len(orders); i += r.workers {
					if !r.pay(orders[i], s.bug) {
						continue
					}
					if paid[i] = orders[i]; !r.settleTogether {
						settle(s, "DELETE FROM outbox WHERE order_id = $1", orders[i])
					}
				}
			})
		}
		if group.Wait(); r.settleTogether && len(orders) > 0 {
			settle(s, "DELETE FROM outbox WHERE order_id = ANY(string_to_array($1, ' '))", strings.Join(paid, " "))
		}
	}
}

func (r *relay) take(s *service) []string {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	const query = `UPDATE outbox SET due = now() + $1 WHERE order_id IN
		(SELECT order_id FROM outbox WHERE due <= now() ORDER BY due LIMIT $2 FOR UPDATE SKIP LOCKED) RETURNING order_id`
	rows, _ := s.db.Query(ctx, query, r.lease, r.batch)
	orders, _ := pgx.CollectRows(rows, pgx.RowTo[string])
	return orders
}

func settle(s *service, statement, orders string) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	_, _ = s.db.Exec(ctx, statement, orders)
}

// pay reports whether the payment API has confirmed the order's charge.
func (r *relay) pay(order string, mistake bug) bool {
	ctx, cancel := context.WithTimeout(context.Background(), r.timeout)
	defer cancel()
	body := strings.NewReader(fmt.Sprintf(`{"order":%q,"amount":%d}`, order, price))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url+"/v1/charges", body)
	if err != nil {
		return false
	}
	key := "order-" + order
	if mistake == doubleCharge {
		remembered, _ := r.keys.LoadOrStore(order, rand.Text()[:8])
		key = fmt.Sprint(remembered)
	}
	request.Header.Set("Idempotency-Key", key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode/100 == 2
}
