package kernel

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// This file finds a program that repeats a failing call with no pause, such as one that redials a closed port. Each
// virtual second of that costs the host seconds, and shows nothing new. So the call is made to answer a little later, as
// it might on a busy machine. Only the goroutine that made it waits.

const (
	// tightScore is the score at which a loop counts as tight. Each repeated failure adds 1.
	tightScore = 1000
	// Each call that moves data takes off progressWeight, and each slowTurn between failures takes off 1.
	progressWeight = 4
	slowTurn       = plan.Millisecond
	// A call is delayed by at most the loop's age divided by this, so a loop that waits for something sees it nearly on
	// time.
	delayDivisor = 64
)

// failure is a call that got nowhere. An errno of 0 is the end of a file or stream.
type failure struct {
	call  string
	errno linux.Errno
	// The call was about a descriptor, or else about name, which is a path or a peer.
	fd   int
	name string
}

// retryWatcher watches one process for a tight loop.
type retryWatcher struct {
	// number and args are the call in progress. args is nil once its result has been seen.
	number uint32
	args   *Args

	// recent are the last few distinct failures, since one turn of a loop may have several.
	recent [4]failure
	// oldest is the index in recent that is replaced next.
	oldest int
	// score is the evidence for a loop, from 0 to twice tightScore.
	score int
	// answeredAt is when the last repeated failure was answered, delay included.
	answeredAt plan.Duration

	// marker is the one failure of each turn that is delayed, and what describes it. Its call is empty if there is no
	// loop.
	marker failure
	what   string
	// since is when the loop was found, and markedAt when marker was last answered.
	since, markedAt plan.Duration
}

// callUse says how a call can be part of a loop.
type callUse uint8

const (
	useNone       callUse = iota
	useRead               // moves data from the descriptor in argument 0
	useWrite              // moves data to it
	useDescriptor         // does something else with it
	useSocket             // connects it, or asks how that ended
	usePath               // the path is argument 1
)

var callUses = func() (uses [len(linux.CallNames)]callUse) {
	for use, names := range [...][]string{
		useRead:       {"read", "readv", "pread64", "preadv", "recvfrom", "recvmsg", "recvmmsg", "accept", "accept4", "getdents64"},
		useWrite:      {"write", "writev", "pwrite64", "pwritev", "sendto", "sendmsg", "sendmmsg"},
		useDescriptor: {"bind", "flock", "fcntl", "fsync", "fdatasync", "socket"},
		useSocket:     {"connect", "getsockopt"},
		usePath:       {"openat", "newfstatat", "statx", "faccessat", "faccessat2", "mkdirat", "unlinkat", "renameat", "renameat2", "linkat"},
	} {
		for _, name := range names {
			uses[slices.Index(linux.CallNames[:], name)] = callUse(use)
		}
	}
	return uses
}()

// begin notes the call that is about to be served.
func (r *retryWatcher) begin(number uint32, a *Args) { r.number, r.args = number, a }

// takeCall returns the call in progress, once. After that its arguments are nil.
func (r *retryWatcher) takeCall() (number uint32, a *Args) {
	a, r.args = r.args, nil
	return r.number, a
}

// noteProgress counts a call that moved data as evidence against a loop.
func (r *retryWatcher) noteProgress() { r.score = max(0, r.score-progressWeight) }

// retryDelay shows the watcher the result of the call in progress, and returns how long to delay that call as a turn of
// a tight loop. Only the first result of a call counts.
func retryDelay(p *Process, value int64, errno linux.Errno) plan.Duration {
	r := &p.retries
	number, a := r.takeCall()
	switch use := callUses[number]; {
	case a == nil || use == useNone || p.End.Over():
	case errno == 0 && value != 0 && (use == useRead || use == useWrite):
		if r.score > 0 && !isConsole(&p.fds, a.int(0)) { // A loop may well log each failure.
			r.noteProgress()
		}
	case value != abi.Parked:
		if f, failed := failureOf(p, number, a, errno); failed && r.isTurn(f, p.Host.Env.Now) {
			p.Host.CountTurn(r.describe(func(f failure) string { return describeFailure(p, f) }))
			return r.delay(p.Host.Env.Now, p.Host.Env.RetryPeriod)
		}
	}
	return 0
}

func isConsole(fds *descriptorTable, fd int) bool {
	d, errno := fds.get(fd)
	if errno != 0 {
		return false
	}
	_, is := d.file.(stream)
	return is
}

// failureOf reports whether a call that moved no data has failed.
func failureOf(p *Process, number uint32, a *Args, errno linux.Errno) (f failure, failed bool) {
	f = failure{call: linux.CallNames[number], errno: errno, fd: a.int(0)}
	switch use := callUses[number]; {
	case use == useSocket:
		if f.call == "getsockopt" {
			if errno != 0 || sockopt(a.int(1)<<16|a.int(2)) != soError {
				return f, false
			}
			f.errno, _ = load[linux.Errno](p.Memory, a[3])
		}
		if f.errno == 0 || f.errno == linux.EINPROGRESS {
			return f, false
		}
		// Each attempt has a new socket.
		f.call, f.fd, f.name = "connect", -1, descriptorName(p, f.fd)
	case errno == 0:
		return f, use == useRead
	case use == usePath:
		f.fd = -1
		f.name, _ = p.Memory.cString(a[1])
	case f.call == "socket":
		f.fd = -1
	}
	return f, true
}

// descriptorName returns the peer or the path of a descriptor, or "".
func descriptorName(p *Process, fd int) string {
	d, errno := p.fds.get(fd)
	if errno != 0 {
		return ""
	}
	switch f := d.file.(type) {
	case *socket:
		return f.peer
	case *diskFile:
		return f.path(p)
	}
	return ""
}

// isTurn takes in a failure, and reports whether it marks a turn of a tight loop.
func (r *retryWatcher) isTurn(f failure, now plan.Duration) bool {
	if !slices.Contains(r.recent[:], f) {
		r.recent[r.oldest], r.oldest = f, (r.oldest+1)%len(r.recent)
		return false
	}
	idle := min(max(now-r.answeredAt, 0)/slowTurn, 2*tightScore)
	r.score, r.answeredAt = min(max(r.score-int(idle), 0)+1, 2*tightScore), max(now, r.answeredAt)
	switch {
	case r.score < tightScore/2:
		r.marker = failure{}
	case r.score >= tightScore && (r.marker.call == "" || !slices.Contains(r.recent[:], r.marker)):
		r.marker, r.what, r.since = f, "", now
	}
	return f == r.marker
}

// describe returns the step that repeats, in words. It asks for them only once for each loop.
func (r *retryWatcher) describe(inWords func(failure) string) string {
	if r.what == "" {
		r.what = inWords(r.marker)
	}
	return r.what
}

// delay returns how long to hold back a turn, so that it comes a period after the one before.
func (r *retryWatcher) delay(now, maxPeriod plan.Duration) plan.Duration {
	period := min(maxPeriod, (now-r.since)/delayDivisor)
	delay := min(max(r.markedAt+period-now, 0), period)
	r.markedAt = now + delay
	r.answeredAt = max(r.answeredAt, r.markedAt)
	return delay
}

func describeFailure(p *Process, f failure) string {
	what, result := f.call, "EOF"
	if f.fd >= 0 {
		f.name = descriptorName(p, f.fd)
	}
	if f.name != "" {
		what += " " + f.name
	}
	if f.errno != 0 {
		result = f.errno.String()
	}
	return what + " gives " + result
}
