package pool

import (
	"errors"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/seedfall/seedfall/engine"
)

// The rules tell Bazel that a seed needs 512 MB and an idle worker nothing, so a child must give memory back promptly.
// Go does that only after a collection, which an idle process does not start for minutes.

const (
	// maxCarried is how much of Go's memory a child may take from one seed into the next without a collection.
	maxCarried = 256 << 20
	// trimDelay is how long a child waits for another seed before it frees all but its guests and their inputs.
	trimDelay = time.Second
)

// freeIfLarge returns the garbage of a large seed to the host.
func freeIfLarge() {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	if metrics.Read(samples); samples[0].Value.Uint64()-samples[1].Value.Uint64() > maxCarried {
		debug.FreeOSMemory()
	}
}

// trim frees what only makes the next seed start sooner: the shared start, and the memory of the last seed's processes.
func (l *loader) trim() (err error) {
	l.start = engine.Start{}
	for _, g := range l.guests {
		err = errors.Join(err, g.guest.Trim())
	}
	debug.FreeOSMemory()
	return err
}
