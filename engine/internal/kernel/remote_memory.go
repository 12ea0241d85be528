package kernel

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// maxViewed bounds the memory of a native program that one call can have views of.
const maxViewed = 256 << 20

// remoteMemory is the Memory of the native thread whose call is in progress. That is in another process of the host, so
// a view is a copy, and a change to it has to be sent back.
type remoteMemory struct {
	task  amd64.Task
	space *addressSpace
	cost  *cpuCost

	// views are those that the call has been given, whose sizes add up to viewed. The latest are in the used part of scratch.
	views        []amd64.Span
	scratch      []byte
	used, viewed int

	// text is the string at textAddr, which the call has read already, or which stands in for the one that is there.
	text     string
	textAddr uint64
}

func (r *remoteMemory) begin(t *Thread) {
	*r = remoteMemory{task: t.task, space: t.process.native.space, cost: &t.process.cost, views: r.views[:0], scratch: r.scratch}
}

func (r *remoteMemory) view(addr, size uint64, protection int) ([]byte, linux.Errno) {
	n := int(min(size, uint64(maxViewed-r.viewed)))
	switch {
	case size == 0:
		return nil, 0
	case n == 0:
		return nil, linux.ENOMEM
	case !r.space.covers(addr, uint64(n), protection):
		return nil, linux.EFAULT
	case r.used+n > len(r.scratch):
		r.scratch, r.used = make([]byte, min(max(n, 2*len(r.scratch), 64<<10), maxViewed)), 0
	}
	b := r.scratch[r.used:][:n:n]
	r.views, r.used, r.viewed = append(r.views, amd64.Span{Addr: addr, Data: b}), r.used+n, r.viewed+n
	return b, 0
}

func (r *remoteMemory) room(addr, size uint64) ([]byte, linux.Errno) {
	return r.view(addr, size, amd64.Write)
}

func (r *remoteMemory) bytes(addr, size uint64) ([]byte, linux.Errno) {
	b, errno := r.view(addr, size, amd64.Read)
	if r.cost.addBytes(len(b)); len(b) > 0 && !r.task.Read(addr, b) {
		return nil, linux.EFAULT
	}
	return b, errno
}

func (r *remoteMemory) filled(b []byte) {
	if len(b) == 0 {
		return
	}
	for _, v := range slices.Backward(r.views) {
		if at := uintptr(unsafe.Pointer(&b[0])) - uintptr(unsafe.Pointer(&v.Data[0])); at < uintptr(len(v.Data)) {
			_ = r.put(v.Addr+uint64(at), b) // It fails only for a view that was not asked for as room, and may be read-only.
			return
		}
	}
}

func (r *remoteMemory) put(addr uint64, data []byte) linux.Errno {
	if len(data) > 0 && (!r.space.covers(addr, uint64(len(data)), amd64.Write) || !r.task.Write(amd64.Span{Addr: addr, Data: data})) {
		return linux.EFAULT
	}
	return 0
}

func (r *remoteMemory) boundedString(addr uint64, limit int) (string, linux.Errno) {
	if addr == r.textAddr && addr != 0 {
		return r.text, 0
	}
	var text []byte
	for chunk := 256; len(text) < limit; chunk = disk.PageSize {
		at := addr + uint64(len(text))
		b, errno := r.bytes(at, uint64(min(chunk, limit-len(text), int(disk.PageSize-at%disk.PageSize))))
		if errno != 0 {
			return "", errno
		}
		if head, _, ended := bytes.Cut(b, []byte{0}); ended {
			r.text, r.textAddr = string(text)+string(head), addr
			return r.text, 0
		}
		text = append(text, b...)
	}
	return "", linux.ENAMETOOLONG
}
