package main

import (
	"context"
	"log"
	"sync"
	"time"
)

// pair is a store in a primary and its standby.
type pair struct {
	primary, standby postgres

	// mu is held during a failover, so that new requests wait for it.
	mu     sync.Mutex
	active postgres
}

func newPair(primary, standby postgres) *pair {
	insist(func(ctx context.Context) error {
		var pid int
		return primary.QueryRow(ctx, "SELECT pid FROM pg_stat_replication WHERE state = 'streaming'").Scan(&pid)
	})
	p := &pair{primary: primary, standby: standby, active: primary}
	go p.watch()
	return p
}

// watch fails over, once, when the standby answers and the primary does not.
func (p *pair) watch() {
	for try(p.primary.Ping) == nil || try(p.standby.Ping) != nil {
		time.Sleep(100 * time.Millisecond)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	insist(func(ctx context.Context) error {
		_, err := p.standby.Exec(ctx, "SELECT pg_promote() WHERE pg_is_in_recovery()")
		return err
	})
	log.Print("promoted the standby")
	p.active = p.standby
}

func (p *pair) current() postgres {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.active
}

func (p *pair) add(ctx context.Context, id int) error   { return p.current().add(ctx, id) }
func (p *pair) list(ctx context.Context) ([]int, error) { return p.current().list(ctx) }
func (p *pair) compact(ctx context.Context) error       { return p.current().compact(ctx) }
