package kernel

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
)

// This file has as much of rtnetlink(7) as lists a machine's interfaces, lo and eth0, and their addresses.

const (
	netlinkRoute = 0

	netlinkError      = 2
	netlinkDone       = 3
	netlinkNewLink    = 16
	netlinkGetLink    = 18
	netlinkNewAddress = 20
	netlinkGetAddress = 22

	loopbackIndex = 1
	ethernetIndex = 2
)

// netlinkHeader is struct nlmsghdr.
type netlinkHeader struct {
	Len         uint32
	Type, Flags uint16
	Seq, Port   uint32
}

func netlinkAddress(port uint32) []byte { return cInts(afNetlink, int(port), 0) }

func (s *socket) netlinkPort() uint32 { return uint32(s.id >> 32) }

// answerNetlink posts the answer to a request.
func answerNetlink(h *Host, s *socket, request []byte) linux.Errno {
	const multipart, dump = 0x2, 0x300
	var asked netlinkHeader
	size := len(bytesOf(&asked))
	if copy(bytesOf(&asked), request) < size {
		return 0 // Linux ignores it too
	}
	message := func(kind, flags uint16, body []byte) []byte {
		header := netlinkHeader{uint32(size + len(body)), kind, flags, asked.Seq, s.netlinkPort()}
		return slices.Concat(bytesOf(&header), body)
	}
	var answer []byte
	switch isDump := asked.Flags&dump != 0; {
	case isDump && asked.Type == netlinkGetLink:
		for _, link := range netlinkLinks(h) {
			answer = append(answer, message(netlinkNewLink, multipart, link)...)
		}
	case isDump && asked.Type == netlinkGetAddress:
		for _, address := range netlinkAddresses(h) {
			if len(request) == size || request[size] == afUnspec || request[size] == address[0] {
				answer = append(answer, message(netlinkNewAddress, multipart, address)...)
			}
		}
	default:
		h.noteUnsupported("netlink requests, other than for interfaces and addresses")
		return h.net().Post(s.id, message(netlinkError, 0, append(cInts(-int(linux.EOPNOTSUPP)), request[:size]...)))
	}
	return h.net().Post(s.id, append(answer, message(netlinkDone, multipart, cInts(0))...))
}

// netlinkAttribute returns a struct rtattr and its value.
func netlinkAttribute(kind uint16, value []byte) []byte {
	b := binary.LittleEndian.AppendUint16(nil, uint16(4+len(value)))
	return slices.Concat(binary.LittleEndian.AppendUint16(b, kind), value, make([]byte, -len(value)&3))
}

// netlinkLinks returns a struct ifinfomsg and its attributes for each interface.
func netlinkLinks(h *Host) [][]byte {
	const (
		upAndRunning, broadcast, loopback, multicast = 0x10041, 0x2, 0x8, 0x1000
		loopbackHardware, ethernetHardware           = 772, 1
		attrAddress, attrName, attrMTU               = 1, 3, 4
	)
	link := func(index, hardware, flags, mtu int, name string, mac []byte) []byte {
		return slices.Concat(cInts(hardware<<16, index, upAndRunning|flags, 0), netlinkAttribute(attrName, []byte(name+"\x00")),
			netlinkAttribute(attrMTU, cInts(mtu)), netlinkAttribute(attrAddress, mac))
	}
	v4, _ := h.Env.Net.HostAddresses(h.Index)
	return [][]byte{
		link(loopbackIndex, loopbackHardware, loopback, network.LoopbackMTU, "lo", make([]byte, 6)),
		link(ethernetIndex, ethernetHardware, broadcast|multicast, network.EthernetMTU, "eth0", append([]byte{2, 0}, v4.AsSlice()...)),
	}
}

// netlinkAddresses returns a struct ifaddrmsg and its attributes for each address.
func netlinkAddresses(h *Host) [][]byte {
	const permanent, hostScope, attrAddress, attrLocal = 0x80, 254, 1, 2
	address := func(index int, ip netip.Addr, bits int) []byte {
		head := []byte{afInet6, byte(bits), permanent, byte(hostScope * cBool(ip.IsLoopback()))}
		attributes := netlinkAttribute(attrAddress, ip.AsSlice())
		if ip.Is4() {
			head[0], attributes = afInet, append(attributes, netlinkAttribute(attrLocal, ip.AsSlice())...)
		}
		return slices.Concat(head, cInts(index), attributes)
	}
	v4, v6 := h.Env.Net.HostAddresses(h.Index)
	return [][]byte{
		address(loopbackIndex, netip.AddrFrom4([4]byte{127, 0, 0, 1}), 8), address(ethernetIndex, v4, network.Subnet4.Bits()),
		address(loopbackIndex, netip.IPv6Loopback(), 128), address(ethernetIndex, v6, network.Subnet6.Bits()),
	}
}
