package native

import (
	"encoding/binary"

	"github.com/seedfall/seedfall/engine/internal/ir"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// generator writes the code of a module.
type generator struct {
	assembler
	stubs
	listing *wasm.Listing
	// calls has the fields that refer to functions. Their label is the function, and origin includes the entry.
	calls []use
	// failure is why the code is of no use.
	failure error

	*ir.Func
	// registers is by local, and tenants by register.
	registers [64]reg
	tenants   [32]ir.LocalSet
	free      regSet
	literals  []literal
	traps     [trapKinds]ir.Label
	// The flags describe the register flagsOf while the code ends at flagsAt.
	flagsOf reg
	flagsAt int32
}

// zeroEntryOffset is where a Go function is entered if its argument is 0, as it is for every call but a resumption.
const zeroEntryOffset = 8

func (g *generator) function(f *ir.Func) {
	g.Func, g.literals = f, g.literals[:0]
	g.assign()
	for range f.Blocks {
		g.newLabel()
	}
	for kind := range g.traps {
		g.traps[kind] = ir.NoLabel
	}
	general := g.newLabel()
	if f.IsGo() {
		g.op(cTest, false, rax, register(rax))
		g.jumpIf(equal.not(), general)
	}
	if f.Resumes == nil {
		if f.IsGo() {
			g.constant(rax, 0)
		}
		g.place(general)
	}
	g.zero(f.Blocks[f.Entry].Live)
	for i, l := range f.Order {
		next := ir.NoLabel
		if i+1 < len(f.Order) {
			next = f.Order[i+1]
		}
		g.place(l)
		g.flagsAt = -1
		g.block(f.Blocks[l].Stmts, next)
	}
	if f.Resumes != nil {
		g.place(general)
		g.resume()
	}
	for kind, l := range g.traps {
		if l != ir.NoLabel {
			g.place(l)
			g.callTo(g.trapStubs[kind])
		}
	}
	for _, l := range g.literals {
		g.place(l.label)
		g.code = binary.LittleEndian.AppendUint64(g.code, l.value)
	}
	g.resolve()
}

// resume goes to the place in eax.
func (g *generator) resume() {
	var live ir.LocalSet
	end := 0
	for place, l := range g.Resumes {
		if l != ir.NoLabel {
			live, end = live|g.Blocks[l].Live, place+1
		}
	}
	g.zero(live)
	g.jumpByIndex(g.Resumes[:end], g.trap(Unreachable))
}

// zero clears the locals that may be read before they are written.
func (g *generator) zero(locals ir.LocalSet) {
	for local := range members(locals) {
		switch r := g.registers[local]; {
		case r == noReg:
			g.storeConstant(true, slot(local), 0)
		case r < xmm0:
			g.constant(r, 0)
		default:
			g.op(cXorFloat, false, r, register(r))
		}
	}
}

// trap returns a label that ends the process.
func (g *generator) trap(kind Trap) ir.Label {
	if g.traps[kind] == ir.NoLabel {
		g.traps[kind] = g.newLabel()
	}
	return g.traps[kind]
}

// block writes statements that the block next follows.
func (g *generator) block(list []ir.Stmt, next ir.Label) {
	for i := 0; i < len(list); i++ {
		s := &list[i]
		switch g.free = scratch; s.Kind {
		case ir.Jump:
			if s.Label != next {
				g.jump(s.Label)
			}
		case ir.JumpIf:
			c, to := g.test(s.A, noReg), s.Label
			if list[i+1].Kind == ir.Jump && to == next {
				c, to = c.not(), list[i+1].Label
				i++
			}
			g.jumpIf(c, to)
		default:
			g.statement(s)
		}
	}
}
