package main

import (
	"context"
	"fmt"
	"time"
)

const (
	cacheTimeout  = 100 * time.Millisecond
	cacheLifetime = time.Minute
)

// statement returns a customer's balance and orders, as JSON. It is cached under the account's version, so nothing has
// to be dropped from the cache, and a crash or a late writer cannot leave an old one in its place.
func (s *service) statement(ctx context.Context, customer string) ([]byte, error) {
	key := customer
	if s.bug != staleCache {
		var version int
		if err := s.db.QueryRow(ctx, "SELECT version FROM accounts WHERE customer = $1", customer).Scan(&version); err != nil {
			return nil, err
		}
		key = fmt.Sprint(customer, "@", version)
	}
	brief, cancel := context.WithTimeout(ctx, cacheTimeout)
	defer cancel()
	if cached, err := s.cache.Get(brief, key).Bytes(); err == nil {
		return cached, nil
	}

	const query = `SELECT json_build_object('balance', balance, 'orders', ARRAY(SELECT order_id FROM charges WHERE customer = $1))
		FROM accounts WHERE customer = $1`
	var fresh []byte
	if err := s.db.QueryRow(ctx, query, customer).Scan(&fresh); err != nil {
		return nil, err
	}
	brief, cancel = context.WithTimeout(ctx, cacheTimeout)
	defer cancel()
	s.cache.Set(brief, key, fresh, cacheLifetime) // If that fails, the next request asks the database.
	return fresh, nil
}
