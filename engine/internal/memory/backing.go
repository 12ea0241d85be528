package memory

import (
	"os"
	"sync"
)

// minBackedBytes is the size from which mapping a program's data again is quicker than copying it.
const minBackedBytes = 2 << 20

// backing is a file that holds a program's data, most of which no process writes. Where the host cannot say which pages were
// written, mapping the file again resets them all, and costs only those that the next process touches.
type backing struct {
	size uint64
	// file is nil if the host cannot map one. It is made when first needed, and closed by the collector.
	file func() *os.File
}

func newBacking(chunks []*chunk) backing {
	size := uint64(len(chunks)) * chunkSize &^ (PageSize - 1)
	if size < minBackedBytes {
		return backing{}
	}
	return backing{size, sync.OnceValue(func() *os.File {
		f, err := unnamedFile()
		for i := uint64(0); i < size/chunkSize && err == nil; i++ {
			if chunks[i] == nil {
				_, err = f.Write(zeros[:])
			} else {
				_, err = f.Write(chunks[i][:])
			}
		}
		if err != nil {
			return nil // Copying does as well.
		}
		return f
	})}
}

// remap resets the start of the Space to an Image's, if that is quicker than copying, and returns how far.
func (s *Space) remap(image *Image) uint64 {
	b := &image.backing
	if s.tracksWrites || b.size == 0 || b.size > s.accessible || b.file() == nil {
		return 0
	}
	s.check(mapPrivately(s.buffer[:b.size], b.file()))
	return b.size
}
