package kernel

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
)

// This file has futexes. Those with priority inheritance are not supported.

// futexKey names a futex by the object that it is in, if that is shared, or else by its address space.
type futexKey struct {
	space  *addressSpace
	object *memoryObject
	offset uint64
}

// futexWait is the part of a threadWait that is for futexes. Its bits are 0 unless it is in a futexTable, or has been woken.
type futexWait struct {
	key   futexKey
	bits  uint32
	woken bool
}

const anyBits = math.MaxUint32

// futexTable has the threads that wait on each futex, oldest first, and no empty list.
type futexTable map[futexKey][]*Thread

func init() { registerNative("futex", sysFutex) }

func (t *Thread) futexKey(addr uint64) futexKey {
	s := t.process.native.space
	if i := s.search(addr); i < len(s.regions) && s.regions[i].shared && s.regions[i].addr <= addr {
		r := &s.regions[i]
		return futexKey{object: r.object, offset: r.offset + addr - r.addr}
	}
	return futexKey{space: s, offset: addr}
}

func (f futexTable) add(t *Thread, key futexKey, bits uint32) {
	t.wait.futex, f[key] = futexWait{key: key, bits: bits}, append(f[key], t)
}

// remove does nothing if the thread is not there.
func (f futexTable) remove(t *Thread) {
	if w := &t.wait.futex; w.bits != 0 && !w.woken {
		if f[w.key] = slices.DeleteFunc(f[w.key], func(other *Thread) bool { return other == t }); len(f[w.key]) == 0 {
			delete(f, w.key)
		}
		*w = futexWait{}
	}
}

// wake returns how many it has woken, which is at least one if there is any.
func (f futexTable) wake(key futexKey, most int, bits uint32) (count int64) {
	for _, t := range slices.Clone(f[key]) {
		if t.wait.futex.bits&bits == 0 {
			continue
		}
		f.remove(t)
		t.wait.futex.woken = true
		t.wake()
		if count++; count >= int64(most) {
			break
		}
	}
	return count
}

func sysFutex(t *Thread, a *Args) (int64, linux.Errno) {
	const (
		wait, wake, requeue, compareAndRequeue, wakeOp, waitBits, wakeBits = 0, 1, 3, 4, 5, 9, 10
		private, realtime                                                  = 128, 256
	)
	p, command := t.process, a.int(1)&^(private|realtime)
	futexes := p.Host.native.futexes
	switch {
	case a[0]%4 != 0 || (command == waitBits || command == wakeBits) && uint32(a[5]) == 0:
		return 0, linux.EINVAL
	case command == wait:
		return awaitFutex(t, a, anyBits, 0)
	case command == waitBits && a[1]&realtime != 0:
		return awaitFutex(t, a, uint32(a[5]), p.Host.wallTime())
	case command == waitBits:
		return awaitFutex(t, a, uint32(a[5]), p.Host.Clock.Monotonic(p.Host.Env.Now))
	case command == wake:
		return futexes.wake(t.futexKey(a[0]), a.int(2), anyBits), 0
	case command == wakeBits:
		return futexes.wake(t.futexKey(a[0]), a.int(2), uint32(a[5])), 0
	case command == compareAndRequeue:
		if errno := expectFutex(p.Memory, a[0], uint32(a[5])); errno != 0 {
			return 0, errno
		}
		fallthrough
	case command == requeue:
		return requeueFutex(t, a), 0
	case command == wakeOp:
		return changeAndWakeFutexes(t, a)
	}
	p.Host.noteUnsupported(fmt.Sprintf("futex operation %d", command))
	return 0, linux.ENOSYS
}

func expectFutex(m Memory, addr uint64, expected uint32) linux.Errno {
	value, errno := load[uint32](m, addr)
	if errno == 0 && value != expected {
		return linux.EAGAIN
	}
	return errno
}

// awaitFutex waits until the clock that reads now has reached the timeout, if there is one.
func awaitFutex(t *Thread, a *Args, bits uint32, now int64) (int64, linux.Errno) {
	p := t.process
	if !t.wait.repeated {
		if a[3] != 0 {
			until, errno := loadTimeout(p.Memory, a[3])
			if errno != 0 {
				return 0, errno
			}
			t.limitWait(until - now)
		}
		if errno := expectFutex(p.Memory, a[0], uint32(a[2])); errno != 0 {
			return 0, errno
		}
		p.Host.native.futexes.add(t, t.futexKey(a[0]), bits)
	}
	switch {
	case t.wait.futex.woken:
		return 0, 0
	case t.timedOut():
		return 0, linux.ETIMEDOUT
	case a[3] != 0:
		return t.block(t.ownKey())
	}
	return p.retryOn(t.ownKey())
}

func requeueFutex(t *Thread, a *Args) (count int64) {
	futexes, from, to := t.process.Host.native.futexes, t.futexKey(a[0]), t.futexKey(a[4])
	if a.int(2) > 0 {
		count = futexes.wake(from, a.int(2), anyBits)
	}
	for _, waiter := range slices.Clone(futexes[from][:min(len(futexes[from]), max(a.int(3), 0))]) {
		bits := waiter.wait.futex.bits
		futexes.remove(waiter)
		futexes.add(waiter, to, bits)
		count++
	}
	return count
}

// changeAndWakeFutexes is FUTEX_WAKE_OP.
func changeAndWakeFutexes(t *Thread, a *Args) (int64, linux.Errno) {
	const shifted = 8
	p, code := t.process, int32(a[5])
	operation, comparison, operand, other := code>>28&0xf, code>>24&0xf, code<<8>>20, code<<20>>20
	if operation&shifted != 0 {
		operation, operand = operation&^shifted, 1<<(operand&31)
	}
	old, errno := load[int32](p.Memory, a[4])
	values := [...]int32{operand, old + operand, old | operand, old &^ operand, old ^ operand}
	holds := [...]bool{old == other, old != other, old < other, old <= other, old > other, old >= other}
	if int(operation) >= len(values) || int(comparison) >= len(holds) {
		return 0, linux.ENOSYS
	}
	if errno = cmp.Or(errno, store(p.Memory, a[4], values[operation])); errno != 0 {
		return 0, errno
	}
	count := p.Host.native.futexes.wake(t.futexKey(a[0]), a.int(2), anyBits)
	if holds[comparison] {
		count += p.Host.native.futexes.wake(t.futexKey(a[4]), a.int(3), anyBits)
	}
	return count, 0
}

// abandonFutexes marks the robust mutexes that a dying thread holds, so that whoever locks one next is told.
func abandonFutexes(t *Thread) {
	const hasWaiters, ownerDied, ownerBits, longestList = 1 << 31, 1 << 30, 1<<30 - 1, 2048
	m := t.process.Memory
	head, errno := load[struct{ First, Offset, Pending uint64 }](m, t.robustList)
	if errno != 0 {
		return
	}
	abandon := func(entry uint64) {
		addr := entry&^1 + head.Offset
		if value, errno := load[uint32](m, addr); errno == 0 && int(value&ownerBits) == t.id {
			store(m, addr, value&hasWaiters|ownerDied)
			t.process.Host.native.futexes.wake(t.futexKey(addr), 1, anyBits)
		}
	}
	entry := head.First
	for i := 0; i < longestList && entry != t.robustList && errno == 0; i++ {
		abandon(entry)
		entry, errno = load[uint64](m, entry&^1)
	}
	if head.Pending != 0 {
		abandon(head.Pending)
	}
}
