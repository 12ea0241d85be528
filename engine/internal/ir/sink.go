package ir

// sinkValues removes what is set and never read, and moves what is read once into the statement that reads it. It needs Live,
// and leaves it too large.
func (b *builder) sinkValues() {
	for _, l := range b.Order {
		list := b.Blocks[l].Stmts
		// Going backwards, list[kept:] is what has been kept.
		kept := len(list)
		for i := len(list) - 1; i >= 0; i-- {
			s := &list[i]
			unread := s.Writes()&(s.Live|Pinned) == 0 && (s.Kind == GetArg || s.Kind == Set && !s.A.Traps)
			if !unread && (s.Kind != Set || !b.sink(s, list[kept:])) {
				kept--
				list[kept] = *s
			}
		}
		b.Blocks[l].Stmts = list[kept:]
	}
}

// sink tries to move a Set into one of the next few statements, and reports whether it did.
func (b *builder) sink(set *Stmt, rest []Stmt) bool {
	const window = 6
	local, value := set.Writes(), set.A
	if by, ok := set.MovesSP(); ok {
		next, moves := rest[0].MovesSP()
		if moves {
			rest[0].A = b.fromSP(by + next)
		}
		return moves
	}
	for i := 0; i < min(len(rest), window) && local&Pinned == 0; i++ {
		s := &rest[i]
		if s.Reads()&local == 0 {
			if !b.mayPass(set, s) {
				return false
			}
			continue
		}
		if s.Live&^s.Writes()&local != 0 || countReads(s, local) != 1 || !b.replaceIn(s, func(e *Expr) *Expr {
			switch {
			case e.Reads&local == 0:
				return e
			case e.IsLocal():
				return value
			}
			return nil
		}) {
			return false
		}
		for passed := range i {
			rest[passed].Live |= value.Reads
		}
		return true
	}
	return false
}

// mayPass reports whether a Set can come after a statement that does not read its local.
func (f *Func) mayPass(set, s *Stmt) bool {
	if s.Writes()&(set.Writes()|set.A.Reads) != 0 {
		return false
	}
	switch s.Kind {
	case Set:
		return s.Local != Fuel || !set.A.Traps
	case Store, SetGlobal:
		return !set.A.Loads
	case JumpIf:
		return !set.A.Traps && f.Blocks[s.Label].Live&set.Writes() == 0
	}
	return false
}

func countReads(s *Stmt, local LocalSet) (n int) {
	for _, e := range s.Operands() {
		e.Walk(func(e *Expr) {
			if e.IsLocal() && e.Reads == local {
				n++
			}
		})
	}
	return n
}
