package intrinsic

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"slices"
)

// The layout of a guest's GCM, whose round keys start with the key itself, and the only sizes that are served.
const (
	gcmRounds, gcmKey, gcmTagSize, gcmSize = 0, 8, 496, 504
	nonceSize, tagSize                     = 12, 16
)

type keyedCipher struct {
	// words is the key as the guest holds it.
	words []byte
	aead  cipher.AEAD
}

// gcmArguments reads (out, gcm, nonce, text, additionalData). aead is nil if the call is to be declined.
func (u *Unit) gcmArguments(f *frame) (aead cipher.AEAD, out, nonce, text, additional []byte) {
	gcm := f.bytes(f.word(3), gcmSize)
	out, nonce, text, additional = f.slice(0), f.slice(4), f.slice(7), f.slice(10)
	if f.badAddress || len(nonce) != nonceSize || binary.LittleEndian.Uint64(gcm[gcmTagSize:]) != tagSize {
		return nil, nil, nil, nil, nil
	}
	if rounds := binary.LittleEndian.Uint64(gcm[gcmRounds:]); rounds == 10 || rounds == 12 || rounds == 14 {
		aead = u.cipher(gcm[gcmKey : gcmKey+4*(rounds-6)])
	}
	return aead, out, nonce, text, additional
}

func (u *Unit) cipher(words []byte) cipher.AEAD {
	slot := &u.ciphers[int(words[0])%len(u.ciphers)]
	if !bytes.Equal(slot.words, words) {
		key := slices.Clone(words)
		for word := range slices.Chunk(key, 4) {
			slices.Reverse(word)
		}
		block, _ := aes.NewCipher(key) // Its size is one of the three.
		slot.aead, _ = cipher.NewGCM(block)
		slot.words = slices.Clone(words)
	}
	return slot.aead
}

// maxText bounds the scratch space, which is needed as the host's cipher panics on buffers that overlap.
const maxText = 16 << 20

func gcmSeal(u *Unit, f *frame) int {
	aead, out, nonce, text, additional := u.gcmArguments(f)
	if aead == nil || len(text) > maxText || len(out) != len(text)+tagSize {
		return 0
	}
	u.scratch = aead.Seal(u.scratch[:0], nonce, text, additional)
	copy(out, u.scratch)
	return fuelFor(len(text)+len(additional), 16)
}

// gcmOpen declines a message that fails authentication, so that the guest's own code runs and makes the error.
func gcmOpen(u *Unit, f *frame) int {
	aead, out, nonce, text, additional := u.gcmArguments(f)
	if aead == nil || len(text) > maxText || len(out) != len(text)-tagSize {
		return 0
	}
	plain, err := aead.Open(u.scratch[:0], nonce, text, additional)
	if err != nil {
		return 0
	}
	u.scratch = plain
	copy(out, plain)
	f.setWord(13, 0)
	f.setWord(14, 0)
	return fuelFor(len(text)+len(additional), 16)
}
