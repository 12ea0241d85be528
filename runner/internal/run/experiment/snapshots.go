package experiment

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
)

// snapshotKey identifies the state of a run at a time. Runs with the same seed, overrides and faults so far have the
// same key, whatever their later faults.
type snapshotKey struct {
	history uint64
	at      plan.Duration
}

// prefixHashes has a hash for each prefix of a schedule: hashes[n] covers the seed, the overrides and the first n
// faults.
type prefixHashes struct {
	faults []plan.Fault
	hashes []uint64
}

var hashKey = maphash.MakeSeed()

func prefixHashesOf(s *schedule.Schedule) prefixHashes {
	var h maphash.Hash
	h.SetSeed(hashKey)
	// A World reads requests from its start or not at all, so that is part of its state.
	_, _ = fmt.Fprintf(&h, "%d %#v %t", s.Seed, s.Overrides, slices.ContainsFunc(s.Faults, plan.Fault.StrikesRequest)) // A hash takes any write.
	p := prefixHashes{s.Faults, []uint64{h.Sum64()}}
	for _, f := range s.Faults {
		f.Note = ""
		_, _ = fmt.Fprintf(&h, "%#v", f)
		p.hashes = append(p.hashes, h.Sum64())
	}
	return p
}

func (p prefixHashes) key(at plan.Duration) snapshotKey {
	struck, _ := slices.BinarySearchFunc(p.faults, at, func(f plan.Fault, at plan.Duration) int { return cmp.Compare(f.At, at) })
	return snapshotKey{p.hashes[struck], at}
}

type cached struct {
	snapshot *engine.Snapshot
	at       plan.Duration
	used     uint64
}

// snapshotCache holds snapshots, and drops the least recently used when the heap grows too large.
type snapshotCache struct {
	mu    sync.Mutex
	kept  map[snapshotKey]*cached
	clock uint64
}

// nearest returns the latest snapshot of a schedule's run that is no later than at, or nil.
func (c *snapshotCache) nearest(p prefixHashes, at plan.Duration) *cached {
	c.mu.Lock()
	defer c.mu.Unlock()
	best := c.kept[p.key(at)]
	if best == nil {
		for m, k := range c.kept {
			if m.at < at && (best == nil || m.at > best.at) && p.key(m.at) == m {
				best = k
			}
		}
	}
	if best != nil {
		c.clock++
		best.used = c.clock
	}
	return best
}

func (c *snapshotCache) add(m snapshotKey, w *engine.World, limit plan.Size) {
	snapshot := w.Snapshot()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kept == nil {
		c.kept = map[snapshotKey]*cached{}
	}
	c.clock++
	c.kept[m] = &cached{snapshot, m.at, c.clock}
	if heapSize() <= limit {
		return
	}
	// Snapshots share most of their pages, so only the collector knows what dropping some has freed.
	for runtime.GC(); heapSize() > limit/4*3 && len(c.kept) > 0; runtime.GC() {
		oldest := slices.SortedFunc(maps.Keys(c.kept), func(a, b snapshotKey) int { return cmp.Compare(c.kept[a].used, c.kept[b].used) })
		for _, m := range oldest[:(len(oldest)+3)/4] {
			delete(c.kept, m)
		}
	}
}

func heapSize() plan.Size {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return plan.Size(sample[0].Value.Uint64())
}
