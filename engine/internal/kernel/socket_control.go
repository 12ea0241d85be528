package kernel

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
)

// This file has the options that shape the IP header of a datagram, and the control messages that set and report it.
// A control message has a level and a type, so it is named by a sockopt too.

const (
	ipTOS         = levelIP | 1
	ipTTL         = levelIP | 2
	ipPacketInfo  = levelIP | 8
	ipDiscoverMTU = levelIP | 10
	ipReceiveTTL  = levelIP | 12
	ipReceiveTOS  = levelIP | 13
	ipGroupTTL    = levelIP | 33

	ipv6Hops              = levelIPv6 | 16
	ipv6GroupHops         = levelIPv6 | 18
	ipv6DiscoverMTU       = levelIPv6 | 23
	ipv6ReceivePacketInfo = levelIPv6 | 49
	ipv6PacketInfo        = levelIPv6 | 50
	ipv6ReceiveHopLimit   = levelIPv6 | 51
	ipv6HopLimit          = levelIPv6 | 52
	ipv6DontFragment      = levelIPv6 | 62
	ipv6ReceiveClass      = levelIPv6 | 66
	ipv6Class             = levelIPv6 | 67

	udpSegment = levelUDP | 103

	scmRights      = levelSocket | 1
	scmCredentials = levelSocket | 2
)

// The values of IP_MTU_DISCOVER and IPV6_MTU_DISCOVER.
const (
	discoverNever = iota
	discoverWant
	discoverDo
	discoverProbe
	discoverInterface
	discoverOmit
)

// familyOptions are a socket's options for one version of IP.
type familyOptions struct {
	class, hops, groupHops, discoverMTU          int
	dontFragment                                 bool
	receiveClass, receiveHops, receivePacketInfo bool
}

// headerOptions are the options of this file. An IPv6 socket follows v4 in its traffic with IPv4 addresses.
type headerOptions struct {
	v4, v6  familyOptions
	segment int
}

var (
	defaultFamilyOptions = familyOptions{hops: network.DefaultHops, groupHops: 1, discoverMTU: discoverWant}
	defaultHeaderOptions = headerOptions{v4: defaultFamilyOptions, v6: defaultFamilyOptions}
)

// switchFor returns the setting that an option turns on and off, or nil.
func (o *headerOptions) switchFor(option sockopt) *bool {
	switch option {
	case ipReceiveTOS:
		return &o.v4.receiveClass
	case ipReceiveTTL:
		return &o.v4.receiveHops
	case ipPacketInfo:
		return &o.v4.receivePacketInfo
	case ipv6ReceiveClass:
		return &o.v6.receiveClass
	case ipv6ReceiveHopLimit:
		return &o.v6.receiveHops
	case ipv6ReceivePacketInfo:
		return &o.v6.receivePacketInfo
	case ipv6DontFragment:
		return &o.v6.dontFragment
	}
	return nil
}

// numberFor returns the setting that an option gives a number, or nil, and its bounds.
func (o *headerOptions) numberFor(option sockopt) (setting *int, least, most int) {
	switch option {
	case ipTOS:
		return &o.v4.class, 0, 255
	case ipTTL:
		return &o.v4.hops, 1, 255
	case ipGroupTTL:
		return &o.v4.groupHops, 0, 255
	case ipDiscoverMTU:
		return &o.v4.discoverMTU, discoverNever, discoverOmit
	case ipv6Class:
		return &o.v6.class, 0, 255
	case ipv6Hops:
		return &o.v6.hops, 0, 255
	case ipv6GroupHops:
		return &o.v6.groupHops, 0, 255
	case ipv6DiscoverMTU:
		return &o.v6.discoverMTU, discoverNever, discoverOmit
	case udpSegment:
		return &o.segment, 0, 1<<16 - 1
	}
	return nil, 0, 0
}

// setNumber sets an option that numberFor knows, and reports whether the value is valid.
func (o *headerOptions) setNumber(option sockopt, value int) bool {
	setting, least, most := o.numberFor(option)
	switch {
	case option == ipTOS:
		value &= 0xff
	case value == -1 && most == 255:
		initial, _, _ := defaultHeaderOptions.numberFor(option)
		value = *initial
	}
	if value < least || value > most {
		return false
	}
	*setting = value
	return true
}

// cmsghdr is struct cmsghdr. Its data follows, and then padding to a multiple of 8 bytes.
type cmsghdr struct {
	Len         uint64
	Level, Type int32
}

const (
	sizeofCmsghdr = 16
	// maxControl is net.core.optmem_max.
	maxControl = 20480
)

func cmsgAlign(size int) int { return (size + 7) &^ 7 }

// envelope returns how a datagram is to be sent: as the socket's options say, and then its control messages.
func (s *socket) envelope(p *Process, to netip.Addr, control []byte) (network.Envelope, linux.Errno) {
	o := &s.header.v6
	if to.Is4() {
		o = &s.header.v4
	}
	e := network.Envelope{
		Class: uint8(o.class), Hops: uint8(o.hops), Segment: s.header.segment,
		DontFragment: o.dontFragment || o.discoverMTU >= discoverDo && o.discoverMTU <= discoverInterface,
	}
	if to.IsMulticast() {
		e.Hops = uint8(o.groupHops)
	}
	errno := eachControl(control, func(kind sockopt, data []byte) linux.Errno { return s.applyControl(p, &e, to.Is4(), kind, data) })
	return e, errno
}

// eachControl visits control messages, until there is an error.
func eachControl(control []byte, visit func(kind sockopt, data []byte) linux.Errno) linux.Errno {
	for len(control) >= sizeofCmsghdr {
		var h cmsghdr
		if copy(bytesOf(&h), control); h.Len < sizeofCmsghdr || h.Len > uint64(len(control)) {
			return linux.EINVAL
		}
		if errno := visit(sockopt(h.Level)<<16|sockopt(uint16(h.Type)), control[sizeofCmsghdr:h.Len]); errno != 0 {
			return errno
		}
		control = control[min(cmsgAlign(int(h.Len)), len(control)):]
	}
	return 0
}

// applyControl changes an envelope as one control message asks. Linux skips those of other protocols.
func (s *socket) applyControl(p *Process, e *network.Envelope, toIPv4 bool, kind sockopt, data []byte) linux.Errno {
	const sizeofPacketInfo4, sizeofPacketInfo6, noValue = 12, 20, -2
	value := noValue
	if len(data) == 4 {
		value = int(int32(binary.LittleEndian.Uint32(data)))
	} else if len(data) == 1 && kind == ipTOS {
		value = int(data[0])
	}
	valid := true
	switch level := kind &^ 0xffff; {
	case kind == ipv6PacketInfo && s.family == afInet6:
		if len(data) < sizeofPacketInfo6 {
			return linux.EINVAL
		}
		source := netip.AddrFrom16([16]byte(data)).Unmap()
		if source.Is4() != toIPv4 && !source.IsUnspecified() {
			return linux.EINVAL
		}
		return chooseSource(e, source, data[16:])
	case level == levelIP && !toIPv4, level == levelIPv6 && toIPv4, kind == scmRights, kind == scmCredentials,
		level != levelIP && level != levelIPv6 && level != levelUDP && level != levelSocket:
	case kind == ipPacketInfo:
		if len(data) != sizeofPacketInfo4 {
			return linux.EINVAL
		}
		return chooseSource(e, netip.AddrFrom4([4]byte(data[4:])), data)
	case value == -1 && (kind == ipv6Class || kind == ipv6HopLimit): // as the socket says
	case kind == ipTOS, kind == ipv6Class:
		e.Class, valid = uint8(value), value >= 0 && value <= 255
	case kind == ipTTL, kind == ipv6HopLimit:
		e.Hops, valid = uint8(value), value >= cBool(toIPv4) && value <= 255
	case kind == ipv6DontFragment:
		e.DontFragment, valid = e.DontFragment || value == 1, value == 0 || value == 1
	case kind == udpSegment:
		if valid = len(data) == 2; valid {
			e.Segment = int(binary.LittleEndian.Uint16(data))
		}
	default:
		p.Host.noteUnsupported(fmt.Sprintf("control message %d at level %d", kind&0xffff, kind>>16))
		return linux.EOPNOTSUPP
	}
	if !valid {
		return linux.EINVAL
	}
	return 0
}

// chooseSource serves IP_PKTINFO and IPV6_PKTINFO. The interface must exist, but the destination alone picks the route.
func chooseSource(e *network.Envelope, source netip.Addr, interfaceIndex []byte) linux.Errno {
	if binary.LittleEndian.Uint32(interfaceIndex) > ethernetIndex {
		return linux.ENODEV
	}
	if !source.IsUnspecified() {
		e.Source = source
	}
	return 0
}

// controlWriter fills the control buffer of recvmsg.
type controlWriter struct {
	room      []byte
	used      int
	truncated bool
}

func (w *controlWriter) put(kind sockopt, data []byte) {
	rest := w.room[w.used:]
	size := min(sizeofCmsghdr+len(data), len(rest))
	if size < sizeofCmsghdr+len(data) {
		w.truncated = true
	}
	if size >= sizeofCmsghdr {
		h := cmsghdr{Len: uint64(size), Level: int32(kind >> 16), Type: int32(kind & 0xffff)}
		copy(rest[copy(rest, bytesOf(&h)):], data)
		w.used += min(cmsgAlign(size), len(rest))
	}
}

// describeArrival writes the control messages that the socket has asked for, in Linux's order.
func (s *socket) describeArrival(w *controlWriter, a network.Arrival) {
	index := ethernetIndex
	if a.Loopback {
		index = loopbackIndex
	}
	v4, v6 := &s.header.v4, &s.header.v6
	if v6.receivePacketInfo {
		to := a.To.As16()
		w.put(ipv6PacketInfo, slices.Concat(to[:], cInts(index)))
	}
	if a.To.Is6() {
		if v6.receiveHops {
			w.put(ipv6HopLimit, cInts(int(a.Hops)))
		}
		if v6.receiveClass {
			w.put(ipv6Class, cInts(int(a.Class)))
		}
		return
	}
	if v4.receivePacketInfo {
		w.put(ipPacketInfo, slices.Concat(cInts(index), a.Local.AsSlice(), a.To.AsSlice()))
	}
	if v4.receiveHops {
		w.put(ipTTL, cInts(int(a.Hops)))
	}
	if v4.receiveClass {
		w.put(ipTOS, []byte{a.Class})
	}
}
