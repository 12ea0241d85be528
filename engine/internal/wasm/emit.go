package wasm

import "slices"

// A graph is written back with a dispatcher like Go's, which also tells a compiler where the function can be entered:
//
//	global.get SP; local.set 1
//	block                   ;; leaving it unwinds the stack
//	  if local 0 >= ENTRIES, trap
//	  loop
//	    block ... block  local.get 0  br_table  end
//	    SEGMENT 0 end  ...  SEGMENT n end
//	    RESUME end  ...     ;; for each segment that yields: its onResume, and a jump to it
//	    unreachable         ;; for the places at which nothing can stop
//	  end
//	end
//	i32.const 1
//
// The first ENTRIES labels of the table are Go's places. Only jumps use the rest, which has one for each segment.

const opI32GeU Opcode = 0x4f

func dispatcherOpening(entries int64) code {
	return slices.Concat(reloadSP, code{
		open(OpBlock), with(OpLocalGet, localPlace), with(OpI32Const, entries), op(opI32GeU), open(OpIf), op(OpUnreachable), op(OpEnd), open(OpLoop),
	})
}

var dispatcherClosing = code{op(OpUnreachable), op(OpEnd), op(OpUnreachable), op(OpEnd), with(OpI32Const, 1), op(OpEnd)}

// emit replaces the code of f with the graph's.
func (g *graph) emit(f *Function) {
	bodies := make([]code, len(g.segments))
	entryOf := make([]int, len(g.segments))
	for i, s := range g.segments {
		switch bodies[i], entryOf[i] = s.code, i; {
		case g.Leaves[i] == nil:
			// Nothing leads here, and a loop among such segments has not been metered.
			bodies[i], entryOf[i] = code{op(OpUnreachable)}, -1
		case s.yields:
			bodies, entryOf[i] = append(bodies, append(slices.Clip(s.onResume), with(opJump, i))), len(bodies)
		case !s.resumable:
			entryOf[i] = -1
		}
	}
	nowhere, entries := len(bodies), len(g.places)
	for entryOf[g.places[entries-1]] < 0 {
		entries--
	}
	var table []uint32
	for _, s := range g.places[:entries] {
		if entryOf[s] < 0 {
			table = append(table, uint32(nowhere))
		} else {
			table = append(table, uint32(entryOf[s]))
		}
	}
	for i := range g.segments {
		table = append(table, uint32(i))
	}
	f.Tables[0] = table

	out := make(code, 0, len(f.Code)+len(f.Code)/4)
	out = append(append(out, dispatcherOpening(int64(entries))...), slices.Repeat(code{open(OpBlock)}, nowhere+1)...)
	out = append(out, with(OpLocalGet, localPlace), op(OpBrTable), op(OpEnd))
	for i, body := range bodies {
		loop := nowhere - i
		for at, in := range body {
			switch {
			case in.Op == opJump && at == len(body)-1 && int(in.Arg) == i+1 && i+1 < len(g.segments):
			case in.Op == opJump:
				out = append(out, with(OpI32Const, entries+int(in.Arg)), with(OpLocalSet, localPlace), with(OpBr, loop))
			case in.Op == opUnwindIf:
				out = append(out, with(OpBrIf, loop+1))
			default:
				if out = append(out, in); in.Op.Opens() {
					loop++
				} else if in.Op == OpEnd {
					loop--
				}
			}
		}
		out = append(out, op(OpEnd))
	}
	f.Code = append(out, dispatcherClosing...)
}

// Dispatcher describes the start of a function that the rewriter wrote from its segments.
type Dispatcher struct {
	// Entries is how many of the table's first labels the function's argument can select. It traps for any other.
	Entries int
	// Blocks is how many are open inside the loop, and Next the position that follows the br_table.
	Blocks, Next int
}

// Dispatcher reports whether a function starts with one. If so, a branch to its loop goes straight to the label that local 0
// selects, and nothing else reads what it or the caller has put in that local.
func (f *Function) Dispatcher() (d Dispatcher, ok bool) {
	const entriesAt, loopAt = 4, 9
	if len(f.Tables) != 1 || len(f.Code) <= loopAt {
		return d, false
	}
	entries := f.Code[entriesAt].Arg
	if entries < 1 || entries >= int64(len(f.Tables[0])) || !slices.Equal(f.Code[:loopAt+1], dispatcherOpening(entries)) {
		return d, false
	}
	at := loopAt + 1
	for f.Code[at] == open(OpBlock) {
		at++
	}
	place := with(OpLocalGet, localPlace)
	if f.Code[at] != place || f.Code[at+1].Op != OpBrTable {
		return d, false
	}
	d = Dispatcher{Entries: int(entries), Blocks: at - loopAt - 1, Next: at + 2}
	for i := d.Next; i < len(f.Code); i++ {
		// An indirect call borrows the local for a moment.
		if f.Code[i] == place && (f.Code[i-2] != with(OpLocalSet, localPlace) || f.Code[i-1].Op != OpI32Const) {
			return d, false
		}
	}
	return d, true
}

// OnlyUnwinds reports whether a function that has a Dispatcher has no way to return but by unwinding the stack.
func (f *Function) OnlyUnwinds() bool {
	return !slices.Contains(f.Code, op(OpReturn)) && slices.Equal(f.Code[len(f.Code)-len(dispatcherClosing):], dispatcherClosing)
}
