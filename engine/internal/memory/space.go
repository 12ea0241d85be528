// Package memory is a process's address space: a heap that grows from zero, and regions above it for mappings.
package memory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

const (
	// PageSize is wasm's page, the unit in which a Space grows.
	PageSize = 64 << 10
	// Size is the whole address space. wazero keeps a memory's length in 32 bits, so it stops short of 4 GiB.
	Size = 4<<30 - 2*PageSize

	// heapStep is how much more a heap is given than it asks for, as moving its end takes a system call.
	heapStep = 2 << 20

	// firstValid keeps system calls off the nil page.
	firstValid = 4096
)

// region is address space handed out by Reserve.
type region struct {
	addr, size uint64
	// used is how much of it may be other than zero.
	used uint64
}

// layout is all of a Space but its contents.
type layout struct {
	heapEnd   uint64
	heapLimit uint64
	regions   []region // by address, none below heapLimit
}

// Space is one address space. It is reused from process to process, since mapping and faulting in a fresh one
// costs more than a boot.
type Space struct {
	layout
	// buffer is the guest's part of reservation. Exactly its first accessible bytes can be touched.
	reservation, buffer []byte
	accessible          uint64
	// gap is the zero span until a process has had a region.
	gap span
	// highest is the most that has been accessible since the last Load.
	highest uint64
	// base is the last Image loaded or taken, whose chunks the next one shares.
	base *Image
	// tracksWrites is whether the host keeps track of which pages are written.
	tracksWrites bool
	options      Options
	err          error
}

// Options say what a Space has besides the guest's memory.
type Options struct {
	// Below is how many accessible bytes lie just below address 0, for the engine, with a guard below them.
	Below uint64
	// Reach is the address up to which every access beyond End faults, if that is more than Size.
	Reach uint64
	// Portable leaves unused what only Linux offers. It changes nothing but speed.
	Portable bool
}

// NewSpace reserves address space. Only what is touched takes memory.
func NewSpace(options Options) (*Space, error) {
	start := PageSize + options.Below
	reservation, err := reserve(start + max(Size, options.Reach))
	if err != nil {
		return nil, fmt.Errorf("reserving address space for a node (is `ulimit -v` set?): %w", err)
	}
	s := &Space{reservation: reservation, buffer: reservation[start:][:Size:Size], base: &emptyImage, options: options}
	s.tracksWrites = !options.Portable && trackWrites(s.buffer)
	if options.Below > 0 {
		if err := protect(s.Below(), true); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// Close returns the address space to the host.
func (s *Space) Close() error { return unreserve(s.reservation) }

// Below returns the bytes that Options.Below asked for.
func (s *Space) Below() []byte { return s.reservation[PageSize:][:s.options.Below] }

// Err returns the first failure of the host to provide memory, after which the Space must not be used.
func (s *Space) Err() error { return s.err }

func (s *Space) check(err error) {
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("the host has no memory for a node: %w", err)
	}
}

// updateAccess makes accessible exactly what lies below End, and reports whether it could.
func (s *Space) updateAccess() bool {
	s.updateGap()
	s.setAccessible(s.End())
	s.highest = max(s.highest, s.accessible)
	return s.err == nil
}

func (s *Space) setAccessible(end uint64) {
	if end != s.accessible {
		s.check(protect(s.buffer[min(end, s.accessible):max(end, s.accessible)], end > s.accessible))
		s.accessible = end
	}
}

// Buffer returns the whole address space, for the wasm engine. It never moves.
func (s *Space) Buffer() []byte { return s.buffer }

// End is the address from which every access traps.
func (s *Space) End() uint64 {
	if len(s.regions) == 0 {
		return s.heapEnd
	}
	last := s.regions[len(s.regions)-1]
	return last.addr + last.size
}

// HeapSize is how far the heap has grown.
func (s *Space) HeapSize() uint64 { return s.heapEnd }

// SetLimit bounds the heap of a process that has not started.
func (s *Space) SetLimit(limit uint64) { s.heapLimit = max(roundUp(limit), s.heapEnd) }

// Grow extends the heap to end, if its limit allows.
func (s *Space) Grow(end uint64) bool {
	if end > s.heapLimit {
		return false
	}
	if end > s.heapEnd {
		s.heapEnd = min(roundUp(end)+heapStep, s.heapLimit)
	}
	return s.updateAccess()
}

// Bytes returns size bytes at addr, if they lie within the heap or within one region. In a region they count as
// used from now on.
func (s *Space) Bytes(addr, size uint64) ([]byte, bool) {
	if size == 0 {
		return nil, true
	}
	end := addr + size
	if addr < firstValid || end < addr {
		return nil, false
	}
	if end > s.heapEnd {
		r := s.regionAt(addr)
		if r == nil || end > r.addr+r.size {
			return nil, false
		}
		r.used = max(r.used, end-r.addr)
	}
	return s.buffer[addr:end:end], true
}

// Extent returns how many valid bytes there are from addr on.
func (s *Space) Extent(addr uint64) uint64 {
	if addr >= firstValid && addr < s.heapEnd {
		return s.heapEnd - addr
	}
	if r := s.regionAt(addr); r != nil {
		return r.addr + r.size - addr
	}
	return 0
}

// Reserve hands out a region of zeros, aligned to PageSize. An Image holds a region only as far as Bytes has been
// asked for it, so ask for all that the guest may write.
func (s *Space) Reserve(size uint64) (addr uint64, ok bool) {
	if size == 0 || size > Size {
		return 0, false
	}
	size = roundUp(size)
	addr, i := s.heapLimit, 0
	for ; i < len(s.regions) && addr+size > s.regions[i].addr; i++ {
		addr = s.regions[i].addr + s.regions[i].size
	}
	if addr+size > Size {
		return 0, false
	}
	s.regions = slices.Insert(s.regions, i, region{addr: addr, size: size})
	s.zeroPages(addr, addr+size)
	return addr, s.updateAccess()
}

// Release gives back the region that Reserve returned at addr.
func (s *Space) Release(addr uint64) {
	if i, found := s.search(addr); found {
		s.zeroPages(addr, addr+s.regions[i].size)
		s.regions = slices.Delete(s.regions, i, i+1)
		s.updateAccess()
	}
}

// Shrink gives back all but the first size bytes of the region that Reserve returned at addr.
func (s *Space) Shrink(addr, size uint64) {
	if i, found := s.search(addr); found && roundUp(size) < s.regions[i].size {
		r := &s.regions[i]
		s.zeroPages(addr+roundUp(size), addr+r.size)
		r.size = roundUp(size)
		r.used = min(r.used, r.size)
		s.updateAccess()
	}
}

// zeroPages zeroes whole pages without touching them.
func (s *Space) zeroPages(from, to uint64) {
	if from >= to || !s.options.Portable && discard(s.buffer[from:to]) == nil {
		return
	}
	s.tracksWrites = false
	edge := min(max(from, s.accessible), to)
	if from < edge {
		s.check(decommit(s.buffer[from:edge], true))
	}
	if edge < to {
		s.check(decommit(s.buffer[edge:to], false))
	}
}

func (s *Space) search(addr uint64) (int, bool) {
	return slices.BinarySearchFunc(s.regions, addr, func(r region, addr uint64) int { return cmp.Compare(r.addr, addr) })
}

func (s *Space) regionAt(addr uint64) *region {
	i, found := s.search(addr)
	if !found {
		i--
	}
	if i < 0 || addr >= s.regions[i].addr+s.regions[i].size {
		return nil
	}
	return &s.regions[i]
}

func roundUp(n uint64) uint64 { return (n + PageSize - 1) &^ (PageSize - 1) }
