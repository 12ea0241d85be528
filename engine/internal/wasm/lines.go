package wasm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
)

// lineTable is the runtime's table of function names, files and lines. debug/gosym cannot read it for wasm, where a
// function's entry is its index and not its PC.
type lineTable struct{ names, units, files, values, functions []byte }

// lineTableHeader is its magic number since Go 1.20, padding, and the sizes of an instruction and of a pointer.
const lineTableHeader = "\xf1\xff\xff\xff\x00\x00\x01\x08"

// Offsets in runtime._func.
const (
	funcName = 4
	funcFile = 20
	funcLine = 24
	funcUnit = 32
	// funcTables is how many further tables it has, of which the third says which inlined call a place is in.
	funcTables   = 28
	funcInlining = 44 + 2*4
)

// from returns what follows an offset, which may be out of range.
func from(b []byte, offset uint64) []byte { return b[min(offset, uint64(len(b))):] }

func word(b []byte, offset uint64) uint64 {
	r := reader{rest: from(b, offset)}
	return uint64(uint32(r.fixed(4)))
}

func cString(b []byte) string {
	const longest = 4 << 10
	text, _, _ := bytes.Cut(b[:min(len(b), longest)], []byte{0})
	return string(text)
}

// findLineTable looks for the table in a program's data. A program may embed another, so a match must also have the
// right number of functions.
func findLineTable(data []byte, functions int) (*lineTable, error) {
	for rest := data; ; rest = rest[1:] {
		at := bytes.Index(rest, []byte(lineTableHeader))
		if at < 0 {
			return nil, errors.New("its table of lines is not that of the Go releases that seedfall knows")
		}
		if rest = rest[at:]; word(rest, 8) == uint64(functions) {
			part := func(i uint64) []byte { return from(rest, word(rest, 32+8*i)) }
			return &lineTable{part(0), part(1), part(2), part(3), part(4)}, nil
		}
	}
}

// record returns the runtime._func of a function, by the index of its body.
func (t *lineTable) record(body int) []byte {
	return from(t.functions, word(t.functions, uint64(8*body+4)))
}

// name returns a function's name as a traceback spells it.
func (t *lineTable) name(body int) string {
	return cString(from(t.names, word(t.record(body), funcName)))
}

// position returns the file and line of a place in a function.
func (t *lineTable) position(body, place int) Line {
	f := t.record(body)
	index := word(f, funcUnit) + uint64(max(0, t.value(word(f, funcFile), place)))
	return Line{cString(from(t.files, word(t.units, 4*index))), max(0, t.value(word(f, funcLine), place))}
}

// inlinedCall returns the number of the inlined call that a place is in, or -1.
func (t *lineTable) inlinedCall(body, place int) int {
	f := t.record(body)
	if word(f, funcTables) < 3 || word(f, funcInlining) == 0 {
		return -1
	}
	return t.value(word(f, funcInlining), place)
}

// value reads a table of pairs: a change of value, and for how many places it holds.
func (t *lineTable) value(table uint64, place int) int {
	rest, value := from(t.values, table), int64(-1)
	for end := uint64(0); end <= uint64(place); {
		change, n := binary.Varint(rest)
		if n <= 0 || change == 0 && end > 0 {
			break
		}
		length, m := binary.Uvarint(rest[n:])
		if m <= 0 || length == 0 {
			break
		}
		rest, value, end = rest[n+m:], value+change, end+length
	}
	return int(value)
}

// setLine changes the line of a place, and of those next to it that have the same. The table cannot grow, so it is
// left alone in the rare case that there is no room.
func (t *lineTable) setLine(body, place, line int) {
	table := word(t.record(body), funcLine)
	change := int64(line - t.value(table, place))
	rest := from(t.values, table)
	for end := uint64(0); ; {
		into, n := binary.Varint(rest)
		length, m := binary.Uvarint(from(rest, uint64(max(n, 0))))
		if n <= 0 || m <= 0 {
			return
		}
		if end += length; end <= uint64(place) {
			rest = rest[n+m:]
			continue
		}
		// The change after it has to make up for this one, unless the table ends there.
		out, k := binary.Varint(rest[n+m:])
		if fits(into+change, n) && (out == 0 || fits(out-change, k)) {
			if putPadded(rest[:n], into+change); out != 0 {
				putPadded(rest[n+m:][:k], out-change)
			}
		}
		return
	}
}

func zigzag(v int64) uint64 { return uint64(v<<1 ^ v>>63) }

// fits reports whether a change can be written in size bytes. A zero would end the table.
func fits(change int64, size int) bool { return change != 0 && bits.Len64(zigzag(change)) <= 7*size }

// putPadded writes a varint that takes all of b.
func putPadded(b []byte, v int64) {
	for i := range b {
		b[i] = byte(zigzag(v)>>(7*i)) | 0x80
	}
	b[len(b)-1] &^= 0x80
}
