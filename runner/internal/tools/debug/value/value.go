// Package value reads Go values from a program's memory, evaluates expressions on them, and prints them.
//
// The program may have written anything anywhere, so every read is checked and every walk has a bound.
package value

import (
	"encoding/binary"
	"errors"
	"fmt"
	"go/constant"
	"math"
	"reflect"
	"slices"

	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
)

// ErrOptimisedOut says that a value is not kept anywhere at this point of the program.
var ErrOptimisedOut = errors.New("optimised out")

var errNil = errors.New("it is nil")

// Memory is a process's.
type Memory interface {
	Read(address, size uint64) ([]byte, bool)
}

// Value is a Go value. An operation on one that has an error gives that error, so operations can be chained. It is valid
// until its process runs on.
type Value struct {
	// Type may be nil if there is an error.
	Type *symbols.Type
	// Address is 0 unless it is in memory.
	Address uint64

	in  *Reader
	err error
	// data has its bytes if it is not in memory. lost, unless it is nil, marks those that are optimised out.
	data []byte
	lost []bool
	// literal is set instead for a number, a string or a bool that an expression has computed.
	literal constant.Value
}

// At returns the value at an address.
func (r *Reader) At(t *symbols.Type, address uint64) Value {
	if address == 0 {
		return Value{Type: t, err: errNil}
	}
	return Value{Type: t, Address: address, in: r}
}

// Of returns the value with some bytes. lost, unless it is nil, marks those that are not known.
func (r *Reader) Of(t *symbols.Type, data []byte, lost []bool) Value {
	if len(lost) > 0 && !slices.Contains(lost, false) {
		return Failed(t, ErrOptimisedOut)
	}
	return Value{Type: t, in: r, data: data, lost: lost}
}

func (r *Reader) words(t *symbols.Type, words ...uint64) Value {
	var data []byte
	for _, word := range words {
		data = binary.LittleEndian.AppendUint64(data, word)
	}
	return r.Of(t, data, nil)
}

// Failed returns a value that has an error.
func Failed(t *symbols.Type, err error) Value { return Value{Type: t, err: err} }

func failf(format string, args ...any) Value { return Value{err: fmt.Errorf(format, args...)} }

// Err says why there is no value.
func (v Value) Err() error { return v.err }

func (v Value) kind() reflect.Kind {
	if v.err != nil {
		return reflect.Invalid
	}
	return v.Type.Kind
}

// refuse returns v's own error, or else says that its type does not allow something.
func (v Value) refuse(what string) Value {
	if v.err != nil {
		return Value{err: v.err}
	}
	return failf("a value of type %s %s", v.Type.Name, what)
}

// part returns the value of a type that lies at an offset in v.
func (v Value) part(t *symbols.Type, offset int64) Value {
	switch {
	case v.err != nil:
		return Failed(t, v.err)
	case v.Address != 0:
		return v.in.At(t, v.Address+uint64(offset))
	case offset < 0 || t.Size < 0 || t.Size > int64(len(v.data))-offset:
		return failf("a value of type %s does not fit where it is", t.Name)
	case v.lost != nil:
		return v.in.Of(t, v.data[offset:][:t.Size], v.lost[offset:][:t.Size])
	}
	return v.in.Of(t, v.data[offset:][:t.Size], nil)
}

// Bytes returns the value's own bytes, which must not be changed.
func (v Value) Bytes() ([]byte, error) {
	switch {
	case v.err != nil:
		return nil, v.err
	case v.literal != nil:
		return []byte(v.literal.ExactString()), nil
	case v.Address != 0:
		return v.in.read(v.Address, uint64(v.Type.Size))
	case slices.Contains(v.lost, true):
		return nil, ErrOptimisedOut
	}
	return v.data, nil
}

// Lost returns which of the value's bytes are optimised out, or nil, and its bytes if it is not in memory.
func (v Value) Lost() (lost []bool, data []byte) { return v.lost, v.data }

// Partial reports whether some or all of the value is optimised out.
func (v Value) Partial() bool {
	return errors.Is(v.err, ErrOptimisedOut) || slices.Contains(v.lost, true)
}

// Uint returns the bits of a value of up to 8 bytes.
func (v Value) Uint() (uint64, error) {
	data, err := v.Bytes()
	var word [8]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint64(word[:]), err
}

// Word is Uint for the runtime's own data, where 0 is as good as an error.
func (v Value) Word() uint64 {
	word, _ := v.Uint()
	return word
}

func (v Value) word(index int64) (uint64, error) {
	return v.part(basic[reflect.Uintptr], 8*index).Uint()
}

// Member returns a struct's own field, or a field of that and so on. It follows pointers.
func (v Value) Member(names ...string) Value {
	for _, name := range names {
		if v.kind() == reflect.Pointer {
			v = v.Elem()
		}
		if v.kind() != reflect.Struct || v.Type.Field(name) == nil {
			return v.refuse("has no field " + name)
		}
		f := v.Type.Field(name)
		v = v.part(f.Type, f.Offset)
	}
	return v
}

// Elem returns what a pointer points to, or what an interface holds.
func (v Value) Elem() Value {
	switch v.kind() {
	case reflect.Pointer:
		address, err := v.Uint()
		if err != nil {
			return Failed(v.Type.Elem, err)
		}
		return v.in.At(v.Type.Elem, address)
	case reflect.Interface:
		return v.dynamic()
	}
	return v.refuse("is not a pointer")
}

func (v Value) dynamic() Value {
	address, err := v.word(0)
	if err == nil && address == 0 {
		err = errNil
	}
	if err == nil && v.Type.HasMethods {
		address, err = v.in.internal(abiPackage, "ITab", address).Member("Type").Uint()
	}
	if err != nil {
		return Value{err: err}
	}
	t, err := v.in.TypeAt(address)
	switch {
	case err != nil:
		return Value{err: err}
	case v.in.isDirect(address):
		return v.part(t, 8)
	case t.Size == 0:
		return v.in.Of(t, nil, nil)
	}
	return v.part(pointerTo(t), 8).Elem()
}

// Text returns up to limit bytes of a string, and its length.
func (v Value) Text(limit int) (text string, length int, err error) {
	if v.kind() == reflect.String && v.literal != nil {
		text = constant.StringVal(v.literal)
		return text[:min(limit, len(text))], len(text), nil
	}
	if length, err = v.Len(); err != nil || length == 0 {
		return "", 0, err
	}
	address, err := v.word(0)
	if err != nil {
		return "", 0, err
	}
	data, err := v.in.read(address, uint64(min(length, limit)))
	return string(data), length, err
}

// Len is the builtin.
func (v Value) Len() (int, error) {
	var length uint64
	var err error
	switch v.kind() {
	case reflect.Array:
		length = uint64(v.Type.Len)
	case reflect.String, reflect.Slice:
		if v.literal != nil {
			return len(constant.StringVal(v.literal)), nil
		}
		length, err = v.word(1)
	case reflect.Map:
		length, err = v.header().Member("used").Uint()
	case reflect.Chan:
		length, err = v.header().Member("qcount").Uint()
	default:
		err = v.refuse("has no length").err
	}
	return checkedLength(length, err)
}

func (v Value) capacity() (int, error) {
	switch v.kind() {
	case reflect.Array:
		return v.Len()
	case reflect.Slice:
		return checkedLength(v.word(2))
	case reflect.Chan:
		return checkedLength(v.header().Member("dataqsiz").Uint())
	}
	return 0, v.refuse("has no capacity").err
}

func checkedLength(length uint64, err error) (int, error) {
	if errors.Is(err, errNil) {
		return 0, nil
	} else if err == nil && length > math.MaxUint32 {
		return 0, fmt.Errorf("its length of %d cannot be right", length)
	}
	return int(length), err
}

// header returns the runtime's record of a map or a channel.
func (v Value) header() Value {
	address, err := v.Uint()
	if err != nil {
		return Value{err: err}
	} else if v.kind() == reflect.Map {
		return v.in.internal(mapsPackage, "Map", address)
	}
	return v.in.internal("runtime", "hchan", address)
}

// Index returns an element of an array, a slice or a string, or one that waits in a channel.
func (v Value) Index(i int) Value {
	kind := v.kind()
	if kind != reflect.Array && kind != reflect.Slice && kind != reflect.String && kind != reflect.Chan {
		return v.refuse("cannot be indexed")
	}
	length, err := v.Len()
	switch {
	case err != nil:
		return Value{err: err}
	case i < 0 || i >= length:
		return failf("index %d is out of range: the length is %d", i, length)
	case kind == reflect.Array:
		return v.part(v.Type.Elem, int64(i)*v.Type.Elem.Size)
	case v.literal != nil:
		return v.in.Of(basic[reflect.Uint8], []byte{constant.StringVal(v.literal)[i]}, nil)
	case kind == reflect.Chan:
		c := v.header()
		slot := (c.Member("recvx").Word() + uint64(i)) % max(1, c.Member("dataqsiz").Word())
		return v.in.At(v.Type.Elem, c.Member("buf").Word()+slot*uint64(v.Type.Elem.Size))
	}
	elem := basic[reflect.Uint8]
	if kind == reflect.Slice {
		elem = v.Type.Elem
	}
	address, err := v.word(0)
	if err != nil {
		return Failed(elem, err)
	}
	return v.in.At(elem, address+uint64(i)*uint64(elem.Size))
}

// isNil reports whether a value that can be nil is.
func (v Value) isNil() (bool, error) {
	switch v.kind() {
	case reflect.Chan, reflect.Func, reflect.Interface, reflect.Map, reflect.Pointer, reflect.Slice, reflect.UnsafePointer:
		word, err := v.word(0)
		return word == 0, err
	}
	return false, v.refuse("cannot be nil").err
}

var basic = func() map[reflect.Kind]*symbols.Type {
	sizes := map[reflect.Kind]int64{
		reflect.Bool: 1, reflect.Int8: 1, reflect.Uint8: 1, reflect.Int16: 2, reflect.Uint16: 2, reflect.Int32: 4, reflect.Uint32: 4,
		reflect.Float32: 4, reflect.Int: 8, reflect.Uint: 8, reflect.Int64: 8, reflect.Uint64: 8, reflect.Uintptr: 8, reflect.Float64: 8,
		reflect.String: 16,
	}
	types := map[reflect.Kind]*symbols.Type{}
	for kind, size := range sizes {
		types[kind] = &symbols.Type{Name: kind.String(), Kind: kind, Size: size}
	}
	return types
}()

func pointerTo(t *symbols.Type) *symbols.Type {
	return &symbols.Type{Name: "*" + t.Name, Kind: reflect.Pointer, Size: 8, Elem: t}
}

func isSigned(k reflect.Kind) bool   { return reflect.Int <= k && k <= reflect.Int64 }
func isUnsigned(k reflect.Kind) bool { return reflect.Uint <= k && k <= reflect.Uintptr }
func isFloat(k reflect.Kind) bool    { return k == reflect.Float32 || k == reflect.Float64 }
func isNumber(k reflect.Kind) bool   { return isSigned(k) || isUnsigned(k) || isFloat(k) }
