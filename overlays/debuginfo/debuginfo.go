// Package debuginfo is what the compiler tells the debugger of a package: where its statements are in the wasm code,
// where its variables are at each of them, and its types.
//
// DWARF cannot say that for wasm, where a PC names all the code between two calls. This file is compiled into both
// sides, so it imports only the standard library.
package debuginfo

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/fnv"
	"io"
	"reflect"
)

// Package describes one compiled package. Files and types are referred to by their index in it.
type Package struct {
	Path, Name string
	// Standard is set for a package of the standard library.
	Standard  bool
	Files     []string
	Types     []Type
	Functions []Function
	Globals   []Global
	Constants []Constant
}

// Type is a Go type.
type Type struct {
	// Name is as package reflect prints it, and ID is unique in a program.
	Name, ID string
	Kind     reflect.Kind
	Size     int64
	// Elem is that of an array, channel, map, pointer or slice. Key and Group are a map's: Group holds eight entries.
	Elem, Key, Group int
	Len              int64
	Fields           []Field
	// HasMethods is set for an interface whose first word is an itab, and not a type.
	HasMethods bool
	// Shape is set for a type that stands for several in generic code.
	Shape bool
}

// Field is a field of a struct.
type Field struct {
	Name     string
	Type     int
	Offset   int64
	Embedded bool
}

// Global is a variable of the package. Symbol is its name in a Reference.
type Global struct {
	Name, Symbol string
	Type         int
}

// Constant is a constant of the package, with its value as Go source. Type is -1 if it has none.
type Constant struct {
	Name, Value string
	Type        int
}

// Function is a compiled function. An instruction is referred to by its index in the body.
type Function struct {
	Name string
	// Shape tells whether a function of the same name in a linked program has this code.
	Shape      uint64
	FrameSize  int64
	References []Reference
	Inlines    []Inline
	Variables  []Variable
	Locations  [][]Piece
	// Probes are in order of instruction.
	Probes []Probe
}

// Reference is an instruction whose constant the linker sets to a symbol's address plus Offset. A linked program has no
// other record of where its data is. Symbol is empty unless that may be a Global.
type Reference struct {
	Instruction int
	Symbol      string
	Offset      int64
}

// Position is a line in a function, or in the inlined call Inlines[Inline-1] if Inline is not 0.
type Position struct{ File, Line, Inline int }

// Inline is an inlined call.
type Inline struct {
	Function string
	Call     Position
}

// Role is what a variable is to its function.
type Role uint8

// The roles.
const (
	Local Role = iota
	Argument
	Result
	Captured
	// Dictionary is the hidden argument of generic code, which has the types that its shapes stand for.
	Dictionary
)

// Variable is a variable of a function, or of a call that was inlined in it.
type Variable struct {
	Name string
	Type int
	Role Role
	// Indirect is set if its location holds its address.
	Indirect bool
	// DictionaryEntry is 1 more than the index of its real type in the dictionary, or 0.
	DictionaryEntry int
}

// Home is the kind of place that holds a Piece.
type Home uint8

// The homes, and what a Piece's At is in each.
const (
	InRegister   Home = iota // the index of a wasm local
	InFrame                  // an offset from the stack pointer
	IsConstant               // the value
	IsFrame                  // the value, less the stack pointer
	IsReferenced             // the value, less the address of the symbol of References[Reference]
)

// Piece is some bytes of a variable. What no Piece covers has been optimised out.
type Piece struct {
	Offset, Size int64
	Home         Home
	At           int64
	Reference    int
	// Stale is set if it has pointers that the collector was not told of during a call. They hold only if no collection has
	// run since, and if they do not point into a stack that has moved.
	Stale bool
}

// ProbeKind says why there is a Probe.
type ProbeKind uint8

// The kinds of Probe.
const (
	// Entry is the start of a function, and InlinedEntry the first line of an inlined call.
	Entry ProbeKind = iota
	InlinedEntry
	// Line is where a line starts to run.
	Line
	// Return is in the middle of a line, where a call has returned.
	Return
	// Fault is a check for nil. It only describes a frame that has panicked, so nothing stops there.
	Fault
)

// Probe is a point, just before an instruction, at which the debugger can stop.
type Probe struct {
	Instruction int
	Kind        ProbeKind
	Position
	// Place is the low 16 bits of the return address of the call that comes just before it, or 0.
	Place    int
	Bindings []Binding
}

// Binding says that a variable is in scope at a Probe. Of two with one name, the later hides the earlier.
type Binding struct {
	// Level is how many inlined calls lie between the Probe and the frame that has the variable in scope.
	Variable, Level, Location int
}

// ShapeOf returns the Shape of code, given the first byte of each instruction but the final end.
func ShapeOf(opcodes []byte) uint64 {
	h := fnv.New64a()
	_, _ = h.Write(opcodes) // A hash takes any write.
	return h.Sum64()
}

// mark opens an encoded Package. It is put together here so that no program that imports this package holds it.
func mark() []byte { return bytes.ToUpper([]byte("\x00seedfall debuginfo\x00")) }

// Encode returns the Package as bytes that Find can find in an archive.
func (p *Package) Encode() ([]byte, error) {
	var packed bytes.Buffer
	w, err := flate.NewWriter(&packed, flate.BestSpeed)
	if err == nil {
		err = errors.Join(gob.NewEncoder(w).Encode(p), w.Close())
	}
	return append(binary.LittleEndian.AppendUint32(mark(), uint32(packed.Len())), packed.Bytes()...), err
}

// maxDecoded is far more than the largest package takes.
const maxDecoded = 1 << 30

// Find decodes the Package in a compiled archive. It returns nil if there is none.
func Find(archive []byte) (*Package, error) {
	_, rest, found := bytes.Cut(archive, mark())
	if !found {
		return nil, nil
	}
	if len(rest) < 4 || uint64(binary.LittleEndian.Uint32(rest)) > uint64(len(rest)-4) {
		return nil, errors.New("its debug information is cut short")
	}
	p := &Package{}
	packed := bytes.NewReader(rest[4:][:binary.LittleEndian.Uint32(rest)])
	return p, gob.NewDecoder(io.LimitReader(flate.NewReader(packed), maxDecoded)).Decode(p)
}
