// Package ir lifts a guest's functions into blocks of statements over trees of expressions, and optimises them. Package
// native compiles the result to amd64, and package reshape writes it back as wasm that suits wazero.
//
// It accepts only what Go's compiler emits. Such code has few locals, and none that lives across a call. Its jumps go
// through a dispatcher, which becomes direct jumps here. Its stack pointer is a global, which becomes a local.
//
// Optimising changes no store, no host call and no unit of fuel. It assumes only what Go's runtime does: that the stack
// pointer is inside a stack, and that a panic does not return. A trap in an inlined function is said to be in its caller.
package ir

import "github.com/seedfall/seedfall/engine/internal/wasm"

// LocalSet is a set of locals.
type LocalSet uint64

// The last locals stand for the two globals that live in registers.
const (
	SP      = 62
	Fuel    = 63
	Pinned  = LocalSet(1<<SP | 1<<Fuel)
	NoLocal = -1
)

// Expr is a wasm instruction with its operands. Statements have every effect, so a tree can be evaluated in any order.
// Trees share nodes, so a node never changes.
type Expr struct {
	Op   wasm.Opcode
	Type wasm.ValueType
	// Need is how many scratch registers it takes to evaluate, counting the one for its value.
	Need uint8
	// Loads is whether it reads memory or a global, and Traps whether it reads memory outside the frame.
	Loads, Traps bool
	Arg          int64
	Reads        LocalSet
	A, B, C      *Expr
}

// MaxNeed bounds the Need of every tree.
const MaxNeed = 3

// IsConst reports whether e is a constant integer.
func (e *Expr) IsConst() bool { return e.Op == wasm.OpI32Const || e.Op == wasm.OpI64Const }

// IsLocal reports whether e only reads a local.
func (e *Expr) IsLocal() bool { return e.Op == wasm.OpLocalGet }

// IsSP reports whether e is the stack pointer.
func (e *Expr) IsSP() bool { return e.IsLocal() && e.Arg == SP }

// IsImmediate reports whether e fits in an instruction.
func (e *Expr) IsImmediate() bool { return e.IsConst() && e.Arg == int64(int32(e.Arg)) }

// FromSP returns what e adds to the stack pointer, if that is all that it does.
func (e *Expr) FromSP() (offset int64, ok bool) {
	if e.Op == OpI32Add && e.A.IsSP() && e.B.IsConst() {
		return e.B.Arg, true
	}
	return 0, e.IsSP()
}

// ComparesWithItself reports whether e is how code asks if a local is a NaN.
func (e *Expr) ComparesWithItself() bool { return e.A.IsLocal() && e.B.IsLocal() && e.A.Arg == e.B.Arg }

// Walk visits e, which may be nil, and all that is below it.
func (e *Expr) Walk(visit func(*Expr)) {
	if e != nil {
		visit(e)
		e.A.Walk(visit)
		e.B.Walk(visit)
		e.C.Walk(visit)
	}
}

// IsFloat reports whether a type is F32 or F64.
func IsFloat(t wasm.ValueType) bool { return t == wasm.F32 || t == wasm.F64 }

// IsWide reports whether values of a type have 64 bits.
func IsWide(t wasm.ValueType) bool { return t == wasm.I64 || t == wasm.F64 }

// Kind says what a statement does.
type Kind uint8

// The kinds.
const (
	place     Kind = iota // Label is here; only until the function has blocks
	Set                   // Local = A
	SetFixed              // Local = A Op B, for operations that need particular registers, or may trap
	SetGlobal             // global Arg = A
	SetArg                // argument Arg of the next call = A
	GetArg                // Local = the function's own argument Arg
	Store                 // Op at A + Arg = B
	Copy                  // memory.copy(A, B, C)
	Fill                  // memory.fill(A, B, C)
	Call                  // Local = function Arg, or slot B, called with A; if the result is not zero go to Label
	JumpIf                // go to Label if A is not zero
	Jump                  // go to Label
	Switch                // go to Tables[Arg][A], or to the last
	Return                // return A, if there is one
	Trap
)

// Stmt is a statement. Fields that its kind does not use are nil, NoLocal or NoLabel.
type Stmt struct {
	Kind  Kind
	Op    wasm.Opcode
	Local int8
	// KeepsSP is whether a call leaves the stack pointer and the frame as they are.
	KeepsSP bool
	Label   Label
	Arg     int64
	A, B, C *Expr
	// Live has the locals that are read after it, wherever it goes.
	Live LocalSet
}

func setTo(local int, e *Expr) Stmt { return Stmt{Kind: Set, Local: int8(local), Label: NoLabel, A: e} }
func jumpTo(l Label) Stmt           { return Stmt{Kind: Jump, Local: NoLocal, Label: l} }

var trap = Stmt{Kind: Trap, Local: NoLocal, Label: NoLabel}

// Operands returns its trees, of which any may be nil.
func (s *Stmt) Operands() [3]*Expr { return [...]*Expr{s.A, s.B, s.C} }

// Reads returns the locals that its trees read.
func (s *Stmt) Reads() (set LocalSet) {
	for _, e := range s.Operands() {
		if e != nil {
			set |= e.Reads
		}
	}
	return set
}

// Writes returns the local that it sets, if any.
func (s *Stmt) Writes() LocalSet {
	if s.Local == NoLocal {
		return 0
	}
	return 1 << s.Local
}

// MovesSP returns what s adds to the stack pointer, if that is all that it does.
func (s *Stmt) MovesSP() (by int64, ok bool) {
	if s.Kind != Set || s.Local != SP {
		return 0, false
	}
	return s.A.FromSP()
}

// ends reports whether the next statement is never reached from this one.
func (s *Stmt) ends() bool { return s.Kind >= Jump }

// Label names a block.
type Label int32

// NoLabel is none.
const NoLabel Label = -1

// Block is statements that are entered only at the first. Any may leave it, and the last does.
type Block struct {
	Stmts []Stmt
	// Cold is whether it rarely runs.
	Cold bool
	// Live has the locals that it, or what follows it, reads before setting them.
	Live LocalSet
}

func (b *Block) last() *Stmt { return &b.Stmts[len(b.Stmts)-1] }

// Func is a function.
type Func struct {
	wasm.Signature
	Locals []wasm.ValueType
	// Blocks is indexed by Label. Order lists those that can be reached: Entry, the usual paths, and then the cold ones.
	Blocks []Block
	Order  []Label
	Tables [][]Label
	// Entry is where the function starts. But if there are Resumes, its argument selects one of them instead, and the first
	// is Entry. It traps for NoLabel, and for an argument that is too large.
	Entry   Label
	Resumes []Label
}

// Successors calls visit for each way out of a block.
func (f *Func) Successors(from Label, visit func(Label)) {
	for i := range f.Blocks[from].Stmts {
		if s := &f.Blocks[from].Stmts[i]; s.Label != NoLabel {
			visit(s.Label)
		} else if s.Kind == Switch {
			for _, to := range f.Tables[s.Arg] {
				visit(to)
			}
		}
	}
}

// TypeOf returns the type of a local.
func (f *Func) TypeOf(local int) wasm.ValueType {
	switch local {
	case SP:
		return wasm.I32
	case Fuel:
		return wasm.I64
	}
	return f.Locals[local]
}

// addLocal returns a new local, or NoLocal if there is no room.
func (f *Func) addLocal(t wasm.ValueType) int {
	if len(f.Locals) >= SP {
		return NoLocal
	}
	f.Locals = append(f.Locals, t)
	return len(f.Locals) - 1
}

// addBlock returns the label of a new block, which is not yet in Order.
func (f *Func) addBlock(b Block) Label {
	f.Blocks = append(f.Blocks, b)
	return Label(len(f.Blocks) - 1)
}
