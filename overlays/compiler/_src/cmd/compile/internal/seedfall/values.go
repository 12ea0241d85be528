package seedfall

import (
	"math"
	"slices"

	"cmd/compile/internal/ir"
	"cmd/compile/internal/ssa"
	"cmd/internal/obj"
	"cmd/internal/src"
)

// node is what is known of a value. The optimiser changes a value's form and never its meaning, so each fact stays true.
type node struct {
	// v is nil once it has been freed.
	v *ssa.Value
	// same is an equal value, which has taken its place.
	same *node
	// lost is set for a phi whose meaning has changed after all.
	lost bool

	parts []part
	// It is fixed if it is constant plus the address of a symbol, or of a variable, or of neither.
	fixed    bool
	constant int64
	symbol   *obj.LSym
	address  *ir.Name
	// argument is the parameter in which it arrived, at an offset.
	argument *ir.Name
	offset   int64
}

type part struct {
	offset, size int64
	*node
}

// find returns the node that has taken n's place, or nil if nothing is known.
func (n *node) find() *node {
	for ; n != nil && !n.lost; n = n.same {
		if n.same == nil {
			return n
		}
	}
	return nil
}

// values follows the values of variables through the optimiser.
type values struct {
	f     *ssa.Func
	nodes map[*ssa.Value]*node
	all   []*node
	// origins has the point of each value that the source was first turned into, while it lives.
	origins map[*ssa.Value]point
	// speculative has the positions of code that now runs whether or not its condition holds.
	speculative map[src.XPos]bool
	// sunk has the values that were moved to where they are used, and left the statements that each block lost by that.
	sunk map[*ssa.Value]bool
	left map[*ssa.Block][]*ssa.Value

	// earlier is how things were before the current pass.
	earlier []placed
}

type placed struct {
	v     *ssa.Value
	node  *node
	block *ssa.Block
	args  []*ssa.Value
	pos   src.XPos
}

func (t *values) track(v *ssa.Value) *node {
	n := t.nodes[v]
	if n == nil {
		n = &node{v: v}
		t.nodes[v], t.all = n, append(t.all, n)
		t.learn(n)
	}
	return n
}

// learn notes what the present form of a value says.
func (t *values) learn(n *node) {
	v := n.v
	if v == nil || n.same != nil || n.fixed {
		return
	}
	switch v.Op {
	case ssa.OpCopy:
		if len(v.Args) == 1 {
			t.Replaced(v, v.Args[0])
		}
	case ssa.OpConstBool, ssa.OpConst8, ssa.OpConst16, ssa.OpConst32, ssa.OpConst64, ssa.OpConst64F, ssa.OpWasmI64Const, ssa.OpWasmF64Const:
		n.fixed, n.constant = true, v.AuxInt
	case ssa.OpConst32F, ssa.OpWasmF32Const:
		n.fixed, n.constant = true, int64(math.Float32bits(float32(math.Float64frombits(uint64(v.AuxInt)))))
	case ssa.OpConstNil, ssa.OpConstSlice, ssa.OpConstInterface:
		n.fixed = true
	case ssa.OpAddr, ssa.OpLocalAddr, ssa.OpWasmLoweredAddr:
		n.symbol, _ = v.Aux.(*obj.LSym)
		n.address, _ = v.Aux.(*ir.Name)
		n.fixed, n.constant = n.symbol != nil || n.address != nil, v.AuxInt
	case ssa.OpArg:
		if name, ok := v.Aux.(*ir.Name); ok && n.argument == nil {
			n.argument, n.offset = name, v.AuxInt
		}
	case ssa.OpStringMake, ssa.OpSliceMake, ssa.OpIMake, ssa.OpComplexMake, ssa.OpArrayMake1, ssa.OpStructMake:
		t.learnParts(n)
	}
}

func (t *values) learnParts(n *node) {
	v := n.v
	if n.parts != nil || len(v.Args) == 0 || v.Op == ssa.OpStructMake && (!v.Type.IsStruct() || v.Type.NumFields() != len(v.Args)) {
		return
	}
	size := v.Type.Size() / int64(len(v.Args))
	parts := make([]part, len(v.Args))
	n.parts = parts
	for i, arg := range v.Args {
		if parts[i] = (part{int64(i) * size, size, t.track(arg)}); v.Op == ssa.OpStructMake {
			parts[i].offset, parts[i].size = v.Type.FieldOff(i), v.Type.FieldType(i).Size()
		}
	}
}

func (t *values) Changing(v *ssa.Value) {
	if n := t.nodes[v]; n != nil {
		t.learn(n)
	}
}

func (t *values) Freed(v *ssa.Value) {
	if n := t.nodes[v]; n != nil {
		n.v = nil
	}
	delete(t.nodes, v)
	delete(t.origins, v)
	delete(t.sunk, v)
}

func (t *values) Replaced(v, by *ssa.Value) {
	n := t.nodes[v]
	if n == nil || n.same != nil || n.fixed {
		return
	}
	other := t.track(by)
	for o := other; o != nil; o = o.same {
		if o == n {
			return // Copies can form a cycle in code that never runs.
		}
	}
	n.same = other
}

func (t *values) Settled() {
	for i := 0; i < len(t.all); i++ {
		t.learn(t.all[i])
	}
}

func (t *values) Before(pass string) {
	t.Settled()
	t.earlier = t.earlier[:0]
	for _, b := range t.f.Blocks {
		isArm := len(b.Preds) == 1 && len(b.Succs) == 1 && b.Preds[0].Block().Kind == ssa.BlockIf
		for _, v := range b.Values {
			switch pass {
			case "short circuit", "early fuse", "late fuse", "prove":
				// Only a counter that nothing else reads may be made to count the other way.
				if n := t.nodes[v]; n != nil && v.Op == ssa.OpPhi && (pass != "prove" || v.Uses == 2) {
					t.earlier = append(t.earlier, placed{v: v, node: n, block: b, args: slices.Clone(v.Args)})
				}
			case "branchelim":
				if isArm {
					t.earlier = append(t.earlier, placed{v: v, block: b, pos: v.Pos})
				}
			case "tighten":
				t.earlier = append(t.earlier, placed{v: v, block: b})
			}
		}
	}
}

func (t *values) After(pass string) {
	for _, e := range t.earlier {
		moved := e.v.Block != e.block
		switch pass {
		case "branchelim":
			if moved {
				t.speculative[plain(e.pos)] = true
			}
		case "tighten":
			if moved {
				t.sunk[e.v], t.left[e.block] = true, append(t.left[e.block], e.v)
			}
		case "prove":
			e.node.lost = e.node.lost || e.v.Op == ssa.OpPhi && !slices.Equal(e.v.Args, e.args)
		default:
			// A jump that goes around the phi's block leaves it with the value of the other paths.
			e.node.lost = e.node.lost || len(e.v.Args) != len(e.args) || moved && pass == "short circuit"
		}
	}
	t.Settled()
}

// plain returns a position without its marks.
func plain(pos src.XPos) src.XPos { return pos.WithNotStmt().WithXlogue(src.PosDefaultLogue) }
