package waits

import (
	"slices"
	"strings"
)

// maxCycleSteps bounds the sum of the lengths of the cycles that are looked at, since they may overlap.
const maxCycleSteps = 1 << 21

// cycle is goroutines of which each waits for a mutex that the next holds, and the last for the first.
type cycle struct {
	members []*Goroutine
	// certain is false if another goroutine might unlock one of the mutexes.
	certain bool
}

// findCycles fills in cycles and inCycle. A goroutine is put in only one, and in a certain one if possible.
func (p *Process) findCycles() {
	if !slices.ContainsFunc(p.goroutines, func(g Goroutine) bool { return len(g.Holders) > 0 }) {
		return
	}
	// newestChild has, for each goroutine, the latest that it started of those that could yet unlock something.
	newestChild := map[uint64]uint64{}
	for i := range p.goroutines {
		if g := &p.goroutines[i]; !g.Leaked && !g.Wait.forMutex() {
			newestChild[g.Parent] = max(newestChild[g.Parent], g.ID)
		}
	}
	// Go lets one goroutine unlock what another has locked. Any sign of that leaves the cycle in doubt.
	p.search(true, func(g *Goroutine, h *Holder) bool {
		return g.Leaked || !h.HandedOver && newestChild[h.ID] <= h.Newest && !locksTwiceInARow(g, h)
	})
	p.search(false, func(*Goroutine, *Holder) bool { return true })
}

// locksTwiceInARow reports whether one call of a function has locked a Mutex and now locks it again, which is a known
// way of waiting for another goroutine to unlock it.
func locksTwiceInARow(g *Goroutine, h *Holder) bool {
	if h.ID != g.ID || g.Wait.Reason != mutexLock {
		return false
	}
	outside := slices.IndexFunc(g.Wait.Frames, func(p Place) bool { return !strings.HasPrefix(p.Function, "sync.") })
	return outside >= 0 && g.Wait.Frames[outside].Function == h.Function &&
		!slices.ContainsFunc(g.Wait.Frames[outside+1:], func(p Place) bool { return p.Function == h.Function })
}

// search adds the cycles among the edges that follow accepts.
func (p *Process) search(certain bool, follow func(*Goroutine, *Holder) bool) {
	const finished = -1
	var path []*Goroutine
	position, steps := map[*Goroutine]int{}, 0
	var visit func(g *Goroutine)
	visit = func(g *Goroutine) {
		if at, seen := position[g]; seen {
			if at != finished && steps < maxCycleSteps {
				steps += len(path) - at
				p.addCycle(path[at:], certain)
			}
			return
		}
		position[g], path = len(path), append(path, g)
		for i := range g.Holders {
			if next := p.byID[g.Holders[i].ID]; next != nil && next.Wait != nil && follow(g, &g.Holders[i]) {
				visit(next)
			}
		}
		position[g], path = finished, path[:len(path)-1]
	}
	for i := range p.goroutines {
		if g := &p.goroutines[i]; g.Wait != nil && len(g.Holders) > 0 {
			visit(g)
		}
	}
}

func (p *Process) addCycle(members []*Goroutine, certain bool) {
	if slices.ContainsFunc(members, func(g *Goroutine) bool { return p.inCycle[g] }) {
		return
	}
	// A cycle starts at the same place whichever goroutine came first, so that seeds agree on it.
	first := 0
	for i, g := range members {
		if p.inCycle[g] = true; keyOf(g).compare(keyOf(members[first])) < 0 {
			first = i
		}
	}
	p.cycles = append(p.cycles, cycle{slices.Concat(members[first:], members[:first]), certain})
}
