package memory

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/rng"
)

// A random walk of stores, growth, regions, snapshots and loads must agree with a map of the bytes that were stored.
func TestImagesAgreeWithAModel(t *testing.T) {
	type saved struct {
		image *Image
		bytes map[uint64]byte
	}
	for _, options := range []Options{{}, {Portable: true}} {
		s, err := NewSpace(options)
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("portable %v, watched %v", options.Portable, s.tracksWrites)
		random := rng.New(1)
		images := []saved{{NewImage(slices.Concat(make([]byte, 5000), []byte{7}, make([]byte, minBackedBytes)), 3<<20), map[uint64]byte{5000: 7}}}
		var model map[uint64]byte
		everStored := map[uint64]bool{5000: true}
		for step := range 1500 {
			switch action := random.Intn(20); {
			case step == 0 || action == 0:
				from := images[max(0, len(images)-1-random.Intn(4))*random.Intn(2)]
				if err := s.Load(from.image); err != nil {
					t.Fatal(err)
				}
				s.SetLimit(48 << 20)
				model = maps.Clone(from.bytes)
			case action == 1:
				images = append(images, saved{s.Snapshot(), maps.Clone(model)})
			case action == 2:
				s.Grow(uint64(random.Intn(50 << 20 >> random.Intn(5))))
			case action == 3:
				s.Reserve(uint64(1 + random.Intn(4<<20)))
			case action == 4 && len(s.regions) > 0:
				r := s.regions[random.Intn(len(s.regions))]
				s.Release(r.addr)
				maps.DeleteFunc(model, func(addr uint64, _ byte) bool { return addr-r.addr < r.size })
			default:
				addr := uint64(random.Intn(int(s.End()) >> random.Intn(8)))
				if b, ok := s.Bytes(addr, 1); ok {
					b[0] = byte(step)
					model[addr], everStored[addr] = b[0], true
				}
			}
			for addr := range everStored {
				if addr < s.End() && s.Buffer()[addr] != model[addr] {
					t.Fatalf("step %d: %#x holds %d, want %d", step, addr, s.Buffer()[addr], model[addr])
				}
			}
		}
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSnapshotsShareWhatHasNotChanged(t *testing.T) {
	s, err := NewSpace(Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	first := NewImage(bytes.Repeat([]byte{1}, 8*chunkSize), 1<<20)
	if err := s.Load(first); err != nil {
		t.Fatal(err)
	}
	s.Buffer()[3*chunkSize]++
	for i, c := range s.Snapshot().heap {
		if shared := c == first.heap[i]; shared != (i != 3) {
			t.Errorf("chunk %d: shared is %v", i, shared)
		}
	}
}
