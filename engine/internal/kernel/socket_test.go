package kernel

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// wildAddresses are struct sockaddrs: of the host itself, of another, of nobody, of groups, and of no family.
var wildAddresses = []string{
	"\x02\x00\x00\x50\x7f\x00\x00\x01", "\x02\x00\x00\x50\x7f\x00\x00\x01", "\x02\x00\x00\x50", "\x02\x00",
	"\x02\x00\x00\x50\x0a\x00\x00\x02", "\x02\x00\x00\x50\x0a\x00\x00\x09", "\x02\x00\x00\x50\xe0\x00\x00\x01",
	"\x0a\x00\x00\x50", "\x01\x00/s", "\x01\x00\x00a", "\x10\x00", "",
}

// TestWildSocketCalls is TestWildFileCalls for sockets and pipes.
func TestWildSocketCalls(t *testing.T) {
	calls := strings.Fields(`socket socket socketpair pipe2 bind bind listen listen connect connect connect accept4 accept4 shutdown
		close dup3 read write readv writev sendto sendto recvfrom sendmsg recvmsg sendmmsg recvmmsg setsockopt setsockopt
		getsockopt getsockname getpeername ioctl ppoll`)
	values := []int64{0, 0, 0, 1, 1, 2, 3, 4, 6, 13, 16, 20, 21, 28, 41, msgDontWait, msgWaitAll, oNonblock, 100_000, -1, math.MaxInt64}
	r := newFileRig(t)
	for seed := range uint64(300) {
		stream := rng.New(seed)
		pick := func(from ...int64) int64 { return from[stream.Intn(len(from))] }
		address := func() int64 {
			return r.put(append([]byte(wildAddresses[stream.Intn(len(wildAddresses))]), make([]byte, sizeofStorage)...))
		}
		words := func(list ...int64) int64 {
			b, _ := binary.Append(nil, binary.LittleEndian, list) // Integers always have a size.
			return r.put(b)
		}
		r.reset(nil)
		r.Env.Names = []string{"db", "other"}
		r.Env.Faults = faults.Follow(nil, r.Env.Names)
		net := network.New(network.Config{Seed: seed, Hosts: r.Env.Names, Latency: plan.DefaultFaults().Latency})
		r.Env.Net = net
		wait := func(d plan.Duration) {
			r.Env.Now += d
			for at, due := net.Next(); due && at <= r.Env.Now; at, due = net.Next() {
				net.Step()
			}
		}
		for range 300 {
			name, fd, size := calls[stream.Intn(len(calls))], stream.Between(3, 7), pick(values...)
			buffer := words(pick(values...), pick(values...))
			vector := words(buffer, pick(0, 9), buffer, size)
			args := []int64{fd, pick(values...), pick(values...), pick(values...), pick(values...), pick(values...)}
			switch name {
			case "socket", "socketpair":
				args = []int64{pick(afUnix, afInet, afInet, afInet6, afNetlink), pick(sockStream, sockStream, sockDatagram, sockSeqPacket), 0, buffer}
			case "pipe2":
				args = []int64{buffer}
			case "bind", "connect":
				args = []int64{fd, address(), pick(2, sizeofInet4, 28, 28)}
			case "accept4", "getsockname", "getpeername":
				args = []int64{fd, buffer, words(size)}
			case "read", "write", "sendto":
				args = []int64{fd, buffer, size, args[3], pick(0, address()), 28}
			case "recvfrom":
				args = []int64{fd, buffer, size, args[3], address(), words(28)}
			case "readv", "writev":
				args = []int64{fd, vector, pick(0, 1, 2)}
			case "sendmsg", "recvmsg", "sendmmsg", "recvmmsg":
				control := words(pick(0, 17, 18, 20, 28, 36, -1), pick(0, 1, 17, 41)|pick(1, 2, 8, 50, 52, 67, 103)<<32, pick(values...), 0, 0)
				args[1] = words(pick(0, address()), 28, vector, pick(0, 1, 2), control, pick(0, 0, 0, 20, 40, -1), 0, 0)
			case "ppoll":
				args = []int64{words(fd|size<<32, stream.Between(3, 7)|1<<32), 2, pick(0, buffer)}
			case "setsockopt":
				args = []int64{fd, pick(0, 1, 1, 6, 17, 41), pick(stream.Between(1, 45), stream.Between(1, 104)), buffer, pick(1, 4, 16)}
			case "getsockopt":
				args = []int64{fd, pick(0, 1, 1, 6, 41), stream.Between(1, 45), buffer, words(size)}
			}
			r.call(name, args...)
			wait(plan.Duration(pick(0, 0, 1e6, 1e9)))
		}
		r.Processes[0].Reap()
		wait(plan.Hour)
		if _, due := net.Next(); due || len(net.Sockets(0)) > 0 {
			t.Fatalf("seed %d: a dead process left an event (%t) or sockets: %+v", seed, due, net.Sockets(0))
		}
	}
}

func TestAlarmsOfFinishedCallsDoNotPileUp(t *testing.T) {
	const solSocket, receiveTimeout = 1, 20
	r := newFileRig(t)
	r.Env.Net = network.New(network.Config{Hosts: r.Env.Names, Latency: plan.DefaultFaults().Latency})
	pair := func(seconds uint64) (reader, writer int64) {
		fds := r.put(make([]byte, 8))
		r.must("socketpair", afUnix, sockStream, 0, fds)
		reader, writer = int64(r.at(fds, 8)[0]), int64(r.at(fds, 8)[4])
		r.must("setsockopt", reader, solSocket, receiveTimeout, r.put(append(binary.LittleEndian.AppendUint64(nil, seconds), make([]byte, 8)...)), 16)
		return reader, writer
	}
	buffer := r.text("x")
	silent, _ := pair(60)
	r.Processes[0].Call(uint32(slices.Index(linux.CallNames[:], "read")), &Args{uint64(silent), uint64(buffer), 1}, 2)
	reader, writer := pair(3600)
	for i := range maxWaits + 10 {
		r.Env.Now++
		if r.call("read", reader, buffer, 1) != abi.Parked || r.Processes[0].End.Over() {
			t.Fatalf("read %d did not wait: %+v", i, r.Processes[0].End)
		}
		r.must("write", writer, buffer, 1)
		r.SocketReady(r.socketID(reader), true, false)
		r.Processes[0].waits.events = r.Processes[0].waits.events[:0]
		r.must("read", reader, buffer, 1)
	}
	if next := r.Processes[0].NextCompletion(); next != 60*plan.Second {
		t.Errorf("the call that still waits is due at %s", next)
	}
}

func (r *fileRig) socketID(fd int64) uint64 {
	d, _ := r.Processes[0].fds.get(int(fd))
	return uint64(d.file.(*socket).id)
}
