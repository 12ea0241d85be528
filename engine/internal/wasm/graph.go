package wasm

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/loops"
)

// Go compiles a function to a row of segments inside a dispatcher, so that it can be entered at any of them:
//
//	global.get SP; local.set 1
//	block            ;; leaving it unwinds the stack; present if there are calls
//	  loop           ;; present if there are jumps, which set local 0 and branch here
//	    block ... block  local.get 0  br_table  end
//	    SEGMENT 0 end  SEGMENT 1 end  ...  SEGMENT n
//	  end
//	  unreachable
//	end
//	I32.const 1
//
// This file recovers the control flow graph from that.

// The locals that every Go function has.
const (
	localPlace = 0 // where to enter: the low 16 bits of a PC
	localSP    = 1
)

// Instructions that exist only inside segments.
const (
	opJump     Opcode = 0xff00 + iota // to the segment arg
	opUnwindIf                        // return 1 if the operand is not zero
	opProbe                           // the probe arg, which outlasts the segments (probes.go)
)

// sigpanic is what a failed check for nil calls.
const sigpanic = "runtime.sigpanic"

// localSet is a set of locals.
type localSet uint64

// segment is straight-line code but for ifs. It ends with a jump, a return or a trap.
type segment struct {
	code []Instr
	// place is the first of the PCs that lead here.
	place int
	// resumable is whether the function can be entered here.
	resumable bool
	// yields is whether that may be because it was stopped here, and not in a call. onResume then runs first.
	yields   bool
	onResume []Instr
	// callee is the function whose return leads here, or -1.
	callee int
}

// successors calls visit for each segment that s can jump to.
func (s *segment) successors(visit func(int)) {
	for _, in := range s.code {
		if in.Op == opJump {
			visit(int(in.Arg))
		}
	}
}

// graph is a function's segments. The first is where a call enters.
type graph struct {
	segments []segment
	// places has the segment of each place.
	places []uint32
	loops.Nest
}

// parseGraph returns nil if the function has another shape.
func (w *rewriter) parseGraph(f *Function) *graph {
	code := f.Code
	if len(f.Locals) > 64 || len(f.Tables) != 1 || f.Params != 1 || !f.copiesSP() {
		return nil
	}
	code = code[2:]
	opened := 0
	for code[opened] == open(OpBlock) || code[opened] == open(OpLoop) {
		opened++
	}
	places := f.Tables[0]
	n := int(places[len(places)-1]) + 1
	if len(code) < opened+3 || !slices.Equal(code[opened:opened+3], []Instr{with(OpLocalGet, localPlace), op(OpBrTable), op(OpEnd)}) ||
		n > opened || slices.Contains(code[opened-n:opened], open(OpLoop)) || !slices.IsSorted(places) || places[0] != 0 {
		return nil
	}

	p := parser{rewriter: w, places: places, loop: -1, unwind: -1}
	epilogue := []Instr{op(OpUnreachable), op(OpEnd)}
	switch outer := code[:opened-n]; {
	case len(outer) == 0:
	case slices.Equal(outer, []Instr{open(OpLoop)}):
		p.loop, epilogue = 0, []Instr{op(OpEnd), op(OpUnreachable), op(OpEnd)}
	case slices.Equal(outer, []Instr{open(OpBlock)}):
		p.unwind, epilogue = 0, []Instr{op(OpUnreachable), op(OpEnd), with(OpI32Const, 1), op(OpEnd)}
	case slices.Equal(outer, []Instr{open(OpBlock), open(OpLoop)}):
		p.loop, p.unwind = 0, 1
		epilogue = []Instr{op(OpEnd), op(OpUnreachable), op(OpEnd), with(OpI32Const, 1), op(OpEnd)}
	default:
		return nil
	}
	code = code[opened+3:]
	if len(code) < len(epilogue) || !slices.Equal(code[len(code)-len(epilogue):], epilogue) {
		return nil
	}
	p.rest = append(slices.Clip(code[:len(code)-len(epilogue)]), op(OpUnreachable), op(OpEnd))

	g := &graph{segments: make([]segment, n)}
	for i := range g.segments {
		g.segments[i].callee = -1
		g.segments[i].place, _ = slices.BinarySearch(places, uint32(i))
	}
	for i := range g.segments {
		if places[g.segments[i].place] != uint32(i) || !p.parseSegment(g.segments, i) {
			return nil
		}
	}
	if len(p.rest) > 0 {
		return nil
	}
	g.segments[0].resumable = true
	var entries []int
	for i := range g.segments {
		if g.segments[i].resumable {
			entries = append(entries, i)
		}
	}
	g.places = places
	g.Nest = loops.Find(n, entries, func(i int, visit func(int)) { g.segments[i].successors(visit) })
	return g
}

type parser struct {
	*rewriter
	rest   []Instr
	places []uint32
	// loop and unwind are the labels of the dispatcher's two outer blocks as the last segment sees them, or -1.
	loop, unwind int
}

// parseSegment consumes segment i, and reports whether it has only the branches that Go's compiler emits.
func (p *parser) parseSegment(segments []segment, i int) bool {
	s := &segments[i]
	depth, callee := 0, -1
	// ended is whether the rest of the segment is dead, and live how much of it is not.
	ended, live := false, 0
	label := func(outer int) int64 { return int64(depth + len(segments) - 1 - i + outer) }
	for ; len(p.rest) > 0; p.rest = p.rest[1:] {
		in := p.rest[0]
		switch {
		case in.Op == OpEnd && depth == 0:
			p.rest = p.rest[1:]
			if ended {
				s.code = s.code[:live]
			} else {
				s.code = append(s.code, with(opJump, i+1))
			}
			return ended || i+1 < len(segments)
		case in.Op == OpEnd:
			depth--
		case in.Op == OpLoop:
			return false
		case in.Op.Opens():
			depth++
		case in.Op == OpI32Const && p.loop >= 0 && len(p.rest) > 2 &&
			p.rest[1] == with(OpLocalSet, localPlace) && p.rest[2] == with(OpBr, label(p.loop)):
			in = with(opJump, p.places[min(uint64(uint32(in.Arg)), uint64(len(p.places)-1))])
			p.rest = p.rest[2:]
		case in.Op == OpBrIf && p.unwind >= 0 && in.Arg == label(p.unwind):
			in = op(opUnwindIf)
			if depth == 0 && i+1 < len(segments) {
				segments[i+1].resumable, segments[i+1].callee = true, callee
			} else if p.names[callee] == sigpanic {
				// Saying that it never returns spares every check for nil the code to save registers.
				s.code, in = append(s.code, in), op(OpUnreachable)
			}
		case (in.Op == OpBr || in.Op == OpBrIf) && in.Arg >= int64(depth):
			return false
		case in.Op == OpCallIndirect:
			callee = -1
		case in.Op == OpCall:
			callee = int(in.Arg)
			// A recovered panic goes on from the segment that runs the deferred calls.
			s.resumable = s.resumable || callee == p.deferReturn
		}
		s.code = append(s.code, in)
		if !ended && depth == 0 && (in.Op == opJump || in.Op == OpReturn || in.Op == OpUnreachable) {
			ended, live = true, len(s.code)
		}
	}
	return false
}

// liveLocals returns, for each segment, Go's registers among locals whose values it or what follows it may read.
func (g *graph) liveLocals(locals localSet) []localSet {
	registers := locals &^ (1<<localPlace | 1<<localSP)
	type edge struct {
		to      int
		written localSet
	}
	live := make([]localSet, len(g.segments))
	edges := make([][]edge, len(g.segments))
	for i := range g.segments {
		var written localSet
		depth := 0
		for _, in := range g.segments[i].code {
			switch {
			case in.Op.Opens():
				depth++
			case in.Op == OpEnd:
				depth--
			case in.Op == OpLocalGet:
				live[i] |= 1 << in.Arg & registers &^ written
			case (in.Op == OpLocalSet || in.Op == OpLocalTee) && depth == 0:
				written |= 1 << in.Arg
			case in.Op == opUnwindIf && depth == 0:
				written = registers // No register survives a call.
			case in.Op == opJump:
				edges[i] = append(edges[i], edge{int(in.Arg), written})
			}
		}
	}
	for changed := true; changed; {
		changed = false
		for i := len(edges) - 1; i >= 0; i-- {
			for _, e := range edges[i] {
				if more := live[e.to] &^ e.written &^ live[i]; more != 0 {
					live[i], changed = live[i]|more, true
				}
			}
		}
	}
	return live
}
