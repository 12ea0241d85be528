// Dumps of all goroutines, for a timeout or a fatal error.
//
// A dump of 50,000 goroutines is megabytes of a few stacks repeated, so each distinct stack is printed once, with a count.
// Nothing here allocates, since the reason for the dump may be that memory has run out.

package runtime

import "internal/runtime/syscall/linux"

// simGroup is the goroutines that began at one place, and wait at one place for one reason.
type simGroup struct {
	key          uint64
	first        guintptr
	count, bytes uint64
}

// simGroups is a hash table, kept at most half full. Goroutines of any further group are counted but not shown.
var simGroups [1024]simGroup

// tracebackothers prints every goroutine but me, which the caller has printed.
func tracebackothers(me *g) {
	if getg().writebuf != nil { // The program has called runtime.Stack.
		stock_tracebackothers(me)
		return
	}
	census := &simShared().Census
	simTakeCensus(census)
	if census.Goroutines <= simShared().MaxUngrouped {
		stock_tracebackothers(me)
		return
	}
	// The text may be cut short, so the total comes first, and then the groups that matter most.
	if census.Goroutines > 1 {
		print("\n[", census.Goroutines, " goroutines in all]\n")
	}
	for group := simNextGroup(); group != nil; group = simNextGroup() {
		if gp := group.first.ptr(); gp != me {
			print("\n")
			goroutineheader(gp)
			traceback(^uintptr(0), ^uintptr(0), 0, gp)
		}
		if group.count > 1 {
			print("[", group.count, " goroutines have this stack]\n")
		}
		group.count = 0
	}
}

// simTakeCensus fills simGroups too. It leaves out the runtime's own goroutines.
func simTakeCensus(census *linux.Census) {
	*census = linux.Census{Heap: gcController.heapInUse.load()}
	clear(simGroups[:])
	groups := 0
	for _, gp := range allgs {
		if status := readgstatus(gp); status == _Gdead || status == _Gdeadextra || isSystemGoroutine(gp, false) {
			continue
		}
		bytes := uint64(gp.stack.hi - gp.stack.lo)
		census.Goroutines++
		census.Stacks += bytes

		key := simStackKey(gp)
		i := key % uint64(len(simGroups))
		for simGroups[i].count != 0 && simGroups[i].key != key {
			i = (i + 1) % uint64(len(simGroups))
		}
		group := &simGroups[i]
		if group.count == 0 {
			if groups >= len(simGroups)/2 && gp != getg().m.curg {
				continue
			}
			groups++
			group.key = key
			group.first.set(gp)
		}
		group.count++
		group.bytes += bytes
		if largest := &census.Largest; group.bytes > largest.Stacks {
			largest.FirstID, largest.Goroutines, largest.Stacks = group.first.ptr().goid, group.count, group.bytes
		}
	}
}

// simStackKey hashes a goroutine's state and its innermost frames. The running goroutine is in a group by itself.
func simStackKey(gp *g) uint64 {
	if gp == getg().m.curg {
		return 0
	}
	key := uint64(readgstatus(gp))
	if key == _Gwaiting {
		key += uint64(gp.waitreason) << 8
	}
	key = simMix(key, gp.gopc)
	var u unwinder
	u.init(gp, unwindSilentErrors)
	for depth := 0; u.valid() && depth < tracebackInnerFrames; depth++ {
		key = simMix(key, u.frame.pc)
		u.next()
	}
	return key
}

func simMix(key uint64, pc uintptr) uint64 {
	key = (key + uint64(pc)) * 0x9e3779b97f4a7c15
	return key ^ key>>32
}

// simNextGroup returns the group to print next: the running goroutine, then main, and then the most numerous.
func simNextGroup() (next *simGroup) {
	var highest uint64
	for i := range simGroups {
		group := &simGroups[i]
		if group.count == 0 {
			continue
		}
		gp := group.first.ptr()
		if gp == getg().m.curg {
			return group
		}
		rank := group.count
		if gp.goid == 1 {
			rank = ^uint64(0)
		}
		if rank > highest || rank == highest && gp.goid < next.first.ptr().goid {
			next, highest = group, rank
		}
	}
	return next
}
