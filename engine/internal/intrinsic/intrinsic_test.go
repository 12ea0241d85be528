package intrinsic

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/internal/rng"
)

const testHeap = 1 << 20

func newSpace(t *testing.T) *memory.Space {
	space, err := memory.NewSpace(memory.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = space.Close() })
	if space.SetLimit(testHeap); !space.Grow(testHeap) {
		t.Fatal(space.Err())
	}
	return space
}

// A guest chooses every argument. Whatever they are, an intrinsic does not panic, and one that declines has changed nothing.
func TestHostileArguments(t *testing.T) {
	const start, words = 8192, 256
	space, random, unit := newSpace(t), rng.New(1), &Unit{}
	area := space.Buffer()[start : start+8*words]
	for i, in := range all {
		served := 0
		for range 4000 {
			// Most words are a pointer into the area or a likely length, and so make slices and pointers to slices.
			for at := 0; at < len(area); at += 8 {
				choices := []uint64{
					start + 8*uint64(random.Intn(words)), start + 8*uint64(random.Intn(words)), start + 1 + 8*uint64(random.Intn(words)),
					32, 32, 3, 3, uint64(random.Intn(4)), []uint64{testHeap - 8, 1 << 61, random.Uint64()}[random.Intn(3)],
				}
				binary.LittleEndian.PutUint64(area[at:], choices[random.Intn(len(choices))])
			}
			before := bytes.Clone(area)
			if unit.Run(FirstCall+uint32(i), space, start) > 0 {
				served++
			} else if !bytes.Equal(area, before) {
				t.Fatalf("%s declined, but wrote", in.function)
			}
		}
		t.Logf("%s served %d", in.function, served)
	}
}

func TestScan(t *testing.T) {
	const first, second, size = 8192, 16384, 1000
	space := newSpace(t)
	for want := range uint64(size + 1) {
		space.Buffer()[first+want] = 7
		for call, other := range map[uint32]uint64{CallIndexByte: 7, CallMismatch: second} {
			if at, ok := Scan(call, space, first, other, size); !ok || at != want {
				t.Fatalf("call %#x found %d, %v; want %d", call, at, ok, want)
			}
		}
		space.Buffer()[first+want] = 0
	}
	for _, addresses := range [][2]uint64{{testHeap - 1, second}, {first, testHeap - 1}, {0, second}} {
		if _, ok := Scan(CallMismatch, space, addresses[0], addresses[1], size); ok {
			t.Errorf("it compared %#x", addresses)
		}
	}
}
