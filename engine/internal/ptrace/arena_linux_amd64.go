package ptrace

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/seedfall/seedfall/engine/internal/amd64"
)

// arena is one sparse file in memory that holds all Pages, each in a slot of its own. Every task inherits it, so none ever
// needs to be handed a descriptor.
type arena struct {
	fd int
	// failure is the first error of any Pages. They may serve several worlds, so it fails every Tracer.
	failure atomic.Pointer[error]

	mu sync.Mutex
	// free has the slots below end that are not in use.
	free []int64
	end  int64
}

const (
	arenaSize = 1 << 62
	slotSize  = 2 * amd64.MaxPages
)

var theArena = sync.OnceValues(func() (*arena, error) {
	fd, err := unix.MemfdCreate("seedfall", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return &arena{fd: fd}, unix.Ftruncate(fd, arenaSize)
})

func (a *arena) note(err error) {
	if err != nil {
		a.failure.CompareAndSwap(nil, &err)
	}
}

// pages is an amd64.Pages.
type pages struct {
	arena *arena
	start int64
}

// NewPages implements amd64.Platform.
func (t *Tracer) NewPages() amd64.Pages {
	a := t.arena
	a.mu.Lock()
	defer a.mu.Unlock()
	p := &pages{a, a.end}
	switch last := len(a.free) - 1; {
	case last >= 0:
		p.start, a.free = a.free[last], a.free[:last]
	case a.end == arenaSize:
		a.note(errors.New("too many shared mappings"))
	default:
		a.end += slotSize
	}
	return p
}

// each repeats a read or a write until it is whole.
func (p *pages) each(move func(int, []byte, int64) (int, error), b []byte, offset int64) {
	for len(b) > 0 {
		n, err := move(p.arena.fd, b, p.start+offset)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			p.arena.note(errors.Join(err, io.ErrNoProgress))
			return
		}
		b, offset = b[n:], offset+int64(n)
	}
}

func (p *pages) ReadAt(into []byte, offset int64)  { p.each(unix.Pread, into, offset) }
func (p *pages) WriteAt(data []byte, offset int64) { p.each(unix.Pwrite, data, offset) }

func (p *pages) Clear(offset, size int64) {
	p.arena.note(unix.Fallocate(p.arena.fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, p.start+offset, size))
}

func (p *pages) NextData(offset int64) int64 {
	at, err := unix.Seek(p.arena.fd, p.start+offset, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		return slotSize
	}
	return max(at-p.start, offset)
}

func (p *pages) Free() {
	p.Clear(0, slotSize)
	p.arena.mu.Lock()
	defer p.arena.mu.Unlock()
	p.arena.free = append(p.arena.free, p.start)
}
