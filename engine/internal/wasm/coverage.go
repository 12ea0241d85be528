package wasm

import (
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"

	"github.com/seedfall/seedfall/overlays/abi"
)

// Each basic block of the user's code starts by storing a 1 in a byte of its own. That costs no fuel, and the
// bytes lie between the program's data and its heap, where the program never looks.

const (
	pageSize = 1 << 16
	// linkerSlack is the least memory that the linker leaves after a program's data. The runtime checks it.
	linkerSlack = 1<<20 - pageSize
)

// Coverage says where a guest marks the basic blocks that it has run, with one byte for each.
type Coverage struct {
	// Address is that of the first of Count bytes.
	Address, Count uint32
	// functions is how many the table of lines has, and places holds each block's function and range of places.
	functions uint32
	places    []byte
}

// Block is where a basic block is in the source.
type Block struct {
	Function string
	// Lines are those that the runtime can tell apart in it, such as the lines of its calls. There is at least one.
	Lines []Line
}

// Line is a line of the source. One of an inlined function may be in any package.
type Line struct {
	File   string
	Number int
}

// startCoverage must come before any function is added.
func (w *rewriter) startCoverage() (err error) {
	if len(w.data) < abi.SharedAddress+int(unsafe.Sizeof(abi.Shared{})) || w.pages*pageSize < linkerSlack+uint32(len(w.data)) {
		return errors.New("its memory is not laid out as in the Go releases that seedfall knows")
	}
	w.coverage = Coverage{Address: w.pages*pageSize - linkerSlack + countersSize, functions: uint32(len(w.bodies))}
	w.lines, err = findLineTable(w.data, len(w.bodies))
	return err
}

// cover marks the blocks of a function, if it is the user's.
func (w *rewriter) cover(index int, g *graph) {
	body := index - len(w.imports)
	if !isUserCode(w.lines.name(body)) {
		return
	}
	c := &w.coverage
	for i := 0; i < len(g.segments); i++ {
		s := &g.segments[i]
		for i+1 < len(g.segments) && g.segments[i].endsInCall() {
			i++
		}
		last := g.segments[i].place
		if i+1 < len(g.segments) {
			last = g.segments[i+1].place - 1
		}
		if !w.Unmarked {
			s.code = append([]Instr{with(OpI32Const, 0), with(OpI32Const, 1), with(OpI32Store8, c.Address+c.Count)}, s.code...)
		}
		c.places = appendUint(appendUint(appendUint(c.places, body), s.place), last-s.place)
		c.Count++
	}
}

// endsInCall reports whether the next segment is the rest of the same block.
func (s *segment) endsInCall() bool { return len(s.code) > 1 && s.code[len(s.code)-2].Op == opUnwindIf }

// finishCoverage makes room for the marks and the counters of stops, and tells the runtime to keep its heap off them.
func (w *rewriter) finishCoverage() {
	w.pages += (countersSize + w.coverage.Count + pageSize - 1) / pageSize
	shared := w.data[abi.SharedAddress:]
	binary.LittleEndian.PutUint32(shared[unsafe.Offsetof(abi.Shared{}.Marks):], w.coverage.Address-countersSize)
	binary.LittleEndian.PutUint32(shared[unsafe.Offsetof(abi.Shared{}.MarksEnd):], w.coverage.Address+w.coverage.Count)
}

func (c *Coverage) encode(b []byte) []byte {
	return appendSized(appendUint(appendUint(appendUint(b, c.Address), c.Count), c.functions), c.places)
}

func decodeCoverage(r *reader) Coverage { return Coverage{r.uint(), r.uint(), r.uint(), r.sized()} }

// Blocks returns the block that each mark stands for.
func (g *Guest) Blocks() ([]Block, error) {
	lines, err := findLineTable(g.Data, int(g.Coverage.functions))
	if err != nil {
		return nil, err
	}
	var blocks []Block
	r := reader{rest: g.Coverage.places}
	for r.more() {
		body, first, more := int(r.uint()), int(r.uint()), int(uint16(r.uint()))
		block := Block{Function: lines.name(body)}
		for place := first; place <= first+more; place++ {
			if line := lines.position(body, place); !slices.Contains(block.Lines, line) {
				block.Lines = append(block.Lines, line)
			}
		}
		blocks = append(blocks, block)
	}
	return blocks, r.err
}
