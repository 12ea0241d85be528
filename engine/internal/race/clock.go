package race

import (
	"unsafe"

	"github.com/seedfall/seedfall/overlays/abi"
)

// lastEpoch is the highest that fits in a cell. It leaves the top bit of a clock's entry free, which merge needs.
const lastEpoch = 1<<(32-abi.RaceEpochShift) - 1

// clock is a vector clock: an epoch for each slot, four to a word.
type clock [abi.RaceSlots / 4]uint64

func (c *clock) epochs() *[abi.RaceSlots]uint16 { return (*[abi.RaceSlots]uint16)(unsafe.Pointer(c)) }

// merge raises each entry to that of other, in the first n words.
func (c *clock) merge(other *clock, n int) {
	const top = 0x8000_8000_8000_8000
	for i, b := range other[:n] {
		if a := c[i]; a != b {
			higher := ((a | top) - b) & top // in each entry where a is at least b
			keep := higher - higher>>15
			c[i] = a&keep | b&^keep
		}
	}
}
