package main

import (
	"encoding/binary"
	"errors"
	"net"
	"slices"
	"syscall"
)

const (
	levelIP   = syscall.IPPROTO_IP
	levelIPv6 = syscall.IPPROTO_IPV6
	levelUDP  = syscall.IPPROTO_UDP

	udpSegment       = 103
	ipv6DontFragment = 62
)

func cInt(value int) []byte { return binary.NativeEndian.AppendUint32(nil, uint32(value)) }

// cmsg returns a control message, with its padding.
func cmsg(level, kind int, data ...[]byte) []byte {
	body := slices.Concat(data...)
	size := binary.NativeEndian.AppendUint64(nil, uint64(syscall.CmsgLen(len(body))))
	return slices.Concat(size, cInt(level), cInt(kind), body, make([]byte, -len(body)&7))
}

func setOption(c syscall.Conn, level, name, value int) error {
	return control(c, func(fd int) error { return syscall.SetsockoptInt(fd, level, name, value) })
}

func turnOn(c syscall.Conn, level int, names ...int) {
	for _, name := range names {
		equal(socketOption(c, level, name), 0)
		check(setOption(c, level, name, 1))
		equal(socketOption(c, level, name), 1)
	}
}

func sendWith(c *net.UDPConn, to *net.UDPAddr, text string, messages ...[]byte) error {
	_, _, err := c.WriteMsgUDP([]byte(text), slices.Concat(messages...), to)
	return err
}

// expectWith reads a datagram that has exactly these control messages, and returns its sender.
func expectWith(c *net.UDPConn, text string, messages ...[]byte) *net.UDPAddr {
	b, oob := make([]byte, 64), make([]byte, 256)
	n, oobn, flags, from, err := c.ReadMsgUDP(b, oob)
	equal(string(b[:must(n, err)]), text)
	equal(string(oob[:oobn]), string(slices.Concat(messages...)))
	equal(flags&syscall.MSG_CTRUNC, 0)
	return from
}

func udpPair6() (client, server *net.UDPConn) {
	server = must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv6loopback}))
	return dial(server.LocalAddr()).(*net.UDPConn), server
}

func init() {
	lo := cInt(1) // the index of the loopback interface
	add("udp/IP_RECVTOS_reports_the_option_or_the_message_of_the_sender", func() {
		c, s := udpPair()
		defer closeAll(c, s)
		send(c, "unasked")
		expectWith(s, "unasked")
		turnOn(s, levelIP, syscall.IP_RECVTOS)
		check(setOption(c, levelIP, syscall.IP_TOS, 0x22))
		check(sendWith(c, nil, "byte", cmsg(levelIP, syscall.IP_TOS, []byte{1})))
		check(sendWith(c, nil, "int", cmsg(levelIP, syscall.IP_TOS, cInt(0x43))))
		send(c, "option")
		expectWith(s, "byte", cmsg(levelIP, syscall.IP_TOS, []byte{1}))
		expectWith(s, "int", cmsg(levelIP, syscall.IP_TOS, []byte{0x43}))
		expectWith(s, "option", cmsg(levelIP, syscall.IP_TOS, []byte{0x22}))
	})
	add("udp/IP_PKTINFO_chooses_the_source_and_reports_the_destination", func() {
		c, s := listenUDP(), listenUDP()
		defer closeAll(c, s)
		turnOn(s, levelIP, syscall.IP_PKTINFO, syscall.IP_RECVTTL, syscall.IP_RECVTOS)
		check(sendWith(c, s.LocalAddr().(*net.UDPAddr), "x",
			cmsg(levelIP, syscall.IP_PKTINFO, lo, []byte{127, 0, 0, 9}, cInt(0)), cmsg(levelIP, syscall.IP_TTL, cInt(7))))
		from := expectWith(s, "x", cmsg(levelIP, syscall.IP_PKTINFO, lo, loopback[:], loopback[:]),
			cmsg(levelIP, syscall.IP_TTL, cInt(7)), cmsg(levelIP, syscall.IP_TOS, []byte{0}))
		equal(from.IP.String(), "127.0.0.9")
	})
	add("udp/IPv6_has_control_messages_of_its_own", func() {
		c, s := udpPair6()
		defer closeAll(c, s)
		turnOn(s, levelIPv6, syscall.IPV6_RECVPKTINFO, syscall.IPV6_RECVHOPLIMIT, syscall.IPV6_RECVTCLASS)
		turnOn(s, levelIP, syscall.IP_RECVTOS)
		info := cmsg(levelIPv6, syscall.IPV6_PKTINFO, net.IPv6loopback, lo)
		hops := func(n int) []byte { return cmsg(levelIPv6, syscall.IPV6_HOPLIMIT, cInt(n)) }
		class := func(n int) []byte { return cmsg(levelIPv6, syscall.IPV6_TCLASS, cInt(n)) }
		check(setOption(c, levelIPv6, syscall.IPV6_TCLASS, 0x21))
		check(sendWith(c, nil, "message", info, hops(9), class(2)))
		check(sendWith(c, nil, "option", cmsg(levelIP, syscall.IP_TOS, []byte{1})))
		expectWith(s, "message", info, hops(9), class(2))
		expectWith(s, "option", info, hops(64), class(0x21))
	})
	add("udp/an_IPv6_socket_reports_on_IPv4_with_both_kinds", func() {
		fd := must(syscall.Socket(syscall.AF_INET6, syscall.SOCK_DGRAM, 0))
		mapped := net.IP(loopback[:]).To16()
		check(syscall.Bind(fd, &syscall.SockaddrInet6{Addr: [16]byte(mapped)}))
		for _, option := range [][2]int{{levelIP, syscall.IP_RECVTOS}, {levelIPv6, syscall.IPV6_RECVPKTINFO}, {levelIPv6, syscall.IPV6_RECVTCLASS}} {
			check(syscall.SetsockoptInt(fd, option[0], option[1], 1))
		}
		sent := slices.Concat(cmsg(levelIPv6, syscall.IPV6_PKTINFO, mapped, lo), cmsg(levelIP, syscall.IP_TOS, []byte{2}))
		check(syscall.Sendmsg(fd, []byte("x"), sent, must(syscall.Getsockname(fd)), 0))
		oob := make([]byte, 256)
		_, oobn, _, _, err := syscall.Recvmsg(fd, make([]byte, 1), oob, 0)
		equal(oob[:must(oobn, err)], sent)
	})
	add("udp/control_messages_that_do_not_fit_are_cut", func() {
		c, s := udpPair()
		defer closeAll(c, s)
		turnOn(s, levelIP, syscall.IP_PKTINFO, syscall.IP_RECVTOS)
		for _, sizes := range [][3]int{{0, 0, 1}, {15, 0, 1}, {20, 20, 1}, {40, 32, 1}, {49, 49, 0}, {99, 56, 0}} {
			send(c, "x")
			_, oobn, flags, _, err := s.ReadMsgUDP(make([]byte, 1), make([]byte, sizes[0]))
			equal([3]int{sizes[0], must(oobn, err), flags & syscall.MSG_CTRUNC / syscall.MSG_CTRUNC}, sizes)
		}
	})
	add("udp/bad_control_messages_send_nothing", func() {
		c, s := udpPair()
		defer closeAll(c, s)
		for _, message := range [][]byte{
			cmsg(levelIP, syscall.IP_TOS, cInt(256)), cmsg(levelIP, syscall.IP_TOS, []byte{1, 0}), cmsg(levelIP, syscall.IP_TTL, cInt(0)),
			cmsg(levelIP, syscall.IP_PKTINFO, lo), cmsg(levelUDP, udpSegment, cInt(1)), cmsg(levelIP, syscall.IP_TTL, cInt(1))[:18],
			make([]byte, 16),
		} {
			wantErr(sendWith(c, nil, "x", message), syscall.EINVAL)
		}
		wantErr(sendWith(c, nil, "x", cmsg(levelIP, syscall.IP_PKTINFO, cInt(1<<30), cInt(0), cInt(0))), syscall.ENODEV)
		expectSilence(s)
	})
	add("udp/UDP_SEGMENT_cuts_one_send_into_datagrams", func() {
		c, s := udpPair()
		defer closeAll(c, s)
		equal(socketOption(c, levelUDP, udpSegment), 0)
		check(sendWith(c, nil, "abcdefgh", cmsg(levelUDP, udpSegment, binary.NativeEndian.AppendUint16(nil, 3))))
		check(setOption(c, levelUDP, udpSegment, 2))
		send(c, "ijkl")
		for _, text := range []string{"abc", "def", "gh", "ij", "kl"} {
			expectWith(s, text)
		}
		wantErr(errOf(c.Write(make([]byte, 2000))), syscall.EINVAL)
	})
	add("udp/a_datagram_that_may_not_be_fragmented_must_fit", func() {
		const fits = 65536 - 48
		for _, option := range [][2]int{{syscall.IPV6_MTU_DISCOVER, syscall.IPV6_PMTUDISC_PROBE}, {ipv6DontFragment, 1}} {
			c, s := udpPair6()
			must(c.Write(make([]byte, fits+1)))
			check(setOption(c, levelIPv6, option[0], option[1]))
			must(c.Write(make([]byte, fits)))
			wantErr(errOf(c.Write(make([]byte, fits+1))), syscall.EMSGSIZE)
			closeAll(c, s)
		}
	})
	add("udp/options_of_the_header_have_bounds", func() {
		c, s := udpPair6()
		defer closeAll(c, s)
		for _, bad := range [][3]int{
			{levelIP, syscall.IP_TTL, 0}, {levelIP, syscall.IP_TTL, 256}, {levelIP, syscall.IP_MTU_DISCOVER, 6},
			{levelIPv6, syscall.IPV6_TCLASS, 256}, {levelIPv6, syscall.IPV6_UNICAST_HOPS, -2}, {levelUDP, udpSegment, 1 << 16},
		} {
			wantErr(setOption(c, bad[0], bad[1], bad[2]), syscall.EINVAL)
		}
		check(setOption(c, levelIP, syscall.IP_TTL, 5))
		check(setOption(c, levelIP, syscall.IP_TTL, -1))
		equal(socketOption(c, levelIP, syscall.IP_TTL), 64)
	})
	add("udp/root_can_force_a_large_buffer", func() {
		s := listenUDP()
		defer closeAll(s)
		for force, plain := range map[int]int{syscall.SO_RCVBUFFORCE: syscall.SO_RCVBUF, syscall.SO_SNDBUFFORCE: syscall.SO_SNDBUF} {
			if err := setOption(s, syscall.SOL_SOCKET, force, 7<<20); !errors.Is(err, syscall.EPERM) {
				equal(must(socketOption(s, syscall.SOL_SOCKET, plain), err), 14<<20)
			}
		}
	})
	add("udp/only_a_blocking_read_learns_of_a_shutdown", func() {
		s, address := listenOnGroup(loopback, 0)
		check(syscall.Connect(int(s), &syscall.SockaddrInet4{Addr: loopback, Port: address.Port}))
		pair := must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0))
		for reader, writer := range map[rawSocket]rawSocket{s: s, rawSocket(pair[0]): rawSocket(pair[1])} {
			send(writer, "queued")
			check(syscall.Shutdown(int(reader), syscall.SHUT_RDWR))
			expect(reader, "queued")
			equal(readOnce(reader, 1), "")
			_, _, err := syscall.Recvfrom(int(reader), make([]byte, 1), syscall.MSG_DONTWAIT)
			wantErr(err, syscall.EAGAIN)
			check(syscall.SetNonblock(int(reader), true))
			wantErr(readError(reader), syscall.EAGAIN)
			wantErr(sendError(reader), syscall.EPIPE)
		}
	})
	add("udp/a_shutdown_wakes_a_blocking_read_but_not_package_net", func() {
		c, peer := udpPair()
		defer closeAll(c, peer)
		check(control(c, func(fd int) error { return syscall.Shutdown(fd, syscall.SHUT_RD) }))
		expectSilence(c)
		s, _ := listenOnGroup(loopback, 0)
		defer meanwhile(func() error { wantErr(syscall.Shutdown(int(s), syscall.SHUT_RD), syscall.ENOTCONN); return nil })()
		equal(readOnce(s, 1), "")
	})
}
