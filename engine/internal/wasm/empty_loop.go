package wasm

import "slices"

// Go compiles a loop that has no condition and no call to an empty one, since nothing can see what it does. None of its
// lines is then in the table. It has two places: a nop with the line of whatever code lies before it, which may never
// run, and a jump with line 1. A goroutine that is stopped there is shown at the last line that it ran instead.

// locateEmptyLoops makes the jump of each empty loop stand for it, and gives that place the right line.
func (w *rewriter) locateEmptyLoops(index int, g *graph) {
	body := index - len(w.imports)
	for _, head := range g.Heads {
		s := &g.segments[head]
		jump := s.place + 1
		if s.resumable || !slices.Equal(withoutProbes(s.code), code{op(OpNop), with(opJump, head)}) ||
			head+1 < len(g.segments) && g.segments[head+1].place <= jump {
			continue
		}
		if g.leadsTo(head-1, head) {
			continue // The code before it is the way in, so the nop has a line that ran.
		}
		line, ok := w.lineBefore(body, g, head, jump)
		if ok && line == w.lines.position(body, s.place).Number {
			continue
		}
		if s.place = jump; ok && w.lines.position(body, jump).Number == 1 {
			w.lines.setLine(body, jump, line)
		}
	}
}

// leadsTo reports whether a segment can be reached, and jumps to another.
func (g *graph) leadsTo(from, to int) bool {
	return g.Leaves[from] != nil && slices.Contains(g.segments[from].code, with(opJump, to))
}

// lineBefore returns the last line on the way to a segment that is in the same function as a place, which may have been
// inlined. Where there are several ways, it takes the first.
func (w *rewriter) lineBefore(body int, g *graph, segment, place int) (int, bool) {
	seen := map[int]bool{segment: true}
	for {
		before := -1
		for i := len(g.segments) - 2; i >= 0; i-- {
			if !seen[i] && g.leadsTo(i, segment) {
				before = i
			}
		}
		if before < 0 {
			return 0, false
		}
		segment, seen[before] = before, true
		for at := g.segments[segment+1].place - 1; at >= g.segments[segment].place; at-- {
			if w.lines.inlinedCall(body, at) == w.lines.inlinedCall(body, place) {
				return w.lines.position(body, at).Number, true
			}
		}
	}
}
