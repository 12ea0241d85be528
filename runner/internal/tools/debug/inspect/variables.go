package inspect

import (
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/seedfall/seedfall/overlays/debuginfo"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

// Variable is one that is in scope in a Frame.
type Variable struct {
	value.Named
	// Argument is set for a parameter or a result, and Shadowed if a later variable has its name.
	Argument, Shadowed bool
}

// bindings returns those of the frame's variables, the outermost first.
func (f *Frame) bindings() (list []debuginfo.Binding) {
	if f.Site != nil {
		for _, b := range f.Site.Bindings {
			if b.Level == f.Level && f.declared(b).Role != debuginfo.Dictionary {
				list = append(list, b)
			}
		}
	}
	return list
}

func (f *Frame) declared(b debuginfo.Binding) *debuginfo.Variable {
	return &f.Site.Function.Variables[b.Variable]
}

// Variables returns those that are in scope.
func (f *Frame) Variables() (list []Variable) {
	for _, b := range f.bindings() {
		d := f.declared(b)
		for i := range list {
			list[i].Shadowed = list[i].Shadowed || list[i].Name == d.Name
		}
		list = append(list, Variable{Named: value.Named{Name: d.Name, Value: f.read(b)}, Argument: d.Role == debuginfo.Argument || d.Role == debuginfo.Result})
	}
	return list
}

// Scope returns what gives the names in an expression their meanings in this frame.
func (f *Frame) Scope() *value.Scope {
	p := f.Goroutine.Process
	s := &value.Scope{Reader: p.Reader, Package: p.Table.PackageOf(f.Function), Node: p.Node, Goroutine: f.Goroutine.ID}
	bindings := f.bindings()
	if f.Site == nil {
		// Any name may be that of a local variable, so none can be taken for one of the package.
		s.Package, s.Blind = nil, true
	}
	s.Local = func(name string) (value.Value, bool) {
		for _, b := range slices.Backward(bindings) {
			if f.declared(b).Name == name {
				return f.read(b), true
			}
		}
		return value.Value{}, false
	}
	s.Names = func() (names []string) {
		for _, b := range bindings {
			names = append(names, f.declared(b).Name)
		}
		return names
	}
	return s
}

// Scope returns one with only the variables of packages.
func (p *Process) Scope() *value.Scope {
	s := value.NamesOnly(p.Table, p.Table.Package("main"), nil)
	s.Reader, s.Node = p.Reader, p.Node
	return s
}

func (f *Frame) read(b debuginfo.Binding) value.Value {
	d := f.declared(b)
	t := f.Site.Function.Package.Type(d.Type)
	real := f.realType(t, d.DictionaryEntry)
	pieces := f.Site.Function.Locations[b.Location]
	if !d.Indirect {
		return f.assemble(real, pieces)
	}
	return f.assemble(&symbols.Type{Name: "*" + real.Name, Kind: reflect.Pointer, Size: 8, Elem: real}, pieces).Elem()
}

var word = &symbols.Type{Name: "uintptr", Kind: reflect.Uintptr, Size: 8}

// realType returns the type that a shape stands for in this call, if the call's dictionary is at hand.
func (f *Frame) realType(shape *symbols.Type, entry int) *symbols.Type {
	p := f.Goroutine.Process
	for _, b := range slices.Backward(f.Site.Bindings) {
		if entry == 0 || b.Level != f.Level || f.declared(b).Role != debuginfo.Dictionary {
			continue
		}
		if dictionary, err := f.assemble(word, f.Site.Function.Locations[b.Location]).Uint(); err == nil {
			if t, err := p.TypeAt(p.word(dictionary + 8*uint64(entry-1))); err == nil && t.Size == shape.Size {
				return t
			}
		}
		break
	}
	return shape
}

// assemble returns the value that has some pieces.
func (f *Frame) assemble(t *symbols.Type, pieces []debuginfo.Piece) value.Value {
	p := f.Goroutine.Process
	if t.Size == 0 {
		return p.Of(t, nil, nil)
	} else if len(pieces) == 0 {
		return value.Failed(t, value.ErrOptimisedOut)
	}
	data, lost := make([]byte, t.Size), slices.Repeat([]bool{true}, int(t.Size))
	for _, piece := range pieces {
		if bytes, ok := f.fetch(piece); ok && piece.Offset+piece.Size <= t.Size {
			copy(data[piece.Offset:][:piece.Size], bytes)
			clear(lost[piece.Offset:][:piece.Size])
		}
	}
	for _, piece := range pieces {
		if !piece.Stale {
			continue
		}
		t.Pointers(0, func(at int64) {
			if at >= piece.Offset && at < piece.Offset+piece.Size && !f.holds(binary.LittleEndian.Uint64(data[at:]), piece.Home == debuginfo.IsFrame) {
				copy(lost[at:], slices.Repeat([]bool{true}, 8))
			}
		})
	}
	if len(pieces) == 1 && pieces[0].Home == debuginfo.InFrame && !slices.Contains(lost, true) {
		return p.At(t, f.sp+uint64(pieces[0].At))
	}
	return p.Of(t, data, lost)
}

// fetch returns the bytes of a piece. If they are too few, the rest are zeros.
func (f *Frame) fetch(piece debuginfo.Piece) ([]byte, bool) {
	bits := uint64(piece.At)
	switch piece.Home {
	case debuginfo.InFrame:
		return f.Goroutine.Process.raw.Read(f.sp+bits, uint64(piece.Size))
	case debuginfo.InRegister:
		i := slices.Index(f.Site.Registers(), int(piece.At))
		if i < 0 || f.registers == nil {
			return nil, false
		}
		bits = f.registers[i]
	case debuginfo.IsFrame:
		bits += f.sp
	case debuginfo.IsReferenced:
		bits += f.Site.Function.Addresses[piece.Reference]
	case debuginfo.IsConstant:
	}
	return binary.LittleEndian.AppendUint64(nil, bits), true
}

// holds reports whether a pointer that the program will not use again still points to what it did. The collector may have
// freed that, and the runtime does not update such a pointer when it moves a stack. variable says that it is the address of
// one of the frame's variables, whose memory has not been used again.
func (f *Frame) holds(pointer uint64, variable bool) bool {
	p := f.Goroutine.Process
	if pointer < p.Runtime("firstmoduledata").Member("end").Word() {
		return true
	}
	now := Epoch{p.Collections(), p.stackOf(f.Goroutine.address)}
	then, ok := p.world.Entered(f.Call, now)
	switch {
	case !ok || then.Collections != now.Collections:
		return false
	case then.Stack == now.Stack:
		return variable || !now.Stack.has(pointer) || pointer >= f.sp+uint64(f.Site.Function.FrameSize)
	}
	// After more than one move, it may point into a stack that is neither of these.
	once := now.Stack.High-now.Stack.Low == 2*(then.Stack.High-then.Stack.Low)
	return once && !then.Stack.has(pointer) && !now.Stack.has(pointer)
}
