package memory

import (
	"iter"
	"os"
)

// minBytesToAsk is the size up to which reading a range is quicker than asking the host which of its pages were
// touched.
const minBytesToAsk = 1 << 20

// Touched yields in order, with their addresses, at least those blocks of a range that are not all zeros. Which others
// it yields depends on the host, and must make no difference to the caller. It lets a mapping of gigabytes cost only
// what has been stored into it. block is a power of two that divides addr and size.
func (s *Space) Touched(addr, size, block uint64) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		hostPage := uint64(os.Getpagesize())
		start, end := addr&^(hostPage-1), addr+size
		next := addr
		run := func(from, to uint64) bool {
			for next = max(next, from&^(block-1)); next < min(to, end); next += block {
				if !yield(next, s.buffer[next:next+block:next+block]) {
					return false
				}
			}
			return true
		}
		var backed []byte
		if size > minBytesToAsk && !s.options.Portable {
			backed = backedPages(s.buffer[start:end])
		}
		if backed == nil {
			run(addr, end)
			return
		}
		const stride = 512
		for i := 0; i < len(backed); i++ {
			if i%stride == 0 && i+stride <= len(backed) && string(backed[i:i+stride]) == string(zeros[:stride]) {
				i += stride - 1
			} else if at := start + uint64(i)*hostPage; backed[i] != 0 && !run(at, at+hostPage) {
				return
			}
		}
	}
}
