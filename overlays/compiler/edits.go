package compiler

import (
	"strconv"

	"github.com/seedfall/seedfall/overlays/abi"
)

// edit replaces the first occurrence of some text, which must be in the SDK's compiler.
type edit struct{ file, old, new string }

const compile = "cmd/compile/internal/"

func before(file, anchor, text string) edit { return edit{file, anchor, text + anchor} }
func after(file, anchor, text string) edit  { return edit{file, anchor, anchor + text} }

func importHooks(file string) edit {
	return after(file, "import (", `"cmd/compile/internal/seedfall";`)
}

func observe(call string) string { return "if Observing != nil { Observing." + call + " };" }

var raceEdits = []edit{
	{compile + "base/flag.go", "if Flag.Race && !platform.RaceDetectorSupported(", "if false && !platform.RaceDetectorSupported("},
	// The engine reads stacks itself, so functions need not report that they are entered and left.
	{compile + "ssagen/ssa.go", "s.instrumentEnterExit = true", "s.instrumentEnterExit = false"},
	after(compile+"gc/main.go", "\tdumpdata()", "; describeGlobals("+strconv.Quote(abi.RaceGlobalMark)+")"),
}

// debugEdits call the hooks of cmd/compile/internal/seedfall, which do nothing without the flag -d=seedfall.
var debugEdits = []edit{
	// A flag that is not marked as concurrent makes the compiler take one function at a time.
	after(compile+"base/debug.go", "type DebugFlags struct {", "Seedfall string `help:\"describe the package to seedfall's debugger\"`;"),
	importHooks(compile + "gc/main.go"),
	after(compile+"gc/main.go", "\tdumpdata()", "; seedfall.Finish()"),

	importHooks(compile + "noder/reader.go"),
	before(compile+"noder/reader.go", "r.locals = append(r.locals, name)", "seedfall.Declare(r.curfn, name);"),
	before(compile+"noder/reader.go", "r.dictParam = name\n", "seedfall.Declare(r.curfn, name);"),
	after(compile+"noder/reader.go", "r.Sync(pkgbits.SyncOpenScope)", "; seedfall.OpenScope(r.curfn)"),
	after(compile+"noder/reader.go", "r.Sync(pkgbits.SyncCloseAnotherScope)", "; seedfall.CloseScope(r.curfn, r.lastCloseScopePos)"),

	importHooks(compile + "ssagen/pgen.go"),
	before(compile+"ssagen/pgen.go", "f := buildssa(", "seedfall.Begin(fn);"),
	{compile + "ssagen/pgen.go", "\tpp.Flush()", "\tseedfall.Assemble(pp.Text, pp.Flush)"},
	importHooks(compile + "ssagen/phi.go"),
	importHooks(compile + "ssagen/ssa.go"),
	before(compile+"ssagen/phi.go", "s.s.addNamedValue(var_.(*ir.Name), v)\n\t\t\t\t}", "seedfall.Assign(nil, v.Pos, var_.(*ir.Name), v);"),
	before(compile+"ssagen/phi.go", "s.s.addNamedValue(var_.(*ir.Name), v)\n\t}", "seedfall.Assign(nil, v.Pos, var_.(*ir.Name), v);"),
	before(compile+"ssagen/ssa.go", "s.addNamedValue(n.(*ir.Name), v)", "seedfall.Assign(nil, v.Pos, n.(*ir.Name), v);"),
	before(compile+"ssagen/ssa.go", "s.addNamedValue(n, v)", "seedfall.Assign(s.curBlock, s.peekPos(), n, v);"),
	before(compile+"ssagen/ssa.go", "s.addNamedValue(left, right)", "seedfall.Assign(s.curBlock, s.peekPos(), left, right);"),
	before(compile+"ssagen/ssa.go", "for _, b := range s.f.Blocks {\n\t\tif b.Pos != src.NoXPos {", "seedfall.Built(s.f);"),
	before(compile+"ssagen/ssa.go", "s.DebugFriendlySetPosFrom(v)\n", "seedfall.Value(v, s.pp.Next);"),
	before(compile+"ssagen/ssa.go", "Arch.SSAGenBlock(&s, b, next)", "seedfall.Jump(b, s.pp.Next);"),

	{compile + "ssa/compile.go", "\tp.fn(f)\n", observe("Before(p.name)") + "p.fn(f);" + observe("After(p.name)") + "\n"},
	after(compile+"ssa/value.go", "func (v *Value) reset(op Op) {", observe("Changing(v)")),
	after(compile+"ssa/value.go", "func (v *Value) copyOf(a *Value) {", observe("Changing(v)")),
	after(compile+"ssa/value.go", "func (v *Value) invalidateRecursively() bool {", observe("Changing(v)")),
	after(compile+"ssa/func.go", "func (f *Func) freeValue(v *Value) {", observe("Freed(v)")),
	before(compile+"ssa/cse.go", "rewrite[w.ID] = v", observe("Replaced(w, v)")),
	before(compile+"ssa/deadcode.go", "// Find live values.", observe("Settled()")),

	before(assembler, "regVars[reg-MINREG] = &regVar{false, 1 + uint64(i)}", "Wanted.local(reg, 1+i);"),
	before(assembler, "switch p.As {\n\t\tcase AGet:\n\t\t\tif p.From.Type != obj.TYPE_REG {", "Wanted.prog(s, p);"),
	after(assembler, "func writeOpcode(w *bytes.Buffer, as obj.As) {", "Wanted.opcode(w.Len());"),
	after(assembler, "s.P = w.Bytes()", "; Wanted.finish(s.P)"),
}

const assembler = "cmd/internal/obj/wasm/wasmobj.go"
