package kernel

import (
	"hash/crc32"
	"unsafe"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file has the calls that send and receive.

// Flags of send and recv.
const (
	msgOOB          = 0x1
	msgPeek         = 0x2
	msgControlTrunc = 0x8
	msgTrunc        = 0x20
	msgDontWait     = 0x40
	msgWaitAll      = 0x100
	msgErrorQueue   = 0x2000
	msgNoSignal     = 0x4000
)

// msghdr is struct msghdr.
type msghdr struct {
	Name                uint64
	NameLen, _          int32
	Iov, IovLen         uint64
	Control, ControlLen uint64
	Flags, _            int32
}

// mmsghdr is struct mmsghdr.
type mmsghdr struct {
	msghdr
	Len, _ uint32
}

func init() {
	registerSocket("sendto", func(p *Process, d *description, s *socket, a *Args) (int64, linux.Errno) {
		b, errno := p.Memory.bytes(a[1], a[2])
		if errno != 0 {
			return 0, errno
		}
		return s.sendTo(p, d, outgoing{data: b}, a.int(3), a[4], a.int(5))
	})
	registerSocket("recvfrom", sysRecvfrom)
	registerSocket("sendmsg", sysSendmsg)
	registerSocket("recvmsg", sysRecvmsg)
	registerSocket("sendmmsg", repeatForMessages(sysSendmsg))
	registerSocket("recvmmsg", repeatForMessages(sysRecvmsg))
	// This is how Linux says that it cannot splice two files, and Go then copies.
	register("splice", returns(0, linux.EINVAL))
}

func (s *socket) read(p *Process, d *description, b []byte) (int64, linux.Errno) {
	return s.readv(p, d, [][]byte{b})
}

func (s *socket) readv(p *Process, d *description, buffers [][]byte) (int64, linux.Errno) {
	if totalSize(buffers) == 0 {
		return 0, 0
	}
	got, errno := s.receive(p, d, buffers, 0)
	dropDescriptions(p, got.rights)
	return finalResult(got.count, errno)
}

func (s *socket) write(p *Process, d *description, b []byte) (int64, linux.Errno) {
	return finalResult(s.send(p, d, outgoing{data: b}, 0))
}

// finalResult turns an error into a negative value, so that read and write return it as it is. Otherwise they would
// wait on EAGAIN, which from a blocking socket means that its timeout has passed.
func finalResult(n int64, errno linux.Errno) (int64, linux.Errno) { return result(n, errno), 0 }

func totalSize(buffers [][]byte) (total int) {
	for _, b := range buffers {
		total += len(b)
	}
	return total
}

func sysSendmsg(p *Process, d *description, s *socket, a *Args) (int64, linux.Errno) {
	m, errno := load[msghdr](p.Memory, a[1])
	if errno != 0 {
		return 0, errno
	}
	var out outgoing
	switch {
	case m.ControlLen == 0:
	case m.ControlLen > maxControl:
		return 0, linux.ENOBUFS
	case s.kind != network.UDP && s.family != afUnix:
		p.Host.noteUnsupported("control messages on sockets other than UDP and Unix")
		return 0, linux.EOPNOTSUPP
	default:
		if out.control, errno = p.Memory.bytes(m.Control, m.ControlLen); errno != 0 {
			return 0, errno
		}
		p.cost.addBytes(len(out.control))
	}
	if out.data, errno = p.Memory.gather(m.Iov, m.IovLen, &p.cost); errno != 0 {
		return 0, errno
	}
	return s.sendTo(p, d, out, a.int(2), m.Name, int(m.NameLen))
}

// outgoing is what a call sends.
type outgoing struct {
	data, control []byte
	// to is nil for the socket's peer.
	to *network.Address
}

func (s *socket) sendTo(p *Process, d *description, out outgoing, flags int, addr uint64, size int) (int64, linux.Errno) {
	if addr == 0 || size == 0 || s.kind == network.TCP || s.kind == network.UnixPacket {
		return s.send(p, d, out, flags)
	}
	to, errno := loadDestination(p, s, addr, size)
	if errno != 0 {
		return 0, errno
	}
	if to != (network.Address{}) {
		out.to = &to
	}
	return s.send(p, d, out, flags)
}

func (s *socket) send(p *Process, d *description, out outgoing, flags int) (int64, linux.Errno) {
	wait, _ := s.resume(p, s.sendTimeout)
	switch {
	case flags&msgOOB != 0:
		p.Host.noteUnsupported("out-of-band data")
		return 0, linux.EOPNOTSUPP
	case s.family == afNetlink:
		return int64(len(out.data)), answerNetlink(p.Host, s, out.data)
	}
	if out.data = out.data[min(wait.done, len(out.data)):]; wait.done > 0 {
		out.control = nil // It went with the first part.
	}
	count, errno := s.transmit(p, out)
	if errno == 0 {
		p.cost.addBytes(count)
		s.traceSend(p, out.data[:count], out.to)
	}
	wait.done += count
	unfinished := errno == linux.EAGAIN || errno == 0 && count < len(out.data)
	switch {
	case unfinished && d.blocks() && flags&msgDontWait == 0 && !wait.isOver(p.Host.Env.Now):
		return s.await(p, wait)
	case wait.done > 0:
		return int64(wait.done), 0
	case errno == linux.EPIPE && flags&msgNoSignal == 0 && s.kind.IsStream():
		p.raise(sigPIPE)
	}
	s.traceError(p, errno)
	return 0, errno
}

// transmit hands data to the network.
func (s *socket) transmit(p *Process, out outgoing) (int, linux.Errno) {
	net := p.Host.net()
	if s.family == afUnix && len(out.control) > 0 {
		return s.sendWithRights(p, out)
	}
	if s.tap.connection != 0 {
		return s.sendWatched(p.Host, out.data)
	}
	if s.kind != network.UDP {
		return net.Send(s.id, out.data, out.to, nil)
	}
	to := net.Peer(s.id).IP
	if out.to != nil {
		to = out.to.IP
	}
	envelope, errno := s.envelope(p, to.Addr(), out.control)
	if errno != 0 {
		return 0, errno
	}
	count, errno := net.SendDatagram(s.id, out.data, out.to, envelope, p.Host.datagramFate)
	if envelope.Segment > 0 {
		p.cost.add(plan.Duration(count / envelope.Segment * segmentCost))
	}
	return count, errno
}

// segmentCost is the CPU time for each datagram that one send is cut into, in nanoseconds.
const segmentCost = 100

func (s *socket) traceSend(p *Process, data []byte, to *network.Address) {
	address := s.peer
	if to != nil {
		address = p.Host.describe(*to)
	} else if address == "" {
		return // a pipe or a pair, which is the machine talking to itself
	}
	p.Host.recordData(trace.Fields{Type: trace.TypeSend, Address: address, Size: int64(len(data))}, crc32.ChecksumIEEE(data))
}

// received is the outcome of a receive.
type received struct {
	// count is what the call returns.
	count     int64
	from      network.Address
	truncated bool
	// rights came with the data, and each is one of its refs.
	rights []*description
}

func (s *socket) receive(p *Process, d *description, buffers [][]byte, flags int) (got received, errno linux.Errno) {
	wait, _ := s.resume(p, s.receiveTimeout)
	switch {
	case flags&msgOOB != 0:
		p.Host.noteUnsupported("out-of-band data")
		return got, linux.EOPNOTSUPP
	case flags&msgErrorQueue != 0:
		return got, linux.EAGAIN
	}
	net, peek := p.Host.net(), flags&msgPeek != 0
	blocks := d.blocks() && flags&msgDontWait == 0 && !wait.isOver(p.Host.Env.Now)
	wantsAll := blocks && flags&msgWaitAll != 0 && s.kind.IsStream() && !peek
	room := max(totalSize(buffers)-wait.done, 0)
	size := min(room, net.Available(s.id))
	if size > 1 && s.kind == network.TCP && !wantsAll {
		size = shortenRead(p.Host, s, size)
	}
	if s.kind.IsStream() {
		size = p.Host.parcels.clip(s.id, size)
	}
	var b []byte
	if len(buffers) == 1 {
		b = buffers[0][len(buffers[0])-room:][:size]
	} else {
		b = make([]byte, size)
	}
	var length int
	length, got.from, errno = net.Receive(s.id, b, peek)
	if len(buffers) != 1 {
		scatter(p.Memory, buffers, wait.done, b[:min(length, size)])
	} else {
		p.Memory.filled(b[:min(length, size)])
	}
	if s.tap.connection != 0 && length > 0 && !peek {
		s.watchRead(p.Host, length)
	}
	if errno == 0 && !peek && s.family == afUnix {
		got.rights = p.Host.parcels.take(s, length)
	}
	p.cost.addBytes(size)
	if got.truncated = length > size; got.truncated && flags&msgTrunc == 0 {
		length = size
	}
	wait.done += length
	switch {
	case errno == linux.EAGAIN && blocks && !s.kind.IsStream() && net.Poll(s.id)&network.ReadHangUp != 0:
		errno = 0 // Only a call that would wait learns that a datagram socket is shut down.
	case errno == linux.EAGAIN && blocks:
		got.count, errno = s.await(p, wait)
	case wantsAll && got.rights == nil && length > 0 && length < room && net.Poll(s.id)&network.ReadHangUp == 0:
		got.count, errno = s.await(p, wait)
	case wait.done > 0:
		got.count, errno = int64(wait.done), 0
	default:
		s.traceError(p, errno)
	}
	return got, errno
}

// scatter copies data into buffers, from an offset.
func scatter(m Memory, buffers [][]byte, offset int, data []byte) {
	for _, b := range buffers {
		skipped := min(offset, len(b))
		n := copy(b[skipped:], data)
		m.filled(b[skipped:][:n])
		offset, data = offset-skipped, data[n:]
	}
}

// storeSender writes where a message came from. A stream, or a Unix socket with no name, leaves the address empty.
func storeSender(m Memory, s *socket, from network.Address, addr, sizeAddr uint64) linux.Errno {
	switch {
	case addr == 0:
		return 0
	case from == network.Address{} && s.family != afNetlink:
		return store(m, sizeAddr, int32(0))
	}
	return storeAddress(m, s, from, addr, sizeAddr)
}

func sysRecvfrom(p *Process, d *description, s *socket, a *Args) (int64, linux.Errno) {
	b, errno := p.Memory.room(a[1], a[2])
	if errno != 0 {
		return 0, errno
	}
	got, errno := s.receive(p, d, [][]byte{b}, a.int(3))
	dropDescriptions(p, got.rights)
	if errno != 0 || got.count < 0 {
		return got.count, errno
	}
	return got.count, storeSender(p.Memory, s, got.from, a[4], a[5])
}

func sysRecvmsg(p *Process, d *description, s *socket, a *Args) (int64, linux.Errno) {
	m, errno := load[msghdr](p.Memory, a[1])
	if errno != 0 {
		return 0, errno
	}
	buffers, _, errno := p.Memory.vectors(m.Iov, m.IovLen)
	if errno != 0 {
		return 0, errno
	}
	arrival := p.Host.net().NextArrival(s.id)
	got, errno := s.receive(p, d, buffers, a.int(2))
	if errno != 0 || got.count < 0 {
		return got.count, errno
	}
	var control controlWriter
	if arrival.To.IsValid() || got.rights != nil {
		// Linux delivers the datagram even if it cannot write to this buffer.
		control.room, _ = p.Memory.bytes(m.Control, min(m.ControlLen, maxControl))
		if got.rights != nil {
			receiveRights(p, &control, got.rights, a.int(2))
		} else {
			s.describeArrival(&control, arrival)
		}
		p.Memory.filled(control.room[:control.used])
	}
	m.ControlLen, m.Flags = uint64(control.used), int32(msgTrunc*cBool(got.truncated)|msgControlTrunc*cBool(control.truncated))
	if errno := store(p.Memory, a[1], m); errno != 0 {
		return 0, errno
	}
	return got.count, storeSender(p.Memory, s, got.from, m.Name, a[1]+uint64(unsafe.Offsetof(m.NameLen)))
}

// repeatForMessages makes sendmmsg of sendmsg, and recvmmsg of recvmsg. Only the first message is waited for.
func repeatForMessages(one socketHandler) socketHandler {
	return func(p *Process, d *description, s *socket, a *Args) (int64, linux.Errno) {
		count, flags := min(uint64(uint32(a[2])), iovMax), a[3]
		for i := range count {
			addr := a[1] + i*uint64(unsafe.Sizeof(mmsghdr{}))
			n, errno := one(p, d, s, &Args{a[0], addr, flags})
			if errno == 0 && n >= 0 {
				errno = store(p.Memory, addr+uint64(unsafe.Offsetof(mmsghdr{}.Len)), uint32(n))
			}
			switch {
			case errno != 0 && i > 0:
				return int64(i), 0
			case errno != 0 || n < 0:
				return n, errno
			}
			flags |= msgDontWait
			p.cost.add(callCost)
		}
		return int64(count), 0
	}
}
