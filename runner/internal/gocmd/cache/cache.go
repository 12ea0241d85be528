// Package cache keeps what has been built and run, in a directory that several processes may use at once.
//
// An entry is a directory whose name is a digest of all that decides its content. It appears whole, by a rename, and is removed
// only while no other process has the cache open.
package cache

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// Cache is an open cache. It is safe for concurrent use.
type Cache struct {
	dir   string
	limit int64
	lock  *os.File
	grown atomic.Bool
}

const (
	entries = "entries"
	// scratchPrefix starts the name of an entry that is not yet whole, or no longer.
	scratchPrefix = "scratch-"
)

// Open opens the cache in a directory, which it makes if need be. Close trims it to limit bytes.
func Open(dir string, limit int64) (*Cache, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, entries), 0o777)
	}
	if err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	if err := lockShared(lock); err != nil {
		return nil, errors.Join(fmt.Errorf("locking %s: %w", lock.Name(), err), lock.Close())
	}
	return &Cache{dir: dir, limit: limit, lock: lock}, nil
}

// Key names an entry.
type Key string

// KeyOf returns the key of a kind of entry whose content these parts decide.
func KeyOf(kind string, parts ...string) Key {
	return Key(fmt.Sprintf("%s-%.16x", kind, sha256.Sum256(fmt.Appendf(nil, "%q", parts))))
}

// Digest returns that of a file's content, as a part of a key.
func Digest(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// Entry returns the directory of an entry. If there is none, fill makes it in an empty directory of another name.
func (c *Cache) Entry(key Key, fill func(dir string) error) (string, error) {
	dir, now := filepath.Join(c.dir, entries, string(key)), time.Now()
	if err := os.Chtimes(dir, now, now); !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	c.grown.Store(true)
	scratch, err := os.MkdirTemp(filepath.Join(c.dir, entries), scratchPrefix)
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // What stays is trimmed later.
	if err := fill(scratch); err != nil {
		return "", err
	}
	if err := os.Rename(scratch, dir); err != nil {
		if _, missing := os.Stat(dir); missing != nil { // Otherwise another process has made the same.
			return "", err
		}
	}
	return dir, nil
}

// Add gives an entry a further file, which appears whole.
func (c *Cache) Add(path string, content []byte) error {
	c.grown.Store(true)
	f, err := os.CreateTemp(filepath.Join(c.dir, entries), scratchPrefix)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// Close removes the entries that were used longest ago until the rest fit, unless another process has the cache open. It always
// keeps the latest.
func (c *Cache) Close() error {
	var err error
	if c.grown.Load() && tryExclusive(c.lock) {
		err = c.trim()
	}
	return errors.Join(err, c.lock.Close())
}

func (c *Cache) trim() error {
	listed, err := os.ReadDir(filepath.Join(c.dir, entries))
	if err != nil {
		return err
	}
	var kept []fs.FileInfo
	for _, entry := range listed {
		info, err := entry.Info()
		if err == nil && strings.HasPrefix(entry.Name(), scratchPrefix) {
			err = os.RemoveAll(filepath.Join(c.dir, entries, entry.Name()))
		} else {
			kept = append(kept, info)
		}
		if err != nil {
			return err
		}
	}
	slices.SortFunc(kept, func(a, b fs.FileInfo) int {
		return cmp.Or(b.ModTime().Compare(a.ModTime()), cmp.Compare(a.Name(), b.Name()))
	})
	total := int64(0)
	for i, info := range kept {
		dir := filepath.Join(c.dir, entries, info.Name())
		if total += sizeOf(dir); total <= c.limit || i == 0 {
			continue
		}
		// An entry that is half removed must not keep its name.
		doomed := filepath.Join(c.dir, entries, scratchPrefix+info.Name())
		if err := errors.Join(os.Rename(dir, doomed), os.RemoveAll(doomed)); err != nil {
			return err
		}
	}
	return nil
}

// sizeOf returns about how much of a disk a directory takes.
func sizeOf(dir string) (size int64) {
	const block = 4096
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error { // What cannot be read counts as empty.
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += (info.Size() + block - 1) / block * block
			}
		}
		return nil
	})
	return size
}
