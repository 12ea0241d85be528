package engine

import (
	"maps"
	"slices"
	"sync"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/internal/ptrace"
	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// cluster is the machines of a run and what they share. It knows which of them is due next.
type cluster struct {
	setup *Setup
	plan  *plan.Plan
	env   *kernel.Env
	// nodes are in order of name, and then come the workload's machines.
	nodes []*node
	// wakes has when each node is next due. running is the one that is on the stack, whose entry is Never.
	wakes   queue.Tournament
	running *node
	// stepping is the process of that node that is on the stack.
	stepping *process
	// tracer runs native programs. It is nil unless a machine has an image.
	tracer *ptrace.Tracer
	// sharing is whether the shared start is still running. Until it ends, the run's own seed is nowhere but in seed.
	sharing bool
	seed    uint64
	// start is how much later than kernel.Epoch the run starts.
	start plan.Duration
	// certifies is whether disks have certificates. Only worlds that could use them pay for that.
	certifies bool
}

func newCluster(setup Setup) cluster {
	p, names := setup.Plan, setup.Plan.Machines()
	c := cluster{setup: &setup, plan: p, wakes: queue.NewTournament(len(names)), sharing: p.SharedStart, seed: setup.Seed}
	c.start, c.certifies = startOf(p), !setup.preparesImage && setup.anyGuest(func(g *Guest) bool { return g.image != nil || g.hasX509 })
	if c.sharing {
		setup.Seed = sharedSeed
	}
	c.env = &kernel.Env{
		Seed: setup.Seed, Names: names, Unsupported: map[string]int{}, Trace: trace.Recorder{Sink: setup.Trace}, NoNet: setup.NoNet,
		Net: newNetwork(p, setup.Seed, names), Requests: newRequests(&setup, names),
	}
	for _, name := range slices.Sorted(maps.Keys(setup.Guests)) {
		if g := setup.Guests[name]; g == nil || g.image == nil {
			c.env.Binaries = append(c.env.Binaries, name)
		}
	}
	if setup.Schedule == nil {
		c.env.Faults = faults.Draw(p, setup.Seed, names)
	} else {
		c.env.Faults = faults.Follow(setup.Schedule, names)
	}
	if p.Limits.Retries > 0 {
		c.env.RetryPeriod = p.Duration / plan.Duration(p.Limits.Retries)
	}
	system := c.systemFiles()
	// Machines that have no files of their own differ only in their name, so they share the rest.
	common := sync.OnceValue(func() *disk.Disk { return c.newDisk("", &node{config: &plan.Node{}}, system) })
	for i, name := range names {
		config, ok := p.Nodes[name]
		if !ok {
			config = plan.Node{Files: p.Workload.Files, Faults: p.Faults.NodeFaults}
		}
		n := &node{config: &config, program: config.Program, restarts: rng.New(c.env.Seed, "restart", name)}
		n.image, _ = c.imageOf(name) // attachImages reports an error.
		if n.image == nil && len(config.Files) == 0 {
			n.Host = kernel.NewHost(c.env, i, &config.Faults, kernel.CopyDisk(common(), &config.Faults, p.Limits.Disk, c.stamped(c.ownFiles(name))))
		} else {
			n.Host = kernel.NewHost(c.env, i, &config.Faults, c.newDisk(name, n, system))
		}
		n.Clock.Start = c.start
		n.Boot()
		c.nodes = append(c.nodes, n)
	}
	return c
}

func newNetwork(p *plan.Plan, seed uint64, names []string) *network.Network {
	config := network.Config{Seed: seed, Hosts: names, Latency: p.Faults.Latency, Links: p.Links, DNS: p.UsesDNS()}
	for _, name := range names {
		limit := p.Faults.LinkBandwidth
		if node, ok := p.Nodes[name]; ok {
			limit = node.Faults.LinkBandwidth
		}
		config.Bandwidth = append(config.Bandwidth, limit)
	}
	return network.New(config)
}

// clone copies all but the executors of the processes.
func (c cluster) clone() cluster {
	env := *c.env
	env.Faults, env.Net, env.Unsupported = env.Faults.Clone(), env.Net.Clone(), maps.Clone(env.Unsupported)
	env.Requests = env.Requests.Clone()
	c.env, c.wakes, c.running, c.nodes = &env, c.wakes.Clone(), nil, slices.Clone(c.nodes)
	for i, n := range c.nodes {
		c.nodes[i] = n.clone(&env)
	}
	return c
}

func (c *cluster) close() {
	// A pool is a stack, so in this order each node of the next World gets the instance that is most like it.
	for _, n := range slices.Backward(c.nodes) {
		for _, p := range n.processes {
			if p.executor != nil { // It is nil if restoring a copy failed.
				p.executor.Close()
			}
		}
		n.processes = nil
	}
	if c.tracer != nil {
		c.tracer.Release()
		c.tracer = nil
		for _, n := range c.nodes {
			n.Close()
		}
	}
}

func (c *cluster) servers() []*node { return c.nodes[:len(c.plan.Nodes)] }
func (c *cluster) clients() []*node { return c.nodes[len(c.plan.Nodes):] }
func (c *cluster) workload() *node  { return c.clients()[0] }

// isClient reports whether n is one of the workload's machines. It may be nil.
func (c *cluster) isClient(n *node) bool { return n != nil && n.Index >= len(c.plan.Nodes) }

// named returns the machine with a host name, or nil.
func (c *cluster) named(name string) *node {
	servers := len(c.plan.Nodes)
	if i, found := slices.BinarySearch(c.env.Names[:servers], name); found {
		return c.nodes[i]
	}
	if i := slices.Index(c.env.Names[servers:], name); i >= 0 {
		return c.clients()[i]
	}
	return nil
}

// members returns the names of the nodes that are up or will be.
func (c *cluster) members() (names []string) {
	for _, n := range c.servers() {
		if n.wanted() {
			names = append(names, n.Name)
		}
	}
	return names
}

// net returns the network, at the present time.
func (c *cluster) net() *network.Network {
	c.env.Net.SetTime(c.env.Now)
	return c.env.Net
}

func (c *cluster) nextPacket() plan.Duration {
	if at, ok := c.env.Net.Next(); ok {
		return at
	}
	return queue.Never
}

func (c *cluster) nextWake() plan.Duration {
	at, _ := c.wakes.First()
	return at
}

// stepNode runs the process that is due, and returns its node, which the supervisor must then update.
func (c *cluster) stepNode() (*node, error) {
	_, index := c.wakes.First()
	n := c.nodes[index]
	c.wakes.Set(index, queue.Never)
	c.running = n
	defer func() { c.running, c.stepping = nil, nil }()
	c.stepping, _ = n.processes.due(n.pauses > 0)
	return n, c.stepping.executor.Step()
}

// nextSibling returns when the node that is on the stack is due for the sake of its other processes.
func (c *cluster) nextSibling() plan.Duration {
	n, at := c.running, queue.Never
	if n == nil || len(n.Processes) < 2 {
		return at
	}
	if len(n.Processes) > len(n.processes) {
		return c.env.Now
	}
	for _, p := range n.processes {
		if p.executor.Over() {
			return c.env.Now
		} else if p != c.stepping {
			at = min(at, p.executor.Next(n.pauses > 0))
		}
	}
	return at
}

// wakeSockets tells processes of the sockets that have become readable or writable.
func (c *cluster) wakeSockets() {
	for _, ready := range c.env.Net.Drain() {
		n := c.nodes[ready.Host]
		n.SocketReady(uint64(ready.Socket), ready.Readable, ready.Writable)
		c.reschedule(n)
	}
}

// reschedule must follow whatever may have changed when a node is due.
func (c *cluster) reschedule(n *node) {
	if n != c.running {
		_, at := n.processes.due(n.pauses > 0)
		c.wakes.Set(n.Index, at)
	}
}

// countDown must follow whatever may have changed how many nodes are down. It holds faults to max_down.
func (c *cluster) countDown() {
	if c.plan.Faults.MaxDown == 0 {
		return
	}
	count := 0
	for _, n := range c.servers() {
		if n.down() {
			count++
		}
	}
	c.env.Faults.AtMaxDown = count >= c.plan.Faults.MaxDown
}

// reseed starts every random stream again, from a new seed.
func (c *cluster) reseed(seed uint64) {
	c.env.Seed = seed
	c.env.Net.Reseed(seed)
	for _, n := range c.nodes {
		n.restarts = rng.New(seed, "restart", n.Name)
		n.Reseed()
		for _, p := range n.processes {
			p.executor.Reseed()
		}
	}
}
