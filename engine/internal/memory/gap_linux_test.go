package memory

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// committed returns how much of a Space is private and writable, which is what Linux counts as VmData.
func committed(t *testing.T, s *Space) (size uint64) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	start := addressOf(s.buffer)
	for line := range strings.Lines(string(maps)) {
		var from, to uint64
		var mode string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &mode); err != nil {
			t.Fatal(err)
		}
		if from, to = max(from, start), min(to, start+Size); from < to && mode == "rw-p" {
			size += to - from
		}
	}
	return size
}

func TestARegionDoesNotCommitTheHeapsLimit(t *testing.T) {
	s := newSpace(t, Options{}, 2<<30)
	check := func(after string, regions uint64) {
		t.Helper()
		if got, want := committed(t, s), s.HeapSize()+regions; got != want || s.Err() != nil {
			t.Errorf("after %s, %d bytes are committed, want %d (%v)", after, got, want, s.Err())
		}
	}
	region, _ := s.Reserve(PageSize)
	check("a region", PageSize)
	image := s.Snapshot()
	s.Grow(100 << 20)
	check("the heap has grown", PageSize)
	s.Release(region)
	check("the region has gone", 0)
	if err := s.Load(image); err != nil {
		t.Fatal(err)
	}
	check("loading an image", PageSize)
}
