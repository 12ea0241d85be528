package main

import (
	"math/rand/v2"
	"os/signal"
	"syscall"
	"time"
	"unsafe"
)

func init() { roles["monkey"] = monkey }

func oneOf[T any](choices ...T) T { return choices[rand.IntN(len(choices))] }

// monkey makes socket calls at random. Most are plausible, so that they get somewhere, and some are nonsense.
func monkey([]string) {
	const firstFD, maxFDs = 3, 12
	signal.Ignore(syscall.SIGPIPE)
	junk := make([]byte, 300<<10)
	for range 3000 {
		fd := firstFD + rand.IntN(maxFDs)
		_ = syscall.SetNonblock(fd, true)
		// Every error is a fine answer.
		switch rand.IntN(14) {
		case 0:
			_ = syscall.Close(fd)
			_, _ = syscall.Socket(oneOf(syscall.AF_INET, syscall.AF_INET, syscall.AF_INET6, syscall.AF_UNIX, syscall.AF_NETLINK),
				oneOf(syscall.SOCK_STREAM, syscall.SOCK_STREAM, syscall.SOCK_DGRAM, syscall.SOCK_SEQPACKET), 0)
		case 1:
			_ = syscall.Bind(fd, randomAddress())
		case 2:
			_ = syscall.Listen(fd, rand.IntN(3)-1)
		case 3, 4, 5:
			_ = syscall.Connect(fd, randomAddress())
		case 6:
			_, _, _ = syscall.Accept(fd)
		case 7:
			_ = syscall.Sendto(fd, junk[:rand.IntN(len(junk))>>rand.IntN(20)], 0, oneOf(nil, randomAddress()))
		case 8:
			_, _, _ = syscall.Recvfrom(fd, junk[:rand.IntN(len(junk))>>rand.IntN(20)], oneOf(0, 0, syscall.MSG_PEEK, syscall.MSG_TRUNC))
		case 9:
			_ = syscall.Shutdown(fd, rand.IntN(12))
		case 10:
			_ = syscall.SetsockoptInt(fd, oneOf(syscall.SOL_SOCKET, syscall.IPPROTO_TCP, syscall.IPPROTO_IPV6), rand.IntN(28), oneOf(0, 1, -1, 5000))
		case 11:
			time.Sleep(time.Duration(rand.Int64N(1 << rand.IntN(36))))
		default:
			nonsense(fd, junk)
		}
	}
}

func randomAddress() syscall.Sockaddr {
	port := oneOf(0, 7000, 7000, 7001)
	return oneOf[syscall.Sockaddr](
		&syscall.SockaddrInet4{Port: port},
		&syscall.SockaddrInet4{Port: port, Addr: oneOf([4]byte{127, 0, 0, 1}, [4]byte{224, 0, 0, 1}, [4]byte{10, 0, 255, 255})},
		&syscall.SockaddrInet4{Port: port, Addr: [4]byte{10, 0, 0, byte(rand.IntN(5))}},
		&syscall.SockaddrInet6{Port: port, Addr: [16]byte{0: oneOf[byte](0, 0xfd), 15: byte(rand.IntN(4))}},
		&syscall.SockaddrUnix{Name: oneOf("", "@a", "@b", "/tmp/a")},
	)
}

// nonsense makes a call whose arguments are small numbers, huge ones, or pointers to more of the same.
func nonsense(fd int, junk []byte) {
	inside := uintptr(unsafe.Pointer(&junk[0]))
	value := func() uintptr {
		return oneOf(0, 1, 2, uintptr(rand.IntN(140)), inside, inside+64, 1<<32-8, ^uintptr(0))
	}
	for i := range 32 {
		*(*uintptr)(unsafe.Pointer(&junk[8*i])) = value()
	}
	const sendmmsg = 269
	_, _, _ = syscall.Syscall6(oneOf[uintptr](
		syscall.SYS_BIND, syscall.SYS_CONNECT, syscall.SYS_ACCEPT4, syscall.SYS_GETSOCKNAME, syscall.SYS_GETPEERNAME,
		syscall.SYS_SENDTO, syscall.SYS_RECVFROM, syscall.SYS_SENDMSG, syscall.SYS_RECVMSG, sendmmsg, syscall.SYS_RECVMMSG,
		syscall.SYS_SETSOCKOPT, syscall.SYS_GETSOCKOPT, syscall.SYS_READV, syscall.SYS_WRITEV,
	), uintptr(fd), value(), value(), value(), value(), value())
}
