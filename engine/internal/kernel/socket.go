package kernel

import (
	"maps"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file has the calls that make, connect and close sockets. What they do is package network's business.

// Address families, types and protocols.
const (
	afUnspec  = 0
	afUnix    = 1
	afInet    = 2
	afInet6   = 10
	afNetlink = 16
	afPacket  = 17

	sockStream    = 1
	sockDatagram  = 2
	sockRaw       = 3
	sockSeqPacket = 5

	protoTCP = 6
	protoUDP = 17
)

// socket is a file that the network holds: a socket, or one end of a pipe.
type socket struct {
	id               network.ID
	kind             network.Kind
	family, sockType int
	// peer is what the trace calls the other end. It is empty if there is none yet.
	peer string
	tap  tap
	// inode is the file that bind made, or 0.
	inode disk.Ino
	// networkAllowed exempts it from Env.NoNet. Package sim asks for that for its own sockets.
	networkAllowed bool

	receiveTimeout, sendTimeout plan.Duration
	header                      headerOptions
	// hints are the options that change nothing, in the order of socketHints.
	hints [len(socketHints)]int32
	// waiting has the blocking calls that have something to remember, by goroutine.
	waiting map[socketCaller]socketWait
}

func init() {
	register("socket", sysSocket)
	registerSocket("bind", sysBind)
	registerSocket("connect", sysConnect)
	registerSocket("accept", func(p *Process, d *description, s *socket, a *Args) (int64, linux.Errno) {
		return sysAccept4(p, d, s, &Args{a[0], a[1], a[2]})
	})
	registerSocket("accept4", sysAccept4)
	registerSocket("shutdown", sysShutdown)
	registerSocket("listen", func(p *Process, _ *description, s *socket, a *Args) (int64, linux.Errno) {
		if refusesNet(p.Host, s) {
			return 0, linux.ENOSYS
		}
		errno := p.Host.net().Listen(s.id, a.int(1))
		if errno == 0 {
			p.Host.traceNet(trace.TypeListen, p.Host.describe(p.Host.net().Info(s.id).Local))
		}
		return 0, errno
	})
	registerSocket("getsockname", func(p *Process, _ *description, s *socket, a *Args) (int64, linux.Errno) {
		local := p.Host.net().Info(s.id).Local
		if s.family == afNetlink {
			return 0, p.Memory.storeSized(a[1], a[2], netlinkAddress(s.netlinkPort()))
		}
		return 0, storeAddress(p.Memory, s, local, a[1], a[2])
	})
	registerSocket("getpeername", func(p *Process, _ *description, s *socket, a *Args) (int64, linux.Errno) {
		info := p.Host.net().Info(s.id)
		if !info.Connected {
			return 0, linux.ENOTCONN
		}
		return 0, storeAddress(p.Memory, s, info.Remote, a[1], a[2])
	})
}

// socketHandler serves a call whose first argument is a socket.
type socketHandler func(p *Process, d *description, s *socket, a *Args) (int64, linux.Errno)

func registerSocket(name string, h socketHandler) {
	register(name, func(p *Process, a *Args) (int64, linux.Errno) {
		d, errno := p.fds.get(a.int(0))
		if errno != 0 {
			return 0, errno
		}
		s, ok := d.file.(*socket)
		if !ok || s.kind.IsPipe() {
			return 0, linux.ENOTSOCK
		}
		return h(p, d, s, a)
	})
}

// net returns the network, at the time of the call in progress.
func (h *Host) net() *network.Network {
	h.Env.Net.SetTime(h.Env.Now)
	return h.Env.Net
}

func (h *Host) traceNet(event trace.Type, address string) {
	h.Record(trace.Fields{Type: event, Address: address})
}

func (s *socket) key() waitKey { return waitKey{waitSocket, uint64(s.id)} }

// newSocket checks the arguments of socket(2), and returns a socket with no id and the flags to install it with.
func newSocket(h *Host, a *Args) (socket, int, linux.Errno) {
	const typeBits = 0xf
	s := socket{family: a.int(0), sockType: a.int(1) & typeBits, header: defaultHeaderOptions, hints: defaultSocketHints}
	flags, protocol := a.int(1)&^typeBits, a.int(2)
	isIP := s.family == afInet || s.family == afInet6
	var errno linux.Errno
	switch {
	case flags&^(oNonblock|oCloexec) != 0:
		errno = linux.EINVAL
	case isIP && s.sockType == sockStream && (protocol == 0 || protocol == protoTCP):
		s.kind = network.TCP
	case isIP && s.sockType == sockDatagram && (protocol == 0 || protocol == protoUDP):
		s.kind = network.UDP
	case isIP && s.sockType == sockRaw, s.family == afPacket:
		h.noteUnsupported("raw sockets")
		errno = linux.EPERM
	case isIP && (s.sockType == sockStream || s.sockType == sockDatagram):
		errno = linux.EPROTONOSUPPORT // such as multipath TCP, which Go's listeners try first
	case s.family == afUnix && protocol != 0 && protocol != afUnix:
		errno = linux.EPROTONOSUPPORT
	case s.family == afUnix && s.sockType == sockStream:
		s.kind = network.UnixStream
	case s.family == afUnix && s.sockType == sockDatagram:
		s.kind = network.UnixDatagram
	case s.family == afUnix && s.sockType == sockSeqPacket:
		s.kind = network.UnixPacket
	case s.family == afNetlink && protocol != netlinkRoute:
		h.noteUnsupported("netlink, other than NETLINK_ROUTE")
		errno = linux.EPROTONOSUPPORT
	case s.family == afNetlink && (s.sockType == sockRaw || s.sockType == sockDatagram):
		s.kind = network.Mailbox
	case isIP || s.family == afUnix || s.family == afNetlink:
		errno = linux.ESOCKTNOSUPPORT
	default:
		errno = linux.EAFNOSUPPORT
	}
	return s, flags | oReadWrite, errno
}

func sysSocket(p *Process, a *Args) (int64, linux.Errno) {
	s, flags, errno := newSocket(p.Host, a)
	if errno != 0 {
		return 0, errno
	}
	if s.id, errno = p.Host.net().Open(p.Host.Index, s.kind, s.family == afInet6); errno != 0 {
		return 0, errno
	}
	s.networkAllowed = p.native != nil
	return install(p, &s, flags, s.key())
}

func sysBind(p *Process, _ *description, s *socket, a *Args) (int64, linux.Errno) {
	address, errno := loadAddress(p.Memory, s, a[1], a.int(2))
	switch {
	case errno != 0 || s.family == afNetlink:
		return 0, errno
	case s.kind.IsIP() && !address.IP.IsValid():
		return 0, linux.EAFNOSUPPORT
	case s.kind == network.UDP && refusesNet(p.Host, s):
		return 0, linux.ENOSYS
	case isSocketPath(address.Name):
		if p.Host.net().Info(s.id).Local.Name != "" {
			return 0, linux.EINVAL
		}
		if errno = createSocketFile(p, s, address.Name); errno != 0 {
			return 0, errno
		}
		address.Inode = uint64(s.inode)
	}
	if errno = p.Host.net().Bind(s.id, address); errno == linux.EADDRINUSE && s.kind.IsIP() && address.IP.Port() == 0 {
		p.cost.add(portSearchCost)
	}
	return 0, errno
}

// portSearchCost is the time that it takes to find that every port is in use.
const portSearchCost = plan.Millisecond

func sysConnect(p *Process, d *description, s *socket, a *Args) (int64, linux.Errno) {
	wait, resumed := s.resume(p, s.sendTimeout)
	to, errno := loadDestination(p, s, a[1], a.int(2))
	if errno != 0 || s.family == afNetlink {
		return 0, errno
	}
	// Package sim's sockets are of no use unless package net may look up names for them.
	isLookup := s.kind == network.UDP && to.IP == network.Resolver && p.Host.Env.Net.ServesNames()
	if !isLookup && refusesNet(p.Host, s) {
		return 0, linux.ENOSYS
	}
	errno = p.Host.net().Connect(s.id, to)
	switch {
	case errno == linux.EINPROGRESS || errno == 0 && s.kind != network.TCP:
		s.watchConnect(p.Host)
		if s.peer = p.Host.describe(to); s.kind != network.UDP && s.peer != "" {
			p.Host.Record(trace.Fields{Type: trace.TypeConnect, Address: s.peer, Number: int64(p.Host.net().Info(s.id).Local.IP.Port())})
		}
	case errno == linux.EADDRNOTAVAIL || errno == linux.EAGAIN && s.kind == network.UDP:
		p.cost.add(portSearchCost)
	case s.kind == network.TCP && errno != linux.EALREADY:
		s.traceError(p, errno)
	}
	pending := errno == linux.EINPROGRESS || errno == linux.EALREADY || errno == linux.EAGAIN && s.family == afUnix
	switch {
	case pending && d.blocks() && !wait.isOver(p.Host.Env.Now):
		return s.await(p, wait)
	case resumed && errno == linux.EALREADY:
		return 0, linux.EINPROGRESS
	}
	return 0, errno
}

func sysAccept4(p *Process, d *description, s *socket, a *Args) (int64, linux.Errno) {
	wait, _ := s.resume(p, s.receiveTimeout)
	flags := a.int(3)
	switch {
	case flags&^(oNonblock|oCloexec) != 0:
		return 0, linux.EINVAL
	case p.fds.full(p.limits.descriptors(), &p.cost):
		return 0, linux.EMFILE // and the connection goes on waiting
	case p.fds.refusal(true) != 0:
		return 0, p.fds.refusal(true)
	}
	id, errno := p.Host.net().Accept(s.id)
	if errno == linux.EAGAIN && d.blocks() && !wait.isOver(p.Host.Env.Now) {
		return s.await(p, wait)
	}
	if errno != 0 {
		return 0, errno
	}
	info := p.Host.net().Info(id)
	accepted := *s
	accepted.id, accepted.inode, accepted.waiting = id, 0, nil
	accepted.watchAccepted(p.Host)
	if accepted.peer = p.Host.describe(info.Remote); s.kind != network.TCP {
		accepted.peer = "a client of " + p.Host.describe(info.Local)
	}
	p.Host.traceNet(trace.TypeAccept, accepted.peer)
	if a[1] != 0 {
		if errno := storeAddress(p.Memory, s, info.Remote, a[1], a[2]); errno != 0 {
			accepted.close(p, nil)
			return 0, errno
		}
	}
	return install(p, &accepted, flags|oReadWrite, accepted.key())
}

func sysShutdown(p *Process, _ *description, s *socket, a *Args) (int64, linux.Errno) {
	const shutRead, shutWrite, shutBoth = 0, 1, 2
	how := a.int(1)
	if how < shutRead || how > shutBoth {
		return 0, linux.EINVAL
	}
	errno := p.Host.net().Shutdown(s.id, how != shutWrite, how != shutRead)
	if errno == 0 && how != shutRead && s.peer != "" {
		p.Host.traceNet(trace.TypeShutdown, s.peer)
	}
	return 0, errno
}

// sysClose first waits for a connection that has SO_LINGER to be acknowledged, even if it does not block.
func sysClose(p *Process, a *Args) (int64, linux.Errno) {
	if d, errno := p.fds.get(a.int(0)); errno == 0 && d.refs == 1 {
		if s, ok := d.file.(*socket); ok && p.Host.net().Linger(s.id) == linux.EAGAIN {
			if wait, _ := s.resume(p, p.Host.net().Options(s.id).LingerTime); !wait.isOver(p.Host.Env.Now) && !p.thread.interrupted() {
				return s.await(p, wait)
			}
		}
	}
	return 0, closeDescriptor(p, a.int(0))
}

func (s *socket) close(p *Process, _ *description) {
	p.waits.countSuspended(-len(s.waiting))
	if s.inode != 0 {
		p.Host.Disk.Release(s.inode)
	}
	if s.tap.connection != 0 {
		s.watchClose(p.Host)
	}
	defer dropParcels(p)
	net := p.Host.net()
	switch {
	case !net.IsOpen(s.id):
		return // the power is off
	case net.CloseResets(s.id):
		p.Host.traceNet(trace.TypeAbort, s.peer)
	case s.peer != "" && s.kind != network.UDP:
		p.Host.traceNet(trace.TypeClose, s.peer)
	}
	net.Close(s.id)
}

// traceError records an error that tells of what happened at the other end.
func (s *socket) traceError(p *Process, errno linux.Errno) {
	switch {
	case s.peer == "":
	case errno == linux.ECONNRESET:
		p.Host.traceNet(trace.TypeReset, s.peer)
	case errno == linux.ECONNREFUSED:
		p.Host.traceNet(trace.TypeRefused, s.peer)
	case errno == linux.ETIMEDOUT:
		p.Host.traceNet(trace.TypeTimedOut, s.peer)
	case errno == linux.EPIPE:
		p.Host.traceNet(trace.TypeBrokenPipe, s.peer)
	}
}

func (s *socket) stat(*Process) stat {
	const socketMode, pipeMode = 0o140777, 0o010600
	st := stat{Dev: 8, Ino: uint64(s.id) >> 32, Mode: socketMode, Nlink: 1, Blksize: 4096}
	if s.kind.IsPipe() {
		st.Mode = pipeMode
	}
	return st
}

func (s *socket) ioctl(p *Process, _ *description, request, arg uint64) (int64, linux.Errno) {
	switch request {
	case ioctlInputQueue:
		return 0, store(p.Memory, arg, int32(p.Host.net().Available(s.id)))
	case ioctlOutputQueue:
		return 0, store(p.Memory, arg, int32(p.Host.net().Info(s.id).Unacknowledged))
	}
	return 0, linux.ENOTTY
}

func (s *socket) clone() file {
	c := *s
	c.waiting = maps.Clone(s.waiting)
	return &c
}

// refusesNet reports whether Env.NoNet keeps a socket off the network, and records that as unsupported.
func refusesNet(h *Host, s *socket) bool {
	if !h.Env.NoNet || !s.kind.IsIP() || s.networkAllowed {
		return false
	}
	h.noteUnsupported("package net, with net_overlay = False")
	return true
}

// AllowNetwork lets a socket reach the network whatever Env.NoNet says.
func (p *Process) AllowNetwork(fd int) {
	if d, errno := p.fds.get(fd); errno == 0 {
		if s, ok := d.file.(*socket); ok {
			s.networkAllowed = true
		}
	}
}
