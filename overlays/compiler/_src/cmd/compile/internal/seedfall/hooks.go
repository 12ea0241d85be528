// Package seedfall describes a package to seedfall's debugger. It only watches the compiler, whose code stays the same.
//
// It follows each function three times. source.go notes which value each variable has at each point of the source.
// values.go follows those values through the optimiser. homes.go finds the registers and slots that hold them in the
// end. A variable has a location only where all three are sure.
package seedfall

import (
	"strings"

	"cmd/compile/internal/base"
	"cmd/compile/internal/ir"
	"cmd/compile/internal/ssa"
	"cmd/internal/obj"
	"cmd/internal/obj/wasm"
	"cmd/internal/src"
)

func enabled() bool { return base.Debug.Seedfall != "" }

// probed reports whether the debugger can stop in this package. In the runtime that would only slow every run.
func probed() bool {
	path := base.Ctxt.Pkgpath
	return !base.Flag.CompilingRuntime && !(base.Flag.Std && strings.HasPrefix(path, "internal/"))
}

// function is the one that is being compiled.
type function struct {
	fn *ir.Func
	f  *ssa.Func
	source
	values
	// starts has the first Prog of each value, and ends that of each block's jump.
	starts  map[*ssa.Value]*obj.Prog
	ends    map[*ssa.Block]*obj.Prog
	listing wasm.Listing
}

// current is nil between functions, and in a package that is not probed.
var current *function

// Begin comes before a function is turned into SSA.
func Begin(fn *ir.Func) {
	if !enabled() {
		return
	}
	current, ssa.Observing, wasm.Wanted = nil, nil, nil
	if probed() {
		current = &function{fn: fn, starts: map[*ssa.Value]*obj.Prog{}, ends: map[*ssa.Block]*obj.Prog{}}
		current.nodes = map[*ssa.Value]*node{}
	}
}

// Assign says that a variable has a value from here on, or from the start of the value's block if b is nil.
func Assign(b *ssa.Block, pos src.XPos, n *ir.Name, v *ssa.Value) {
	if current != nil && n.Class != ir.Pxxx && !ir.IsAutoTmp(n) {
		current.assign(b, pos, n, v)
	}
}

// Built comes when the function's blocks are complete, and have no phis yet.
func Built(f *ssa.Func) {
	if current != nil {
		current.f, current.values.f = f, f
		current.noteSource()
		ssa.Observing = &current.values
	}
}

// Value comes before the code of a value, and Jump before that of a block's end.
func Value(v *ssa.Value, next *obj.Prog) {
	if current != nil {
		current.starts[v] = next
	}
}

func Jump(b *ssa.Block, next *obj.Prog) {
	if current != nil {
		current.ends[b] = next
	}
}

// Assemble calls flush, which assembles the function that starts at text, and describes the result.
func Assemble(text *obj.Prog, flush func()) {
	if !enabled() {
		flush()
		return
	}
	c := current
	if c == nil {
		c = &function{}
	}
	c.listing = wasm.Listing{Progs: map[*obj.Prog]wasm.Listed{}, Locals: map[int16]int{}}
	wasm.Wanted = &c.listing
	flush()
	c.describe(text)
	current, ssa.Observing, wasm.Wanted = nil, nil, nil
}
