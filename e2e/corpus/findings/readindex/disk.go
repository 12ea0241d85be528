package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"

	"go.etcd.io/raft/v3"
)

// record is a line of a node's file.
type record struct {
	State   hardState
	Entries []entry
}

func (r record) apply(storage *raft.MemoryStorage) {
	check(storage.Append(r.Entries))
	if !raft.IsEmptyHardState(r.State) {
		check(storage.SetHardState(r.State))
	}
}

// restore applies the records in a file, and cuts off one that a power loss has torn.
func restore(path string, storage *raft.MemoryStorage) *os.File {
	file := must(os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600))
	whole := 0
	for line := range bytes.Lines(must(io.ReadAll(file))) {
		var r record
		if !bytes.HasSuffix(line, []byte("\n")) || json.Unmarshal(line, &r) != nil {
			break
		}
		r.apply(storage)
		whole += len(line)
	}
	check(file.Truncate(int64(whole)))
	check(file.Sync())
	return file
}

func (r record) save(file *os.File) {
	check(json.NewEncoder(file).Encode(r))
	check(file.Sync())
}
