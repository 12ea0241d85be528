package main

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/jackc/pgx/v5"
)

const price = 10

// order charges for an order, and tries again until its time is up.
func (s *service) order(ctx context.Context, customer, order string) error {
	for {
		err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error { return s.charge(ctx, tx, customer, order) })
		if err == nil && s.bug == staleCache {
			return s.cache.Del(ctx, customer).Err()
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (s *service) charge(ctx context.Context, tx pgx.Tx, customer, order string) error {
	lock, key := " FOR UPDATE", order
	if s.bug == lostUpdate {
		lock = ""
	}
	if s.bug == repeatedCommit {
		key = rand.Text()
	}
	var balance int
	if err := tx.QueryRow(ctx, "SELECT balance FROM accounts WHERE customer = $1"+lock, customer).Scan(&balance); err != nil {
		return err
	}
	inserted, err := tx.Exec(ctx, "INSERT INTO charges VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", key, customer, order)
	if err != nil || inserted.RowsAffected() == 0 {
		return err
	}
	_, err = tx.Exec(ctx, "UPDATE accounts SET balance = $2, version = version + 1 WHERE customer = $1", customer, balance-price)
	if err == nil {
		_, err = tx.Exec(ctx, "INSERT INTO outbox VALUES ($1, $2) ON CONFLICT DO NOTHING", order, customer)
	}
	return err
}
