package memory

// Regions lie above the heap's limit, so while there is one, a gap lies between it and the heap. wazero knows only where
// memory ends, so the gap has to be accessible, though only a wild pointer goes there. Ordinary memory would have the
// host commit all of it: gigabytes, for a mapping of one page.

// span is a range of addresses.
type span struct{ from, to uint64 }

// updateGap makes the gap accessible when the first region appears, and shrinks it as the heap grows into it. The gap
// stays when the regions are gone, since they may come and go many times.
func (s *Space) updateGap() {
	rest := span{s.heapEnd, s.heapLimit}
	switch {
	case s.gap == span{}:
		if len(s.regions) == 0 || rest.from >= rest.to {
			return
		}
		s.setAccessible(rest.from)
		if s.gap = rest; !s.options.Portable && mapUncommitted(s.buffer[rest.from:rest.to]) == nil {
			s.accessible = rest.to
		} else {
			s.replace(rest, false) // A failed attempt may have left nothing there.
		}
	case s.gap.from < rest.from:
		s.replace(span{s.gap.from, rest.from}, true)
		s.gap = rest
	}
}

// closeGap leaves nothing accessible from where the gap started.
func (s *Space) closeGap() {
	if s.gap.from < s.gap.to {
		s.replace(s.gap, false)
		s.setAccessible(s.gap.from)
	}
	s.gap = span{}
}

// replace maps ordinary pages of zeros over a part of the gap. Whatever a wild pointer stored there is lost, and so it
// is the same on every host.
func (s *Space) replace(part span, accessible bool) {
	pages := s.buffer[part.from:part.to]
	s.check(decommit(pages, accessible))
	s.tracksWrites = s.tracksWrites && trackWrites(pages)
}
