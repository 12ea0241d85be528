package kernel

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/plan"
)

// sockopt is a socket option: its level, and then its name in the low 16 bits.
type sockopt int64

const (
	levelIP      sockopt = 0 << 16
	levelSocket  sockopt = 1 << 16
	levelTCP     sockopt = 6 << 16
	levelUDP     sockopt = 17 << 16
	levelIPv6    sockopt = 41 << 16
	levelNetlink sockopt = 270 << 16

	soReuseAddr      = levelSocket | 2
	soType           = levelSocket | 3
	soError          = levelSocket | 4
	soBroadcast      = levelSocket | 6
	soSendBuffer     = levelSocket | 7
	soReceiveBuffer  = levelSocket | 8
	soKeepAlive      = levelSocket | 9
	soLinger         = levelSocket | 13
	soReusePort      = levelSocket | 15
	soPeerCred       = levelSocket | 17
	soReceiveTimeout = levelSocket | 20
	soSendTimeout    = levelSocket | 21
	soAcceptConn     = levelSocket | 30
	soSendForce      = levelSocket | 32
	soReceiveForce   = levelSocket | 33
	soProtocol       = levelSocket | 38
	soDomain         = levelSocket | 39

	tcpKeepIdle     = levelTCP | 4
	tcpKeepInterval = levelTCP | 5
	tcpKeepCount    = levelTCP | 6
	tcpSynCount     = levelTCP | 7
	tcpInfo         = levelTCP | 11
	tcpUserTimeout  = levelTCP | 18

	ipMulticastLoop   = levelIP | 34
	ipJoin            = levelIP | 35
	ipLeave           = levelIP | 36
	ipJoinGroup       = levelIP | 42
	ipLeaveGroup      = levelIP | 45
	ipv6MulticastLoop = levelIPv6 | 19
	ipv6Join          = levelIPv6 | 20
	ipv6Leave         = levelIPv6 | 21
	ipv6Only          = levelIPv6 | 26
	ipv6JoinGroup     = levelIPv6 | 42
	ipv6LeaveGroup    = levelIPv6 | 45
)

type socketHint struct {
	option  sockopt
	initial int32
}

// socketHints are the options that tune what the model leaves out. They are remembered, and change nothing.
var socketHints = [...]socketHint{
	{levelTCP | 1, 0},   // TCP_NODELAY
	{levelTCP | 2, 536}, // TCP_MAXSEG
	{levelTCP | 3, 0},   // TCP_CORK
	{levelTCP | 9, 0},   // TCP_DEFER_ACCEPT
	{levelTCP | 12, 1},  // TCP_QUICKACK
	{levelTCP | 23, 0},  // TCP_FASTOPEN
	{levelTCP | 25, 0},  // TCP_NOTSENT_LOWAT

	{levelSocket | 5, 0},  // SO_DONTROUTE
	{levelSocket | 10, 0}, // SO_OOBINLINE
	{levelSocket | 12, 0}, // SO_PRIORITY
	{levelSocket | 36, 0}, // SO_MARK

	{levelIP | 24, 0}, // IP_BIND_ADDRESS_NO_PORT
	{levelIP | 32, 0}, // IP_MULTICAST_IF

	{levelIPv6 | 17, 0}, // IPV6_MULTICAST_IF

	{levelUDP | 104, 0}, // UDP_GRO
}

var defaultSocketHints = func() (values [len(socketHints)]int32) {
	for i, hint := range socketHints {
		values[i] = hint.initial
	}
	return values
}()

func init() {
	registerSocket("getsockopt", sysGetsockopt)
	registerSocket("setsockopt", sysSetsockopt)
}

// option returns the option that a call names, and an error if its level is not one of the socket's.
func (s *socket) option(a *Args) (sockopt, linux.Errno) {
	level := sockopt(a.int(1)) << 16
	switch {
	case level != levelSocket && s.family == afUnix:
		return 0, linux.EOPNOTSUPP
	case a.int(2)>>16 != 0, s.family == afNetlink && level != levelSocket && level != levelNetlink,
		level == levelUDP && s.kind != network.UDP, level == levelTCP && s.kind != network.TCP, level == levelIPv6 && s.family != afInet6:
		return 0, linux.ENOPROTOOPT
	}
	return level | sockopt(a.int(2)), 0
}

// hint returns where the value of one of socketHints is kept, or nil for an option that is not known.
func (s *socket) hint(p *Process, option sockopt) *int32 {
	if i := slices.IndexFunc(socketHints[:], func(h socketHint) bool { return h.option == option }); i >= 0 {
		return &s.hints[i]
	}
	p.Host.noteUnsupportedOption(fmt.Sprintf("socket option %d at level %d", option&0xffff, option>>16))
	return nil
}

// switchFor returns the setting that an option turns on and off, or nil.
func (s *socket) switchFor(o *network.Options, option sockopt) *bool {
	switch option {
	case soReuseAddr:
		return &o.ReuseAddr
	case soReusePort:
		return &o.ReusePort
	case soBroadcast:
		return &o.Broadcast
	case soKeepAlive:
		return &o.KeepAlive
	case ipMulticastLoop, ipv6MulticastLoop:
		return &o.MulticastLoop
	case ipv6Only:
		return &o.V6Only
	}
	return s.header.switchFor(option)
}

func sysSetsockopt(p *Process, _ *description, s *socket, a *Args) (int64, linux.Errno) {
	option, errno := s.option(a)
	if errno != 0 {
		return 0, errno
	}
	size := a.int(4)
	if size < 1 || size < 4 && option>>16 != levelIP>>16 {
		return 0, linux.EINVAL
	}
	b, errno := p.Memory.bytes(a[3], uint64(size))
	if errno != 0 {
		return 0, errno
	}
	switch option {
	case ipJoin, ipLeave, ipJoinGroup, ipLeaveGroup, ipv6Join, ipv6Leave, ipv6JoinGroup, ipv6LeaveGroup:
		return 0, s.setMembership(p, option, b)
	case soReceiveTimeout:
		return 0, setSocketTimeout(&s.receiveTimeout, b)
	case soSendTimeout:
		return 0, setSocketTimeout(&s.sendTimeout, b)
	}
	options := p.Host.net().Options(s.id)
	if errno = s.setOption(p, &options, option, b); errno == 0 {
		p.Host.net().SetOptions(s.id, options)
	}
	return 0, errno
}

func (s *socket) setOption(p *Process, o *network.Options, option sockopt, b []byte) linux.Errno {
	const maxSeconds, maxProbes, minSendBuffer, minReceiveBuffer = 32767, 127, 4608, 2304
	value := int(b[0])
	if len(b) >= 4 {
		value = int(int32(binary.LittleEndian.Uint32(b)))
	}
	// Linux doubles the size of a buffer, to leave room for its own records.
	bufferSize := 2 * int(min(uint32(value), network.DefaultBuffer))
	if option == soSendForce || option == soReceiveForce {
		const maxForced = 64 << 20 // A host holds no more unread data than twice this.
		bufferSize = 2 * min(max(value, 0), maxForced)
	}
	valid := true
	switch option {
	case soSendBuffer, soSendForce:
		o.SendBuffer = max(bufferSize, minSendBuffer)
	case soReceiveBuffer, soReceiveForce:
		o.ReceiveBuffer = max(bufferSize, minReceiveBuffer)
	case soLinger:
		if valid = len(b) >= 8; valid {
			seconds := min(binary.LittleEndian.Uint32(b[4:]), 1<<31-1)
			o.Linger, o.LingerTime = value != 0, plan.Duration(seconds)*plan.Second
		}
	case tcpKeepIdle:
		o.KeepIdle, valid = plan.Duration(value)*plan.Second, value >= 1 && value <= maxSeconds
	case tcpKeepInterval:
		o.KeepInterval, valid = plan.Duration(value)*plan.Second, value >= 1 && value <= maxSeconds
	case tcpKeepCount:
		o.KeepCount, valid = value, value >= 1 && value <= maxProbes
	case tcpSynCount:
		o.SynRetries, valid = value, value >= 1 && value <= maxProbes
	case tcpUserTimeout:
		o.UserTimeout, valid = plan.Duration(value)*plan.Millisecond, value >= 0
	case ipv6Only:
		o.V6Only, valid = value != 0, p.Host.net().Info(s.id).Local.IP.Port() == 0
	case soType, soError, soPeerCred, soAcceptConn, soProtocol, soDomain, tcpInfo:
		return linux.ENOPROTOOPT
	default:
		if on := s.switchFor(o, option); on != nil {
			*on = value != 0
		} else if number, _, _ := s.header.numberFor(option); number != nil {
			valid = s.header.setNumber(option, value)
		} else if hint := s.hint(p, option); hint != nil {
			*hint = int32(value)
		} else {
			return linux.ENOPROTOOPT
		}
	}
	if !valid {
		return linux.EINVAL
	}
	return 0
}

func setSocketTimeout(timeout *plan.Duration, b []byte) linux.Errno {
	var t timespec
	switch {
	case copy(bytesOf(&t), b) < len(bytesOf(&t)):
		return linux.EINVAL
	case t.Frac < 0 || t.Frac >= 1e6:
		return linux.EDOM
	case t.Sec < 0:
		*timeout = -1 // over as soon as it starts
	case t.Sec > int64(plan.MaxDuration/plan.Second):
		*timeout = 0
	default:
		*timeout = plan.Duration(t.Sec)*plan.Second + plan.Duration(t.Frac)*plan.Microsecond
	}
	return 0
}

// setMembership reads the group from a struct ip_mreq, ipv6_mreq or group_req. The interface makes no difference.
func (s *socket) setMembership(p *Process, option sockopt, b []byte) linux.Errno {
	const sizeofGroupRequest = 8 + sizeofStorage
	var group netip.Addr
	switch {
	case (option == ipJoin || option == ipLeave) && len(b) >= 8:
		group = netip.AddrFrom4([4]byte(b))
	case (option == ipv6Join || option == ipv6Leave) && len(b) >= 20:
		group = netip.AddrFrom16([16]byte(b))
	case (option == ipJoinGroup || option == ipLeaveGroup) && len(b) >= sizeofGroupRequest:
		group = netip.AddrFrom4([4]byte(b[8+4:]))
	case (option == ipv6JoinGroup || option == ipv6LeaveGroup) && len(b) >= sizeofGroupRequest:
		group = netip.AddrFrom16([16]byte(b[8+8:]))
	default:
		return linux.EINVAL
	}
	if option == ipJoin || option == ipv6Join || option == ipJoinGroup || option == ipv6JoinGroup {
		return p.Host.net().Join(s.id, group)
	}
	return p.Host.net().Leave(s.id, group)
}

func sysGetsockopt(p *Process, _ *description, s *socket, a *Args) (int64, linux.Errno) {
	option, errno := s.option(a)
	if errno != 0 {
		return 0, errno
	}
	size, errno := load[int32](p.Memory, a[4])
	if errno != 0 {
		return 0, errno
	}
	value := s.getOption(p, option)
	if value == nil {
		return 0, linux.ENOPROTOOPT
	}
	return 0, p.Memory.storeSized(a[3], a[4], value[:min(len(value), int(max(size, 0)))])
}

// getOption returns nil for an option that is not known.
func (s *socket) getOption(p *Process, option sockopt) []byte {
	o, info := p.Host.net().Options(s.id), p.Host.net().Info(s.id)
	switch option {
	case soType:
		return cInts(s.sockType)
	case soDomain:
		return cInts(s.family)
	case soProtocol:
		return cInts(protoTCP*cBool(s.kind == network.TCP) + protoUDP*cBool(s.kind == network.UDP))
	case soAcceptConn:
		return cInts(cBool(info.State == network.Listening))
	case soError:
		errno := p.Host.net().TakeError(s.id)
		s.traceError(p, errno)
		return cInts(int(errno))
	case soSendBuffer:
		return cInts(info.SendBuffer)
	case soReceiveBuffer:
		return cInts(info.ReceiveBuffer)
	case soLinger:
		return cInts(cBool(o.Linger), int(o.LingerTime/plan.Second))
	case soPeerCred:
		return cInts(peerCredentials(p, s)...)
	case soReceiveTimeout:
		return cTimeval(s.receiveTimeout)
	case soSendTimeout:
		return cTimeval(s.sendTimeout)
	case tcpKeepIdle:
		return cInts(int(o.KeepIdle / plan.Second))
	case tcpKeepInterval:
		return cInts(int(o.KeepInterval / plan.Second))
	case tcpKeepCount:
		return cInts(o.KeepCount)
	case tcpSynCount:
		return cInts(o.SynRetries)
	case tcpUserTimeout:
		return cInts(int(o.UserTimeout / plan.Millisecond))
	case tcpInfo:
		return describeTCP(&info)
	}
	if on := s.switchFor(&o, option); on != nil {
		return cInts(cBool(*on))
	}
	if number, _, _ := s.header.numberFor(option); number != nil {
		return cInts(*number)
	}
	if hint := s.hint(p, option); hint != nil {
		return cInts(int(*hint))
	}
	return nil
}

// peerCredentials returns the pid, user and group of the oldest process that has the other end of s, or else of p.
func peerCredentials(p *Process, s *socket) []int {
	peer, _ := p.Host.net().Receiver(s.id, nil)
	for _, other := range append(slices.Clip(p.Host.Processes), p) {
		p.cost.addBytes(other.fds.size())
		for d := range other.fds.all() {
			if end, ok := d.file.(*socket); ok && end.id == peer {
				return []int{other.pid, int(other.user.uid.effective), int(other.user.gid.effective)}
			}
		}
	}
	return []int{p.pid, int(p.user.uid.effective), int(p.user.gid.effective)}
}

func cTimeval(d plan.Duration) []byte {
	t := toTimeval(int64(max(d, 0)))
	return bytesOf(&t)
}

// describeTCP returns the part of struct tcp_info that Go's syscall package knows.
func describeTCP(info *network.Info) []byte {
	const segmentSize, initialCongestionWindow = 1448, 10
	micros := func(d plan.Duration) uint32 { return uint32(min(d/plan.Microsecond, 1<<32-1)) }
	value := struct {
		State, _, Retransmits, _, Backoff uint8
		_                                 [3]uint8
		RTO, _, SendMSS, ReceiveMSS       uint32
		Unacked                           uint32
		_                                 [8]uint32
		PathMTU, _, RTT, RTTVariance      uint32
		_, CongestionWindow, MSS          uint32
		_, _, ReceiveSpace, _             uint32
	}{
		State: uint8(info.State), Retransmits: uint8(info.Backoff), Backoff: uint8(info.Backoff),
		RTO: micros(info.RetransmitTimeout), RTT: micros(info.RoundTrip), RTTVariance: micros(info.RoundTrip / 2),
		SendMSS: segmentSize, ReceiveMSS: segmentSize, MSS: segmentSize, PathMTU: network.EthernetMTU,
		Unacked:          uint32((info.Unacknowledged + segmentSize - 1) / segmentSize),
		CongestionWindow: initialCongestionWindow, ReceiveSpace: uint32(info.ReceiveBuffer),
	}
	return bytesOf(&value)
}
