package inspect

// Slot follows an address of the heap, to tell when the object that is there has been freed.
type Slot struct {
	Address uint64
	// bits is where the span's record of its live objects was. Each sweep gives it another.
	bits uint64
	// free is whether there was no object.
	free bool
}

// Renewed reports whether the object at the address may be another than when this was last asked. It must be asked after
// each collection. Outside the heap it is always false.
func (s *Slot) Renewed(p *Process) bool {
	if s.Address < p.Runtime("firstmoduledata").Member("end").Word() {
		return false
	}
	constant := func(name string) uint64 {
		n, _ := p.Runtime(name).Int()
		return max(uint64(n), 1)
	}
	arena := p.Runtime("mheap_").Member("arenas").Index(0).Elem().Index(int(s.Address / constant("heapArenaBytes")))
	span := arena.Member("spans").Index(int(s.Address / constant("pageSize") % constant("pagesPerArena"))).Elem()
	start, size, before := span.Member("startAddr").Word(), span.Member("elemsize").Word(), s.bits
	if span.Member("state").Word() != constant("mSpanInUse") || s.Address < start || s.Address >= span.Member("limit").Word() || size == 0 {
		// Memory that was never the heap's, such as a mapping of a file, holds no objects.
		s.bits, s.free = 0, true
		return arena.Word() != 0
	}
	index := (s.Address - start) / size
	s.bits = span.Member("allocBits").Word()
	survived := p.word(s.bits+index/8)>>(index%8)&1 != 0
	wasFree := s.free
	s.free = !survived && index >= span.Member("freeindex").Word()
	return wasFree || s.free || !survived && s.bits != before
}
