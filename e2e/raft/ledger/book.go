package main

import (
	"errors"
	"io"
	"log"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/raft"
)

// book is the replicated state machine.
type book struct {
	mu       sync.Mutex
	payments []string
	seen     map[string]bool
	fixed    bool
	// inDoubt is this node's payment that may or may not have committed.
	inDoubt string
}

// next returns the payment in doubt if there is one, and otherwise a fresh one.
func (b *book) next(fresh string) (payment string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.inDoubt == "" {
		return fresh
	}
	payment, b.inDoubt = b.inDoubt, ""
	return payment
}

func (b *book) doubt(payment string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inDoubt = payment
}

func (b *book) Apply(entry *raft.Log) any {
	b.mu.Lock()
	defer b.mu.Unlock()
	payment := string(entry.Data)
	if b.seen[payment] {
		return nil
	}
	if slices.Contains(b.payments, payment) {
		log.Fatalf("payment %q was made twice", payment)
	}
	b.payments, b.seen[payment] = append(b.payments, payment), true
	return nil
}

func (b *book) Snapshot() (raft.FSMSnapshot, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return snapshot(strings.Join(b.payments, "\n")), nil
}

func (b *book) Restore(from io.ReadCloser) error {
	content, err := io.ReadAll(from)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.payments = strings.Fields(string(content))
	for _, payment := range b.payments {
		if payment == b.inDoubt && !b.fixed {
			log.Printf("payment %s is still in doubt", payment)
			continue // The bug: it is in the snapshot, so it did commit.
		}
		b.seen[payment] = true
	}
	return err
}

type snapshot string

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	if _, err := io.WriteString(sink, string(s)); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (snapshot) Release() {}
