package main

import (
	"bytes"
	"crypto"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/md5"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
	"hash/crc32"
	"hash/fnv"
	"math/big"
	"slices"
)

// These cases cover what the engine does in a guest's stead. The native run vouches for the expected sums.

func pattern(size int) []byte {
	b := make([]byte, size)
	for i := range b {
		b[i] = byte(i*i>>3 + i)
	}
	return b
}

// sumOf condenses what a case writes with a hash that has no intrinsic.
func sumOf(write func(hash.Hash)) string {
	sum := fnv.New64a()
	write(sum)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func init() {
	add("intrinsic/hashes", func() {
		equal(sumOf(func(sum hash.Hash) {
			for _, h := range []hash.Hash{
				sha256.New(), sha256.New224(), sha512.New(), sha512.New384(), sha1.New(), md5.New(),
				crc32.NewIEEE(), crc32.New(crc32.MakeTable(crc32.Castagnoli)), crc32.New(crc32.MakeTable(crc32.Koopman)),
			} {
				for size := 0; size < 5000; size += 1 + size/8 {
					h.Write(pattern(size))
					sum.Write(h.Sum(nil))
				}
			}
		}), "0caf7370b570e072")
	})
	add("intrinsic/gcm", func() {
		equal(sumOf(func(sum hash.Hash) {
			for _, keySize := range []int{16, 24, 32} {
				block := must(aes.NewCipher(pattern(keySize + 9)[9:]))
				for _, gcm := range []cipher.AEAD{
					must(cipher.NewGCM(block)), must(cipher.NewGCMWithNonceSize(block, 7)), must(cipher.NewGCMWithTagSize(block, 12)),
				} {
					for _, size := range []int{0, 1, 16, 100, 4097} {
						nonce, text := pattern(gcm.NonceSize()), pattern(size + gcm.Overhead())[:size]
						sealed := gcm.Seal(text[:0], nonce, text, nonce[:size%5])
						sum.Write(sealed)
						assert(bytes.Equal(must(gcm.Open(nil, nonce, sealed, nonce[:size%5])), pattern(size)), "it opens")
						sealed[0]++
						assert(errOf(gcm.Open(nil, nonce, sealed, nonce[:size%5])) != nil, "a forgery does not")
					}
				}
			}
		}), "0cc459edb543dc2d")
	})
	add("intrinsic/big", func() {
		equal(sumOf(func(sum hash.Hash) {
			x, modulus := new(big.Int).SetBytes(pattern(300)), new(big.Int).SetBytes(bytes.Repeat([]byte{0xff}, 200))
			sum.Write(new(big.Int).Mul(x, modulus).Bytes())
			sum.Write(new(big.Int).Exp(x, big.NewInt(1<<62+5), modulus).Bytes())
		}), "02935b790fc55550")
	})
	add("intrinsic/exp", func() {
		for _, size := range []int{9, 16, 129, 256} {
			m := new(big.Int).SetBit(new(big.Int).SetBytes(pattern(size + 1)[1:]), 0, 1)
			for _, x := range []*big.Int{big.NewInt(2), m, new(big.Int).Add(m, big.NewInt(1)), new(big.Int).SetBytes(pattern(2 * size))} {
				// An exponent of one word takes another path.
				const half = 1<<62 + 5
				twice := new(big.Int).Exp(new(big.Int).Exp(x, big.NewInt(half), m), big.NewInt(half), m)
				equal(new(big.Int).Exp(x, new(big.Int).Mul(big.NewInt(half), big.NewInt(half)), m).Bytes(), twice.Bytes())
			}
		}
	})
	add("intrinsic/rsa", func() {
		key, digest := must(rsa.GenerateKey(rand.Reader, 1024)), sha256.Sum256(nil)
		signature := must(rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:]))
		assert(rsa.VerifyPKCS1v15(&key.PublicKey, crypto.SHA256, digest[:], signature) == nil, "it verifies")
	})
	add("intrinsic/curves", func() {
		equal(sumOf(func(sum hash.Hash) {
			for _, curve := range []ecdh.Curve{ecdh.X25519(), ecdh.P256()} {
				for i := range 5 {
					a, b := must(curve.NewPrivateKey(pattern(33 + i)[1+i:])), must(curve.NewPrivateKey(pattern(40 + i)[8+i:]))
					sum.Write(a.PublicKey().Bytes())
					sum.Write(must(a.ECDH(b.PublicKey())))
				}
			}
		}), "a2bfbf77c27dfa5d")
		lowOrder := must(ecdh.X25519().NewPublicKey(make([]byte, 32)))
		assert(errOf(must(ecdh.X25519().NewPrivateKey(pattern(32))).ECDH(lowOrder)) != nil, "a point of low order is refused")
		key, digest := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), sha256.Sum256(nil)
		signature := must(ecdsa.SignASN1(rand.Reader, key, digest[:]))
		assert(ecdsa.VerifyASN1(&key.PublicKey, digest[:], signature), "it verifies")
		assert(!ecdsa.VerifyASN1(&key.PublicKey, digest[1:], signature), "another digest does not")
	})
	add("intrinsic/search", func() {
		for size := 0; size < 800; size += 1 + size/40*50 {
			for at := range size {
				plain := bytes.Repeat([]byte{0x81}, size)
				marked := slices.Clone(plain)
				marked[at], marked[size-1] = 0x80, 0x80
				equal([]int{bytes.IndexByte(marked, 0x80), bytes.IndexByte(marked[:at], 0x80)}, []int{at, -1})
				equal([]int{bytes.Compare(marked, plain), bytes.Compare(plain, marked), bytes.Compare(marked[:at], plain[:at])}, []int{-1, 1, 0})
				equal([]bool{bytes.Equal(marked, plain), bytes.Equal(marked[:at], plain[:at])}, []bool{false, true})
			}
		}
	})
}
