package kernel

import (
	"maps"
	"slices"
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

// Process is one run of a program on a Host.
type Process struct {
	// Host is the machine, whose Processes include this one until it is reaped.
	Host    *Host
	Memory  Memory
	Console Console
	Channel Channel
	// End is why the process is over, if it is. It then makes no more calls.
	End End
	// CPUTime is how long it has computed.
	CPUTime plan.Duration
	// SawIOError is whether it has been given an injected EIO or ENOSPC, or been refused a descriptor for a file by a fault.
	SawIOError bool
	// Stopped is whether it has been sent SIGSTOP, and no SIGCONT since.
	Stopped bool
	// OutOfMemory is whether its heap has been refused room to grow.
	OutOfMemory bool
	// OOMExempt keeps the OOM killer from it.
	OOMExempt bool

	args, environ []string // never changed
	// executable is the path of its program.
	executable string
	pid        int
	family     family
	user       credentials
	// native is nil for a Go program on wasm. Otherwise thread is the one whose call is in progress, if any.
	native *nativeProcess
	thread *Thread
	// next is the program that it is about to become, while its End is Replaced.
	next *program
	// random serves getrandom and /dev/urandom.
	random rng.Stream

	// caller is the token of the goroutine whose call is in progress, and cost the CPU time of that call so far.
	caller uint32
	cost   cpuCost

	fds       descriptorTable
	waits     waits
	signals   signalTable
	limits    limits
	workDir   workDir
	mappings  mappingTable
	syncs     pendingSyncs
	lastWrite lastWrite
	retries   retryWatcher
}

const firstPID = 100

// Start makes the Process of a program that is about to run in space.
func (h *Host) Start(space *memory.Space, args, environ []string) *Process {
	p := &Process{Host: h, Memory: Memory{Space: space}, args: args, environ: environ, pid: h.newID()}
	if h.refusal = (refusal{}); len(args) > 0 {
		p.executable = args[0]
	}
	p.family = family{parent: initPID, group: p.pid, session: p.pid}
	p.reseed()
	for i, flags := range []int{oReadOnly, oWriteOnly, oWriteOnly} {
		_, _ = install(p, stream(i), flags, waitKey{}) // The table is empty.
	}
	p.workDir = newWorkDir(h.Disk, environ)
	h.Processes = append(h.Processes, p)
	return p
}

// newID returns the id of a new process or thread.
func (h *Host) newID() int {
	h.started++
	return firstPID + h.started
}

// ID returns the process's pid, which no other on its host has had.
func (p *Process) ID() int { return p.pid }

func (p *Process) reseed() {
	p.random = rng.New(p.Host.Env.Seed, "random", p.Host.Name, strconv.Itoa(p.pid-firstPID))
}

// Reap does what Linux does when a process dies: its mappings reach the page cache, its files close and its peers
// are told. Its memory must still be there. Before a power loss, cut the host off from the network first, so that the
// peers are told nothing. The files of one that is StuckOnDisk close when the disk resumes or loses power.
func (p *Process) Reap() {
	h := p.Host
	if p.End.Cause == Signalled && len(h.Processes) == 1 && p.native == nil { // Nobody else can have seen the write.
		p.lastWrite.split(h, p.pages())
	}
	p.endProgram()
	p.workDir.release(h.Disk)
	if p.StuckOnDisk() {
		p.Memory, p.waits, h.zombies = Memory{}, waits{}, append(h.zombies, p)
	} else {
		closeAll(p)
	}
	h.Processes = slices.DeleteFunc(h.Processes, func(other *Process) bool { return other == p })
	leaveFamily(p)
}

// endProgram lets go of what does not outlast an exec.
func (p *Process) endProgram() {
	flushDiverted(p)
	p.Console.flush(p.Host, &p.cost)
	p.pages().writeBackAll()
	p.mappings.release(p.Host.Disk)
	p.syncs.release(p.Host.Disk)
	if p.native != nil {
		endThreads(p)
	}
}

// clone returns a copy for h, with no memory. copies has the descriptions that have been copied for h so far.
func (p *Process) clone(h *Host, copies map[*description]*description) *Process {
	c := *p
	c.Host, c.Memory = h, Memory{}
	c.Console, c.Channel = p.Console.clone(), p.Channel.clone()
	c.fds, c.waits = p.fds.clone(copies), p.waits.clone()
	c.mappings, c.syncs = p.mappings.clone(), p.syncs.clone()
	c.family.changes, c.user.groups = slices.Clone(p.family.changes), slices.Clone(p.user.groups)
	return &c
}

// WriteBackMappings writes to each mapped file what the processes of the machine have stored into their mappings.
func (h *Host) WriteBackMappings() {
	for _, p := range h.Processes {
		p.pages().writeBackAll()
	}
	if h.native != nil && len(h.Processes) > 0 {
		for _, ino := range slices.Sorted(maps.Keys(h.native.files)) {
			h.Processes[0].pages().writeBackShared(ino, 0, disk.MaxFileSize)
		}
	}
}

// ShowEvictions updates mappings after the page cache has dropped pages that differ from what the device holds.
func (p *Process) ShowEvictions() { p.pages().showEvictions() }

// The helpers below are handed the parts that they need, and are good for the call in progress.

func (p *Process) paths() resolver {
	return resolver{memory: p.Memory, fds: &p.fds, cwd: p.workDir.ino, disk: p.Host.Disk, cost: &p.cost}
}

func (p *Process) pages() pageCopier {
	return pageCopier{table: &p.mappings, space: p.Memory.Space, host: p.Host, cost: &p.cost, end: &p.End}
}

func (p *Process) mapper() mapper {
	return mapper{table: &p.mappings, space: p.Memory.Space, disk: p.Host.Disk, pages: p.pages(), cost: &p.cost, end: &p.End}
}

func (p *Process) notifier() notifier {
	return notifier{table: &p.Host.watches, host: p.Host, cost: &p.cost}
}
