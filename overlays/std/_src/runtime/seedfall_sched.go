// Preemption, and the choice of the next goroutine.
//
// The engine interrupts a goroutine as sysmon would, by poisoning its stack guard. In a loop, and after an atomic
// operation, code that the rewriter inserts calls asyncPreempt instead. Both lead to gopreempt_m.

package runtime

import (
	"internal/runtime/sys"
	"internal/runtime/syscall/linux"
	"unsafe"
)

// simSwitch is whether the engine has asked for a switch of goroutines that has not happened yet.
var simSwitch bool

// simSlice counts the polls that have found the same goroutine running.
var simSlice struct {
	gp    guintptr
	polls int
}

// simInterrupts serves the engine's requests. It runs on g0.
func simInterrupts() {
	bits := simShared().Interrupt
	simShared().Interrupt = 0
	if bits&linux.InterruptDump != 0 {
		tracebackothers(getg())
		exit(2)
	}
	if bits&linux.InterruptSwitch != 0 {
		simSwitch = true
	}
	if bits&linux.InterruptReshuffle != 0 {
		simPriorities.salt, simPriorities.forgotten = rand(), simPriorities.demotions
	}
	if bits&linux.InterruptPoll != 0 {
		simPoll(0)
		if gp := getg().m.curg; gp != simSlice.gp.ptr() {
			simSlice.gp.set(gp)
			simSlice.polls = 0
		} else if simSlice.polls++; simSlice.polls >= linux.Slice/linux.Quantum {
			simSlice.gp = 0
			simSwitch = true
		}
	}
}

func gopreempt_m(gp *g) {
	simInterrupts()
	maySwitch := !gp.asyncSafePoint || simShared().MaySwitch != 0
	if maySwitch && (simSwitch || simShared().Order == linux.OrderPriority) {
		if simSwitch {
			simDemote(gp)
		}
		stock_gopreempt_m(gp) // does not return
	}
	// A switch that is still pending keeps the guard poisoned, and happens at the next call.
	gp.preempt = simSwitch
	if gp.preempt {
		gp.stackguard0 = stackPreempt
	} else {
		gp.stackguard0 = gp.stack.lo + stackGuard
	}
	gp.syncSafePoint = false
	gogo(&gp.sched)
}

// asyncPreempt interrupts a function. The name matters: the garbage collector scans the frames of this function and of
// its caller conservatively, and so finds any pointers in the registers.
//
//go:nosplit
func asyncPreempt() {
	gp := getg()
	registers := simShared().Registers
	pause := simShared().Pause != 0
	simShared().Pause = 0
	if gp == gp.m.curg && canPreemptM(gp.m) {
		gp.asyncSafePoint = true
		if pause {
			var w simWaiter
			w.gp.set(gp)
			simPausing.pc, simPausing.waiter = sys.GetCallerPC(), uintptr(unsafe.Pointer(&w))
			mcall(simPause)
		} else {
			mcall(gopreempt_m)
		}
		gp.asyncSafePoint = false
	}
	simShared().Registers = registers
}

// A goroutine that yields is waiting for another, which under priorities would never run.
func gosched_m(gp *g) {
	simDemote(gp)
	stock_gosched_m(gp)
}

// There is no other thread to wake.
func wakep() {}

func findRunnable() (gp *g, inheritTime, tryWakeP bool) {
	if simShared().Interrupt != 0 {
		simInterrupts()
	}
	if simShared().Order != linux.OrderFIFO && !sched.runq.empty() {
		// runqget chooses among the local queue only.
		pp := getg().m.p.ptr()
		lock(&sched.lock)
		for !sched.runq.empty() && pp.runqtail-pp.runqhead < uint32(len(pp.runq)) {
			stock_runqput(pp, globrunqget(), false)
		}
		unlock(&sched.lock)
	}
	gp, inheritTime, tryWakeP = stock_findRunnable()
	simSwitch = false
	return gp, inheritTime, tryWakeP
}

func runqget(pp *p) (gp *g, inheritTime bool) {
	const size = uint32(len(pp.runq))
	if order, n := simShared().Order, pp.runqtail-pp.runqhead; order != linux.OrderFIFO && n > 1 {
		head := &pp.runq[pp.runqhead%size]
		next := head
		if order == linux.OrderRandom {
			next = &pp.runq[(pp.runqhead+cheaprandn(n))%size]
		} else {
			highest := simPriority(head.ptr())
			for i := uint32(1); i < n; i++ {
				other := &pp.runq[(pp.runqhead+i)%size]
				if priority := simPriority(other.ptr()); priority > highest {
					next, highest = other, priority
				}
			}
		}
		*head, *next = *next, *head
	}
	return stock_runqget(pp)
}

func runqput(pp *p, gp *g, next bool) {
	stock_runqput(pp, gp, next)
	if running := getg().m.curg; simShared().Order == linux.OrderPriority && running != nil &&
		simPriority(gp) > simPriority(running) {
		running.preempt = true
		running.stackguard0 = stackPreempt
	}
}

// simPriorities orders goroutines for PCT (Burckhardt et al., ASPLOS 2010). Each has a random priority, until it is
// demoted below all the others. A server runs for too long for one draw to do, so the engine asks for new ones.
var simPriorities struct {
	salt uint64
	// demotions counts them. Those up to forgotten were made before the last draw.
	demotions, forgotten int64
}

// simDemotion is a field that the overlay adds to g, which is reused from one goroutine to another.
type simDemotion struct {
	goid   uint64
	serial int64
}

func simDemote(gp *g) {
	simPriorities.demotions++
	gp.simDemotion = simDemotion{gp.goid, simPriorities.demotions}
}

func simPriority(gp *g) int64 {
	if d := gp.simDemotion; d.goid == gp.goid && d.serial > simPriorities.forgotten {
		return -d.serial
	}
	h := (simPriorities.salt + gp.goid) * 0x9e3779b97f4a7c15
	h = (h ^ h>>32) * 0xbf58476d1ce4e5b9
	return int64((h ^ h>>29) * 0x94d049bb133111eb >> 1)
}
