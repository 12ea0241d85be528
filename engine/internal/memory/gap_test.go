package memory

import "testing"

// newSpace returns the Space of a process that has just started.
func newSpace(t testing.TB, options Options, limit uint64) *Space {
	s, err := NewSpace(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	if err := s.Load(NewImage(nil, 1<<20)); err != nil {
		t.Fatal(err)
	}
	s.SetLimit(limit)
	return s
}

func TestWhatIsStoredInTheGapIsLostOnEveryHost(t *testing.T) {
	const wild = 20 << 20
	for name, then := range map[string]func(s *Space, region uint64){
		"the heap grows over it":  func(s *Space, _ uint64) { s.Grow(wild + 1) },
		"the heap fills it":       func(s *Space, _ uint64) { s.Grow(64 << 20) },
		"it grows with no region": func(s *Space, region uint64) { s.Release(region); s.Grow(wild + 1); s.Reserve(1) },
		"an image is loaded":      func(s *Space, _ uint64) { _ = s.Load(s.Snapshot()) },
	} {
		for _, options := range []Options{{}, {Portable: true}} {
			s := newSpace(t, options, 64<<20)
			tracksWrites := s.tracksWrites
			region, _ := s.Reserve(1)
			s.Buffer()[wild] = 1
			if then(s, region); s.Err() != nil || s.Buffer()[wild] != 0 || s.Buffer()[region] != 0 {
				t.Errorf("%+v: once %s, it holds %d (%v)", options, name, s.Buffer()[wild], s.Err())
			}
			if s.Snapshot(); s.tracksWrites != tracksWrites {
				t.Errorf("%+v: once %s, written pages are no longer tracked", options, name)
			}
		}
	}
}

// BenchmarkOnlyRegion makes the gap accessible and inaccessible each time.
func BenchmarkOnlyRegion(b *testing.B) {
	s := newSpace(b, Options{}, 1<<30)
	for b.Loop() {
		region, _ := s.Reserve(1)
		s.Release(region)
	}
}
