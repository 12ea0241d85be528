package value

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
)

const (
	abiPackage  = "internal/abi"
	mapsPackage = "internal/runtime/maps"
)

// Reader reads the values of one process.
type Reader struct {
	Memory Memory
	Table  *symbols.Table
	// FunctionAt names the function that has a PC.
	FunctionAt func(pc uint64) string

	// types has those that were read from the runtime's descriptions, by address.
	types map[uint64]*symbols.Type
}

func (r *Reader) read(address, size uint64) ([]byte, error) {
	data, ok := r.Memory.Read(address, size)
	if !ok {
		return nil, fmt.Errorf("the process has no memory at %#x", address)
	}
	return data, nil
}

func (r *Reader) internal(path, name string, address uint64) Value {
	return r.At(r.Table.Internal(path, name), address)
}

// Global returns a variable or a constant of a package, and whether it has one of that name.
func (r *Reader) Global(p *symbols.Package, name string) (Value, bool) {
	switch t, address := p.Global(name); {
	case t != nil && address == 0:
		return Failed(t, ErrOptimisedOut), true
	case t != nil:
		return r.At(t, address), true
	}
	if c := p.Constant(name); c != nil {
		v := r.constant(c.Value)
		if c.Type >= 0 {
			v.Type = p.Type(c.Type)
		}
		return v, true
	}
	return failf("package %s has no variable %s", p.Path, name), false
}

// Runtime returns a variable or a constant of package runtime.
func (r *Reader) Runtime(name string) Value {
	v, _ := r.Global(r.Table.Package("runtime"), name)
	return v
}

// flag returns the value of one of the runtime's flags of a type.
func (r *Reader) flag(name string) uint64 {
	v, _ := r.Global(r.Table.Package(abiPackage), name)
	flag, _ := v.Int()
	return uint64(flag)
}

// isDirect reports whether an interface holds values of the type at an address in its own second word.
func (r *Reader) isDirect(address uint64) bool {
	return r.internal(abiPackage, "Type", address).Member("TFlag").Word()&r.flag("TFlagDirectIface") != 0
}

// Bounds on a type that is read from memory.
const (
	deepestType = 2000
	mostFields  = 1 << 14
	mostTypes   = 1 << 18
	longestName = 1 << 16
)

var errBadType = errors.New("its type cannot be read")

// TypeAt returns the type that the runtime describes at an address.
func (r *Reader) TypeAt(address uint64) (*symbols.Type, error) {
	if t := r.types[address]; t != nil {
		return t, nil
	}
	if r.types == nil {
		r.types = map[uint64]*symbols.Type{}
	}
	d := typeDecoder{Reader: r, base: r.Runtime("firstmoduledata").Member("types").Word(), extraStar: r.flag("TFlagExtraStar")}
	t := d.decode(address, 0)
	if d.failed {
		clear(r.types)
		return nil, errBadType
	}
	return t, nil
}

type typeDecoder struct {
	*Reader
	// base is what the offsets of names count from.
	base, extraStar uint64
	failed          bool
}

func (d *typeDecoder) decode(address uint64, depth int) *symbols.Type {
	if t := d.types[address]; t != nil {
		return t
	}
	common := d.internal(abiPackage, "Type", address)
	t := &symbols.Type{Kind: reflect.Kind(common.Member("Kind_").Word()), Size: int64(uint32(common.Member("Size_").Word()))}
	if d.failed = d.failed || t.Kind == reflect.Invalid || t.Kind > reflect.UnsafePointer || depth > deepestType || len(d.types) > mostTypes; d.failed {
		return t
	}
	d.types[address] = t
	// A type that package reflect has made keeps its name elsewhere.
	if offset := int32(common.Member("Str").Word()); offset < 0 {
		t.Name = "<" + t.Kind.String() + " made by reflect>"
	} else if t.Name, _ = d.name(d.base + uint64(offset)); common.Member("TFlag").Word()&d.extraStar != 0 {
		t.Name = strings.TrimPrefix(t.Name, "*")
	}
	as := func(name string) Value { return d.internal(abiPackage, name, address) }
	other := func(pointer Value) *symbols.Type { return d.decode(pointer.Word(), depth+1) }
	switch t.Kind {
	case reflect.Array:
		t.Elem, t.Len = other(as("ArrayType").Member("Elem")), int64(uint32(as("ArrayType").Member("Len").Word()))
	case reflect.Chan:
		t.Elem = other(as("ChanType").Member("Elem"))
	case reflect.Pointer:
		t.Elem = other(as("PtrType").Member("Elem"))
	case reflect.Slice:
		t.Elem = other(as("SliceType").Member("Elem"))
	case reflect.Map:
		m := as("MapType")
		t.Key, t.Elem, t.Group = other(m.Member("Key")), other(m.Member("Elem")), other(m.Member("Group"))
	case reflect.Interface:
		methods, _ := as("InterfaceType").Member("Methods").Len()
		t.HasMethods = methods > 0
	case reflect.Struct:
		fields := as("StructType").Member("Fields")
		count, err := fields.Len()
		d.failed = d.failed || err != nil || count > mostFields
		for i := 0; i < count && !d.failed; i++ {
			f := fields.Index(i)
			name, embedded := d.name(f.Member("Name").Word())
			t.Fields = append(t.Fields, symbols.Field{Name: name, Type: other(f.Member("Typ")), Offset: int64(f.Member("Offset").Word()), Embedded: embedded})
		}
	default:
		d.failed = basic[t.Kind] != nil && basic[t.Kind].Size != t.Size
	}
	return t
}

// name decodes an abi.Name: a byte of flags, a varint and that many bytes.
func (d *typeDecoder) name(address uint64) (name string, embedded bool) {
	const embeddedFlag, longestHead = 1 << 3, 4
	head, err := d.read(address, longestHead)
	if err != nil {
		return "?", false
	}
	length, size := binary.Uvarint(head[1:])
	text, _ := d.read(address+1+uint64(max(size, 0)), min(length, longestName))
	return string(text), head[0]&embeddedFlag != 0
}
