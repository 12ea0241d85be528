package intrinsic

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding"
	"encoding/binary"
	"hash"
	"hash/crc32"
	"slices"
	"sync"
)

// hashState is a hash and its state as it marshals it: a magic number, the chaining words, and nothing buffered.
type hashState struct {
	hash         marshalledHash
	state, after []byte
}

type marshalledHash interface {
	hash.Hash
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
}

// blocks is blockGeneric(digest, data) of a hash whose digest starts with its chaining words.
type blocks struct {
	index           int
	new             func() hash.Hash
	words, wordSize int
}

var (
	sha256Blocks = blocks{0, sha256.New, 8, 4}
	sha512Blocks = blocks{1, sha512.New, 8, 8}
	sha1Blocks   = blocks{2, sha1.New, 5, 4}
	md5Blocks    = blocks{3, md5.New, 4, 4}
)

// swap copies words to the other byte order.
func (b *blocks) swap(to, from []byte) {
	for i := 0; i < b.words*b.wordSize; i += b.wordSize {
		copy(to[i:i+b.wordSize], from[i:])
		slices.Reverse(to[i : i+b.wordSize])
	}
}

func (b *blocks) run(u *Unit, f *frame) int {
	const magic = 4
	chain, data := f.bytes(f.word(0), uint64(b.words*b.wordSize)), f.slice(1)
	if f.badAddress {
		return 0
	}
	// None of these hashes fails to marshal itself, or to take back what it gave.
	r := &u.hashes[b.index]
	if r.hash == nil {
		r.hash = b.new().(marshalledHash)
		r.state, _ = r.hash.AppendBinary(nil)
	}
	b.swap(r.state[magic:], chain)
	_ = r.hash.UnmarshalBinary(r.state)
	r.hash.Write(data[:len(data)-len(data)%r.hash.BlockSize()])
	r.after, _ = r.hash.AppendBinary(r.after[:0])
	b.swap(chain, r.after[magic:])
	return fuelFor(len(data), 8)
}

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// crc32Update is slicingUpdate(crc, tables, data). Entry 128 of the first table is the polynomial.
func crc32Update(_ *Unit, f *frame) int {
	polynomial, data := f.bytes(f.word(1)+4*128, 4), f.slice(2)
	if f.badAddress {
		return 0
	}
	table := crc32.IEEETable
	switch binary.LittleEndian.Uint32(polynomial) {
	case crc32.IEEE:
	case crc32.Castagnoli:
		table = castagnoli()
	default:
		return 0
	}
	f.setWord(5, uint64(crc32.Update(uint32(f.word(0)), table, data)))
	return fuelFor(len(data), 64)
}
