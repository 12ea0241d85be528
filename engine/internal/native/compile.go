// Package native compiles guests to amd64 and runs them on Linux. It is a fast path: a guest does exactly what it
// does on wazero, which runs it everywhere else and whenever this package refuses it.
//
// It starts from what package ir makes of each function, and keeps the stack pointer and the fuel in registers.
//
// A guest stays confined without bounds checks. It reaches memory only by a zero-extended 32-bit address and an offset,
// and all that they can add up to is reserved for it. It calls and jumps only through tables whose index is checked.
package native

import (
	"encoding/binary"
	"errors"
	"sort"

	"github.com/seedfall/seedfall/engine/internal/ir"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// Code is a compiled guest. It does not depend on where it is loaded, nor on the host that compiled it.
type Code struct {
	text []byte
	// starts has the position of each function's code, and then the end.
	starts        []int32
	start, resume int32
}

// maxText keeps every distance within 32 bits.
const maxText = 1 << 30

// Compile translates a guest. An error means only that wazero must do it.
func Compile(listing *wasm.Listing) (*Code, error) {
	g := &generator{listing: listing}
	g.writeStubs()
	_, slots := listing.Table()
	g.align(16)
	g.table = g.here()
	g.code = append(g.code, make([]byte, 4*slots)...)

	starts := make([]int32, listing.Len())
	for index := range listing.Imports() {
		starts[index] = g.hostStub
	}
	if err := ir.Each(listing, func(index int, f *ir.Func) error {
		g.align(16)
		starts[index] = g.here()
		if g.function(f); g.failure == nil && len(g.code) > maxText {
			return errors.New("the program is too large")
		}
		return g.failure
	}); err != nil {
		return nil, err
	}
	for _, call := range g.calls {
		g.patch(call.field, starts[call.label]-call.origin)
	}
	for slot := range slots {
		target := g.mismatch
		if index := listing.Imports() + slot; listing.Signature(index).IsGo() {
			target = starts[index]
		}
		g.patch(g.table+4*int32(slot), target+zeroEntryOffset-g.table)
	}
	return &Code{g.code, append(starts, g.here()), starts[listing.Start], starts[listing.Resume]}, nil
}

// Extent returns where the code of a function starts and ends.
func (c *Code) Extent(function int) (start, end int32) {
	return c.starts[function], c.starts[function+1]
}

// functionAt returns the function whose code has a position.
func (c *Code) functionAt(position int32) int {
	return sort.Search(len(c.starts), func(i int) bool { return c.starts[i] > position }) - 1
}

// Encode returns the Code as one file, which only the same build of this package may read.
func (c *Code) Encode() []byte {
	header, _ := binary.Append(nil, binary.LittleEndian, append([]int32{c.start, c.resume, int32(len(c.starts))}, c.starts...))
	return append(header, c.text...)
}

// Decode undoes Encode. The Code shares the bytes of file.
func Decode(file []byte) (*Code, error) {
	var header struct {
		Start, Resume int32
		Functions     uint32
	}
	n, err := binary.Decode(file, binary.LittleEndian, &header)
	if err != nil || header.Functions == 0 || uint64(header.Functions) > uint64(len(file)-n)/4 {
		return nil, errors.New("the compiled code is truncated")
	}
	c := &Code{start: header.Start, resume: header.Resume, starts: make([]int32, header.Functions)}
	m, err := binary.Decode(file[n:], binary.LittleEndian, c.starts)
	if c.text = file[n+m:]; err != nil || len(c.text) != int(c.starts[len(c.starts)-1]) {
		return nil, errors.New("the compiled code is truncated")
	}
	return c, nil
}
