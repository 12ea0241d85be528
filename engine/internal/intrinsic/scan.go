package intrinsic

import (
	"bytes"
	"encoding/binary"

	"github.com/seedfall/seedfall/engine/internal/memory"
)

// The host calls that search a long run of bytes. Their arguments are an address, a byte or a second address, and a size.
const (
	CallIndexByte = FirstCall - 1 - iota
	CallMismatch
)

// Scan returns the position of the first byte that a call looks for, or the size. It declines memory that is not all the guest's.
func Scan(call uint32, space *memory.Space, first, second, size uint64) (at uint64, ok bool) {
	a, ok := space.Bytes(first, size)
	if !ok {
		return 0, false
	}
	if call == CallIndexByte {
		return min(uint64(bytes.IndexByte(a, byte(second))), size), true
	}
	b, ok := space.Bytes(second, size)
	if !ok || bytes.Equal(a, b) {
		return size, ok
	}
	const stride, word = 256, 8
	for size-at >= stride && bytes.Equal(a[at:at+stride], b[at:at+stride]) {
		at += stride
	}
	for size-at >= word && binary.LittleEndian.Uint64(a[at:]) == binary.LittleEndian.Uint64(b[at:]) {
		at += word
	}
	for a[at] == b[at] {
		at++
	}
	return at, true
}
