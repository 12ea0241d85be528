package sim

import (
	"bytes"
	"encoding"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Package json turns every byte that is not UTF-8 into U+FFFD. This file writes them as \udc80 to \udcff instead,
// which valid text never has. To survive package json, such a byte is first replaced by a mark and two hex digits.

const byteEscape = `\udc`

// marshal is json.Marshal, but keeps every byte of a string.
func marshal(value any) ([]byte, error) {
	plain, err := json.Marshal(value)
	if err != nil || !bytes.Contains(plain, []byte(`\ufffd`)) && !bytes.Contains(plain, []byte("\ufffd")) {
		return plain, err
	}
	mark := unusedMark(plain)
	rewrite(reflect.ValueOf(&value).Elem(), func(s string) string {
		var b strings.Builder
		for s != "" {
			r, size := utf8.DecodeRuneInString(s)
			if r == utf8.RuneError && size == 1 {
				b.WriteString(mark + strconv.FormatUint(uint64(s[0]), 16))
			} else {
				b.WriteString(s[:size])
			}
			s = s[size:]
		}
		return b.String()
	})
	marked, err := json.Marshal(value)
	return bytes.ReplaceAll(marked, []byte(mark), []byte(byteEscape)), err
}

// unmarshal undoes marshal, for JSON from the engine, which has no surrogate pairs.
func unmarshal[T any](data []byte, value *T) error {
	if !bytes.Contains(data, []byte(byteEscape)) {
		return json.Unmarshal(data, value)
	}
	mark := unusedMark(data)
	err := json.Unmarshal([]byte(strings.NewReplacer(`\\`, `\\`, byteEscape, mark).Replace(string(data))), value)
	rewrite(reflect.ValueOf(value).Elem(), func(s string) string {
		parts := strings.Split(s, mark)
		for i, part := range parts[1:] {
			b, _ := strconv.ParseUint(part[:2], 16, 8) // They are the last digits of an escape.
			parts[i+1] = string([]byte{byte(b)}) + part[2:]
		}
		return strings.Join(parts, "")
	})
	return err
}

// unusedMark returns a private-use character that data does not contain.
func unusedMark(data []byte) string {
	mark := '\U000f0000'
	for bytes.ContainsRune(data, mark) {
		mark++
	}
	return string(mark)
}

// rewrite changes the strings that package json sees in v. Whatever v refers to is copied, and left as it was.
func rewrite(v reflect.Value, change func(string) string) {
	t := v.Type()
	if encodesItself(t) || !v.CanSet() && t.Kind() != reflect.Struct {
		return
	}
	changed := func(old reflect.Value) reflect.Value {
		fresh := reflect.New(old.Type()).Elem()
		fresh.Set(old)
		rewrite(fresh, change)
		return fresh
	}
	switch kind := t.Kind(); {
	case kind == reflect.String:
		v.SetString(change(v.String()))
	case kind == reflect.Struct:
		for i := range t.NumField() {
			if field := t.Field(i); (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" {
				rewrite(v.Field(i), change)
			}
		}
	case v.IsZero():
	case kind == reflect.Interface:
		v.Set(changed(v.Elem()))
	case kind == reflect.Pointer:
		v.Set(changed(v.Elem()).Addr())
	case kind == reflect.Map:
		fresh := reflect.MakeMap(t)
		for entry := v.MapRange(); entry.Next(); {
			fresh.SetMapIndex(changed(entry.Key()), changed(entry.Value()))
		}
		v.Set(fresh)
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
		fallthrough
	case kind == reflect.Array:
		for i := range v.Len() {
			rewrite(v.Index(i), change)
		}
	}
}

// encodesItself reports whether a type has a form of its own, such as hex, in which a mark would be lost.
func encodesItself(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return t != reflect.TypeFor[Step]() &&
		(p.Implements(reflect.TypeFor[json.Marshaler]()) || p.Implements(reflect.TypeFor[encoding.TextMarshaler]()))
}
