package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/gotest"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// Env is what the hosts of a world share.
type Env struct {
	Seed   uint64
	Now    plan.Duration
	Trace  trace.Recorder
	Faults *faults.Source
	Net    *network.Network
	// Requests is nil unless something needs them.
	Requests *Requests
	// Names has the name of each host, by index. It never changes.
	Names []string
	// Binaries has the names of the Go programs, for exec. It never changes.
	Binaries []string
	// Unsupported counts, by description, the requests of guests that the simulator does not support.
	Unsupported map[string]int
	Listener    Listener
	Sabotage    plan.Sabotage
	// NoNet keeps all IP sockets off the network, except those that were given to AllowNetwork.
	NoNet bool
	// RetryPeriod is the time that a turn of a tight retry loop is slowed to.
	RetryPeriod plan.Duration

	// lastUnsupported is the latest of Unsupported, on any host.
	lastUnsupported string
}

// Host is one machine.
type Host struct {
	Env *Env
	// Index is its number, for Env.Net and Env.Faults.
	Index int
	Name  string
	// Config has its faults and latencies. It never changes.
	Config *plan.NodeFaults
	Disk   *disk.Disk
	Clock  Clock
	// Slowdown multiplies the time that its CPU and disk take. It is 1 on a healthy machine.
	Slowdown int64
	// Processes are those that have started and have not been reaped, oldest first.
	Processes []*Process
	// Tests is what its processes have said of Go tests.
	Tests gotest.Log
	// Loop is the latest tight loop of its processes.
	Loop Loop

	// locks are on the files of Disk. Each belongs to one of Processes, or to a description that one has open.
	locks lockTable
	// watches are inotify's, and parcels the descriptors that are on their way through Unix sockets.
	watches watchTable
	parcels parcelTable
	fifos   fifoTable
	// native is nil unless the machine has an image. Such a Host cannot be cloned.
	native *nativeHost
	// descriptions counts the open file descriptions so far, which gives each its id.
	descriptions uint64
	// refusal is the unsupported request that may explain a failure. It outlasts the process that made it.
	refusal     refusal
	captured    capture
	diskLatency rng.Stream
	started     int // processes so far

	drive drive
	cache pageCache
	// zombies have been reaped, and keep their descriptors while the drive hangs.
	zombies []*Process
	memory  memoryShortage
}

// NewHost returns a machine on which nothing runs yet.
func NewHost(env *Env, index int, config *plan.NodeFaults, d *disk.Disk) *Host {
	name := env.Names[index]
	return &Host{
		Env: env, Index: index, Name: name, Config: config, Disk: d, Slowdown: 1,
		diskLatency: rng.New(env.Seed, "disk latency", name),
	}
}

// Clone returns a copy that belongs to env. Its Processes have no memory until they are given some.
func (h *Host) Clone(env *Env) *Host {
	c := *h
	c.Env, c.Disk, c.captured = env, h.Disk.Clone(), h.captured.clone()
	c.Tests, c.locks, c.fifos = h.Tests.Clone(), h.locks.clone(), h.fifos.clone()
	c.drive, c.cache = h.drive.clone(), h.cache.clone()
	c.Processes, c.zombies = nil, nil
	copies := map[*description]*description{}
	c.watches, c.parcels = h.watches.clone(), h.parcels.clone(copies)
	for _, p := range h.Processes {
		c.Processes = append(c.Processes, p.clone(&c, copies))
	}
	for _, p := range h.zombies {
		c.zombies = append(c.zombies, p.clone(&c, copies))
	}
	return &c
}

// Reseed draws the machine's streams anew from Env.Seed.
func (h *Host) Reseed() {
	h.diskLatency = rng.New(h.Env.Seed, "disk latency", h.Name)
	for _, p := range h.Processes {
		p.reseed()
	}
}

// wake makes every goroutine on the machine that waits for key repeat its call.
func (h *Host) wake(key waitKey) {
	for _, p := range h.Processes {
		p.waits.wake(key)
	}
}

// announce tells every process that the file with a key has become abi.Readable, abi.Writable or both.
func (h *Host) announce(key waitKey, bits uint8) {
	for _, p := range h.Processes {
		announce(p, key, bits)
	}
	if h.native != nil {
		h.native.interests.announce(h, key, bits)
	}
}

// SocketReady tells the machine's processes that a socket or a pipe has become readable or writable.
func (h *Host) SocketReady(id uint64, readable, writable bool) {
	h.announce(waitKey{waitSocket, id}, readiness(readable, writable))
}

// Record adds an event on this machine to the trace.
func (h *Host) Record(event trace.Fields) { h.record(&trace.Entry{Fields: event}) }

// RecordLine adds a line that a guest wrote: of a log, or of a history.
func (h *Host) RecordLine(event trace.Type, line string) {
	h.record(&trace.Entry{Fields: trace.Fields{Type: event}, Text: line})
}

// recordData adds an event that moved data. The checksum makes the trace's hash depend on that data.
func (h *Host) recordData(event trace.Fields, checksum uint32) {
	h.record(&trace.Entry{Fields: event, Sum: checksum})
}

func (h *Host) record(e *trace.Entry) {
	h.Env.Trace.Record(h.Env.Now, h.Name, e)
	h.Env.Faults.Notice(h.Env.Now, h.Index, e.Type)
}

// maybeInject counts an operation at which a kind of fault could be injected, and returns the fault if one is. The
// caller applies it, and describes the effect with Explain.
func (h *Host) maybeInject(kind plan.Kind) *plan.Fault {
	return h.Env.Faults.MaybeInject(h.Env.Now, h.Index, kind)
}

// Explain describes the effect of the fault that was just injected, in the schedule and in the trace.
func (h *Host) Explain(note string) {
	f := h.Env.Faults.Last()
	f.Note = note
	h.record(&trace.Entry{Fields: trace.Fields{Type: trace.TypeFault, Fault: f.Kind}, Text: note})
}

// diskTime draws how long a disk operation takes.
func (h *Host) diskTime(r plan.Range) plan.Duration {
	return plan.Duration(h.diskLatency.Between(int64(r.Min), int64(r.Max)) * h.Slowdown)
}
