package intrinsic

import (
	"encoding/binary"
	"math/bits"
)

// addMul is addMulVVWW_g(z, x, y, m, a), the inner loop of multiplication: z = x + y*m + a, with the carry as its result.
func addMul(_ *Unit, f *frame) int {
	size := 8 * f.word(1)
	z, x, y := f.bytes(f.word(0), size), f.bytes(f.word(3), size), f.bytes(f.word(6), size)
	if f.badAddress || f.word(4) != f.word(1) || f.word(7) != f.word(1) {
		return 0
	}
	m, carry := f.word(9), f.word(10)
	for i := 0; i < len(z); i += 8 {
		hi, lo := bits.Mul64(binary.LittleEndian.Uint64(y[i:]), m)
		lo, first := bits.Add64(lo, binary.LittleEndian.Uint64(x[i:]), 0)
		lo, second := bits.Add64(lo, carry, 0)
		binary.LittleEndian.PutUint64(z[i:], lo)
		carry = hi + first + second
	}
	f.setWord(11, carry)
	return fuelFor(len(z), 32)
}
