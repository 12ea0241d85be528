package main

import (
	"context"
	"log"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// postgres is a store in one server.
type postgres struct{ *pgxpool.Pool }

func connect(host string) postgres {
	pool, err := pgxpool.New(context.Background(), "user=postgres sslmode=disable connect_timeout=1 pool_max_conns=8 host="+host)
	if err != nil {
		log.Fatal(err)
	}
	return postgres{pool}
}

// add writes a row of up to 1,500 bytes, so that its records cross sectors and pages.
func (p postgres) add(ctx context.Context, id int) error {
	_, err := p.Exec(ctx, "INSERT INTO writes VALUES ($1, repeat('x', $2))", id, id*97%1500)
	return err
}

func (p postgres) list(ctx context.Context) ([]int, error) {
	rows, _ := p.Query(ctx, "SELECT id FROM writes WHERE padding = repeat('x', id * 97 % 1500)") // The rows have the error too.
	return pgx.CollectRows(rows, pgx.RowTo[int])
}

func (p postgres) compact(ctx context.Context) error {
	_, err := p.Exec(ctx, "CHECKPOINT")
	return err
}
