package kernel

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
)

// The sizes of struct sockaddr_in, sockaddr_un, sockaddr_nl and sockaddr_storage.
const (
	sizeofInet4   = 16
	sizeofUnix    = 110
	sizeofNetlink = 12
	sizeofStorage = 128
)

// loadAddress reads a struct sockaddr for s. AF_UNSPEC gives the zero Address.
func loadAddress(m Memory, s *socket, addr uint64, size int) (address network.Address, errno linux.Errno) {
	if size < 2 || size > sizeofStorage {
		return address, linux.EINVAL
	}
	b, errno := m.bytes(addr, uint64(size))
	if errno != 0 {
		return address, errno
	}
	const withoutScope = 24
	switch family := int(binary.LittleEndian.Uint16(b)); {
	case family == afUnspec:
	case s.family == afNetlink && family == afNetlink && size >= sizeofNetlink:
	case s.family == afUnix && family == afUnix && size <= sizeofUnix:
		name := b[2:]
		if end := bytes.IndexByte(name, 0); end > 0 {
			name = name[:end]
		}
		address.Name = string(name)
	case !s.kind.IsIP() || size < sizeofInet4 || s.family == afInet6 && size < withoutScope && s.kind == network.TCP:
		errno = linux.EINVAL
	case family == afInet && (s.family == afInet || s.kind == network.UDP):
		address.IP = netip.AddrPortFrom(netip.AddrFrom4([4]byte(b[4:])), binary.BigEndian.Uint16(b[2:]))
	case family == afInet6 && s.family == afInet6 && size >= withoutScope:
		address.IP = netip.AddrPortFrom(netip.AddrFrom16([16]byte(b[8:])).Unmap(), binary.BigEndian.Uint16(b[2:]))
	default:
		errno = linux.EAFNOSUPPORT
	}
	return address, errno
}

// loadDestination is loadAddress for an address that must exist, if it is a path.
func loadDestination(p *Process, s *socket, addr uint64, size int) (network.Address, linux.Errno) {
	address, errno := loadAddress(p.Memory, s, addr, size)
	if errno == 0 && isSocketPath(address.Name) {
		address.Inode, errno = findSocketFile(p, address.Name)
	}
	return address, errno
}

func isSocketPath(name string) bool { return name != "" && name[0] != 0 }

// appendAddress appends an address as the struct sockaddr of the family of s.
func (s *socket) appendAddress(b []byte, address network.Address) []byte {
	if s.family == afNetlink {
		return append(b, netlinkAddress(0)...)
	}
	b = binary.LittleEndian.AppendUint16(b, uint16(s.family))
	ip := address.IP.Addr().As16()
	switch s.family {
	case afInet:
		b = append(binary.BigEndian.AppendUint16(b, address.IP.Port()), ip[12:]...)
		return append(b, make([]byte, 8)...)
	case afInet6:
		b = append(binary.BigEndian.AppendUint16(b, address.IP.Port()), 0, 0, 0, 0)
		return append(append(b, ip[:]...), 0, 0, 0, 0)
	}
	if b = append(b, address.Name...); isSocketPath(address.Name) {
		b = append(b, 0)
	}
	return b
}

func storeAddress(m Memory, s *socket, address network.Address, addr, sizeAddr uint64) linux.Errno {
	var room [sizeofStorage]byte
	return m.storeSized(addr, sizeAddr, s.appendAddress(room[:0], address))
}

// describe returns an address as the trace shows it.
func (h *Host) describe(address network.Address) string {
	switch {
	case address.IP.IsValid():
		return describeIP(h, address.IP.Addr()) + ":" + strconv.Itoa(int(address.IP.Port()))
	case address.Name != "" && !isSocketPath(address.Name):
		return "@" + address.Name[1:]
	}
	return address.Name
}

func describeIP(h *Host, ip netip.Addr) string {
	switch name, known := h.Env.Net.HostName(h.Index, ip); {
	case ip.IsLoopback():
		return "localhost"
	case ip.IsUnspecified():
		return "*"
	case known:
		return name
	case ip.Is6():
		return "[" + ip.String() + "]"
	}
	return ip.String()
}
