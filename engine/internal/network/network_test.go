package network

import (
	"fmt"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// connect returns a network with some connections from host 0 to host 1, as pairs of client and server.
func connect(count int) (*Network, [][2]ID) {
	n := New(Config{Hosts: scriptHosts, Latency: plan.DefaultFaults().Latency})
	listener, _ := n.Open(1, TCP, false)
	n.Bind(listener, addressOf(1, 80))
	n.Listen(listener, 1)
	pairs := make([][2]ID, count)
	for i := range pairs {
		pairs[i][0], _ = n.Open(0, TCP, false)
		n.Connect(pairs[i][0], addressOf(1, 80))
		runDry(n)
		pairs[i][1], _ = n.Accept(listener)
	}
	return n, pairs
}

func runDry(n *Network) {
	for _, ok := n.Next(); ok; _, ok = n.Next() {
		n.Step()
		n.Drain()
	}
}

// bounce sends 64 bytes one way on every connection at once.
func bounce(tb testing.TB, n *Network, pairs [][2]ID, from int) {
	for _, pair := range pairs {
		n.Send(pair[from], pattern[:64], nil, nil)
	}
	runDry(n)
	for _, pair := range pairs {
		if count, _, err := n.Receive(pair[1-from], scratch, false); count != 64 {
			tb.Fatalf("got %d bytes, %v", count, err)
		}
	}
}

func TestMessagesAllocateNothing(t *testing.T) {
	n, pairs := connect(1)
	if allocations := testing.AllocsPerRun(100, func() { bounce(t, n, pairs, 0) }); allocations != 0 {
		t.Errorf("a message costs %v allocations", allocations)
	}
}

func TestAHostCannotBeMadeToHoldWithoutBound(t *testing.T) {
	n, pairs := connect(400)
	for _, pair := range pairs {
		n.Send(pair[0], pattern, nil, nil)
	}
	if held := n.hosts[1].buffered; held > maxBuffered+len(pairs)*minBuffer {
		t.Fatalf("the receiver holds %d bytes", held)
	}
	run := func(d plan.Duration) {
		until := n.now + d
		for at, ok := n.Next(); ok && at < until; at, ok = n.Next() {
			n.Step()
		}
	}
	last := pairs[len(pairs)-1]
	for range 3 {
		run(plan.Second)
		if count, _, _ := n.Receive(last[1], scratch, false); count != minBuffer {
			t.Fatalf("a rationed stream moved %d bytes", count)
		}
		n.Send(last[0], pattern, nil, nil)
	}
	run(plan.Second)
	n.PowerOff(1)
	n.PowerOn(1)
	run(plan.Second)
	if err := n.TakeError(last[0]); err != linux.ECONNRESET {
		t.Errorf("a rationed writer whose peer rebooted got %v", err)
	}
}

func TestDatagramsAreBoundedToo(t *testing.T) {
	n := New(Config{Hosts: scriptHosts})
	var err linux.Errno
	for sent := 0; err == 0; sent++ {
		if sent > 2*maxBuffered/200000+1 {
			t.Fatalf("the host holds %d bytes", n.hosts[0].buffered)
		}
		sender, _, _ := n.Pair(0, UnixDatagram)
		_, err = n.Send(sender, pattern[:200000], nil, nil)
	}
	if err != linux.ENOBUFS {
		t.Errorf("got %v", err)
	}
}

// BenchmarkMessage is a 64-byte ping-pong. One operation is one message.
func BenchmarkMessage(b *testing.B) {
	n, pairs := connect(1)
	b.ReportAllocs()
	for from := 0; b.Loop(); from ^= 1 {
		bounce(b, n, pairs, from)
	}
}

// BenchmarkConnections opens many connections, and has a request and a reply cross them all at once.
func BenchmarkConnections(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				n, pairs := connect(count)
				bounce(b, n, pairs, 0)
				bounce(b, n, pairs, 1)
			}
		})
	}
}

func TestEnvelopesBetweenHosts(t *testing.T) {
	n := New(Config{Hosts: []string{"a", "b"}, Latency: plan.DefaultFaults().Latency})
	sender, _ := n.Open(0, UDP, false)
	receiver, _ := n.Open(1, UDP, false)
	to, other := addressOf(1, 53), addressOf(1, 0).IP.Addr()
	n.Bind(receiver, to)
	for _, c := range []struct {
		size     int
		envelope Envelope
		want     linux.Errno
	}{
		{1473, Envelope{DontFragment: true}, linux.EMSGSIZE},
		{3000, Envelope{Segment: 1473}, linux.EMSGSIZE},
		{1, Envelope{Source: other}, linux.ENETUNREACH},
		{1, Envelope{Source: loopback4}, linux.EINVAL},
	} {
		if _, err := n.SendDatagram(sender, pattern[:c.size], &to, c.envelope, nil); err != c.want {
			t.Errorf("%d bytes in %+v: got %v, want %v", c.size, c.envelope, err, c.want)
		}
	}

	// Each segment has a fate of its own, and a duplicate has the header of its original.
	fates := []Fate{{Lost: true}, {Duplicated: true}, {}}
	n.SendDatagram(sender, pattern[:3000], &to, Envelope{Class: 2, Hops: 9, DontFragment: true, Segment: 1472}, func(int) (f Fate) {
		f, fates = fates[0], fates[1:]
		return f
	})
	n = n.Clone()
	for _, due := n.Next(); due; _, due = n.Next() {
		n.Step()
	}
	for _, want := range []int{1472, 1472, 56} {
		arrival := n.NextArrival(receiver)
		if size, _, _ := n.Receive(receiver, scratch, false); size != want || arrival != (Arrival{To: other, Local: other, Class: 2, Hops: 9}) {
			t.Errorf("got %d bytes with %+v, want %d", size, arrival, want)
		}
	}
}
