package intrinsic

import (
	"crypto/ecdh"
	"crypto/elliptic"
	"math/big"
	"slices"
	"sync"
)

// What a multiplication on each curve costs: about the time that it takes on a real machine.
const x25519Fuel, p256Fuel, p256BaseFuel = 10_000, 12_000, 3_000

// x25519 is x25519ScalarMult(result, scalar, point).
func x25519(_ *Unit, f *frame) int {
	result, scalar, point := f.slice(0), f.slice(3), f.slice(6)
	private, badScalar := ecdh.X25519().NewPrivateKey(scalar)
	public, badPoint := ecdh.X25519().NewPublicKey(point)
	if f.badAddress || badScalar != nil || badPoint != nil || len(result) != len(point) {
		return 0
	}
	if base := [32]byte{9}; slices.Equal(point, base[:]) {
		copy(result, private.PublicKey().Bytes()) // Making the key has computed it.
		return x25519Fuel
	}
	secret, err := private.ECDH(public)
	if err != nil {
		return 0
	}
	copy(result, secret)
	return x25519Fuel
}

// A guest's P256Point is X, Y and Z, and stands for (X/Z, Y/Z). Each is multiplied by 2^256, modulo the curve's prime.
const coordinateSize, pointSize = 32, 3 * 32

var p256 = sync.OnceValue(elliptic.P256)

// p256Mult is (*P256Point).ScalarMult(result, point, scalar).
//
//nolint:staticcheck // No other API gives both coordinates of a product.
func p256Mult(_ *Unit, f *frame) int {
	point, scalar := f.bytes(f.word(1), pointSize), f.slice(2)
	if f.badAddress || len(scalar) != coordinateSize {
		return 0
	}
	prime := p256().Params().P
	inverse := new(big.Int).ModInverse(fromWords(point[2*coordinateSize:]), prime)
	if inverse == nil {
		return 0
	}
	affine := func(words []byte) *big.Int {
		n := fromWords(words)
		return n.Mod(n.Mul(n, inverse), prime)
	}
	x, y := affine(point[:coordinateSize]), affine(point[coordinateSize:2*coordinateSize])
	if !p256().IsOnCurve(x, y) {
		return 0
	}
	x, y = p256().ScalarMult(x, y, scalar)
	return f.returnPoint(5, x, y, p256Fuel)
}

// p256BaseMult is (*P256Point).ScalarBaseMult(result, scalar).
//
//nolint:staticcheck // As above.
func p256BaseMult(_ *Unit, f *frame) int {
	scalar := f.slice(1)
	if f.badAddress || len(scalar) != coordinateSize {
		return 0
	}
	x, y := p256().ScalarBaseMult(scalar)
	return f.returnPoint(4, x, y, p256BaseFuel)
}

// returnPoint sets the receiver, and returns it and no error from a word on. It declines the point at infinity.
func (f *frame) returnPoint(results int, x, y *big.Int, fuel int) int {
	point := f.bytes(f.word(0), pointSize)
	if f.badAddress || y.Sign() == 0 {
		return 0
	}
	receiver := f.word(0)
	for i, n := range []*big.Int{x, y, big.NewInt(1)} {
		toWords(point[i*coordinateSize:][:coordinateSize], n.Mod(n.Lsh(n, 8*coordinateSize), p256().Params().P))
	}
	f.setWord(results, receiver)
	f.setWord(results+1, 0)
	f.setWord(results+2, 0)
	return fuel
}
