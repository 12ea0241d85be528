package main

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hashicorp/raft"
)

// store is a raft.LogStore and a raft.StableStore. It serves reads from memory, and syncs each change to a journal
// first, as one record with a checksum. So a change is atomic, as with raft-boltdb, which only Bazel builds for the
// simulator. A run is short, so the journal is never compacted.
type store struct {
	// writing orders the changes. A read does not wait for it, and so not for the disk.
	writing sync.Mutex
	journal *os.File

	mu     sync.Mutex
	logs   map[uint64]raft.Log
	values map[string][]byte
}

func openStore(path string) (*store, error) {
	journal, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(journal)
	if err != nil {
		return nil, err
	}
	s := &store{journal: journal, logs: map[uint64]raft.Log{}, values: map[string][]byte{}}
	whole := 0
	for record := firstRecord(content); record != nil; record = firstRecord(content[whole:]) {
		s.apply(record)
		whole += headerSize + len(record)
	}
	// What is left is a torn record, which was never acknowledged.
	dir := filepath.Dir(path)
	return s, errors.Join(journal.Truncate(int64(whole)), journal.Sync(), syncDir(dir), syncDir(filepath.Dir(dir)))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// A record starts with one of these, and follows a header with its length and checksum.
const (
	putLogs byte = iota
	deleteLogs
	setValue

	headerSize = 8
)

// record is a change: its kind, and then numbers and strings of bytes.
type record []byte

func (r record) withNumber(n uint64) record { return binary.AppendUvarint(r, n) }
func (r record) withBytes(b []byte) record  { return append(r.withNumber(uint64(len(b))), b...) }

func (r *record) number() uint64 {
	n, size := binary.Uvarint(*r)
	*r = (*r)[size:]
	return n
}

func (r *record) bytes() []byte {
	size := r.number()
	b := (*r)[:size:size]
	*r = (*r)[size:]
	return b
}

// firstRecord returns nil unless content starts with a whole record.
func firstRecord(content []byte) record {
	if len(content) < headerSize {
		return nil
	}
	size, sum, rest := binary.BigEndian.Uint32(content), binary.BigEndian.Uint32(content[4:]), content[headerSize:]
	if size == 0 || uint64(size) > uint64(len(rest)) || crc32.ChecksumIEEE(rest[:size]) != sum {
		return nil
	}
	return rest[:size]
}

func (s *store) commit(r record) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(r))), crc32.ChecksumIEEE(r))
	_, err := s.journal.Write(append(header, r...))
	if err = errors.Join(err, s.journal.Sync()); err != nil {
		log.Fatal(err) // Nobody knows what the journal now ends with.
	}
	s.apply(r)
	return nil
}

func (s *store) apply(r record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind, r := r[0], r[1:]
	switch kind {
	case putLogs:
		for len(r) > 0 {
			entry := raft.Log{Index: r.number(), Term: r.number(), Type: raft.LogType(r.number()), Data: r.bytes()}
			s.logs[entry.Index] = entry
		}
	case deleteLogs:
		first, last := r.number(), r.number()
		maps.DeleteFunc(s.logs, func(index uint64, _ raft.Log) bool { return first <= index && index <= last })
	case setValue:
		key := string(r.bytes())
		s.values[key] = r.bytes()
	}
}

func (s *store) StoreLog(entry *raft.Log) error { return s.StoreLogs([]*raft.Log{entry}) }

func (s *store) StoreLogs(entries []*raft.Log) error {
	r := record{putLogs}
	for _, entry := range entries {
		r = r.withNumber(entry.Index).withNumber(entry.Term).withNumber(uint64(entry.Type)).withBytes(entry.Data)
	}
	return s.commit(r)
}

func (s *store) DeleteRange(first, last uint64) error {
	return s.commit(record{deleteLogs}.withNumber(first).withNumber(last))
}

func (s *store) GetLog(index uint64, into *raft.Log) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry, ok := s.logs[index]
	if !ok {
		return raft.ErrLogNotFound
	}
	*into = entry
	return nil
}

func (s *store) FirstIndex() (uint64, error) { return s.pickIndex(slices.Min), nil }
func (s *store) LastIndex() (uint64, error)  { return s.pickIndex(slices.Max), nil }

func (s *store) pickIndex(pick func([]uint64) uint64) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.logs) == 0 {
		return 0
	}
	return pick(slices.Collect(maps.Keys(s.logs)))
}

func (s *store) Set(key, value []byte) error {
	return s.commit(record{setValue}.withBytes(key).withBytes(value))
}

func (s *store) Get(key []byte) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.values[string(key)], nil
}

func (s *store) SetUint64(key []byte, n uint64) error { return s.Set(key, record{}.withNumber(n)) }

func (s *store) GetUint64(key []byte) (uint64, error) {
	value, err := s.Get(key)
	n, _ := binary.Uvarint(value) // 0 if there is none
	return n, err
}
