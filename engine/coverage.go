package engine

import (
	"bytes"
	"iter"
	"maps"
	"math/bits"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/internal/image"
)

// Block is where a basic block is in the source.
type Block = wasm.Block

// Blocks lists the basic blocks outside the standard library of what Prepare returned, as a BlockSet numbers them.
func Blocks(prepared []byte) ([]Block, error) {
	if image.Is(prepared) {
		return nil, nil
	}
	guest, err := wasm.Decode(prepared)
	if err != nil {
		return nil, err
	}
	return guest.Blocks()
}

// BlockCount returns how many Blocks the Guest has.
func (g *Guest) BlockCount() int { return int(g.marks.Count) }

// BlockSet is a set of one guest's blocks. Block i is bit i%8 of byte i/8.
type BlockSet []byte

// Has reports whether a block is in the set.
func (s BlockSet) Has(block int) bool { return block/8 < len(s) && s[block/8]>>(block%8)&1 != 0 }

// Len returns the number of blocks in the set.
func (s BlockSet) Len() (n int) {
	for _, b := range s {
		n += bits.OnesCount8(b)
	}
	return n
}

// Without yields, in order, the blocks of the set that other lacks.
func (s BlockSet) Without(other BlockSet) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, b := range s {
			if i < len(other) {
				b &^= other[i]
			}
			for ; b != 0; b &= b - 1 {
				if !yield(8*i + bits.TrailingZeros8(b)) {
					return
				}
			}
		}
	}
}

// Add puts a block in the set.
func (s *BlockSet) Add(block int) {
	if short := block/8 + 1 - len(*s); short > 0 {
		*s = append(*s, make([]byte, short)...)
	}
	(*s)[block/8] |= 1 << (block % 8)
}

// Coverage has the blocks that any process has entered, by the name of its binary.
type Coverage map[string]BlockSet

// Merge adds the blocks of other, and returns how many were new.
func (c Coverage) Merge(other Coverage) (added int) {
	for binary, set := range other {
		own := c[binary]
		for block := range set.Without(own) {
			own.Add(block)
			added++
		}
		c[binary] = own
	}
	return added
}

// Coverage returns the blocks entered so far. It is nil unless Setup.Coverage is set.
func (w *World) Coverage() Coverage { return w.coverage.all() }

// Entered reports whether Coverage would have a block. It is quick enough to ask at every step.
func (w *World) Entered(binary string, block int) bool { return w.coverage.has(binary, block) }

// coverageLog knows the blocks that a run has entered. A live process has its own in its memory.
type coverageLog struct {
	*cluster
	// ended has the blocks of the processes that are over. Clones share it, so it is replaced and never changed.
	ended Coverage
}

func (l *coverageLog) all() Coverage {
	if !l.setup.Coverage {
		return nil
	}
	c := Coverage{}
	for binary, set := range l.ended {
		c[binary] = slices.Clone(set)
	}
	for _, n := range l.nodes {
		for _, p := range n.processes {
			if p.isGo() {
				c[p.binary] = addMarks(c[p.binary], l.marks(p))
			}
		}
	}
	return c
}

func (l *coverageLog) has(binary string, block int) bool {
	for _, n := range l.nodes {
		for _, p := range n.processes {
			if p.binary != binary || !p.isGo() {
				continue
			}
			if marks := l.marks(p); block < len(marks) && marks[block] != 0 {
				return true
			}
		}
	}
	return l.ended[binary].Has(block)
}

// keep saves the marks of a process that is about to go.
func (l *coverageLog) keep(p *process) {
	if l.setup.Coverage && p.isGo() {
		ended := Coverage{}
		maps.Copy(ended, l.ended)
		ended[p.binary] = addMarks(slices.Clone(ended[p.binary]), l.marks(p))
		l.ended = ended
	}
}

// marks returns a byte for each block of a process, which is 1 if the process has entered it.
func (l *coverageLog) marks(p *process) []byte {
	place := l.setup.Guests[p.binary].marks
	marks, _ := p.Memory.Space.Bytes(uint64(place.Address), uint64(place.Count))
	return marks
}

func addMarks(set BlockSet, marks []byte) BlockSet {
	for block := 0; ; block++ {
		skipped := bytes.IndexByte(marks[block:], 1)
		if skipped < 0 {
			return set
		}
		block += skipped
		set.Add(block)
	}
}
