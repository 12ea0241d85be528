package debugger

import (
	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/overlays/debuginfo"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/inspect"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/timeline"
)

// view is a cursor whose processes can be inspected. It is their inspect.World.
type view struct {
	*timeline.Cursor
	line   *timeline.Timeline
	tables map[string]*symbols.Table

	processes map[probe.Process]*inspect.Process
	// last is the entry of processes that was used last.
	lastRaw probe.Process
	last    *inspect.Process

	// entered has the starts of some calls that are running. It holds at the moment enteredAt, and during a search that
	// keeps it up to date.
	entered   map[inspect.Call]entry
	enteredAt timeline.Moment
	following bool
}

type entry struct {
	epoch inspect.Epoch
	known bool
}

// mostRemembered bounds the maps of a view, which are only caches.
const (
	mostProcesses = 256
	mostEntries   = 1 << 16
)

func newView(line *timeline.Timeline, tables map[string]*symbols.Table) *view {
	return &view{Cursor: line.Cursor(), line: line, tables: tables, processes: map[probe.Process]*inspect.Process{}, entered: map[inspect.Call]entry{}}
}

// aside returns another view of the same run, which must be closed.
func (v *view) aside() *view { return newView(v.line, v.tables) }

// process returns nil for one that has no probes.
func (v *view) process(raw probe.Process) *inspect.Process {
	if raw == v.lastRaw {
		return v.last
	}
	p := v.processes[raw]
	if p == nil {
		for _, r := range v.World().Processes() {
			if r.Process == raw && v.tables[r.Binary] != nil {
				p = inspect.New(raw, r.Binary, v.tables[r.Binary], v)
			}
		}
		if len(v.processes) == mostProcesses {
			clear(v.processes)
		}
		v.processes[raw] = p
	}
	v.lastRaw, v.last = raw, p
	return p
}

// named returns a process that is running, or nil.
func (v *view) named(id probe.Identity) *inspect.Process {
	for _, r := range v.World().Processes() {
		if r.Process != nil && r.Process.Identity() == id {
			return v.process(r.Process)
		}
	}
	return nil
}

// only returns the Mask of a search in one process.
func only(id probe.Identity, mask probe.Mask) func(probe.Identity) probe.Mask {
	return func(other probe.Identity) probe.Mask {
		if other != id {
			return 0
		}
		return mask
	}
}

// past returns the probes of a process that are before now.
func (v *view) past(id probe.Identity) timeline.Span {
	return timeline.Span{After: v.line.Lives[id].After, Last: v.Now().Passed()}
}

// nearestBefore is Backward for a match that is likely to be near. Looking at a probe costs far more than passing it.
func (v *view) nearestBefore(search timeline.Search, in timeline.Span) (found bool, err error) {
	const near = 256
	if in.Last > in.After+near {
		if found, err = v.Backward(search, timeline.Span{After: in.Last - near, Last: in.Last}); found || err != nil {
			return found, err
		}
		in.Last -= near
	}
	return v.Backward(search, in)
}

// entryOf returns a search for the start of a call.
func (v *view) entryOf(call inspect.Call) timeline.Search {
	return timeline.Search{Mask: only(call.Process, probe.MaskOf(call.Entry)), Match: func(hit *probe.Hit) bool {
		p := v.process(hit.Process)
		return p.SiteOf(hit).Kind == debuginfo.Entry && p.CallAt(hit) == call
	}}
}

// Entered implements inspect.World. It looks back no further than the last collection.
func (v *view) Entered(call inspect.Call, now inspect.Epoch) (inspect.Epoch, bool) {
	if !v.following && v.enteredAt != v.Now() {
		clear(v.entered)
		v.enteredAt = v.Now()
	}
	e, seen := v.entered[call]
	if !seen {
		other := v.aside()
		defer other.Close()
		search := other.entryOf(call)
		search.Jumped = func() bool {
			p := other.named(call.Process)
			return p != nil && p.Collections() == now.Collections
		}
		// With an error it stays unknown, and the next move reports the error.
		if found, err := other.Backward(search, timeline.Span{Last: v.Now().Count}); found && err == nil {
			e = entry{other.process(other.Hit().Process).EpochAt(other.Hit()), true}
		}
		v.entered[call] = e
	}
	return e.epoch, e.known
}

// follow returns a search that notes the starts of the calls that it sees, so that match can read the variables of the
// function at a probe without a search of their own. Call done afterwards.
func (v *view) follow(mask func(probe.Identity) probe.Mask, match func(*inspect.Process, *probe.Hit) bool) (search timeline.Search, done func()) {
	clear(v.entered)
	v.following = true
	search.Mask = mask
	search.Jumped = func() bool {
		clear(v.entered)
		return true
	}
	search.Match = func(hit *probe.Hit) bool {
		p := v.process(hit.Process)
		if p.SiteOf(hit).Kind == debuginfo.Entry {
			if len(v.entered) >= mostEntries {
				clear(v.entered)
			}
			v.entered[p.CallAt(hit)] = entry{p.EpochAt(hit), true}
		}
		return match(p, hit)
	}
	return search, func() {
		clear(v.entered)
		v.following = false
	}
}
