package symbols

import (
	"reflect"
	"slices"
)

// Type is a Go type. Its fields are as in a debuginfo.Type.
type Type struct {
	Name             string
	Kind             reflect.Kind
	Size, Len        int64
	Elem, Key, Group *Type
	Fields           []Field
	HasMethods       bool
	Shape            bool
}

// Field is a field of a struct.
type Field struct {
	Name     string
	Type     *Type
	Offset   int64
	Embedded bool
}

// Type returns one of the package's types, by its index.
func (p *Package) Type(index int) *Type {
	d := &p.Types[index]
	if t := p.table.types[d.ID]; t != nil {
		return t
	}
	t := &Type{Name: d.Name, Kind: d.Kind, Size: d.Size, Len: d.Len, HasMethods: d.HasMethods, Shape: d.Shape}
	p.table.types[d.ID] = t
	switch d.Kind {
	case reflect.Pointer:
		// One shape stands for all pointers, so what it says of their targets is not true.
		if t.Elem = p.Type(d.Elem); d.Shape && !t.Elem.Shape {
			t.Kind, t.Elem = reflect.UnsafePointer, nil
		}
	case reflect.Array, reflect.Chan, reflect.Slice:
		t.Elem = p.Type(d.Elem)
	case reflect.Map:
		t.Elem, t.Key, t.Group = p.Type(d.Elem), p.Type(d.Key), p.Type(d.Group)
	default:
		for _, f := range d.Fields {
			t.Fields = append(t.Fields, Field{f.Name, p.Type(f.Type), f.Offset, f.Embedded})
		}
	}
	return t
}

// Internal returns a type of the runtime that the compiler describes for the debugger, such as "runtime", "hchan". If
// there is none, it returns one with no fields.
func (t *Table) Internal(path, name string) *Type {
	id := path + "." + name
	if known := t.types[id]; known != nil {
		return known
	}
	if p := t.byPath[path]; p != nil {
		for i := range p.Types {
			if p.Types[i].ID == id {
				return p.Type(i)
			}
		}
	}
	return &Type{Name: id, Kind: reflect.Struct}
}

// Field returns a field of a struct, or nil.
func (t *Type) Field(name string) *Field {
	if i := slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return &t.Fields[i]
	}
	return nil
}

// Pointers calls visit with the offset of each word of a value at an offset that may be a pointer.
func (t *Type) Pointers(offset int64, visit func(offset int64)) {
	switch t.Kind {
	case reflect.Chan, reflect.Func, reflect.Map, reflect.Pointer, reflect.Slice, reflect.String, reflect.UnsafePointer:
		visit(offset)
	case reflect.Interface:
		visit(offset + 8)
	case reflect.Array:
		for i := int64(0); i < t.Len && t.Elem.Size >= 8; i++ {
			t.Elem.Pointers(offset+i*t.Elem.Size, visit)
		}
	default:
		for _, f := range t.Fields {
			f.Type.Pointers(offset+f.Offset, visit)
		}
	}
}
