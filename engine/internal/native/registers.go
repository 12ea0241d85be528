package native

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/ir"
)

// Registers with a fixed job. regSP holds an i32, so it is always a valid index into memory.
const (
	regSP     = rbp
	regFuel   = r14
	regMemory = r15
	// spareFloat is free within the code of any one instruction.
	spareFloat = xmm0 + 3
)

// regSet is a set of registers.
type regSet uint32

const (
	scratch         regSet = 1<<rax | 1<<rcx | 1<<rdx | 7<<xmm0
	integersOfLocal regSet = 1<<rbx | 1<<rsi | 1<<rdi | 0x3f<<r8
	floatsOfLocal   regSet = 0xfff << (spareFloat + 1)
)

func members(set ir.LocalSet) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; set != 0 && yield(bits.TrailingZeros64(uint64(set))); set &= set - 1 {
		}
	}
}

// usage is how a function uses a local.
type usage struct {
	// weight counts its uses, and one in a loop as many.
	weight int
	// clashes has the locals that are live when it is set, and copies those that it is copied to or from.
	clashes, copies ir.LocalSet
}

func usages(f *ir.Func) (locals [64]usage) {
	position, nesting := make([]int32, len(f.Blocks)), make([]int32, len(f.Order)+1)
	for i, l := range f.Order {
		if position[l] = int32(i + 1); !f.Blocks[l].Cold {
			f.Successors(l, func(to ir.Label) {
				if position[to] > 0 {
					nesting[position[to]-1]++
					nesting[i+1]--
				}
			})
		}
	}
	depth := int32(0)
	for i, l := range f.Order {
		worth := 1
		if depth += nesting[i]; !f.Blocks[l].Cold {
			worth = 64 << (2 * min(depth, 6))
		}
		for i := range f.Blocks[l].Stmts {
			s := &f.Blocks[l].Stmts[i]
			for local := range members(s.Reads() | s.Writes()) {
				locals[local].weight += worth
			}
			if s.Local != ir.NoLocal {
				locals[s.Local].clashes |= s.Live
			}
			if s.Kind == ir.Set && s.A.IsLocal() {
				locals[s.Local].copies |= s.A.Reads
				locals[s.A.Arg].copies |= s.Writes()
			}
		}
	}
	for local := range locals {
		for other := range members(locals[local].clashes) {
			locals[other].clashes |= 1 << local
		}
	}
	return locals
}

// assign gives registers to the locals, the most used first. Those that are never live together may share one. Go's compiler
// has already packed values into few locals, and keeps none across a call, so there is little more to be gained.
func (g *generator) assign() {
	locals := usages(g.Func)
	order := make([]int, len(g.Locals))
	for local := range order {
		order[local], g.registers[local] = local, noReg
	}
	slices.SortStableFunc(order, func(x, y int) int { return cmp.Compare(locals[y].weight, locals[x].weight) })
	clear(g.tenants[:])
	held := func(set ir.LocalSet) (registers regSet) {
		for local := range members(set &^ ir.Pinned) {
			if r := g.registers[local]; r != noReg {
				registers |= 1 << r
			}
		}
		return registers
	}
	for _, local := range order {
		free := integersOfLocal
		if ir.IsFloat(g.Locals[local]) {
			free = floatsOfLocal
		}
		if free &^= held(locals[local].clashes); free == 0 || locals[local].weight == 0 {
			continue
		}
		r := reg(bits.TrailingZeros32(uint32(cmp.Or(free&held(locals[local].copies), free))))
		g.registers[local] = r
		g.tenants[r] |= 1 << local
	}
	g.registers[ir.SP], g.tenants[regSP] = regSP, 1<<ir.SP
	g.registers[ir.Fuel], g.tenants[regFuel] = regFuel, 1<<ir.Fuel
}
