package waits

import (
	"cmp"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
)

// Process is the goroutines of one process at one moment.
type Process struct {
	node       string
	now        plan.Duration
	goroutines []Goroutine
	byID       map[uint64]*Goroutine
	cycles     []cycle
	inCycle    map[*Goroutine]bool
}

// New takes in the goroutines of a process on node.
func New(node string, now plan.Duration, goroutines []Goroutine) *Process {
	p := &Process{node: node, now: now, goroutines: goroutines, byID: map[uint64]*Goroutine{}, inCycle: map[*Goroutine]bool{}}
	for i := range goroutines {
		p.byID[goroutines[i].ID] = &goroutines[i]
	}
	p.findCycles()
	return p
}

// Kind is how suspicious a Group is. The lower, the more.
type Kind int

// The kinds.
const (
	Deadlock      Kind = iota // a cycle of mutexes
	MaybeDeadlock             // a cycle in which another goroutine might unlock one
	BehindMutex               // waiting for a mutex, outside a cycle
	Leaked
	Waiting
)

// Group is goroutines that block at one place and began at one place, or the cycles whose first members do.
type Group struct {
	Kind Kind
	// Count includes every member of every cycle.
	Count int
	// First has waited longest, or is the first member of a cycle.
	First *Goroutine

	cycle   []*Goroutine
	process *Process
}

// key is what the goroutines of a Group have in common.
type key struct {
	place, start Place
	reason, test string
}

func keyOf(g *Goroutine) key { return key{g.Wait.Place(), g.Wait.Start, g.Wait.Reason, g.Test} }

func (a key) compare(b key) int {
	return cmp.Or(a.place.compare(b.place), a.start.compare(b.start), cmp.Compare(a.reason, b.reason), cmp.Compare(a.test, b.test))
}

func (p Place) compare(q Place) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line))
}

// Leaks returns the groups that can never run again.
func (p *Process) Leaks() []*Group {
	return p.groups(func(g *Goroutine) (Kind, bool) { return Leaked, g.Leaked }, false)
}

// groups returns the cycles, and the other waiting goroutines that choose gives a Kind.
func (p *Process) groups(choose func(*Goroutine) (Kind, bool), doubtful bool) (groups []*Group) {
	type kindKey struct {
		Kind
		key
	}
	byKey, shown := map[kindKey]*Group{}, map[*Goroutine]bool{}
	add := func(kind Kind, first *Goroutine, cycle []*Goroutine) {
		k := kindKey{kind, keyOf(first)}
		group := byKey[k]
		if group == nil {
			group = &Group{Kind: kind, process: p}
			byKey[k], groups = group, append(groups, group)
		}
		if group.Count += max(1, len(cycle)); group.First == nil || first.Since < group.First.Since {
			group.First, group.cycle = first, cycle
		}
		for _, g := range cycle {
			shown[g] = true
		}
	}
	for _, c := range p.cycles {
		if c.certain {
			add(Deadlock, c.members[0], c.members)
		} else if doubtful {
			add(MaybeDeadlock, c.members[0], c.members)
		}
	}
	for i := range p.goroutines {
		if g := &p.goroutines[i]; g.Wait != nil && !shown[g] {
			if kind, ok := choose(g); ok {
				add(kind, g, nil)
			}
		}
	}
	return groups
}

// suspects returns the groups that could be why a run is stuck. That leaves out the standard library's idle goroutines.
func (p *Process) suspects() []*Group {
	groups := p.groups(func(g *Goroutine) (Kind, bool) {
		switch {
		case g.Wait.forMutex():
			return BehindMutex, true
		case g.Leaked:
			return Leaked, true
		}
		return Waiting, slices.ContainsFunc(g.Wait.Frames, Place.isUsers)
	}, true)
	slices.SortStableFunc(groups, bySuspicion)
	return groups
}

func bySuspicion(a, b *Group) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.First.Since, b.First.Since))
}
