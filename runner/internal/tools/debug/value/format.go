package value

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
)

// Limits bound what is printed of a value: its elements and fields in all, and the bytes of each string.
type Limits struct{ Parts, Text int }

// Brief is for a value in a list, and Full for one that was asked for.
var (
	Brief = Limits{Parts: 24, Text: 80}
	Full  = Limits{Parts: 1000, Text: 4096}
)

// Format prints a value as the verb %#v does, but calls no GoString method.
func (v Value) Format(limits Limits) string {
	p := printer{Limits: limits}
	p.value(v, 0)
	return p.String()
}

// Describe is Format, followed by a comment if there is more to say than %#v does.
func (v Value) Describe(limits Limits) string {
	if note := v.note(limits); note != "" {
		return v.Format(limits) + " // " + note
	}
	return v.Format(limits)
}

type printer struct {
	strings.Builder
	Limits
}

func (p *printer) value(v Value, depth int) {
	if err := p.try(v, depth); err != nil {
		p.WriteString("<" + err.Error() + ">")
	}
}

// try prints nothing if it returns an error.
func (p *printer) try(v Value, depth int) error {
	if v.err != nil {
		return v.err
	} else if depth > deepest {
		return errors.New("too deep")
	}
	switch kind := v.kind(); kind {
	case reflect.String:
		text, length, err := v.Text(p.Text)
		if err == nil {
			p.WriteString(strconv.Quote(text))
			p.rest(length - len(text))
		}
		return err
	case reflect.Struct:
		p.list(v.Type.Name, len(v.Type.Fields), func(i int) {
			p.WriteString(v.Type.Fields[i].Name + ":")
			p.value(v.nthPart(i), depth+1)
		})
		return nil
	case reflect.Array, reflect.Slice, reflect.Map, reflect.Interface:
		return p.container(v, depth)
	case reflect.Pointer, reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return p.pointer(v, depth)
	}
	scalar, err := v.formatScalar()
	if err == nil {
		p.WriteString(scalar)
	}
	return err
}

func (v Value) formatScalar() (string, error) {
	switch kind := v.kind(); {
	case v.Type == untypedInt:
		return v.literal.ExactString(), nil
	case kind == reflect.Bool:
		b, err := v.Bool()
		return strconv.FormatBool(b), err
	case isSigned(kind):
		n, err := v.Int()
		return strconv.FormatInt(n, 10), err
	case isUnsigned(kind):
		n, err := v.Int()
		return fmt.Sprintf("%#v", uint64(n)), err
	case kind == reflect.Float32:
		f, err := v.float()
		return fmt.Sprintf("%#v", float32(f)), err
	case kind == reflect.Float64:
		f, err := v.float()
		return fmt.Sprintf("%#v", f), err
	}
	x, err := v.nthPart(0).float()
	y, other := v.nthPart(1).float()
	if v.kind() == reflect.Complex64 {
		return fmt.Sprintf("%#v", complex64(complex(x, y))), cmp.Or(err, other)
	}
	return fmt.Sprintf("%#v", complex(x, y)), cmp.Or(err, other)
}

func (p *printer) rest(count int) {
	if count > 0 {
		p.WriteString("...+" + strconv.Itoa(count) + " more")
	}
}

func (p *printer) list(name string, count int, item func(i int)) {
	p.WriteString(name + "{")
	for i := range count {
		if i > 0 {
			p.WriteString(", ")
		}
		if p.Parts--; p.Parts < 0 {
			p.rest(count - i)
			break
		}
		item(i)
	}
	p.WriteString("}")
}

func (p *printer) container(v Value, depth int) error {
	name := v.Type.Name
	if depth == 0 && name == "[]uint8" {
		name = "[]byte"
	}
	if v.kind() != reflect.Array {
		switch isNil, err := v.isNil(); {
		case err != nil:
			return err
		case isNil && depth == 0 && v.kind() == reflect.Interface:
			p.WriteString("<nil>")
			return nil
		case isNil:
			p.WriteString(name + "(nil)")
			return nil
		}
	}
	switch v.kind() {
	case reflect.Interface:
		// An interface cannot hold another, so this ends.
		if held := v.Elem(); held.kind() != reflect.Interface {
			return p.try(held, depth)
		}
		return errBadType
	case reflect.Map:
		entries, err := v.Entries()
		if err == nil {
			p.list(name, len(entries), func(i int) {
				p.value(entries[i].Key, depth+1)
				p.WriteString(":")
				p.value(entries[i].Value, depth+1)
			})
		}
		return err
	}
	length, err := v.Len()
	if err == nil {
		p.list(name, length, func(i int) { p.value(v.Index(i), depth+1) })
	}
	return err
}

func isContainer(t *symbols.Type) bool {
	return t.Kind == reflect.Array || t.Kind == reflect.Slice || t.Kind == reflect.Struct || t.Kind == reflect.Map
}

func (p *printer) pointer(v Value, depth int) error {
	address, err := v.Uint()
	if err == nil && address != 0 && v.kind() == reflect.Func {
		address, err = v.in.At(basic[reflect.Uintptr], address).Uint()
	}
	switch {
	case err != nil:
	case v.Type == untypedNil:
		p.WriteString("<nil>")
	case address == 0:
		p.WriteString("(" + v.Type.Name + ")(nil)")
	case depth == 0 && v.kind() == reflect.Pointer && isContainer(v.Type.Elem):
		p.WriteString("&")
		p.value(v.Elem(), depth+1)
	default:
		_, _ = fmt.Fprintf(p, "(%s)(%#x)", v.Type.Name, address)
	}
	return err
}

// note returns what a reader would want to know of a value, and %#v does not say.
func (v Value) note(limits Limits) string {
	if v.kind() == reflect.Interface {
		v = v.Elem()
	}
	if isNil, _ := v.isNil(); isNil || v.err != nil {
		return ""
	}
	switch kind := v.kind(); {
	case isSigned(kind) || isUnsigned(kind):
		return v.noteInteger()
	case kind == reflect.Pointer && !isContainer(v.Type.Elem):
		return "points to " + v.Elem().Format(limits)
	case kind == reflect.Func:
		return symbols.ShortName(v.in.FunctionAt(v.in.At(basic[reflect.Uintptr], v.Word()).Word()))
	case kind == reflect.Chan:
		return v.noteChannel(limits)
	case kind == reflect.Slice && v.Type.Elem.Kind == reflect.Uint8:
		asText := v.part(basic[reflect.String], 0)
		unprintable := func(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) && !unicode.IsSpace(r) }
		if text, _, _ := asText.Text(limits.Text); text != "" && !strings.ContainsFunc(text, unprintable) {
			return asText.Format(limits)
		}
	}
	return ""
}

func (v Value) noteInteger() string {
	number, err := v.scalar()
	if err != nil {
		return ""
	}
	n, _ := v.Int()
	switch name := v.in.Table.NameOf(v.Type, number.ExactString()); {
	case v.Type.Name == "time.Duration":
		return time.Duration(n).String()
	case name != "":
		return name
	case isUnsigned(v.kind()) && uint64(n) > 9:
		return number.ExactString()
	}
	return ""
}

func (v Value) noteChannel(limits Limits) string {
	length, err := v.Len()
	capacity, _ := v.capacity()
	if err != nil {
		return ""
	}
	p := printer{Limits: limits}
	if v.header().Member("closed").Word() != 0 {
		p.WriteString("closed, ")
	}
	if _, _ = fmt.Fprintf(&p, "len %d, cap %d", length, capacity); length > 0 {
		p.list(": ", length, func(i int) { p.value(v.Index(i), 1) })
	}
	return p.String()
}

// Named is a value with a name.
type Named struct {
	Name string
	Value
}

// opened returns what has the children of a value.
func (v Value) opened() Value {
	if v.kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.kind() == reflect.Pointer && isContainer(v.Type.Elem) {
		v = v.Elem()
	}
	return v
}

// CountChildren returns how many values an editor shows inside this one, and whether they are numbered.
func (v Value) CountChildren() (count int, indexed bool) {
	switch v = v.opened(); v.kind() {
	case reflect.Struct:
		return len(v.Type.Fields), false
	case reflect.Pointer:
		return int(min(v.Word(), 1)), false
	case reflect.Array, reflect.Slice, reflect.Map, reflect.Chan:
		count, _ = v.Len()
		return count, true
	}
	return 0, false
}

// Children returns some of those values.
func (v Value) Children(start, count int) (children []Named) {
	total, _ := v.CountChildren()
	v = v.opened()
	var entries []Entry
	if v.kind() == reflect.Map {
		entries, _ = v.Entries()
		total = len(entries)
	}
	for i := max(start, 0); i < total && len(children) < count; i++ {
		switch v.kind() {
		case reflect.Struct:
			children = append(children, Named{v.Type.Fields[i].Name, v.nthPart(i)})
		case reflect.Pointer:
			children = append(children, Named{"*", v.Elem()})
		case reflect.Map:
			children = append(children, Named{"[" + entries[i].Key.Format(Brief) + "]", entries[i].Value})
		default:
			children = append(children, Named{"[" + strconv.Itoa(i) + "]", v.Index(i)})
		}
	}
	return children
}

// TypeName returns the name of the value's type, and for an interface also that of what it holds.
func (v Value) TypeName() string {
	if v.Type == nil {
		return ""
	} else if v.kind() == reflect.Interface && v.Elem().Type != nil {
		return v.Type.Name + " (" + v.Elem().Type.Name + ")"
	}
	return v.Type.Name
}
