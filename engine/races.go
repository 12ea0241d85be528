package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/engine/internal/race"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// Bounds on the races that a run remembers: in all, and of those whose later access is on one line.
const (
	maxSightings     = 512
	sightingsPerLine = 16
)

// raceLog has the data races of a run. The run goes on after one, as under go test -race, and fails when it ends.
type raceLog struct {
	// sightings is only appended to, so clones share it after a Clip.
	sightings []sighting
	// perLine counts them by the place of their later access. dropped is whether there was no room for one.
	perLine map[string]int
	dropped bool
	// first is set in a second run. It has the sightings of the first, whose earlier accesses this one watches.
	first []sighting
}

// sighting is one race in one process. It never changes.
type sighting struct {
	race.Race
	node string
	pid  int
	at   plan.Duration
	// tail is the end of the trace then. Only a second run keeps it.
	tail []trace.Event
}

func (l raceLog) clone() raceLog {
	l.sightings, l.perLine = slices.Clip(l.sightings), maps.Clone(l.perLine)
	return l
}

func (h *hooks) RaceWatches(p *kernel.Process) (watches []race.Watch) {
	for _, s := range h.races.first {
		if s.node == p.Host.Name && s.pid == p.ID() {
			watches = append(watches, s.Watch)
		}
	}
	return watches
}

func (h *hooks) RaceFound(p *kernel.Process, at plan.Duration, found race.Race) {
	l, place := &h.races, placeOf(found.Later.Stack)
	switch {
	case h.judge.result != nil || suppressed(h.cluster.plan, found.Later.Stack):
		return
	case len(l.sightings) == maxSightings || l.perLine[place] == sightingsPerLine:
		l.dropped = true
		return
	case l.perLine[place] == 0:
		p.Host.Record(trace.Fields{Type: trace.TypeRace, Name: place})
	}
	s := sighting{Race: found, node: p.Host.Name, pid: p.ID(), at: at}
	if l.first != nil {
		s.tail = p.Host.Env.Trace.Tail()
	}
	put(&l.perLine, place, l.perLine[place]+1)
	l.sightings = append(l.sightings, s)
}

// judgeRaces makes the result of a run that has ended a failure, if it had a race that is not suppressed.
func (w *World) judgeRaces() error {
	first := w.races.sightings
	if len(first) == 0 || w.races.first != nil {
		return nil
	}
	w.races.sightings = nil // They are judged once.

	setup := *w.cluster.setup
	setup.Seed, setup.Schedule, setup.Trace, setup.Coverage = w.cluster.seed, w.judge.result.Faults, nil, false
	setup.Requests = false
	again := New(setup)
	defer again.Close()
	again.races.first = first
	if _, err := again.RunWhile(queue.Never, func() bool { return len(again.races.sightings) < len(first) }); err != nil {
		return err
	}
	whole := again.races.sightings
	if !slices.EqualFunc(whole[:min(len(whole), len(first))], first, func(a, b sighting) bool { return a.Watch == b.Watch }) {
		whole = first // A tool has done to this World what no schedule repeats. The races stand, with one stack each.
	}
	whole = slices.DeleteFunc(slices.Clone(whole), func(s sighting) bool { return suppressed(setup.Plan, s.Earlier.Stack) })
	w.judge.result = new(withRaces(*w.judge.result, whole, w.races.dropped))
	return nil
}

// suppressed reports whether a stack has a package or a function that the plan suppresses.
func suppressed(p *plan.Plan, stack []wasm.Frame) bool {
	return slices.ContainsFunc(p.Races.Suppress, func(pattern string) bool {
		return slices.ContainsFunc(stack, func(f wasm.Frame) bool {
			// The linker writes a dot in the last element of an import path as %2e.
			name := strings.ReplaceAll(f.Function, "%2e", ".")
			return matchesWildcard(pattern, name) || matchesWildcard(pattern+".*", name)
		})
	})
}

// matchesWildcard reports whether a pattern matches all of a name. A * matches any text, except in a receiver: "(*T)".
func matchesWildcard(pattern, name string) bool {
	return plan.Matches(strings.ReplaceAll(pattern, "(*", "(\x00"), strings.ReplaceAll(name, "(*", "(\x00"))
}
