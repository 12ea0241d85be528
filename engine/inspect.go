package engine

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/plan"
)

// InspectionVersion is the version of an Inspection as JSON.
const InspectionVersion = 1

// Inspection is what is inside a World at one moment.
type Inspection struct {
	Version int           `json:"version"`
	At      plan.Duration `json:"at"`
	// Faults are those that are still in force.
	Faults   []plan.Fault `json:"faults,omitempty"`
	Machines []Machine    `json:"machines"`
}

// Machine is what is inside one.
type Machine struct {
	Name string `json:"name"`
	// State is running, paused, stopping, down or off.
	State  string `json:"state"`
	Binary string `json:"binary,omitempty"`
	// Goroutines is the Go runtime's traceback of them all, unless GoroutinesCut. Past 5,000, equal stacks are printed once.
	Goroutines    string       `json:"goroutines,omitempty"`
	GoroutinesCut bool         `json:"goroutines_cut,omitempty"`
	Connections   []Connection `json:"connections,omitempty"`
	// Files leaves out what is still as the disk was made.
	Files []FileState `json:"files,omitempty"`

	// Live is the disk as programs see it, and Durable what is sure to survive a power loss.
	Live    Tree `json:"-"`
	Durable Tree `json:"-"`
}

// Connection is a socket, as ss(8) would list it.
type Connection struct {
	Protocol string `json:"protocol"`
	State    string `json:"state"`
	Local    string `json:"local"`
	Remote   string `json:"remote,omitempty"`
	// Unread counts the bytes that have arrived, or a listener's connections that wait to be accepted.
	Unread         int `json:"unread"`
	Unacknowledged int `json:"unacknowledged"`
	// Retransmissions counts those in a row that have had no answer.
	Retransmissions int `json:"retransmissions"`
}

// Inspect looks inside some machines, or all if none is named. It works on a copy, so the run is not disturbed.
func (w *World) Inspect(names ...string) (*Inspection, error) {
	copied := w.Snapshot().Restore(nil)
	defer copied.Close()
	if copied.judge.err != nil {
		return nil, copied.judge.err
	}
	c := &copied.cluster
	c.env.Faults.Stop()
	in := &Inspection{Version: InspectionVersion, At: w.pauseAt}
	if w.judge.result != nil {
		in.At = w.judge.result.Time
	}
	for _, f := range w.active.list {
		in.Faults = append(in.Faults, f.Fault)
	}
	nodes := slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool {
		return len(names) > 0 && !slices.Contains(names, n.Name)
	})
	for _, n := range nodes {
		in.Machines = append(in.Machines, c.inspect(n))
	}
	// A dump lets its process make one more call, so it comes after all else has been read.
	for i, n := range nodes {
		p := n.main()
		if p == nil {
			continue
		}
		var whole bool
		var err error
		c.running, c.stepping = n, p
		if c.do(func() { whole, err = p.executor.DumpAll() }); err != nil {
			return nil, err
		}
		in.Machines[i].Goroutines, in.Machines[i].GoroutinesCut = strings.TrimLeft(p.Console.Report(), "\n"), !whole
	}
	return in, nil
}

func (c *cluster) inspect(n *node) Machine {
	m := Machine{Name: n.Name, State: n.state(), Connections: c.connections(n), Durable: Tree{n.Disk.Durable()}}
	if n.running() {
		m.Binary = n.main().binary
		n.WriteBackMappings()
	}
	m.Live = Tree{n.Disk.Clone()}
	m.Files = compareTrees(m.Live, m.Durable, Tree{c.newDisk(n.Name, n, c.systemFiles())})
	return m
}

func (n *node) state() string {
	switch {
	case n.power == powerOff:
		return "off"
	case !n.running():
		return "down"
	case n.paused():
		return "paused"
	case n.is(stopping):
		return "stopping"
	}
	return "running"
}

func (c *cluster) connections(n *node) []Connection {
	var list []Connection
	for _, s := range c.net().Sockets(n.Index) {
		conn := Connection{
			Protocol: "unix", State: s.State.String(), Local: c.address(n, s.Local),
			Unread: s.Unread, Unacknowledged: s.Unacknowledged, Retransmissions: s.Backoff,
		}
		switch s.Kind {
		case network.TCP:
			conn.Protocol = "tcp"
		case network.UDP:
			conn.Protocol = "udp"
		}
		if s.State != network.Listening && s.State != network.Closed {
			conn.Remote = c.address(n, s.Remote)
		}
		list = append(list, conn)
	}
	slices.SortStableFunc(list, func(a, b Connection) int {
		return cmp.Or(cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.Remote, b.Remote), cmp.Compare(a.Local, b.Local))
	})
	return list
}

// address names a machine by its host name.
func (c *cluster) address(from *node, a network.Address) string {
	ip, port := a.IP.Addr(), ":"+strconv.Itoa(int(a.IP.Port()))
	switch abstract, ok := strings.CutPrefix(a.Name, "\x00"); {
	case ok:
		return "@" + abstract
	case ip == netip.Addr{}:
		return cmp.Or(a.Name, "*")
	case ip.IsUnspecified():
		return "*" + port
	}
	if name, ok := c.env.Net.HostName(from.Index, ip); ok && !ip.IsLoopback() {
		return name + port
	}
	return a.IP.String()
}
