package native

import "github.com/seedfall/seedfall/engine/internal/wasm"

// A function is lowered to a list of statements over trees of expressions. Statements have every effect, so a tree can
// be evaluated in any order.

// localSet is a set of locals.
type localSet uint64

// The last locals stand for the two globals that live in registers.
const (
	localSP   = 62
	localFuel = 63
	pinned    = localSet(1<<localSP | 1<<localFuel)
	noLocal   = -1
)

// expr is a wasm instruction with its operands.
type expr struct {
	op  wasm.Opcode
	typ wasm.ValueType
	// need is how many scratch registers it takes to evaluate, counting the one for its value.
	need uint8
	// loads is whether it reads memory or a global.
	loads   bool
	arg     int64
	reads   localSet
	a, b, c *expr
}

// scratchRegisters bounds the need of every tree.
const scratchRegisters = 3

func (e *expr) isConst() bool { return e.op == wasm.OpI32Const || e.op == wasm.OpI64Const }
func (e *expr) isLocal() bool { return e.op == wasm.OpLocalGet }

// isImmediate reports whether e fits in an instruction.
func (e *expr) isImmediate() bool { return e.isConst() && e.arg == int64(int32(e.arg)) }

func isFloat(t wasm.ValueType) bool { return t == wasm.F32 || t == wasm.F64 }

// isWide reports whether values of a type have 64 bits.
func isWide(t wasm.ValueType) bool { return t == wasm.I64 || t == wasm.F64 }

type stmtKind uint8

const (
	stmtLabel      stmtKind = iota
	stmtSet                 // local = a
	stmtSetFixed            // local = a op b, for operations that need particular registers, or may trap
	stmtSetGlobal           // global arg = a
	stmtSetArg              // argument arg of the next call = a
	stmtGetArg              // local = the function's own argument arg
	stmtStore               // op at a + arg = b
	stmtCopy                // memory.copy(a, b, c)
	stmtFill                // memory.fill(a, b, c)
	stmtCall                // local = function arg, or slot b, called with a; if the result is not zero go to label
	stmtJump                // go to label
	stmtJumpIf              // go to label if a is not zero
	stmtJumpUnless          // go to label if a is zero
	stmtSwitch              // go to table[a], or to the last
	stmtReturn              // return a, if there is one
	stmtTrap
)

// stmt is a statement. Fields that its kind does not use are nil, noLocal or noLabel.
type stmt struct {
	kind    stmtKind
	op      wasm.Opcode
	local   int8
	label   label
	arg     int64
	a, b, c *expr
	// live has the locals that are read after it.
	live localSet
}

func (s *stmt) reads() (set localSet) {
	for _, e := range [...]*expr{s.a, s.b, s.c} {
		if e != nil {
			set |= e.reads
		}
	}
	return set
}

// ends reports whether the next statement is never reached from this one.
func (s *stmt) ends() bool {
	return s.kind == stmtJump || s.kind == stmtSwitch || s.kind == stmtReturn || s.kind == stmtTrap
}

// label is a place in a function.
type label int32

const noLabel label = -1

// body is a lowered function.
type body struct {
	locals []wasm.ValueType
	isGo   bool
	// stmts has the usual paths, and from firstCold on the rare ones.
	stmts      []stmt
	firstCold  int
	tables     [][]label
	labelCount int
	// entry is where the function starts, and zeroEntry, unless it is noLabel, where it starts if its argument is 0.
	entry, zeroEntry label
}
