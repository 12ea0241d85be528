package intrinsic

import (
	"encoding/binary"
	"math/big"
	"math/bits"
	"slices"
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

// fromWords reads a number whose least significant byte is first.
func fromWords(words []byte) *big.Int {
	reversed := slices.Clone(words)
	slices.Reverse(reversed)
	return new(big.Int).SetBytes(reversed)
}

func toWords(words []byte, n *big.Int) { slices.Reverse(n.FillBytes(words)) }

// maxExpWords bounds each operand of an exponentiation, and so its time.
const maxExpWords = 128

// number returns the words of the slice whose header is given.
func (f *frame) number(header []byte) []byte {
	if f.badAddress = f.badAddress || binary.LittleEndian.Uint64(header[8:]) > maxExpWords; f.badAddress {
		return nil
	}
	return f.bytes(binary.LittleEndian.Uint64(header), 8*binary.LittleEndian.Uint64(header[8:]))
}

// exp stores x^y mod m in the slice whose header is given, with as many words as m has. It returns the result and its cost, or
// declines if m is even or the slice has no room.
func (f *frame) exp(header, x []byte, y *big.Int, m []byte) (_ *big.Int, fuel int) {
	words := len(m) / 8
	if f.badAddress || words == 0 || m[0]%2 == 0 || binary.LittleEndian.Uint64(header[16:]) < uint64(words) {
		return nil, 0
	}
	out := f.bytes(binary.LittleEndian.Uint64(header), uint64(len(m)))
	if f.badAddress {
		return nil, 0
	}
	result := new(big.Int).Exp(fromWords(x), y, fromWords(m))
	toWords(out, result)
	return result, fuelFor(y.BitLen()*(words+4)*(words+4), 3)
}

// bigExp is nat.expNNMontgomery(z, stack, x, y, m) of math/big, which returns z without its leading zeros.
func bigExp(_ *Unit, f *frame) int {
	address, room := f.word(0), f.word(2)
	result, fuel := f.exp(f.words, f.number(f.words[8*4:]), fromWords(f.number(f.words[8*7:])), f.number(f.words[8*10:]))
	if fuel > 0 {
		f.setWord(13, address)
		f.setWord(14, uint64(result.BitLen()+63)/64)
		f.setWord(15, room)
	}
	return fuel
}

// modularExp is (*Nat).Exp(out, x, exponent, modulus) of bigmod, which RSA uses. A Nat is a slice, and a Modulus starts with a *Nat.
func modularExp(_ *Unit, f *frame) int {
	const headerSize = 24
	receiver, exponent := f.word(0), f.slice(2)
	out, x, modulus := f.bytes(receiver, headerSize), f.bytes(f.word(1), headerSize), f.bytes(f.word(5), 8)
	if f.badAddress || len(exponent) > 8*maxExpWords {
		return 0
	}
	m := f.number(f.bytes(binary.LittleEndian.Uint64(modulus), headerSize))
	if binary.LittleEndian.Uint64(out[8:]) > uint64(len(m)/8) {
		return 0 // The words that it loses would have to be cleared.
	}
	_, fuel := f.exp(out, f.number(x), new(big.Int).SetBytes(exponent), m)
	if fuel > 0 {
		binary.LittleEndian.PutUint64(out[8:], uint64(len(m)/8))
		f.setWord(6, receiver)
	}
	return fuel
}
