package disk

import "github.com/seedfall/seedfall/engine/internal/rng"

// Chooser makes the choices that a model of a file system leaves open in a power loss. Tests try all of its answers.
type Chooser interface {
	// Keep says whether one change survives.
	Keep() bool
	// Prefix says how many of n ordered changes survive, from 0 to n.
	Prefix(n int) int
	// Tear says whether a page is caught half written.
	Tear() bool
}

// Random returns a Chooser that draws from a stream. It first draws the chance that a change is kept, since with even
// odds it would almost never lose all of many changes, or only one of them.
func Random(stream rng.Stream) Chooser {
	odds := [...]int{0, 0, 2, 8, 8, 8, 14, 15, 16}
	r := &random{stream: stream}
	r.keepOf16 = odds[r.stream.Intn(len(odds))]
	return r
}

type random struct {
	stream   rng.Stream
	keepOf16 int
}

func (r *random) Keep() bool { return r.stream.Intn(16) < r.keepOf16 }

func (r *random) Prefix(n int) int {
	switch {
	case r.keepOf16 == 0:
		return 0
	case r.keepOf16 == 16, r.stream.Intn(3) == 0:
		return n
	}
	return r.stream.Intn(n + 1)
}

func (r *random) Tear() bool { return r.keepOf16%16 != 0 && r.stream.Intn(3) == 0 }
