package main

import (
	"context"
	"errors"
	"log"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/seedfall/seedfall/sim"
)

const (
	sessions     = 4
	transactions = 40

	serializationFailure = "40001"
)

// appendToLists runs random transactions, and records them for the simulator to judge.
func appendToLists(db postgres, level string) {
	insist(db.Ping)
	sim.SetupComplete()
	var group sync.WaitGroup
	for session := range sessions {
		group.Go(func() {
			for i := range transactions {
				key := func() string { return sim.Choose("a", "b", "c", "d") }
				txn := sim.Txn{sim.Read(key()), sim.Append(key(), session*transactions+i), sim.Read(key())}
				err := try(func(ctx context.Context) error { return db.record(ctx, level, txn) })
				if err != nil && !isConflict(err) {
					log.Print(err)
					time.Sleep(200 * time.Millisecond)
				}
			}
		})
	}
	group.Wait()
}

func isConflict(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == serializationFailure
}

func (p postgres) record(ctx context.Context, level string, txn sim.Txn) error {
	tx, err := p.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.TxIsoLevel(level)})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback(ctx) }() // It fails after a commit, or with the connection.
	op := txn.Invoke()
	if err := runSteps(ctx, tx, txn); err != nil {
		op.Fail()
		return err
	}
	switch err = tx.Commit(ctx); {
	case err == nil:
		op.OK(txn)
	case isConflict(err):
		op.Fail()
	default:
		op.Info()
	}
	return err
}

// runSteps fills in the reads of txn.
func runSteps(ctx context.Context, tx pgx.Tx, txn sim.Txn) (err error) {
	const (
		read   = "SELECT coalesce((SELECT items FROM lists WHERE key = $1), '{}')"
		extend = "INSERT INTO lists VALUES ($1, ARRAY[$2::int]) ON CONFLICT (key) DO UPDATE SET items = lists.items || $2::int"
	)
	for i := 0; i < len(txn) && err == nil; i++ {
		if step := &txn[i]; step.F == "append" {
			_, err = tx.Exec(ctx, extend, step.Key, step.Value)
		} else {
			var items []int
			err = tx.QueryRow(ctx, read, step.Key).Scan(&items)
			step.Value = items
		}
	}
	return err
}
