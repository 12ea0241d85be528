// Package inspect reads the goroutines, stacks and variables of a process that is stopped.
package inspect

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

// Process is a Go program on a node.
type Process struct {
	*value.Reader
	probe.Identity
	Binary string

	raw   probe.Process
	world World
	// These are offsets in a g, which are needed at every probe.
	idOffset, stackOffset uint64
	collections           value.Value
}

// World is what a Process needs to know of the run.
type World interface {
	// Hit returns the probe at which some process is stopped, or nil.
	Hit() *probe.Hit
	// Entered returns the Epoch at which a call began. It may return false if a collection has ended since.
	Entered(call Call, now Epoch) (Epoch, bool)
}

// New returns a view of a process, which stays valid as that runs.
func New(raw probe.Process, binary string, table *symbols.Table, world World) *Process {
	p := &Process{Identity: raw.Identity(), Binary: binary, raw: raw, world: world}
	p.Reader = &value.Reader{Memory: raw, Table: table, FunctionAt: p.functionAt}
	const anywhere = 8
	g := p.g(anywhere)
	p.idOffset, p.stackOffset = g.Member("goid").Address-anywhere, g.Member("stack").Address-anywhere
	p.collections = p.Runtime("memstats").Member("numgc")
	return p
}

func (p *Process) g(address uint64) value.Value {
	return p.At(p.Table.Internal("runtime", "g"), address)
}

func (p *Process) word(address uint64) uint64 {
	if data, ok := p.raw.Read(address, 8); ok {
		return binary.LittleEndian.Uint64(data)
	}
	return 0
}

// hit returns the probe at which this process is stopped, or nil if it is suspended.
func (p *Process) hit() *probe.Hit {
	if hit := p.world.Hit(); hit != nil && hit.Process == p.raw {
		return hit
	}
	return nil
}

func (p *Process) unwind(pc, sp uint64, limit int) []probe.Frame {
	m := p.Runtime("firstmoduledata")
	tables := probe.Tables{Lines: m.Member("pcHeader").Word(), FuncData: m.Member("gofunc").Word(), FirstPC: m.Member("minpc").Word()}
	return p.raw.Unwind(tables, pc, sp, limit)
}

func (p *Process) functionAt(pc uint64) string {
	if frames := p.unwind(pc, 0, 1); len(frames) > 0 && len(frames[0].Calls) > 0 {
		return frames[0].Calls[len(frames[0].Calls)-1].Function
	}
	return ""
}

// Stack is the memory of a goroutine's stack.
type Stack struct{ Low, High uint64 }

func (s Stack) has(address uint64) bool { return s.Low <= address && address < s.High }

func (p *Process) stackOf(g uint64) Stack {
	return Stack{p.word(g + p.stackOffset), p.word(g + p.stackOffset + 8)}
}

// Goroutine is a goroutine of a Process.
type Goroutine struct {
	ID uint64
	// State is as in a traceback: "running", "chan receive".
	State   string
	Process *Process

	address uint64
}

// mostGoroutines bounds a list of them.
const mostGoroutines = 1 << 20

// Goroutines returns those of the program, in order of id, and not the runtime's own.
func (p *Process) Goroutines() (list []Goroutine) {
	all := p.Runtime("allgs")
	count, _ := all.Len() // A process that has not started has none.
	states, reasons := map[uint64]string{}, p.Runtime("waitReasonStrings")
	for _, name := range []string{"idle", "runnable", "running", "syscall", "waiting", "dead", "copystack", "preempted", "leaked"} {
		if number, err := p.Runtime("_G" + name).Int(); err == nil {
			states[uint64(number)] = name
		}
	}
	scanning, _ := p.Runtime("_Gscan").Int()
	starts := map[uint64]string{}
	for i := range min(count, mostGoroutines) {
		g := all.Index(i).Elem()
		state, pc := states[g.Member("atomicstatus").Word()&^uint64(scanning)], g.Member("startpc").Word()
		if starts[pc] == "" {
			starts[pc] = p.functionAt(pc)
		}
		own := strings.HasPrefix(starts[pc], "runtime.") && starts[pc] != "runtime.main"
		if state == "dead" || state == "idle" || state == "" || own && g.Address != p.running() {
			continue
		}
		if reason, _, _ := reasons.Index(int(g.Member("waitreason").Word())).Text(100); state == "waiting" && reason != "" {
			state = reason
		}
		list = append(list, Goroutine{ID: g.Member("goid").Word(), State: state, Process: p, address: g.Address})
	}
	slices.SortFunc(list, func(a, b Goroutine) int { return cmp.Compare(a.ID, b.ID) })
	return list
}

// running returns the address of the g that the process runs, or on whose behalf it uses the system's stack, or else 0.
func (p *Process) running() uint64 {
	if hit := p.hit(); hit != nil {
		return hit.G
	}
	g, _ := p.raw.Suspended()
	return p.g(g).Member("m", "curg").Word()
}

// Running returns the goroutine that runs, if any does.
func (p *Process) Running() (Goroutine, bool) {
	address := p.running()
	return Goroutine{ID: p.word(address + p.idOffset), State: "running", Process: p, address: address}, address != 0
}

// OnStack reports whether an address is in a goroutine's stack.
func (g Goroutine) OnStack(address uint64) bool { return g.Process.stackOf(g.address).has(address) }

// Call identifies a call that has a frame of its own, for as long as it runs.
type Call struct {
	Process   probe.Identity
	Goroutine uint64
	// Depth is how much of the stack is in use, with its frame. That stays the same when the stack moves.
	Depth uint64
	// Entry is the PC of its function.
	Entry uint64
}

// CallAt returns the call that is at a probe of this process.
func (p *Process) CallAt(hit *probe.Hit) Call {
	return Call{p.Identity, p.word(hit.G + p.idOffset), p.word(hit.G+p.stackOffset+8) - hit.SP, p.SiteOf(hit).Function.Entry}
}

// SiteOf returns where a probe of this process is.
func (p *Process) SiteOf(hit *probe.Hit) *symbols.Site { return &p.Table.Sites[hit.Site] }

// Epoch is what decides whether a pointer that the collector does not know of still holds.
type Epoch struct {
	Collections uint64
	Stack       Stack
}

// Collections returns how many have ended.
func (p *Process) Collections() uint64 { return p.collections.Word() }

// EpochAt returns that of the goroutine at a probe of this process.
func (p *Process) EpochAt(hit *probe.Hit) Epoch { return Epoch{p.Collections(), p.stackOf(hit.G)} }
