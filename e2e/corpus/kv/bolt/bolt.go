// Package bolt is a kv.Store in bbolt.
package bolt

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"go.etcd.io/bbolt"
)

var bucket = []byte("kv")

// Store is a database with one bucket.
type Store struct{ *bbolt.DB }

// Options leave out precautions that bbolt does not take itself.
type Options struct {
	// InPlace leaves it to bbolt to create the file, which a power loss can leave half made.
	InPlace bool
	// Unsynced builds on the last commit without syncing it, though its process may have been killed before it could.
	Unsynced bool
}

// Open opens a database with every precaution.
func Open(path string) (Store, error) { return Options{}.Open(path) }

// Open creates the database if there is none.
func (o Options) Open(path string) (Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && !o.InPlace {
		if err := create(path); err != nil {
			return Store{}, err
		}
	}
	db, err := bbolt.Open(path, 0o600, nil)
	if err == nil && !o.Unsynced {
		err = db.Sync()
	}
	if err != nil {
		return Store{}, err
	}
	return Store{db}, db.Update(func(tx *bbolt.Tx) error {
		_, err := tx.CreateBucketIfNotExists(bucket)
		return err
	})
}

// create makes the file under another name, and renames it once it is whole.
func create(path string) error {
	draft := path + ".new"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	s, err := Options{InPlace: true}.Open(draft)
	if err != nil {
		return err
	}
	if err := s.Close(); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// Get implements kv.Store.
func (s Store) Get(_ context.Context, key string) (value string, err error) {
	// A read-only transaction can see a commit that is not yet durable. This one waits for that commit to end.
	tx, err := s.Begin(true)
	if err != nil {
		return "", err
	}
	value = string(tx.Bucket(bucket).Get([]byte(key)))
	return value, tx.Rollback()
}

// Put implements kv.Store.
func (s Store) Put(_ context.Context, key, value string) error {
	return s.Update(func(tx *bbolt.Tx) error { return tx.Bucket(bucket).Put([]byte(key), []byte(value)) })
}
