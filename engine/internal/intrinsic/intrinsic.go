// Package intrinsic runs hashes, ciphers, curves and big numbers on the host, in a guest's place. Go has assembly for
// them on real machines, but only slow Go on wasm.
//
// An intrinsic is part of the machine and not a fast path: every host runs it, at the same price in fuel. The rewriter
// makes a function ask for its intrinsic first. One that declines, as it does for anything unusual, leaves the function
// to run as it was written. Package std checks that an SDK's functions and structs are those that are assumed here.
package intrinsic

import (
	"crypto/fips140"
	"encoding/binary"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/memory"
)

// FirstCall is the number of the host call for the first intrinsic. Its argument is the stack pointer on entry to the
// function, and its result is not zero if the function has nothing left to do but return.
const FirstCall = 1 << 17

type intrinsic struct {
	// function is as the linker spells it, and words the size of its arguments and results.
	function string
	words    uint64
	// run returns the fuel that it costs, or 0 to decline.
	run func(*Unit, *frame) int
}

var all = []intrinsic{
	{"crypto_internal_fips140_sha256.blockGeneric", 4, sha256Blocks.run},
	{"crypto_internal_fips140_sha512.blockGeneric", 4, sha512Blocks.run},
	{"crypto_sha1.blockGeneric", 4, sha1Blocks.run},
	{"crypto_md5.blockGeneric", 4, md5Blocks.run},
	{"hash_crc32.slicingUpdate", 6, crc32Update},
	{"crypto_internal_fips140_aes_gcm.sealGeneric", 13, gcmSeal},
	{"crypto_internal_fips140_aes_gcm.openGeneric", 15, gcmOpen},
	{"math_big.addMulVVWW_g", 12, addMul},
	{"math_big.nat.expNNMontgomery", 16, bigExp},
	{"crypto_internal_fips140_bigmod.__Nat_.Exp", 7, modularExp},
	{"crypto_ecdh.x25519ScalarMult", 9, x25519},
	{"crypto_internal_fips140_nistec.__P256Point_.ScalarMult", 8, p256Mult},
	{"crypto_internal_fips140_nistec.__P256Point_.ScalarBaseMult", 7, p256BaseMult},
}

// CallFor returns the number of the host call that stands for a function, if there is one.
func CallFor(function string) (int, bool) {
	if function == keyLogFunction {
		return CallKeyLog, true
	}
	i := slices.IndexFunc(all, func(in intrinsic) bool { return in.function == function })
	return FirstCall + i, i >= 0
}

// Unit runs intrinsics. It holds only caches and scratch space, so one can serve any number of processes in turn.
type Unit struct {
	frame   frame
	hashes  [4]hashState
	ciphers [4]keyedCipher
	scratch []byte
}

// Run serves a host call, and returns the fuel that it costs, or 0 if it has declined.
func (u *Unit) Run(call uint32, space *memory.Space, sp uint64) (fuel int) {
	if call-FirstCall >= uint32(len(all)) {
		return 0
	}
	in := &all[call-FirstCall]
	u.frame = frame{space: space}
	if u.frame.words = u.frame.bytes(sp+8, 8*in.words); u.frame.badAddress {
		return 0
	}
	// GODEBUG=fips140=only in the runner's environment would refuse some of these, and so reach the guest.
	fips140.WithoutEnforcement(func() { fuel = in.run(u, &u.frame) })
	return fuel
}

// frame is a function's arguments and results, which Go on wasm passes on the stack.
type frame struct {
	space *memory.Space
	words []byte
	// badAddress is whether any of the memory that was asked for is not the guest's.
	badAddress bool
}

func (f *frame) word(i int) uint64       { return binary.LittleEndian.Uint64(f.words[8*i:]) }
func (f *frame) setWord(i int, v uint64) { binary.LittleEndian.PutUint64(f.words[8*i:], v) }

func (f *frame) bytes(addr, size uint64) []byte {
	b, ok := f.space.Bytes(addr, size)
	f.badAddress = f.badAddress || !ok
	return b
}

// slice returns the bytes of the slice whose header starts at a word.
func (f *frame) slice(i int) []byte { return f.bytes(f.word(i), f.word(i+1)) }

// fuelFor returns the cost of a call that handles size bytes.
func fuelFor(size, bytesPerFuel int) int { return 8 + size/bytesPerFuel }
