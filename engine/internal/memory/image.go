package memory

import (
	"cmp"
	"slices"
)

const (
	chunkSize = 4 << 10
	// keptResident is how much of a heap is cleared in place for the next process. The rest goes back to the host.
	keptResident = 32 << 20
)

type chunk [chunkSize]byte

var zeros chunk

// Image is an immutable copy of a Space. It shares unchanged chunks with the Image before it.
type Image struct {
	layout
	// heap is indexed by address, and mapped is in order of address. A chunk that is nil or missing is zeros.
	heap   []*chunk
	mapped []mappedChunk
	// backing is the zero value unless the process has not started.
	backing backing
}

type mappedChunk struct {
	addr  uint64
	chunk *chunk
}

var emptyImage Image

// NewImage makes the Image of a process that has not started, whose heap holds data and then zeros up to size.
func NewImage(data []byte, size uint64) *Image {
	image := &Image{layout: layout{heapEnd: roundUp(size) + heapStep}}
	image.heap = make([]*chunk, image.heapEnd/chunkSize)
	used := 0
	for ; len(data) > 0; used++ {
		var c chunk
		data = data[copy(c[:], data):]
		image.heap[used] = shareOrCopy(&c, nil)
	}
	image.backing = newBacking(image.heap[:used])
	return image
}

// Size returns how many of the Image's bytes lie in chunks that are not all zeros.
func (m *Image) Size() int {
	chunks := len(m.mapped)
	for _, c := range m.heap {
		if c != nil {
			chunks++
		}
	}
	return chunks * chunkSize
}

// shareOrCopy returns an immutable chunk that equals live: before if that is the same, nil for zeros, or else a copy.
func shareOrCopy(live, before *chunk) *chunk {
	switch {
	case before != nil && *live == *before:
		return before
	case *live == zeros:
		return nil
	}
	copied := *live
	return &copied
}

// Snapshot copies the Space.
func (s *Space) Snapshot() *Image {
	image := &Image{layout: s.layout, heap: make([]*chunk, s.heapEnd/chunkSize)}
	image.regions = slices.Clone(s.regions)
	copy(image.heap, s.base.heap)
	s.written(s.heapEnd, true, func(from, to uint64) {
		for addr := from; addr < to; addr += chunkSize {
			image.heap[addr/chunkSize] = shareOrCopy(s.chunkAt(addr), image.heap[addr/chunkSize])
		}
	})
	for _, r := range s.regions {
		for addr := range s.Touched(r.addr, (r.used+chunkSize-1)&^(chunkSize-1), chunkSize) {
			if c := shareOrCopy(s.chunkAt(addr), s.base.mappedAt(addr)); c != nil {
				image.mapped = append(image.mapped, mappedChunk{addr, c})
			}
		}
	}
	s.base = image
	return image
}

// Load makes the Space what it was when image was taken.
func (s *Space) Load(image *Image) error {
	// A wild pointer can reach what lies between regions. So all that is above the heap goes, and not just what was
	// handed out.
	s.closeGap()
	kept := min(s.heapEnd, max(image.heapEnd, keptResident))
	s.zeroPages(kept, s.highest)
	remapped := s.remap(image)
	s.written(kept, false, func(from, to uint64) {
		for addr := max(from, remapped); addr < to; addr += chunkSize {
			s.restore(addr, image.heapAt(addr))
		}
	})
	base := s.base
	for addr := uint64(0); addr < kept && image != base && s.tracksWrites; addr += chunkSize {
		if c := image.heapAt(addr); c != base.heapAt(addr) {
			s.restore(addr, c)
		}
	}

	s.layout, s.base, s.highest = image.layout, image, 0
	s.regions = slices.Clone(image.regions)
	if s.updateAccess(); s.err != nil {
		return s.err
	}
	for addr := kept; addr < image.heapEnd; addr += chunkSize {
		if c := image.heapAt(addr); c != nil {
			s.restore(addr, c)
		}
	}
	for _, m := range image.mapped {
		s.restore(m.addr, m.chunk)
	}
	// Watching a page again costs a fault, which is several times a copy. So when the same Image is loaded over and
	// over, the pages that a process tends to write are left marked, and restored every time.
	if image != base {
		s.written(s.heapEnd, true, func(_, _ uint64) {})
	}
	return nil
}

func (s *Space) chunkAt(addr uint64) *chunk { return (*chunk)(s.buffer[addr:]) }

func (s *Space) restore(addr uint64, c *chunk) {
	live := s.chunkAt(addr)
	switch {
	case !s.tracksWrites && *live == *cmp.Or(c, &zeros):
		// Most pages have not changed, and a page that was never written costs next to nothing to read.
	case c == nil:
		clear(live[:])
	default:
		copy(live[:], c[:])
	}
}

func (m *Image) heapAt(addr uint64) *chunk {
	if addr >= m.heapEnd {
		return nil
	}
	return m.heap[addr/chunkSize]
}

func (m *Image) mappedAt(addr uint64) *chunk {
	i, found := slices.BinarySearchFunc(m.mapped, addr, func(c mappedChunk, addr uint64) int { return cmp.Compare(c.addr, addr) })
	if !found {
		return nil
	}
	return m.mapped[i].chunk
}

// written visits ranges below end that hold every page that may differ from the base Image. With forget, the pages
// count as unwritten from now on. A range may be visited twice.
func (s *Space) written(end uint64, forget bool, visit func(from, to uint64)) {
	if end > 0 && (!s.tracksWrites || !scanWritten(s.buffer[:end], forget, visit)) {
		s.tracksWrites = false
		visit(0, end)
	}
}
