package main

import (
	"fmt"
	"net"
	"os"
	"syscall"
	"time"
)

// These commands meet limits of the simulator.
func init() {
	refused := func() { _, _ = syscall.EpollCreate1(0) }
	commands["give-up"] = func() { refused(); fail("cannot start") }
	commands["move-on"] = func() { refused(); must(os.ReadFile("/etc/hosts")); fail("a bug") }
	commands["wait"] = func() { refused(); time.Sleep(time.Second); fail("a bug") }
	commands["grumble"] = func() { refused(); fmt.Println("executable file not found in $PATH") }
	commands["set-options"] = func() {
		const unserved = 99
		fd := must(syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM, 0))
		_ = syscall.SetsockoptInt(fd, syscall.IPPROTO_IP, unserved, 1)
		_ = syscall.SetsockoptInt(fd, syscall.IPPROTO_IP, syscall.IP_PKTINFO, 1)
		must(syscall.Getsockname(fd))
		if len(os.Args) > 2 {
			_ = syscall.Bind(fd, &syscall.SockaddrInet4{})
		}
		fail("cannot set up")
	}
	commands["read"] = func() { must(os.ReadFile(os.Args[2])) }
	commands["listen"] = func() { must(net.Listen(os.Args[2], os.Args[3])) }
	commands["listen-packet"] = func() { must(net.ListenPacket("udp", ":7000")) }
	commands["dial"] = func() { must(net.Dial("udp", "workload:7000")) }
	commands["getwd"] = func() { fail("%s", must(syscall.Getwd())) }
}
