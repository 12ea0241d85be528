package network

import "net/netip"

// Address is where a socket is.
type Address struct {
	// IP is for TCP and UDP. An IPv4 address is never in its mapped form, even on an IPv6 socket.
	IP netip.AddrPort
	// Name is for Unix sockets: a path, an abstract name that starts with a zero byte, or nothing.
	Name string
	// Inode is the file that a path led to. It is the file, not the path, that identifies the socket.
	Inode uint64
}

// All hosts are on one subnet of each family.
var (
	Subnet4 = netip.MustParsePrefix("10.0.0.0/16")
	Subnet6 = netip.MustParsePrefix("fd00::/64")

	loopback4         = netip.MustParseAddr("127.0.0.1")
	subnetBroadcast   = netip.MustParseAddr("10.0.255.255")
	loopbackBroadcast = netip.MustParseAddr("127.255.255.255")
	limitedBroadcast  = netip.MustParseAddr("255.255.255.255")
)

const (
	// hostsPerOctet keeps addresses from ending in 0 or 255, which some programs refuse.
	hostsPerOctet = 250
	// noHost is the host of an address that no host has. What is sent there is lost.
	noHost = -1
)

// Addresses returns the pair of addresses with a number. Each host starts with its own number, so host 0 has 10.0.0.1
// and fd00::1.
func Addresses(number int) (v4, v6 netip.Addr) {
	v4 = netip.AddrFrom4([4]byte{10, 0, byte(number / hostsPerOctet), byte(number%hostsPerOctet + 1)})
	v6 = netip.AddrFrom16([16]byte{0: 0xfd, 14: byte((number + 1) >> 8), 15: byte(number + 1)})
	return v4, v6
}

// HostAddresses returns the addresses that a host has now.
func (n *Network) HostAddresses(host int) (v4, v6 netip.Addr) {
	return Addresses(int(n.hosts[host].address))
}

// HostName names the host that has an address, as seen from another. It is false if none has it.
func (n *Network) HostName(from int, ip netip.Addr) (string, bool) {
	if host := n.route(int32(from), ip); host != noHost {
		return n.config.Hosts[host], true
	}
	return "", false
}

// route returns the host that a unicast address leads to.
func (n *Network) route(from int32, ip netip.Addr) int32 {
	if ip.IsLoopback() {
		return from
	}
	b := ip.As16()
	number := int(b[14])<<8 + int(b[15]) - 1
	if ip.Is4() {
		number = int(b[14])*hostsPerOctet + int(b[15]) - 1
	}
	if v4, v6 := Addresses(number); number < 0 || ip != v4 && ip != v6 {
		return noHost
	}
	if host, moved := n.addresses.holders[int32(number)]; moved {
		return host
	}
	if number >= len(n.hosts) {
		return noHost
	}
	return int32(number)
}

// source returns the address that s sends from, to reach ip.
func (n *Network) source(s *socket, ip netip.Addr) netip.Addr {
	bound := s.local.IP.Addr()
	switch {
	case !bound.IsUnspecified() && !isGroup(bound):
		return bound
	case ip.IsLoopback():
		return loopbackLike(ip)
	}
	return n.ownAddress(s.host, ip)
}

// ownAddress returns a host's address in the family of ip.
func (n *Network) ownAddress(host int32, ip netip.Addr) netip.Addr {
	v4, v6 := n.HostAddresses(int(host))
	if ip.Is4() {
		return v4
	}
	return v6
}

func loopbackLike(ip netip.Addr) netip.Addr {
	if ip.Is4() {
		return loopback4
	}
	return netip.IPv6Loopback()
}

func isBroadcast(ip netip.Addr) bool {
	return ip == limitedBroadcast || ip == subnetBroadcast || ip == loopbackBroadcast
}

func isGroup(ip netip.Addr) bool { return ip.IsMulticast() || isBroadcast(ip) }

// covers reports whether what is sent to ip could be for s, were it bound to bound.
func (s *socket) covers(bound, ip netip.Addr) bool {
	switch {
	case !bound.IsUnspecified():
		return bound == ip
	case bound.Is4():
		return ip.Is4()
	}
	return ip.Is6() || !s.options.V6Only
}
