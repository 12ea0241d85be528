package seedfall

import (
	"slices"

	"cmd/compile/internal/ir"
	"cmd/compile/internal/ssa"
	"cmd/internal/src"
)

// source is a function as it was before it was optimised.
type source struct {
	// blocks are in an order in which each comes after those that must run before it.
	blocks []*sourceBlock
	byID   map[ssa.ID]*sourceBlock
	// points has those of the values at each position, and jumps those of the ends of blocks.
	points, jumps map[src.XPos][]point

	variables []*variable
	// numbers has the index in a state of each name that holds a variable, or its address.
	numbers map[*ir.Name]int
	// inValues has the names that were given SSA values. The others are in memory.
	inValues map[*ir.Name]bool
}

type sourceBlock struct {
	order int
	preds []*sourceBlock
	// phis are the values that variables have on entry, where the compiler had to work that out.
	phis, changes []change
	// in and out are nil until the block has been reached.
	in, out state
}

// change is an assignment, or a store to a variable in memory, whose value is then nil. It precedes the values from id on.
type change struct {
	id    ssa.ID
	pos   src.XPos
	name  *ir.Name
	value *node
}

// point is just before a value of the source.
type point struct {
	block *sourceBlock
	id    ssa.ID
}

func (p point) compare(q point) int {
	if p.block != q.block {
		return p.block.order - q.block.order
	}
	return int(p.id - q.id)
}

// state has the value of each variable, or nil. One in memory has upToDate if that memory holds what the source says.
type state []*node

var upToDate = &node{}

func (s *source) block(b *ssa.Block) *sourceBlock {
	if s.byID == nil {
		s.byID, s.inValues = map[ssa.ID]*sourceBlock{}, map[*ir.Name]bool{}
	}
	if s.byID[b.ID] == nil {
		s.byID[b.ID] = &sourceBlock{}
	}
	return s.byID[b.ID]
}

func (c *function) assign(b *ssa.Block, pos src.XPos, n *ir.Name, v *ssa.Value) {
	if b == nil {
		into := c.block(v.Block)
		into.phis = append(into.phis, change{name: n, value: c.track(v)})
		return
	}
	into := c.block(b)
	if !c.inValues[n] && (n.Class != ir.PAUTO || n.InlFormal() || b == b.Func.Entry && pos == c.fn.Pos()) {
		pos = src.NoXPos // It comes with the call, and belongs to no line.
	}
	c.inValues[n] = true
	into.changes = append(into.changes, change{ssa.ID(b.Func.NumValues()), pos, n, c.track(v)})
}

// noteSource records the blocks, the positions of values, and the stores to variables.
func (c *function) noteSource() {
	c.points, c.jumps = map[src.XPos][]point{}, map[src.XPos][]point{}
	c.origins, c.speculative = map[*ssa.Value]point{}, map[src.XPos]bool{}
	c.sunk, c.left = map[*ssa.Value]bool{}, map[*ssa.Block][]*ssa.Value{}
	for i, b := range reversePostorder(c.f) {
		into := c.block(b)
		into.order, c.blocks = i, append(c.blocks, into)
		for _, e := range b.Preds {
			into.preds = append(into.preds, c.block(e.Block()))
		}
		for _, v := range b.Values {
			if v.Pos.IsKnown() && v.Op != ssa.OpFwdRef {
				c.origins[v] = point{into, v.ID}
				c.points[plain(v.Pos)] = append(c.points[plain(v.Pos)], c.origins[v])
			}
			for _, name := range storesTo(v) {
				into.changes = append(into.changes, change{id: v.ID + 1, pos: v.Pos, name: name})
			}
		}
		slices.SortStableFunc(into.changes, func(a, b change) int { return int(a.id - b.id) })
		// The jump at the end of a loop has the position of the loop's test, and must not be taken for that.
		if b.Pos.IsKnown() && (b.Kind != ssa.BlockPlain || b.Pos.IsStmt() == src.PosIsStmt || c.jumps[plain(b.Pos)] != nil) {
			c.jumps[plain(b.Pos)] = append(c.jumps[plain(b.Pos)], point{into, ssa.ID(c.f.NumValues())})
		}
	}
}

// reversePostorder does not ask the function for it, which would keep the answer.
func reversePostorder(f *ssa.Func) (order []*ssa.Block) {
	seen := map[*ssa.Block]bool{}
	var visit func(*ssa.Block)
	visit = func(b *ssa.Block) {
		if !seen[b] {
			seen[b] = true
			for _, e := range slices.Backward(b.Succs) {
				visit(e.Block())
			}
			order = append(order, b)
		}
	}
	visit(f.Entry)
	slices.Reverse(order)
	return order
}

// storesTo returns the variables that a value writes, or whose addresses it passes to a call.
func storesTo(v *ssa.Value) (names []*ir.Name) {
	var addresses []*ssa.Value
	if v.Op == ssa.OpStore || v.Op == ssa.OpZero || v.Op == ssa.OpMove {
		addresses = v.Args[:1]
	} else if v.Op.IsCall() {
		addresses = v.Args
	}
	for _, a := range addresses {
		for a.Op == ssa.OpOffPtr || a.Op == ssa.OpAddPtr || a.Op == ssa.OpPtrIndex || a.Op == ssa.OpCopy || a.Op == ssa.OpNilCheck {
			a = a.Args[0]
		}
		if name, ok := a.Aux.(*ir.Name); ok && a.Op == ssa.OpLocalAddr {
			names = append(names, name)
		}
	}
	return names
}

// holder returns the name whose value is a variable, or its address.
func (v *variable) holder() *ir.Name {
	if v.name.Heapaddr != nil {
		return v.name.Heapaddr
	}
	return v.name
}

// solveSource finds the state at the start of each block. It runs last, when it is known which values are the same, and
// which stores the optimiser has kept.
func (c *function) solveSource() {
	c.variables, c.numbers = variablesOf(c.fn), map[*ir.Name]int{}
	entry := make(state, len(c.variables))
	for i, v := range c.variables {
		if c.numbers[v.holder()] = i; v.holder().Class == ir.PPARAM && !c.inValues[v.holder()] {
			entry[i] = upToDate
		}
	}
	c.judgeStores()
	for changed := true; changed; {
		changed = false
		for i, b := range c.blocks {
			var in state
			if i == 0 {
				in = slices.Clone(entry)
			}
			for _, pred := range b.preds {
				in = meet(in, pred.out)
			}
			for _, phi := range b.phis {
				c.apply(in, phi)
			}
			if b.out != nil {
				in = meet(in, b.in)
			}
			if b.out == nil || !slices.Equal(in, b.in) {
				b.in, b.out, changed = in, append(state{}, in...), true
				for _, change := range b.changes {
					c.apply(b.out, change)
				}
			}
		}
	}
}

// judgeStores gives each store a value. After one that was dropped, a variable is out of date until the block's last store to it.
func (c *function) judgeStores() {
	kept := map[src.XPos]bool{}
	for _, b := range c.f.Blocks {
		for _, v := range b.Values {
			kept[plain(v.Pos)] = kept[plain(v.Pos)] || hasEffect(v)
		}
	}
	for _, b := range c.blocks {
		last, behind := map[*ir.Name]int{}, map[*ir.Name]bool{}
		for i, change := range b.changes {
			last[change.name] = i
		}
		// What is assigned as a value is also stored, if it is a result.
		for i := range b.changes {
			if s := &b.changes[i]; s.value == nil && c.inValues[s.name] {
				s.name = nil
			} else if s.value == nil {
				if behind[s.name] = !kept[plain(s.pos)] || behind[s.name] && i != last[s.name]; !behind[s.name] {
					s.value = upToDate
				}
			}
		}
	}
}

func (s *source) apply(to state, change change) {
	if i, ok := s.numbers[change.name]; ok && to != nil {
		to[i] = change.value.find()
	}
}

// meet keeps in a what b agrees with. A state that is nil has not been reached, and agrees with everything.
func meet(a, b state) state {
	if a == nil {
		return slices.Clone(b)
	}
	for i := range b {
		if a[i] != b[i] {
			a[i] = nil
		}
	}
	return a
}

// stateAt returns what holds at all of some points. With line, it is what held before that line's own assignments.
func (s *source) stateAt(points []point, line src.XPos) (all state) {
	for _, p := range points {
		done := p.block.changes
		for len(done) > 0 && (done[len(done)-1].id > p.id || line.IsKnown() && sameLine(done[len(done)-1].pos, line)) {
			done = done[:len(done)-1]
		}
		at := append(state{}, p.block.in...)
		for _, change := range done {
			s.apply(at, change)
		}
		all = meet(all, at)
	}
	return all
}

func sameLine(a, b src.XPos) bool { return a.IsKnown() && a.SameFileAndLine(b) }
