package kernel

import (
	"maps"
	"math"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// waitKey names something that a goroutine can wait for. The zero waitKey is nothing.
type waitKey struct {
	class waitClass
	id    uint64
}

type waitClass uint8

const (
	waitSocket  waitClass = iota + 1 // id is the network's number for a socket or a pipe
	waitLock                         // id is an inode
	waitInotify                      // id is an inotify
	waitPoll                         // id is the token of a goroutine in ppoll or pselect6
	waitChild                        // any child of the process has ended or stopped
	waitSignal                       // id is a pid: that process, or one that has its signalfd, has a signal pending
	waitThread                       // id is a thread that sleeps, or waits on a futex
	waitFile                         // id is the description of an epoll, an eventfd or a timerfd
	waitFIFO                         // id is an inode
)

// pollKey is what the goroutine with a token waits for while it polls.
func pollKey(token uint32) waitKey { return waitKey{waitPoll, uint64(token)} }

// parked is a call that waits for a time to come.
type parked struct {
	token uint32
	// then is nil if result is known already.
	then   operation
	result int64
	drive  driveUse
}

// pollWait is what ppoll or pselect6 carries from one attempt to the next. It never changes once it is stored.
type pollWait struct {
	keys []waitKey
	// deadline is 0 if there is none.
	deadline plan.Duration
}

// maxWaits bounds the calls that are parked and the events that are not collected. An honest guest has a goroutine
// for each, and no guest has the memory for this many goroutines.
const maxWaits = 1 << 20

// waits has the goroutines of a process that wait in a call, and the events that will tell the runtime to resume them.
// A goroutine is known by the token that came with its call.
type waits struct {
	// timed has the calls that end at a known time. serial counts them, so that ties go to the oldest.
	timed  queue.Queue[parked]
	serial uint64
	// retrying has the goroutines that will repeat their call when a key is woken. retriers is their total.
	retrying map[waitKey][]uint32
	retriers int
	// polling has the calls that wait for several keys, by token, and pollers their tokens by key.
	polling map[uint32]pollWait
	pollers map[waitKey][]uint32
	// suspended counts what is remembered between the attempts of calls: each entry of polling, each of its keys, and
	// each socketWait in a socket.
	suspended int
	// alarms counts the alarms that have been set since the stale ones were last dropped.
	alarms int
	// events wait for abi.CallPoll, oldest first.
	events []abi.Event
}

func (w *waits) clone() waits {
	c := *w
	c.timed = w.timed.Clone()
	c.events = slices.Clone(w.events)
	c.retrying = make(map[waitKey][]uint32, len(w.retrying))
	for key, tokens := range w.retrying {
		c.retrying[key] = slices.Clone(tokens)
	}
	c.polling, c.pollers = maps.Clone(w.polling), maps.Clone(w.pollers)
	for key, tokens := range c.pollers {
		c.pollers[key] = slices.Clone(tokens)
	}
	return c
}

// checkLimit comes before anything is added, and ends a process that has more than maxWaits.
func (w *waits) checkLimit(end *End) {
	if max(w.timed.Len()+w.retriers+len(w.events), w.suspended) > maxWaits {
		end.giveUp("more than a million system calls are waiting at once")
	}
}

// park holds a call until a time.
func (w *waits) park(until plan.Duration, call parked, end *End) {
	w.checkLimit(end)
	w.serial++
	w.timed.Push(until, w.serial, call)
}

// nextDue returns when the first parked call is due, or queue.Never.
func (w *waits) nextDue() plan.Duration { return w.timed.Next() }

// takeDue removes the first parked call.
func (w *waits) takeDue() parked {
	_, call := w.timed.Pop()
	return call
}

// retryOn holds a goroutine until key is woken.
func (w *waits) retryOn(key waitKey, token uint32, end *End) {
	w.checkLimit(end)
	if w.retrying == nil {
		w.retrying = map[waitKey][]uint32{}
	}
	w.retrying[key] = append(w.retrying[key], token)
	w.retriers++
}

// wake makes every goroutine that waits for key repeat its call, including those that poll it among others.
func (w *waits) wake(key waitKey) {
	if w.retriers == 0 {
		return
	}
	for _, token := range w.retrying[key] {
		w.resume(token, abi.Retry)
		w.retriers--
	}
	delete(w.retrying, key)
	if len(w.pollers) > 0 {
		for _, token := range w.pollers[key] {
			w.wake(pollKey(token))
		}
		delete(w.pollers, key)
	}
}

// cancel undoes retryOn, and reports whether the caller was still waiting.
func (w *waits) cancel(key waitKey, token uint32) bool {
	tokens := w.retrying[key]
	i := slices.Index(tokens, token)
	if i < 0 {
		return false
	}
	if w.retrying[key] = slices.Delete(tokens, i, i+1); len(tokens) == 1 {
		delete(w.retrying, key)
	}
	w.retriers--
	return true
}

// noCaller is the token of a call whose result nobody waits for.
const noCaller = math.MaxUint32

// resume gives a goroutine the result of its call. The event takes the place of the wait, so it needs no checkLimit.
func (w *waits) resume(token uint32, result int64) {
	if token != noCaller {
		w.events = append(w.events, abi.Event{Kind: abi.EventDone, Token: token, Value: result})
	}
}

// post queues an event that is not the end of a call: a signal, or a descriptor that has become ready.
func (w *waits) post(event abi.Event, end *End) {
	w.checkLimit(end)
	w.events = append(w.events, event)
}

// collect serves abi.CallPoll. It moves up to capacity events into the guest's buffer at addr.
func (w *waits) collect(m Memory, fds *descriptorTable, addr, capacity uint64) (int64, linux.Errno) {
	n := int(min(uint64(len(w.events)), capacity))
	for i := range n {
		event := &w.events[i]
		if event.Kind == abi.EventReady {
			fds.takeReady(event)
		}
		raw := bytesOf(event)
		b, errno := m.bytes(addr+uint64(i*len(raw)), uint64(len(raw)))
		if errno != 0 {
			w.events = w.events[:0]
			return 0, errno
		}
		copy(b, raw)
	}
	if n == len(w.events) {
		w.events = w.events[:0]
	} else {
		w.events = w.events[n:]
	}
	return int64(n), 0
}

// countSuspended notes that a socket has stored so many more socketWaits, or fewer.
func (w *waits) countSuspended(change int) { w.suspended += change }

// suspendPoll remembers a poll that found nothing, so that waking any of its keys wakes pollKey(token).
func (w *waits) suspendPoll(token uint32, wait pollWait) {
	if w.polling == nil {
		w.polling, w.pollers = map[uint32]pollWait{}, map[waitKey][]uint32{}
	}
	w.polling[token] = wait
	w.suspended += 1 + len(wait.keys)
	for _, key := range wait.keys {
		w.pollers[key] = append(w.pollers[key], token)
	}
}

// resumePoll undoes suspendPoll, if the goroutine is repeating a poll. It returns that poll's deadline, and no keys.
func (w *waits) resumePoll(token uint32, cost *cpuCost) (wait pollWait, resumed bool) {
	if wait, resumed = w.polling[token]; !resumed {
		return wait, false
	}
	delete(w.polling, token)
	w.suspended -= 1 + len(wait.keys)
	for _, key := range wait.keys {
		cost.addBytes(len(w.pollers[key]) * 4)
		w.pollers[key] = slices.DeleteFunc(w.pollers[key], func(other uint32) bool { return other == token })
		if len(w.pollers[key]) == 0 {
			delete(w.pollers, key)
		}
	}
	return pollWait{deadline: wait.deadline}, true
}

// dropStaleAlarms comes before each new alarm. A call that returns early leaves its alarm behind, so now and then this
// removes those. It does so seldom enough that the search costs little for each alarm.
func (w *waits) dropStaleAlarms(fds *descriptorTable, pid int) {
	const least = 1024
	if w.alarms++; w.alarms < max(least, fds.size(), w.timed.Len()/2) {
		return
	}
	w.alarms = 0
	open := map[waitKey]*socket{}
	for d := range fds.all() {
		if s, ok := d.file.(*socket); ok {
			open[s.key()] = s
		}
	}
	w.timed.DeleteFunc(func(at plan.Duration, call parked) bool {
		key, ok := call.then.(alarm)
		if !ok {
			return false
		}
		if key.class == waitPoll {
			return w.polling[call.token].deadline != at
		}
		if s := open[waitKey(key)]; s != nil {
			return s.waiting[socketCaller{pid, call.token}].deadline != at
		}
		return !slices.Contains(w.retrying[waitKey(key)], call.token) // A call may outlast its descriptor.
	})
}
