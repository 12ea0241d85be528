package memory

// Borrow lends size bytes of zeros that the process is not using. After giveBack, the Space is as it was.
func (s *Space) Borrow(size uint64) (addr uint64, giveBack func(), ok bool) {
	addr, size = s.heapEnd, roundUp(size)
	// A region would open the gap, which is costly on some hosts. So unless it is open already, the heap is extended.
	if s.gap != (span{}) || addr+size > s.heapLimit {
		addr, ok = s.Reserve(size)
		return addr, func() { s.Release(addr) }, ok
	}
	s.heapEnd += size
	return addr, func() {
		s.zeroPages(addr, addr+size)
		s.heapEnd = addr
		s.updateAccess()
	}, s.updateAccess()
}
