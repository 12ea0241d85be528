package kernel

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/memory"
)

const (
	pathMax = 4096
	iovMax  = 1024
	// maxGathered bounds the copy that gather makes, and so what writev writes at once.
	maxGathered = 16 << 20
)

// Memory reads and writes a guest's memory, and checks every address. A bad one gives EFAULT.
type Memory struct {
	// Space is nil in a clone, until whatever runs the clone sets it.
	Space *memory.Space
	// remote takes its place for a native program.
	remote *remoteMemory
}

// room is bytes for memory that the call only writes. What it holds at first means nothing.
func (m Memory) room(addr, size uint64) ([]byte, linux.Errno) {
	if m.remote != nil {
		return m.remote.room(addr, size)
	}
	return m.bytes(addr, size)
}

// filled must follow any change to a view, with the part that was changed. It ignores a slice that is of no view.
func (m Memory) filled(b []byte) {
	if m.remote != nil {
		m.remote.filled(b)
	}
}

// put writes some bytes.
func (m Memory) put(addr uint64, data []byte) linux.Errno {
	if m.remote != nil {
		return m.remote.put(addr, data)
	}
	b, errno := m.bytes(addr, uint64(len(data)))
	copy(b, data)
	return errno
}

// bytes returns a view of the guest's memory, valid until the call returns. A huge one may be cut short.
func (m Memory) bytes(addr, size uint64) ([]byte, linux.Errno) {
	if m.remote != nil {
		return m.remote.bytes(addr, size)
	}
	b, ok := m.Space.Bytes(addr, size)
	if !ok {
		return nil, linux.EFAULT
	}
	return b, 0
}

// cString reads a string that ends in NUL, such as a path.
func (m Memory) cString(addr uint64) (string, linux.Errno) {
	return m.boundedString(addr, pathMax)
}

// boundedString is cString for one that takes at most limit bytes with its NUL.
func (m Memory) boundedString(addr uint64, limit int) (string, linux.Errno) {
	if m.remote != nil {
		return m.remote.boundedString(addr, limit)
	}
	b, _ := m.Space.Bytes(addr, min(m.Space.Extent(addr), uint64(limit)))
	if end := bytes.IndexByte(b, 0); end >= 0 {
		return string(b[:end]), 0
	}
	if len(b) == limit {
		return "", linux.ENAMETOOLONG
	}
	return "", linux.EFAULT
}

// iovec is struct iovec.
type iovec struct{ Base, Len uint64 }

// vectors returns the room that count iovecs at addr name, and its total size.
func (m Memory) vectors(addr, count uint64) (buffers [][]byte, total int, errno linux.Errno) {
	return m.eachVector(addr, count, Memory.room)
}

func (m Memory) eachVector(addr, count uint64, view func(Memory, uint64, uint64) ([]byte, linux.Errno)) (buffers [][]byte, total int, errno linux.Errno) {
	const size = int(unsafe.Sizeof(iovec{}))
	if count > iovMax {
		return nil, 0, linux.EINVAL
	}
	list, errno := m.bytes(addr, count*uint64(size))
	if errno != 0 && count > 0 {
		return nil, 0, errno
	}
	for raw := range slices.Chunk(list, size) {
		var v iovec
		copy(bytesOf(&v), raw)
		b, errno := view(m, v.Base, v.Len)
		if errno != 0 {
			return nil, 0, errno
		}
		if buffers, total = append(buffers, b), total+len(b); uint64(len(b)) < v.Len {
			break
		}
	}
	return buffers, total, 0
}

// gather joins the buffers that count iovecs at addr name, up to maxGathered bytes.
func (m Memory) gather(addr, count uint64, cost *cpuCost) ([]byte, linux.Errno) {
	buffers, total, errno := m.eachVector(addr, count, Memory.bytes)
	if len(buffers) == 1 {
		return buffers[0], 0
	}
	joined := make([]byte, min(total, maxGathered))
	rest := joined
	for _, b := range buffers {
		rest = rest[copy(rest, b):]
	}
	cost.addBytes(len(joined))
	return joined, errno
}

// storeSized writes as much of value as the int at sizeAddr allows, and sets that int to the whole size of value.
func (m Memory) storeSized(addr, sizeAddr uint64, value []byte) linux.Errno {
	size, errno := load[int32](m, sizeAddr)
	switch {
	case errno != 0:
		return errno
	case size < 0:
		return linux.EINVAL
	}
	if errno := m.put(addr, value[:min(int(size), len(value))]); errno != 0 {
		return errno
	}
	return store(m, sizeAddr, int32(len(value)))
}

// load reads a C struct or integer. T must hold only integers, and spell out its padding. wazero compiles only for
// little-endian hosts, so T has the same layout on the host as in the guest.
func load[T any](m Memory, addr uint64) (T, linux.Errno) {
	var value T
	b, errno := m.bytes(addr, uint64(unsafe.Sizeof(value)))
	copy(bytesOf(&value), b)
	return value, errno
}

// store writes a C struct or integer, under the same rules as load.
func store[T any](m Memory, addr uint64, value T) linux.Errno {
	b, errno := m.room(addr, uint64(unsafe.Sizeof(value)))
	copy(b, bytesOf(&value))
	m.filled(b)
	return errno
}

// storeIfAsked is store for an address that may be NULL.
func storeIfAsked[T any](m Memory, addr uint64, value T) linux.Errno {
	if addr == 0 {
		return 0
	}
	return store(m, addr, value)
}

func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// cInts encodes values as an array of C ints.
func cInts(values ...int) (b []byte) {
	for _, value := range values {
		b = binary.LittleEndian.AppendUint32(b, uint32(value))
	}
	return b
}

func cBool(b bool) int {
	if b {
		return 1
	}
	return 0
}
