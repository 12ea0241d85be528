package seedfall

import (
	"fmt"
	"slices"
	"strings"

	"cmd/compile/internal/base"
	"cmd/compile/internal/ir"
	"cmd/compile/internal/seedfall/debuginfo"
	"cmd/internal/obj"
	"cmd/internal/obj/wasm"
	"cmd/internal/src"
)

// describer writes the debuginfo.Function of a function that has been assembled.
type describer struct {
	homes
	out debuginfo.Function
	// These have the index in out of each symbol, inlined call and location.
	references map[*obj.LSym]int
	inlines    map[int]int
	locations  map[string]int
	// allocated has the variables that have memory in the frame.
	allocated map[*ir.Name]bool
}

func (c *function) describe(text *obj.Prog) {
	symbol := text.From.Sym
	d := &describer{
		homes:      homes{function: c, frameSize: int64(symbol.Func().Locals)},
		references: map[*obj.LSym]int{}, inlines: map[int]int{}, locations: map[string]int{}, allocated: map[*ir.Name]bool{},
	}
	d.out = debuginfo.Function{Name: symbol.Name, Shape: debuginfo.ShapeOf(c.listing.Opcodes), FrameSize: d.frameSize}
	for p := text; p != nil; p = p.Link {
		if _, seen := d.references[p.From.Sym]; !seen && p.As == wasm.AI64Const && p.From.Name == obj.NAME_EXTERN && p.From.Sym != symbol {
			r := debuginfo.Reference{Instruction: c.listing.Progs[p].Instruction, Offset: p.From.Offset}
			if name := p.From.Sym.Name; !strings.HasPrefix(name, "go:") && !strings.HasPrefix(name, "type:") && !strings.Contains(name, "..") {
				r.Symbol = name
			}
			d.references[p.From.Sym], d.out.References = len(d.out.References), append(d.out.References, r)
		}
	}
	if c.f != nil {
		d.addProbes()
	}
	described.Functions = append(described.Functions, d.out)
}

func (d *describer) addProbes() {
	d.solveSource()
	d.solve()
	for _, n := range d.fn.Dcl {
		d.allocated[n] = true
	}
	for _, v := range d.variables {
		d.out.Variables = append(d.out.Variables, debuginfo.Variable{
			Name: v.name.Sym().Name, Type: typeIndex(v.name.Type()), Role: v.role, Indirect: v.name.Heapaddr != nil,
			DictionaryEntry: int(v.name.Canonical().DictIndex),
		})
	}
	marks := d.chooseMarks()
	for _, b := range d.f.Blocks {
		at, done := slices.Clone(d.in[b]), 0
		listed := func(before int) wasm.Listed {
			if before < len(b.Values) {
				return d.listed(d.starts[b.Values[before]])
			}
			return d.listed(d.ends[b])
		}
		if b == d.f.Entry && d.written(d.fn.Pos()) {
			d.addEntry(listed(0).Instruction, at)
		}
		for _, m := range marks[b] {
			for ; done < m.before; done++ {
				at = d.step(at, b.Values[done])
			}
			p := debuginfo.Probe{Instruction: listed(m.before).Instruction, Kind: m.kind, Position: d.position(m.pos)}
			line, held := m.pos, at
			if m.kind == debuginfo.Return || m.kind == debuginfo.Fault {
				line = src.NoXPos
			}
			if m.called {
				p.Place = listed(m.before).LastReturn
			}
			if m.kind == debuginfo.Fault {
				held = d.call(slices.Clone(at), b.Values[m.before-1])
			}
			p.Bindings = d.bindings(m.pos, d.stateAt(m.points, line), held)
			d.out.Probes = append(d.out.Probes, p)
		}
	}
}

// listed returns where a Prog is. The assembler skips one that it has merged with the one before.
func (d *describer) listed(p *obj.Prog) wasm.Listed {
	for ; p != nil; p = p.Link {
		if at, ok := d.listing.Progs[p]; ok {
			return at
		}
	}
	base.Fatalf("seedfall: %v has code that was not assembled", d.fn)
	panic("unreachable")
}

// addEntry adds the probe at which the arguments are as they arrived.
func (d *describer) addEntry(instruction int, at holdings) {
	s := make(state, len(d.variables))
	for i, v := range d.variables {
		if v.holder().Class == ir.PPARAM {
			s[i] = &node{argument: v.holder()}
		}
	}
	pos := d.fn.Pos()
	d.out.Probes = append(d.out.Probes, debuginfo.Probe{
		Instruction: instruction, Kind: debuginfo.Entry, Position: d.position(pos), Bindings: d.bindings(pos, s, at),
	})
}

func (d *describer) position(pos src.XPos) debuginfo.Position {
	at := base.Ctxt.InnermostPos(pos)
	p := debuginfo.Position{File: fileIndex(at.AbsFilename()), Line: int(at.RelLine())}
	if call := instance(pos); call >= 0 {
		if d.inlines[call] == 0 {
			tree := &base.Ctxt.InlTree
			inline := debuginfo.Inline{Function: tree.InlinedFunction(call).Name, Call: d.position(tree.CallPos(call))}
			d.out.Inlines = append(d.out.Inlines, inline)
			d.inlines[call] = len(d.out.Inlines)
		}
		p.Inline = d.inlines[call]
	}
	return p
}

func (d *describer) bindings(pos src.XPos, s state, at holdings) (list []debuginfo.Binding) {
	positions := chain(pos)
	for i, v := range d.variables {
		for level := range positions {
			if !v.visible(positions[level:], s[i] != nil) {
				continue
			}
			var pieces []debuginfo.Piece
			if holder := v.holder(); s[i] == upToDate {
				pieces = d.inMemory(holder, 0, 0, holder.Type().Size(), at)
			} else {
				pieces = d.locate(s[i], 0, holder.Type().Size(), at, 0)
			}
			key := fmt.Sprint(pieces)
			if _, seen := d.locations[key]; !seen {
				d.locations[key], d.out.Locations = len(d.out.Locations), append(d.out.Locations, pieces)
			}
			list = append(list, debuginfo.Binding{Variable: i, Level: level, Location: d.locations[key]})
		}
	}
	return list
}

// inMemory returns the piece at an offset that is some bytes of a variable's memory, if that still holds them.
func (d *describer) inMemory(n *ir.Name, from, offset, size int64, at holdings) []debuginfo.Piece {
	for _, x := range at {
		if x.name == n && d.allocated[n] {
			return []debuginfo.Piece{{Offset: offset, Size: size, Home: debuginfo.InFrame, At: x.offset + from, Stale: x.stale}}
		}
	}
	return nil
}

// locate returns the pieces of a value that lies at an offset of a variable.
func (d *describer) locate(n *node, offset, size int64, at holdings, depth int) (pieces []debuginfo.Piece) {
	const deepest = 16
	if n == nil || n.lost || size == 0 || depth > deepest {
		return nil
	}
	if n.fixed {
		return d.fixed(n, offset, size, at)
	}
	// What is known of a value and of those that took its place is all true. Take the best.
	take := func(other []debuginfo.Piece) {
		if worth(other) > worth(pieces) {
			pieces = other
		}
	}
	take(d.locate(n.same, offset, size, at, depth+1))
	var ofParts []debuginfo.Piece
	for _, p := range n.parts {
		if p.offset+p.size <= size {
			ofParts = append(ofParts, d.locate(p.node, offset+p.offset, p.size, at, depth+1)...)
		}
	}
	take(ofParts)
	for _, x := range at {
		if n.v == nil || x.value != n.v || size > 8 {
			continue
		}
		if local, ok := d.local(x.register); ok {
			take([]debuginfo.Piece{{Offset: offset, Size: size, Home: debuginfo.InRegister, At: int64(local)}})
		} else if x.register == 0 && size <= x.size {
			take([]debuginfo.Piece{{Offset: offset, Size: size, Home: debuginfo.InFrame, At: x.offset, Stale: x.stale}})
		}
	}
	if n.argument != nil {
		take(d.inMemory(n.argument, n.offset, offset, size, at))
	}
	return pieces
}

// worth prefers more bytes, then those that are not stale, and then memory, which needs no copying.
func worth(pieces []debuginfo.Piece) (sum int64) {
	for _, p := range pieces {
		sum += 100 * p.Size
		if !p.Stale {
			sum += 2 * p.Size
		}
		if p.Home != debuginfo.InRegister {
			sum += p.Size
		}
	}
	return sum
}

func (d *describer) fixed(n *node, offset, size int64, at holdings) []debuginfo.Piece {
	p := debuginfo.Piece{Offset: offset, Size: size, Home: debuginfo.IsConstant, At: n.constant}
	known := true
	if n.symbol != nil {
		p.Home = debuginfo.IsReferenced
		p.Reference, known = d.references[n.symbol]
	} else if n.address != nil {
		// The address of a variable is worth as much as what is there.
		there := d.inMemory(n.address, 0, 0, 0, at)
		if known = there != nil; known {
			p.Home, p.At, p.Stale = debuginfo.IsFrame, p.At+there[0].At, there[0].Stale
		}
	}
	if !known {
		return nil
	}
	return []debuginfo.Piece{p}
}
