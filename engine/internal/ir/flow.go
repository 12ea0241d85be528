package ir

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// tidy removes needless jumps and blocks, joins each block to its only predecessor, and puts the cold ones last.
func (b *builder) tidy() {
	for _, l := range b.Order {
		b.Blocks[l].decideBranches()
	}
	b.skipEmptyBlocks()
	entered := b.countEdges()
	b.spreadCold()

	hot, cold := []Label{b.Entry}, []Label(nil)
	for _, l := range b.Order {
		block := &b.Blocks[l]
		if entered[l] == 0 {
			continue
		}
		for b.favourHot(block); block.last().Kind == Jump; b.favourHot(block) {
			to := block.last().Label
			if entered[to] != 1 || to == l || b.Blocks[to].Cold != block.Cold {
				break
			}
			block.Stmts, entered[to] = append(block.Stmts[:len(block.Stmts)-1], b.Blocks[to].Stmts...), 0
		}
		if block.Cold {
			cold = append(cold, l)
		} else if l != b.Entry {
			hot = append(hot, l)
		}
	}
	// A block may have been joined to one that comes after it.
	b.Order = slices.DeleteFunc(append(hot, cold...), func(l Label) bool { return entered[l] == 0 })
}

// decideBranches resolves those whose condition is a constant.
func (b *Block) decideBranches() {
	for i := 0; i < len(b.Stmts); i++ {
		switch s := &b.Stmts[i]; {
		case s.Kind != JumpIf || !s.A.IsConst():
		case s.A.Arg != 0:
			b.Stmts = append(b.Stmts[:i], jumpTo(s.Label))
		default:
			b.Stmts = slices.Delete(b.Stmts, i, i+1)
			i--
		}
	}
}

// skipEmptyBlocks makes what leads to a block that only jumps lead to its target.
func (f *Func) skipEmptyBlocks() {
	skip := func(l *Label) {
		const longest = 16 // They may form a cycle.
		for range longest {
			if *l == NoLabel || f.Blocks[*l].Stmts[0].Kind != Jump {
				return
			}
			*l = f.Blocks[*l].Stmts[0].Label
		}
	}
	for _, l := range f.Order {
		for i := range f.Blocks[l].Stmts {
			skip(&f.Blocks[l].Stmts[i].Label)
		}
	}
	skip(&f.Entry)
	for i := range f.Resumes {
		if skip(&f.Resumes[i]); i > 0 && f.Resumes[i] != NoLabel && f.Blocks[f.Resumes[i]].Stmts[0].Kind == Trap {
			f.Resumes[i] = NoLabel
		}
	}
}

// countEdges returns how many edges lead to each block from those that can be reached. Entering the function counts as two.
func (f *Func) countEdges() []int32 {
	entered := make([]int32, len(f.Blocks))
	var pending []Label
	reach := func(l Label) {
		if entered[l]++; entered[l] == 1 {
			pending = append(pending, l)
		}
	}
	for _, l := range slices.Concat([]Label{f.Entry}, f.Resumes) {
		if l != NoLabel {
			reach(l)
			reach(l)
		}
	}
	for len(pending) > 0 {
		l := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		f.Successors(l, reach)
	}
	return entered
}

// spreadCold marks the blocks that can only trap or unwind, and those that no usual path reaches. Entry is never cold.
func (f *Func) spreadCold() {
	warm := make([]bool, len(f.Blocks))
	pending := []Label{f.Entry}
	for warm[f.Entry] = true; len(pending) > 0; {
		l := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		f.Successors(l, func(to Label) {
			if block := &f.Blocks[to]; !warm[to] && !block.Cold && block.Stmts[0].Kind != Trap && !f.unwindsAt(to) {
				warm[to], pending = true, append(pending, to)
			}
		})
	}
	for _, l := range f.Order {
		f.Blocks[l].Cold = !warm[l]
	}
}

// favourHot turns round the branch at the end of a block, if it falls through to a cold one.
func (b *builder) favourHot(block *Block) {
	if len(block.Stmts) < 2 || block.Cold {
		return
	}
	branch, jump := &block.Stmts[len(block.Stmts)-2], block.last()
	if branch.Kind == JumpIf && jump.Kind == Jump && b.Blocks[jump.Label].Cold && !b.Blocks[branch.Label].Cold {
		branch.A, branch.Label, jump.Label = b.not(branch.A), jump.Label, branch.Label
	}
}

// sharePanics makes the failed checks of a function, which differ only in their return address, share their call.
func (b *builder) sharePanics() {
	type tail struct {
		move, callee int64
		unwind       Label
	}
	const length = 4
	found := map[tail][]Label{}
	var repeated []tail
	for _, l := range b.Order {
		list := b.Blocks[l].Stmts
		if len(list) < length || !b.Blocks[l].Cold {
			continue
		}
		list = list[len(list)-length:]
		by, moves := list[0].MovesSP()
		if call := &list[2]; moves && storesReturnAddress(&list[1]) && list[3].Kind == Trap &&
			call.Kind == Call && call.B == nil && call.Label != NoLabel && call.A != nil && call.A.IsConst() && call.A.Arg == 0 {
			t := tail{by, call.Arg, call.Label}
			if found[t] = append(found[t], l); len(found[t]) == 2 {
				repeated = append(repeated, t)
			}
		}
	}
	if len(repeated) == 0 {
		return
	}
	address := b.addLocal(wasm.I64)
	if address == NoLocal {
		return
	}
	for _, t := range repeated {
		shared := b.addBlock(Block{Cold: true})
		for _, l := range found[t] {
			list := b.Blocks[l].Stmts
			at := len(list) - length
			b.Blocks[shared].Stmts = append(b.Blocks[shared].Stmts[:0], list[at:]...)
			b.Blocks[l].Stmts = append(list[:at], setTo(address, list[at+1].B), jumpTo(shared))
		}
		b.Blocks[shared].Stmts[1].B = b.get(address)
		b.Order = append(b.Order, shared)
	}
}

// findLive fills in what is live at each block and after each statement.
func (f *Func) findLive() {
	for _, l := range f.Order {
		f.Blocks[l].Live = 0
	}
	for changed := true; changed; {
		changed = false
		for _, l := range slices.Backward(f.Order) {
			block := &f.Blocks[l]
			var live LocalSet
			for i := len(block.Stmts) - 1; i >= 0; i-- {
				s := &block.Stmts[i]
				s.Live = live | f.liveAtTargets(s)
				live = (s.Live&^s.Writes() | s.Reads()) &^ Pinned
			}
			changed = changed || block.Live != live
			block.Live = live
		}
	}
}

func (f *Func) liveAtTargets(s *Stmt) (live LocalSet) {
	if s.Label != NoLabel {
		return f.Blocks[s.Label].Live
	}
	if s.Kind == Switch {
		for _, to := range f.Tables[s.Arg] {
			live |= f.Blocks[to].Live
		}
	}
	return live
}
