package network

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// TestScripts runs the scenarios in testdata. Refresh them with -rewrite.
//
// Each "scenario" starts on a new network of hosts a, b, c and far. Packets take 1 ms, or 50 ms to and from far.
// Its lines are the commands in script.do, and its output has what they return and the edges that they cause.
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			s := newScript(t)
			for line := range strings.Lines(d.Input) {
				words := strings.Fields(line)
				if result := s.do(words[0], words[1:]); result != "" {
					fmt.Fprintf(&s.out, "%s: %s\n", strings.Join(words, " "), result)
				}
				s.showEdges()
			}
			return s.out.String()
		})
	})
}

var (
	scriptHosts = []string{"a", "b", "c", "far"}
	kindNames   = map[string]Kind{
		"tcp": TCP, "udp": UDP, "tcp6": TCP, "udp6": UDP,
		"unix": UnixStream, "unixgram": UnixDatagram, "unixpacket": UnixPacket, "pipe": PipeReader,
	}
	stateNames = [...]string{
		"", "ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT", "CLOSED", "CLOSE_WAIT",
		"LAST_ACK", "LISTEN", "CLOSING",
	}
)

type script struct {
	t       *testing.T
	net     *Network
	sockets map[string]ID
	// watched has the sockets whose edges are shown.
	watched map[ID]string
	faults  []Impairment
	out     strings.Builder
}

func exactly(d plan.Duration) plan.Range { return plan.Range{Min: d, Max: d} }

func newScript(t *testing.T) *script {
	return &script{t: t, sockets: map[string]ID{}, watched: map[ID]string{}, net: New(Config{
		Hosts: scriptHosts, Latency: exactly(plan.Millisecond),
		Links: []plan.Link{{From: []string{"far"}, Latency: exactly(50 * plan.Millisecond)}},
	})}
}

// do runs a command on the network, or else on the socket that its first argument names.
func (s *script) do(command string, args []string) string {
	n := s.net
	switch command {
	case "socket": // NAME HOST KIND [ADDRESS]
		s.sockets[args[0]], _ = n.Open(s.host(args[1]), kindNames[args[2]], strings.HasSuffix(args[2], "6"))
		if len(args) > 3 {
			return s.do("bind", []string{args[0], args[3]})
		}
	case "pair": // NAME NAME KIND
		s.sockets[args[0]], s.sockets[args[1]], _ = n.Pair(0, kindNames[args[2]])
	case "established": // connects client, on a, to server, on b:80, and sets the clock to 1 s
		for _, line := range []string{
			"socket listener b tcp *:80", "listen listener 8", "socket client a tcp", "connect client b:80", "wait 1s",
			"accept listener server",
		} {
			words := strings.Fields(line)
			s.do(words[0], words[1:])
		}
	case "wait": // DURATION
		end := n.now + s.duration(args[0])
		for at, ok := n.Next(); ok && at <= end; at, ok = n.Next() {
			n.Step()
			s.showEdges()
		}
		n.SetTime(end)
	case "next":
		if at, ok := n.Next(); ok {
			return at.String()
		}
		return "nothing"
	case "cut", "clog", "slow", "throttle": // FROM TO [DELAY or BYTES A SECOND]
		fault := Impairment{Effect: Effect(slices.Index([]string{"cut", "clog", "slow", "throttle"}, command))}
		fault.Spans = []Span{{[]int{s.host(args[0])}, []int{s.host(args[1])}}}
		if fault.Effect == Slow {
			fault.Delay = s.duration(args[2])
		}
		if fault.Effect == Throttle {
			fault.Bandwidth = plan.Size(s.number(args[2]))
		}
		n.Impair(fault)
		s.faults = append(s.faults, fault)
	case "heal": // the oldest fault in force
		n.Heal(s.faults[0])
		s.faults = s.faults[1:]
	case "reset": // HOST
		if _, ok := n.Reset(s.host(args[0]), 0); !ok {
			return "no connection"
		}
	case "forget": // HOST
		if _, ok := n.Forget(s.host(args[0]), 0); !ok {
			return "no connection"
		}
	case "move", "reuse": // HOST, which is then off
		n.Move(s.host(args[0]), command == "reuse")
		n.PowerOff(s.host(args[0]))
		v4, _ := n.HostAddresses(s.host(args[0]))
		return v4.String()
	case "power-off": // HOST
		n.PowerOff(s.host(args[0]))
	case "power-on": // HOST
		n.PowerOn(s.host(args[0]))
	default:
		return s.doOn(s.sockets[args[0]], command, args[0], args[1:])
	}
	return ""
}

func (s *script) doOn(id ID, command, name string, args []string) string {
	n := s.net
	var err linux.Errno
	switch command {
	case "watch":
		s.watched[id] = name
	case "bind": // ADDRESS
		err = n.Bind(id, s.address(args[0]))
	case "listen": // BACKLOG
		err = n.Listen(id, s.number(args[0]))
	case "accept": // NAME
		s.sockets[args[0]], err = n.Accept(id)
	case "connect": // ADDRESS
		err = n.Connect(id, s.address(args[0]))
	case "shutdown": // read, write or both
		err = n.Shutdown(id, args[0] != "write", args[0] != "read")
	case "close":
		n.Close(id)
	case "linger":
		err = n.Linger(id)
	case "join": // GROUP
		err = n.Join(id, netip.MustParseAddr(args[0]))
	case "leave": // GROUP
		err = n.Leave(id, netip.MustParseAddr(args[0]))
	case "set": // OPTION[=VALUE]...
		s.set(id, args)
	case "send": // TEXT or SIZE [to=ADDRESS] [lost] [duplicated] [late=DURATION]
		return s.send(id, args)
	case "recv", "peek": // [SIZE]
		return s.receive(id, args, command == "peek")
	case "state":
		if !n.IsOpen(id) {
			return "gone"
		}
		return stateNames[n.Info(id).State]
	default:
		s.t.Fatalf("unknown command %q", command)
	}
	if err != 0 {
		return err.String()
	}
	return ""
}

func (s *script) send(id ID, args []string) string {
	data := []byte(args[0])
	if size, err := strconv.Atoi(args[0]); err == nil {
		data = make([]byte, size)
	}
	var to *Address
	var fate Fate
	for _, arg := range args[1:] {
		switch key, value, _ := strings.Cut(arg, "="); key {
		case "to":
			to = new(s.address(value))
		case "late":
			fate.Late = s.duration(value)
		default:
			fate.Lost, fate.Duplicated = key == "lost", key == "duplicated"
		}
	}
	switch count, err := s.net.Send(id, data, to, func(int) Fate { return fate }); {
	case err != 0:
		return err.String()
	case count < len(data):
		return fmt.Sprintf("only %d bytes", count)
	}
	return ""
}

func (s *script) receive(id ID, args []string, peek bool) string {
	dst := make([]byte, 1<<20)
	if len(args) > 0 {
		dst = dst[:s.number(args[0])]
	}
	length, from, err := s.net.Receive(id, dst, peek)
	text := strconv.Quote(string(dst[:min(length, len(dst))]))
	switch {
	case err != 0:
		return err.String()
	case length == 0 && from == Address{}:
		return "EOF"
	case length > 0 && dst[0] == 0:
		text = fmt.Sprintf("%d bytes", length)
	case length > len(dst):
		text += fmt.Sprintf(" of %d bytes", length)
	}
	if from.IP.IsValid() {
		return text + " from " + from.IP.String()
	}
	if from.Name != "" {
		return text + " from @" + from.Name[1:]
	}
	return text
}

func (s *script) set(id ID, args []string) {
	o := s.net.Options(id)
	for _, arg := range args {
		switch key, value, _ := strings.Cut(arg, "="); key {
		case "reuseaddr":
			o.ReuseAddr = true
		case "reuseport":
			o.ReusePort = true
		case "v6only":
			o.V6Only = true
		case "broadcast":
			o.Broadcast = true
		case "noloop":
			o.MulticastLoop = false
		case "sndbuf":
			o.SendBuffer = s.number(value)
		case "rcvbuf":
			o.ReceiveBuffer = s.number(value)
		case "linger":
			o.Linger, o.LingerTime = true, s.duration(value)
		case "keepalive":
			o.KeepAlive, o.KeepIdle, o.KeepInterval = true, s.duration(value), s.duration(value)
		case "usertimeout":
			o.UserTimeout = s.duration(value)
		default:
			s.t.Fatalf("unknown option %q", key)
		}
	}
	s.net.SetOptions(id, o)
}

func (s *script) showEdges() {
	for _, edge := range s.net.Drain() {
		if name, ok := s.watched[edge.Socket]; ok {
			fmt.Fprintf(&s.out, "  %v %s%s%s\n", s.net.now, name,
				map[bool]string{true: " readable"}[edge.Readable], map[bool]string{true: " writable"}[edge.Writable])
		}
	}
}

// address reads "@abstract", "none", or an IP address and a port, in which a host's name or "*" may stand for IPv4.
func (s *script) address(text string) Address {
	name, port, _ := strings.Cut(text, ":")
	switch host := slices.Index(scriptHosts, name); {
	case text == "none":
		return Address{}
	case text[0] == '@':
		return Address{Name: "\x00" + text[1:]}
	case name == "*":
		text = "0.0.0.0:" + port
	case host >= 0:
		v4, _ := Addresses(host)
		text = v4.String() + ":" + port
	}
	return Address{IP: netip.MustParseAddrPort(text)}
}

func (s *script) host(name string) int { return slices.Index(scriptHosts, name) }

func (s *script) number(text string) int {
	value, err := strconv.Atoi(text)
	if err != nil {
		s.t.Fatal(err)
	}
	return value
}

func (s *script) duration(text string) (d plan.Duration) {
	if err := d.UnmarshalText([]byte(text)); err != nil {
		s.t.Fatal(err)
	}
	return d
}
