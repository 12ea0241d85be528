package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
)

// This file has the calls that make two connected descriptors.

func init() {
	register("socketpair", sysSocketpair)
	register("pipe2", sysPipe2)
}

func sysSocketpair(p *Process, a *Args) (int64, linux.Errno) {
	s, flags, errno := newSocket(p.Host, a)
	switch {
	case errno != 0:
		return 0, errno
	case s.family != afUnix:
		return 0, linux.EOPNOTSUPP
	}
	return 0, installPair(p, [2]socket{s, s}, [2]int{flags, flags}, a[3])
}

func sysPipe2(p *Process, a *Args) (int64, linux.Errno) {
	flags := a.int(1)
	if flags&^(oNonblock|oCloexec) != 0 {
		return 0, linux.EINVAL
	}
	ends := [2]socket{{kind: network.PipeReader}, {kind: network.PipeWriter}}
	return 0, installPair(p, ends, [2]int{flags | oReadOnly, flags | oWriteOnly}, a[0])
}

// installPair connects two ends, and stores their descriptors at addr.
func installPair(p *Process, ends [2]socket, flags [2]int, addr uint64) linux.Errno {
	_, errno := load[[2]int32](p.Memory, addr)
	if errno != 0 {
		return errno
	}
	a, b := &ends[0], &ends[1]
	if a.id, b.id, errno = p.Host.net().Pair(p.Host.Index, a.kind); errno != 0 {
		return linux.ENFILE
	}
	first, errno := install(p, a, flags[0], a.key())
	if errno != 0 {
		p.Host.net().Close(b.id)
		return errno
	}
	second, errno := install(p, b, flags[1], b.key())
	if errno != 0 {
		closeDescriptor(p, int(first))
		return errno
	}
	return store(p.Memory, addr, [2]int32{int32(first), int32(second)})
}
