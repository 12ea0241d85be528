package race

import (
	"math/rand/v2"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/overlays/abi"
)

func TestMergeTakesTheHigherOfEachEntry(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var a, b, want clock
		for i := range abi.RaceSlots {
			for _, c := range []*clock{&a, &b} {
				c.epochs()[i] = []uint16{0, 1, lastEpoch, uint16(random.IntN(lastEpoch))}[random.IntN(4)]
			}
			want.epochs()[i] = max(a.epochs()[i], b.epochs()[i])
		}
		if a.merge(&b, len(a)); a != want {
			t.Fatalf("got %x, want %x", a, want)
		}
	}
}

type deaf struct{}

func (deaf) Watches() []Watch { return []Watch{{word: 1 << 19, cell: 1}} }
func (deaf) Found(Race)       {}
func (deaf) GiveUp(string)    {}

// A guest can make any call, with anything in its memory.
func FuzzCalls(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		const size, state, module = 1 << 20, 1 << 16, 1 << 15
		random := rand.New(rand.NewPCG(seed, 0))
		number := func() uint64 { return random.Uint64() >> []int{0, 32, 44, 44, 48, 61}[random.IntN(6)] }
		space, err := memory.NewSpace(memory.Options{})
		if err == nil {
			err = space.Load(memory.NewImage(nil, size))
		}
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = space.Close() }()
		for address := uint64(abi.SharedAddress); address < size; address += 8 {
			*view[uint64](space, address) = number()
		}
		var d Detector
		if first, _ := d.Call(space, deaf{}, &[6]uint64{abi.RaceInit, 0, state, module}); first != 1 {
			t.Fatalf("the first context is %d", first)
		}
		for range 500 {
			args := [6]uint64{random.Uint64N(abi.RaceWatched + 2), random.Uint64N(5), number(), number(), number(), number()}
			if _, fuel := d.Call(space, deaf{}, &args); fuel < 0 {
				t.Fatalf("%v gives fuel back", args)
			}
		}
	})
}
