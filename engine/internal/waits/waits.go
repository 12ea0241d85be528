// Package waits explains what the goroutines of a process wait for: which have leaked, which form a deadlock, and which
// are the likely cause of a run that is stuck. The guest's runtime supplies the facts.
package waits

import (
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/engine/plan"
)

// Goroutine is one of a process's, apart from the runtime's own.
type Goroutine struct {
	ID, Parent uint64
	// Test is the Go test that started it, directly or not.
	Test string
	// Wait is nil if it is running or ready to. Otherwise it has waited from Since.
	Wait  *Wait
	Since plan.Duration
	// Leaked is whether nothing that may run can reach what it waits for.
	Leaked bool
	// Holders have the mutex that it waits for, as far as is known.
	Holders []Holder
}

// Wait is a reason and a stack. Goroutines that have the same share one.
type Wait struct {
	// Reason is as in a traceback, such as "chan send".
	Reason string
	// Frames are innermost first, without the runtime's. Start is the go statement, and zero for main.
	Frames []Place
	Start  Place
}

// Holder is a goroutine that has taken a mutex, and where it did. It may have ended since.
type Holder struct {
	Place
	// Newest was the id of the latest goroutine at the time.
	ID, Newest uint64
	Reader     bool
	// HandedOver is whether a mutex that was locked at this place has ever been unlocked by another goroutine.
	HandedOver bool
}

// Place is a line of a function.
type Place struct {
	Function, File string
	Line           int
}

// Where returns file:line, or "" for the zero Place.
func (p Place) Where() string {
	if p.File == "" {
		return ""
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

func (p Place) isUsers() bool {
	return p.Function != "" && !wasm.IsStandard(p.Function) && !strings.HasPrefix(p.Function, "github.com/seedfall/seedfall/sim.")
}

// The reasons to wait for a mutex.
const (
	mutexLock = "sync.Mutex.Lock"
	writeLock = "sync.RWMutex.Lock"
	readLock  = "sync.RWMutex.RLock"
)

func (w *Wait) forMutex() bool {
	return w != nil && (w.Reason == mutexLock || w.Reason == writeLock || w.Reason == readLock)
}

// shown returns the frames that say most: the user's own, or else those outside package sync.
func (w *Wait) shown() []Place {
	if frames := slices.DeleteFunc(slices.Clone(w.Frames), func(p Place) bool { return !p.isUsers() }); len(frames) > 0 {
		return frames
	}
	return slices.DeleteFunc(slices.Clone(w.Frames), func(p Place) bool { return strings.HasPrefix(p.Function, "sync.") })
}

// Place returns where the goroutine blocks: in the user's own code, if any is on its stack.
func (w *Wait) Place() Place {
	if i := slices.IndexFunc(w.Frames, Place.isUsers); i >= 0 {
		return w.Frames[i]
	}
	return append(w.shown(), Place{})[0]
}
