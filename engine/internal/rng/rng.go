// Package rng is the source of every random choice in a world.
//
// The generator (SplitMix64) is our own and uses only integer arithmetic, so a seed means the same on every
// platform and in every Go release.
package rng

import (
	"encoding/binary"
	"math/bits"
)

// Stream is a sequence of draws. Copying a Stream forks it.
type Stream struct{ state uint64 }

// New returns the stream for one concern, such as ("latency", "a", "b"). Streams with different names are
// independent, so drawing more from one never changes another.
func New(seed uint64, names ...string) Stream {
	state := mix(seed + increment)
	for _, name := range names {
		for i := range len(name) {
			state = mix(state + increment + uint64(name[i]))
		}
		state = mix(^state)
	}
	return Stream{state}
}

const increment = 0x9e3779b97f4a7c15

func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Uint64 draws 64 bits.
func (s *Stream) Uint64() uint64 {
	s.state += increment
	return mix(s.state)
}

// Intn draws from [0, n). n must be positive.
func (s *Stream) Intn(n int) int { return int(s.Between(0, int64(n)-1)) }

// Between draws from [lo, hi].
func (s *Stream) Between(lo, hi int64) int64 {
	offset, _ := bits.Mul64(s.Uint64(), uint64(hi-lo)+1)
	return lo + int64(offset)
}

// Logarithmic draws from [lo, hi], where lo is positive, with each number's chance in inverse proportion to it. So 1 to 10
// is about as likely as 10 to 100.
func (s *Stream) Logarithmic(lo, hi int64) int64 {
	for lo < hi {
		// Choose a doubling of lo and a number within it, and thin the numbers out towards its end.
		start := lo << s.Intn(bits.Len64(uint64(hi/lo)))
		if n := start + s.Between(0, start-1); n >= start && n <= hi && s.Between(1, n) <= start {
			return n
		}
	}
	return lo
}

// Bool tosses a coin.
func (s *Stream) Bool() bool { return s.Uint64()>>63 == 1 }

// Chance is true with probability p. Scaling by a power of two is exact, so no rounding is involved.
func (s *Stream) Chance(p float64) bool { return s.Uint64()>>11 < uint64(p*(1<<53)) }

// Exponential draws the gap between two events of a Poisson process. mean must be below 2^57.
func (s *Stream) Exponential(mean int64) int64 {
	const fraction = 24
	const ln2 = 0xb17217f7d1cf79ab // as a fraction of 2^64

	// -log2 of a uniform draw, one binary digit for each squaring.
	x := s.Uint64() | 1
	zeros := bits.LeadingZeros64(x)
	x <<= zeros
	log := uint64(zeros+1) << fraction
	for digit := uint64(1) << (fraction - 1); digit > 0; digit >>= 1 {
		if x, _ = bits.Mul64(x, x); x>>63 == 1 {
			log -= digit
		} else {
			x <<= 1
		}
	}
	scale, _ := bits.Mul64(log<<(56-fraction), ln2)
	hi, lo := bits.Mul64(scale, uint64(mean))
	return int64(hi<<8 | lo>>56)
}

// Fill overwrites b with random bytes.
func (s *Stream) Fill(b []byte) {
	var word [8]byte
	for len(b) > 0 {
		binary.LittleEndian.PutUint64(word[:], s.Uint64())
		b = b[copy(b, word[:]):]
	}
}

// Shuffle puts items in a random order.
func Shuffle[T any](s *Stream, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := s.Intn(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}
