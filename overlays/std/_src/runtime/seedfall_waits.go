// What the runtime records as it runs, for seedfall_look.go: when each goroutine began to wait, which test started it,
// and who holds each mutex. It is recorded whatever the config says, so that a run is the same with and without a check.
//
// These are hot paths. The functions have no loops and call nothing, so they cost no fuel and cannot be preempted.

package runtime

import "unsafe"

// simWait is a field that the overlay adds to g.
type simWait struct {
	// since is the true time at which the goroutine last parked.
	since int64
	// test is the Go test that it, or the goroutine that started it, belongs to.
	test string
	// counted is whether it is included in Shared.Blocked.
	counted bool
}

// Sets of reasons to wait, with one bit for each.
const (
	simChannelWaits uint64 = 1<<waitReasonChanSend | 1<<waitReasonChanReceive | 1<<waitReasonSelect |
		1<<waitReasonChanSendNilChan | 1<<waitReasonChanReceiveNilChan
	simMutexWaits uint64 = 1<<waitReasonSyncMutexLock | 1<<waitReasonSyncRWMutexLock | 1<<waitReasonSyncRWMutexRLock
	simSyncWaits         = simMutexWaits | 1<<waitReasonSyncCondWait | 1<<waitReasonSyncWaitGroupWait
)

// simMayLeak reports whether a waiting goroutine is one that only another can wake. An empty select is left out, and so
// is main unless it waits for a mutex, since those are how a program says that it means to wait for ever.
func simMayLeak(gp *g) bool {
	waits := simChannelWaits | simSyncWaits
	if gp.goid == 1 {
		waits = simMutexWaits
	}
	return waits>>gp.waitreason&1 != 0
}

//go:nosplit
func simParking(gp *g) {
	s := simShared()
	gp.simWait.since = s.FuelEnd - simFuel()*s.FuelCost
	if simMayLeak(gp) {
		gp.simWait.counted = true
		s.Blocked++
	}
}

func simResuming(gp *g) {
	if gp.simWait.counted {
		gp.simWait.counted = false
		simShared().Blocked--
	}
}

// simNewest is the id of the latest goroutine. With one P, ids only grow.
var simNewest uint32

//go:linkname simEnterTest testing.runtime_simEnterTest
func simEnterTest(name string) { getg().simWait.test = name }

// simHold says that a goroutine holds a mutex. It has no pointers, so it keeps nothing alive.
type simHold struct {
	// mutex is an address, or 0 if the entry is free.
	mutex, goroutine uint32
	// newest is simNewest when the mutex was taken, and count how many times a reader holds it.
	newest, count uint32
	pc            uintptr
}

const simHoldBits = 9

// simWriters is a hash table by mutex, and simReaders by mutex and goroutine. The mutexes themselves keep their size,
// which programs may rely on. A full bucket forgets a hold, and then a report says less.
var simWriters, simReaders [1 << simHoldBits][2]simHold

// simHandedOver is a set of hashes, for the mutexes that one goroutine locks and another unlocks. It has the calls of
// Lock and the addresses of read locks.
var simHandedOver [1 << 12]bool

func simHash(key uint32, bits uint) uint32 { return key * 0x9e3779b1 >> (32 - bits) }

func simHandOver(key uintptr) *bool { return &simHandedOver[simHash(uint32(key), 12)] }

func simWriterBucket(mutex uint32) *[2]simHold { return &simWriters[simHash(mutex, simHoldBits)] }

func simReaderBucket(mutex, goroutine uint32) *[2]simHold {
	return &simReaders[simHash(mutex+goroutine, simHoldBits)]
}

//go:linkname simLocked sync.runtime_simLocked
//go:nosplit
func simLocked(m unsafe.Pointer, pc uintptr) {
	mutex := uint32(uintptr(m))
	bucket := simWriterBucket(mutex)
	h := &bucket[0]
	if bucket[1].mutex == mutex || h.mutex != mutex && h.mutex != 0 {
		h = &bucket[1]
	}
	h.mutex, h.goroutine, h.newest, h.pc = mutex, uint32(getg().goid), simNewest, pc
}

//go:linkname simUnlocking sync.runtime_simUnlocking
//go:nosplit
func simUnlocking(m unsafe.Pointer) {
	if h := simWriter(uint32(uintptr(m))); h != nil {
		if h.mutex = 0; h.goroutine != uint32(getg().goid) {
			*simHandOver(h.pc) = true
		}
	}
}

func simWriter(mutex uint32) *simHold {
	bucket := simWriterBucket(mutex)
	if bucket[0].mutex == mutex {
		return &bucket[0]
	}
	if bucket[1].mutex == mutex {
		return &bucket[1]
	}
	return nil
}

func (h *simHold) is(mutex, goroutine uint32) bool {
	return h.mutex == mutex && h.goroutine == goroutine
}

//go:linkname simReadLocked sync.runtime_simReadLocked
//go:nosplit
func simReadLocked(rw unsafe.Pointer, pc uintptr) {
	mutex, goroutine := uint32(uintptr(rw)), uint32(getg().goid)
	bucket := simReaderBucket(mutex, goroutine)
	h := &bucket[0]
	if bucket[1].is(mutex, goroutine) || !h.is(mutex, goroutine) && h.mutex != 0 {
		h = &bucket[1]
	}
	if !h.is(mutex, goroutine) {
		h.mutex, h.goroutine, h.newest, h.count, h.pc = mutex, goroutine, simNewest, 0, pc
	}
	h.count++
}

//go:linkname simReadUnlocking sync.runtime_simReadUnlocking
//go:nosplit
func simReadUnlocking(rw unsafe.Pointer) {
	mutex, goroutine := uint32(uintptr(rw)), uint32(getg().goid)
	bucket := simReaderBucket(mutex, goroutine)
	h := &bucket[0]
	if !h.is(mutex, goroutine) {
		h = &bucket[1]
	}
	if !h.is(mutex, goroutine) {
		// Whose hold this ends is unknown, so no record of this mutex's readers can be trusted any more.
		*simHandOver(uintptr(mutex)) = true
	} else if h.count--; h.count == 0 {
		h.mutex = 0
	}
}
