package race

import (
	"maps"
	"slices"

	"github.com/seedfall/seedfall/overlays/abi"
)

// Bounds on what a guest can make the host hold. A clock takes 256 bytes.
const (
	maxContexts = 1 << 21
	maxReleases = 1 << 19
)

// clocks is the happens-before order of one process. It is a pure state machine.
//
// A goroutine borrows a slot while it runs, and counts its releases in that slot's epochs. When there are more goroutines
// than slots, the one that has waited longest loses its slot. The next to use it counts on from there, so it seems to come
// after the last. That can hide a race between those two, but never invents one.
type clocks struct {
	// contexts is indexed by their numbers, less one. unused has the numbers that may be given out again.
	contexts []context
	unused   []uint32
	slots    [abi.RaceSlots]slot
	// words is how much of any clock is in use, and turns counts the times that a slot was used.
	words int
	turns uint64

	// released has, by address, an index of releases. free has the indexes that no address has.
	released map[uint32]int32
	releases []clock
	free     []int32
}

// context is a goroutine.
type context struct {
	clock clock
	// slot is valid only if that slot has the context as its owner.
	slot uint8
	live bool
	// goroutine is its id, once it has run.
	goroutine uint64
	// start is the stack of its go statement, which never changes. It is kept only while accesses are watched.
	start []uint64
}

type slot struct {
	owner uint32
	// epoch is the owner's present one. It only grows, until all clocks are cleared.
	epoch    uint16
	lastTurn uint64
}

func (c clocks) clone() clocks {
	c.contexts, c.unused = slices.Clone(c.contexts), slices.Clone(c.unused)
	c.released, c.releases, c.free = maps.Clone(c.released), slices.Clone(c.releases), slices.Clone(c.free)
	return c
}

// context returns nil for a number that is not in use.
func (c *clocks) context(number uint32) *context {
	if number-1 >= uint32(len(c.contexts)) || !c.contexts[number-1].live {
		return nil
	}
	return &c.contexts[number-1]
}

// start returns a context that comes after all that parent has done, or 0 if there are too many. parent may be 0.
func (c *clocks) start(parent uint32, stack []uint64) (number uint32) {
	child := context{live: true, start: stack}
	if p := c.context(parent); p != nil {
		child.clock = p.clock
		c.tick(parent)
	}
	if last := len(c.unused) - 1; last >= 0 {
		number, c.unused = c.unused[last], c.unused[:last]
		c.contexts[number-1] = child
	} else if len(c.contexts) < maxContexts {
		c.contexts = append(c.contexts, child)
		number = uint32(len(c.contexts))
	}
	return number
}

func (c *clocks) end(number uint32) {
	x := c.context(number)
	if s := &c.slots[x.slot]; s.owner == number {
		s.owner = 0
	}
	x.live, c.unused = false, append(c.unused, number)
}

// tag returns the epoch and the slot of a context's next accesses, and gives it a slot if it has none. It is 0 if every
// slot has used up its epochs.
func (c *clocks) tag(number uint32) uint32 {
	x := c.context(number)
	if c.slots[x.slot].owner != number {
		best := -1
		for i := range c.slots {
			if s := &c.slots[i]; s.epoch < lastEpoch && (best < 0 || s.lastTurn < c.slots[best].lastTurn) {
				best = i
			}
		}
		if best < 0 {
			return 0
		}
		x.slot, c.slots[best].owner, c.words = uint8(best), number, max(c.words, best/4+1)
		c.tick(number)
	}
	s := &c.slots[x.slot]
	c.turns++
	s.lastTurn = c.turns
	return uint32(s.epoch)<<abi.RaceEpochShift | uint32(x.slot)<<abi.RaceSlotShift
}

// tick ends a context's epoch, so that what it does next is not part of what it has released.
func (c *clocks) tick(number uint32) {
	x := &c.contexts[number-1]
	switch s := &c.slots[x.slot]; {
	case s.owner != number: // It gets a new epoch with its next slot.
	case s.epoch == lastEpoch:
		s.owner = 0
	default:
		s.epoch++
		x.clock.epochs()[x.slot] = s.epoch
	}
}

func (c *clocks) acquire(x *context, address uint32) {
	if i, ok := c.released[address]; ok {
		x.clock.merge(&c.releases[i], c.words)
	}
}

func (c *clocks) acquireAll(x *context) {
	for i, s := range c.slots {
		x.clock.epochs()[i] = s.epoch
	}
}

// releasedAt returns the clock at an address, and whether it has just been made.
func (c *clocks) releasedAt(address uint32) (_ *clock, made bool) {
	i, ok := c.released[address]
	if ok {
		return &c.releases[i], false
	}
	if last := len(c.free) - 1; last >= 0 {
		i, c.free = c.free[last], c.free[:last]
		clear(c.releases[i][:])
	} else {
		i, c.releases = int32(len(c.releases)), append(c.releases, clock{})
	}
	if c.released == nil {
		c.released = map[uint32]int32{}
	}
	c.released[address] = i
	return &c.releases[i], true
}

// forget drops what was released at an address.
func (c *clocks) forget(address uint32) {
	if i, ok := c.released[address]; ok {
		delete(c.released, address)
		c.free = append(c.free, i)
	}
}

// full reports whether clear must come before the next release.
func (c *clocks) full() bool { return len(c.released) >= maxReleases }

// clear forgets the whole past. The accesses that shadow memory has from it must be forgotten too.
func (c *clocks) clear() {
	for i := range c.contexts {
		clear(c.contexts[i].clock[:])
	}
	*c = clocks{contexts: c.contexts, unused: c.unused, releases: c.releases[:0]}
}
