package ir

import (
	"math"
	"math/bits"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// builder makes the trees of a function, and simplifies them as it does.
type builder struct {
	*Func
	exprs []Expr
}

func (b *builder) add(e Expr) *Expr {
	if len(b.exprs) == cap(b.exprs) {
		b.exprs = make([]Expr, 0, 2*len(b.exprs)+64)
	}
	b.exprs = append(b.exprs, e)
	return &b.exprs[len(b.exprs)-1]
}

func (b *builder) constant(op wasm.Opcode, value int64) *Expr {
	if op == wasm.OpI32Const {
		value = int64(int32(value))
	}
	return b.add(Expr{Op: op, Type: plainTypes[op-wasm.OpI32Const], Need: 1, Arg: value})
}

func (b *builder) get(local int) *Expr {
	return b.add(Expr{Op: wasm.OpLocalGet, Type: b.TypeOf(local), Need: 1, Arg: int64(local), Reads: 1 << local})
}

// apply builds an operation that has no immediate. y is nil if it has one operand.
func (b *builder) apply(op wasm.Opcode, x, y *Expr) *Expr {
	return b.simplify(wasm.Instr{Op: op}, shapeOf(op).result, x, y)
}

func (b *builder) fromSP(offset int64) *Expr {
	return b.apply(OpI32Add, b.get(SP), b.constant(wasm.OpI32Const, offset))
}

func (b *builder) not(e *Expr) *Expr { return b.apply(wasm.OpI32Eqz, e, nil) }

// foldAddress moves what an address adds to the stack pointer into the offset of its access, unless that would be negative.
func foldAddress(address *Expr, offset int64) (*Expr, int64) {
	if by, ok := address.FromSP(); ok && by != 0 && uint64(by+offset) <= math.MaxInt32 {
		return address.A, by + offset
	}
	return address, offset
}

// simplify builds a node. Go's compiler thinks in 64 bits, and leaves many conversions that cancel.
func (b *builder) simplify(in wasm.Instr, result wasm.ValueType, x, y *Expr) *Expr {
	switch op := ArithmeticOf(in.Op); {
	case IsLoad(in.Op):
		x, in.Arg = foldAddress(x, in.Arg)
	case in.Op == OpWrap && x.Op == OpExtendU:
		return x.A
	case in.Op == OpWrap && x.IsConst():
		return b.constant(wasm.OpI32Const, x.Arg)
	case in.Op == OpExtendS && x.IsConst():
		return b.constant(wasm.OpI64Const, x.Arg)
	case in.Op == OpWrap && x.Op == OpI64Add && x.A.Op == OpExtendU && x.B.IsConst():
		return b.apply(OpI32Add, x.A.A, b.constant(wasm.OpI32Const, x.B.Arg))
	case IsEqz(in.Op) && x.IsConst() && x.Arg != 0:
		return b.constant(wasm.OpI32Const, 0)
	case in.Op == wasm.OpI64Eqz && x.Op == OpExtendU:
		return b.not(x.A)
	case in.Op == wasm.OpI32Eqz && IsIntegerCompare(x.Op):
		return b.node(wasm.Instr{Op: Negated(x.Op)}, result, x.A, x.B)
	case in.Op == wasm.OpI32Eqz && x.Op == wasm.OpI32Eqz && IsCompare(x.A.Op):
		return x.A
	case IsIntegerCompare(in.Op) && x.IsImmediate() && !y.IsConst():
		return b.node(wasm.Instr{Op: mirrored(in.Op)}, result, y, x)
	case op == Sub && y.IsConst():
		in.Op--
		return b.simplify(in, result, x, b.constant(y.Op, -y.Arg))
	case op == Add && y.IsConst() && x.IsConst():
		return b.constant(y.Op, x.Arg+y.Arg)
	case op == Add && y.IsConst() && x.Op == in.Op && x.B.IsConst():
		return b.simplify(in, result, x.A, b.constant(y.Op, x.B.Arg+y.Arg))
	case op == Add && y.IsConst() && y.Arg == 0, op == And && y.IsConst() && bits.TrailingZeros64(^uint64(y.Arg)) >= usedBits(x):
		return x
	case op.Commutes() && !y.IsConst() && (y.Need > x.Need || x.IsConst() || x.IsLocal() && !y.IsLocal()):
		return b.node(in, result, y, x)
	}
	return b.node(in, result, x, y)
}

// usedBits returns how many of the low bits of an integer may be set.
func usedBits(e *Expr) int {
	switch {
	case e.Op == OpExtendU && IsCompare(e.A.Op):
		return 1
	case e.Op == OpExtendU:
		return 32
	case e.Op >= OpI64Load8S && e.Op <= opLastLoad && (e.Op-OpI64Load8S)%2 == 1:
		return 8 * int(Width(e.Op))
	case ArithmeticOf(e.Op) == And && e.B.IsConst():
		return min(usedBits(e.A), bits.Len64(uint64(e.B.Arg)))
	}
	return 64
}

// node builds an instruction as it is. x is nil for one that reads a global or the size of memory.
func (b *builder) node(in wasm.Instr, result wasm.ValueType, x, y *Expr) *Expr {
	if x == nil {
		return b.add(Expr{Op: in.Op, Type: result, Arg: in.Arg, Need: 1, Loads: true})
	}
	e := Expr{Op: in.Op, Type: result, Arg: in.Arg, A: x, B: y, Need: x.Need, Reads: x.Reads, Loads: x.Loads, Traps: x.Traps}
	if IsLoad(in.Op) {
		e.Loads, e.Traps = true, !x.IsSP()
	}
	if y != nil {
		e.Reads, e.Loads, e.Traps = e.Reads|y.Reads, e.Loads || y.Loads, e.Traps || y.Traps
		if !y.IsImmediate() {
			e.Need = max(e.Need, 1+y.Need)
		}
	}
	return b.add(e)
}

// choose builds select, which holds both of its values in registers while it tests.
func (b *builder) choose(x, y, condition *Expr) *Expr {
	e := Expr{
		Op: wasm.OpSelect, Type: x.Type, Need: max(MaxNeed, x.Need+1, y.Need), A: x, B: y, C: condition,
		Reads: x.Reads | y.Reads | condition.Reads, Loads: x.Loads || y.Loads || condition.Loads, Traps: x.Traps || y.Traps || condition.Traps,
	}
	if !testsInOneRegister(condition) {
		e.Need = max(e.Need, 2+condition.Need)
	}
	return b.add(e)
}

// testsInOneRegister reports whether e is a comparison that takes one register, though its need allows for two.
func testsInOneRegister(e *Expr) bool {
	switch {
	case !IsCompare(e.Op) || e.B == nil:
		return false
	case IsFloat(e.A.Type):
		return e.ComparesWithItself()
	}
	return e.A.Need == 1 && e.B.IsLocal()
}

// replace returns e with each subtree replaced by what with returns for it. That is nil to look further down, or the subtree
// to leave it alone.
func (b *builder) replace(e *Expr, with func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	if other := with(e); other != nil {
		return other
	}
	switch x, y, c := b.replace(e.A, with), b.replace(e.B, with), b.replace(e.C, with); {
	case x == e.A && y == e.B && c == e.C:
		return e
	case c != nil:
		return b.choose(x, y, c)
	default:
		return b.simplify(wasm.Instr{Op: e.Op, Arg: e.Arg}, e.Type, x, y)
	}
}

// replaceIn is replace for the trees of a statement. If they would need too many registers, it leaves them and returns false.
func (b *builder) replaceIn(s *Stmt, with func(*Expr) *Expr) bool {
	x, y, c := b.replace(s.A, with), b.replace(s.B, with), b.replace(s.C, with)
	// Each operand holds a register while the next is evaluated. A store starts with its value.
	order := [...]*Expr{x, y, c}
	if s.Kind == Store {
		order[0], order[1] = y, x
	}
	for i, e := range order {
		if e != nil && int(e.Need) > MaxNeed-i {
			return false
		}
	}
	if s.A, s.B, s.C = x, y, c; s.Kind == Store {
		s.A, s.Arg = foldAddress(x, s.Arg)
	}
	return true
}
