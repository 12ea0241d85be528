package sim

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// The kinds of property, as the engine names them.
const (
	always              = "always"
	alwaysOrUnreachable = "always_or_unreachable"
	sometimes           = "sometimes"
	reachable           = "reachable"
	unreachable         = "unreachable"
	eventually          = "eventually"
)

// Assert fails the run if condition is false. Unlike a property it has no name, and a sweep passes if it never runs.
func Assert(condition bool, format string, args ...any) {
	if !condition && Active() {
		tell(request{Do: "assert", Name: fmt.Sprintf(format, args...), Where: caller(1), Stack: string(debug.Stack())})
	}
}

// Always fails the run if condition is false, and the sweep if no seed gets here. The message names the property, so
// it should be a constant, and unique.
func Always(condition bool, message string, details ...any) {
	if simulable {
		observe(always, condition, message, details)
	}
}

// AlwaysOrUnreachable fails the run if condition is false. It need not run.
func AlwaysOrUnreachable(condition bool, message string, details ...any) {
	if simulable {
		observe(alwaysOrUnreachable, condition, message, details)
	}
}

// Sometimes fails the sweep unless condition is true at least once, in some seed.
func Sometimes(condition bool, message string, details ...any) {
	if simulable {
		observe(sometimes, condition, message, details)
	}
}

// Reachable fails the sweep if no seed gets here.
func Reachable(message string, details ...any) {
	if simulable {
		observe(reachable, true, message, details)
	}
}

// Unreachable fails the run.
func Unreachable(message string, details ...any) {
	if simulable {
		observe(unreachable, false, message, details)
	}
}

var waits atomic.Int64

// Eventually calls condition until it is true, sleeping in between. The run fails once the world has been free of
// faults for the time within and that has not happened, even if condition hangs. Outside the simulator it returns at once.
func Eventually(condition func() bool, within time.Duration, message string) {
	if !Active() {
		return
	}
	r := request{Do: "await", Kind: eventually, Name: message, Where: caller(1), Within: within, Number: waits.Add(1)}
	tell(r)
	// Short pauses, so that a condition is seen soon after it has come true.
	longest := min(max(within/100, time.Microsecond), time.Second)
	for pause := min(time.Millisecond, longest); !condition(); pause = min(2*pause, longest) {
		time.Sleep(pause)
	}
	r.Holds = true
	tell(r)
}

// site remembers what the engine has been told of a property, so that it is not sent again.
type site struct {
	kind, message string
	held, missed  atomic.Bool
	// best has the bits of the highest score.
	best atomic.Uint64
}

type siteKey struct{ kind, message string }

var (
	sites sync.Map // from siteKey to *site
	// recent caches the last lookups, so that a hot loop does not hash its message each time.
	recent [256]atomic.Pointer[site]
)

func siteOf(kind, message string) *site {
	slot := &recent[0]
	if n := len(message); n > 0 {
		slot = &recent[byte(n)*31+message[0]+message[n/2]*7+message[n-1]*3]
	}
	if s := slot.Load(); s != nil && s.message == message && s.kind == kind {
		return s
	}
	found, ok := sites.Load(siteKey{kind, message})
	if !ok {
		fresh := &site{kind: kind, message: message}
		fresh.best.Store(math.Float64bits(math.Inf(-1)))
		found, _ = sites.LoadOrStore(siteKey{kind, message}, fresh)
	}
	s := found.(*site)
	slot.Store(s)
	return s
}

func (s *site) isNews(condition bool) bool {
	if condition {
		return !s.held.Load()
	}
	return !s.missed.Load()
}

func observe(kind string, condition bool, message string, details []any) {
	if s := siteOf(kind, message); s.isNews(condition) {
		s.report(condition, details)
	}
}

// apiDepth is how many stack frames lie between report and the user's call.
const apiDepth = 3

func (s *site) report(condition bool, details []any) {
	if Active() {
		r := request{Do: "property", Kind: s.kind, Name: s.message, Holds: condition, Where: caller(apiDepth), Details: format(details)}
		if !condition && s.kind != sometimes {
			r.Stack = string(debug.Stack())
		}
		tell(r)
	}
	if condition {
		s.held.Store(true)
	} else {
		s.missed.Store(true)
	}
}

// guide tells the engine how near a property came to failing, or for Sometimes to holding, if that is the nearest yet.
func (s *site) guide(score float64) {
	if score > math.Float64frombits(s.best.Load()) && !math.IsInf(score, 0) && Active() {
		s.best.Store(math.Float64bits(score))
		tell(request{Do: "guide", Name: s.message, Score: score})
	}
}

func caller(depth int) string {
	_, file, line, _ := runtime.Caller(depth + 1)
	return file + ":" + strconv.Itoa(line)
}
