package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/raft"
)

// link is the hash of every command up to an index of the log. The last one is the whole state, and so a snapshot.
type link struct{ Index, Hash uint64 }

// chain is the replicated state machine.
type chain struct {
	mu sync.Mutex
	// links has every state that this process has been in, for clients to compare.
	links []link
}

func (c *chain) since(n int) []link {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.links[n:])
}

func (c *chain) last() link {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.links) == 0 {
		return link{}
	}
	return c.links[len(c.links)-1]
}

func (c *chain) add(l link) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.links = append(c.links, l)
}

func (c *chain) Apply(entry *raft.Log) any {
	hash := fnv.New64a()
	hash.Write(binary.BigEndian.AppendUint64(nil, c.last().Hash))
	hash.Write(entry.Data)
	next := link{entry.Index, hash.Sum64()}
	c.add(next)
	return next
}

func (c *chain) Snapshot() (raft.FSMSnapshot, error) { return c.last(), nil }

func (c *chain) Restore(from io.ReadCloser) error {
	var l link
	if err := binary.Read(from, binary.BigEndian, &l); err != nil {
		return err
	}
	c.add(l)
	return nil
}

func (l link) Persist(sink raft.SnapshotSink) error {
	if err := binary.Write(sink, binary.BigEndian, l); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (link) Release() {}

func formatLinks(links []link) string {
	var text []byte
	for _, l := range links {
		text = append(strconv.AppendUint(text, l.Index, 10), ':')
		text = append(strconv.AppendUint(text, l.Hash, 16), ' ')
	}
	return string(text)
}

func parseLinks(text string) (links []link, err error) {
	for field := range strings.FieldsSeq(text) {
		left, right, _ := strings.Cut(field, ":")
		index, indexErr := strconv.ParseUint(left, 10, 64)
		hash, hashErr := strconv.ParseUint(right, 16, 64)
		if indexErr != nil || hashErr != nil {
			return nil, fmt.Errorf("%q is not a link", field)
		}
		links = append(links, link{index, hash})
	}
	return links, nil
}
