package value

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Entry is a key of a map, and its value.
type Entry struct{ Key, Value Value }

// ErrNoKey says that a map lacks a key.
var ErrNoKey = errors.New("the map has no such key")

// mostGroups bounds the groups of eight entries that are read of one map.
const mostGroups = 1 << 20

// eachEntry visits the entries of a map until visit returns false.
func (v Value) eachEntry(visit func(Entry) bool) error {
	if length, err := v.Len(); err != nil || length == 0 {
		return err
	}
	m := v.header()
	directory, tables := m.Member("dirPtr").Word(), m.Member("dirLen").Word()
	if tables == 0 {
		_, err := v.eachInGroup(directory, visit)
		return err
	}
	groups, previous := uint64(0), uint64(0)
	for i := range min(tables, mostGroups) {
		// A table may fill several places of the directory, which are then adjacent.
		address, err := v.in.At(basic[reflect.Uintptr], directory+8*i).Uint()
		if err != nil {
			return err
		} else if address == previous {
			continue
		}
		previous = address
		table := v.in.internal(mapsPackage, "table", address).Member("groups")
		for g := range min(table.Member("lengthMask").Word(), mostGroups) + 1 {
			if groups++; groups > mostGroups {
				return fmt.Errorf("the map has room for more than %d entries", 8*mostGroups)
			}
			if more, err := v.eachInGroup(table.Member("data").Word()+g*uint64(v.Type.Group.Size), visit); !more {
				return err
			}
		}
	}
	return nil
}

func (v Value) eachInGroup(address uint64, visit func(Entry) bool) (more bool, err error) {
	const slots, vacant = 8, 0x80
	group := v.in.At(v.Type.Group, address)
	control, err := group.Member("ctrl").Uint()
	for i := 0; i < slots && err == nil; i++ {
		if control>>(8*i)&vacant != 0 {
			continue
		}
		var e Entry
		if v.Type.Group.Field("slots") != nil {
			slot := group.Member("slots").Index(i)
			e = Entry{slot.Member("key"), slot.Member("elem")}
		} else {
			e = Entry{group.Member("keys").Index(i), group.Member("elems").Index(i)}
		}
		if err = cmp.Or(e.Key.err, e.Value.err); err != nil {
			break
		}
		// A large key or value is kept behind a pointer.
		if e.Key.Type.Size != v.Type.Key.Size {
			e.Key = e.Key.Elem()
		}
		if e.Value.Type.Size != v.Type.Elem.Size {
			e.Value = e.Value.Elem()
		}
		if !visit(e) {
			return false, nil
		}
	}
	return err == nil, err
}

// Entries returns those of a map, in the order in which package fmt prints them.
func (v Value) Entries() (entries []Entry, err error) {
	err = v.eachEntry(func(e Entry) bool {
		entries = append(entries, e)
		return true
	})
	slices.SortStableFunc(entries, func(a, b Entry) int { return order(a.Key, b.Key, 0) })
	return entries, err
}

// Lookup returns the entry of a map that has a key.
func (v Value) Lookup(key Value) (found Entry, err error) {
	missing := ErrNoKey
	err = v.eachEntry(func(e Entry) bool {
		same, err := equal(e.Key, key, 0)
		if same || err != nil {
			found, missing = e, err
		}
		return !same && err == nil
	})
	return found, cmp.Or(err, missing)
}

// order compares two keys of one map. What cannot be read is equal to anything.
func order(a, b Value, depth int) int {
	switch kind := a.kind(); {
	case depth > deepest || kind != b.kind():
	case isSigned(kind):
		x, _ := a.Int()
		y, _ := b.Int()
		return cmp.Compare(x, y)
	case isFloat(kind):
		x, _ := a.float()
		y, _ := b.float()
		return cmp.Compare(x, y)
	case kind == reflect.String:
		x, _, _ := a.Text(longestCompared)
		y, _, _ := b.Text(longestCompared)
		return strings.Compare(x, y)
	case kind == reflect.Interface:
		x, _ := a.word(0)
		y, _ := b.word(0)
		if x != y {
			return cmp.Compare(x, y)
		}
		return order(a.Elem(), b.Elem(), depth+1)
	case kind == reflect.Struct || kind == reflect.Array || kind == reflect.Complex64 || kind == reflect.Complex128:
		for i := range min(a.parts(), mostCompared) {
			if c := order(a.nthPart(i), b.nthPart(i), depth+1); c != 0 {
				return c
			}
		}
	default:
		return cmp.Compare(a.Word(), b.Word())
	}
	return 0
}

// parts returns how many fields a struct has, elements an array, or halves a complex number.
func (v Value) parts() int {
	switch v.kind() {
	case reflect.Struct:
		return len(v.Type.Fields)
	case reflect.Array:
		return int(v.Type.Len)
	}
	return 2
}

func (v Value) nthPart(i int) Value {
	switch kind := v.kind(); {
	case kind == reflect.Struct && i < len(v.Type.Fields):
		return v.part(v.Type.Fields[i].Type, v.Type.Fields[i].Offset)
	case kind == reflect.Complex64:
		return v.part(basic[reflect.Float32], int64(4*i))
	case kind == reflect.Complex128:
		return v.part(basic[reflect.Float64], int64(8*i))
	}
	return v.Index(i)
}
