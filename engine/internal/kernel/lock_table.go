package kernel

import (
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// lock is an advisory lock on the bytes of a file from first to last, inclusive.
type lock struct {
	owner lockOwner
	// flock is whether flock(2) took it, and not fcntl(2).
	flock       bool
	kind        lockKind
	first, last int64
}

// lockOwner is a process or an open file description. Exactly one of its fields is set.
type lockOwner struct {
	pid         int
	description uint64
}

func (l lock) overlaps(other lock) bool {
	return l.flock == other.flock && l.first <= other.last && other.first <= l.last
}

// maxLocks bounds the locks on one file.
const maxLocks = 4096

// lockTable has the advisory locks of a machine. Its zero value is ready to use.
type lockTable struct {
	// byInode has no empty list, and no two locks in a list conflict. Clones share the lists, so they are replaced and
	// never changed.
	byInode map[disk.Ino][]lock
}

func (t *lockTable) clone() lockTable { return lockTable{maps.Clone(t.byInode)} }

// conflict returns a lock of another owner that stands in the way of want.
func (t *lockTable) conflict(ino disk.Ino, want lock, cost *cpuCost) (lock, bool) {
	cost.addBytes(len(t.byInode[ino]) * 32)
	for _, l := range t.byInode[ino] {
		if l.owner != want.owner && l.overlaps(want) && want.kind != noLock && (l.kind == writeLock || want.kind == writeLock) {
			return l, true
		}
	}
	return lock{}, false
}

// set replaces whatever the owner of want has in its range. It fails with EAGAIN if there is a conflict.
func (t *lockTable) set(ino disk.Ino, want lock, cost *cpuCost) linux.Errno {
	if _, blocked := t.conflict(ino, want, cost); blocked {
		return linux.EAGAIN
	}
	var locks []lock
	merged := want
	for _, l := range t.byInode[ino] {
		switch mine := l.owner == want.owner && l.flock == want.flock; {
		case mine && l.kind == want.kind && l.first-1 <= want.last && want.first-1 <= l.last:
			merged.first, merged.last = min(merged.first, l.first), max(merged.last, l.last)
		case mine && l.overlaps(want):
			if l.first < want.first {
				locks = append(locks, lock{l.owner, l.flock, l.kind, l.first, want.first - 1})
			}
			if l.last > want.last {
				locks = append(locks, lock{l.owner, l.flock, l.kind, want.last + 1, l.last})
			}
		default:
			locks = append(locks, l)
		}
	}
	if want.kind != noLock {
		locks = append(locks, merged)
	}
	if len(locks) > maxLocks {
		return linux.ENOLCK
	}
	t.replace(ino, locks)
	return 0
}

// dropAll removes an owner's locks on a file. It reports whether the file had any lock, for which a call may be waiting.
func (t *lockTable) dropAll(ino disk.Ino, owner lockOwner) bool {
	locks := t.byInode[ino]
	if len(locks) > 0 {
		t.replace(ino, slices.DeleteFunc(slices.Clone(locks), func(l lock) bool { return l.owner == owner }))
	}
	return len(locks) > 0
}

// dropOtherFlock removes the flock of want's owner if that differs from want, and reports whether it did.
func (t *lockTable) dropOtherFlock(ino disk.Ino, want lock) bool {
	i := slices.IndexFunc(t.byInode[ino], func(l lock) bool { return l.flock && l.owner == want.owner && l != want })
	if i >= 0 {
		t.replace(ino, slices.Delete(slices.Clone(t.byInode[ino]), i, i+1))
	}
	return i >= 0
}

func (t *lockTable) replace(ino disk.Ino, locks []lock) {
	if t.byInode == nil {
		t.byInode = map[disk.Ino][]lock{}
	}
	if t.byInode[ino] = locks; len(locks) == 0 {
		delete(t.byInode, ino)
	}
}
